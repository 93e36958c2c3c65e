//! One timed step of a run, in words.

use std::time::Duration;

use kiln_engine::device::{CacheUse, Clock, Tier};
use kiln_engine::ir::{Geometry, Language};
use kiln_engine::run::{Direction, Side, StageInfo, Transfer};
use serde::Serialize;

use super::{Phase, device, units};

pub struct Step {
    /// The time since the run began.
    pub start: Duration,
    /// How much of that went on translating, preparing and building.
    pub setting_up: Duration,
    pub duration: Duration,
    pub clock: Clock,
    /// For a launch on `cpu`.
    pub tier: Option<Tier>,
    pub kind: StepKind,
}

#[derive(Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum StepKind {
    Translate { kernel: String, language: Option<Language> },
    Prepare { bytes: u64 },
    Build { side: Side, cache: CacheUse, log: String },
    Transfer(Transfer),
    SavedTransfer(Transfer),
    Launch(StageInfo),
}

impl Step {
    /// The total that this step counts towards, if any.
    pub fn phase(&self) -> Option<Phase> {
        match &self.kind {
            StepKind::Build { .. } => Some(Phase::Build),
            StepKind::Transfer(Transfer { direction: Direction::Upload, .. }) => {
                Some(Phase::Upload)
            }
            StepKind::Transfer(_) => Some(Phase::Download),
            StepKind::Launch(StageInfo { side: Side::Device, .. }) => Some(Phase::Kernel),
            StepKind::Launch(_) => Some(Phase::CpuStages),
            _ => None,
        }
    }

    pub fn title(&self) -> String {
        let copy = |transfer: &Transfer, upload, download| {
            let verb = if transfer.direction == Direction::Upload { upload } else { download };
            // What a driver copies by itself has no name, only words.
            let (array, size) = (&transfer.array, units::bytes(transfer.bytes));
            let array =
                if array.contains(' ') { format!("a {array}") } else { format!("`{array}`") };
            format!("{verb} {array}, {size}")
        };
        match &self.kind {
            StepKind::Translate { kernel, .. } => format!("Translate `{kernel}`"),
            StepKind::Prepare { .. } => "Prepare the arrays".to_owned(),
            StepKind::Build { side: Side::Device, .. } => "Build for the device".to_owned(),
            StepKind::Build { .. } => "Build the CPU stages".to_owned(),
            StepKind::Transfer(transfer) => copy(transfer, "Upload", "Download"),
            StepKind::SavedTransfer(transfer) => copy(transfer, "No upload of", "No download of"),
            StepKind::Launch(stage) => match stage.side {
                Side::Device => format!("Launch `{}`", stage.name),
                Side::Host => format!("Run `{}` on the CPU", stage.name),
            },
        }
    }

    /// How or why the step was made.
    pub fn detail(&self) -> String {
        match &self.kind {
            StepKind::Translate { language, .. } => language
                .map_or("for the processor".to_owned(), |language| {
                    format!("to {}", language.name())
                }),
            StepKind::Prepare { bytes } => units::bytes(*bytes),
            StepKind::Build { cache, .. } => match cache {
                CacheUse::Miss => "from source",
                CacheUse::Memory => "already built",
                CacheUse::Disk => "from the build cache",
            }
            .to_owned(),
            StepKind::Transfer(transfer) | StepKind::SavedTransfer(transfer) => {
                transfer.reason.clone()
            }
            StepKind::Launch(stage) if stage.side == Side::Host => "once".to_owned(),
            StepKind::Launch(stage) => {
                let how = self.tier.map(|tier| format!(", {}", device::tier(tier)));
                geometry(&stage.geometry) + &how.unwrap_or_default()
            }
        }
    }

    /// The step's time, or that it took none.
    pub fn cost(&self) -> String {
        match self.kind {
            StepKind::SavedTransfer(_) => "saved".to_owned(),
            _ => units::time(self.duration),
        }
    }

    /// The driver's own words.
    pub fn log(&self) -> &str {
        match &self.kind {
            StepKind::Build { log, .. } => log.trim_end(),
            _ => "",
        }
    }
}

pub fn geometry(geometry: &Geometry) -> String {
    let sizes = |sizes: [u32; 3], thing| match sizes {
        [x, 1, 1] => units::plural(x.into(), thing),
        [x, y, 1] => format!("{x} × {y} {thing}s"),
        [x, y, z] => format!("{x} × {y} × {z} {thing}s"),
    };
    format!("{} of {}", sizes(geometry.blocks, "block"), sizes(geometry.threads, "thread"))
}
