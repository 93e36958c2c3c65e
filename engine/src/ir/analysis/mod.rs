//! Facts about a module. Nothing here changes one.

mod coverage;
mod interface;
mod interval;
mod liveness;
mod ranges;
mod spin;
mod uniformity;
mod unrolling;

pub use coverage::is_filled_first;
pub use interface::{Access, Interface};
pub use interval::Interval;
pub use liveness::{VarSet, assigned_vars, exposed_reads, note_reads};
pub use ranges::{Path, Ranges};
pub use spin::find_spin;
pub use uniformity::{Scope, Uniformity};
pub use unrolling::{DRIVER_NODES, unrolled_rounds};
