//! How many threads a batch has, and where each lane is.

use crate::lanes::{BLOCKS, Cut, Program, SIDES, Tiling};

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

/// The kind of batch that is wanted.
#[derive(Clone, Copy, PartialEq)]
pub struct Batch {
    /// The most that it may have, or 0 for a single thread.
    pub vectors: usize,
    /// Whether a block is finished before the next begins, in place of a row of the grid.
    pub by_blocks: bool,
}

impl Batch {
    /// Enough independent vectors to hide the latency of most instructions.
    pub fn usual(program: &Program) -> Batch {
        Batch { vectors: 4, by_blocks: program.cooperative }
    }
}

pub struct Layout {
    pub by_blocks: bool,
    pub width: usize,
    /// The vectors in a batch. The last may have lanes to spare.
    pub count: usize,
    pub block_axis: usize,
    pub batch: Tiling,
    /// The batches in a block of threads that work together, and otherwise 1.
    pub parts: usize,
}

impl Layout {
    pub fn new(program: &Program, vectors: Vectors, Grid(blocks): Grid, wanted: Batch) -> Layout {
        let (width, cooperative) = (vectors.width, program.cooperative);
        let lanes = (wanted.vectors * width).max(1);
        let granule = [width.min(lanes), 1, 1, 1];
        let spanned = if wanted.by_blocks { [1; 3] } else { blocks };
        let batch = Tiling::new(program.threads, spanned, lanes, Cut::Anywhere, granule);
        Layout {
            width,
            by_blocks: wanted.by_blocks,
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
    pub fn loop_order(&self) -> [usize; SIDES] {
        if self.by_blocks { [BLOCKS, 3, 2, 0] } else { [3, 2, BLOCKS, 0] }
    }
}
