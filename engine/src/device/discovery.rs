//! Finds devices, loading each driver only when it is first needed.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cpu::Cpu;
use super::hardware::{self, Sighting};
use super::{Backend, Device, DeviceError, DeviceInfo, DeviceKind, DeviceList, Tier, Unavailable};
use super::{cache, cuda, opencl, webgpu};

static LOADED: AtomicBool = AtomicBool::new(false);

/// Whether this process has looked for any device but `cpu`.
pub fn has_loaded_a_driver() -> bool {
    LOADED.load(Ordering::Relaxed)
}

/// A device that has been found and not opened.
pub(super) struct Candidate {
    pub sighting: Sighting,
    pub open: Box<Opener>,
}

/// Opens a device, given its description and the build cache's folder.
type Opener = dyn Fn(DeviceInfo, Option<PathBuf>) -> Result<Box<dyn Device>, DeviceError>;

/// A back end's devices, of which there is at least one.
pub(super) type Found = Result<Vec<Candidate>, Unavailable>;

/// A back end that needs a driver.
struct Driver {
    name: &'static str,
    find: fn() -> Found,
    found: Option<Found>,
}

impl Driver {
    fn found(&mut self) -> &Found {
        LOADED.store(true, Ordering::Relaxed);
        self.found.get_or_insert_with(self.find)
    }
}

pub struct Devices {
    /// Among devices that are otherwise equal, the earlier back end's is preferred.
    drivers: [Driver; 3],
    cache_folder: Option<PathBuf>,
    /// The one tier that `cpu` is to use, in place of what the environment says.
    pub cpu_tier: Option<Tier>,
}

impl Devices {
    /// Loads nothing.
    pub fn new() -> Devices {
        Devices::with_cache_folder(cache::builds_folder())
    }

    /// With no folder, builds are kept only in memory.
    pub fn with_cache_folder(cache_folder: Option<PathBuf>) -> Devices {
        let drivers = [
            Driver { name: "opencl", find: opencl::find, found: None },
            Driver { name: "wgpu", find: webgpu::find, found: None },
            Driver { name: "cuda", find: cuda::find, found: None },
        ];
        Devices { drivers, cache_folder, cpu_tier: None }
    }

    /// With `find` in place of every back end's own search.
    #[cfg(test)]
    pub(super) fn finding(find: fn() -> Found) -> Devices {
        let mut devices = Devices::with_cache_folder(None);
        devices.drivers.iter_mut().for_each(|driver| driver.find = find);
        devices
    }

    /// Every device, and what to install for each back end that has none.
    pub fn list(&mut self) -> DeviceList {
        let cpu = Sighting { info: Cpu::new().info().clone(), address: None };
        let (mut seen, mut unavailable) = (vec![cpu], Vec::new());
        for driver in &mut self.drivers {
            match driver.found() {
                Ok(found) => seen.extend(found.iter().map(|it| it.sighting.clone())),
                Err(missing) => unavailable.push(missing.clone()),
            }
        }
        let hardware = hardware::group(&seen);
        DeviceList { devices: seen.into_iter().map(|it| it.info).collect(), hardware, unavailable }
    }

    /// The real GPUs, best first.
    pub fn ranked_gpus(&mut self) -> Vec<DeviceInfo> {
        ranked_gpus(self.list().devices)
    }

    /// Opens `cpu`, a device such as `opencl:1`, or a back end's best device, such as `wgpu`.
    pub fn open(&mut self, id: &str) -> Result<Box<dyn Device>, DeviceError> {
        let wanted = id.trim().to_lowercase();
        if wanted == "cpu" {
            return Ok(Box::new(Cpu::new().with(self.cpu_tier, self.cache_folder.clone())));
        }
        let name = wanted.split(':').next().unwrap_or_default();
        let Some(driver) = self.drivers.iter_mut().find(|driver| driver.name == name) else {
            return Err(unknown(id, &self.list()));
        };
        let found = driver.found().as_ref().map_err(|Unavailable { reason, remedy, .. }| {
            DeviceError::Failed(format!("`{id}` is not available: {reason}; {remedy}"))
        })?;
        let matching = found.iter().filter(|it| wanted == name || it.sighting.info.id == wanted);
        match matching.min_by_key(|it| rank(&it.sighting.info)) {
            Some(candidate) => {
                (candidate.open)(candidate.sighting.info.clone(), self.cache_folder.clone())
            }
            None => Err(unknown(id, &self.list())),
        }
    }
}

impl Default for Devices {
    fn default() -> Devices {
        Devices::new()
    }
}

fn unknown(id: &str, list: &DeviceList) -> DeviceError {
    let ids: Vec<_> = list.devices.iter().map(|device| format!("`{}`", device.id)).collect();
    DeviceError::Failed(format!("there is no device `{id}`; choose one of {}", ids.join(", ")))
}

fn ranked_gpus(mut devices: Vec<DeviceInfo>) -> Vec<DeviceInfo> {
    devices.retain(|it| matches!(it.kind, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu));
    devices.sort_by_key(rank);
    devices
}

/// Lower is better.
fn rank(device: &DeviceInfo) -> impl Ord + use<> {
    let kind = match device.kind {
        DeviceKind::DiscreteGpu => 0,
        DeviceKind::IntegratedGpu => 1,
        DeviceKind::Other => 2,
        DeviceKind::Cpu => 3,
    };
    // One GPU's drivers disagree about its memory, which must not decide against CUDA.
    (kind, device.backend != Backend::Cuda, Reverse(device.memory_bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opening_a_device_loads_only_its_driver() {
        let mut devices = Devices::with_cache_folder(None);
        let loaded = |devices: &Devices| devices.drivers.each_ref().map(|it| it.found.is_some());
        assert_eq!(devices.open("CPU").unwrap().info().id, "cpu");
        assert_eq!(loaded(&devices), [false, false, false]);
        assert_eq!(devices.open("OpenCL:0").unwrap().info().id, "opencl:0");
        assert_eq!(loaded(&devices), [true, false, false]);
    }

    #[test]
    fn an_unknown_id_lists_the_valid_ones() {
        for id in ["gpu", "wgpu:99", "opencl:", ""] {
            let message = Devices::with_cache_folder(None).open(id).err().unwrap().to_string();
            assert!(
                message.contains("`cpu`, `opencl:0`") && message.contains("`wgpu:0`"),
                "{message}"
            );
        }
    }

    #[test]
    fn only_real_gpus_are_ranked() {
        let device = |id: &str, kind, memory_bytes| DeviceInfo {
            id: id.into(),
            kind,
            memory_bytes,
            ..Cpu::new().info().clone()
        };
        let ranked = ranked_gpus(vec![
            device("software", DeviceKind::Cpu, Some(64)),
            device("integrated", DeviceKind::IntegratedGpu, Some(32)),
            device("small", DeviceKind::DiscreteGpu, Some(4)),
            device("large", DeviceKind::DiscreteGpu, Some(8)),
            DeviceInfo {
                backend: Backend::Cuda,
                ..device("cuda", DeviceKind::DiscreteGpu, Some(7))
            },
        ]);
        let ids: Vec<_> = ranked.iter().map(|device| &device.id).collect();
        assert_eq!(ids, ["cuda", "large", "small", "integrated"]);
    }
}
