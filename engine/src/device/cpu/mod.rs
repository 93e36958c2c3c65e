//! The `cpu` device: it runs [lane programs](crate::lanes) with vector instructions on all cores.
//!
//! A launch is cut into batches of up to about 1,000 threads (`tile`), which the cores share out
//! (`schedule`). A core interprets the program once for each batch (`machine`), so the cost
//! of choosing an instruction is shared by all its lanes. Values that are the same in every lane,
//! or that rise evenly across them (`affine`), are computed once (`registers`).
//!
//! That is the executor, which starts at once. A kernel that keeps it busy moves to machine code
//! (`native`), which gives the same bits.

mod access;
mod affine;
mod atomics;
mod claims;
mod executable;
mod fault;
mod lanewise;
mod machine;
mod mask;
mod native;
mod operators;
mod pool;
mod registers;
mod schedule;
mod simd;
#[cfg(test)]
mod tests;
mod tile;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::{
    Backend, Built, CacheUse, Code, Device, DeviceError, DeviceInfo, DeviceKind, DeviceMemory,
    Elapsed, Launch, Memory, ProgramId, Tier, Timing,
};
use crate::array::HostArray;
use crate::ir::{Literal, Module, Space, Target, Ty};
use crate::lanes::{self, ArrayInfo, Input, Program};
use crate::vector_c::{self, Grid};
use executable::Executable;
use native::Build;
use schedule::Arguments;
use simd::Isa;

pub use watch::stop_launches_when;

pub struct Cpu {
    info: DeviceInfo,
    isa: Isa,
    cores: usize,
    /// The only tier to use, or the setting that names none.
    tier: Result<Option<Tier>, String>,
    cache_folder: Option<PathBuf>,
    /// The kernels of the module that was built last.
    kernels: Vec<Kernel>,
}

struct Kernel {
    executable: Executable,
    /// For the kind of grid that it had last.
    build: Option<Arc<Build>>,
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
            driver: format!("Kiln, {}, {cores} core{plural}", isa.name()),
            memory_bytes: Some(system.total_memory()).filter(|&bytes| bytes > 0),
            target: Target::unlimited(None),
        };
        let (tier, cache_folder) = (tier_setting(), super::cache::builds_folder());
        Cpu { info, isa, cores, tier, cache_folder, kernels: Vec::new() }
    }

    pub(super) fn with(self, tier: Option<Tier>, cache_folder: Option<PathBuf>) -> Cpu {
        Cpu { tier: if tier.is_some() { Ok(tier) } else { self.tier }, cache_folder, ..self }
    }

    /// The same device with room for another program, without asking the system again.
    pub fn another(&self) -> Cpu {
        let (tier, cache_folder) = (self.tier.clone(), self.cache_folder.clone());
        Cpu { info: self.info.clone(), tier, cache_folder, kernels: Vec::new(), ..*self }
    }

    /// Likewise, kept to the executor.
    pub fn executor(&self) -> Cpu {
        Cpu { tier: Ok(Some(Tier::Executor)), ..self.another() }
    }

    /// Finds a kernel's native build for a grid, and finishes it if no other tier may be used.
    fn find_build(&mut self, kernel: usize, blocks: [u32; 3]) -> Result<(), DeviceError> {
        let tier = self.tier.clone().map_err(|setting| {
            DeviceError::Failed(format!(
                "KILN_CPU_TIER is `{setting}`; make it `executor` or `native`, or unset it"
            ))
        })?;
        let Kernel { executable, build } = &mut self.kernels[kernel];
        if tier == Some(Tier::Executor) || is_empty(&executable.program, blocks) {
            return Ok(());
        }
        let grid = Grid::of(executable.program.oriented(blocks));
        build.take_if(|build| build.grid() != grid);
        let build = build.get_or_insert_with(|| {
            Build::of(&executable.program, self.isa, grid, self.cache_folder.clone())
        });
        if tier == Some(Tier::Native) { build.finish() } else { Ok(()) }
    }
}

/// What the native tier would build for a kernel on this processor, or why it would build nothing.
pub fn vector_source(module: &Module, kernel: &crate::ir::Kernel) -> Result<String, String> {
    let program = lanes::lower(module, kernel).map_err(|error| error.to_string())?;
    let grid = Grid::of(program.oriented(kernel.geometry.blocks.map(|count| count.max(1))));
    let forms = vector_c::print(&program, Isa::widest().vectors(), grid);
    let mut forms =
        forms.map_err(|why| format!("`{}` stays in the executor: {why}", kernel.name))?;
    Ok(forms.swap_remove(0).source)
}

fn is_empty(program: &Program, blocks: [u32; 3]) -> bool {
    blocks.contains(&0) || program.threads.contains(&0)
}

fn tier_setting() -> Result<Option<Tier>, String> {
    let setting = std::env::var_os("KILN_CPU_TIER").unwrap_or_default();
    match &*setting.to_string_lossy().trim().to_lowercase() {
        "" => Ok(None),
        "executor" => Ok(Some(Tier::Executor)),
        "native" => Ok(Some(Tier::Native)),
        other => Err(other.to_owned()),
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
            .map(|executable| executable.map(|executable| Kernel { executable, build: None }))
            .collect::<Result<_, lanes::TooLarge>>()
            .map_err(|error| DeviceError::Failed(error.to_string()))?;
        // So that a build which is waited for counts as one, and not as part of a launch.
        for (at, kernel) in module.kernels.iter().enumerate() {
            self.find_build(at, kernel.geometry.blocks)?;
        }
        Ok(Built { program: ProgramId(0), cache: CacheUse::Miss, log: String::new() })
    }

    fn launch(&mut self, _: ProgramId, launch: Launch<'_>) -> Result<Option<Timing>, DeviceError> {
        self.kernels.get(launch.kernel).ok_or_else(DeviceError::mismatch)?;
        self.find_build(launch.kernel, launch.blocks)?;
        let (start, Kernel { executable, build }) = (Instant::now(), &self.kernels[launch.kernel]);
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
        let is_too_short = |(info, array): (&ArrayInfo, &&mut HostArray)| {
            let stated = |at| launch.scalars.get(at).map(|it: &Literal| it.cast(Ty::U32).bits());
            info.length_scalar.is_some_and(|at| stated(at).is_none_or(|it| it > array.len() as u64))
        };
        if !globals.map(|array| array.dtype).eq(arrays.iter().map(|array| array.dtype()))
            || program.inputs.iter().any(lacks_scalar)
            || program.arrays.iter().zip(&arrays).any(is_too_short)
        {
            return Err(DeviceError::mismatch());
        }
        let mut tier = None;
        if !is_empty(program, launch.blocks) {
            let Launch { blocks, scalars, .. } = launch;
            let arguments = Arguments { blocks, arrays: &mut arrays, scalars };
            tier = Some(schedule::launch(executable, build.as_ref(), arguments, self.cores)?);
        }
        Ok(Some(Timing { elapsed: Elapsed::since(start), tier }))
    }
}
