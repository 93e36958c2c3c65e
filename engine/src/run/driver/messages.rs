//! What the Python package and the engine say to each other, as JSON. They are released together,
//! so there is no version.

use serde::{Deserialize, Deserializer, Serialize};

use crate::array::ArrayError;
use crate::device::DeviceError;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{DType, Geometry, Language, Literal, Ty};
use crate::lang::Number;
use crate::run::execute::Failure;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Devices {},
    /// Chooses the device for later calls. With none, the best for each kernel runs it.
    Use {
        device: Option<String>,
    },
    /// The device on which a new array would be put.
    Device {},
    Define(Definition),
    Call(Invocation),
    Source {
        language: Language,
        invocation: Invocation,
    },
    /// From now on, keeps the steps of each kernel's latest call.
    Trace {},
    /// A kernel's latest call: its device, its source in every language, and its steps.
    Describe {
        kernel: usize,
    },
    /// A resident array of zeros.
    Allocate {
        bytes: usize,
    },
    /// A resident array in memory that another library has allocated on the `cuda` device.
    Adopt {
        address: u64,
        bytes: usize,
        /// Where that library may still have work on it.
        stream: Option<u64>,
    },
    /// A resident array's address on the `cuda` device, where it then stays.
    Export {
        buffer: u64,
    },
    Release {
        buffers: Vec<u64>,
    },
    Write(Copying),
    Read(Copying),
    /// Queues a copy from this resident array, in which `address` is an offset. Gives whether the
    /// device could make it.
    Copy(u64, Copying),
    /// Has the device note the time once its queued work is done. The driver numbers its marks.
    /// This and the next two give the marks that have been reached since one of them last did.
    Mark(u64),
    /// Waits for the queued work.
    Wait {},
    /// The same, if that would take no time.
    Poll {},
}

/// A kernel with its helpers and captured values, as a script. The kernel is its last function.
#[derive(Debug, Deserialize)]
pub struct Definition {
    pub text: String,
    /// What each of a call's values is passed as.
    pub names: Vec<String>,
    /// For each line of `text`, the line of the running script that it is, if any.
    pub script_lines: Vec<Option<u32>>,
}

#[derive(Debug, Deserialize)]
pub struct Invocation {
    pub kernel: usize,
    #[serde(deserialize_with = "geometry")]
    pub geometry: Option<Geometry>,
    pub shared_bytes: u32,
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Number(#[serde(deserialize_with = "number")] Number),
    Complex(
        #[serde(deserialize_with = "number")] Number,
        #[serde(deserialize_with = "number")] Number,
    ),
    Tuple(Vec<Value>),
    Array(ArrayRef),
}

/// An array as NumPy describes one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ArrayRef {
    /// The resident array that holds it, unless the driver does.
    pub buffer: Option<u64>,
    /// Where its first element is, in the driver's memory or from the start of `buffer`.
    pub address: u64,
    /// For a complex array, that of each part.
    pub dtype: DType,
    pub is_complex: bool,
    pub shape: Vec<u64>,
    /// In bytes.
    pub strides: Vec<i64>,
    pub is_writable: bool,
}

/// A copy between the driver's memory and part of a resident array.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Copying {
    pub buffer: u64,
    pub offset: usize,
    pub address: u64,
    pub bytes: usize,
}

/// What the engine asks of the driver while it serves a request.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Question<'a> {
    Print(&'a str),
    Warn(&'a Diagnostic),
    /// Asks for the address of this many bytes, which last until the next `Call` has returned.
    Room(usize),
    /// Asks whether the driver can map the shared memory at this path, which starts with these bytes.
    Window(&'a str, &'a [u8]),
    /// Asks for the result of a `cpu.` function, as a [`Value`] or as null.
    Call {
        function: usize,
        span: Span,
        arguments: serde_json::Value,
        stored_as: Option<&'a str>,
        is_used: bool,
    },
}

/// Why a request failed. Spans are in the kernel's definition.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Error {
    Compile(Vec<Diagnostic>),
    /// Its message starts with the name of Python's exception, if there is one for it.
    Fault(Diagnostic),
    /// The same from a thread of this kernel, whose call may have returned long ago.
    Thread(usize, Diagnostic),
    Argument(String),
    Memory(String),
    Device(String),
    /// The driver's own code raised an exception, which the driver still holds.
    Raised(()),
    /// The driver has gone, or has broken the rules of the conversation.
    Link(String),
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Error {
        match error {
            DeviceError::Interrupted => Error::Raised(()),
            error => Error::Device(error.to_string()),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        match failure {
            Failure::Script(error) => Error::Fault(error),
            Failure::Fault { kernel, fault } => Error::Thread(kernel, fault),
            Failure::Device(error) => error.into(),
        }
    }
}

impl From<ArrayError> for Error {
    fn from(error: ArrayError) -> Error {
        match error {
            ArrayError::Rank(_) | ArrayError::WrongSize(_) => Error::Argument(error.to_string()),
            _ => Error::Memory(format!("{error}; use smaller arrays")),
        }
    }
}

impl Error {
    pub(super) fn compile(message: &str) -> Error {
        Error::Compile(vec![Diagnostic::error(Span::NONE, message)])
    }
}

/// JSON has no NaN, so a number comes as its type, its bits and whether it is weak.
fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Number, D::Error> {
    let (ty, bits, weak) = <(Ty, u64, bool)>::deserialize(deserializer)?;
    Ok(Number { value: Literal::from_bits(ty, bits), weak })
}

fn geometry<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Geometry>, D::Error> {
    let sizes = Option::<(Vec<u64>, Vec<u64>)>::deserialize(deserializer)?;
    let geometry = sizes.map(|(threads, blocks)| Geometry::new(&threads, &blocks));
    geometry.transpose().map_err(serde::de::Error::custom)
}
