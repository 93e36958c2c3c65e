//! A wgpu device whose errors come back as values. Left to itself, wgpu panics on them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};

use pollster::block_on;
use wgpu::{Buffer, BufferUsages, ErrorFilter, Features};

use crate::device::DeviceError;

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Why the device can no longer be used.
    lost: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn open(adapter: &wgpu::Adapter) -> Result<Gpu, DeviceError> {
        let wanted = Features::SHADER_F64
            | Features::SHADER_INT64
            | Features::SHADER_INT64_ATOMIC_MIN_MAX
            | Features::SHADER_INT64_ATOMIC_ALL_OPS
            | Features::TIMESTAMP_QUERY
            | Features::PIPELINE_CACHE;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = block_on(adapter.request_device(&descriptor))
            .map_err(|error| failed("open the device", &error))?;
        let lost = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (Arc::clone(&lost), Arc::clone(&lost));
        device.set_device_lost_callback(move |reason, message| {
            on_loss
                .get_or_init(|| if message.is_empty() { format!("{reason:?}") } else { message });
        });
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        Ok(Gpu { device, queue, lost })
    }

    /// Runs `work`, and returns its result with the first error that wgpu raised meanwhile.
    pub fn catch<T>(
        &self,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Option<wgpu::Error>), DeviceError> {
        self.check_present()?;
        let scopes = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
            .map(|filter| self.device.push_error_scope(filter));
        // Waiting for a device that has been lost panics, whatever the scopes.
        let result = catch_unwind(AssertUnwindSafe(work));
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|it| block_on(it.pop())).collect();
        let result = result.map_err(|panic| {
            let message =
                panic.downcast_ref::<String>().map_or("the driver failed", String::as_str);
            lost(self.lost.get_or_init(|| message.into()))
        })?;
        self.check_present()?;
        Ok((result, errors.into_iter().next()))
    }

    /// Runs `work`, and describes any failure as one to do `action`.
    pub fn attempt<T>(
        &self,
        action: &str,
        work: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, DeviceError> {
        match self.catch(work)? {
            (_, Some(wgpu::Error::OutOfMemory { .. })) => Err(DeviceError::Failed(format!(
                "wgpu could not {action}: there is not enough memory, so use smaller arrays"
            ))),
            (_, Some(error)) => Err(failed(action, &error)),
            (result, None) => result.map_err(|cause| failed(action, &cause)),
        }
    }

    /// Gives the device up, for a failure that wgpu has not noticed.
    pub fn abandon(&self, cause: &str) {
        self.lost.get_or_init(|| cause.into());
    }

    fn check_present(&self) -> Result<(), DeviceError> {
        self.lost.get().map_or(Ok(()), |cause| Err(lost(cause)))
    }

    pub fn buffer(&self, bytes: usize, usage: BufferUsages) -> Buffer {
        let size = bytes as u64;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    /// Submits what `record` records, and describes any failure as one to do `action`.
    pub fn queue(
        &self,
        action: &str,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<(), DeviceError> {
        self.attempt(action, || {
            self.submit(record);
            Ok(())
        })
    }

    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    pub fn wait(&self) -> Result<(), String> {
        self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop).map_err(|it| it.to_string())
    }

    /// Fills `bytes` from `offset` in `buffer`, by way of `staging`, which the host can map.
    pub fn read(
        &self,
        (buffer, offset): (&Buffer, usize),
        staging: &Buffer,
        bytes: &mut [u8],
    ) -> Result<(), String> {
        let size = bytes.len() as u64;
        self.submit(|it| it.copy_buffer_to_buffer(buffer, offset as u64, staging, 0, size));
        let (sender, mapped) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, ..size, move |result| {
            sender.send(result).ok();
        });
        self.wait()?;
        mapped.try_recv().map_err(|it| it.to_string())?.map_err(|it| it.to_string())?;
        let copied = staging.get_mapped_range(..size).map(|view| bytes.copy_from_slice(&view));
        staging.unmap();
        copied.map_err(|error| error.to_string())
    }
}

fn failed(action: &str, cause: &dyn std::fmt::Display) -> DeviceError {
    let cause = on_one_line(&cause.to_string());
    DeviceError::Failed(format!("wgpu could not {action} ({cause}); choose another device"))
}

fn lost(cause: &str) -> DeviceError {
    DeviceError::lost(&on_one_line(cause))
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
