//! What a first printing shows about a program, and the batch that suits it.

use super::flow::Flow;
use super::layout::{Batch, Vectors};
use crate::ir::Space;
use crate::lanes::{Inst, Program, frequency};

/// Past this many bytes of local arrays a thread, a batch's would not stay in the cache.
const MAX_LOCAL_BYTES: u64 = 64 << 10;

/// What one instruction turned out to need.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The vector registers that one vector of the batch has in use.
    pub registers: usize,
    pub is_varying: bool,
    /// Whether it goes to memory lane by lane.
    pub is_scattered: bool,
    /// Whether that is down a column of a global array.
    pub is_strided: bool,
}

impl Usage {
    /// About how many of the processor's instructions it takes, for one vector.
    fn size(self) -> usize {
        if self.is_scattered { 60 } else { self.is_varying.into() }
    }
}

/// The usage of each instruction that can be reached.
pub struct Profile(pub Vec<Option<Usage>>);

impl Profile {
    pub fn best_batch(&self, program: &Program, flow: &Flow, vectors: Vectors) -> Batch {
        let usual = Batch::usual(program);
        // A block's rows fill the cache lines of a column before they are evicted.
        let has_columns = program.threads[1] > 1 && self.used().any(|(_, it)| it.is_strided);
        let by_blocks = usual.by_blocks || has_columns;
        let locals = program.arrays.iter().filter(|array| array.space == Space::Local);
        if locals.map(|it| it.elements * it.dtype.size() as u64).sum::<u64>() > MAX_LOCAL_BYTES {
            return Batch { vectors: 0, by_blocks };
        }
        let deepest = self.used().map(|(at, _)| flow.depth(at)).max().unwrap_or(0);
        let hottest = || self.used().filter(|&(at, _)| flow.depth(at) == deepest);
        let registers = hottest().map(|(_, usage)| usage.registers).max().unwrap_or(0).max(1);
        let diverges = hottest()
            .any(|(at, usage)| usage.is_varying && matches!(program.code[at], Inst::Branch { .. }));
        // Some spilling costs less than waiting for results. Long code has enough to overlap as
        // it is, and lanes that leave a loop early wait for the whole batch.
        let most = match self.used().map(|(_, usage)| usage.size()).sum() {
            1500.. => 1,
            300.. => 2,
            _ if diverges || deepest == 0 && program.cooperative => usual.vectors,
            ..32 if deepest == 0 => usual.vectors,
            _ => 2 * usual.vectors,
        };
        let room = vectors.registers * 3 / 2 / registers;
        Batch { vectors: 1 << room.clamp(1, most).ilog2(), by_blocks }
    }

    /// By a rough count of cycles.
    pub fn is_mostly_scattered(&self, flow: &Flow, vectors: Vectors) -> bool {
        let balance = self.used().map(|(at, usage)| {
            let cycles = if usage.is_scattered { 2 * vectors.width as i64 } else { -1 };
            cycles * frequency(flow.depth(at))
        });
        balance.sum::<i64>() > 0
    }

    fn used(&self) -> impl Iterator<Item = (usize, Usage)> {
        self.0.iter().enumerate().filter_map(|(at, usage)| Some((at, (*usage)?)))
    }
}
