//! Chooses between a kernel's two forms by timing them on neighbouring batches.
//!
//! Whether vectors beat single threads at gathering depends on the data and the processor. Both
//! forms take any batch, so a trial wastes no work.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;

/// The batches that are timed, half in each form.
const TURNS: usize = 16;

#[derive(Default)]
pub struct Trial {
    launches: AtomicU64,
    turn: AtomicUsize,
    /// Picoseconds a thread, for each turn.
    times: [AtomicU64; TURNS],
    winner: AtomicUsize,
}

impl Trial {
    /// Starts again ever more seldom, since the first launches meet cold memory.
    pub fn count_launch(&self) {
        let earlier = self.launches.fetch_add(1, Relaxed);
        if earlier.is_power_of_two() && earlier.ilog2() % 3 == 1 {
            self.turn.store(0, Relaxed);
        }
    }

    /// Has `run` do a batch of `threads` in form 0 or 1.
    pub fn run(&self, threads: usize, run: impl FnOnce(usize)) {
        let is_over = self.turn.load(Relaxed) >= TURNS;
        let turn = if is_over { TURNS } else { self.turn.fetch_add(1, Relaxed) };
        if turn >= TURNS {
            return run(self.winner.load(Relaxed));
        }
        let start = Instant::now();
        run(form(turn));
        self.times[turn].store(start.elapsed().as_nanos() as u64 * 1000 / threads as u64, Relaxed);
        if turn >= TURNS - 2 {
            self.winner.store((self.median(1) < self.median(0)).into(), Relaxed);
        }
    }

    fn median(&self, of: usize) -> u64 {
        let turns = (0..TURNS).filter(|&turn| form(turn) == of);
        let mut times: Vec<_> = turns.map(|turn| self.times[turn].load(Relaxed)).collect();
        *times.select_nth_unstable(TURNS / 4).1
    }
}

/// In the order 0, 1, 1, 0, so that neither form gets all the even batches.
fn form(turn: usize) -> usize {
    turn.div_ceil(2) % 2
}
