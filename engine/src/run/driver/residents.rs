//! Arrays that stay with the engine between calls, on whichever device last used them.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::messages::{Copying, Error};
use super::runtime::Client;
use crate::array::HostArray;
use crate::device::{BufferId, DeviceMemory, Elapsed};
use crate::ir::DType;
use crate::run::choose::OpenDevices;
use crate::run::log::Log;
use crate::run::memory::{Copies, Slot};
use crate::run::{Direction, Event, Transfer};

/// What a resident array is called in events, since it has no name outside a call.
const NAME: &str = "device array";

pub struct Resident {
    /// Its bytes on the host. The system gives them no memory until they are touched.
    host: HostArray,
    pub copies: Copies,
    /// The device that `copies.buffer` is on.
    device: String,
    /// Whether another library has its address, and may use it at any time.
    is_pinned: bool,
}

#[derive(Default)]
pub struct Residents {
    arrays: FxHashMap<u64, Resident>,
}

fn gone() -> Error {
    Error::Device("this device array belongs to the process that this one was forked from, or to the call that is waiting for this one; make it again".into())
}

impl Residents {
    pub fn allocate(&mut self, bytes: usize) -> Result<u64, Error> {
        let host = HostArray::zeros(DType::U8, &[bytes as u64])?;
        // No two runtimes of a process share an id, so neither can mistake the other's array.
        static MADE: AtomicU64 = AtomicU64::new(0);
        let id = MADE.fetch_add(1, Ordering::Relaxed);
        let resident =
            Resident { host, copies: Copies::ZEROS, device: String::new(), is_pinned: false };
        self.arrays.insert(id, resident);
        Ok(id)
    }

    pub fn adopt(&mut self, buffer: BufferId, bytes: usize, device: &str) -> Result<u64, Error> {
        let id = self.allocate(bytes)?;
        let resident = self.get(id)?;
        resident.copies = Copies::on_device(buffer);
        (resident.device, resident.is_pinned) = (device.to_owned(), true);
        Ok(id)
    }

    pub fn get(&mut self, id: u64) -> Result<&mut Resident, Error> {
        self.arrays.get_mut(&id).ok_or_else(gone)
    }

    pub fn size_of(&self, id: u64) -> Result<usize, Error> {
        self.arrays.get(&id).map(|it| it.host.len()).ok_or_else(gone)
    }

    /// Has a device copy between two of its own arrays. Says whether it could.
    pub fn copy(
        &mut self,
        from: u64,
        copying: Copying,
        devices: &mut OpenDevices,
    ) -> Result<bool, Error> {
        if from == copying.buffer {
            return Ok(false);
        }
        let [Some(from), Some(to)] = self.arrays.get_disjoint_mut([&from, &copying.buffer]) else {
            return Err(gone());
        };
        let start = from.range(Copying { offset: copying.address as usize, ..copying })?.start;
        let mut range = to.range(copying)?;
        let is_whole = range.len() == to.host.len();
        if range.end == to.host.len() {
            range.end = range.end.next_multiple_of(8);
        }
        let is_ready = to.device == from.device && (is_whole || to.copies.device_is_current)
            || is_whole && to.copies.buffer.is_none();
        let is_in_words = [start, range.start, range.end].iter().all(|it| it.is_multiple_of(8));
        let is_plain =
            is_ready && is_in_words && !range.is_empty() && !from.is_pinned && !to.is_pinned;
        let Some((memory, source)) = from.on_device(devices).filter(|_| is_plain) else {
            return Ok(false);
        };
        let buffer = Slot::argument(NAME, &mut to.host, to.copies).allocate(memory)?;
        (to.copies.buffer, to.device) = (Some(buffer), from.device.clone());
        memory.copy((source, start), buffer, range)?;
        to.copies = Copies::on_device(buffer);
        Ok(true)
    }

    pub fn release(&mut self, id: u64, devices: &mut OpenDevices) {
        self.arrays.remove(&id).iter_mut().for_each(|it| it.free_buffer(devices));
    }

    pub fn release_all(&mut self, devices: &mut OpenDevices) {
        self.arrays.drain().for_each(|(_, mut resident)| resident.free_buffer(devices));
    }

    /// Keeps what the host holds, and never touches a device again.
    pub fn forget_devices(&mut self) {
        self.arrays.retain(|_, it| it.copies.host_is_current && !it.is_pinned);
        self.arrays.values_mut().for_each(|it| it.copies = Copies::ON_HOST);
    }
}

impl Resident {
    /// Its memory on the host, as an array of another type.
    ///
    /// # Safety
    /// The result must not outlive this, nor be used while this is.
    pub unsafe fn view(&mut self, dtype: DType, shape: Vec<u64>) -> HostArray {
        let bytes = shape.iter().product::<u64>() as usize * dtype.size();
        let memory = NonNull::from(&mut self.host.bytes_mut()[..bytes]);
        // SAFETY: The host's copy is aligned for every type, and the caller sees to the rest.
        unsafe { HostArray::borrow(dtype, shape, memory) }
    }

    fn free_buffer(&mut self, devices: &mut OpenDevices) {
        if let Some((buffer, memory)) =
            self.copies.buffer.take().zip(devices.memory_of(&self.device))
        {
            memory.release(buffer);
        }
        self.copies = Copies { is_zeros: self.copies.is_zeros, ..Copies::ON_HOST };
    }

