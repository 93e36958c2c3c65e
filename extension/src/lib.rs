//! `kiln._native`: the engine in Python's own process, and the `kiln` command.

mod client;
mod declared;
mod runtime;
mod shortcut;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use kiln_engine::worker::WorkerCommand;
use pyo3::prelude::*;

/// Runs the command line. `python` with the arguments in `kiln` starts it again, for a worker.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>, python: PathBuf, mut kiln: Vec<OsString>) -> u8 {
    kiln.push("worker".into());
    let worker = WorkerCommand { arguments: kiln, ..WorkerCommand::local(python) };
    py.detach(|| ::kiln::cli::embedded(arguments, worker))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<runtime::Runtime>()?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
