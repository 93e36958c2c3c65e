//! What a front end asks for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::ir::Language;

/// The most bytes in a script.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// A script, and the user's choices about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The script's text. Spans count its bytes. Lines may end in LF or CRLF.
    pub source: String,
    /// Where the launch block's relative paths start.
    pub folder: PathBuf,
    /// A device's id. With none, the best device that can run the kernel does.
    pub device: Option<String>,
    /// `NAME=VALUE` pairs that replace `[params]`, scalar arguments or the script's constants.
    pub overrides: Vec<(String, String)>,
    /// Computes in float32 whatever would be float64.
    pub float32: bool,
    pub driver: Driver,
}

/// How to run a script's own Python code, where it has no launch block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Driver {
    /// The script's file, for `__file__` and tracebacks. It is the job's text that runs.
    pub file: Option<PathBuf>,
    /// The interpreter. With none: `KILN_PYTHON`, the active environment's, then `python3`.
    pub python: Option<PathBuf>,
    /// The working directory, if it is not the job's folder.
    pub directory: Option<PathBuf>,
    /// What follows the script's name in `sys.argv`.
    pub arguments: Vec<String>,
    pub capture: Option<Capture>,
    /// The launch whose arrays are the results. With none, or if it never happens, the last.
    pub shown: Option<LaunchNumber>,
    /// The languages in which to list its kernels.
    pub languages: Vec<Language>,
}

/// One of a driver's launches: the `number`th, from 1, of the kernels that have this name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchNumber {
    pub kernel: String,
    pub number: u64,
}

/// Asks for a launch of each kernel to be written out as a script with a launch block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub folder: PathBuf,
    /// Which of each kernel's launches, counted from 1.
    pub launch: u64,
    /// With a name, only the kernel that has it.
    pub kernel: Option<String>,
}
