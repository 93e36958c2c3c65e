//! The `wgpu` devices: Vulkan, Metal and DirectX 12.

mod build;
mod find;
mod gpu;
mod receipt;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferUsages, ComputePass, Features, QuerySet};

use super::cache::{self, BuildCache};
use super::pool::Pool;
use super::{
    BufferId, Built, Code, Device, DeviceError, DeviceInfo, DeviceMemory, Elapsed, Launch,
    MOST_QUEUED, ProgramId, Queue, Stamp, Timing,
};
use crate::ir::Literal;
use build::{Bindings, Build, Pipeline};
use gpu::Gpu;
use receipt::Receipt;

pub use find::find;

/// Transfers go in pieces of this size, so that a large array is never held twice.
const STAGING_BYTES: usize = 16 << 20;

const RUN: &str = "run the kernel";

struct WebGpu {
    info: DeviceInfo,
    gpu: Gpu,
    programs: BuildCache<Vec<Pipeline>>,
    /// For each kernel of the module that was built last.
    bindings: Vec<Bindings>,
    buffers: Pool<Buffer>,
    /// What downloads pass through.
    staging: Buffer,
    /// Two timestamps for each queued pass, and the buffer that they are read through.
    timestamps: Option<(QuerySet, Buffer)>,
    receipt: Option<Receipt>,
    /// How many launches and marks have not been waited for.
    queued: usize,
}

impl WebGpu {
    fn open(
        info: DeviceInfo,
        adapter: &wgpu::Adapter,
        cache_folder: Option<PathBuf>,
    ) -> Result<WebGpu, DeviceError> {
        let gpu = Gpu::open(adapter)?;
        let (staging, timestamps, receipt) = gpu.attempt("open the device", || {
            let timestamps = gpu.device.features().contains(Features::TIMESTAMP_QUERY).then(|| {
                let ty = wgpu::QueryType::Timestamp;
                let descriptor =
                    wgpu::QuerySetDescriptor { label: None, ty, count: 2 * MOST_QUEUED as u32 };
                let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
                (
                    gpu.device.create_query_set(&descriptor),
                    gpu.buffer(size_of::<[u64; 2]>() * MOST_QUEUED, usage),
                )
            });
            let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
            let is_metal = adapter.get_info().backend == wgpu::Backend::Metal;
            Ok((gpu.buffer(STAGING_BYTES, usage), timestamps, is_metal.then(|| Receipt::new(&gpu))))
        })?;
        let (programs, buffers) = (BuildCache::new(cache_folder), Pool::new());
        Ok(WebGpu {
            info,
            gpu,
            programs,
            bindings: Vec::new(),
            buffers,
            staging,
            timestamps,
            receipt,
            queued: 0,
        })
    }

    /// Queues a pass between two timestamps.
    fn pass(
        &mut self,
        action: &str,
        record: impl FnOnce(&Gpu, &mut ComputePass<'_>),
    ) -> Result<(), DeviceError> {
        let first = 2 * self.queued as u32;
        let timestamp_writes =
            self.timestamps.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            });
        self.gpu.queue(action, |encoder| {
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            record(&self.gpu, &mut pass);
            self.receipt.iter().for_each(|receipt| receipt.ask(&mut pass));
        })?;
        self.queued += 1;
        Ok(())
    }
}

impl Device for WebGpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn memory(&mut self) -> Option<&mut dyn DeviceMemory> {
        Some(self)
    }

    fn build(&mut self, code: Code<'_>) -> Result<Built, DeviceError> {
        let source = code.source.ok_or_else(DeviceError::mismatch)?;
        self.bindings = Bindings::of_kernels(code.module);
        let key = cache::key(&self.info, &format!("{:?}", self.bindings), &source.text);
        self.programs.build(key, &Build { gpu: &self.gpu, source, bindings: &self.bindings })
    }

    fn launch(
        &mut self,
        program: ProgramId,
        launch: Launch<'_>,
    ) -> Result<Option<Timing>, DeviceError> {
        let pipelines = self.programs.program(program)?;
        let (Pipeline { pipeline, layouts, has_run }, bindings) =
            (pipelines.get_mut(launch.kernel).zip(self.bindings.get(launch.kernel)))
                .ok_or_else(DeviceError::mismatch)?;
        let mut buffers = Vec::new();
        for (memory, &(binding, _)) in launch.arrays.iter().zip(&bindings.buffers) {
            buffers.push((binding, self.buffers.get(memory.buffer()?, 0)?.clone()));
        }
        let (pipeline, layouts) = (pipeline.clone(), layouts.clone());
        let has_scalars = bindings.has_scalars;
        let dispatch = |gpu: &Gpu, pass: &mut ComputePass<'_>, [x, y, z]: [u32; 3]| {
            let scalars = has_scalars.then(|| (0, uniform(gpu, launch.scalars)));
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bind(gpu, &layouts[0], &buffers), &[]);
            pass.set_bind_group(1, &bind(gpu, &layouts[1], scalars.as_slice()), &[]);
            pass.dispatch_workgroups(x, y, z);
        };
        // lavapipe compiles at the first dispatch, even an empty one. That is not kernel time.
        if !std::mem::replace(has_run, true) {
            self.gpu.queue(RUN, |encoder| {
                dispatch(&self.gpu, &mut encoder.begin_compute_pass(&Default::default()), [0; 3]);
            })?;
        }
        self.pass(RUN, |gpu, pass| dispatch(gpu, pass, launch.blocks)).map(|()| None)
    }
}

