//! How faults and printed values get from a kernel to the host.
//!
//! Each has a global array of `U32` words that starts as zeros, so a device treats them like any
//! other array.

use super::{FormatSpec, Id, Ty};
use crate::diagnostic::Span;

pub type FaultId = Id<Fault>;
pub type PrintId = Id<PrintFormat>;

/// Positions in the fault record. The first thread to change word `CODE` from 0 writes the rest.
pub mod fault_word {
    /// The fault's index in the module, plus one.
    pub const CODE: usize = 0;
    /// The thread's index in its block: x, y, z.
    pub const THREAD: usize = 1;
    /// The block's index in the launch: x, y, z.
    pub const BLOCK: usize = 4;
    /// Two values, each converted to `I64`, low word first.
    pub const VALUES: usize = 7;
    /// WGSL, whose compare-exchange may fail for no reason, claims the record with word 11 instead.
    pub const COUNT: usize = 12;
}

/// A place where a kernel can fail.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub span: Span,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FaultKind {
    /// The values are the index and the axis's length. `axis` is absent for one dimension.
    Index {
        array: String,
        axis: Option<usize>,
    },
    ZeroDivision,
    Assertion {
        message: Option<String>,
    },
    /// A `raise`, as Python would print it: `ValueError: too big`.
    Raised {
        text: String,
    },
    /// The first value is a Python int that `ty` cannot hold.
    Overflow {
        ty: Ty,
    },
    /// The first value is the exponent.
    NegativePower,
    ZeroStep,
    /// The first value is a loop's counter, whose next step would pass 64 bits.
    RangeOverflow,
    /// The values are the lengths of two slices that should match.
    Lengths,
    /// `min` or `max` of no elements.
    EmptySequence,
    Unassigned {
        name: String,
    },
    /// The thread skipped a barrier at which others waited, and came to this one.
    SkippedBarrier,
    /// A loop used up its budget of rounds on a device that may drive a display.
    LoopBudget,
    /// The driver ended a loop before its time.
    LoopCutShort,
}

/// The words in the print array. Word 0 counts those that threads have asked for. Each record
/// after it holds the format's index plus one, the block's and the thread's position in row-major
/// order, and then each value in one or two words.
pub const PRINT_WORDS: u64 = 1 << 18;

/// What one `print` call writes.
#[derive(Clone, Debug, PartialEq)]
pub struct PrintFormat {
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// The next value, with the format specification of an f-string, which may be the default.
    Value {
        ty: Ty,
        spec: FormatSpec,
    },
}
