//! Keeps released device buffers for the next run, which usually wants the same sizes.

use std::ops::Range;

use super::{BufferId, DeviceError};

/// The most bytes, and the most buffers, that wait for reuse.
const IDLE_BYTES: usize = 1 << 30;
const IDLE_BUFFERS: usize = 64;

pub struct Pool<B> {
    /// Each buffer in use with its size, at its id.
    used: Vec<Option<(usize, B)>>,
    /// From the least recently released.
    idle: Vec<(usize, B)>,
}

impl<B> Pool<B> {
    pub fn new() -> Self {
        Pool { used: Vec::new(), idle: Vec::new() }
    }

    /// A buffer of exactly `bytes`, which `create` makes if none waits.
    pub fn allocate(
        &mut self,
        bytes: usize,
        create: impl Fn() -> Result<B, DeviceError>,
    ) -> Result<BufferId, DeviceError> {
        let buffer = match self.idle.iter().rposition(|(size, _)| *size == bytes) {
            Some(at) => self.idle.remove(at).1,
            None => {
                // Drivers may take memory only at first use, too late to make room for it then.
                self.trim(IDLE_BYTES.saturating_sub(bytes));
                create().or_else(|_| {
                    self.idle.clear();
                    create()
                })?
            }
        };
        Ok(self.insert(bytes, buffer))
    }

    pub fn insert(&mut self, bytes: usize, buffer: B) -> BufferId {
        let id = self.used.iter().position(Option::is_none).unwrap_or(self.used.len());
        self.used.resize_with(self.used.len().max(id + 1), || None);
        self.used[id] = Some((bytes, buffer));
        BufferId(id)
    }

    /// Drops a buffer that must not be reused.
    pub fn discard(&mut self, id: BufferId) {
        self.used.get_mut(id.0).and_then(Option::take);
    }

    pub fn release(&mut self, id: BufferId) {
        self.idle.extend(self.used.get_mut(id.0).and_then(Option::take));
        self.trim(IDLE_BYTES);
    }

    /// A buffer in use, which must have at least `bytes`.
    pub fn get(&mut self, id: BufferId, bytes: usize) -> Result<&mut B, DeviceError> {
        match self.used.get_mut(id.0) {
            Some(Some((size, buffer))) if *size >= bytes => Ok(buffer),
            _ => Err(DeviceError::mismatch()),
        }
    }

    /// The two buffers of a copy to `range`.
    pub fn pair(
        &mut self,
        from: (BufferId, usize),
        to: BufferId,
        range: &Range<usize>,
    ) -> Result<(&mut B, &mut B), DeviceError> {
        let (from, end) = (from.0, from.1 + range.len());
        match self.used.get_disjoint_mut([from.0, to.0]) {
            Ok([Some(from), Some(to)]) if from.0 >= end && to.0 >= range.end => {
                Ok((&mut from.1, &mut to.1))
            }
            _ => Err(DeviceError::mismatch()),
        }
    }

    fn trim(&mut self, most_bytes: usize) {
        while self.idle.len() > IDLE_BUFFERS
            || self.idle.iter().map(|(size, _)| size).sum::<usize>() > most_bytes
        {
            self.idle.remove(0);
        }
    }
}
