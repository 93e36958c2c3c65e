//! Memory that a worker shares with the process that started it, or with a driver.
//!
//! It has no name in any file system, so the system frees it when the last process that holds it
//! ends, however that happens. Where there is no such memory, arrays go through the pipe.

use std::fs::File;
use std::io;

use memmap2::MmapMut;

/// Bytes that the client can open until this is dropped.
pub struct Offer {
    pub descriptor: i32,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "nothing is offered there"))]
    memory: File,
}

#[cfg(target_os = "linux")]
const SEALS: i32 = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_WRITE;

#[cfg(target_os = "linux")]
fn make(fill: impl FnOnce(&mut File) -> io::Result<()>, seals: i32) -> io::Result<Offer> {
    use std::os::fd::FromRawFd;

    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string.
    let descriptor = checked(unsafe { libc::memfd_create(c"kiln-array".as_ptr(), flags) })?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut memory = unsafe { File::from_raw_fd(descriptor) };
    fill(&mut memory)?;
    // SAFETY: the descriptor is open, and this command takes an integer.
    checked(unsafe { libc::fcntl(descriptor, libc::F_ADD_SEALS, seals) })?;
    Ok(Offer { descriptor, memory })
}

#[cfg(target_os = "linux")]
pub fn offer(bytes: &[u8]) -> io::Result<Offer> {
    make(|memory| io::Write::write_all(memory, bytes), SEALS)
}

/// Memory that both sides may write, each in its turn.
#[cfg(target_os = "linux")]
pub fn offer_to_write(bytes: usize) -> io::Result<(Offer, MmapMut)> {
    let offer = make(|memory| memory.set_len(bytes as u64), SEALS & !libc::F_SEAL_WRITE)?;
    // SAFETY: the seals fix its size, and any bytes that the other side writes are valid.
    unsafe { MmapMut::map_mut(&offer.memory) }.map(|map| (offer, map))
}

/// Maps what the process `worker` has offered. Writes to the map stay in this process.
#[cfg(target_os = "linux")]
pub fn accept(worker: u32, descriptor: i32) -> io::Result<MmapMut> {
    use std::os::fd::AsRawFd;

    let memory = File::open(format!("/proc/{worker}/fd/{descriptor}"))?;
    // SAFETY: the descriptor is open, and this command takes no argument.
    if checked(unsafe { libc::fcntl(memory.as_raw_fd(), libc::F_GET_SEALS) })? & SEALS != SEALS {
        return Err(io::Error::other("the shared memory is not sealed"));
    }
    // SAFETY: the seals stop every process from changing the memory or its size.
    unsafe { memmap2::MmapOptions::new().map_copy(&memory) }
}

#[cfg(target_os = "linux")]
fn checked(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

#[cfg(not(target_os = "linux"))]
pub fn offer(_bytes: &[u8]) -> io::Result<Offer> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
pub fn offer_to_write(_bytes: usize) -> io::Result<(Offer, MmapMut)> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
pub fn accept(_worker: u32, _descriptor: i32) -> io::Result<MmapMut> {
    Err(io::ErrorKind::Unsupported.into())
}
