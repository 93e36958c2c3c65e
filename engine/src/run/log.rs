//! Sends a run's events in the order in which its work was asked for.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Event;
use super::backlog::Backlog;
use super::choose::OpenDevices;
use super::execute::Failure;
use crate::device::DeviceMemory;

/// A kernel's own loop of stages may have no end.
pub const MOST_TRACED: usize = 2000;

/// The stages and transfers of one call, which a queued launch adds to once it has ended.
#[derive(Clone, Default)]
pub struct Trace(pub Rc<RefCell<Vec<Event>>>);

impl Trace {
    pub fn note(&self, event: &Event) {
        let is_work = matches!(event, Event::Transferred { .. } | Event::Launched { .. });
        if is_work && self.0.borrow().len() <= MOST_TRACED {
            self.0.borrow_mut().push(event.clone());
        }
    }
}

pub struct Log<'a> {
    /// Absent where nobody looks at times, since the clock costs a tenth of a small launch.
    pub began: Option<Instant>,
    pub trace: Option<Trace>,
    pub backlog: Backlog,
    sink: &'a mut dyn FnMut(Event),
}

impl<'a> Log<'a> {
    pub fn new(began: Option<Instant>, sink: &'a mut dyn FnMut(Event)) -> Log<'a> {
        Log { began, trace: None, backlog: Backlog::default(), sink }
    }

    pub fn now(&self) -> Duration {
        self.began.map_or(Duration::ZERO, |began| began.elapsed())
    }

    pub fn send(&mut self, event: Event) {
        self.trace.iter().for_each(|trace| trace.note(&event));
        if self.backlog.is_empty() { (self.sink)(event) } else { self.backlog.hold(event) }
    }

    /// Waits for the queued work, which must be this device's, and fails if any of it has.
    pub fn wait(&mut self, memory: &mut dyn DeviceMemory) -> Result<(), Failure> {
        self.backlog.finish(memory, self.sink);
        self.backlog.check()
    }

    /// Waits for the queued work, wherever it is, and keeps any failure for the next wait.
    pub fn finish(&mut self, devices: &mut OpenDevices) {
        if let Some(memory) = self.backlog.device().and_then(|id| devices.memory_of(id)) {
            self.backlog.finish(memory, self.sink);
        }
    }

    pub fn wait_on_any(&mut self, devices: &mut OpenDevices) -> Result<(), Failure> {
        self.finish(devices);
        self.backlog.check()
    }
}
