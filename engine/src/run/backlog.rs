//! The work that one device has queued, and what is learnt of it at the next wait.
//!
//! Queued kernels share one fault record, in which the first fault stays. Its words mean something
//! only to the kernel that wrote them, so the device copies the record aside whenever a different
//! kernel follows. The first copy that is not empty tells whose fault it is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::execute::Failure;
use super::log::Trace;
use super::{Event, reports};
use crate::device::{BufferId, Clock, DeviceError, DeviceMemory, Elapsed, MOST_QUEUED, Stamp};
use crate::ir::record::{Fault, fault_word};
use crate::ir::{Arena, Geometry};

const RECORD_BYTES: usize = size_of::<[u32; fault_word::COUNT]>();

/// All that gives a fault record its meaning.
pub struct Site {
    /// The driver's number for the kernel.
    pub kernel: usize,
    pub faults: Arc<Arena<Fault>>,
    pub geometry: Geometry,
    /// That of the slice which runs.
    pub first_block: [u32; 3],
    pub shows_thread: bool,
}

impl Site {
    fn is_like(&self, other: &Site) -> bool {
        Arc::ptr_eq(&self.faults, &other.faults)
            && (self.geometry, self.first_block) == (other.geometry, other.first_block)
    }
}

struct Records {
    live: BufferId,
    /// The live record as each site but the last left it.
    copies: Option<BufferId>,
    sites: Vec<Site>,
}

impl Records {
    fn first_fault(&self, memory: &mut dyn DeviceMemory) -> Result<(), Failure> {
        let mut records = vec![[0_u32; fault_word::COUNT]; self.sites.len()];
        let Some((live, earlier)) = records.split_last_mut() else { return Ok(()) };
        memory.download(self.live, 0, bytemuck::cast_slice_mut(live))?;
        if let Some(copies) =
            self.copies.filter(|_| live[fault_word::CODE] != 0 && !earlier.is_empty())
        {
            memory.download(copies, 0, bytemuck::cast_slice_mut(earlier))?;
        }
        let failure = self.sites.iter().zip(&records).find_map(|(site, record)| {
            Some(Failure::Fault { kernel: site.kernel, fault: reports::fault(site, record)? })
        });
        failure.map_or(Ok(()), Err)
    }
}

/// One slice of a stage.
pub struct Queued {
    pub stage: usize,
    pub is_last_slice: bool,
    /// When its run began.
    pub began: Option<Instant>,
    pub trace: Option<Trace>,
}

enum Work {
    Launch(Queued),
    Mark(u64),
}

/// When the device came to a mark.
pub struct Reached {
    pub mark: u64,
    pub by_host: Instant,
    /// With the device's id.
    pub by_device: Option<(String, Duration)>,
}

