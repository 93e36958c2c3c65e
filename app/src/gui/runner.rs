//! The window's side of the worker: its devices, and the run in progress.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, TrySendError};
use std::time::{Duration, Instant};

use egui::Context;
use kiln_engine::device::{DeviceInfo, DeviceList};
use kiln_engine::diagnostic::Diagnostic;
use kiln_engine::launch::form::without_expectations;
use kiln_engine::run::{Capture, Event, LaunchNumber};
use kiln_engine::worker::{Worker, WorkerCommand, WorkerError};

use super::document::{Document, DocumentId, Run};
use super::{Folders, settings};
use crate::report::device;

/// The last results stay up for this long into a run, so that a quick one does not flicker.
const PATIENCE: Duration = Duration::from_millis(200);

/// A driver that sends more events than these between frames waits for the window.
const QUEUE: usize = 2048;

/// The most of a frame that goes on events, so that a flood of them cannot freeze the window.
const FRAME_SHARE: Duration = Duration::from_millis(25);

pub enum Devices {
    Looking,
    Found(DeviceList),
    Failed(Diagnostic),
}

/// What a driver's run is for, besides running.
#[derive(Clone, Default)]
pub enum Errand {
    #[default]
    None,
    Capture(Capture),
    Show(LaunchNumber),
}

struct ActiveRun {
    document: DocumentId,
    began: Instant,
    events: Receiver<Event>,
    /// The run, until it takes the place of the document's last one.
    unshown: Option<Run>,
}

pub struct Runner {
    worker: Worker,
    listing: Option<Receiver<Result<DeviceList, WorkerError>>>,
    active: Option<ActiveRun>,
    pub devices: Devices,
    /// With no id, the best device available.
    pub chosen: Option<String>,
    pub float32: bool,
    /// With no path, the default interpreter.
    pub python: Option<PathBuf>,
    /// Where Kiln makes an environment, when it is asked to.
    pub own_environment: Option<PathBuf>,
    /// What the worker is given beside the inherited variables.
    pub variables: Vec<(OsString, OsString)>,
}

impl Runner {
    pub fn start(
        ctx: &Context,
        command: WorkerCommand,
        device: Option<String>,
        folders: &Folders,
    ) -> Runner {
        let mut runner = Runner {
            python: folders.settings.as_deref().and_then(settings::python),
            own_environment: folders.data.as_ref().map(|folder| folder.join("environment")),
            variables: command.environment.clone(),
            worker: Worker::start(command),
            listing: None,
            active: None,
            devices: Devices::Looking,
            chosen: device.map(|id| id.trim().to_lowercase()),
            float32: false,
        };
        runner.list_devices(ctx);
        runner
    }

    pub fn worker_id(&self) -> Option<u32> {
        self.worker.process_id()
    }

    pub fn list_devices(&mut self, ctx: &Context) {
        // Drivers are found once in a process, so only a new one sees a new driver.
        if self.active.is_none() && matches!(self.devices, Devices::Found(_)) {
            self.worker.stop();
        }
        let (reply, listing) = mpsc::channel();
        let ctx = ctx.clone();
        self.worker.devices(move |list| {
            reply.send(list).ok();
            ctx.request_repaint();
        });
        (self.devices, self.listing) = (Devices::Looking, Some(listing));
    }

    pub fn device_list(&self) -> &[DeviceInfo] {
        match &self.devices {
            Devices::Found(list) => &list.devices,
            _ => &[],
        }
    }

    pub fn running(&self) -> Option<DocumentId> {
        self.active.as_ref().map(|active| active.document)
    }

    /// How long the run has taken, once that is long enough to be worth showing.
    pub fn waited(&self) -> Option<Duration> {
        self.active.as_ref().map(|active| active.began.elapsed()).filter(|&time| time > PATIENCE)
    }

