//! Knows which side has a current copy of each array, and moves one only when the other needs it.

use super::execute::Failure;
use super::log::Log;
use super::{Direction, Event, Transfer};
use crate::array::HostArray;
use crate::device::{BufferId, DeviceError, DeviceMemory};

/// Where an array's contents are.
#[derive(Clone, Copy, Debug)]
pub struct Copies {
    pub buffer: Option<BufferId>,
    pub host_is_current: bool,
    pub device_is_current: bool,
    /// Whether it is known to be all zeros, which a device can make for itself.
    pub is_zeros: bool,
}

impl Copies {
    pub const ON_HOST: Copies =
        Copies { buffer: None, host_is_current: true, device_is_current: false, is_zeros: false };
    pub const ZEROS: Copies = Copies { is_zeros: true, ..Copies::ON_HOST };

    pub fn on_device(buffer: BufferId) -> Copies {
        Copies {
            buffer: Some(buffer),
            host_is_current: false,
            device_is_current: true,
            is_zeros: false,
        }
    }
}

enum Held<'a> {
    Argument(&'a mut HostArray),
    Own(HostArray),
}

/// One global array of a run.
pub struct Slot<'a> {
    name: &'a str,
    held: Held<'a>,
    pub copies: Copies,
    /// Whether its transfers are shown. Those of Kiln's own records are not.
    is_shown: bool,
}

impl<'a> Slot<'a> {
    pub fn argument(name: &'a str, array: &'a mut HostArray, copies: Copies) -> Slot<'a> {
        Slot { name, held: Held::Argument(array), copies, is_shown: true }
    }

    /// `array` must be zeros.
    pub fn own(name: &'a str, array: HostArray, is_shown: bool) -> Slot<'a> {
        Slot { name, held: Held::Own(array), copies: Copies::ZEROS, is_shown }
    }

    pub fn host(&mut self) -> &mut HostArray {
        match &mut self.held {
            Held::Argument(array) => array,
            Held::Own(array) => array,
        }
    }

    pub fn clear(&mut self) {
        self.host().bytes_mut().fill(0);
        self.note_written(false);
        self.copies.is_zeros = true;
    }

    pub fn note_written(&mut self, on_device: bool) {
        (self.copies.host_is_current, self.copies.device_is_current) = (!on_device, on_device);
        self.copies.is_zeros = false;
    }

    /// Whether the copy on the far side of `direction` is current.
    pub fn has_arrived(&self, direction: Direction) -> bool {
        match direction {
            Direction::Upload => self.copies.device_is_current,
            Direction::Download => self.copies.host_is_current,
        }
    }

    fn transfer(&mut self, direction: Direction, reason: String) -> Transfer {
        let bytes = self.host().bytes().len() as u64;
        Transfer { array: self.name.to_owned(), direction, bytes, reason }
    }

    pub fn note_saved(&mut self, direction: Direction, reason: String, log: &mut Log<'_>) {
        if self.is_shown {
            log.send(Event::TransferSaved {
                start: log.now(),
                transfer: self.transfer(direction, reason),
            });
        }
    }

    fn buffer_bytes(&mut self) -> usize {
        self.host().bytes().len().max(1).next_multiple_of(8)
    }

    /// The array's buffer on the device, which may hold anything.
    pub fn allocate(&mut self, memory: &mut dyn DeviceMemory) -> Result<BufferId, DeviceError> {
        let bytes = self.buffer_bytes();
        let buffer = self.copies.buffer.map_or_else(|| memory.allocate(bytes), Ok)?;
        Ok(*self.copies.buffer.insert(buffer))
    }

    /// Makes the copy on the far side of `direction` current, if it is not.
    pub fn bring(
        &mut self,
        direction: Direction,
        memory: &mut dyn DeviceMemory,
        reason: impl FnOnce() -> String,
        log: &mut Log<'_>,
    ) -> Result<(), Failure> {
        if self.has_arrived(direction) {
            return Ok(());
        }
        let buffer = self.allocate(memory)?;
        if direction == Direction::Upload && self.copies.is_zeros {
            memory.clear(buffer, self.buffer_bytes())?;
            self.copies.device_is_current = true;
            return Ok(());
        }
        log.wait(memory)?;
        let start = log.now();
        // Padding spares most devices a second transfer, but another library's buffer has none.
        let host = self.host();
        let bytes =
            if memory.moves_single_bytes() { host.bytes_mut() } else { host.padded_bytes_mut() };
        let elapsed = match direction {
            Direction::Upload => memory.write(buffer, 0, bytes)?,
            Direction::Download => memory.read(buffer, 0, bytes)?,
        };
        (self.copies.host_is_current, self.copies.device_is_current) = (true, true);
        if self.is_shown {
            log.send(Event::Transferred {
                start,
                elapsed,
                transfer: self.transfer(direction, reason()),
            });
        }
        Ok(())
    }
}
