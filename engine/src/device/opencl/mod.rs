//! The `opencl` devices.

mod find;
mod pinned;

use std::ops::Range;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::time::{Duration, Instant};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{self as cl, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT};
use opencl3::error_codes::{self as codes, ClError};
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::cache::{self, Artifact, BuildCache, Compiler};
use super::pool::Pool;
use super::staging::{self, PINNED_BYTES};
use super::{
    BufferId, Built, Code, Device, DeviceError, DeviceInfo, DeviceKind, DeviceMemory, Elapsed,
    Launch, ProgramId, Queue, Stamp, Timing,
};
use crate::emit::Source;
use pinned::Pinned;

pub use find::find;

const RUN: &str = "run the kernel";

struct OpenCl {
    info: DeviceInfo,
    /// The build option for a kernel without `fastmath`.
    exact_math: &'static str,
    /// The launches and marks that have not been waited for.
    queued: Vec<Event>,
    /// Whether large transfers go through `pinned`. In shared memory that would be a wasted copy.
    wants_pinned: bool,
    // These are dropped in order, and the context must be last.
    programs: BuildCache<Vec<Kernel>>,
    buffers: Pool<Buffer<u8>>,
    pinned: Option<Pinned>,
    queue: Rc<CommandQueue>,
    context: Context,
    /// The block of each kernel of the module that was built last.
    threads: Vec<[u32; 3]>,
}

impl OpenCl {
    fn open(
        info: DeviceInfo,
        device: cl::Device,
        cache_folder: Option<PathBuf>,
    ) -> Result<OpenCl, DeviceError> {
        let context = Context::from_device(&device).map_err(failed("open the device"))?;
        #[allow(deprecated, reason = "OpenCL 1.2 has no other way")]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .map_err(failed("open the device"))?;
        let can_round =
            device.single_fp_config().unwrap_or(0) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let exact_math = if can_round { " -cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
        let (programs, buffers) = (BuildCache::new(cache_folder), Pool::new());
        Ok(OpenCl {
            wants_pinned: info.kind == DeviceKind::DiscreteGpu,
            info,
            exact_math,
            queued: Vec::new(),
            programs,
            buffers,
            pinned: None,
            queue: Rc::new(queue),
            context,
            threads: Vec::new(),
        })
    }

    /// Whether a transfer of this size should go through `pinned`, which it makes if need be.
    fn stages(&mut self, bytes: usize) -> bool {
        if self.wants_pinned && bytes > PINNED_BYTES && self.pinned.is_none() {
            self.pinned = Pinned::new(&self.context, &self.queue).ok();
            self.wants_pinned = self.pinned.is_some();
        }
        self.wants_pinned && bytes > PINNED_BYTES
    }

    /// Starts a command, which a driver may otherwise hold back until the next wait.
    fn start(&mut self, event: Event) -> Result<(), DeviceError> {
        self.queue.flush().map_err(|error| aborted(RUN, error))?;
        self.queued.push(event);
        Ok(())
    }
}

struct Build<'a> {
    context: &'a Context,
    options: &'a str,
    source: &'a Source,
}

impl Build<'_> {
    /// Each kernel keeps its program alive.
    fn kernels(&self, program: &Program) -> opencl3::Result<Vec<Kernel>> {
        self.source.entry_points.iter().map(|name| Kernel::create(program, name)).collect()
    }
}