impl Queue for WebGpu {
    fn has_clock(&self) -> bool {
        self.timestamps.is_some()
    }

    fn mark(&mut self) -> Result<(), DeviceError> {
        self.pass("record an event", |_, _| {})
    }

    fn is_idle(&mut self) -> bool {
        let status = self.gpu.catch(|| self.gpu.device.poll(wgpu::PollType::Poll));
        !matches!(status, Ok((Ok(status), _)) if !status.is_queue_empty())
    }

    fn finish(&mut self) -> Result<Vec<Stamp>, DeviceError> {
        let (gpu, count) = (&self.gpu, std::mem::take(&mut self.queued));
        gpu.attempt(RUN, || {
            gpu.wait()?;
            self.receipt.iter().try_for_each(|receipt| receipt.check(gpu, &self.staging))?;
            let Some((queries, resolved)) = self.timestamps.as_ref().filter(|_| count > 0) else {
                return Ok(vec![None; count]);
            };
            gpu.submit(|it| it.resolve_query_set(queries, 0..2 * count as u32, resolved, 0));
            let mut ticks = vec![[0_u64; 2]; count];
            gpu.read((resolved, 0), &self.staging, bytemuck::cast_slice_mut(&mut ticks))?;
            // In fixed point, since a float64 has too few digits for a clock that counts from boot.
            let period = (f64::from(gpu.queue.get_timestamp_period()) * 2_f64.powi(32)) as u128;
            let time = |ticks| Duration::from_nanos(((u128::from(ticks) * period) >> 32) as u64);
            let stamp = |[start, end]: [u64; 2]| (start > 0).then(|| time(start)..time(end));
            Ok(ticks.into_iter().map(stamp).collect())
        })
    }
}

/// A buffer that holds a kernel's scalars. The wide ones come first, so none needs padding.
fn uniform(gpu: &Gpu, scalars: &[Literal]) -> Buffer {
    let mut bytes = Vec::new();
    for scalar in scalars {
        bytes.extend(&scalar.bits().to_le_bytes()[..scalar.ty().dtype().size()]);
    }
    bytes.resize(bytes.len().next_multiple_of(16), 0);
    let buffer = gpu.buffer(bytes.len(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
    gpu.queue.write_buffer(&buffer, 0, &bytes);
    buffer
}

fn bind(gpu: &Gpu, layout: &BindGroupLayout, buffers: &[(u32, Buffer)]) -> BindGroup {
    let entries = buffers.iter().map(|(binding, buffer)| wgpu::BindGroupEntry {
        binding: *binding,
        resource: buffer.as_entire_binding(),
    });
    let entries = &entries.collect::<Vec<_>>();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}

/// Transfers are timed by the host, whose own copy to or from the staging buffer is part of them.
impl DeviceMemory for WebGpu {
    fn allocate(&mut self, bytes: usize) -> Result<BufferId, DeviceError> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let action = format!("allocate {bytes} bytes");
        self.buffers
            .allocate(bytes, || self.gpu.attempt(&action, || Ok(self.gpu.buffer(bytes, usage))))
    }

    fn release(&mut self, buffer: BufferId) {
        self.buffers.release(buffer);
    }

    fn clear(&mut self, buffer: BufferId, bytes: usize) -> Result<(), DeviceError> {
        let buffer = self.buffers.get(buffer, bytes)?;
        self.gpu.queue("clear an array", |it| it.clear_buffer(buffer, 0, Some(bytes as u64)))
    }

    fn copy(
        &mut self,
        from: (BufferId, usize),
        to: BufferId,
        range: Range<usize>,
    ) -> Result<(), DeviceError> {
        let (start, (from, to)) = (from.1, self.buffers.pair(from, to, &range)?);
        let (offset, bytes) = (range.start as u64, range.len() as u64);
        self.gpu.queue("copy an array", |it| {
            it.copy_buffer_to_buffer(from, start as u64, to, offset, bytes)
        })
    }

    fn upload(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &[u8],
    ) -> Result<Elapsed, DeviceError> {
        let (buffer, start) = (self.buffers.get(buffer, offset + bytes.len())?, Instant::now());
        self.gpu.attempt("upload an array", || {
            bytes.chunks(STAGING_BYTES).enumerate().try_for_each(|(at, piece)| {
                self.gpu.queue.write_buffer(buffer, (offset + at * STAGING_BYTES) as u64, piece);
                self.gpu.submit(|_| {});
                self.gpu.wait()
            })
        })?;
        Ok(Elapsed::since(start))
    }

    fn download(
        &mut self,
        buffer: BufferId,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<Elapsed, DeviceError> {
        let (buffer, start) = (self.buffers.get(buffer, offset + bytes.len())?, Instant::now());
        self.gpu.attempt("download an array", || {
            bytes.chunks_mut(STAGING_BYTES).enumerate().try_for_each(|(at, piece)| {
                self.gpu.read((buffer, offset + at * STAGING_BYTES), &self.staging, piece)
            })
        })?;
        Ok(Elapsed::since(start))
    }
}
