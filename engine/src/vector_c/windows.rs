//! Covers the elements that an affine index names with a few vectors' worth of memory.
//!
//! ```text
//! x[i]          one window a vector, taken as it is
//! x[i // 64]    one element, in every lane
//! x[3 * i]      three windows, each shuffled and blended in; of bytes, only one
//! a[ty, tx]     with 8 by 8 threads, two windows in two rows
//! ```

use std::collections::BTreeMap;

use super::layout::Layout;
use super::value::{Affine, Term};
use crate::lanes::SIDES;

/// With more windows to a vector, going lane by lane is as quick.
const MOST: usize = 4;

/// Positions on the sides whose steps are not known until the kernel runs.
pub type Row = [usize; SIDES];

pub struct Window {
    pub row: Row,
    /// Its first element, from the row's.
    pub start: i64,
    /// Each lane that it serves, with that lane's element in it.
    pub lanes: Vec<(usize, usize)>,
}

impl Window {
    pub fn is_in_order(&self) -> bool {
        self.lanes.iter().all(|(lane, element)| lane == element)
    }

    pub fn is_one_element(&self) -> bool {
        !self.is_in_order() && self.lanes.iter().all(|&(_, element)| element == 0)
    }

    pub fn lane_bits(&self) -> u32 {
        self.lanes.iter().fold(0, |bits, (lane, _)| bits | 1 << lane)
    }

    pub fn element_bits(&self) -> u32 {
        self.lanes.iter().fold(0, |bits, (_, element)| bits | 1 << element)
    }
}

/// The windows of each vector of a batch, unless there would be too many.
/// Each has `reach` elements.
pub fn cover(index: &Affine<String>, layout: &Layout, reach: usize) -> Option<Vec<Vec<Window>>> {
    (0..layout.count).map(|vector| cover_vector(index, layout, reach, vector)).collect()
}

fn cover_vector(
    index: &Affine<String>,
    layout: &Layout,
    reach: usize,
    vector: usize,
) -> Option<Vec<Window>> {
    let mut rows = BTreeMap::<Row, Vec<(i64, usize)>>::new();
    for (lane, position) in layout.lanes(vector) {
        let row = std::array::from_fn(|side| match index.steps[side] {
            Term::Moving(_) => position[side],
            Term::Fixed(_) => 0,
        });
        rows.entry(row).or_default().push((index.fixed_offset(position), lane));
    }
    let mut windows = Vec::new();
    for (row, mut offsets) in rows {
        offsets.sort_unstable();
        let mut rest = &offsets[..];
        while let Some(&(first, first_lane)) = rest.first() {
            let count = rest.partition_point(|&(offset, _)| offset - first < reach as i64);
            let (inside, later) = rest.split_at(count);
            let aligned = first - first_lane as i64;
            let is_in_order = inside.iter().all(|&(offset, lane)| offset - lane as i64 == aligned);
            let start = if is_in_order && count > 1 { aligned } else { first };
            let lanes = inside.iter().map(|&(offset, lane)| (lane, (offset - start) as usize));
            windows.push(Window { row, start, lanes: lanes.collect() });
            rest = later;
        }
    }
    (windows.len() <= MOST.min(layout.width / 2)).then_some(windows)
}
