//! Devices in words.

use kiln_engine::device::{Backend, DeviceInfo, DeviceKind, DeviceList, Hardware, Tier};

use super::units;

pub fn backend(backend: Backend) -> &'static str {
    match backend {
        Backend::Cpu => "cpu",
        Backend::OpenCl => "opencl",
        Backend::Wgpu => "wgpu",
        Backend::Cuda => "cuda",
    }
}

pub fn tier(tier: Tier) -> &'static str {
    match tier {
        Tier::Executor => "executor",
        Tier::Native => "native",
    }
}

/// Whether `id` names a device in the list, either in full or by its back end.
pub fn is_listed(id: &str, list: &DeviceList) -> bool {
    list.devices.iter().any(|device| device.id == id || backend(device.backend) == id)
}

/// The hardware that does the work. A GPU interface that runs on the processor says so.
pub fn kind(device: &DeviceInfo) -> &'static str {
    match device.kind {
        DeviceKind::Cpu if device.backend == Backend::Cpu => "CPU, built in",
        DeviceKind::Cpu => "CPU, software driver",
        DeviceKind::IntegratedGpu => "integrated GPU",
        DeviceKind::DiscreteGpu => "discrete GPU",
        DeviceKind::Other => "accelerator",
    }
}

/// The id, and the least that tells a CPU from a GPU.
pub fn short(device: &DeviceInfo) -> String {
    match device.kind {
        _ if device.backend == Backend::Cpu => device.id.clone(),
        DeviceKind::Cpu => format!("{} (CPU)", device.id),
        DeviceKind::IntegratedGpu | DeviceKind::DiscreteGpu => format!("{} (GPU)", device.id),
        DeviceKind::Other => device.id.clone(),
    }
}

pub fn title(device: &DeviceInfo) -> String {
    format!("{}: {} ({})", device.id, device.name, kind(device))
}

/// What to put above the devices that are all one GPU, if there are several.
pub fn group_heading(hardware: &Hardware) -> Option<String> {
    let (last, others) = hardware.devices.split_last().filter(|(_, others)| !others.is_empty())?;
    Some(format!("{} is one GPU, reached as {} or {last}", hardware.name, others.join(", ")))
}

/// What a user checks before choosing a device, as names and values.
pub fn facts(device: &DeviceInfo) -> Vec<(&'static str, String)> {
    let target = &device.target;
    let memory = device.memory_bytes.map_or("not reported".to_owned(), units::bytes);
    let largest = match target.max_array_bytes {
        u64::MAX => String::new(),
        bytes => format!(", up to {} an array", units::bytes(bytes)),
    };
    let threads = units::count(target.max_threads_per_block.into());
    let shared = units::bytes(target.max_shared_bytes);
    let grid = target.max_blocks.map(|blocks| units::count(blocks.into())).join(" × ");
    let answer = |present| if present { "yes" } else { "no" }.to_owned();
    vec![
        ("driver", device.driver.clone()),
        ("memory", memory + &largest),
        ("block", format!("up to {threads} threads and {shared} of shared memory")),
        ("grid", format!("{grid} blocks at once")),
        ("float64", answer(target.float64)),
        ("int64", answer(target.int64)),
    ]
}
