//! The lane IR: a kernel as a CPU runs it, with a batch of threads in step, one thread a lane.
//!
//! A [`Program`] is a flat list of instructions over registers, each of which has a value for every
//! lane. An instruction acts on the *active* lanes. Lanes that take another path wait in a *slot*
//! until the paths meet again:
//!
//! ```text
//! if x[i] < 0:     0  r1 = load x[r0]
//!                  1  r3 = r1 < zero
//!                  2  branch r3, slot 0, none: 5     lanes where it is false wait in slot 0
//!     y = 1        3  r2 = one, keeping slot 0       the waiting lanes keep their old `y`
//! else:            4  swap slot 0, empty: 6
//!     y = 2        5  r2 = two, keeping slot 0
//!                  6  resume slot 0
//! ```
//!
//! Paths always meet at the end of their statement, so where a batch holds whole blocks, a barrier
//! has nothing to wait for. The lowering alone decides which operations fuse, so that every way of
//! running a program gives the same bits.

mod builder;
mod cells;
mod expr;
mod invariants;
mod known;
mod orientation;
mod program;
mod scopes;
mod spin;
mod stmt;
mod tiling;

pub use builder::{TooLarge, lower};
pub use program::{
    ArrayInfo, Dest, Input, Inst, Op, Operation, Program, Reg, Register, Slot, Target, Update,
    Width, frequency,
};
pub use tiling::{BLOCKS, Corner, Cut, SIDES, THREADS, Tiling};
