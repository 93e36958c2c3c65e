//! The native tier. A kernel that has kept the executor busy is printed as
//! [vector C](crate::vector_c), built by the system's compiler in the background, and swapped in.

mod call;
mod compiler;
mod trial;

use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::simd::Isa;
use crate::device::DeviceError;
use crate::device::cache::Key;
use crate::lanes::Program;
use crate::vector_c::{self, Grid};
pub use call::{Caller, Native};

/// The time in the executor after which a kernel is built. A build takes a core for about a second.
const HOT: Duration = Duration::from_millis(10);
/// The builds that a process remembers after their kernels have gone.
const REMEMBERED: usize = 64;

/// One program's machine code for one kind of grid, and the way to it.
pub struct Build {
    program: Arc<Program>,
    isa: Isa,
    grid: Grid,
    folder: Option<PathBuf>,
    /// The nanoseconds that its launches have spent in the executor.
    heat: AtomicU64,
    /// None for a program that has no vector C.
    outcome: OnceLock<Result<Option<Native>, DeviceError>>,
}

impl Build {
    /// The window lowers a kernel anew for each run, so builds are found by what they hold.
    pub fn of(program: &Arc<Program>, isa: Isa, grid: Grid, folder: Option<PathBuf>) -> Arc<Build> {
        static BUILDS: Mutex<Vec<(Key, Arc<Build>)>> = Mutex::new(Vec::new());
        let mut digest = Digest::default();
        (program, isa, grid).hash(&mut digest);
        let key = blake3::hash(&digest.0);

        let mut builds = BUILDS.lock().unwrap_or_else(PoisonError::into_inner);
        let build = match builds.iter().position(|(other, _)| *other == key) {
            Some(at) => builds.remove(at).1,
            None => {
                let (program, heat, outcome) = (program.clone(), 0.into(), OnceLock::new());
                Arc::new(Build { program, isa, grid, folder, heat, outcome })
            }
        };
        if builds.len() == REMEMBERED {
            builds.remove(0);
        }
        builds.push_mut((key, build)).1.clone()
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    #[inline]
    pub fn ready(&self) -> Option<&Native> {
        self.outcome.get()?.as_ref().ok()?.as_ref()
    }

    /// Builds on this thread, unless that has been done.
    pub fn finish(&self) -> Result<(), DeviceError> {
        // `get_or_init` would wait for ever in a fork's child, for a thread that it does not have.
        if self.outcome.get().is_none() {
            let printed = vector_c::print(&self.program, self.isa.vectors(), self.grid).ok();
            let built = printed.map(|it| compiler::build(&it, self.isa, self.folder.clone()));
            self.outcome.set(built.transpose()).ok();
        }
        self.outcome.get().and_then(|it| it.as_ref().err()).cloned().map_or(Ok(()), Err)
    }

    /// Counts time spent in the executor, and starts the build once there has been enough.
    pub fn warm(self: &Arc<Build>, time: Duration) {
        // The process in which a build is under way. One at a time leaves cores for the kernels.
        static BUILDING: AtomicU32 = AtomicU32::new(0);
        let added = time.as_nanos() as u64;
        let heat = self.heat.fetch_add(added, Relaxed).saturating_add(added);
        if heat < HOT.as_nanos() as u64 || self.outcome.get().is_some() {
            return;
        }
        let process = std::process::id();
        if BUILDING.swap(process, Acquire) == process {
            return;
        }
        let build = Arc::clone(self);
        let started = std::thread::Builder::new().name("kiln-build".into()).spawn(move || {
            // Without a compiler that works, the executor goes on.
            catch_unwind(AssertUnwindSafe(|| build.finish())).ok();
            build.outcome.get_or_init(|| Ok(None));
            BUILDING.store(0, Release);
        });
        if started.is_err() {
            BUILDING.store(0, Release);
        }
    }

    /// A build with `count` vectors a batch, whether or not that suits the program.
    #[cfg(test)]
    pub fn with_batches(program: &Arc<Program>, isa: Isa, grid: Grid, count: usize) -> Arc<Build> {
        let printed = vector_c::print_batches(program, isa.vectors(), grid, count).ok();
        let native = printed.map(|it| compiler::build(&[it], isa, None).unwrap());
        let (program, outcome) = (program.clone(), Ok(native).into());
        Arc::new(Build { program, isa, grid, folder: None, heat: 0.into(), outcome })
    }
}

/// Keeps all that is hashed, since two programs must never share a key.
#[derive(Default)]
struct Digest(Vec<u8>);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are hashed afterwards")
    }
}
