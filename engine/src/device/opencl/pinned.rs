//! Host memory that a GPU reaches directly. OpenCL has no call for it, but drivers pin a mapped
//! buffer that was made with `CL_MEM_ALLOC_HOST_PTR`.

use std::ops::Range;
use std::ptr::null_mut;
use std::rc::Rc;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem,
};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use crate::device::staging::{PINNED_BYTES, Staging};

pub struct Pinned {
    queue: Rc<CommandQueue>,
    buffer: Buffer<u8>,
    memory: *mut u8,
}

impl Pinned {
    pub fn new(context: &Context, queue: &Rc<CommandQueue>) -> opencl3::Result<Pinned> {
        let (bytes, mut memory) = (2 * PINNED_BYTES, null_mut());
        // SAFETY: No host memory is given, and the map covers the buffer.
        unsafe {
            let flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
            let buffer = Buffer::create(context, flags, bytes, null_mut())?;
            let access = CL_MAP_READ | CL_MAP_WRITE;
            queue.enqueue_map_buffer(&buffer, CL_BLOCKING, access, 0, bytes, &mut memory, &[])?;
            memory.cast::<u8>().write_bytes(0, bytes);
            Ok(Pinned { queue: Rc::clone(queue), buffer, memory: memory.cast() })
        }
    }

    /// The way to the part of `buffer` that starts at `offset`.
    pub fn route<'a>(&'a mut self, buffer: &'a mut Buffer<u8>, offset: usize) -> Route<'a> {
        Route { pinned: self, buffer, offset, moves: [None, None] }
    }

    /// # Safety
    /// Nothing else may use the half while the result lasts.
    unsafe fn half<'a>(&self, half: usize, bytes: usize) -> &'a mut [u8] {
        // SAFETY: The memory is mapped, and callers ask for no more than a half.
        unsafe { std::slice::from_raw_parts_mut(self.memory.add(half * PINNED_BYTES), bytes) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: This is the map that `new` made.
        unsafe { self.queue.enqueue_unmap_mem_object(self.buffer.get(), self.memory.cast(), &[]) }
            .and_then(|event| event.wait())
            .ok();
    }
}

pub struct Route<'a> {
    pinned: &'a mut Pinned,
    buffer: &'a mut Buffer<u8>,
    offset: usize,
    moves: [Option<Event>; 2],
}

impl Staging for Route<'_> {
    type Error = ClError;

    fn half(&mut self, half: usize) -> &mut [u8] {
        // SAFETY: The half's last move has been waited for.
        unsafe { self.pinned.half(half, PINNED_BYTES) }
    }

    fn start_sending(&mut self, half: usize, range: Range<usize>) -> opencl3::Result<()> {
        let (queue, at) = (&self.pinned.queue, self.offset + range.start);
        // SAFETY: The buffer is large enough, and the half is left alone until the move has ended.
        self.moves[half] = Some(unsafe {
            let bytes = self.pinned.half(half, range.len());
            queue.enqueue_write_buffer(self.buffer, CL_NON_BLOCKING, at, bytes, &[])
        }?);
        queue.flush()
    }

    fn start_fetching(&mut self, half: usize, range: Range<usize>) -> opencl3::Result<()> {
        let (queue, at) = (&self.pinned.queue, self.offset + range.start);
        // SAFETY: As above.
        self.moves[half] = Some(unsafe {
            let bytes = self.pinned.half(half, range.len());
            queue.enqueue_read_buffer(self.buffer, CL_NON_BLOCKING, at, bytes, &[])
        }?);
        queue.flush()
    }

    fn wait(&mut self, half: usize) -> opencl3::Result<()> {
        self.moves[half].take().iter().try_for_each(|event| super::wait(event).map(drop))
    }
}

impl Drop for Route<'_> {
    /// After a failure, the other half may still be moving.
    fn drop(&mut self) {
        self.moves.iter().flatten().for_each(|event| drop(event.wait()));
    }
}