impl Compiler for Build<'_> {
    type Program = Vec<Kernel>;

    fn compile(&self) -> Result<(Vec<Kernel>, Artifact), DeviceError> {
        let mut program = Program::create_from_source(self.context, &self.source.text)
            .map_err(failed("take the source"))?;
        let outcome = program.build(self.context.devices(), self.options);
        let log = program.get_build_log(self.context.default_device()).unwrap_or_default();
        let log = log.trim().to_owned();
        // NVIDIA's driver gives the second when its assembler refuses a kernel.
        if let Err(ClError(codes::CL_BUILD_PROGRAM_FAILURE | codes::CL_INVALID_BINARY)) = outcome {
            return Err(DeviceError::Build { log });
        }
        outcome.map_err(failed("build the kernel"))?;
        let binary = program.get_binaries().ok().and_then(|mut it| it.pop()).unwrap_or_default();
        let kernels = self.kernels(&program).map_err(failed("find the built kernel"))?;
        Ok((kernels, Artifact { binary, log }))
    }

    fn load(&self, binary: &[u8]) -> Option<Vec<Kernel>> {
        let devices = self.context.devices();
        // SAFETY: The devices are the context's, and this driver made the binary.
        let mut program =
            unsafe { Program::create_from_binary(self.context, devices, &[binary]) }.ok()?;
        program.build(devices, self.options).ok()?;
        self.kernels(&program).ok()
    }
}

impl Device for OpenCl {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn memory(&mut self) -> Option<&mut dyn DeviceMemory> {
        Some(self)
    }

    fn build(&mut self, code: Code<'_>) -> Result<Built, DeviceError> {
        let source = code.source.ok_or_else(DeviceError::mismatch)?;
        let math = if code.module.fast_math { " -cl-fast-relaxed-math" } else { self.exact_math };
        let options = format!("-cl-std=CL1.2{math}") + find::workarounds(&self.info, code.module);
        let key = cache::key(&self.info, &options, &source.text);
        let build = Build { context: &self.context, options: &options, source };
        let built = self.programs.build(key, &build)?;
        self.threads = code.module.kernels.iter().map(|kernel| kernel.geometry.threads).collect();
        Ok(built)
    }

    fn launch(
        &mut self,
        program: ProgramId,
        launch: Launch<'_>,
    ) -> Result<Option<Timing>, DeviceError> {
        let kernels = self.programs.program(program)?;
        let (kernel, threads) = (kernels.get(launch.kernel).zip(self.threads.get(launch.kernel)))
            .ok_or_else(DeviceError::mismatch)?;
        for (at, memory) in (0..).zip(&launch.arrays) {
            let buffer = self.buffers.get(memory.buffer()?, 0)?.get();
            // SAFETY: The kernel's first parameters are its buffers.
            unsafe { kernel.set_arg(at, &buffer) }.map_err(failed("pass an array"))?;
        }
        for (at, scalar) in (launch.arrays.len() as u32..).zip(launch.scalars) {
            // SAFETY: The driver checks the size, and any bits are a valid number.
            unsafe {
                match scalar.ty().is_wide() {
                    true => kernel.set_arg(at, &scalar.bits()),
                    false => kernel.set_arg(at, &(scalar.bits() as u32)),
                }
            }
            .map_err(failed("pass a scalar"))?;
        }
        let local = threads.map(|count| count as usize);
        let global = [0, 1, 2].map(|axis| local[axis] * launch.blocks[axis] as usize);
        // Some drivers understate a kernel's own limit, so it only explains a launch that failed.
        let refused = |error: ClError| {
            let count: usize = local.iter().product();
            match kernel.get_work_group_size(self.context.default_device()) {
                Ok(most) if most < count && !is_out_of_memory(&error) => {
                    DeviceError::Failed(format!(
                        "the kernel has blocks of {count} threads, but {} has room for only {most} \
                     threads of it in a block ({error}); use smaller blocks, or fewer variables \
                     and local arrays",
                        self.info.name
                    ))
                }
                _ => failed(RUN)(error),
            }
        };
        let (global, local) = (global.as_ptr(), local.as_ptr());
        // SAFETY: Both sizes have three axes, and every argument is set.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), 3, null(), global, local, &[])
        }
        .map_err(refused)?;
        self.start(event).map(|()| None)
    }
}

impl Queue for OpenCl {
    fn has_clock(&self) -> bool {
        HAS_CLOCK
    }

    fn mark(&mut self) -> Result<(), DeviceError> {
        // SAFETY: It is given no events.
        let event = unsafe { self.queue.enqueue_marker_with_wait_list(&[]) };
        self.start(event.map_err(failed("record an event"))?)
    }

