//! Keeps devices open, and picks the one for a kernel.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::compile::Part;
use super::{Outcome, Side};
use crate::device::{Backend, Device, DeviceError, DeviceInfo, DeviceMemory, Devices};
use crate::diagnostic::{Diagnostic, Lines, Span};
use crate::ir::Target;
use crate::lang::KernelDef;
use crate::plan::Plan;

/// What `@Urutu(...)` may ask for, and the back end that each prefers.
const PREFERENCES: [(&str, Option<Backend>); 4] = [
    ("gpu", None),
    ("CL", Some(Backend::OpenCl)),
    ("CU", Some(Backend::Cuda)),
    ("cpu", Some(Backend::Cpu)),
];

#[derive(Default)]
pub struct OpenDevices {
    pub all: Devices,
    /// By each device's own id.
    pub open: BTreeMap<String, Box<dyn Device>>,
    /// The device that each id which has been asked for, such as `wgpu`, stands for.
    pub ids: BTreeMap<String, String>,
    pub mask: Option<fn(&mut Target)>,
}

/// The device that a run uses, and the code for it.
pub struct Choice {
    pub info: DeviceInfo,
    pub part: Part,
    pub note: Option<String>,
    /// The time spent translating, which leaves out the opening of devices.
    pub translating: Duration,
}

impl OpenDevices {
    pub fn get(&mut self, id: &str) -> Result<&mut dyn Device, DeviceError> {
        let id = id.trim().to_lowercase();
        let own_id = match self.ids.get(&id).unwrap_or(&id) {
            known if self.open.contains_key(known) => known.clone(),
            _ => {
                let device = self.all.open(&id)?;
                let own_id = device.info().id.clone();
                self.open.entry(own_id.clone()).or_insert(device);
                self.ids.insert(id, own_id.clone());
                own_id
            }
        };
        Ok(&mut **self.open.get_mut(&own_id).expect("it is open"))
    }

    /// The memory of the open device that has this very id, unless it works in the host's.
    pub fn memory_of(&mut self, id: &str) -> Option<&mut dyn DeviceMemory> {
        self.open.get_mut(id)?.memory()
    }

    /// The `wanted` device, or else the best that can run the plan.
    pub fn choose(
        &mut self,
        wanted: Option<&str>,
        preferred: Option<Backend>,
        plan: &Plan,
        lines: &Lines,
    ) -> Outcome<Choice> {
        let mut translating = Duration::ZERO;
        let mut attempt = |this: &mut Self, id: &str| {
            let device = this
                .get(id)
                .map_err(|error| vec![Diagnostic::error(Span::NONE, error.to_string())])?;
            let mut info = device.info().clone();
            this.mask.iter().for_each(|mask| mask(&mut info.target));
            let (began, name) = (Instant::now(), format!("`{}`", info.id));
            let part = Part::new(plan, |side| side == Side::Device, &info.target, &name, lines);
            translating += began.elapsed();
            Ok(Choice { info, part: part?, note: None, translating })
        };
        if let Some(id) = wanted {
            return attempt(self, id);
        }
        let mut candidates = Vec::new();
        if preferred != Some(Backend::Cpu) {
            let gpus = self.all.ranked_gpus();
            let all = gpus.iter().cloned().chain(self.all.list().devices);
            candidates.extend(
                all.filter(|info| Some(info.backend) == preferred)
                    .chain(gpus.iter().cloned())
                    .map(|info| info.id),
            );
        }
        let mut refusal = None;
        for id in candidates {
            match attempt(self, &id) {
                Ok(choice) => return Ok(with_note(choice, preferred, refusal)),
                Err(errors) => refusal = refusal.or(errors.into_iter().next()),
            }
        }
        attempt(self, "cpu").map(|choice| with_note(choice, preferred, refusal))
    }
}

/// The back end that the kernel's decorator asks for.
pub fn preference(kernel: KernelDef<'_>) -> Outcome<Option<Backend>> {
    let Some((wanted, span)) = kernel.preference() else { return Ok(None) };
    PREFERENCES
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
        .map(|&(_, backend)| backend)
        .ok_or_else(|| {
            let error = Diagnostic::error(span, format!("`{wanted}` is not a kind of device"));
            vec![error.help(
                "use \"gpu\" for the best one, or \"CL\", \"CU\" or \"cpu\" to prefer a kind",
            )]
        })
}

fn with_note(choice: Choice, preferred: Option<Backend>, refusal: Option<Diagnostic>) -> Choice {
    let id = &choice.info.id;
    let note = match (refusal, preferred) {
        (Some(refusal), _) => Some(format!("running on `{id}`, because {}", refusal.message)),
        (None, Some(backend)) if backend != choice.info.backend => {
            let kind = if backend == Backend::Cuda { "CUDA" } else { "OpenCL" };
            Some(format!(
                "the kernel prefers {kind}, which has no device here, so it runs on `{id}`"
            ))
        }
        _ => None,
    };
    Choice { note, ..choice }
}
