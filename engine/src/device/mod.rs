//! The things that run kernels, behind one trait.

mod cache;
mod cpu;
mod cuda;
mod discovery;
mod hardware;
mod opencl;
mod pool;
mod ranges;
pub(crate) mod staging;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod webgpu;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::array::HostArray;
use crate::emit::Source;
use crate::ir::{Literal, Module, Target};

pub(crate) use cache::{cache_root, make_private};
pub use cpu::{Cpu, stop_launches_when, vector_source};
pub use discovery::{Devices, has_loaded_a_driver};
pub use hardware::Hardware;

static LOST: AtomicBool = AtomicBool::new(false);

/// Whether a device has been lost in this process. CUDA then fails every call until the process
/// ends, and other drivers promise little more, so a worker retires.
pub fn has_lost_a_device() -> bool {
    LOST.load(Ordering::Relaxed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    Cpu,
    OpenCl,
    Wgpu,
    Cuda,
}

/// The hardware that does the work. A software driver, such as PoCL or lavapipe, is a `Cpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    Cpu,
    IntegratedGpu,
    DiscreteGpu,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// What `--device` takes: `cpu`, `opencl:0`, `wgpu:1`.
    pub id: String,
    pub backend: Backend,
    pub name: String,
    pub kind: DeviceKind,
    /// The driver's name and version.
    pub driver: String,
    /// Absent where the driver does not say.
    pub memory_bytes: Option<u64>,
    pub target: Target,
}

/// A back end that has no device here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unavailable {
    pub backend: Backend,
    pub reason: String,
    /// What to install.
    pub remedy: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceList {
    pub devices: Vec<DeviceInfo>,
    /// Every device is in exactly one of these.
    pub hardware: Vec<Hardware>,
    pub unavailable: Vec<Unavailable>,
}

impl DeviceList {
    /// The devices through which a piece of hardware is reached.
    pub fn devices_of<'a>(
        &'a self,
        hardware: &'a Hardware,
    ) -> impl Iterator<Item = &'a DeviceInfo> {
        hardware.devices.iter().filter_map(|id| self.devices.iter().find(|it| it.id == *id))
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum DeviceError {
    /// The driver's compiler refused the source, in these words.
    #[error("the driver could not build the generated source")]
    Build { log: String },
    /// A call failed. The text names the cause and a way out. The device may be unusable.
    #[error("{0}")]
    Failed(String),
    /// See [`stop_launches_when`].
    #[error("the launch was interrupted")]
    Interrupted,
}

impl DeviceError {
    /// For a failure after which the driver cannot be trusted. `cause` is in its own words.
    fn lost(cause: &str) -> DeviceError {
        LOST.store(true, Ordering::Relaxed);
        DeviceError::Failed(format!(
            "the device was lost ({cause}). A system resets a GPU whose kernel runs for several \
             seconds, or strays outside its arrays with `checked=False`; run again with checks on \
             or less work for each thread, or choose another device"
        ))
    }

    /// For a call that breaks the rules of [`Device`] or [`DeviceMemory`].
    pub(crate) fn mismatch() -> DeviceError {
        DeviceError::Failed(
            "the device was given a program or arrays that it does not have, which is a bug in Kiln"
                .into(),
        )
    }
}

/// What a device builds: a module that has been made ready for its [`Target`], and that module's
/// source if the target has a language.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub module: &'a Module,
    pub source: Option<&'a Source>,
}

/// A built module. It is valid until the same device's next `build`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProgramId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CacheUse {
    /// Built from the source.
    Miss,
    /// Already built in this process.
    Memory,
    /// Loaded from the build cache on disk.
    Disk,
}

pub struct Built {
    pub program: ProgramId,
    pub cache: CacheUse,
    /// The driver's own words, which may be none.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// The device's own timestamps.
    Device,
    /// The host's clock around the call and its wait.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Elapsed {
    pub duration: Duration,
    pub clock: Clock,
}

impl Elapsed {
    pub(crate) fn since(start: Instant) -> Elapsed {
        Elapsed { duration: start.elapsed(), clock: Clock::Host }
    }