    fn is_idle(&mut self) -> bool {
        let status = self.queued.last().and_then(|event| event.command_execution_status().ok());
        status.is_none_or(|status| status.0 <= CL_COMPLETE)
    }

    fn finish(&mut self) -> Result<Vec<Stamp>, DeviceError> {
        let queued = std::mem::take(&mut self.queued);
        queued.iter().map(|event| wait(event).map_err(|error| aborted(RUN, error))).collect()
    }
}

impl DeviceMemory for OpenCl {
    fn allocate(&mut self, bytes: usize) -> Result<BufferId, DeviceError> {
        self.buffers.allocate(bytes, || {
            // SAFETY: No host memory is given.
            unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut()) }
                .map_err(failed(&format!("allocate {bytes} bytes")))
        })
    }

    fn release(&mut self, buffer: BufferId) {
        self.buffers.release(buffer);
    }

    fn clear(&mut self, buffer: BufferId, bytes: usize) -> Result<(), DeviceError> {
        let buffer = self.buffers.get(buffer, bytes)?;
        // SAFETY: The buffer is large enough, and the driver copies the pattern at once.
        unsafe { self.queue.enqueue_fill_buffer(buffer, &[0; 8], 0, bytes, &[]) }
            .map(drop)
            .map_err(failed("clear an array"))
    }

    fn copy(
        &mut self,
        from: (BufferId, usize),
        to: BufferId,
        range: Range<usize>,
    ) -> Result<(), DeviceError> {
        let (start, (from, to)) = (from.1, self.buffers.pair(from, to, &range)?);
        // SAFETY: Both buffers are large enough.
        unsafe { self.queue.enqueue_copy_buffer(from, to, start, range.start, range.len(), &[]) }
            .map(drop)
            .map_err(failed("copy an array"))
    }

    fn upload(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &[u8],
    ) -> Result<Elapsed, DeviceError> {
        let (stages, action, start) = (self.stages(bytes.len()), "upload an array", Instant::now());
        let buffer = self.buffers.get(buffer, offset + bytes.len())?;
        if let Some(pinned) = self.pinned.as_mut().filter(|_| stages) {
            let sent = staging::send(&mut pinned.route(buffer, offset), bytes);
            return sent.map(|()| Elapsed::since(start)).map_err(|error| aborted(action, error));
        }
        timed(action, || {
            // SAFETY: The buffer is large enough, and the call is done with `bytes` on return.
            unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, offset, bytes, &[]) }
                .map_err(|error| aborted(action, error))
        })
    }

    fn download(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<Elapsed, DeviceError> {
        let (stages, action, start) =
            (self.stages(bytes.len()), "download an array", Instant::now());
        let buffer = self.buffers.get(buffer, offset + bytes.len())?;
        if let Some(pinned) = self.pinned.as_mut().filter(|_| stages) {
            let fetched = staging::fetch(&mut pinned.route(buffer, offset), bytes);
            return fetched.map(|()| Elapsed::since(start)).map_err(|error| aborted(action, error));
        }
        timed(action, || {
            // SAFETY: The buffer is large enough, and the call is done with `bytes` on return.
            unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, offset, bytes, &[]) }
                .map_err(|error| aborted(action, error))
        })
    }
}

/// On Apple silicon the timestamps count ticks of about 42 ns, and not nanoseconds.
const HAS_CLOCK: bool = !cfg!(target_os = "macos");

/// The device's clock starts only when the command does, which leaves out what a driver compiles at
/// a kernel's first launch.
fn wait(event: &Event) -> opencl3::Result<Stamp> {
    let waited = event.wait();
    // A command that failed has its error as its status.
    match event.command_execution_status() {
        Ok(status) if status.0 < 0 => Err(ClError(status.0)),
        _ => waited,
    }?;
    let stamps = event.profiling_command_start().ok().zip(event.profiling_command_end().ok());
    let stamps = stamps.filter(|&(start, _)| HAS_CLOCK && start > 0);
    Ok(stamps.map(|(start, end)| Duration::from_nanos(start)..Duration::from_nanos(end)))
}