    /// A run in a `hurry` leaves out `[expect]`, which can take far longer than the kernel. Gives
    /// whether anything was left out.
    pub fn run(
        &mut self,
        ctx: &Context,
        document: &Document,
        gesture: Option<egui::Id>,
        hurry: bool,
        errand: Errand,
    ) -> bool {
        let mut job = document.job(self.chosen.clone(), self.float32);
        job.driver.python.clone_from(&self.python);
        match errand {
            Errand::None => {}
            Errand::Capture(capture) => job.driver.capture = Some(capture),
            Errand::Show(launch) => job.driver.shown = Some(launch),
        }
        let capturing = job.driver.capture.clone();
        let file = job.driver.file.clone().unwrap_or_default();
        let quick =
            hurry.then(|| without_expectations(&job.source, &document.outline.required)).flatten();
        let left_out = quick.is_some();
        let (source, unchecked) = quick.unwrap_or_else(|| (job.source.clone(), Vec::new()));
        job.source.clone_from(&source);
        let (sender, events) = mpsc::sync_channel(QUEUE);
        let (ctx, began) = (ctx.clone(), Instant::now());
        self.worker.run(job, move |event| {
            // Drawing takes processor time from the kernel that is being timed, so only the end
            // of a run is drawn at once.
            let finished = matches!(event, Event::Finished { .. });
            if let Err(TrySendError::Full(event)) = sender.try_send(event) {
                ctx.request_repaint();
                sender.send(event).ok();
            }
            ctx.request_repaint_after(if finished { Duration::ZERO } else { PATIENCE });
        });
        let number = document.run.as_ref().map_or(1, |last| last.number + 1);
        let unshown =
            Some(Run { number, source, file, gesture, unchecked, capturing, ..Run::default() });
        self.active = Some(ActiveRun { document: document.id, began, events, unshown });
        left_out
    }

    /// Ends the run in progress, which is `document`'s, and keeps what it has reported.
    pub fn stop(&mut self, document: &mut Document) {
        let Some(mut active) = self.active.take() else { return };
        if active.deliver(document, true) {
            return;
        }
        self.worker.stop();
        if let Some(run) = &mut document.run {
            run.stopped = true;
            run.record.add(Event::Finished { duration: active.began.elapsed(), ok: false });
        }
    }

    /// Ends the run in progress, for one that takes its place.
    pub fn abandon(&mut self) {
        self.active = None;
        self.worker.stop();
    }

    pub fn receive_devices(&mut self) {
        if let Some(list) = self.listing.as_ref().and_then(|listing| listing.try_recv().ok()) {
            self.devices = match list {
                Ok(list) => Devices::Found(list),
                Err(WorkerError::Stopped) => Devices::Failed(Diagnostic::warning(
                    Default::default(),
                    "the search for devices was stopped",
                )),
                Err(error) => Devices::Failed(error.diagnostic()),
            };
            // `KILN_DEVICE` may name a back end, and the picker lists only devices.
            let is_named =
                |it: &&DeviceInfo| Some(device::backend(it.backend)) == self.chosen.as_deref();
            if let [only] = self.device_list().iter().filter(is_named).collect::<Vec<_>>()[..] {
                self.chosen = Some(only.id.clone());
            }
        }
    }

    /// Passes new events to `document`, whose run is in progress. Gives whether it has ended.
    pub fn receive_events(&mut self, ctx: &Context, document: &mut Document) -> bool {
        // A slider's results replace one another, however long each takes.
        let unshown = self.active.as_ref().and_then(|active| active.unshown.as_ref());
        let replaces = document.run.is_some() && unshown.is_some_and(|run| run.gesture.is_some());
        let overdue = self.waited().is_some() && !replaces;
        if self.active.take_if(|active| active.deliver(document, overdue)).is_none() {
            ctx.request_repaint_after(PATIENCE + PATIENCE / 4);
        }
        self.active.is_none()
    }
}

impl ActiveRun {
    /// Gives whether the run has finished.
    fn deliver(&mut self, document: &mut Document, show: bool) -> bool {
        let Some(run) = self.unshown.as_mut().or(document.run.as_mut()) else { return true };
        let began = Instant::now();
        while began.elapsed() < FRAME_SHARE
            && let Ok(event) = self.events.try_recv()
        {
            run.add(event);
        }
        let finished = run.record.duration.is_some();
        if let Some(run) = self.unshown.take_if(|_| finished || show) {
            document.run = Some(run);
        }
        if finished {
            document.remember_run();
        }
        finished
    }
}
