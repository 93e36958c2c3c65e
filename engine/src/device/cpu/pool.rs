//! The threads that work beside a launching one.
//!
//! A general pool would do, but for two costs that a short launch cannot bear: its threads sleep
//! between launches, and its caller waits for them to wake. These watch for work a little while
//! before they sleep, and a launch waits only for those that have joined it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::watch;

/// How long a thread watches for news before it sleeps.
const WARM: Duration = Duration::from_micros(100);

/// Takes the thread's number, which for the launching one is 0.
type Work<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    /// Counts the changes that someone may be waiting for, to be watched without the lock.
    news: AtomicU64,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    work: Option<Work<'static>>,
    /// How many more helpers may join the work, and how many are in it.
    seats: usize,
    busy: usize,
    helpers: usize,
    sleepers: usize,
    has_panicked: bool,
}

/// Runs `work` here, and on up to `helpers` other threads that come before it returns here. While
/// it waits for those, it calls `meanwhile` now and then.
pub fn share(helpers: usize, work: Work<'_>, meanwhile: &dyn Fn()) {
    if helpers == 0 {
        return work(0);
    }
    let pool = Pool::of_this_process();
    let mut state = pool.lock();
    // Another thread's launch has the cores.
    if state.work.is_some() {
        drop(state);
        return work(0);
    }
    let start = |number| {
        std::thread::Builder::new().name("kiln-cpu".into()).spawn(move || pool.serve(number))
    };
    while state.helpers < helpers && start(state.helpers + 1).is_ok() {
        state.helpers += 1;
    }
    // SAFETY: Before this function ends, even by a panic, it waits until no helper has the work.
    state.work = Some(unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) });
    state.seats = helpers;
    pool.announce(state);

    let outcome = catch_unwind(AssertUnwindSafe(|| work(0)));
    let mut state = pool.lock();
    state.seats = 0;
    while state.busy > 0 {
        state = pool.wait(state, Some(watch::PERIOD));
        if state.busy > 0 {
            drop(state);
            catch_unwind(AssertUnwindSafe(meanwhile)).ok();
            state = pool.lock();
        }
    }
    state.work = None;
    let has_panicked = std::mem::take(&mut state.has_panicked);
    drop(state);
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
    assert!(!has_panicked, "a helper panicked, so its batches were not run");
}

impl Pool {
    /// A fork leaves its child none of the threads, so each process starts its own.
    fn of_this_process() -> &'static Pool {
        static POOL: Mutex<Option<(u32, &Pool)>> = Mutex::new(None);
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let process = std::process::id();
        pool.take_if(|(owner, _)| *owner != process);
        pool.get_or_insert_with(|| (process, Box::leak(Box::default()))).1
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn announce(&self, state: MutexGuard<'_, State>) {
        let has_sleepers = state.sleepers > 0;
        self.news.fetch_add(1, Release);
        drop(state);
        if has_sleepers {
            self.changed.notify_all();
        }
    }

    /// Waits for news, or for about as long as the `limit`.
    fn wait<'a>(
        &'a self,
        state: MutexGuard<'a, State>,
        limit: Option<Duration>,
    ) -> MutexGuard<'a, State> {
        let (seen, began) = (self.news.load(Acquire), Instant::now());
        drop(state);
        while self.news.load(Acquire) == seen && began.elapsed() < WARM {
            std::hint::spin_loop();
        }
        let mut state = self.lock();
        if self.news.load(Acquire) == seen {
            state.sleepers += 1;
            state = match limit {
                Some(limit) => {
                    self.changed
                        .wait_timeout(state, limit)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                None => self.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
            state.sleepers -= 1;
        }
        state
    }

    fn serve(&self, number: usize) {
        let mut state = self.lock();
        loop {
            let Some(work) = state.work.filter(|_| state.seats > 0) else {
                state = self.wait(state, None);
                continue;
            };
            (state.seats, state.busy) = (state.seats - 1, state.busy + 1);
            drop(state);
            let outcome = catch_unwind(AssertUnwindSafe(|| work(number)));
            state = self.lock();
            // All the batches have been claimed, so no one else need come.
            (state.seats, state.busy) = (0, state.busy - 1);
            state.has_panicked |= outcome.is_err();
            if state.busy == 0 {
                self.announce(state);
                state = self.lock();
            }
        }
    }
}
