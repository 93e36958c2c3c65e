//! NVRTC, CUDA's compiler as a library.
//!
//! cudarc's bindings load it only by name, and only in one major version. Kiln must load it from a
//! Python environment, and choose between CUDA 12's and 13's.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fmt;
use std::path::Path;
use std::ptr::{null, null_mut};

use libloading::Library;

use super::driver::Version;
use super::search::builtins_file;
use crate::device::DeviceError;
use crate::device::cache::Artifact;

type Status = c_int;
type Handle = *mut c_void;
type Strings = *const *const c_char;

/// The pair of functions that give the size of one of a build's products, and its bytes.
#[derive(Clone, Copy)]
struct Product {
    size: unsafe extern "C" fn(Handle, *mut usize) -> Status,
    bytes: unsafe extern "C" fn(Handle, *mut c_char) -> Status,
}

impl Product {
    /// # Safety
    /// `program` must be alive, and from the same library.
    unsafe fn of(self, program: Handle) -> Option<Vec<u8>> {
        let mut size = 0;
        // SAFETY: The caller vouches for the program.
        (unsafe { (self.size)(program, &mut size) } == 0).then_some(())?;
        let mut bytes = vec![0_u8; size];
        // SAFETY: There is as much room as NVRTC asked for.
        (unsafe { (self.bytes)(program, bytes.as_mut_ptr().cast()) } == 0).then_some(bytes)
    }
}

/// One loaded NVRTC. It stays loaded until the process ends.
pub struct Nvrtc {
    version: Version,
    /// The compute capabilities that it builds for, such as 86 for 8.6.
    architectures: Vec<u32>,
    create: unsafe extern "C" fn(
        *mut Handle,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> Status,
    compile: unsafe extern "C" fn(Handle, c_int, Strings) -> Status,
    destroy: unsafe extern "C" fn(*mut Handle) -> Status,
    describe: unsafe extern "C" fn(Status) -> *const c_char,
    log: Product,
    cubin: Product,
    ptx: Product,
}

impl Nvrtc {
    /// Nothing if the file is not a whole NVRTC for this machine.
    pub fn load(path: &Path) -> Option<Nvrtc> {
        /// # Safety
        /// `F` must be the function's type, and the library must outlive its use.
        unsafe fn function<F: Copy>(library: &Library, name: &str) -> Option<F> {
            // SAFETY: The caller vouches for the type.
            unsafe { library.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
        }
        type Query = unsafe extern "C" fn(*mut c_int) -> Status;
        type VersionQuery = unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status;

        // SAFETY: The file is one that the user installed as NVRTC, and it is never unloaded. The
        // types are those in `nvrtc.h`, and each query is given the room that it fills.
        unsafe {
            let library = &*Box::leak(Box::new(Library::new(path).ok()?));
            let (mut version, mut count) = (Version(0, 0), 0);
            function::<VersionQuery>(library, "nvrtcVersion")?(&mut version.0, &mut version.1);
            function::<Query>(library, "nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0_u32; usize::try_from(count).ok()?];
            function::<Query>(library, "nvrtcGetSupportedArchs")?(
                architectures.as_mut_ptr().cast(),
            );
            // NVRTC asks for its builtins by name, which finds them only if they are loaded already
            // or lie on the system's path.
            std::mem::forget(Library::new(path.with_file_name(builtins_file(version))));
            let product = |name: &str| {
                let size = function(library, &format!("nvrtcGet{name}Size"))?;
                Some(Product { size, bytes: function(library, &format!("nvrtcGet{name}"))? })
            };
            Some(Nvrtc {
                version,
                architectures,
                create: function(library, "nvrtcCreateProgram")?,
                compile: function(library, "nvrtcCompileProgram")?,
                destroy: function(library, "nvrtcDestroyProgram")?,
                describe: function(library, "nvrtcGetErrorString")?,
                log: product("ProgramLog")?,
                cubin: product("CUBIN")?,
                ptx: product("PTX")?,
            })
        }
    }
}

/// What to build, and for which compute capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Output {
    /// Machine code, which any driver of the same major version or a later one loads.
    Cubin(u32),
    /// For a GPU that is newer than NVRTC. Only a driver as new as NVRTC can finish it.
    Ptx(u32),
}

impl Output {
    fn choose(nvrtc: Version, known: &[u32], driver: Version, gpu: u32) -> Option<Output> {
        if known.contains(&gpu) {
            return (nvrtc.0 <= driver.0).then_some(Output::Cubin(gpu));
        }
        let nearest = known.iter().copied().filter(|&architecture| architecture < gpu).max();
        nearest.filter(|_| nvrtc <= driver).map(Output::Ptx)
    }
}

/// An NVRTC, set to build for one GPU.
#[derive(Clone, Copy)]
pub struct Toolchain {
    nvrtc: &'static Nvrtc,
    output: Output,
}

impl Toolchain {
    /// The first library that makes the GPU's machine code, or else the first that makes PTX.
    pub fn choose(
        libraries: impl Iterator<Item = &'static Nvrtc>,
        driver: Version,
        gpu: u32,
    ) -> Option<Toolchain> {
        let mut fallback = None;
        for nvrtc in libraries {
            match Output::choose(nvrtc.version, &nvrtc.architectures, driver, gpu) {
                Some(output @ Output::Cubin(_)) => return Some(Toolchain { nvrtc, output }),
                output => fallback = fallback.or(output.map(|output| Toolchain { nvrtc, output })),
            }
        }
        fallback
    }

