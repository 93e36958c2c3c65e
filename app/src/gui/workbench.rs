//! The window's state, and the one place where commands change it.

use std::time::{Duration, Instant};

use egui::{Context, Ui, ViewportCommand};
use kiln_engine::launch::files;

use super::code::Travel;
use super::command::{Action, Command};
use super::dialogs::Dialog;
use super::dock::{Dock, Pane};
use super::document::{Document, DocumentId, LinkOrigin};
use super::files::{Closing, Purpose};
use super::launching::WantedRun;
use super::panels::{Scene, Tab};
use super::recovery::Recovery;
use super::runner::{Errand, Runner};
use super::status::Notice;
use super::theme::{self, Theme};
use super::translator::Translator;
use super::{Folders, Setup, settings, status, toolbar};
use crate::plot::{self, ImageFormat, TimingsChart};
use crate::report::units;
use crate::samples::SAMPLES;

/// The longest that typed text goes without a recovery copy.
const RECOVERY_DELAY: Duration = Duration::from_secs(1);

pub struct Workbench {
    pub(super) ctx: Context,
    /// Never empty.
    pub(super) tabs: Vec<Tab>,
    pub(super) current: usize,
    pub(super) runner: Runner,
    pub(super) dialog: Option<Dialog>,
    pub(super) notice: Option<Notice>,
    pub(super) wanted_run: Option<WantedRun>,
    pub(super) dock: Dock,
    pub(super) folders: Folders,
    translator: Translator,
    recovery: Option<Recovery>,
    recovery_due: Option<Instant>,
    title: String,
}

impl Workbench {
    pub fn new(ctx: &Context, setup: Setup) -> Workbench {
        theme::install(ctx);
        if let Some(folder) = &setup.folders.settings {
            ctx.set_theme(settings::theme(folder));
        }
        let mut workbench = Workbench {
            ctx: ctx.clone(),
            tabs: Vec::new(),
            current: 0,
            runner: Runner::start(ctx, setup.worker, setup.device, &setup.folders),
            dialog: None,
            notice: None,
            wanted_run: None,
            dock: Dock::default(),
            translator: Translator::start(ctx),
            recovery: None,
            recovery_due: None,
            folders: setup.folders,
            title: String::new(),
        };
        match workbench.folders.recovery.as_deref().map(Recovery::start) {
            Some(Ok((recovery, documents))) => workbench.restore(recovery, documents),
            Some(Err(error)) => workbench.lose_recovery(&error),
            None => {}
        }
        if let Some(file) = &setup.file {
            let opened = workbench.open_file(file);
            workbench.report(opened);
        }
        if workbench.tabs.is_empty() {
            workbench.open_sample(0);
        }
        workbench
    }

    /// The system's id for the worker process, while there is one.
    pub fn worker_id(&self) -> Option<u32> {
        self.runner.worker_id()
    }

    fn restore(&mut self, recovery: Recovery, documents: Vec<Document>) {
        self.recovery = Some(recovery);
        if !documents.is_empty() {
            let scripts = units::plural(documents.len() as u64, "unsaved script");
            let text = format!("Brought back {scripts} from a window that did not close properly");
            self.notice = Some(Notice::lasting(text));
        }
        documents.into_iter().for_each(|document| self.add(document));
    }

    fn lose_recovery(&mut self, error: &std::io::Error) {
        self.report(Err(format!("cannot keep a recovery copy, so save often: {error}")));
    }

    pub(super) fn keep_recovery_copy(&mut self) {
        self.recovery_due = None;
        let documents = self.tabs.iter().map(|tab| &tab.document);
        if let Some(Err(error)) = self.recovery.as_mut().map(|recovery| recovery.keep(documents)) {
            self.lose_recovery(&error);
        }
    }

    pub(super) fn report(&mut self, outcome: Result<(), String>) {
        if let Err(message) = outcome {
            self.notice = Some(Notice::failure(message));
        }
    }

    pub(super) fn document(&self) -> &Document {
        &self.tabs[self.current].document
    }

