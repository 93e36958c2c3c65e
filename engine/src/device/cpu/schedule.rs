//! Shares a launch's batches among the cores, and has the best tier run each.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::access::Elements;
use super::claims::Claims;
use super::executable::Executable;
use super::fault::Fault;
use super::machine::Machine;
use super::native::{Build, Caller};
use super::pool;
use super::registers::{CACHE_LINE, aligned};
use super::simd::CHUNK;
use super::tile::Tile;
use super::watch::{self, Watch};
use crate::array::{ArrayError, HostArray};
use crate::device::{DeviceError, Tier};
use crate::ir::{DType, Geometry, Literal, Space};
use crate::lanes::{BLOCKS, Cut, Program, SIDES, Tiling};

/// Wider batches spend less on dispatch, and narrower ones keep their registers in the L1 cache.
const LANES: usize = 1024;
/// The native tier cuts its batches up again, so theirs is only the cost of a call.
const NATIVE_LANES: usize = 8192;
/// What a batch's shared and local arrays may take, if fewer lanes can keep them below it.
const PRIVATE_BYTES: u64 = 256 << 10;
/// Below this many instructions times threads, another core would not join in time.
const TINY_WORK: u64 = 1 << 19;
/// The most elements in an array of which each core updates a copy of its own.
const GATHERED_ELEMENTS: usize = 1 << 16;

/// One launch's arguments. `arrays` have the dtypes of the program's global arrays.
pub struct Arguments<'a, 'b> {
    pub blocks: [u32; 3],
    pub arrays: &'a mut [&'b mut HostArray],
    pub scalars: &'a [Literal],
}

/// Runs a kernel, with its `build` from when that is ready. Says which tier began the launch.
pub fn launch(
    executable: &Executable,
    build: Option<&Arc<Build>>,
    Arguments { blocks, arrays, scalars }: Arguments<'_, '_>,
    cores: usize,
) -> Result<Tier, DeviceError> {
    let blocks = executable.program.oriented(blocks);
    let (program, native) = (&*executable.program, build.and_then(|it| it.ready()));
    let threads = Geometry { threads: program.threads, blocks }.thread_count();
    let is_tiny =
        !program.has_loop && threads.saturating_mul(program.code.len() as u64) < TINY_WORK;
    let cores = if is_tiny { 1 } else { cores };
    // Several batches a core let the cores even out.
    let share = if cores == 1 { u64::MAX } else { threads / (cores as u64 * 4) };
    let (lanes, cut, granule) = match native {
        Some(native) => {
            native.count_launch();
            (share.min(NATIVE_LANES as u64) as usize, native.cut, native.extent)
        }
        None if program.cooperative => {
            (executor_lanes(program, share), Cut::BetweenBlocks, [1; SIDES])
        }
        None => (executor_lanes(program, share), Cut::AfterLongRow, [1; SIDES]),
    };
    let tiling = Tiling::new(program.threads, blocks, lanes, cut, granule);
    let cores = tiling.batches().min(cores as u64) as usize;
    let globals = arrays.iter_mut().map(|array| Elements {
        start: array.padded_bytes_mut().as_mut_ptr(),
        len: array.len().max(1),
        is_contended: cores > 1,
    });
    let run = Run {
        executable,
        build,
        globals: globals.collect(),
        scalars,
        threads,
        cores,
        // Blocks that wait for earlier ones must start in order.
        claims: Claims::new(tiling.batches(), if program.spins { 1 } else { cores }),
        stopped: AtomicBool::new(false),
        tiling,
    };

    let outcome = Mutex::new(Ok(None));
    let work = |core| {
        let found = run.work(core);
        let mut outcome = outcome.lock().unwrap_or_else(PoisonError::into_inner);
        match (&mut *outcome, found) {
            (Ok(first), Ok(fault)) => *first = Fault::first(*first, fault),
            (_, Err(error)) => *outcome = Err(error),
            (Err(_), Ok(_)) => {}
        }
    };
    pool::share(cores - 1, &work, &|| watch::ask(&run.stopped));
    if run.stopped.load(Relaxed) {
        return Err(DeviceError::Interrupted);
    }
    let first = outcome.into_inner().unwrap_or_else(PoisonError::into_inner).map_err(|error| {
        DeviceError::Failed(format!(
            "a block's variables and arrays do not fit in memory ({error}); use smaller blocks, \
             or smaller shared and local arrays"
        ))
    })?;
    if let Some((fault, record)) = first.zip(program.fault_record) {
        fault.write(arrays[record].as_mut_slice());
    }
    Ok(if native.is_some() { Tier::Native } else { Tier::Executor })
}

/// How many lanes the executor's batches should have, if each core's `share` allows.
fn executor_lanes(program: &Program, share: u64) -> usize {
    if program.spins {
        return 1;
    }
    let block: u64 = program.threads.iter().map(|&count| u64::from(count)).product();
    let bytes_per_lane = program.arrays.iter().map(|array| {
        let bytes = array.elements * array.dtype.size() as u64;
        match array.space {
            Space::Global => 0,
            Space::Shared => bytes / block,
            Space::Local => bytes,
        }
    });
    let in_cache = PRIVATE_BYTES / bytes_per_lane.sum::<u64>().max(1);
    let lanes = share.max(CHUNK as u64).min(in_cache.max(1)).min(LANES as u64);
    1 << lanes.ilog2()
}

