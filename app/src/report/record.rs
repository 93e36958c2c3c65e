//! Gathers a run's events into what the front ends show.

use std::time::Duration;

use kiln_engine::device::{Clock, DeviceInfo, Elapsed, Tier};
use kiln_engine::diagnostic::Diagnostic;
use kiln_engine::ir::Geometry;
use kiln_engine::run::{Event, LaunchNumber, Listing, Output, Side, StageInfo, Verdict};

use super::{Step, StepKind, device, units};

/// The kinds of time that are never mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Build,
    Upload,
    Kernel,
    CpuStages,
    Download,
}

impl Phase {
    pub const ALL: [Phase; 5] =
        [Phase::Build, Phase::Upload, Phase::Kernel, Phase::CpuStages, Phase::Download];

    pub fn name(self) -> &'static str {
        match self {
            Phase::Build => "build",
            Phase::Upload => "upload",
            Phase::Kernel => "kernel",
            Phase::CpuStages => "CPU stages",
            Phase::Download => "download",
        }
    }
}

/// The total time in each phase. A phase that never happened has none, which is not zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    totals: [Option<Duration>; Phase::ALL.len()],
    /// Which of `cpu`'s tiers the kernel's time was spent in.
    tiers: [Option<Tier>; 2],
}

impl Times {
    pub fn get(&self, phase: Phase) -> Option<Duration> {
        self.totals[phase as usize]
    }

    /// The phases worth a row. Most kernels have no CPU stages, so those are left out if absent.
    pub fn rows(&self) -> impl Iterator<Item = (Phase, Option<Duration>)> {
        let rows = Phase::ALL.into_iter().zip(self.totals);
        rows.filter(|(phase, time)| *phase != Phase::CpuStages || time.is_some())
    }

    pub fn tiers(&self) -> impl Iterator<Item = Tier> {
        self.tiers.into_iter().flatten()
    }

    /// A phase's time in words. A kernel's says which tiers ran it.
    pub fn cost(&self, phase: Phase) -> String {
        let Some(time) = self.get(phase).map(units::time) else { return "none".to_owned() };
        let tiers: Vec<_> = self.tiers().map(device::tier).collect();
        match phase {
            Phase::Kernel if !tiers.is_empty() => format!("{time} ({})", tiers.join(" and ")),
            _ => time,
        }
    }

    pub fn add(&mut self, phase: Phase, time: Duration) {
        self.totals[phase as usize] =
            Some(self.get(phase).unwrap_or_default().saturating_add(time));
    }
}

/// What a run has done with the kernels of one name.
pub struct KernelUse {
    pub name: String,
    /// Of its stages on the device.
    pub launches: u64,
    pub time: Duration,
    /// The latest launch's.
    pub geometry: Option<Geometry>,
}

/// A run so far.
#[derive(Default)]
pub struct Record {
    /// The interpreter, where the script's own code is running.
    pub python: Option<String>,
    pub device: Option<DeviceInfo>,
    /// Why the device is not the one that the script prefers.
    pub note: Option<String>,
    stages: Vec<StageInfo>,
    pub kernels: Vec<KernelUse>,
    /// The position in `kernels` of the one whose stages are `stages`.
    running: usize,
    pub listings: Vec<Listing>,
    pub steps: Vec<Step>,
    setting_up: Duration,
    pub times: Times,
    pub printed: String,
    pub outputs: Vec<Output>,
    /// For a driver, the launch that `outputs` are from, and each kernel's last.
    pub counts: Option<(LaunchNumber, Vec<LaunchNumber>)>,
    pub verdicts: Vec<Verdict>,
    pub diagnostics: Vec<Diagnostic>,
    /// The whole run's time, once it has ended.
    pub duration: Option<Duration>,
    pub ok: bool,
}

impl Record {
    pub fn add(&mut self, event: Event) {
        let host = |duration| Elapsed { duration, clock: Clock::Host };
        match event {
            Event::DeviceChosen { device, note } => {
                (self.device, self.note) = (Some(*device), note)
            }
            Event::Translated { start, duration, kernel, stages, source } => {
                self.stages = stages;
                self.introduce(&kernel);
                let language = source.map(|source| source.language);
                self.step(start, host(duration), StepKind::Translate { kernel, language });
            }
            Event::Prepared { start, duration, bytes } => {
                self.step(start, host(duration), StepKind::Prepare { bytes });
            }
            Event::Built { start, duration, side, cache, log } => {
                self.step(start, host(duration), StepKind::Build { side, cache, log });
            }
            Event::Transferred { start, elapsed, transfer } => {
                self.step(start, elapsed, StepKind::Transfer(transfer));
            }
            Event::TransferSaved { start, transfer } => {
                self.step(start, host(Duration::ZERO), StepKind::SavedTransfer(transfer));
            }
            Event::Launched { start, elapsed, stage, tier } => {
                if let Some(stage) = self.stages.get(stage).cloned() {
                    if stage.side == Side::Device {
                        let kernel = &mut self.kernels[self.running];
                        kernel.launches += 1;
                        kernel.time = kernel.time.saturating_add(elapsed.duration);
                        kernel.geometry = Some(stage.geometry);
                        tier.inspect(|&tier| self.times.tiers[tier as usize] = Some(tier));
                    }
                    self.step(start, elapsed, StepKind::Launch(stage)).tier = tier;
                }
            }
            Event::Listed(listing) => {
                // A kernel that was compiled again, for other captured values, is listed once.
                self.listings.retain(|earlier| earlier.kernel != listing.kernel);
                self.listings.push(listing);
            }
            Event::Counted { shown, last } => self.counts = Some((shown, last)),
            Event::DriverStarted { python } => self.python = Some(python),
            Event::Printed(text) | Event::Logged(text) => self.printed += &text,
            Event::Result(output) => self.outputs.push(output),
            Event::Checked(verdict) => self.verdicts.push(verdict),
            Event::Diagnostic(diagnostic) => self.diagnostics.push(diagnostic),
            Event::Finished { duration, ok } => (self.duration, self.ok) = (Some(duration), ok),
        }
    }

    fn introduce(&mut self, name: &str) {
        let known = self.kernels.iter().position(|kernel| kernel.name == name);
        self.running = known.unwrap_or(self.kernels.len());
        if known.is_none() {
            let name = name.to_owned();
            self.kernels.push(KernelUse {
                name,
                launches: 0,
                time: Duration::ZERO,
                geometry: None,
            });
        }
    }

    fn step(
        &mut self,
        start: Duration,
        Elapsed { duration, clock }: Elapsed,
        kind: StepKind,
    ) -> &mut Step {
        let step = Step { start, setting_up: self.setting_up, duration, clock, tier: None, kind };
        if let StepKind::Translate { .. } | StepKind::Prepare { .. } | StepKind::Build { .. } =
            step.kind
        {
            self.setting_up = self.setting_up.saturating_add(duration);
        }
        if let Some(phase) = step.phase() {
            self.times.add(phase, duration);
        }
        self.steps.push_mut(step)
    }
}

/// The arrays that a user wants to see first: those returned, or else those written.
/// `flags` gives whether an array is returned and whether it is written.
pub fn headline<T>(arrays: &[T], flags: impl Fn(&T) -> (bool, bool)) -> Vec<&T> {
    let any_returned = arrays.iter().any(|array| flags(array).0);
    let wanted = |(returned, written)| if any_returned { returned } else { written };
    arrays.iter().filter(|array| wanted(flags(array))).collect()
}
