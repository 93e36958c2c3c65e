//! Owners for the CUDA driver's handles. All work goes to the default stream.

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::rc::Rc;

use cudarc::driver::result::{self as cu, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};

use crate::device::DeviceError;

/// Starts the driver, and gives the newest CUDA that it supports. Nothing if it is not installed.
pub fn start() -> Option<Result<Version, DriverError>> {
    // SAFETY: Loading NVIDIA's driver only runs its initialisers. cudarc's other calls would
    // panic without it.
    unsafe { sys::is_culib_present() }.then(|| {
        cu::init()?;
        let mut version = 0;
        // SAFETY: It writes one integer.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
        Ok(Version(version / 1000, version % 1000 / 10))
    })
}

/// A release of CUDA: major, then minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub i32, pub i32);

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[derive(Clone, Copy)]
pub struct Gpu(sys::CUdevice);

impl Gpu {
    /// The driver must have been started.
    pub fn all() -> Result<Vec<Gpu>, DriverError> {
        (0..cu::device::get_count()?).map(|ordinal| cu::device::get(ordinal).map(Gpu)).collect()
    }

    pub fn name(self) -> Result<String, DriverError> {
        cu::device::get_name(self.0)
    }

    pub fn memory_bytes(self) -> Result<u64, DriverError> {
        // SAFETY: The driver gave out this device.
        unsafe { cu::device::total_mem(self.0) }.map(|bytes| bytes as u64)
    }

    pub fn attribute(self, attribute: CUdevice_attribute) -> Result<u32, DriverError> {
        // SAFETY: The driver gave out this device.
        unsafe { cu::device::get_attribute(self.0, attribute) }.map(|value| value as u32)
    }
}

/// A GPU's primary context, which other CUDA libraries in the process share. Whatever is made in
/// it keeps it alive.
pub struct Context {
    gpu: Gpu,
    handle: sys::CUcontext,
}

impl Context {
    pub fn open(gpu: Gpu) -> Result<Rc<Context>, DeviceError> {
        // SAFETY: The driver gave out this device.
        let handle = unsafe { cu::primary_ctx::retain(gpu.0) }
            .map_err(|error| explain("open the device", error))?;
        Ok(Rc::new(Context { gpu, handle }))
    }

    /// Runs `calls` with this context current. Any other is put back, since other libraries take
    /// the current context for the GPU that their user chose.
    pub fn within<T>(
        &self,
        action: &str,
        calls: impl FnOnce() -> Result<T, DriverError>,
    ) -> Result<T, DeviceError> {
        let outcome = cu::ctx::get_current().and_then(|before| {
            if before == Some(self.handle) {
                return calls();
            }
            // SAFETY: This context is retained, and the other was current a moment ago.
            let enter = |context| unsafe { cu::ctx::set_current(context) };
            let outcome = enter(self.handle).and_then(|()| calls());
            before.map_or(Ok(()), enter).and(outcome)
        });
        outcome.map_err(|error| explain(action, error))
    }

    /// Frees a handle once no queued work can be using it.
    pub fn free(&self, free: impl FnOnce() -> Result<(), DriverError>) {
        // SAFETY: The default stream always exists.
        let idle = || unsafe { cu::stream::synchronize(cu::stream::null()) };
        self.within("run the kernel", || idle().and_then(|()| free())).ok();
    }

    /// Waits for another library's stream.
    pub fn wait_for(&self, stream: u64) -> Result<(), DeviceError> {
        // SAFETY: That library keeps its stream for as long as the array that names it.
        let wait = || unsafe { cu::stream::synchronize(stream as sys::CUstream) };
        self.within("wait for another library's stream", wait)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: Everything that was made in the context has been dropped.
        unsafe { cu::primary_ctx::release(self.gpu.0) }.ok();
    }
}

pub struct Buffer {
    context: Rc<Context>,
    address: sys::CUdeviceptr,
    is_owned: bool,
}

impl Buffer {
    pub fn new(context: &Rc<Context>, bytes: usize) -> Result<Buffer, DeviceError> {
        // SAFETY: The memory is only ever read as plain numbers, so it may hold anything.
        let allocate = || unsafe { cu::malloc_sync(bytes) };
        let address = context.within(&format!("allocate {bytes} bytes"), allocate)?;
        Ok(Buffer { context: Rc::clone(context), address, is_owned: true })
    }

    /// Another library's memory. A kernel that met any but this GPU's would lose the device.
    pub fn foreign(context: &Rc<Context>, address: u64) -> Result<Buffer, DeviceError> {
        let (mut ordinal, attribute) =
            (0, sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
        let owner = context.within("find an array", || {
            // SAFETY: This attribute is one integer.
            let found = unsafe {
                sys::cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address)
            };
            Ok(found.result().and_then(|()| cu::device::get(ordinal)).ok())
        })?;
        match owner {
            Some(gpu) if gpu == context.gpu.0 => {
                Ok(Buffer { context: Rc::clone(context), address, is_owned: false })
            }
            Some(_) => Err(DeviceError::Failed(format!(
                "this array is on another GPU; call `kiln.use(\"cuda:{ordinal}\")`, or move it"
            ))),
            None => Err(DeviceError::Failed(
                "this array is not in CUDA's memory, and may have been freed; pass a live one"
                    .into(),
            )),
        }
    }