/// What the cores share.
struct Run<'a> {
    executable: &'a Executable,
    build: Option<&'a Arc<Build>>,
    tiling: Tiling,
    globals: Vec<Elements>,
    scalars: &'a [Literal],
    threads: u64,
    cores: usize,
    claims: Claims,
    stopped: AtomicBool,
}

/// One core's progress through a launch.
struct Core<'a> {
    /// The launching thread's is 0.
    number: usize,
    claimed: std::ops::Range<u64>,
    watch: Watch<'a>,
    fault: Option<Fault>,
    /// The arrays that only this core uses.
    storage: Vec<HostArray>,
}

impl Core<'_> {
    fn private(&mut self, dtype: DType, len: u64) -> Result<Elements, ArrayError> {
        // These arrays' indices are 32 bits wide.
        if len > i32::MAX as u64 {
            return Err(ArrayError::TooLarge { dtype, shape: vec![len] });
        }
        let bytes = len.max(1) * dtype.size() as u64 + CACHE_LINE as u64;
        let start = aligned(self.storage.push_mut(HostArray::zeros(DType::U8, &[bytes])?));
        Ok(Elements { start, len: len.max(1) as usize, is_contended: false })
    }
}

impl Run<'_> {
    /// One core's part of the launch.
    fn work(&self, number: usize) -> Result<Option<Fault>, ArrayError> {
        let (executable, watch) = (self.executable, Watch::new(&self.stopped, number == 0));
        let mut core = Core { number, claimed: 0..0, watch, fault: None, storage: Vec::new() };
        let (mut arrays, mut gathered) = (self.globals.clone(), Vec::new());
        for (at, (elements, array)) in arrays.iter_mut().zip(&executable.program.arrays).enumerate()
        {
            let Some(identity) = self.gathered_identity(at) else { continue };
            *elements = core.private(array.dtype, elements.len as u64)?;
            let (copy, store) = (*elements, executable.accessors[at].store_one);
            // SAFETY: The copy has this array's dtype.
            (0..copy.len).for_each(|index| unsafe { store(copy, index, identity.bits()) });
            gathered.extend(array.only_update.map(|update| (at, update)));
        }

        let ready = || self.build.and_then(|it| it.ready());
        if ready().is_none() {
            self.interpret(&mut core, &arrays)?;
        }
        if let Some(native) = ready() {
            // SAFETY: The build is this launch's, which borrows the global arrays mutably.
            let mut caller = unsafe {
                Caller::new(native, &executable.program, &self.tiling, &arrays, self.scalars)
            }?;
            while let Some(batch) = self.claim(&mut core) {
                caller.run(batch, &mut core.watch);
                self.note_fault(&mut core, batch, caller.fault.take());
            }
        }
        for (at, update) in gathered {
            // SAFETY: The copy has the array's dtype and length.
            unsafe { (executable.updater(at, update).merge)(arrays[at], self.globals[at]) };
        }
        Ok(core.fault)
    }

    /// Runs batches in the executor, until none is left or the build is ready.
    fn interpret(&self, core: &mut Core<'_>, globals: &[Elements]) -> Result<(), ArrayError> {
        let (tile, mut arrays) = (Tile::new(self.tiling), globals.to_vec());
        for array in &self.executable.program.arrays[globals.len()..] {
            let copies =
                if array.space == Space::Shared { tile.extent[BLOCKS] } else { tile.lanes };
            arrays.push(core.private(array.dtype, array.elements * copies as u64)?);
        }
        // SAFETY: The launch borrows the global arrays mutably, and the core outlives the machine.
        let mut machine = unsafe { Machine::new(self.executable, &tile, &arrays, self.scalars) }?;
        let mut counted = Instant::now();
        while let Some(batch) = self.claim(core) {
            machine.run(batch, &mut core.watch);
            self.note_fault(core, batch, machine.fault.take());
            let Some(build) = self.build else { continue };
            if core.claimed.is_empty() || self.executable.program.has_loop {
                let now = Instant::now();
                build.warm(now - std::mem::replace(&mut counted, now));
            }
            if build.ready().is_some() {
                break;
            }
        }
        Ok(())
    }

    /// What a core's own copy of an array starts as, if updating a copy is right and pays.
    fn gathered_identity(&self, at: usize) -> Option<Literal> {
        let (array, len) = (&self.executable.program.arrays[at], self.globals[at].len);
        let pays = self.cores > 1
            && len <= GATHERED_ELEMENTS
            && (self.executable.program.has_loop || (len * self.cores) as u64 <= self.threads);
        array.only_update.filter(|_| pays)?.identity(array.dtype.widened())
    }

    /// The core's next batch.
    fn claim(&self, core: &mut Core<'_>) -> Option<u64> {
        self.claims.next(core.number, &mut core.claimed).filter(|_| !core.watch.says_stop())
    }

    /// Keeps a batch's fault, and starts no batch whose own would come after it.
    fn note_fault(&self, core: &mut Core<'_>, batch: u64, fault: Option<Fault>) {
        let Some(fault) = fault else { return };
        core.fault = Fault::first(core.fault, Some(fault));
        // With exchanged axes, batches are not in the order of their faults.
        if self.executable.program.lane_axis == 0 {
            self.claims.end_at(self.tiling.end_of_blocks(batch));
        }
    }
}
