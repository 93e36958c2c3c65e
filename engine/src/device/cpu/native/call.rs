//! Calls a built kernel, and answers its calls back.

use std::sync::Arc;

use libloading::Library;

use crate::array::{ArrayError, HostArray};
use crate::device::DeviceError;
use crate::device::cpu::access::Elements;
use crate::device::cpu::executable::Executable;
use crate::device::cpu::fault::Fault;
use crate::device::cpu::registers::{CACHE_LINE, aligned};
use crate::device::cpu::watch::Watch;
use crate::ir::record::FaultId;
use crate::ir::{DType, Literal};
use crate::lanes::{Input, SIDES, Tiling};
use crate::vector_c::{ENTRY, Printed};

/// Arrays that together are larger than this would push each other out of any cache, so results
/// may as well go straight to memory.
const STREAMING_BYTES: usize = 48 << 20;

pub struct Native {
    entry: unsafe extern "C" fn(*mut Job<'_, '_>),
    pub extent: [usize; SIDES],
    scratch_bytes: u64,
    /// What `entry` points into.
    _library: Arc<Library>,
}

impl Native {
    pub fn new(library: Arc<Library>, printed: &Printed) -> Result<Native, DeviceError> {
        // SAFETY: The source defines the function with this type, and the library is kept.
        let entry = *unsafe { library.get(ENTRY) }.map_err(|_| DeviceError::mismatch())?;
        let Printed { extent, scratch_bytes, .. } = *printed;
        Ok(Native { entry, extent, scratch_bytes, _library: library })
    }
}

/// The prelude's `Job`, and after it what only the calls back use.
#[repr(C)]
struct Job<'a, 'w> {
    arrays: *const Elements,
    scalars: *const u64,
    scratch: *mut u8,
    grid: [u32; 3],
    block: [u32; 3],
    start: [u32; SIDES],
    end: [u32; SIDES],
    is_streaming: bool,
    compute: unsafe extern "C" fn(*mut Job<'_, '_>, u32, u64, u64) -> u64,
    fault: unsafe extern "C" fn(*mut Job<'_, '_>, u32, &[u32; SIDES], u64, u64, u64),
    should_stop: unsafe extern "C" fn(*mut Job<'_, '_>) -> bool,

    executable: &'a Executable,
    tiling: &'a Tiling,
    watch: &'a mut Watch<'w>,
    first_fault: &'a mut Option<Fault>,
}

/// What one core needs to run its batches of a launch.
pub struct Caller<'a> {
    native: &'a Native,
    executable: &'a Executable,
    tiling: &'a Tiling,
    arrays: &'a [Elements],
    scalars: Vec<u64>,
    scratch: HostArray,
    is_streaming: bool,
    /// The first fault, as [`Fault::first`] orders them, of the batches run so far.
    pub fault: Option<Fault>,
}

impl<'a> Caller<'a> {
    /// # Safety
    /// `native` must be built from the executable's program, for this kind of grid. `arrays` must
    /// be valid for its global arrays, by position and dtype, while the caller lives.
    pub unsafe fn new(
        native: &'a Native,
        executable: &'a Executable,
        tiling: &'a Tiling,
        arrays: &'a [Elements],
        given: &[Literal],
    ) -> Result<Caller<'a>, ArrayError> {
        let (program, mut scalars) = (&executable.program, vec![0; given.len()]);
        for &(_, input) in &program.inputs {
            if let Input::Scalar(at, ty) = input {
                scalars[at] = given[at].cast(ty).bits();
            }
        }
        let sizes = arrays.iter().zip(&program.arrays).map(|(it, info)| it.len * info.dtype.size());
        Ok(Caller {
            scratch: HostArray::zeros(DType::U8, &[native.scratch_bytes + CACHE_LINE as u64])?,
            is_streaming: sizes.sum::<usize>() > STREAMING_BYTES,
            fault: None,
            native,
            executable,
            tiling,
            arrays,
            scalars,
        })
    }

    pub fn run(&mut self, batch: u64, watch: &mut Watch<'_>) {
        let (tiling, corner) = (self.tiling, self.tiling.corner(batch));
        let (start, filled) = (tiling.place(corner), tiling.filled(corner));
        let mut job = Job {
            arrays: self.arrays.as_ptr(),
            scalars: self.scalars.as_ptr(),
            scratch: aligned(&mut self.scratch),
            grid: tiling.blocks,
            block: corner.block,
            start,
            end: std::array::from_fn(|side| start[side] + filled[side] as u32),
            is_streaming: self.is_streaming,
            compute,
            fault,
            should_stop,
            executable: self.executable,
            tiling,
            watch,
            first_fault: &mut self.fault,
        };
        // SAFETY: The job has what `new`'s caller promised, and the code checks every position.
        unsafe { (self.native.entry)(&raw mut job) };
    }
}

unsafe extern "C" fn compute(job: *mut Job<'_, '_>, position: u32, a: u64, b: u64) -> u64 {
    // SAFETY: The kernel passes on the job that it was given.
    unsafe { &*job }.executable.compute(position as usize, a, b)
}

unsafe extern "C" fn fault(
    job: *mut Job<'_, '_>,
    id: u32,
    place: &[u32; SIDES],
    first: u64,
    second: u64,
    barriers: u64,
) {
    // SAFETY: The kernel passes on the job that it was given.
    let job = unsafe { &mut *job };
    let (id, place) = (FaultId::new(id as usize), job.tiling.thread_at(job.block, *place));
    let fault = Fault { id, place, values: [first, second], barriers };
    *job.first_fault = Fault::first(*job.first_fault, Some(fault));
}

unsafe extern "C" fn should_stop(job: *mut Job<'_, '_>) -> bool {
    // SAFETY: The kernel passes on the job that it was given.
    unsafe { &mut *job }.watch.says_stop()
}
