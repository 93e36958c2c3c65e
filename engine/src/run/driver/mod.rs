//! Serves a driver: Python code that calls kernels through the `kiln` package.
//!
//! A [`Runtime`] answers the package's [`Request`]s. It reaches the driver's arrays through a
//! [`Client`], which either lends it their memory, where both are in one process, or copies them
//! through shared memory or a pipe.

mod call;
mod describe;
mod family;
mod layout;
mod marks;
mod messages;
mod package;
mod pipe;
mod python;
mod residents;
mod results;
mod runtime;
mod script;
mod shown;
mod variants;

pub use messages::{ArrayRef, Error, Invocation, Question, Request, Value};
pub use package::{Package, default_python};
pub use pipe::serve;
pub use runtime::{Client, Runtime};
pub(super) use script::run;
pub use script::{NEEDS_NUMPY, is_driver};
