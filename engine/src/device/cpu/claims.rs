//! Hands out a launch's batches.
//!
//! Each core starts on a share of its own, and then helps with the others'. It has the same share
//! in every launch, so it finds in its caches what the last launch left there.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub struct Claims {
    shares: Vec<Share>,
    /// Batches from here on are not started.
    end: AtomicU64,
}

/// On a cache line of its own.
#[repr(align(128))]
struct Share {
    /// The first batch that no core has claimed.
    next: AtomicU64,
    end: u64,
}

impl Claims {
    pub fn new(batches: u64, shares: usize) -> Claims {
        let bound = |share: usize| (u128::from(batches) * share as u128 / shares as u128) as u64;
        let shares = (0..shares).map(|at| Share { next: bound(at).into(), end: bound(at + 1) });
        Claims { shares: shares.collect(), end: batches.into() }
    }

    /// The next batch for a core, from those that it has `claimed` or else from new ones.
    pub fn next(&self, core: usize, claimed: &mut Range<u64>) -> Option<u64> {
        let end = self.end.load(Relaxed);
        if claimed.start >= claimed.end.min(end) {
            let (others, own) = self.shares.split_at(core % self.shares.len());
            *claimed = own.iter().chain(others).find_map(|share| share.claim(end))?;
        }
        claimed.next()
    }

    pub fn end_at(&self, batch: u64) {
        self.end.fetch_min(batch, Relaxed);
    }
}

impl Share {
    fn claim(&self, end: u64) -> Option<Range<u64>> {
        let end = end.min(self.end);
        // Long claims stream through memory. They shrink, so that the cores finish together.
        let left = end.checked_sub(self.next.load(Relaxed)).filter(|&left| left > 0)?;
        let count = (left / 16).clamp(1, 256);
        let first = self.next.fetch_add(count, Relaxed);
        (first < end).then(|| first..end.min(first + count))
    }
}
