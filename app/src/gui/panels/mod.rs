//! The panels. Each borrows what it shows, keeps only its own view of it, and returns commands.

mod build_log;
pub mod devices;
mod driver;
mod editor;
mod gallery;
mod generated;
mod launch;
mod output;
mod partitioning;
mod problems;
mod results;
mod steps;
mod timeline;
mod timings;

use egui::{Sense, Ui, UiBuilder, vec2};
use egui_tiles::UiResponse;

use super::command::{Action, Command};
use super::dock::Pane;
use super::document::{Document, Run};
use super::runner::Runner;
use super::theme::{BAR_HEIGHT, Theme};
use super::widgets::{self, Button, Icon, Zoom};

/// An open script, and how each panel is showing it.
pub struct Tab {
    pub document: Document,
    pub editor: editor::Editor,
    pub generated: generated::Generated,
    pub launch: launch::Launch,
    results: results::Results,
    timeline: Zoom,
}

impl Tab {
    pub fn new(document: Document) -> Tab {
        Tab {
            document,
            editor: Default::default(),
            generated: Default::default(),
            launch: Default::default(),
            results: Default::default(),
            timeline: Zoom::default(),
        }
    }
}

/// What the panels may see during one frame.
pub struct Scene<'a> {
    pub tabs: &'a mut [Tab],
    pub current: usize,
    pub runner: &'a Runner,
    pub commands: &'a mut Vec<Command>,
}

impl Scene<'_> {
    pub fn show(&mut self, ui: &mut Ui, pane: Pane) -> UiResponse {
        let dragged = pane == Pane::Editor && self.script_tabs(ui);
        let Tab { document, editor, generated, launch, results, timeline } =
            &mut self.tabs[self.current];
        let commands = &mut *self.commands;
        // Each script keeps its own scroll positions. The gallery and the devices are shared.
        let owner = (!matches!(pane, Pane::Gallery | Pane::Devices)).then_some(document.id);
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(owner));
        match (pane, &document.run) {
            (Pane::Gallery, _) => gallery::show(ui, document.sample, commands),
            (Pane::Devices, _) => devices::show(ui, self.runner, commands),
            (Pane::Generated, _) => generated.show(ui, document, commands),
            (Pane::Launch, _) if document.is_driver => {
                driver::show(ui, document, self.runner, commands)
            }
            (Pane::Launch, _) => launch.show(ui, document, commands),
            (Pane::Editor, _) => {
                problems::show(ui, document, commands);
                editor.show(ui, document, commands);
            }
            (_, None) => not_run(ui, pane),
            (Pane::Results, Some(run)) => results.show(ui, run, commands),
            (Pane::Output, Some(run)) => output::show(ui, document, run, commands),
            (Pane::Partitioning, Some(run)) => partitioning::show(ui, run, timeline),
            (Pane::Timings, Some(run)) => timings::show(ui, run, &document.history, commands),
            (Pane::BuildLog, Some(run)) => build_log::show(ui, run, commands),
        }
        if dragged { UiResponse::DragStarted } else { UiResponse::None }
    }

    /// Whether a panel that is usually empty has something in it.
    pub fn has_news(&self, pane: Pane) -> bool {
        let run = self.tabs[self.current].document.run.as_ref();
        pane == Pane::Output && run.is_some_and(|run| !run.transcript.lines.is_empty())
    }

    /// The editor's tab bar. Gives whether the user began to drag the editor by it.
    fn script_tabs(&mut self, ui: &mut Ui) -> bool {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), BAR_HEIGHT));
        ui.painter().rect_filled(rect, 0, Theme::of(ui).chrome);
        let handle = ui.interact(rect, ui.scope_id().with("handle"), Sense::DRAG);
        let current = self.tabs[self.current].document.id;
        let shown = ui.data_mut(|data| data.get_temp(handle.id));
        ui.data_mut(|data| data.insert_temp(handle.id, current));
        let tabs = |ui: &mut Ui, commands: &mut Vec<Command>| {
            egui::ScrollArea::horizontal().show(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                for Tab { document, .. } in self.tabs.iter() {
                    let (title, active) = (document.name.as_str(), document.id == current);
                    let marked = document.is_unsaved();
                    let tab = widgets::Tab {
                        title,
                        icon: Icon::FileCode,
                        active,
                        closable: true,
                        marked,
                    };
                    let (mut response, closed) =
                        tab.show(ui, handle.id.with(document.id), Sense::click());
                    if active && shown != Some(current) {
                        response.scroll_to_me(None);
                    }
                    if let Some(path) = &document.path {
                        response = response.on_hover_text(path.to_string_lossy());
                    }
                    if closed {
                        commands.push(Command::Close(document.id));
                    } else if response.double_clicked() {
                        commands.push(Command::Enlarge(Pane::Editor));
                    } else if response.clicked() {
                        commands.push(Command::Select(document.id));
                    }
                }
            });
        };
        let buttons = |ui: &mut Ui, commands: &mut Vec<Command>| {
            ui.add_space(6.0);
            for (icon, action) in [
                (Icon::Save, Action::Save),
                (Icon::FolderOpen, Action::Open),
                (Icon::Plus, Action::New),
            ] {
                let name = format!("{} ({})", action.name().trim_end_matches('…'), action.keys(ui));
                if ui.add(Button::icon_only(icon, &name)).clicked() {
                    commands.push(Command::Do(action));
                }
            }
        };
        widgets::split(ui, rect, self.commands, tabs, buttons);
        handle.drag_started()
    }
}

fn not_run(ui: &mut Ui, pane: Pane) {
    let what = match pane {
        Pane::Output => "what the kernel prints",
        Pane::Partitioning => "what runs where, and which arrays move",
        Pane::Timings => "build, transfer and kernel times",
        Pane::BuildLog => "each step, and the driver's own words",
        _ => "the kernel's arrays",
    };
    let hint = format!("Press {} to see {what}.", Action::Run.keys(ui));
    widgets::placeholder(ui, pane.look().1, "Not run yet", &hint);
}

/// Says why a run has nothing for a panel. `otherwise` is for one that went well.
fn nothing_from(ui: &mut Ui, run: &Run, icon: Icon, otherwise: &str) {
    let error = run.record.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    let cause = error.map_or("The build log says why.", |error| &error.message);
    let (icon, title, hint) = match run.record.duration {
        None => (Icon::Loader, "Running", "Stop ends a run at once, and keeps your text."),
        Some(_) if run.stopped => {
            (Icon::Square, "The run was stopped", "The next one starts afresh.")
        }
        Some(_) if !run.record.ok => (Icon::CircleX, "The run failed", cause),
        Some(_) if run.record.kernels.is_empty() => {
            (icon, "Nothing to show", "The script launched no kernel.")
        }
        Some(_) => (icon, "Nothing to show", otherwise),
    };
    widgets::placeholder(ui, icon, title, hint);
}
