//! The window.
//!
//! [`Workbench`] owns all state. Panels borrow it and return commands, which are applied after
//! drawing. Translation, runs and file dialogs happen on other threads, and wake the window.

mod code;
mod command;
mod dialogs;
mod dock;
mod document;
mod draft;
mod driving;
mod files;
mod launching;
mod panels;
mod python;
mod recovery;
mod runner;
mod settings;
mod status;
mod theme;
mod toolbar;
mod transcript;
mod translator;
mod widgets;
mod workbench;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use kiln_engine::diagnostic::{Diagnostic, Span};
use kiln_engine::worker::WorkerCommand;

pub use workbench::Workbench;

const ICON: &[u8] = include_bytes!("../../../assets/icon.png");

/// Everything outside the window that it depends on.
pub struct Setup {
    pub worker: WorkerCommand,
    pub folders: Folders,
    /// The id that the device picker starts with.
    pub device: Option<String>,
    /// The script to open, in place of the first sample.
    pub file: Option<PathBuf>,
}

/// Where the window keeps things between starts. A user with no home folder has none.
pub struct Folders {
    pub settings: Option<PathBuf>,
    pub recovery: Option<PathBuf>,
    /// For Kiln's own Python environment, and what is captured from scripts that have no file.
    pub data: Option<PathBuf>,
}

impl Folders {
    pub fn of_user() -> Folders {
        let state = dirs::state_dir().or_else(dirs::data_local_dir);
        Folders {
            settings: dirs::config_dir().map(|folder| folder.join("kiln")),
            recovery: state.map(|folder| folder.join("kiln").join("recovery")),
            data: dirs::data_local_dir().map(|folder| folder.join("kiln")),
        }
    }
}

/// Shows the window until it is closed.
pub fn open(setup: Setup) -> Result<(), Diagnostic> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Kiln")
        .with_app_id("kiln")
        .with_icon(eframe::icon_data::from_png_bytes(ICON).unwrap_or_default())
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([720.0, 440.0])
        .with_drag_and_drop(true);
    // There are no gradients to dither, and it slows a software driver.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let mut opened = false;
    // The windowing library panics where one of the system's libraries is missing.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let create: eframe::AppCreator<'_> = Box::new(|context| {
            opened = true;
            Ok(Box::new(Workbench::new(&context.egui_ctx, setup)))
        });
        eframe::run_native("Kiln", options, create)
    }));
    let (cause, help) = match outcome {
        Ok(Ok(())) => return Ok(()),
        Err(_) if opened => {
            let error = Diagnostic::error(Span::NONE, "the window failed, for the reason above");
            return Err(error.help("start Kiln again, and it will bring back any unsaved text"));
        }
        Ok(Err(eframe::Error::Wgpu(error))) => (
            format!("no graphics driver would draw it ({error})"),
            "install a Vulkan or OpenGL driver (on Debian and Ubuntu, `mesa-vulkan-drivers`, or \
             `libegl1` and `libgl1-mesa-dri`)",
        ),
        Ok(Err(error)) => {
            // The message starts with a place in the library's own source.
            let message = error.to_string();
            (
                format!(
                    "no display could be reached ({})",
                    message.rsplit(": ").next().unwrap_or("")
                ),
                "start Kiln from a desktop, where DISPLAY or WAYLAND_DISPLAY is set, or over `ssh -X`",
            )
        }
        Err(_) => (
            "a library that it needs failed to load, as told above".to_owned(),
            "on Debian and Ubuntu, install `libxkbcommon-x11-0`, `libxcursor1` and `libxi6`",
        ),
    };
    let error = Diagnostic::error(Span::NONE, format!("cannot open the window: {cause}"));
    Err(error.help(format!("{help}. `kiln run FILE` needs no window")))
}
