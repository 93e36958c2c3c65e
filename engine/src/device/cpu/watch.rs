//! Lets the thread that made a launch stop it, as Ctrl+C must where there is no worker to kill.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How often the launching thread asks whether to stop.
pub const PERIOD: Duration = Duration::from_millis(20);
/// Batches and rounds of loops between looks at the clock.
const TICKS: u32 = 64;

static IS_INTERRUPTED: OnceLock<fn() -> bool> = OnceLock::new();

/// Has every long launch on `cpu` call `is_interrupted` now and then, on the launching thread.
pub fn stop_launches_when(is_interrupted: fn() -> bool) {
    IS_INTERRUPTED.get_or_init(|| is_interrupted);
}

/// Sets `stopped` if the launch should stop. Only the launching thread may call this.
pub fn ask(stopped: &AtomicBool) {
    if !stopped.load(Relaxed) && IS_INTERRUPTED.get().is_some_and(|check| check()) {
        stopped.store(true, Relaxed);
    }
}

/// One core's view of whether its launch goes on.
pub struct Watch<'a> {
    stopped: &'a AtomicBool,
    is_launcher: bool,
    ticks: u32,
    asked: Option<Instant>,
}

impl Watch<'_> {
    pub fn new(stopped: &AtomicBool, is_launcher: bool) -> Watch<'_> {
        Watch { stopped, is_launcher, ticks: 0, asked: None }
    }

    #[inline(always)]
    pub fn says_stop(&mut self) -> bool {
        self.ticks = self.ticks.wrapping_add(1);
        if self.is_launcher && self.ticks.is_multiple_of(TICKS) {
            self.ask_if_due();
        }
        self.stopped.load(Relaxed)
    }

    /// For a caller that has let much work go by since it last asked.
    pub fn says_stop_now(&mut self) -> bool {
        if self.is_launcher {
            self.ask_if_due();
        }
        self.stopped.load(Relaxed)
    }

    #[cold]
    fn ask_if_due(&mut self) {
        if self.asked.get_or_insert_with(Instant::now).elapsed() > PERIOD {
            ask(self.stopped);
            self.asked = None;
        }
    }
}
