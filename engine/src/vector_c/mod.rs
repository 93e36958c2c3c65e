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
mod profile;
mod value;
mod windows;

use crate::ir::Space;
use crate::lanes::{ArrayInfo, Cut, Program, SIDES};
use flow::Flow;
use layout::{Batch, Layout};
pub use layout::{Grid, Vectors};
use printer::Printer;
use profile::Profile;

/// The function that the source defines. `prelude/scalars.h` describes its argument.
pub const ENTRY: &str = "kiln_run";

/// A C compiler would take minutes over a longer program.
const MAX_INSTRUCTIONS: usize = 8192;

pub struct Printed {
    pub source: String,
    /// A batch's length on each side. Boxes of threads run best in multiples of it.
    pub extent: [usize; SIDES],
    /// Where those boxes may end.
    pub cut: Cut,
    /// What each core needs for shared and local arrays, and for values that cross a barrier.
    pub scratch_bytes: u64,
}

/// Why a kernel has no vector C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unprintable {
    #[error("its threads wait for each other on an atomic, so they run one at a time")]
    Spins,
    #[error("it is too long or too tangled, once its helpers and math functions are written out")]
    TooLong,
    #[error("a block's local arrays have too many elements for 32-bit indices")]
    TooLarge,
}

/// The form that is likeliest to be quickest. Where that mostly goes to memory lane by lane, one
/// that runs a thread at a time follows it.
pub fn print(program: &Program, vectors: Vectors, grid: Grid) -> Result<Vec<Printed>, Unprintable> {
    let flow = flow_of(program)?;
    let attempt = |batch| attempt(program, &flow, &Layout::new(program, vectors, grid, batch));
    let usual = Batch::usual(program);
    let (mut printed, profile) = attempt(usual)?;
    let best = profile.best_batch(program, &flow, vectors);
    if best != usual {
        printed = attempt(best)?.0;
    }
    let mut forms = vec![printed];
    if best.vectors > 0 && profile.is_mostly_scattered(&flow, vectors) {
        forms.push(attempt(Batch { vectors: 0, ..best })?.0);
    }
    Ok(forms)
}

/// The form with at most `count` vectors in a batch, whether or not that suits the program.
#[cfg(test)]
pub fn print_batches(
    program: &Program,
    vectors: Vectors,
    grid: Grid,
    count: usize,
) -> Result<Printed, Unprintable> {
    let batch = Batch { vectors: count, ..Batch::usual(program) };
    Ok(attempt(program, &flow_of(program)?, &Layout::new(program, vectors, grid, batch))?.0)
}

fn flow_of(program: &Program) -> Result<Flow, Unprintable> {
    let block = program.threads.iter().map(|&count| u64::from(count)).product::<u64>();
    // Twice the block allows for spare lanes.
    let copies = if program.cooperative { 2 * block + 16 } else { 1 };
    let overflows = |it: &ArrayInfo| {
        it.space == Space::Local && it.elements.saturating_mul(copies) > i32::MAX as u64
    };
    match program.code.len() {
        _ if program.arrays.iter().any(overflows) => Err(Unprintable::TooLarge),
        _ if program.spins => Err(Unprintable::Spins),
        ..=MAX_INSTRUCTIONS => Ok(Flow::of(program)),
        _ => Err(Unprintable::TooLong),
    }
}

fn attempt(
    program: &Program,
    flow: &Flow,
    layout: &Layout,
) -> Result<(Printed, Profile), Unprintable> {
    Printer::new(program, flow, layout).print().ok_or(Unprintable::TooLong)
}
