//! A driver's kernels, resident arrays and devices, and the requests that use them.

use std::ptr::NonNull;
use std::time::Instant;

use serde_json::{Value as Json, json};

use super::layout::arrange;
use super::marks;
use super::messages::{Error, Invocation, Question, Request};
use super::residents::Residents;
use super::shown::Shown;
use super::variants::{Kernel, Settings};
use crate::array::HostArray;
use crate::device::{Cpu, DeviceInfo, has_loaded_a_driver};
use crate::ir::DType;
use crate::run::Event;
use crate::run::backlog::Backlog;
use crate::run::choose::OpenDevices;
use crate::run::log::Log;

/// A kernel is compiled afresh once this many have been defined after it.
const KEPT_KERNELS: usize = 256;

/// The driver, as the engine sees it while it serves a request.
///
/// # Safety
/// Memory that `lend` gives must stay valid until the request has been answered.
pub unsafe trait Client {
    /// The driver's memory itself, if it is in this process.
    fn lend(&mut self, address: u64, bytes: usize) -> Option<NonNull<[u8]>>;
    fn fetch(&mut self, address: u64, into: &mut [u8]) -> Result<(), Error>;
    fn store(&mut self, address: u64, from: &[u8]) -> Result<(), Error>;
    fn ask(&mut self, question: &Question<'_>) -> Result<Json, Error>;
}

impl dyn Client + '_ {
    /// The driver's array at an aligned `address`, for use during this request: itself if it can be
    /// lent, or else a copy, which is zeros unless it `needs_contents`.
    pub(super) fn take(
        &mut self,
        address: u64,
        dtype: DType,
        shape: Vec<u64>,
        needs_contents: bool,
    ) -> Result<HostArray, Error> {
        let bytes = HostArray::size_in_bytes(dtype, &shape)?;
        if bytes > 0
            && let Some(memory) = self.lend(address, bytes)
        {
            // SAFETY: The memory lasts as long as the request, and callers check that it may be written.
            return Ok(unsafe { HostArray::borrow(dtype, shape, memory) });
        }
        let mut copy = HostArray::zeros(dtype, &shape)?;
        if needs_contents && bytes > 0 {
            self.fetch(address, copy.bytes_mut())?;
        }
        Ok(copy)
    }

    /// Has the driver see what was written to an array from `take`.
    pub(super) fn give_back(&mut self, address: u64, array: &HostArray) -> Result<(), Error> {
        if array.is_borrowed() || array.is_empty() {
            Ok(())
        } else {
            self.store(address, array.bytes())
        }
    }
}

#[derive(Default)]
pub struct Runtime {
    pub(super) devices: OpenDevices,
    pub(super) settings: Settings,
    pub(super) kernels: Vec<Kernel>,
    pub(super) residents: Residents,
    /// What executors for CPU stages are made from.
    pub(super) host: Option<Cpu>,
    pub(super) shown: Option<Shown>,
    /// Between requests. During one, its log has this.
    pub(super) backlog: Backlog,
    pub(super) is_forked: bool,
    pub(super) is_tracing: bool,
}

// SAFETY: Every `Rc` and driver handle in a runtime is reached only through it, so they move
// together. OpenCL and wgpu serve any thread, and the `cuda` device enters its context at each call.
unsafe impl Send for Runtime {}

impl Runtime {
    /// With the choices in `KILN_DEVICE` and `KILN_PRECISION`.
    pub fn from_environment() -> Runtime {
        let set = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let float32 = set("KILN_PRECISION").is_some_and(|value| value == "float32");
        Runtime { settings: Settings { device: set("KILN_DEVICE"), float32 }, ..Runtime::default() }
    }

    /// Drivers for GPUs do not survive a fork, so the child keeps to `cpu`.
    pub fn after_fork(&mut self) {
        if has_loaded_a_driver() {
            std::mem::forget(std::mem::take(&mut self.devices));
            self.backlog = Backlog::default();
            self.residents.forget_devices();
            self.kernels.iter_mut().for_each(|kernel| kernel.variants.retain(|it| it.is_on_cpu()));
            (self.settings.device, self.is_forked) = (Some("cpu".into()), true);
        }
    }

    /// Frees every resident array, and leaves the devices for the next run.
    pub(super) fn into_devices(mut self) -> OpenDevices {
        self.residents.release_all(&mut self.devices);
        self.devices
    }

    /// Runs a kernel, or queues it. Gives the positions of the arguments that it returns.
    pub fn call(
        &mut self,
        invocation: &Invocation,
        client: &mut dyn Client,
    ) -> Result<&[usize], Error> {
        self.logged(None, &mut drop, |this, log| this.run(invocation, client, log))?;
        Ok(&self.kernels[invocation.kernel].variants[0].returned)
    }

