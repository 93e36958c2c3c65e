//! Prints a [lane program](crate::lanes) as C with explicit vectors.
//!
//! The C runs a *batch* of a few vectors' worth of threads at a time, and keeps it in the
//! processor's registers. What the executor finds out about a value as it runs, this module works
//! out beforehand (`value`): whether it is the same in all lanes, rises evenly, or varies.
//!
//! The code is printed twice. The *fast* path has no masks, and bets that the lanes will agree:
//!
//! ```text
//! i = bx * 256 + tx       a1 = b * 256 + x;                       only the first lane's value
//! if i < n:               if (!(a1 + 63 < n || a1 >= n)) goto general_2;
//!                         if (!(a1 + 63 < n)) goto done;
//!     y[i] = 2 * x[i]     four plain loads, products and stores
//! ```
//!
//! A batch that loses a bet, or whose lanes part ways, goes on from the same instruction of the
//! *general* path, which has masks. Where a block is larger than a batch, barriers cut the program
//! into *regions*, each of which loops over the block's parts (`frame`).

mod affine;
mod arithmetic;
mod atomics;
mod control;
mod flow;
mod frame;
mod layout;
mod memory;
mod paths;
mod printer;
mod value;
mod windows;

use crate::lanes::{Program, SIDES};
use flow::Flow;
pub use layout::{Grid, Vectors};
use layout::{Layout, Profile};
use printer::Printer;

/// The function that the source defines. `prelude/scalars.h` describes its argument.
pub const ENTRY: &str = "kiln_run";

/// A C compiler would take minutes over a longer program.
const MAX_INSTRUCTIONS: usize = 8192;

pub struct Printed {
    pub source: String,
    /// A batch's length on each side. Boxes of threads run best in multiples of it.
    pub extent: [usize; SIDES],
    /// What each core needs for shared and local arrays, and for values that cross a barrier.
    pub scratch_bytes: u64,
}

/// Why a kernel has no vector C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unprintable {
    #[error("its threads wait for each other on an atomic, so they run one at a time")]
    Spins,
    #[error("it is too long, once its helpers and math functions are written out")]
    TooLong,
}

pub fn print(program: &Program, vectors: Vectors, grid: Grid) -> Result<Printed, Unprintable> {
    print_batches(program, vectors, grid, None)
}

/// As [`print`]. A batch has `count` vectors if that is given, or for 0 a single thread.
pub fn print_batches(
    program: &Program,
    vectors: Vectors,
    grid: Grid,
    count: Option<usize>,
) -> Result<Printed, Unprintable> {
    if program.spins {
        return Err(Unprintable::Spins);
    }
    if program.code.len() > MAX_INSTRUCTIONS {
        return Err(Unprintable::TooLong);
    }
    let flow = Flow::of(program);
    let attempt = |count| {
        let layout = Layout::new(program, vectors, grid, count);
        Printer::new(program, &flow, &layout).print().ok_or(Unprintable::TooLong)
    };
    let first = count.unwrap_or(layout::USUAL_COUNT);
    let (printed, profile): (_, Profile) = attempt(first)?;
    match count.unwrap_or_else(|| profile.best_count(program, &flow, vectors)) {
        best if best == first => Ok(printed),
        best => Ok(attempt(best)?.0),
    }
}
