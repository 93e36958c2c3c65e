//! Turns the words that kernels record into messages and text.

use super::backlog::Site;
use crate::diagnostic::Diagnostic;
use crate::ir::passes::LOOP_BUDGET;
use crate::ir::record::{FaultKind, Piece, fault_word};
use crate::ir::{Id, Literal, Module};

/// The fault in a record, if there is one.
pub fn fault(site: &Site, record: &[u32]) -> Option<Diagnostic> {
    let Site { geometry, first_block, shows_thread, .. } = *site;
    let fault = site.faults.get(Id::new(record[fault_word::CODE].checked_sub(1)? as usize))?;
    let [first, second] = [0, 2].map(|at| {
        i64::from(record[fault_word::VALUES + at])
            | i64::from(record[fault_word::VALUES + at + 1]) << 32
    });
    let (message, help) = match &fault.kind {
        FaultKind::Index { array, axis } => {
            let axis = axis.map(|axis| format!("axis {axis} of ")).unwrap_or_default();
            let help = "threads past the end need a guard, such as `if i < len(x):`; otherwise check how the index is computed";
            (format!("IndexError: index {first} is out of range for {axis}{array}, whose length is {second}"), help)
        }
        FaultKind::ZeroDivision => ("ZeroDivisionError: integer division or modulo by zero".into(), "test the divisor first"),
        FaultKind::Assertion { message } => {
            (format!("AssertionError: {}", message.as_deref().unwrap_or("this is false")), "check the inputs, or `print` the values just before")
        }
        FaultKind::Raised { text } => (text.clone(), "check the inputs, or `print` the values just before"),
        FaultKind::Overflow { ty } => (
            format!("OverflowError: the Python int {first} does not fit in {ty}"),
            "convert the other operand with `int64(...)`, or make this one wrap with a cast such as `int32(...)`",
        ),
        FaultKind::NegativePower => (format!("ValueError: an integer cannot be raised to the power {first}"), "make the base a float"),
        FaultKind::RangeOverflow => (format!("OverflowError: the step after {first} does not fit in 64 bits"), "end the range sooner"),
        FaultKind::ZeroStep => ("ValueError: this range has a step of zero".into(), "test the step first"),
        FaultKind::Lengths => (format!("ValueError: arrays of lengths {first} and {second} do not match"), "check the bounds of the slices"),
        FaultKind::EmptySequence => ("ValueError: an empty array has no least or greatest element".into(), "test its length first"),
        FaultKind::Unassigned { name } => {
            (format!("UnboundLocalError: `{name}` is read before it is assigned"), "give it a value before the `if` or the loop that assigns it")
        }
        FaultKind::SkippedBarrier => (
            "a thread came to this barrier after it skipped one at which others waited".into(),
            "every thread that goes on must pass the same barriers: move `syncthreads()` out of the `if` or the loop",
        ),
        FaultKind::LoopBudget => (
            format!("this loop went round more than {LOOP_BUDGET} times, and was stopped so that the screen would not freeze"),
            "if it is meant to run that long, write it as a `for`, or run it on `cpu`",
        ),
        FaultKind::LoopCutShort => (
            "the driver ended this loop early: llvmpipe allows a thread 65,535 rounds of its loops in all".into(),
            "give each thread less to do, update Mesa, or run it on another device",
        ),
    };
    let position = |word: usize, sizes: [u32; 3], origin: [u32; 3]| {
        let axes = sizes.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
        let parts: Vec<String> =
            (0..axes).map(|axis| (origin[axis] + record[word + axis]).to_string()).collect();
        if axes == 1 { parts.concat() } else { format!("({})", parts.join(", ")) }
    };
    let (thread, block) = (
        position(fault_word::THREAD, geometry.threads, [0; 3]),
        position(fault_word::BLOCK, geometry.blocks, first_block),
    );
    let place =
        if shows_thread { format!(", in thread {thread} of block {block}") } else { String::new() };
    Some(Diagnostic::error(fault.span, message + &place).help(help))
}

/// What threads printed, in order of block and thread, and whether there was room for all of it.
pub fn printed(module: &Module, record: &[u32]) -> (String, bool) {
    let mut words = record[1..].iter().copied();
    let mut lines: Vec<(u32, u32, String)> = Vec::new();
    while let Some(line) = next_line(module, &mut words) {
        lines.push(line);
    }
    // A stable sort keeps each thread's lines in the order in which it printed them.
    lines.sort_by_key(|&(block, thread, _)| (block, thread));
    (lines.into_iter().map(|(_, _, text)| text).collect(), (record[0] as usize) < record.len())
}

fn next_line(module: &Module, words: &mut impl Iterator<Item = u32>) -> Option<(u32, u32, String)> {
    let format = module.prints.get(Id::new(words.next()?.checked_sub(1)? as usize))?;
    let (block, thread, mut line) = (words.next()?, words.next()?, String::new());
    for piece in &format.pieces {
        match piece {
            Piece::Text(text) => line += text,
            Piece::Value { ty, spec } => {
                let (low, high) = (words.next()?, if ty.is_wide() { words.next()? } else { 0 });
                line +=
                    &spec.apply(Literal::from_bits(*ty, u64::from(high) << 32 | u64::from(low)));
            }
        }
    }
    Some((block, thread, line))
}