    pub(super) fn logged<T>(
        &mut self,
        began: Option<Instant>,
        sink: &mut dyn FnMut(Event),
        work: impl FnOnce(&mut Runtime, &mut Log<'_>) -> T,
    ) -> T {
        let mut log = Log::new(began, sink);
        std::mem::swap(&mut log.backlog, &mut self.backlog);
        let result = work(self, &mut log);
        std::mem::swap(&mut log.backlog, &mut self.backlog);
        result
    }

    /// Serves a request in JSON, and gives its answer. Events count their times from `began`.
    pub fn answer(
        &mut self,
        request: &[u8],
        client: &mut dyn Client,
        began: Instant,
        sink: &mut dyn FnMut(Event),
    ) -> Json {
        let request = serde_json::from_slice(request).map_err(|error| {
            let text = error.to_string();
            Error::Argument(text.rsplit_once(" at line ").map_or(&*text, |it| it.0).to_owned())
        });
        match request.and_then(|request| {
            self.logged(Some(began), sink, |this, log| this.serve(request, client, log))
        }) {
            Ok(value) => json!({ "done": value }),
            Err(error) => json!({ "failed": error }),
        }
    }

    fn serve(
        &mut self,
        request: Request,
        client: &mut dyn Client,
        log: &mut Log<'_>,
    ) -> Result<Json, Error> {
        if let Request::Read(_) | Request::Write(_) | Request::Export { .. } | Request::Wait {} =
            request
        {
            log.wait_on_any(&mut self.devices)?;
        }
        Ok(match request {
            Request::Devices {} if self.is_forked => json!([self.device()?]),
            Request::Devices {} => json!(self.devices.all.list().devices),
            Request::Use { device } => json!(self.choose(device)?),
            Request::Device {} => json!(self.device()?),
            Request::Define(definition) => {
                self.kernels.push(Kernel::new(definition)?);
                // A global that changes before every call defines a new kernel each time.
                self.kernels
                    .iter_mut()
                    .rev()
                    .nth(KEPT_KERNELS)
                    .into_iter()
                    .for_each(Kernel::forget);
                json!(self.kernels.len() - 1)
            }
            Request::Call(invocation) => {
                self.run(&invocation, client, log)?;
                let variant = &self.kernels[invocation.kernel].variants[0];
                let written: Vec<bool> =
                    variant.effects.iter().map(|it| it.writes || it.lends).collect();
                json!({ "returned": variant.returned, "written": written })
            }
            Request::Source { language, invocation } => {
                let kernel = self.kernel(&invocation)?;
                let size_of = |buffer| self.residents.size_of(buffer);
                let (arguments, _) =
                    arrange(&invocation.values, &kernel.definition.names, size_of)?;
                json!(
                    kernel
                        .source(&invocation, &arguments, &self.settings, language)
                        .map_err(Error::Compile)?
                )
            }
            Request::Trace {} => json!(std::mem::replace(&mut self.is_tracing, true)),
            Request::Describe { kernel } => {
                log.finish(&mut self.devices);
                self.describe(kernel)
            }
            Request::Copy(from, copying) => {
                json!(self.residents.copy(from, copying, &mut self.devices)?)
            }
            Request::Mark(mark) => self.mark(mark, log)?,
            Request::Wait {} => marks::reached(log),
            Request::Poll {} => self.poll(log),
            Request::Allocate { bytes } => json!(self.residents.allocate(bytes)?),
            Request::Adopt { address, bytes, stream } => {
                let id = self.device()?.id;
                let buffer =
                    self.devices.get(&id)?.memory().and_then(|it| it.adopt(address, bytes, stream));
                json!(self.residents.adopt(buffer.ok_or_else(|| not_cuda(&id))??, bytes, &id)?)
            }
            Request::Export { buffer } => {
                let id = self.device()?.id;
                let address = self.residents.get(buffer)?.pin(&id, &mut self.devices, log)?;
                json!(address.ok_or_else(|| not_cuda(&id))?)
            }
            Request::Release { buffers } => {
                self.release(buffers);
                Json::Null
            }
            Request::Write(copying) => {
                let id = self.device()?.id;
                json!(self.residents.get(copying.buffer)?.write(
                    copying,
                    &id,
                    &mut self.devices,
                    client,
                    log
                )?)
            }
            Request::Read(copying) => {
                json!(self.residents.get(copying.buffer)?.read(
                    copying,
                    &mut self.devices,
                    client,
                    log
                )?)
            }
        })
    }

    pub(super) fn kernel(&self, invocation: &Invocation) -> Result<&Kernel, Error> {
        let kernel = self.kernels.get(invocation.kernel);
        kernel
            .filter(|kernel| kernel.definition.names.len() == invocation.values.len())
            .ok_or_else(|| Error::Link("a call does not match any kernel".into()))
    }

    /// Frees arrays, and those that have waited, unless the last call has them.
    pub(super) fn release(&mut self, mut buffers: Vec<u64>) {
        if let Some(Shown { last: Some(last), released, .. }) = &mut self.shown {
            buffers.append(released);
            (*released, buffers) = buffers.into_iter().partition(|&buffer| last.uses(buffer));
        }
        buffers.into_iter().for_each(|buffer| self.residents.release(buffer, &mut self.devices));
    }

    fn choose(&mut self, device: Option<String>) -> Result<(), Error> {
        if self.is_forked {
            return match device.as_deref() {
                None | Some("cpu") => Ok(()),
                Some(id) => Err(Error::Device(format!(
                    "`{id}` cannot be used in a process that was forked after GPU drivers had been loaded; start processes with multiprocessing's \"spawn\" method"
                ))),
            };
        }
        let device =
            device.map(|id| self.devices.get(&id).map(|it| it.info().id.clone())).transpose()?;
        if device != self.settings.device {
            self.kernels.iter_mut().for_each(|kernel| kernel.variants.clear());
            self.settings.device = device;
        }
        Ok(())
    }

    pub(super) fn device(&mut self) -> Result<DeviceInfo, Error> {
        let id = self.settings.device.clone().unwrap_or_else(|| {
            self.devices.all.ranked_gpus().into_iter().next().map_or("cpu".into(), |it| it.id)
        });
        Ok(self.devices.get(&id)?.info().clone())
    }
}

fn not_cuda(id: &str) -> Error {
    Error::Argument(format!(
        "only a `cuda` device shares memory with other CUDA libraries, and the device is `{id}`; call `kiln.use(\"cuda\")`, or copy through NumPy"
    ))
}
