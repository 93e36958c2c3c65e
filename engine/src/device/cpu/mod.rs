//! The `cpu` device: it runs [lane programs](crate::lanes) with vector instructions on all cores.
//!
//! A launch is cut into batches of up to about 2,000 threads (`tile`), which the cores claim in
//! order (`schedule`). A core interprets the program once for each batch (`machine`), so the cost
//! of choosing an instruction is shared by all its lanes. Values that are the same in every lane,
//! or that rise evenly across them (`affine`), are computed once (`registers`).

mod access;
mod affine;
mod atomics;
mod executable;
mod fault;
mod lanewise;
mod machine;
mod mask;
mod operators;
mod registers;
mod schedule;
mod simd;
#[cfg(test)]
mod tests;
mod tile;
mod watch;

use std::time::Instant;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::{
    Backend, Built, CacheUse, Code, Device, DeviceError, DeviceInfo, DeviceKind, DeviceMemory,
    Elapsed, Launch, Memory, ProgramId, Tier, Timing,
};
use crate::ir::{Space, Target};
use crate::lanes::{self, Input};
use executable::Executable;
use simd::Isa;

pub use watch::stop_launches_when;

pub struct Cpu {
    info: DeviceInfo,
    isa: Isa,
    cores: usize,
    /// The kernels of the module that was built last.
    kernels: Vec<Executable>,
}

impl Cpu {
    pub fn new() -> Cpu {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let isa = Isa::widest();
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted);
        let name = system.cpus().first().map(|cpu| cpu.brand().trim());
        let plural = if cores == 1 { "" } else { "s" };
        let info = DeviceInfo {
            id: "cpu".into(),
            backend: Backend::Cpu,
            name: name.filter(|name| !name.is_empty()).unwrap_or("CPU").into(),
            kind: DeviceKind::Cpu,
            driver: format!("Kiln lane executor, {}, {cores} core{plural}", isa.name()),
            memory_bytes: Some(system.total_memory()).filter(|&bytes| bytes > 0),
            target: Target::unlimited(None),
        };
        Cpu { info, isa, cores, kernels: Vec::new() }
    }

    /// The same device with room for another program, without asking the system again.
    pub fn another(&self) -> Cpu {
        Cpu { info: self.info.clone(), kernels: Vec::new(), ..*self }
    }
}

impl Default for Cpu {
    fn default() -> Cpu {
        Cpu::new()
    }
}

impl Device for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn memory(&mut self) -> Option<&mut dyn DeviceMemory> {
        None
    }

    /// Lowering is quicker than looking a module up would be, so there is no cache.
    fn build(&mut self, Code { module, .. }: Code<'_>) -> Result<Built, DeviceError> {
        self.kernels = (module.kernels.iter())
            .map(|kernel| Ok(Executable::new(lanes::lower(module, kernel)?, self.isa)))
            .collect::<Result<_, lanes::TooLarge>>()
            .map_err(|error| DeviceError::Failed(error.to_string()))?;
        Ok(Built { program: ProgramId(0), cache: CacheUse::Miss, log: String::new() })
    }

    fn launch(&mut self, _: ProgramId, launch: Launch<'_>) -> Result<Option<Timing>, DeviceError> {
        let start = Instant::now();
        let executable = self.kernels.get(launch.kernel).ok_or_else(DeviceError::mismatch)?;
        let program = &executable.program;
        let mut arrays: Vec<_> = (launch.arrays.into_iter())
            .filter_map(|memory| match memory {
                Memory::Host(array) => Some(array),
                Memory::Device(_) => None,
            })
            .collect();
        // Memory safety rests on this check.
        let globals = program.arrays.iter().filter(|array| array.space == Space::Global);
        let lacks_scalar =
            |&(_, input): &_| matches!(input, Input::Scalar(at, _) if at >= launch.scalars.len());
        if !globals.map(|array| array.dtype).eq(arrays.iter().map(|array| array.dtype()))
            || program.inputs.iter().any(lacks_scalar)
        {
            return Err(DeviceError::mismatch());
        }
        if !launch.blocks.contains(&0) && !program.threads.contains(&0) {
            let Launch { blocks, scalars, .. } = launch;
            schedule::launch(executable, blocks, &mut arrays, scalars, self.cores)?;
        }
        Ok(Some(Timing { elapsed: Elapsed::since(start), tier: Some(Tier::Executor) }))
    }
}
