//! Chooses which of a launch's faults to report, so that it is the same one on every run.

use crate::ir::record::{FaultId, fault_word};
use crate::lanes::{Corner, Program};

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub id: FaultId,
    pub place: Corner,
    pub values: [u64; 2],
    /// The barriers that its block had passed.
    pub barriers: u64,
}

impl Fault {
    /// `place` has the program's axes.
    pub fn new(
        program: &Program,
        id: FaultId,
        place: Corner,
        values: [u64; 2],
        barriers: u64,
    ) -> Fault {
        let [thread, block] = [place.thread, place.block].map(|axes| program.oriented(axes));
        Fault { id, place: Corner { thread, block }, values, barriers }
    }

    /// The fault in the lowest block, and there of the lowest thread. But one before a barrier
    /// comes first, as it may have caused those after it.
    pub fn first(earlier: Option<Fault>, later: Option<Fault>) -> Option<Fault> {
        let rank = |fault: &Fault| {
            let Corner { thread: [tx, ty, tz], block: [bx, by, bz] } = fault.place;
            ([bz, by, bx], fault.barriers, [tz, ty, tx])
        };
        earlier.into_iter().chain(later).min_by_key(rank)
    }

    /// Writes the fault record, unless an earlier launch has.
    pub fn write(self, record: &mut [u32]) {
        if record.len() < fault_word::COUNT || record[fault_word::CODE] != 0 {
            return;
        }
        let values = self.values.map(|value| [value as u32, (value >> 32) as u32]);
        record[fault_word::CODE] = self.id.index() as u32 + 1;
        record[fault_word::THREAD..][..3].copy_from_slice(&self.place.thread);
        record[fault_word::BLOCK..][..3].copy_from_slice(&self.place.block);
        record[fault_word::VALUES..][..4].copy_from_slice(values.as_flattened());
    }
}
