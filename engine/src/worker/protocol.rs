//! The bytes on a worker's pipes.
//!
//! The worker opens with [`MAGIC`], [`VERSION`] and a [`Hello`]. After that the client sends one
//! [`Request`] and reads [`Reply`]s up to the last one for it. Each message is a frame: its length
//! as four little-endian bytes, then its postcard encoding.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Preview;
use crate::device::DeviceList;
use crate::ir::DType;
use crate::run::{Event, Job};

const MAGIC: [u8; 4] = *b"KILN";

/// Postcard does not describe its data, so this must rise with any change to a type in a message.
const VERSION: u32 = 5;

/// Room for any script's generated source. Large arrays travel outside frames.
const MAX_FRAME_BYTES: usize = 128 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ProtocolError {
    #[error("the pipe closed")]
    Closed,
    #[error("the command wrote something other than a Kiln worker's greeting")]
    NotAWorker,
    #[error(
        "the worker speaks version {0} of the protocol, and this Kiln speaks version {VERSION}"
    )]
    Version(u32),
    #[error("a message of {0} bytes is over the limit of {MAX_FRAME_BYTES}")]
    Oversized(usize),
    #[error("a message is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for ProtocolError {
    fn from(error: io::Error) -> ProtocolError {
        match error.kind() {
            io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => ProtocolError::Closed,
            _ => ProtocolError::Io(error),
        }
    }
}

impl From<postcard::Error> for ProtocolError {
    fn from(error: postcard::Error) -> ProtocolError {
        ProtocolError::Damaged(error.to_string())
    }
}

/// How much of a run's arrays the client wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Results {
    /// Every element, in [`Event::Result`].
    Whole,
    /// A [`Preview`] in place of each [`Event::Result`].
    Previews,
}

#[derive(Serialize, Deserialize)]
pub struct Hello {
    /// A piece of shared memory. A client that can open it can open the arrays too.
    pub probe: Option<i32>,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Devices,
    Run { job: Box<Job>, results: Results, shared_memory: bool },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Devices(DeviceList),
    Event(Event),
    Preview(Preview),
    LargeResult(LargeResult),
    /// Comes just before a run's last event. The process has lost a device, and must be replaced.
    Retiring,
}

/// An [`Event::Result`] whose elements are outside the frame.
#[derive(Serialize, Deserialize)]
pub struct LargeResult {
    pub name: String,
    pub written: bool,
    pub returned: bool,
    pub dtype: DType,
    pub shape: Vec<u64>,
    /// The shared memory that holds the elements until the next request. With none, their bytes
    /// follow this frame.
    pub descriptor: Option<i32>,
}

pub fn greet(pipe: &mut impl Write, hello: &Hello) -> Result<(), ProtocolError> {
    pipe.write_all(&[MAGIC, VERSION.to_le_bytes()].concat())?;
    send(pipe, hello)
}

pub fn await_greeting(pipe: &mut impl Read) -> Result<Hello, ProtocolError> {
    if read_word(pipe)? != MAGIC {
        return Err(ProtocolError::NotAWorker);
    }
    match u32::from_le_bytes(read_word(pipe)?) {
        VERSION => receive(pipe),
        other => Err(ProtocolError::Version(other)),
    }
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> Result<(), ProtocolError> {
    let mut frame = postcard::to_extend(message, vec![0; 4])?;
    let length = within_limit(frame.len() - 4)?;
    frame[..4].copy_from_slice(&(length as u32).to_le_bytes());
    pipe.write_all(&frame)?;
    Ok(pipe.flush()?)
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> Result<T, ProtocolError> {
    let mut frame = vec![0; within_limit(u32::from_le_bytes(read_word(pipe)?) as usize)?];
    pipe.read_exact(&mut frame)?;
    match postcard::take_from_bytes(&frame)? {
        (message, []) => Ok(message),
        _ => Err(ProtocolError::Damaged("it is longer than its contents".into())),
    }
}

fn within_limit(length: usize) -> Result<usize, ProtocolError> {
    if length > MAX_FRAME_BYTES { Err(ProtocolError::Oversized(length)) } else { Ok(length) }
}

fn read_word(pipe: &mut impl Read) -> io::Result<[u8; 4]> {
    let mut word = [0; 4];
    pipe.read_exact(&mut word)?;
    Ok(word)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::array::HostArray;
    use crate::run::Output;

    fn result_frame() -> Vec<u8> {
        let array = Arc::new(HostArray::from_slice(DType::I16, &[1, 3], &[7i16, -8, 9]).unwrap());
        let output = Output { name: "a".into(), array, written: true, returned: false };
        let mut frame = Vec::new();
        send(&mut frame, &Reply::Event(Event::Result(output))).unwrap();
        frame
    }

    #[test]
    fn a_small_array_travels_in_its_frame() {
        let Ok(Reply::Event(Event::Result(output))) = receive(&mut &result_frame()[..]) else {
            panic!("the frame did not hold a result");
        };
        assert_eq!(output.array.shape(), [1, 3]);
        assert_eq!(output.array.as_slice::<i16>(), [7, -8, 9]);
    }

    #[test]
    fn a_damaged_frame_is_an_error_or_a_whole_message() {
        let frame = result_frame();
        for at in 0..frame.len() {
            assert!(matches!(receive::<Reply>(&mut &frame[..at]), Err(ProtocolError::Closed)));
            for byte in [0, 1, 2, 0x7f, 0x80, 0xff] {
                let mut damaged = frame.clone();
                damaged[at] = byte;
                if let Ok(Reply::Event(Event::Result(output))) = receive(&mut &damaged[..]) {
                    assert_eq!(output.array.bytes().len(), 6);
                }
            }
        }
    }

    #[test]
    fn an_oversized_frame_is_refused_before_it_is_read() {
        let refusal = receive::<Request>(&mut &[0xff; 4][..]);
        assert!(matches!(refusal, Err(ProtocolError::Oversized(_))));
    }
}
