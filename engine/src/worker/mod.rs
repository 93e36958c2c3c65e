//! Runs jobs in another process, so that a driver's crash or an endless loop costs one run.
//!
//! [`serve`] is that process. A [`Connection`] starts one and waits for its answers; a [`Worker`]
//! keeps one warm and never makes its caller wait. They talk over the process's standard input and
//! output, so any command that ends in `kiln worker` will do.

mod connection;
mod preview;
mod protocol;
mod server;
pub(crate) mod shared;
mod warm;

pub use connection::{Connection, Report, WorkerCommand, WorkerError};
pub use preview::Preview;
pub use protocol::{ProtocolError, Results};
pub use server::{serve, serve_driver};
pub use warm::Worker;
