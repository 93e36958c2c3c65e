//! What the workbench does for a script that runs in Python: its interpreter, and its captures.

use std::path::{Path, PathBuf};

use kiln_engine::run::Capture;
use kiln_engine::run::driver::{NEEDS_NUMPY, default_python};

use super::dialogs::Dialog;
use super::dock::Pane;
use super::document::Document;
use super::python::Maker;
use super::runner::Errand;
use super::settings;
use super::status::Notice;
use super::workbench::Workbench;
use crate::report::units;

impl Workbench {
    pub(super) fn choose_python(&mut self, python: Option<PathBuf>) {
        let folder = self.folders.settings.as_deref();
        let kept = folder.map_or(Ok(()), |it| settings::set_python(it, python.as_deref()));
        self.runner.python = python;
        self.report(kept);
    }

    pub(super) fn make_environment(&mut self, then_run: bool) {
        let base = self.runner.python.clone().unwrap_or_else(default_python);
        let folder = self.runner.own_environment.clone();
        let folder = folder.ok_or("there is no home folder to make an environment in".to_owned());
        match folder.and_then(|it| Maker::start(&base, it, self.runner.variables.clone())) {
            Ok(maker) => self.dialog = Some(Dialog::Making { maker, then_run }),
            Err(error) => self.report(Err(error)),
        }
    }

    /// Runs the driver again, since it keeps no launch's arrays.
    pub(super) fn capture(&mut self, kernel: String) {
        let Some(folder) = self.capture_folder() else {
            return self.report(Err("save the script first, to give its launches a place".into()));
        };
        self.run_for(Errand::Capture(Capture { folder, launch: 1, kernel: Some(kernel) }));
    }

    /// One that does not exist yet, since an earlier capture may have been edited.
    fn capture_folder(&self) -> Option<PathBuf> {
        let document = self.document();
        let parent = match document.path {
            Some(_) => document.folder(),
            None => self.folders.data.as_ref()?.join("captures"),
        };
        let stem = Path::new(&document.name).file_stem().unwrap_or_default().display();
        let suffixes = std::iter::once(String::new()).chain((2..).map(|nth| format!("_{nth}")));
        suffixes.map(|it| parent.join(format!("{stem}_launches{it}"))).find(|it| !it.exists())
    }

    /// Acts on the run of the script at `position`, which has just ended or been stopped.
    pub(super) fn follow_up(&mut self, position: usize) {
        let Some(run) = &self.tabs[position].document.run else { return };
        let lacking = run.record.diagnostics.iter().find(|it| it.message.ends_with(NEEDS_NUMPY));
        if lacking.is_some() && position == self.current && self.dialog.is_none() {
            let python = self.runner.python.clone().unwrap_or_else(default_python);
            self.dialog = Some(Dialog::NoNumPy { python });
        } else if let Some(Capture { folder, kernel: Some(kernel), .. }) = run.capturing.clone() {
            let opened = self.open_capture(&folder.join(&kernel), &kernel);
            self.report(opened);
        } else if position == self.current && has_only_output(&self.tabs[position].document) {
            self.dock.show(Pane::Output);
        }
    }

    fn open_capture(&mut self, folder: &Path, kernel: &str) -> Result<(), String> {
        let script = folder.join(format!("{kernel}.py"));
        if !script.is_file() {
            return Err(format!("no launch of `{kernel}` was captured before the run ended"));
        }
        self.open_file(&script)?;
        let arrays = folder.read_dir().map_or(0, Iterator::count).saturating_sub(1);
        let arrays = units::plural(arrays as u64, "array");
        let text = format!("Saved the launch and its {arrays} in `{}`", folder.display());
        self.notice = Some(Notice::lasting(text));
        Ok(())
    }
}

fn has_only_output(document: &Document) -> bool {
    document.run.as_ref().is_some_and(|run| {
        run.record.python.is_some()
            && run.record.outputs.is_empty()
            && !run.transcript.lines.is_empty()
    })
}
