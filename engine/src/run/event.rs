//! The stream of events from which every front end shows a run.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::LaunchNumber;
use crate::array::HostArray;
use crate::device::{CacheUse, DeviceInfo, Elapsed, Tier};
use crate::diagnostic::Diagnostic;
use crate::emit::Source;
use crate::ir::{Geometry, Language};
use crate::launch::Verdict;
use crate::plan::Side;

/// Something that happened in a run. `start` is the time since the run began.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The script's own code has begun, in this interpreter. The events of each launch follow, and
    /// the results are those of one.
    DriverStarted {
        python: String,
    },
    /// The run's device. `note` says why, where it is not the one that the script prefers.
    DeviceChosen {
        device: Box<DeviceInfo>,
        note: Option<String>,
    },
    Translated {
        start: Duration,
        duration: Duration,
        kernel: String,
        stages: Vec<StageInfo>,
        source: Option<Source>,
    },
    /// One of a driver's kernels, as it was last launched. These come once the driver has ended.
    Listed(Listing),
    /// Once a driver has ended: the launch that the results are from, and each kernel's last.
    Counted {
        shown: LaunchNumber,
        last: Vec<LaunchNumber>,
    },
    /// The launch block's arrays were made or read.
    Prepared {
        start: Duration,
        duration: Duration,
        bytes: u64,
    },
    /// `side` tells the device's stages from the CPU's. `log` is the driver's own words.
    Built {
        start: Duration,
        duration: Duration,
        side: Side,
        cache: CacheUse,
        log: String,
    },
    Transferred {
        start: Duration,
        elapsed: Elapsed,
        transfer: Transfer,
    },
    /// A copy that a plain host program would make, and that was not needed.
    TransferSaved {
        start: Duration,
        transfer: Transfer,
    },
    /// `stage` is a position in the latest `Translated`'s stages.
    Launched {
        start: Duration,
        elapsed: Elapsed,
        stage: usize,
        tier: Option<Tier>,
    },
    /// Text from `print`, with its line ends.
    Printed(String),
    /// What a driver wrote to its standard error.
    Logged(String),
    /// An array argument as the run left it. Each comes once, in the order of the parameters.
    Result(Output),
    Checked(Verdict),
    /// A warning, or an error in the script, its inputs, its run or its device.
    Diagnostic(Diagnostic),
    /// The last event of every run. It is `ok` with no error and no failed expectation.
    Finished {
        duration: Duration,
        ok: bool,
    },
}

/// A kernel's generated source, for devices that have every feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub kernel: String,
    pub stages: Vec<StageInfo>,
    /// An error here is one that only that language has.
    pub sources: Vec<(Language, Result<Source, Vec<Diagnostic>>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageInfo {
    pub name: String,
    pub side: Side,
    pub geometry: Geometry,
    /// The script's lines that run in this stage, counted from 1, in order.
    pub lines: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Upload,
    Download,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transfer {
    pub array: String,
    pub direction: Direction,
    pub bytes: u64,
    /// Why the copy was made, or why it was not needed, as a clause: "`saxpy` reads it".
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub array: Arc<HostArray>,
    /// Whether the kernel has a store to it.
    pub written: bool,
    /// Whether the kernel's `return` names it.
    pub returned: bool,
}