    /// By default NVRTC keeps subnormal numbers, and rounds division and square roots correctly.
    pub fn options(&self, fast_math: bool) -> Vec<String> {
        let mut options = match self.output {
            // The assembler's report gives each kernel's registers and spills.
            Output::Cubin(gpu) => {
                vec![format!("--gpu-architecture=sm_{gpu}"), "--ptxas-options=-v".into()]
            }
            Output::Ptx(gpu) => vec![format!("--gpu-architecture=compute_{gpu}")],
        };
        options.extend(fast_math.then(|| "--use_fast_math".into()));
        options
    }

    pub fn compile(&self, source: &str, options: &[String]) -> Result<Artifact, DeviceError> {
        let nvrtc = self.nvrtc;
        let c_string = |text: &str| CString::new(text).map_err(|_| DeviceError::mismatch());
        let source = c_string(source)?;
        let options = options.iter().map(|it| c_string(it)).collect::<Result<Vec<_>, _>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let product = if let Output::Cubin(_) = self.output { nvrtc.cubin } else { nvrtc.ptx };

        let (mut program, name, mut log, mut binary) = (null_mut(), c"kernel.cu", None, None);
        // SAFETY: The strings outlive the calls, the program is used only while it exists, and
        // every status has a description.
        let status = unsafe {
            let mut status =
                (nvrtc.create)(&mut program, source.as_ptr(), name.as_ptr(), 0, null(), null());
            if status == 0 {
                status = (nvrtc.compile)(program, options.len() as c_int, options.as_ptr());
                log = nvrtc.log.of(program);
                binary = if status == 0 { product.of(program) } else { None };
                (nvrtc.destroy)(&mut program);
            }
            CStr::from_ptr((nvrtc.describe)(status)).to_string_lossy()
        };
        let log = String::from_utf8_lossy(&log.unwrap_or_default()).replace('\0', "");
        match binary.filter(|binary| !binary.is_empty()) {
            Some(binary) => Ok(Artifact { binary, log: log.trim().into() }),
            None => Err(DeviceError::Build { log: format!("{status}\n{}", log.trim()) }),
        }
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.output {
            Output::Cubin(gpu) => write!(f, "NVRTC {} for sm_{gpu}", self.nvrtc.version),
            Output::Ptx(gpu) => write!(f, "NVRTC {} for compute_{gpu}", self.nvrtc.version),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::search::libraries;
    use super::*;

    #[test]
    fn the_output_is_one_that_the_driver_and_the_gpu_can_take() {
        let (twelve, thirteen) =
            ((Version(12, 4), &[60, 75, 90][..]), (Version(13, 0), &[75, 120][..]));
        for ((nvrtc, known), driver, gpu, expected) in [
            (twelve, Version(12, 0), 75, Some(Output::Cubin(75))),
            (twelve, Version(13, 0), 60, Some(Output::Cubin(60))),
            (twelve, Version(12, 8), 120, Some(Output::Ptx(90))),
            (twelve, Version(12, 2), 120, None),
            (thirteen, Version(12, 8), 75, None),
            (thirteen, Version(13, 0), 60, None),
        ] {
            assert_eq!(Output::choose(nvrtc, known, driver, gpu), expected, "{nvrtc} for {gpu}");
        }
    }

    #[test]
    fn nvrtc_refuses_bad_source_in_its_own_words() {
        let toolchain = Toolchain::choose(libraries(), Version(13, 0), 86)
            .expect("NVRTC is installed in the Python that KILN_PYTHON names");
        match toolchain
            .compile("__global__ void f(int *x) { *x = misspelt; }", &toolchain.options(true))
        {
            Err(DeviceError::Build { log }) => assert!(log.contains("\"misspelt\""), "{log}"),
            _ => panic!("NVRTC gave no build log"),
        }
    }
}
