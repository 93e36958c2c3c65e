//! Cuts a launch into batches.
//!
//! A batch is a box of threads with four sides: along x in a block, across neighbouring blocks,
//! and along y and z in a block. Lanes are numbered in that order, so that `bx * Tx + tx` counts
//! up through them. With blocks of 16 by 16 threads and 1,024 lanes:
//!
//! - threads that do not work together make batches of 16 by 64 by 1, which is one row of the
//!   picture, where every access is to consecutive memory;
//! - threads that do make batches of 16 by 4 by 16, which is four whole blocks.
//!
//! Batches are numbered in the same order as lanes, so one after another they stream along a row.

/// The sides of the box.
pub const SIDES: usize = 4;
/// The side that runs across blocks.
pub const BLOCKS: usize = 1;
/// The side for each axis of a block.
pub const THREADS: [usize; 3] = [0, 2, 3];

const LONG_ROW: usize = 256;

/// Where a batch may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Anywhere,
    /// Also after one long row, in which `ty` is uniform. That saves an interpreter more than
    /// further rows would.
    AfterLongRow,
    /// It has at least one block, however large.
    BetweenBlocks,
}

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The length of each side.
    pub extent: [usize; SIDES],
    /// The lanes from one position on a side to the next.
    pub stride: [usize; SIDES],
    /// The same, but 0 for a side of length one.
    pub steps: [i64; SIDES],
    /// The first side that is longer than one.
    pub leading: usize,
    pub lanes: usize,
    /// The grid's axis along which a batch's blocks lie.
    pub block_axis: usize,
    pub blocks: [u32; 3],
    /// The launch's size along each side.
    size: [usize; SIDES],
    /// The batches along each side.
    counts: [u64; SIDES],
}

/// Where a batch's first lane is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Corner {
    pub thread: [u32; 3],
    pub block: [u32; 3],
}

impl Tiling {
    /// A box of about `lanes` threads. A side that is cut is a multiple of its `granule`.
    pub fn new(
        threads: [u32; 3],
        blocks: [u32; 3],
        lanes: usize,
        cut: Cut,
        granule: [usize; SIDES],
    ) -> Tiling {
        let block_axis = Tiling::block_axis(blocks);
        let size = [threads[0], blocks[block_axis], threads[1], threads[2]].map(|it| it as usize);
        // The length of the fewest equal parts that cover a side.
        let part = |side: usize, most: usize| {
            let even = size[side].div_ceil(size[side].div_ceil(most.max(1)));
            even.next_multiple_of(granule[side]).min(size[side])
        };
        let mut extent = size;
        if cut == Cut::BetweenBlocks {
            extent[BLOCKS] = part(BLOCKS, lanes / (size[0] * size[2] * size[3]));
        } else {
            let mut room = lanes;
            for side in 0..SIDES {
                extent[side] = part(side, room);
                let is_long_row = cut == Cut::AfterLongRow
                    && side == BLOCKS
                    && extent[0] * extent[BLOCKS] >= LONG_ROW;
                room =
                    if extent[side] < size[side] || is_long_row { 1 } else { room / extent[side] };
            }
        }
        let stride: [usize; SIDES] = std::array::from_fn(|side| extent[..side].iter().product());
        Tiling {
            leading: extent.iter().position(|&length| length > 1).unwrap_or(0),
            counts: std::array::from_fn(|side| size[side].div_ceil(extent[side]) as u64),
            steps: std::array::from_fn(
                |side| if extent[side] > 1 { stride[side] as i64 } else { 0 },
            ),
            lanes: extent.iter().product(),
            extent,
            stride,
            block_axis,
            blocks,
            size,
        }
    }

    pub fn block_axis(blocks: [u32; 3]) -> usize {
        blocks.iter().position(|&count| count > 1).unwrap_or(0)
    }

    pub fn batches(&self) -> u64 {
        let rows = self.blocks[self.block_axis + 1..].iter().map(|&count| u64::from(count));
        rows.fold(self.counts.iter().product(), u64::saturating_mul)
    }

    /// The first batch from which all blocks are later than those of `batch`.
    pub fn end_of_blocks(&self, batch: u64) -> u64 {
        let [x, blocks, y, z] = self.counts;
        (batch + 1).next_multiple_of(if y * z == 1 { x } else { x * blocks * y * z })
    }

    pub fn corner(&self, batch: u64) -> Corner {
        let mut rest = batch;
        let mut next = |count: u64| {
            // Most sides have one batch, and division is slow.
            if count == 1 {
                return 0;
            }
            let position = rest % count;
            rest /= count;
            position as u32
        };
        let mut start = [0; SIDES];
        for (side, start) in start.iter_mut().enumerate() {
            *start = next(self.counts[side]) * self.extent[side] as u32;
        }
        let mut block = [0; 3];
        for (index, &count) in block.iter_mut().zip(&self.blocks).skip(self.block_axis + 1) {
            *index = next(count.into());
        }
        self.thread_at(block, start)
    }

    /// A thread's position in the launch on each side.
    pub fn place(&self, Corner { thread, block }: Corner) -> [u32; SIDES] {
        [thread[0], block[self.block_axis], thread[1], thread[2]]
    }

    /// The thread at a place, in the row of blocks that has `block`.
    pub fn thread_at(&self, mut block: [u32; 3], place: [u32; SIDES]) -> Corner {
        block[self.block_axis] = place[BLOCKS];
        Corner { thread: THREADS.map(|side| place[side]), block }
    }

    /// A lane's position in its batch on each side.
    pub fn position(&self, lane: usize) -> [usize; SIDES] {
        std::array::from_fn(|side| lane / self.stride[side] % self.extent[side])
    }

    /// How much of each side is inside the launch. It is less than all at the launch's edges.
    pub fn filled(&self, corner: Corner) -> [usize; SIDES] {
        let start = self.place(corner);
        std::array::from_fn(|side| self.extent[side].min(self.size[side] - start[side] as usize))
    }
}
