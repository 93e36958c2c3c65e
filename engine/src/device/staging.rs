//! Moves a large array through a small piece of memory that the far side can reach.
//!
//! The memory has two halves, so that this side copies one while the far side moves the other.

use std::ops::Range;

pub trait Staging {
    type Error;

    /// One half, which the far side is not using.
    fn half(&mut self, half: usize) -> &mut [u8];
    /// Has the far side start to take `range` of the array from the start of a half.
    fn start_sending(&mut self, half: usize, range: Range<usize>) -> Result<(), Self::Error>;
    /// Has the far side start to put `range` of the array at the start of a half.
    fn start_fetching(&mut self, half: usize, range: Range<usize>) -> Result<(), Self::Error>;
    /// Waits for the oldest move that has been started, which is this half's.
    fn wait(&mut self, half: usize) -> Result<(), Self::Error>;
}

fn pieces(length: usize, size: usize) -> Vec<Range<usize>> {
    (0..length).step_by(size).map(|start| start..length.min(start + size)).collect()
}

pub fn send<S: Staging>(staging: &mut S, bytes: &[u8]) -> Result<(), S::Error> {
    let pieces = pieces(bytes.len(), staging.half(0).len());
    for step in 0..pieces.len() + 2 {
        if step >= 2 {
            staging.wait(step % 2)?;
        }
        if let Some(piece) = pieces.get(step) {
            staging.half(step % 2)[..piece.len()].copy_from_slice(&bytes[piece.clone()]);
            staging.start_sending(step % 2, piece.clone())?;
        }
    }
    Ok(())
}

pub fn fetch<S: Staging>(staging: &mut S, bytes: &mut [u8]) -> Result<(), S::Error> {
    let pieces = pieces(bytes.len(), staging.half(0).len());
    for step in 0..pieces.len() + 2 {
        if let Some(piece) = step.checked_sub(2).map(|at| &pieces[at]) {
            staging.wait(step % 2)?;
            bytes[piece.clone()].copy_from_slice(&staging.half(step % 2)[..piece.len()]);
        }
        if let Some(piece) = pieces.get(step) {
            staging.start_fetching(step % 2, piece.clone())?;
        }
    }
    Ok(())
}

/// The size of each half of a GPU's pinned memory. An array that fits in one gains nothing from it.
pub const PINNED_BYTES: usize = 4 << 20;
