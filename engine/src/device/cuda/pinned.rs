//! Page-locked host memory, which the GPU copies by itself while the host fills the next piece.

use std::ops::Range;
use std::rc::Rc;

use cudarc::driver::result as cu;

use super::driver::{Buffer, Context};
use super::events::Event;
use crate::device::DeviceError;
use crate::device::staging::{PINNED_BYTES, Staging};

pub struct Pinned {
    context: Rc<Context>,
    memory: *mut u8,
    /// The end of each half's latest move.
    moves: [Event; 2],
}

impl Pinned {
    pub fn new(context: &Rc<Context>) -> Result<Pinned, DeviceError> {
        let moves = [Event::new(context)?, Event::new(context)?];
        // SAFETY: The memory is given a value before anything reads it.
        let memory = context.within("pin memory", || unsafe {
            let memory = cu::malloc_host(2 * PINNED_BYTES, 0)?.cast::<u8>();
            memory.write_bytes(0, 2 * PINNED_BYTES);
            Ok(memory)
        })?;
        Ok(Pinned { context: Rc::clone(context), memory, moves })
    }

    /// The way to the part of `buffer` that starts at `offset`.
    pub fn route(&mut self, buffer: &Buffer, offset: usize) -> Route<'_> {
        Route { pinned: self, address: buffer.address() + offset as u64 }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: This is the memory's only owner.
        self.context.free(|| unsafe { cu::free_host(self.memory.cast()) });
    }
}

pub struct Route<'a> {
    pinned: &'a mut Pinned,
    address: u64,
}

impl Staging for Route<'_> {
    type Error = DeviceError;

    fn half(&mut self, half: usize) -> &mut [u8] {
        // SAFETY: The memory has two halves, and this one's last move has been waited for.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.pinned.memory.add(half * PINNED_BYTES),
                PINNED_BYTES,
            )
        }
    }

    fn start_sending(&mut self, half: usize, range: Range<usize>) -> Result<(), DeviceError> {
        let (context, to) = (Rc::clone(&self.pinned.context), self.address + range.start as u64);
        let bytes = &self.half(half)[..range.len()];
        // SAFETY: The buffer is large enough, and the half is left alone until the move has ended.
        let start = || unsafe { cu::memcpy_htod_async(to, bytes, cu::stream::null()) };
        context.within("upload an array", start)?;
        self.pinned.moves[half].record()
    }

    fn start_fetching(&mut self, half: usize, range: Range<usize>) -> Result<(), DeviceError> {
        let (context, from) = (Rc::clone(&self.pinned.context), self.address + range.start as u64);
        let bytes = &mut self.half(half)[..range.len()];
        // SAFETY: As above.
        let start = || unsafe { cu::memcpy_dtoh_async(bytes, from, cu::stream::null()) };
        context.within("download an array", start)?;
        self.pinned.moves[half].record()
    }

    fn wait(&mut self, half: usize) -> Result<(), DeviceError> {
        self.pinned.moves[half].wait()
    }
}
