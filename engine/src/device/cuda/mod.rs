//! The `cuda` devices: NVIDIA's driver, with NVRTC as the compiler.

mod driver;
mod events;
mod find;
mod nvrtc;
mod pinned;
mod search;

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use super::cache::{self, Artifact, BuildCache, Compiler};
use super::pool::Pool;
use super::staging::{self, PINNED_BYTES};
use super::{
    BufferId, Built, Code, Device, DeviceError, DeviceInfo, DeviceMemory, Elapsed, Launch,
    ProgramId, Queue, Stamp, Timing,
};
use crate::emit::Source;
use driver::{Buffer, Context, Gpu, Program};
use events::Timer;
use nvrtc::Toolchain;
use pinned::Pinned;

pub use find::find;

struct Cuda {
    info: DeviceInfo,
    toolchain: Toolchain,
    context: Rc<Context>,
    timer: Timer,
    programs: BuildCache<Program>,
    buffers: Pool<Buffer>,
    /// Made at the first large transfer.
    pinned: Option<Pinned>,
    /// The block of each kernel of the module that was built last.
    threads: Vec<[u32; 3]>,
}

impl Cuda {
    fn open(
        info: DeviceInfo,
        gpu: Gpu,
        toolchain: Toolchain,
        cache_folder: Option<PathBuf>,
    ) -> Result<Cuda, DeviceError> {
        let context = Context::open(gpu)?;
        let timer = Timer::new(&context)?;
        let (programs, buffers) = (BuildCache::new(cache_folder), Pool::new());
        Ok(Cuda {
            info,
            toolchain,
            context,
            timer,
            programs,
            buffers,
            pinned: None,
            threads: Vec::new(),
        })
    }
}

/// The memory to stage a transfer of this size in, unless the driver's own staging must do.
fn pinned_for<'a>(
    pinned: &'a mut Option<Pinned>,
    context: &Rc<Context>,
    bytes: usize,
) -> Option<&'a mut Pinned> {
    if bytes > PINNED_BYTES && pinned.is_none() {
        *pinned = Pinned::new(context).ok();
    }
    pinned.as_mut().filter(|_| bytes > PINNED_BYTES)
}

struct Build<'a> {
    context: &'a Rc<Context>,
    toolchain: &'a Toolchain,
    options: &'a [String],
    source: &'a Source,
}

impl Compiler for Build<'_> {
    type Program = Program;

    fn compile(&self) -> Result<(Program, Artifact), DeviceError> {
        let artifact = self.toolchain.compile(&self.source.text, self.options)?;
        Ok((Program::load(self.context, &artifact.binary, &self.source.entry_points)?, artifact))
    }

    fn load(&self, binary: &[u8]) -> Option<Program> {
        Program::load(self.context, binary, &self.source.entry_points).ok()
    }
}

impl Device for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn memory(&mut self) -> Option<&mut dyn DeviceMemory> {
        Some(self)
    }

    fn build(&mut self, code: Code<'_>) -> Result<Built, DeviceError> {
        let source = code.source.ok_or_else(DeviceError::mismatch)?;
        let options = self.toolchain.options(code.module.fast_math);
        let key = cache::key(&self.info, &options.join(" "), &source.text);
        self.threads = code.module.kernels.iter().map(|kernel| kernel.geometry.threads).collect();
        let build =
            Build { context: &self.context, toolchain: &self.toolchain, options: &options, source };
        self.programs.build(key, &build)
    }

    fn launch(
        &mut self,
        program: ProgramId,
        launch: Launch<'_>,
    ) -> Result<Option<Timing>, DeviceError> {
        let program = self.programs.program(program)?;
        let threads = *self.threads.get(launch.kernel).ok_or_else(DeviceError::mismatch)?;
        let mut arguments = Vec::new();
        for memory in &launch.arrays {
            arguments.push(self.buffers.get(memory.buffer()?, 0)?.address());
        }
        arguments.extend(launch.scalars.iter().map(|scalar| scalar.bits()));
        let start = || program.launch(launch.kernel, launch.blocks, threads, &mut arguments);
        self.timer.queue(start).map(|()| None)
    }
}

impl Queue for Cuda {
    fn has_clock(&self) -> bool {
        true
    }

    fn mark(&mut self) -> Result<(), DeviceError> {
        self.timer.queue(|| Ok(()))
    }

    fn is_idle(&mut self) -> bool {
        self.timer.is_idle()
    }

    fn finish(&mut self) -> Result<Vec<Stamp>, DeviceError> {
        self.timer.finish()
    }
}

impl DeviceMemory for Cuda {
    fn allocate(&mut self, bytes: usize) -> Result<BufferId, DeviceError> {
        self.buffers.allocate(bytes, || Buffer::new(&self.context, bytes))
    }

    fn release(&mut self, buffer: BufferId) {
        match self.buffers.get(buffer, 0) {
            Ok(held) if !held.is_owned() => self.buffers.discard(buffer),
            _ => self.buffers.release(buffer),
        }
    }

    fn clear(&mut self, buffer: BufferId, bytes: usize) -> Result<(), DeviceError> {
        self.buffers.get(buffer, bytes)?.clear(bytes)
    }

    fn copy(
        &mut self,
        from: (BufferId, usize),
        to: BufferId,
        range: Range<usize>,
    ) -> Result<(), DeviceError> {
        let (start, (from, to)) = (from.1, self.buffers.pair(from, to, &range)?);
        from.copy_to(start, to, range)
    }

    fn moves_single_bytes(&self) -> bool {
        true
    }

    fn address(&mut self, buffer: BufferId) -> Option<u64> {
        self.buffers.get(buffer, 0).ok().map(|buffer| buffer.address())
    }

    fn adopt(
        &mut self,
        address: u64,
        bytes: usize,
        stream: Option<u64>,
    ) -> Option<Result<BufferId, DeviceError>> {
        Some(Buffer::foreign(&self.context, address).and_then(|buffer| {
            stream.map_or(Ok(()), |stream| self.context.wait_for(stream))?;
            Ok(self.buffers.insert(bytes, buffer))
        }))
    }

    fn upload(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &[u8],
    ) -> Result<Elapsed, DeviceError> {
        let buffer = self.buffers.get(buffer, offset + bytes.len())?;
        let pinned = pinned_for(&mut self.pinned, &self.context, bytes.len());
        self.timer.time(|| match pinned {
            Some(pinned) => staging::send(&mut pinned.route(buffer, offset), bytes),
            None => buffer.write(offset, bytes),
        })
    }

    fn download(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<Elapsed, DeviceError> {
        let buffer = self.buffers.get(buffer, offset + bytes.len())?;
        let pinned = pinned_for(&mut self.pinned, &self.context, bytes.len());
        self.timer.time(|| match pinned {
            Some(pinned) => staging::fetch(&mut pinned.route(buffer, offset), bytes),
            None => buffer.read(offset, bytes),
        })
    }
}
