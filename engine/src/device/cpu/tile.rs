//! A batch's shape, with the tables that the executor's loops read.

use super::mask::Mask;
use super::simd::{CHUNK, GROUP, GROUPS};
use crate::lanes::{Corner, SIDES, Tiling};

pub struct Tile {
    tiling: Tiling,
    pub chunks: usize,
    /// Each lane's position on each side, for whole chunks.
    pub positions: [Vec<u32>; SIDES],
    /// For each chunk and side, the position of each group's first lane.
    pub group_positions: Vec<[[u32; GROUPS]; SIDES]>,
}

impl std::ops::Deref for Tile {
    type Target = Tiling;

    #[inline(always)]
    fn deref(&self) -> &Tiling {
        &self.tiling
    }
}

impl Tile {
    pub fn new(tiling: Tiling) -> Tile {
        let Tiling { extent, stride, lanes, .. } = tiling;
        let chunks = lanes.div_ceil(CHUNK);
        let positions: [Vec<u32>; SIDES] = std::array::from_fn(|side| {
            let mut positions = Vec::with_capacity(chunks * CHUNK);
            for position in (0..extent[side] as u32).cycle().take(lanes / stride[side]) {
                positions.resize(positions.len() + stride[side], position);
            }
            positions.resize(chunks * CHUNK, 0);
            positions
        });
        let firsts = |side: &Vec<u32>, chunk: usize| {
            std::array::from_fn(|group| side[chunk * CHUNK + group * GROUP])
        };
        let group_positions =
            (0..chunks).map(|chunk| positions.each_ref().map(|side| firsts(side, chunk))).collect();
        Tile { tiling, chunks, positions, group_positions }
    }

    /// The lanes that are threads of the launch.
    pub fn mask(&self, filled: [usize; SIDES]) -> Mask {
        let mut mask = Mask::first(self.chunks, self.lanes);
        if filled != self.extent {
            let is_inside = |lane: usize| {
                (0..SIDES).all(|side| (self.positions[side][lane] as usize) < filled[side])
            };
            mask.split(&mut Mask::empty(self.chunks), |chunk| {
                (0..CHUNK).map(|bit| u64::from(is_inside(chunk * CHUNK + bit)) << bit).sum()
            });
        }
        mask
    }

    /// The thread that a lane runs.
    pub fn locate(&self, corner: Corner, lane: usize) -> Corner {
        let start = self.place(corner);
        self.thread_at(corner.block, std::array::from_fn(|it| start[it] + self.positions[it][lane]))
    }
}