#[derive(Default)]
pub struct Backlog {
    /// The id of the device that has the work.
    device: String,
    /// Each with the time at which it was queued, and the events that must come after its own.
    work: Vec<(Work, Instant, Vec<Event>)>,
    records: Option<Records>,
    /// The start and the time so far of a stage that has more slices to come.
    stage: Option<(Instant, Duration)>,
    /// Boxed, since every launch on `cpu` moves a backlog.
    failure: Option<Box<Failure>>,
    /// Until the driver has been told.
    pub reached: Vec<Reached>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.work.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.work.len() >= MOST_QUEUED
    }

    /// The device that has work or records, if any has.
    pub fn device(&self) -> Option<&str> {
        (!self.is_empty() || self.records.is_some()).then_some(&self.device)
    }

    /// Says where the work that follows goes. No other device may have any.
    pub fn turn_to(&mut self, device: &str) {
        device.clone_into(&mut self.device);
    }

    pub fn hold(&mut self, event: Event) {
        self.work.last_mut().expect("only queued work holds events back").2.push(event);
    }

    /// Notes a launch that the device was given at `time`.
    pub fn add_launch(&mut self, launch: Queued, time: Instant) {
        self.work.push((Work::Launch(launch), time, Vec::new()));
    }

    pub fn add_mark(&mut self, mark: u64) {
        self.work.push((Work::Mark(mark), Instant::now(), Vec::new()));
    }

    /// The fault record for the launch that is queued next.
    pub fn record_for(
        &mut self,
        site: Site,
        memory: &mut dyn DeviceMemory,
    ) -> Result<BufferId, DeviceError> {
        let records = match &mut self.records {
            Some(records) => records,
            none => none.insert(Records {
                live: memory.allocate(RECORD_BYTES)?,
                copies: None,
                sites: Vec::new(),
            }),
        };
        match records.sites.last() {
            Some(last) if last.is_like(&site) => return Ok(records.live),
            Some(_) => {
                let room = || memory.allocate(RECORD_BYTES * MOST_QUEUED);
                let copies = *records.copies.insert(records.copies.map_or_else(room, Ok)?);
                let end = records.sites.len() * RECORD_BYTES;
                memory.copy((records.live, 0), copies, end - RECORD_BYTES..end)?;
            }
            None => memory.clear(records.live, RECORD_BYTES)?,
        }
        records.sites.push(site);
        Ok(records.live)
    }

    /// Gives the first failure since this was last called.
    pub fn check(&mut self) -> Result<(), Failure> {
        self.failure.take().map_or(Ok(()), |failure| Err(*failure))
    }

    /// Waits for the work, and sends its events and those that it held back.
    pub fn finish(&mut self, memory: &mut dyn DeviceMemory, sink: &mut dyn FnMut(Event)) {
        if self.device().is_none() {
            return;
        }
        let (stamps, ended) = (memory.finish(), Instant::now());
        let mut outcome = stamps.as_ref().map(drop).map_err(|error| error.clone().into());
        if let Some(records) = self.records.take() {
            outcome = outcome.and_then(|()| records.first_fault(memory));
            records.copies.into_iter().chain([records.live]).for_each(|it| memory.release(it));
        }
        let is_cut_short = outcome.is_err();
        self.failure = self.failure.take().or(outcome.err().map(Box::new));
        let (count, mut stamps) = (self.work.len(), stamps.unwrap_or_default().into_iter());
        // The two clocks have no common zero, so work is taken to start as soon as it could have.
        let mut free_from = None;
        for (at, (work, queued, held)) in std::mem::take(&mut self.work).into_iter().enumerate() {
            let start = free_from.map_or(queued, |free: Instant| free.clamp(queued, ended));
            match (work, stamps.next()) {
                (Work::Launch(mut launch), Some(stamp)) => {
                    launch.is_last_slice |= is_cut_short && at + 1 == count;
                    let elapsed = time_of(stamp, ended - queued, ended - start, count == 1);
                    free_from = Some(start + elapsed.duration);
                    self.launched(launch, start, elapsed).into_iter().for_each(&mut *sink);
                }
                (Work::Launch(_), None) => self.stage = None,
                (Work::Mark(mark), stamp) => {
                    let by_device = stamp.flatten().map(|stamp| (self.device.clone(), stamp.end));
                    self.reached.push(Reached { mark, by_host: start, by_device });
                }
            }
            held.into_iter().for_each(&mut *sink);
        }
    }

    /// A stage's event, once its last slice has run.
    fn launched(&mut self, launch: Queued, start: Instant, elapsed: Elapsed) -> Option<Event> {
        let (start, so_far) = self.stage.take().unwrap_or((start, Duration::ZERO));
        let elapsed = Elapsed { duration: so_far + elapsed.duration, ..elapsed };
        if !launch.is_last_slice {
            self.stage = Some((start, elapsed.duration));
            return None;
        }
        let start = start.saturating_duration_since(launch.began?);
        let event = Event::Launched { start, elapsed, stage: launch.stage, tier: None };
        launch.trace.iter().for_each(|trace| trace.note(&event));
        Some(event)
    }
}

/// A launch's time, which cannot be over `at_most`. Without a credible stamp it is `by_host`.
fn time_of(stamp: Stamp, at_most: Duration, by_host: Duration, is_alone: bool) -> Elapsed {
    let host = |duration| Elapsed { duration, clock: Clock::Host };
    match stamp.map(|stamp| stamp.end.saturating_sub(stamp.start)) {
        // Among others, the host's figure would be mostly theirs.
        Some(Duration::ZERO) if !is_alone => {
            Elapsed { duration: Duration::ZERO, clock: Clock::Device }
        }
        duration => match host(at_most).or_device(duration.unwrap_or_default()) {
            Elapsed { clock: Clock::Host, .. } => host(by_host),
            by_device => by_device,
        },
    }
}