    pub fn is_owned(&self) -> bool {
        self.is_owned
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), DeviceError> {
        let address = self.address + offset as u64;
        // SAFETY: The driver checks the device's range, and is done with `bytes` when it returns.
        self.context.within("upload an array", || unsafe { cu::memcpy_htod_sync(address, bytes) })
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<(), DeviceError> {
        let address = self.address + offset as u64;
        // SAFETY: The driver checks the device's range, and is done with `bytes` when it returns.
        self.context.within("download an array", || unsafe { cu::memcpy_dtoh_sync(bytes, address) })
    }

    pub fn clear(&self, bytes: usize) -> Result<(), DeviceError> {
        // SAFETY: The caller has checked the size.
        let clear = || unsafe { cu::memset_d8_async(self.address, 0, bytes, cu::stream::null()) };
        self.context.within("clear an array", clear)
    }

    pub fn copy_to(
        &self,
        start: usize,
        other: &Buffer,
        range: Range<usize>,
    ) -> Result<(), DeviceError> {
        let (to, stream) = (other.address + range.start as u64, cu::stream::null());
        // SAFETY: The caller has checked both sizes.
        let copy = || unsafe {
            cu::memcpy_dtod_async(to, self.address + start as u64, range.len(), stream)
        };
        self.context.within("copy an array", copy)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if !self.is_owned {
            return;
        }
        // SAFETY: This is the memory's only owner.
        self.context.free(|| unsafe { cu::free_sync(self.address) });
    }
}

/// A loaded module and its kernels.
pub struct Program {
    context: Rc<Context>,
    module: sys::CUmodule,
    kernels: Vec<sys::CUfunction>,
}

impl Program {
    /// `image` is what NVRTC made: a CUBIN, or PTX with its final NUL.
    pub fn load(
        context: &Rc<Context>,
        image: &[u8],
        names: &[String],
    ) -> Result<Program, DeviceError> {
        // SAFETY: The image is whole, and says where it ends.
        let load = || unsafe { cu::module::load_data(image.as_ptr().cast()) };
        let module = context.within("load the built kernel", load)?;
        let mut program = Program { context: Rc::clone(context), module, kernels: Vec::new() };
        for name in names {
            let name = CString::new(name.as_str()).map_err(|_| DeviceError::mismatch())?;
            // SAFETY: The module is loaded.
            let find = || unsafe { cu::module::get_function(module, name) };
            program.kernels.push(context.within("find the built kernel", find)?);
        }
        Ok(program)
    }

    /// Queues a kernel. `arguments` has the bits of each of the kernel's parameters.
    pub fn launch(
        &self,
        kernel: usize,
        blocks: [u32; 3],
        threads: [u32; 3],
        arguments: &mut [u64],
    ) -> Result<(), DeviceError> {
        let kernel = *self.kernels.get(kernel).ok_or_else(DeviceError::mismatch)?;
        // CUDA's hosts are little-endian, so a 32-bit parameter is read from the low half.
        let mut pointers: Vec<*mut c_void> =
            arguments.iter_mut().map(|argument| std::ptr::from_mut(argument).cast()).collect();
        let stream = cu::stream::null();
        // SAFETY: The kernel's module is loaded, and each parameter has 8 bytes to be read from.
        self.context.within("run the kernel", || unsafe {
            cu::launch_kernel(kernel, blocks.into(), threads.into(), 0, stream, &mut pointers)
        })
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: This is the module's only owner.
        self.context.free(|| unsafe { cu::module::unload(self.module) });
    }
}

/// The driver's name for an error, such as `CUDA_ERROR_OUT_OF_MEMORY`.
pub fn error_name(error: DriverError) -> String {
    let number = || format!("CUDA error {}", error.0 as u32);
    error.error_name().map_or_else(|_| number(), |name| name.to_string_lossy().into_owned())
}

fn explain(action: &str, error: DriverError) -> DeviceError {
    let name = error_name(error);
    let advice = match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
            "the GPU has not enough free memory, so use smaller arrays or close other programs"
        }
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES | CUresult::CUDA_ERROR_INVALID_VALUE => {
            "use smaller blocks, or fewer variables and local arrays"
        }
        CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU
        | CUresult::CUDA_ERROR_INVALID_IMAGE
        | CUresult::CUDA_ERROR_INVALID_PTX
        | CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION
        | CUresult::CUDA_ERROR_JIT_COMPILER_NOT_FOUND => {
            "update NVIDIA's driver, or install the NVRTC that matches it"
        }
        CUresult::CUDA_ERROR_DEVICE_UNAVAILABLE => {
            "another program has the GPU to itself, so wait for it or choose another device"
        }
        // After most others, such as an illegal address or a timeout, every call fails until the
        // process ends.
        _ => return DeviceError::lost(&format!("CUDA could not {action}: {name}")),
    };
    DeviceError::Failed(format!("CUDA could not {action} ({name}): {advice}"))
}
