//! Starts runs, and makes the launch form's edits.

use std::path::Path;
use std::time::Duration;

use kiln_engine::launch::form::{Change, Edit, Form, Section, Source};

use super::command::{LaunchEdit, Rerun};
use super::dialogs::Dialog;
use super::document::{Document, DocumentId};
use super::runner::Errand;
use super::status::Notice;
use super::workbench::Workbench;

/// A run of outdated text is left to finish for this long, since stopping it costs a warm worker.
const STALE_RUN_LIMIT: Duration = Duration::from_secs(1);

/// A run that waits for the worker to be free.
#[derive(Clone)]
pub struct WantedRun {
    document: DocumentId,
    gesture: Option<egui::Id>,
    /// It only repeats the last run with `[expect]`, and waits for the end of the drag too.
    checks: bool,
    errand: Errand,
}

/// The edit that gives a script its first launch block, if it needs one and there is one to propose.
fn adoption(document: &Document) -> Option<Edit> {
    let proposal = document.proposal()?.clone();
    matches!(Form::read(&document.text), Ok(None)).then_some(Edit::Adopt { proposal })
}

impl Workbench {
    pub(super) fn run(&mut self) {
        self.run_for(Errand::None);
    }

    pub(super) fn run_for(&mut self, errand: Errand) {
        if self.runner.waited().is_some() {
            return;
        }
        if adoption(self.document()).is_some() {
            self.edit_launch(LaunchEdit::once(&self.ctx, [], Rerun::No));
            let text = "Added a launch block to the script. Change it in the Launch panel".into();
            self.notice = Some(Notice::passing(text));
        }
        // A kernel can take the whole machine down with its GPU.
        self.keep_recovery_copy();
        self.wanted_run =
            Some(WantedRun { document: self.document().id, gesture: None, checks: false, errand });
    }

    pub(super) fn edit_launch(&mut self, LaunchEdit { edits, gesture, rerun }: LaunchEdit) {
        let tab = &mut self.tabs[self.current];
        let mut edits = adoption(&tab.document).into_iter().chain(edits);
        match edits.try_fold(tab.document.text.clone(), |text, edit| edit.apply(&text)) {
            Ok(text) => tab.editor.rewrite(&self.ctx, &mut tab.document, text, gesture),
            Err(error) => {
                let cause = error.message;
                return self.report(Err(format!("cannot make that change, because {cause}")));
            }
        }
        let last = tab.document.run.as_ref();
        if rerun == Rerun::Now || rerun == Rerun::IfRunBefore && last.is_some() {
            let is_under_way = last.is_some_and(|run| run.gesture == Some(gesture));
            let wanted = WantedRun {
                document: tab.document.id,
                gesture: Some(gesture),
                checks: false,
                errand: Errand::None,
            };
            let was_waiting = self.wanted_run.replace(wanted).is_some();
            // Waiting for the disk at every step would make a drag stutter.
            if !is_under_way && !was_waiting {
                self.keep_recovery_copy();
            }
        }
    }

    /// Starts the run that is wanted, once the worker is free. It takes the text as it is by then,
    /// so a slider's steps in between are never run.
    pub(super) fn start_wanted_run(&mut self) {
        let is_held = self.ctx.input(|input| input.pointer.any_down());
        let Some(wanted) = self.wanted_run.clone().filter(|wanted| !(wanted.checks && is_held))
        else {
            return;
        };
        let is_stale = self.runner.running() == Some(wanted.document) && !wanted.checks;
        if is_stale && !is_held && self.runner.waited() > Some(STALE_RUN_LIMIT) {
            self.runner.abandon();
        }
        if self.runner.running().is_none() {
            let hurry = is_held && wanted.gesture.is_some();
            let left_out = self.position(wanted.document).is_some_and(|position| {
                let (document, errand) = (&self.tabs[position].document, wanted.errand.clone());
                self.runner.run(&self.ctx, document, wanted.gesture, hurry, errand)
            });
            self.wanted_run = left_out.then_some(WantedRun { checks: true, ..wanted });
        }
    }

    /// Gives a file to the array that it was dropped on. Most systems do not say where a drop was,
    /// and then this asks.
    pub(super) fn drop_array(&mut self, path: &Path) {
        if let Some((section, name)) = self.tabs[self.current].launch.pointed.take() {
            let loaded = self.load_array(section, name, path);
            return self.report(loaded);
        }
        let document = self.document();
        let texts = [Some(&document.text), document.proposal()];
        let form = texts.into_iter().flatten().find_map(|text| Form::read(text).ok().flatten());
        let rows = form.iter().flat_map(|form| form.rows(Section::Args));
        let arrays: Vec<_> =
            rows.filter(|row| row.source != Source::Number).map(|row| row.name.clone()).collect();
        if arrays.is_empty() {
            let path = path.display();
            self.report(Err(format!(
                "`{path}` holds an array: open a kernel that takes one first"
            )));
        } else {
            self.dialog = Some(Dialog::WhichArray { path: path.to_owned(), arrays });
        }
    }

    pub(super) fn load_array(
        &mut self,
        section: Section,
        name: String,
        path: &Path,
    ) -> Result<(), String> {
        let document = self.document();
        let found = document.folder().join(path).canonicalize().ok().filter(|path| path.is_file());
        let found = found.ok_or_else(|| format!("there is no file `{}`", path.display()))?;
        // A file that is kept with its script can move with it.
        let within =
            document.path.as_ref().and_then(|_| found.strip_prefix(document.folder()).ok());
        let text = within.unwrap_or(&found).to_str();
        let text = text.ok_or("the file's path is not UTF-8 text: rename it")?;
        let edit = Edit::Entry { section, name, change: Change::Load(text.to_owned()) };
        self.edit_launch(LaunchEdit::once(&self.ctx, [edit], Rerun::IfRunBefore));
        Ok(())
    }
}
