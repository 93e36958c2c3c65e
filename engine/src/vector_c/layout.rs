//! How many threads a batch has, and where each lane is.

use super::flow::Flow;
use crate::ir::Space;
use crate::lanes::{BLOCKS, Inst, Program, SIDES, Tiling};

/// Enough independent vectors to hide the latency of most instructions.
pub const USUAL_COUNT: usize = 4;
/// Past this many bytes of local arrays a thread, a batch's would not stay in the cache.
const MAX_LOCAL_BYTES: u64 = 64 << 10;

/// A processor's vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vectors {
    /// The 32-bit lanes in one: 16 for AVX-512, 8 for AVX2, and 4 for anything else.
    pub width: usize,
    pub registers: usize,
}

/// As much of a grid as the code depends on, so that most grids share one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid([u32; 3]);

impl Grid {
    pub fn of(blocks: [u32; 3]) -> Grid {
        let (mut like, axis) = ([1; 3], Tiling::block_axis(blocks));
        like[axis] = if blocks[axis] > 16 { 1024 } else { blocks[axis].next_power_of_two() };
        Grid(like)
    }
}

pub struct Layout {
    pub width: usize,
    /// The vectors in a batch. The last may have lanes to spare.
    pub count: usize,
    pub block_axis: usize,
    pub batch: Tiling,
    /// The batches in a block of threads that work together, and otherwise 1.
    pub parts: usize,
}

impl Layout {
    /// With at most `count` vectors in a batch, or for 0 a single thread.
    pub fn new(program: &Program, vectors: Vectors, Grid(blocks): Grid, count: usize) -> Layout {
        let (width, cooperative) = (vectors.width, program.cooperative);
        let lanes = (count * width).max(1);
        let granule = [width.min(lanes), 1, 1, 1];
        let spanned = if cooperative { [1; 3] } else { blocks };
        let batch = Tiling::new(program.threads, spanned, lanes, false, granule);
        Layout {
            width,
            count: batch.lanes.div_ceil(width),
            block_axis: Tiling::block_axis(blocks),
            parts: if cooperative { batch.batches() as usize } else { 1 },
            batch,
        }
    }

    pub fn is_scalar(&self) -> bool {
        self.batch.lanes == 1
    }

    pub fn has_spare_lanes(&self) -> bool {
        self.batch.lanes < self.count * self.width
    }

    /// The lanes that each copy of a local array takes, in a whole block or a lone batch.
    pub fn local_lanes(&self) -> usize {
        self.parts * if self.is_scalar() { 1 } else { self.count * self.width }
    }

    /// The lanes of a vector that are threads, with the position of each.
    pub fn lanes(&self, vector: usize) -> impl Iterator<Item = (usize, [usize; SIDES])> {
        let first = vector * self.width;
        let lanes = first..self.batch.lanes.min(first + self.width);
        lanes.map(move |lane| (lane - first, self.batch.position(lane)))
    }

    /// The sides from the outermost loop to the innermost.
    pub fn loop_order(cooperative: bool) -> [usize; SIDES] {
        if cooperative { [BLOCKS, 3, 2, 0] } else { [3, 2, BLOCKS, 0] }
    }
}

/// What one instruction turned out to need.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The vector registers that one vector of the batch has in use.
    pub registers: usize,
    pub is_varying: bool,
    /// Whether it goes to memory lane by lane.
    pub is_scattered: bool,
}

/// The usage of each instruction that can be reached.
pub struct Profile(pub Vec<Option<Usage>>);

impl Profile {
    /// The vectors that a batch should have, or 0 if single threads would be quicker.
    pub fn best_count(&self, program: &Program, flow: &Flow, vectors: Vectors) -> usize {
        let locals = program.arrays.iter().filter(|array| array.space == Space::Local);
        let local_bytes: u64 = locals.map(|it| it.elements * it.dtype.size() as u64).sum();
        if local_bytes > MAX_LOCAL_BYTES || self.favours_scalars(program, flow, vectors) {
            return 0;
        }
        let deepest = self.used().map(|(at, _)| flow.depth(at)).max().unwrap_or(0);
        let hottest = || self.used().filter(|&(at, _)| flow.depth(at) == deepest);
        let registers = hottest().map(|(_, usage)| usage.registers).max().unwrap_or(0).max(1);
        let diverges = hottest().any(|(at, usage)| is_divergent(&program.code[at], usage));
        // Some spilling costs less than waiting for results. Long code has enough to overlap as
        // it is, and lanes that leave a loop early wait for the whole batch.
        let most = match self.used().filter(|(_, usage)| usage.is_varying).count() {
            1500.. => 1,
            300.. => 2,
            _ if deepest == 0 || diverges => USUAL_COUNT,
            _ => 2 * USUAL_COUNT,
        };
        1 << (vectors.registers * 3 / 2 / registers).clamp(1, most).ilog2()
    }

    fn used(&self) -> impl Iterator<Item = (usize, Usage)> {
        self.0.iter().enumerate().filter_map(|(at, usage)| Some((at, (*usage)?)))
    }

    /// Compares rough counts of cycles a thread. Vectors lose where they do little but gather.
    fn favours_scalars(&self, program: &Program, flow: &Flow, vectors: Vectors) -> bool {
        let leaves_loop = |&(at, usage): &(usize, Usage)| {
            let target = program.code[at].target().map(|it| it as usize - 1);
            is_divergent(&program.code[at], usage)
                && target.is_some_and(|last| matches!(program.code[last], Inst::Jump { .. }))
        };
        let uneven: Vec<_> = self
            .used()
            .filter(leaves_loop)
            .filter_map(|(at, _)| Some(flow.loops[at]?.top))
            .collect();
        let (mut in_vectors, mut in_scalars) = (0.0, 0.0);
        for (at, usage) in self.used() {
            let weight = 16_f64.powi(flow.depth(at).min(4) as i32);
            let is_uneven = flow.loops[at].is_some_and(|it| uneven.contains(&it.top));
            let lane = if usage.is_scattered { 1.5 } else { 0.5 / vectors.width as f64 };
            in_vectors += weight * lane * if is_uneven { 1.6 } else { 1.0 };
            in_scalars += weight * if program.code[at].synchronises() { 4.0 } else { 0.3 };
        }
        in_scalars < in_vectors
    }
}

fn is_divergent(inst: &Inst, usage: Usage) -> bool {
    matches!(inst, Inst::Branch { .. }) && usage.is_varying
}
