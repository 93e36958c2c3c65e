//! Times the default stream's work with CUDA's events.

use std::rc::Rc;
use std::time::{Duration, Instant};

use cudarc::driver::result as cu;
use cudarc::driver::sys::{self, CUevent_flags, CUresult};

use super::driver::Context;
use crate::device::{DeviceError, Elapsed, Stamp};

/// A kernel's own failure shows at whichever call comes next.
const RUN: &str = "run the kernel";

pub struct Event {
    context: Rc<Context>,
    handle: sys::CUevent,
}

impl Event {
    pub fn new(context: &Rc<Context>) -> Result<Event, DeviceError> {
        let create = || cu::event::create(CUevent_flags::CU_EVENT_DEFAULT);
        Ok(Event { context: Rc::clone(context), handle: context.within("make an event", create)? })
    }

    pub fn record(&self) -> Result<(), DeviceError> {
        // SAFETY: The event is alive, and belongs to this context.
        self.context.within(RUN, || unsafe { cu::event::record(self.handle, cu::stream::null()) })
    }

    pub fn wait(&self) -> Result<(), DeviceError> {
        // SAFETY: As above.
        self.context.within(RUN, || unsafe { cu::event::synchronize(self.handle) })
    }

    fn is_pending(&self) -> bool {
        // SAFETY: As above.
        let status = self.context.within(RUN, || Ok(unsafe { cu::event::query(self.handle) }));
        matches!(status, Ok(Err(error)) if error.0 == CUresult::CUDA_ERROR_NOT_READY)
    }

    /// Both must have been reached.
    fn since(&self, earlier: &Event) -> Result<Duration, DeviceError> {
        // SAFETY: Both are alive, and belong to this context.
        let elapsed = || unsafe { cu::event::elapsed(earlier.handle, self.handle) };
        let milliseconds = f64::from(self.context.within(RUN, elapsed)?);
        Ok(Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: This is the handle's only owner.
        self.context.within("free an event", || unsafe { cu::event::destroy(self.handle) }).ok();
    }
}

pub struct Timer {
    /// Pairs of events, of which the first `queued` are in use.
    pairs: Vec<[Event; 2]>,
    queued: usize,
    /// CUDA gives only differences, in float32. So each is taken from the event before, whose own
    /// time is kept here.
    last: (Event, Duration),
}

impl Timer {
    pub fn new(context: &Rc<Context>) -> Result<Timer, DeviceError> {
        let origin = Event::new(context)?;
        origin.record()?;
        Ok(Timer { pairs: Vec::new(), queued: 0, last: (origin, Duration::ZERO) })
    }

    /// Runs `work` between the first two free events.
    fn around(
        &mut self,
        work: impl FnOnce() -> Result<(), DeviceError>,
    ) -> Result<&[Event; 2], DeviceError> {
        if self.pairs.len() == self.queued {
            let context = &self.last.0.context;
            self.pairs.push([Event::new(context)?, Event::new(context)?]);
        }
        let pair = &self.pairs[self.queued];
        pair[0].record()?;
        work()?;
        pair[1].record()?;
        Ok(pair)
    }

    /// Has `finish` give the stamp of what `work` queues.
    pub fn queue(
        &mut self,
        work: impl FnOnce() -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        self.around(work)?;
        self.queued += 1;
        Ok(())
    }

    /// Waits for what `work` queues.
    pub fn time(
        &mut self,
        work: impl FnOnce() -> Result<(), DeviceError>,
    ) -> Result<Elapsed, DeviceError> {
        let began = Instant::now();
        let [start, end] = self.around(work)?;
        end.wait()?;
        Ok(Elapsed::since(began).or_device(end.since(start)?))
    }

    pub fn is_idle(&self) -> bool {
        self.pairs[..self.queued].last().is_none_or(|[_, end]| !end.is_pending())
    }

    pub fn finish(&mut self) -> Result<Vec<Stamp>, DeviceError> {
        let pairs = &mut self.pairs[..std::mem::take(&mut self.queued)];
        pairs.last().map_or(Ok(()), |[_, end]| end.wait())?;
        let (last, time) = &mut self.last;
        let stamp = |[start, end]: &mut [Event; 2]| {
            let began = *time + start.since(last)?;
            *time = began + end.since(start)?;
            std::mem::swap(last, end);
            Ok(Some(began..*time))
        };
        pairs.iter_mut().map(stamp).collect()
    }
}
