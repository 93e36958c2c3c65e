//! What the user can ask for.

use std::path::PathBuf;

use egui::{Context, Id, Key, KeyboardShortcut, Modifiers};
use kiln_engine::diagnostic::Span;
use kiln_engine::launch::form::{Edit, Section};

use super::dock::Pane;
use super::document::{DocumentId, LinkOrigin};
use crate::plot::ImageFormat;

/// Something that a panel asks the workbench to do, once the frame is drawn.
pub enum Command {
    Do(Action),
    Select(DocumentId),
    Close(DocumentId),
    OpenFile(PathBuf),
    /// A position in the gallery.
    OpenSample(usize),
    /// With no id, the best device available.
    ChooseDevice(Option<String>),
    ComputeInFloat32(bool),
    ListDevices,
    /// With no path, the default interpreter.
    ChoosePython(Option<PathBuf>),
    /// Makes a script with a launch block from a driver's launch of the kernel of this name.
    Capture(String),
    /// Runs a driver again, to show this launch's arrays.
    ShowLaunch(kiln_engine::run::LaunchNumber),
    /// Lights a line of the script, counted from 1, and whatever was generated from it.
    Link(Option<u32>, LinkOrigin),
    /// Selects part of the script.
    Reveal(Span),
    Show(Pane),
    Hide(Pane),
    Enlarge(Pane),
    Copy(String),
    ExportTimings(ImageFormat),
    EditLaunch(LaunchEdit),
    /// Asks for a file, for the launch block's entry of this name.
    BrowseForArray(Section, String),
}

pub struct LaunchEdit {
    pub edits: Vec<Edit>,
    /// The same for every step of one drag, or of typing in one field. They are undone together.
    pub gesture: Id,
    pub rerun: Rerun,
}

impl LaunchEdit {
    /// Edits that are a gesture of their own.
    pub fn once(ctx: &Context, edits: impl IntoIterator<Item = Edit>, rerun: Rerun) -> LaunchEdit {
        let gesture = Id::unique(("gesture", ctx.cumulative_pass_nr()));
        LaunchEdit { edits: edits.into_iter().collect(), gesture, rerun }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rerun {
    No,
    IfRunBefore,
    Now,
}

/// A command that has a place in the menus, and perhaps a shortcut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    New,
    Open,
    OpenByPath,
    Save,
    SaveAs,
    SaveByPath,
    CloseTab,
    Quit,
    Undo,
    Redo,
    Run,
    Stop,
    ChoosePython,
    MakeEnvironment,
    NextTab,
    SwitchTheme,
    ZoomIn,
    ZoomOut,
    ActualSize,
    ResetLayout,
}

use Action::*;

/// Each menu's name, and its groups of actions.
pub const MENUS: [(&str, &[&[Action]]); 4] = [
    ("File", &[&[New, Open, OpenByPath], &[Save, SaveAs, SaveByPath], &[CloseTab, Quit]]),
    ("Edit", &[&[Undo, Redo]]),
    ("Kernel", &[&[Run, Stop], &[ChoosePython, MakeEnvironment]]),
    ("View", &[&[NextTab, SwitchTheme], &[ZoomIn, ZoomOut, ActualSize], &[ResetLayout]]),
];

impl Action {
    fn entry(self) -> (&'static str, Option<(Modifiers, Key)>) {
        let plain = |key| Some((Modifiers::COMMAND, key));
        let shifted = |key| Some((Modifiers::COMMAND | Modifiers::SHIFT, key));
        match self {
            New => ("New script", plain(Key::N)),
            Open => ("Open…", plain(Key::O)),
            OpenByPath => ("Open by path…", shifted(Key::O)),
            Save => ("Save", plain(Key::S)),
            SaveAs => ("Save as…", shifted(Key::S)),
            SaveByPath => ("Save by path…", None),
            CloseTab => ("Close script", plain(Key::W)),
            Quit => ("Quit", plain(Key::Q)),
            Undo => ("Undo", plain(Key::Z)),
            Redo => ("Redo", shifted(Key::Z)),
            Run => ("Run", plain(Key::Enter)),
            Stop => ("Stop", plain(Key::Period)),
            ChoosePython => ("Choose Python…", None),
            MakeEnvironment => ("Make an environment with NumPy", None),
            NextTab => ("Next script", plain(Key::PageDown)),
            SwitchTheme => ("Switch theme", None),
            ZoomIn => ("Zoom in", plain(Key::Plus)),
            ZoomOut => ("Zoom out", plain(Key::Minus)),
            ActualSize => ("Actual size", plain(Key::Num0)),
            ResetLayout => ("Reset layout", None),
        }
    }

    pub fn name(self) -> &'static str {
        self.entry().0
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        self.entry().1.map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    /// The shortcut as this system writes it, or nothing.
    pub fn keys(self, ctx: &Context) -> String {
        let text = self.shortcut().map(|keys| ctx.format_shortcut(&keys)).unwrap_or_default();
        text.replace("Period", ".").replace("Plus", "+").replace("Minus", "-")
    }

    /// Takes this frame's shortcuts from the input, so that no text field sees them.
    pub fn pressed(ctx: &Context) -> Vec<Action> {
        let mut bound: Vec<_> = MENUS
            .iter()
            .flat_map(|(_, groups)| groups.concat())
            .filter_map(|action| Some((action, action.shortcut()?)))
            .chain([(Redo, KeyboardShortcut::new(Modifiers::COMMAND, Key::Y))])
            .collect();
        // A shortcut without Shift also matches a press with it, so those with Shift go first.
        bound.sort_by_key(|(_, keys)| !keys.modifiers.shift);
        bound.retain(|(_, keys)| ctx.input_mut(|input| input.consume_shortcut(keys)));
        bound.into_iter().map(|(action, _)| action).collect()
    }
}
