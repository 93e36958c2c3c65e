//! Lists OpenCL's devices, and what each can do.

use std::sync::{Mutex, PoisonError};

use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::DLOPEN_RUNTIME_LOAD_FAILED;
use opencl3::platform::{Platform, get_platforms};

use super::OpenCl;
use crate::device::discovery::{Candidate, Found};
use crate::device::hardware::{PciAddress, Sighting, is_software};
use crate::device::{Backend, DeviceInfo, DeviceKind, Unavailable};
use crate::ir::{Kernel, Language, Module, StmtKind, Target, any_stmt};

const REMEDY: &str = if cfg!(target_os = "linux") {
    "install your GPU's OpenCL driver (NVIDIA's own, `intel-opencl-icd` or `mesa-opencl-icd`), or \
     `pocl-opencl-icd` to run on the CPU"
} else {
    "install the latest driver from your GPU's maker"
};

pub fn find() -> Found {
    // PoCL reports no devices to a thread that asks while another is starting it.
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);

    let unavailable = |reason: &str| Unavailable {
        backend: Backend::OpenCl,
        reason: reason.into(),
        remedy: REMEDY.into(),
    };
    let platforms = get_platforms().map_err(|error| match error.0 {
        DLOPEN_RUNTIME_LOAD_FAILED => unavailable("the OpenCL library is not installed"),
        _ => unavailable("no OpenCL driver is installed"),
    })?;
    let mut found = Vec::new();
    for platform in platforms {
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            let device = cl::Device::new(id);
            if let Ok(Some(sighting)) = describe(found.len(), platform, device) {
                let open =
                    move |info, folder| Ok(Box::new(OpenCl::open(info, device, folder)?) as _);
                found.push(Candidate { sighting, open: Box::new(open) });
            }
        }
    }
    if found.is_empty() {
        return Err(unavailable("no OpenCL driver has a device that can build OpenCL C 1.2"));
    }
    Ok(found)
}

/// The build options that keep a device's compiler from its known faults.
pub fn workarounds(device: &DeviceInfo, module: &Module) -> &'static str {
    // PoCL 3 hangs, crashes or errs on the control flow that LLVM makes of a loop with a vote.
    let votes =
        |kernel: &Kernel| any_stmt(&kernel.body, |kind| matches!(kind, StmtKind::Vote { .. }));
    let is_pocl = device.driver.contains("Portable Computing Language");
    if is_pocl && module.kernels.iter().any(votes) { " -cl-opt-disable" } else { "" }
}

/// Nothing for a device that Kiln cannot use.
fn describe(
    index: usize,
    platform: Platform,
    device: cl::Device,
) -> opencl3::Result<Option<Sighting>> {
    let language = device.opencl_c_version()?;
    let is_old = ["OpenCL C 1.0", "OpenCL C 1.1"].iter().any(|old| language.starts_with(old));
    if is_old || !(device.available()? && device.compiler_available()? && device.endian_little()?) {
        return Ok(None);
    }
    let extensions = device.extensions()?;
    let has = |name: &str| extensions.split_whitespace().any(|extension| extension == name);
    let is_amds = has("cl_amd_device_attribute_query");
    // AMD's driver names a device by its architecture, such as "gfx1030".
    let board = is_amds.then(|| device.board_name_amd().ok()).flatten();
    let name = board.filter(|it| !it.trim().is_empty()).map_or_else(|| device.name(), Ok)?;
    let device_type = device.dev_type()?;
    let kind = if is_software(&name) || device_type & CL_DEVICE_TYPE_CPU != 0 {
        DeviceKind::Cpu
    } else if device_type & CL_DEVICE_TYPE_GPU == 0 {
        DeviceKind::Other
    } else if device.host_unified_memory().unwrap_or(false) {
        DeviceKind::IntegratedGpu
    } else {
        DeviceKind::DiscreteGpu
    };

    let narrow = |size: usize| size.min(i32::MAX as usize) as u32;
    let sizes = device.max_work_item_sizes()?;
    let max_threads = [0, 1, 2].map(|axis| narrow(sizes.get(axis).copied().unwrap_or(1)));
    // OpenCL has no way to report a grid's limits. AMD's GPUs count the threads along an axis in 32
    // bits, and along y and z drivers may pass on CUDA's and Vulkan's limit of 65,535 blocks.
    let along_x = narrow((u32::MAX / max_threads[0].max(1)) as usize);
    let target = Target {
        language: Some(Language::OpenCl),
        float64: has("cl_khr_fp64"),
        int64: device.profile()? == "FULL_PROFILE" || has("cles_khr_int64"),
        atomics64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        max_threads_per_block: narrow(device.max_work_group_size()?),
        max_threads,
        max_blocks: [along_x, 65_535, 65_535],
        max_shared_bytes: device.local_mem_size()?,
        max_array_bytes: device.max_mem_alloc_size()?,
        // Half the room for parameters is left for scalars.
        max_arrays: narrow(device.max_parameter_size()? / 16),
        may_drive_display: matches!(kind, DeviceKind::IntegratedGpu | DeviceKind::DiscreteGpu),
        cuts_loops_short: name.contains("llvmpipe"),
        prefers_wide_indices: kind == DeviceKind::Cpu,
    };
    let address = if has("cl_khr_pci_bus_info") {
        let bus_info = device.pcibusinfokhr_intel().ok();
        bus_info.map(|it| PciAddress([it.pci_domain, it.pci_bus, it.pci_device]))
    } else if is_amds {
        device.topology_amd().ok().map(|it| PciAddress([0, it.bus.into(), it.device.into()]))
    } else {
        None
    };
    let info = DeviceInfo {
        id: format!("opencl:{index}"),
        backend: Backend::OpenCl,
        name: name.trim().into(),
        kind,
        driver: format!("{} {}", platform.name()?.trim(), device.driver_version()?.trim()),
        memory_bytes: device.global_mem_size().ok(),
        target,
    };
    Ok(Some(Sighting { info, address }))
}
