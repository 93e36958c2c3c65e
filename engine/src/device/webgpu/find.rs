//! Lists wgpu's adapters, and what each can do.

use wgpu::{Adapter, Backends, DeviceType, DownlevelFlags, Features};

use super::WebGpu;
use crate::device::discovery::{Candidate, Found};
use crate::device::hardware::{PciAddress, Sighting, is_software};
use crate::device::{Backend, DeviceInfo, DeviceKind, Unavailable};
use crate::ir::{Language, Target};

const REMEDY: &str = if cfg!(target_os = "linux") {
    "install your GPU's Vulkan driver (NVIDIA's own, or `mesa-vulkan-drivers`, which also runs on \
     the CPU)"
} else {
    "update the system and your GPU's driver"
};

pub fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: Backends::VULKAN | Backends::METAL | Backends::DX12,
        // The default differs in debug builds, where it would load validation layers.
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    })
}

pub fn find() -> Found {
    let found: Vec<_> = pollster::block_on(instance().enumerate_adapters(Backends::all()))
        .into_iter()
        .filter(|it| {
            it.get_downlevel_capabilities().flags.contains(DownlevelFlags::COMPUTE_SHADERS)
        })
        .enumerate()
        .map(|(index, adapter)| {
            let address = PciAddress::parse(&adapter.get_info().device_pci_bus_id);
            let sighting = Sighting { info: describe(index, &adapter), address };
            let open = move |info, folder| Ok(Box::new(WebGpu::open(info, &adapter, folder)?) as _);
            Candidate { sighting, open: Box::new(open) }
        })
        .collect();
    if found.is_empty() {
        return Err(Unavailable {
            backend: Backend::Wgpu,
            reason: "no Vulkan, Metal or DirectX 12 device was found".into(),
            remedy: REMEDY.into(),
        });
    }
    Ok(found)
}

pub fn describe(index: usize, adapter: &Adapter) -> DeviceInfo {
    let (info, features, limits) = (adapter.get_info(), adapter.features(), adapter.limits());
    let kind = match info.device_type {
        _ if is_software(&info.name) => DeviceKind::Cpu,
        DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        DeviceType::IntegratedGpu => DeviceKind::IntegratedGpu,
        DeviceType::Cpu => DeviceKind::Cpu,
        DeviceType::VirtualGpu | DeviceType::Other => DeviceKind::Other,
    };
    let narrow = |count: u32| count.min(i32::MAX as u32);
    // Metal offers more, but a shader is told each buffer's size in 32 bits.
    let binding_bytes = limits.max_storage_buffer_binding_size.min(u32::MAX.into());
    let target = Target {
        language: Some(Language::Wgsl),
        // The math library reads a float64's bits as a 64-bit integer.
        float64: features.contains(Features::SHADER_F64 | Features::SHADER_INT64),
        int64: features.contains(Features::SHADER_INT64),
        atomics64: features
            .contains(Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_ALL_OPS),
        max_threads_per_block: limits.max_compute_invocations_per_workgroup,
        max_threads: [
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ],
        max_blocks: [narrow(limits.max_compute_workgroups_per_dimension); 3],
        max_shared_bytes: limits.max_compute_workgroup_storage_size.into(),
        // A buffer is padded to 8 bytes.
        max_array_bytes: binding_bytes.min(limits.max_buffer_size) & !7,
        // The scalars take a buffer too.
        max_arrays: (limits.max_storage_buffers_per_shader_stage)
            .min(limits.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(1)),
        may_drive_display: kind != DeviceKind::Cpu,
        cuts_loops_short: info.name.contains("llvmpipe"),
        prefers_wide_indices: false,
    };
    let driver = format!("{:?} {} {}", info.backend, info.driver, info.driver_info);
    DeviceInfo {
        id: format!("wgpu:{index}"),
        backend: Backend::Wgpu,
        name: info.name,
        kind,
        driver: driver.trim().into(),
        memory_bytes: None,
        target,
    }
}