    pub(super) fn position(&self, id: DocumentId) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.document.id == id)
    }

    pub(super) fn add(&mut self, document: Document) {
        self.tabs.push(Tab::new(document));
        self.select(self.tabs.len() - 1);
    }

    pub(super) fn select(&mut self, position: usize) {
        self.current = position;
        self.tabs[position].editor.take_focus();
        self.dock.show(Pane::Editor);
    }

    fn open_sample(&mut self, index: usize) {
        let pristine = |tab: &Tab| tab.document.sample.filter(|_| !tab.document.is_unsaved());
        if let Some(position) = self.tabs.iter().position(|tab| pristine(tab) == Some(index)) {
            return self.select(position);
        }
        // Browsing the gallery leaves no trail of samples that were only looked at.
        if let Some(tab) = self.tabs.get(self.current)
            && pristine(tab).is_some()
            && tab.document.run.is_none()
            && self.runner.running() != Some(tab.document.id)
        {
            self.tabs.remove(self.current);
        }
        self.add(SAMPLES.get(index).map_or_else(Document::untitled, |sample| Document {
            sample: Some(index),
            ..Document::new(sample.name, sample.text)
        }));
    }

    fn running_position(&self) -> Option<usize> {
        self.position(self.runner.running()?)
    }

    pub(super) fn stop(&mut self) {
        self.wanted_run = None;
        if let Some(position) = self.running_position() {
            self.runner.stop(&mut self.tabs[position].document);
        }
    }

    fn export_timings(&mut self, format: ImageFormat) {
        let chart = TimingsChart { runs: &self.document().history };
        match plot::export(&chart, Theme::of(&self.ctx).plot(), format) {
            Ok(bytes) => self.browse(Purpose::Export { format, bytes }),
            Err(error) => self.report(Err(format!("cannot draw the chart: {error}"))),
        }
    }

    fn apply(&mut self, command: Command) {
        let tab = &mut self.tabs[self.current];
        match command {
            Command::Do(action) => self.act(action),
            Command::Select(id) => self.position(id).into_iter().for_each(|at| self.select(at)),
            Command::Close(id) => self.close(Closing::Tab(id)),
            Command::OpenFile(path) if files::holds_array(&path) => self.drop_array(&path),
            Command::OpenFile(path) => {
                let opened = self.open_file(&path);
                self.report(opened);
            }
            Command::OpenSample(index) => self.open_sample(index),
            Command::ChooseDevice(id) => self.runner.chosen = id,
            Command::ComputeInFloat32(float32) => self.runner.float32 = float32,
            Command::ListDevices => self.runner.list_devices(&self.ctx),
            Command::ChoosePython(python) => self.choose_python(python),
            Command::Capture(kernel) => self.capture(kernel),
            Command::ShowLaunch(launch) => self.run_for(Errand::Show(launch)),
            Command::Link(line, origin) => {
                tab.document.linked_line = line;
                match origin {
                    LinkOrigin::Editor => tab.generated.follow_link(),
                    LinkOrigin::Generated => tab.editor.follow_link(),
                }
            }
            Command::Reveal(span) => {
                tab.editor.select(span);
                self.dock.show(Pane::Editor);
            }
            Command::Show(pane) => self.dock.show(pane),
            Command::Hide(pane) => self.dock.hide(pane),
            Command::Enlarge(pane) => self.dock.enlarge(pane),
            Command::Copy(text) => {
                let lines = units::plural(text.lines().count() as u64, "line");
                self.notice = Some(Notice::passing(format!("Copied {lines}")));
                self.ctx.copy_text(text);
            }
            Command::ExportTimings(format) => self.export_timings(format),
            Command::EditLaunch(edit) => self.edit_launch(edit),
            Command::BrowseForArray(section, name) => self.browse(Purpose::Array(section, name)),
        }
    }

    fn travel(&mut self, travel: Travel) {
        let Tab { document, editor, launch, .. } = &mut self.tabs[self.current];
        launch.forget_typing();
        editor.travel(&self.ctx, document, travel);
    }

    fn act(&mut self, action: Action) {
        let document = self.document().id;
        let save_as = Purpose::Save { document, then: None };
        match action {
            Action::New => {
                let mut document = Document::untitled();
                for number in 2.. {
                    if self.tabs.iter().all(|tab| tab.document.name != document.name) {
                        break;
                    }
                    document.name = format!("untitled_{number}.py");
                }
                self.add(document);
            }
            Action::Open => self.browse(Purpose::Open),
            Action::OpenByPath => self.ask_for_path(Purpose::Open),
            Action::Save => self.save(document, None),
            Action::SaveAs => self.browse(save_as),
            Action::SaveByPath => self.ask_for_path(save_as),
            Action::CloseTab => self.close(Closing::Tab(document)),
            Action::Quit => self.close(Closing::Window),
            Action::Undo => self.travel(Travel::Back),
            Action::Redo => self.travel(Travel::Forward),
            Action::Run => self.run(),
            Action::Stop => {
                let stopped = self.running_position();
                self.stop();
                stopped.into_iter().for_each(|position| self.follow_up(position));
            }
            Action::ChoosePython => self.ask_for_path(Purpose::Python),
            Action::MakeEnvironment => self.make_environment(false),
            Action::NextTab => self.select((self.current + 1) % self.tabs.len()),
            Action::SwitchTheme => {
                let dark = self.ctx.theme() == egui::Theme::Dark;
                let theme = egui::Theme::from_dark_mode(!dark);
                self.ctx.set_theme(theme);
                let folder = self.folders.settings.as_deref();
                self.report(folder.map_or(Ok(()), |folder| settings::set_theme(folder, theme)));
            }
            Action::ZoomIn => egui::gui_zoom::zoom_in(&self.ctx),
            Action::ZoomOut => egui::gui_zoom::zoom_out(&self.ctx),
            Action::ActualSize => self.ctx.set_zoom_factor(1.0),
            Action::ResetLayout => self.dock = Dock::default(),
        }
    }

    /// Takes in what other threads have finished.
    fn receive(&mut self) {
        self.runner.receive_devices();
        if let Some(position) = self.running_position()
            && self.runner.receive_events(&self.ctx, &mut self.tabs[position].document)
        {
            self.follow_up(position);
        }
        self.translator.update(&mut self.tabs[self.current].document, self.runner.float32);
        match self.recovery_due.map(|due| due.saturating_duration_since(Instant::now())) {
            Some(Duration::ZERO) => self.keep_recovery_copy(),
            Some(wait) => self.ctx.request_repaint_after(wait),
            None => {}
        }
    }

    fn draw(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        toolbar::show(ui, &self.runner, &self.dock, commands);
        status::show(ui, &self.tabs[self.current].document, &self.runner, commands);
        let (tabs, current, runner) = (&mut self.tabs[..], self.current, &self.runner);
        self.dock.ui(ui, Scene { tabs, current, runner, commands });
        status::show_notice(ui, &mut self.notice);
        status::show_drop_target(ui);

        let document = self.document();
        let title =
            format!("{}{} – Kiln", document.name, if document.is_unsaved() { " •" } else { "" });
        if title != self.title {
            ui.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for Workbench {
    // This runs even while the window is hidden, as it may be when the user closes it.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.receive();
        let unsaved = self.tabs.iter().any(|tab| tab.document.is_unsaved());
        if ctx.input(|input| input.viewport().close_requested()) && unsaved {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.close(Closing::Window);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let mut commands = Vec::new();
        if self.dialog.is_none() {
            commands.extend(Action::pressed(ui).into_iter().map(Command::Do));
        }
        ui.input(|input| {
            let dropped = input.raw.dropped_files.iter();
            commands.extend(dropped.map(|file| Command::OpenFile(file.path().to_owned())));
        });
        let version = |this: &Self| (this.document().id, this.document().revision);
        let before = version(self);
        self.tabs[self.current].launch.pointed = None;
        self.draw(ui, &mut commands);
        if !commands.is_empty() {
            ui.request_repaint();
        }
        commands.into_iter().for_each(|command| self.apply(command));
        self.attend_dialog();
        if version(self) != before {
            self.recovery_due.get_or_insert_with(|| Instant::now() + RECOVERY_DELAY);
            ui.request_repaint();
        }
        self.start_wanted_run();
        // Asked for now, so that the answer is there by the next frame.
        self.translator.update(&mut self.tabs[self.current].document, self.runner.float32);
    }

    // The panels' background. A software driver clears far more quickly than it fills.
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        Theme::of(&self.ctx).surface.to_normalized_gamma_f32()
    }

    fn on_exit(&mut self) {
        self.keep_recovery_copy();
    }
}
