//! What a device can do, as data. Passes rewrite or refuse whatever it lacks.

use serde::{Deserialize, Serialize};

/// A language that Kiln prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    OpenCl,
    Cuda,
    Wgsl,
}

impl Language {
    pub const ALL: [Language; 3] = [Language::OpenCl, Language::Cuda, Language::Wgsl];

    pub fn name(self) -> &'static str {
        match self {
            Language::OpenCl => "OpenCL",
            Language::Cuda => "CUDA",
            Language::Wgsl => "WGSL",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// What the device builds from. The `cpu` device takes the IR itself.
    pub language: Option<Language>,
    pub float64: bool,
    pub int64: bool,
    /// Atomics on 64-bit elements, compare-exchange among them.
    pub atomics64: bool,
    pub max_threads_per_block: u32,
    pub max_threads: [u32; 3],
    /// A larger grid is launched in slices.
    pub max_blocks: [u32; 3],
    pub max_shared_bytes: u64,
    pub max_array_bytes: u64,
    /// The most global arrays in one kernel.
    pub max_arrays: u32,
    /// Ending the worker may not stop this device, and a screen may be waiting for it. So long
    /// grids go in slices, and `while` loops have a budget.
    pub may_drive_display: bool,
    /// The driver is Mesa's llvmpipe, which may end long loops early without a word, and compare
    /// widened integers wrongly.
    pub cuts_loops_short: bool,
    /// The device is a CPU, whose compiler does best with 64-bit indices.
    pub prefers_wide_indices: bool,
}

impl Target {
    /// A device with every feature and no tight limit.
    pub fn unlimited(language: Option<Language>) -> Target {
        Target {
            language,
            float64: true,
            int64: true,
            atomics64: true,
            max_threads_per_block: 1 << 16,
            max_threads: [1 << 16; 3],
            max_blocks: [i32::MAX as u32; 3],
            max_shared_bytes: 1 << 24,
            max_array_bytes: u64::MAX,
            max_arrays: u32::MAX,
            may_drive_display: false,
            cuts_loops_short: false,
            prefers_wide_indices: false,
        }
    }
}
