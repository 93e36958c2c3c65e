//! Takes a script from its text to its results.

mod backlog;
mod choose;
mod compile;
pub mod driver;
mod event;
mod execute;
mod inputs;
mod job;
mod log;
mod memory;
mod program;
mod reports;
mod session;
mod translate;

pub use event::{Direction, Event, Listing, Output, StageInfo, Transfer};
pub use job::{Capture, Driver, Job, LaunchNumber, MAX_SOURCE_BYTES};
pub use session::Session;
pub use translate::{Translation, translate, translate_to_c};

pub use crate::launch::{Difference, Verdict};
pub use crate::plan::Side;

use crate::diagnostic::Diagnostic;

type Outcome<T> = Result<T, Vec<Diagnostic>>;

/// Runs `work` on a stack with room for the deepest nesting that the front end allows.
fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(48 << 20, 64 << 20, work)
}