/// Queues a command and waits for it.
fn timed(
    action: &str,
    enqueue: impl FnOnce() -> Result<Event, DeviceError>,
) -> Result<Elapsed, DeviceError> {
    let start = Instant::now();
    let stamp = wait(&enqueue()?).map_err(|error| aborted(action, error))?.unwrap_or_default();
    Ok(Elapsed::since(start).or_device(stamp.end.saturating_sub(stamp.start)))
}

fn is_out_of_memory(error: &ClError) -> bool {
    matches!(
        error.0,
        codes::CL_MEM_OBJECT_ALLOCATION_FAILURE
            | codes::CL_OUT_OF_HOST_MEMORY
            | codes::CL_INVALID_BUFFER_SIZE
    )
}

/// For a call that the driver refused.
fn failed(action: &str) -> impl Fn(ClError) -> DeviceError {
    move |error| {
        let advice = match error.0 {
            _ if is_out_of_memory(&error) => "there is not enough memory, so use smaller arrays",
            codes::CL_OUT_OF_RESOURCES => "try smaller blocks and arrays",
            codes::CL_INVALID_CONTEXT
            | codes::CL_INVALID_COMMAND_QUEUE
            | codes::CL_DEVICE_NOT_AVAILABLE => return aborted(action, error),
            _ => "run again, or choose another device",
        };
        DeviceError::Failed(format!("OpenCL could not {action} ({error}): {advice}"))
    }
}

/// For a command that was taken and then failed, after which OpenCL promises nothing of a context.
fn aborted(action: &str, error: ClError) -> DeviceError {
    if is_out_of_memory(&error) {
        return failed(action)(error);
    }
    DeviceError::lost(&format!("OpenCL could not {action}: {error}"))
}

#[cfg(test)]
mod tests {
    use opencl3::event::{create_user_event, set_user_event_status};

    use super::*;

    #[test]
    fn large_arrays_pass_through_pinned_memory_whole() {
        let info = find().unwrap().remove(0).sighting.info;
        let device = cl::Device::new(cl::get_all_devices(cl::CL_DEVICE_TYPE_ALL).unwrap()[0]);
        let info = DeviceInfo { kind: DeviceKind::DiscreteGpu, ..info };
        let mut device = OpenCl::open(info, device, None).unwrap();
        let words: Vec<u64> = (0..3 * PINNED_BYTES as u64 / 8 + 5).collect();
        let (buffer, mut back) =
            (device.allocate(words.len() * 8 + 8).unwrap(), vec![1; words.len()]);
        device.upload(buffer, 8, bytemuck::cast_slice(&words)).unwrap();
        device.download(buffer, 24, bytemuck::cast_slice_mut(&mut back[2..])).unwrap();
        assert!(device.pinned.is_some() && back[2..] == words[2..]);
        device.clear(buffer, words.len() * 8 + 8).unwrap();
        device.download(buffer, 0, bytemuck::cast_slice_mut(&mut back)).unwrap();
        assert!(back.iter().all(|&word| word == 0));
    }

    #[test]
    fn a_command_that_fails_as_it_runs_loses_the_device() {
        // This starts the driver, which only one thread at a time may do.
        assert!(find().is_ok());
        let devices = cl::get_all_devices(cl::CL_DEVICE_TYPE_ALL).unwrap();
        let context = Context::from_device(&cl::Device::new(devices[0])).unwrap();
        let event = create_user_event(context.get()).unwrap();
        set_user_event_status(event, codes::CL_OUT_OF_RESOURCES).unwrap();
        let message = timed("run the kernel", || Ok(Event::new(event))).unwrap_err().to_string();
        assert!(message.starts_with("the device was lost"), "{message}");
        assert!(message.contains("CL_OUT_OF_RESOURCES"), "{message}");
    }
}