    /// The device's own figure for the same work, unless its clock did not move, or claims far
    /// more time than the host waited.
    pub(crate) fn or_device(self, duration: Duration) -> Elapsed {
        let is_credible = !duration.is_zero() && duration <= self.duration * 2;
        if is_credible { Elapsed { duration, clock: Clock::Device } } else { self }
    }
}

/// How the `cpu` device ran a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Interpreted by the lane executor.
    Executor,
    /// As machine code from the system's C compiler.
    Native,
}

/// A launch that has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub elapsed: Elapsed,
    /// Absent on a device that has only one way to run a kernel.
    pub tier: Option<Tier>,
}

/// Where one of a kernel's arrays is.
pub enum Memory<'a> {
    /// For a device that works in host memory.
    Host(&'a mut HostArray),
    Device(BufferId),
}

impl Memory<'_> {
    fn buffer(&self) -> Result<BufferId, DeviceError> {
        match self {
            Memory::Device(buffer) => Ok(*buffer),
            Memory::Host(_) => Err(DeviceError::mismatch()),
        }
    }
}

/// One launch of a kernel. Arrays and scalars follow the kernel's
/// [`Interface`](crate::ir::analysis::Interface).
pub struct Launch<'a> {
    /// A position in the module's kernels.
    pub kernel: usize,
    /// Within the target's limits, and never 0. The block's size is the kernel's own.
    pub blocks: [u32; 3],
    pub arrays: Vec<Memory<'a>>,
    pub scalars: &'a [Literal],
}

/// The most launches and marks that a [`Queue`] takes before it must finish.
pub const MOST_QUEUED: usize = 256;

/// When some work ran, counted from a moment that is fixed while the device is open.
pub type Stamp = Option<Range<Duration>>;

/// The work that a device has taken, which it does in order while the host goes on.
pub trait Queue {
    /// Whether it has timestamps to give.
    fn has_clock(&self) -> bool;
    /// Queues the taking of a timestamp.
    fn mark(&mut self) -> Result<(), DeviceError>;
    /// Whether `finish` would return at once.
    fn is_idle(&mut self) -> bool;
    /// Waits for all of it. Gives a stamp for each launch and mark since the last call.
    fn finish(&mut self) -> Result<Vec<Stamp>, DeviceError>;
}

/// A device's own memory. Sizes and offsets are multiples of 8, and no size is 0. Uploads and
/// downloads wait for their work. A buffer may be released while queued work uses it.
pub trait DeviceMemory: Queue {
    /// A buffer that may hold anything.
    fn allocate(&mut self, bytes: usize) -> Result<BufferId, DeviceError>;
    fn release(&mut self, buffer: BufferId);
    /// Queues the setting of a buffer's first `bytes` to zero.
    fn clear(&mut self, buffer: BufferId, bytes: usize) -> Result<(), DeviceError>;
    /// Queues a copy from an offset in one buffer to a range of another.
    fn copy(
        &mut self,
        from: (BufferId, usize),
        to: BufferId,
        range: Range<usize>,
    ) -> Result<(), DeviceError>;
    fn upload(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &[u8],
    ) -> Result<Elapsed, DeviceError>;
    fn download(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<Elapsed, DeviceError>;

    /// Whether a transfer may have any size and offset after all.
    fn moves_single_bytes(&self) -> bool {
        false
    }

    /// A buffer's address, where other libraries in this process can use it.
    fn address(&mut self, _buffer: BufferId) -> Option<u64> {
        None
    }

    /// A buffer that stands for another library's memory, and never frees it. This first waits
    /// for that library's `stream`.
    fn adopt(
        &mut self,
        _address: u64,
        _bytes: usize,
        _stream: Option<u64>,
    ) -> Option<Result<BufferId, DeviceError>> {
        None
    }
}

pub trait Device {
    fn info(&self) -> &DeviceInfo;

    /// The device's own memory, unless it works in the host's.
    fn memory(&mut self) -> Option<&mut dyn DeviceMemory>;

    fn build(&mut self, code: Code<'_>) -> Result<Built, DeviceError>;

    /// Runs a kernel. A device with memory of its own only queues it, and gives no timing.
    fn launch(
        &mut self,
        program: ProgramId,
        launch: Launch<'_>,
    ) -> Result<Option<Timing>, DeviceError>;
}
