//! The launch block, and array files in and out.

mod block;
mod comment;
mod compare;
pub mod files;
pub mod form;
mod propose;
mod random;
mod reader;
mod setup;
#[cfg(test)]
mod tests;

pub use block::{Contents, Expectation, LaunchBlock, Term, Tolerance};
pub use compare::{Difference, Verdict, compare};
pub use propose::propose;
pub use random::fill_random;
pub use setup::{Input, Setup, fitted, no_kernel, outermost_kernels};