    pub fn bring(
        &mut self,
        direction: Direction,
        reason: &str,
        devices: &mut OpenDevices,
        log: &mut Log<'_>,
    ) -> Result<(), Error> {
        if log.backlog.device() != Some(&self.device) && devices.memory_of(&self.device).is_some() {
            log.wait_on_any(devices)?;
        }
        let Some(memory) = devices.memory_of(&self.device) else { return Ok(()) };
        let mut slot = Slot::argument(NAME, &mut self.host, self.copies);
        let outcome = slot.bring(direction, memory, || reason.into(), log);
        self.copies = slot.copies;
        Ok(outcome?)
    }

    /// Readies it for a kernel on `device`, by leaving any other. `settle` must follow the kernel.
    pub fn move_to(
        &mut self,
        device: &str,
        devices: &mut OpenDevices,
        log: &mut Log<'_>,
    ) -> Result<(), Error> {
        if self.is_pinned {
            self.copies.host_is_current = false;
        }
        if self.device == device {
            return Ok(());
        }
        if self.is_pinned {
            return Err(Error::Argument(format!(
                "this array is shared with another library on `{}`, and the kernel runs on `{device}`; pass a copy, or choose that device",
                self.device
            )));
        }
        self.bring(Direction::Download, "another device needs it", devices, log)?;
        self.free_buffer(devices);
        device.clone_into(&mut self.device);
        Ok(())
    }

    /// Gives another library what the call has written. It may use any stream, or free the memory.
    pub fn settle(&mut self, devices: &mut OpenDevices, log: &mut Log<'_>) -> Result<(), Error> {
        if self.is_pinned {
            log.wait_on_any(devices)?;
            self.bring(Direction::Upload, "another library uses it", devices, log)
        } else {
            Ok(())
        }
    }

    /// Its address on `device`, where it stays from now on.
    pub fn pin(
        &mut self,
        device: &str,
        devices: &mut OpenDevices,
        log: &mut Log<'_>,
    ) -> Result<Option<u64>, Error> {
        self.move_to(device, devices, log)?;
        // Zeros that the device made for itself would only be queued, and the other library would not wait.
        self.copies.is_zeros = false;
        self.bring(Direction::Upload, "another library uses it", devices, log)?;
        let address = self.on_device(devices).and_then(|(memory, buffer)| memory.address(buffer));
        self.is_pinned = address.is_some();
        Ok(address)
    }

    fn on_device<'a>(
        &self,
        devices: &'a mut OpenDevices,
    ) -> Option<(&'a mut dyn DeviceMemory, BufferId)> {
        devices
            .memory_of(&self.device)
            .zip(self.copies.buffer)
            .filter(|_| self.copies.device_is_current)
    }

    fn range(&self, copying: Copying) -> Result<std::ops::Range<usize>, Error> {
        let end = copying.offset.checked_add(copying.bytes).filter(|&end| end <= self.host.len());
        end.map(|end| copying.offset..end)
            .ok_or_else(|| Error::Argument("a copy is outside its device array".into()))
    }

    /// Copies from the driver. What replaces the whole array goes straight to `device`.
    pub fn write(
        &mut self,
        copying: Copying,
        device: &str,
        devices: &mut OpenDevices,
        client: &mut dyn Client,
        log: &mut Log<'_>,
    ) -> Result<(), Error> {
        let range = self.range(copying)?;
        self.copies.is_zeros = false;
        if range.len() == self.host.len() && !self.is_pinned {
            if self.device != device {
                self.free_buffer(devices);
                device.clone_into(&mut self.device);
            }
            if let Some(memory) = devices.memory_of(device) {
                let buffer = Slot::argument(NAME, &mut self.host, self.copies).allocate(memory)?;
                (self.copies.buffer, self.copies.device_is_current) = (Some(buffer), true);
            }
        }
        let Some((memory, buffer)) = self.on_device(devices) else {
            return client.fetch(copying.address, &mut self.host.bytes_mut()[range]);
        };
        self.copies.host_is_current = false;
        let source = client.take(copying.address, DType::U8, vec![copying.bytes as u64], true)?;
        let start = log.now();
        let elapsed = memory.write(buffer, range.start, source.bytes())?;
        log.send(transferred(start, elapsed, Direction::Upload, copying));
        Ok(())
    }

    pub fn read(
        &mut self,
        copying: Copying,
        devices: &mut OpenDevices,
        client: &mut dyn Client,
        log: &mut Log<'_>,
    ) -> Result<(), Error> {
        let range = self.range(copying)?;
        let is_stale = self.is_pinned || !self.copies.host_is_current;
        let Some((memory, buffer)) = self.on_device(devices).filter(|_| is_stale) else {
            return client.store(copying.address, &self.host.bytes()[range]);
        };
        let mut target =
            client.take(copying.address, DType::U8, vec![copying.bytes as u64], false)?;
        let start = log.now();
        let elapsed = memory.read(buffer, range.start, target.bytes_mut())?;
        log.send(transferred(start, elapsed, Direction::Download, copying));
        client.give_back(copying.address, &target)
    }
}

fn transferred(
    start: std::time::Duration,
    elapsed: Elapsed,
    direction: Direction,
    copying: Copying,
) -> Event {
    let (array, reason) = (NAME.into(), "the script copies it".into());
    Event::Transferred {
        start,
        elapsed,
        transfer: Transfer { array, direction, bytes: copying.bytes as u64, reason },
    }
}
