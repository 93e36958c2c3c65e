//! Calls a built kernel, and answers its calls back.

use std::sync::Arc;

use libloading::Library;

use super::trial::Trial;
use crate::array::{ArrayError, HostArray};
use crate::device::DeviceError;
use crate::device::cpu::access::Elements;
use crate::device::cpu::fault::Fault;
use crate::device::cpu::registers::{CACHE_LINE, aligned};
use crate::device::cpu::watch::Watch;
use crate::ir::record::FaultId;
use crate::ir::{DType, Literal, Ty};
use crate::lanes::{Cut, Input, Program, SIDES, Tiling};
use crate::vector_c::{ENTRY, Printed};

/// Arrays that together are larger than this are fetched ahead of their use.
const LARGE_BYTES: usize = 8 << 20;
/// Larger than this, they would push each other out of any cache, so results
/// may as well go straight to memory.
const STREAMING_BYTES: usize = 48 << 20;

type Entry = unsafe extern "C" fn(*mut Job<'_, '_>);

/// A kernel as machine code.
pub struct Native {
    /// For each of its forms, with the library that it points into.
    entries: Vec<(Entry, Arc<Library>)>,
    trial: Trial,
    pub extent: [usize; SIDES],
    pub cut: Cut,
    scratch_bytes: u64,
}

impl Native {
    /// `libraries` are built from the forms, of which there is at least one.
    pub fn new(forms: &[Printed], libraries: Vec<Arc<Library>>) -> Result<Native, DeviceError> {
        let entries = libraries.into_iter().map(|library| {
            // SAFETY: The source defines the function with this type, and the library is kept.
            let entry = unsafe { library.get::<Entry>(ENTRY) };
            Ok((*entry.map_err(|_| DeviceError::mismatch())?, library))
        });
        Ok(Native {
            entries: entries.collect::<Result<_, _>>()?,
            trial: Trial::default(),
            extent: forms[0].extent,
            cut: forms[0].cut,
            scratch_bytes: forms.iter().map(|it| it.scratch_bytes).max().unwrap_or(0),
        })
    }

    pub fn count_launch(&self) {
        self.trial.count_launch();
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
    is_large: bool,
    credit: i64,
    fault: unsafe extern "C" fn(*mut Job<'_, '_>, u32, &[u32; SIDES], u64, u64, u64),
    should_stop: unsafe extern "C" fn(*mut Job<'_, '_>) -> bool,

    program: &'a Program,
    tiling: &'a Tiling,
    watch: &'a mut Watch<'w>,
    first_fault: &'a mut Option<Fault>,
}

/// What one core needs to run its batches of a launch.
pub struct Caller<'a> {
    native: &'a Native,
    program: &'a Program,
    tiling: &'a Tiling,
    arrays: &'a [Elements],
    scalars: Vec<u64>,
    scratch: HostArray,
    is_large: bool,
    /// What `prelude/lanes.h` spends on stores past the cache.
    credit: i64,
    /// The first fault, as [`Fault::first`] orders them, since this was last taken.
    pub fault: Option<Fault>,
}

impl<'a> Caller<'a> {
    /// # Safety
    /// `native` must be built from the program, for this kind of grid. `arrays` must
    /// be valid for its global arrays, by position and dtype, while the caller lives.
    pub unsafe fn new(
        native: &'a Native,
        program: &'a Program,
        tiling: &'a Tiling,
        arrays: &'a [Elements],
        given: &[Literal],
    ) -> Result<Caller<'a>, ArrayError> {
        let mut scalars: Vec<_> = given.iter().map(|it| it.cast(Ty::U32).bits()).collect();
        for &(_, input) in &program.inputs {
            if let Input::Scalar(at, ty) = input {
                scalars[at] = given[at].cast(ty).bits();
            }
        }
        let sizes = arrays.iter().zip(&program.arrays).map(|(it, info)| it.len * info.dtype.size());
        let bytes: usize = sizes.sum();
        Ok(Caller {
            scratch: HostArray::zeros(DType::U8, &[native.scratch_bytes + CACHE_LINE as u64])?,
            is_large: bytes > LARGE_BYTES,
            credit: if bytes > STREAMING_BYTES { 1024 } else { 0 },
            fault: None,
            native,
            program,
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
            is_large: self.is_large,
            credit: self.credit,
            fault,
            should_stop,
            program: self.program,
            tiling,
            watch,
            first_fault: &mut self.fault,
        };
        // SAFETY: The job has what `new`'s caller promised, and the code checks every position.
        let mut run = |form: usize| unsafe { (self.native.entries[form].0)(&raw mut job) };
        match self.native.entries.len() {
            1 => run(0),
            _ => self.native.trial.run(filled.iter().product(), run),
        }
        self.credit = job.credit;
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        // Stores that go past the cache are not otherwise ordered before the launch's end.
        #[cfg(target_arch = "x86_64")]
        // SAFETY: Every x86-64 processor has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        };
    }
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
    let fault = Fault::new(job.program, id, place, [first, second], barriers);
    *job.first_fault = Fault::first(*job.first_fault, Some(fault));
}

unsafe extern "C" fn should_stop(job: *mut Job<'_, '_>) -> bool {
    // SAFETY: The kernel passes on the job that it was given.
    unsafe { &mut *job }.watch.says_stop_now()
}
