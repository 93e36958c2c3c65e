//! A driver in another process.
//!
//! Each message is a line of JSON. While it serves a request, the engine may send questions, each
//! of which the driver answers, and `fetch` and `store`, whose bytes follow with no framing.
//!
//! Large arrays go through a *window* of shared memory if the driver can open it. There `fill` has
//! the driver copy a piece in, and `empty` out, and it answers each with one byte.

use std::cell::OnceCell;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;
use std::ptr::NonNull;
use std::time::Instant;

use memmap2::MmapMut;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::messages::{Error, Question};
use super::runtime::{Client, Runtime};
use crate::device::staging::{self, Staging};
use crate::worker::shared;

/// Room for the longest script, however much of it JSON must escape.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// Each half of the window is small enough to stay in the processor's cache.
const HALF_BYTES: usize = 1 << 20;

/// Up to this size, the pipe itself is as quick.
const INLINE_BYTES: usize = 64 << 10;

pub struct Pipe<R, W> {
    from_driver: R,
    to_driver: W,
    /// Set at the first large array.
    window: OnceCell<Option<MmapMut>>,
}

/// The way through the window to an array of the driver's.
struct Route<'a, R, W> {
    pipe: &'a mut Pipe<R, W>,
    address: u64,
}

impl<R: BufRead, W: Write> Route<'_, R, W> {
    fn start(&mut self, verb: &str, half: usize, range: Range<usize>) -> io::Result<()> {
        let address = self.address + range.start as u64;
        self.pipe.send(&json!({ verb: [address, range.len(), half * HALF_BYTES] }))
    }
}

impl<R: BufRead, W: Write> Staging for Route<'_, R, W> {
    type Error = io::Error;

    fn half(&mut self, half: usize) -> &mut [u8] {
        let window = self.pipe.window.get_mut().and_then(Option::as_mut);
        &mut window.expect("a route has a window")[half * HALF_BYTES..][..HALF_BYTES]
    }

    fn start_sending(&mut self, half: usize, range: Range<usize>) -> io::Result<()> {
        self.start("empty", half, range)
    }

    fn start_fetching(&mut self, half: usize, range: Range<usize>) -> io::Result<()> {
        self.start("fill", half, range)
    }

    fn wait(&mut self, _: usize) -> io::Result<()> {
        self.pipe.from_driver.read_exact(&mut [0])
    }
}

fn broken(error: impl ToString) -> Error {
    Error::Link(error.to_string())
}

impl<R: BufRead, W: Write> Pipe<R, W> {
    pub fn new(from_driver: R, to_driver: W) -> Self {
        Pipe { from_driver, to_driver, window: OnceCell::new() }
    }

    /// The route for an array of this size, unless it must go through the pipe.
    fn route(&mut self, address: u64, bytes: usize) -> Result<Option<Route<'_, R, W>>, Error> {
        if bytes <= INLINE_BYTES {
            return Ok(None);
        }
        if self.window.get().is_none() {
            self.window = self.open_window()?.into();
        }
        Ok(matches!(self.window.get(), Some(Some(_))).then_some(Route { pipe: self, address }))
    }

    fn open_window(&mut self) -> Result<Option<MmapMut>, Error> {
        let Ok((offer, mut window)) = shared::offer_to_write(2 * HALF_BYTES) else {
            return Ok(None);
        };
        // A driver on another machine may find some other process under this one's number.
        let proof = RandomState::new().hash_one(()).to_le_bytes();
        window[..proof.len()].copy_from_slice(&proof);
        let path = format!("/proc/{}/fd/{}", std::process::id(), offer.descriptor);
        Ok((self.ask(&Question::Window(&path, &proof))? == true).then_some(window))
    }

    /// The next message, unless the driver has gone.
    pub fn receive(&mut self) -> Option<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.from_driver).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
        line.ends_with(b"\n").then_some(line)
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.to_driver.write_all(&line)
    }
}

// SAFETY: It lends nothing.
unsafe impl<R: BufRead, W: Write> Client for Pipe<R, W> {
    fn lend(&mut self, _: u64, _: usize) -> Option<NonNull<[u8]>> {
        None
    }

    fn fetch(&mut self, address: u64, into: &mut [u8]) -> Result<(), Error> {
        if let Some(mut route) = self.route(address, into.len())? {
            return staging::fetch(&mut route, into).map_err(broken);
        }
        self.send(&json!({ "fetch": [address, into.len()] })).map_err(broken)?;
        self.from_driver.read_exact(into).map_err(broken)
    }

    fn store(&mut self, address: u64, from: &[u8]) -> Result<(), Error> {
        if let Some(mut route) = self.route(address, from.len())? {
            return staging::send(&mut route, from).map_err(broken);
        }
        self.send(&json!({ "store": [address, from.len()] })).map_err(broken)?;
        self.to_driver.write_all(from).map_err(broken)
    }

    fn ask(&mut self, question: &Question<'_>) -> Result<Json, Error> {
        self.send(question).map_err(broken)?;
        let answer = self.receive().ok_or_else(|| broken("the driver has gone"))?;
        let mut answer: Json = serde_json::from_slice(&answer).map_err(broken)?;
        answer.get_mut("done").map(Json::take).ok_or(Error::Raised(()))
    }
}

/// Serves a driver that has started this process for itself, until it goes.
pub fn serve(from_driver: impl BufRead, to_driver: impl Write, runtime: &mut Runtime) {
    let (mut pipe, began) = (Pipe::new(from_driver, to_driver), Instant::now());
    while let Some(request) = pipe.receive() {
        let answer = runtime.answer(&request, &mut pipe, began, &mut drop);
        if pipe.send(&answer).is_err() {
            return;
        }
    }
}
