//! Sets of lanes.

use super::simd::{CHUNK, Source, set_bits};

/// One bit a lane. Every word outside `start..end` is zero, and the two at its ends are not.
#[derive(Clone, Debug)]
pub struct Mask {
    words: Box<[u64]>,
    start: u32,
    end: u32,
}

impl Mask {
    pub fn empty(chunks: usize) -> Mask {
        Mask { words: vec![0; chunks].into(), start: 0, end: 0 }
    }

    /// The first `count` lanes.
    pub fn first(chunks: usize, count: usize) -> Mask {
        let mut mask = Mask::empty(chunks);
        mask.end = count.div_ceil(CHUNK) as u32;
        for (chunk, word) in mask.words[..mask.end as usize].iter_mut().enumerate() {
            *word = u64::MAX >> ((chunk + 1) * CHUNK).saturating_sub(count);
        }
        mask
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// Each chunk that has a lane in the set, with its word.
    #[inline(always)]
    pub fn chunks(&self) -> impl Iterator<Item = (usize, u64)> {
        self.span().filter(|&(_, word)| word != 0)
    }

    /// Likewise, with the empty chunks between them. LLVM makes a filter a loop of its own, and
    /// then multiplies out each address anew.
    #[inline(always)]
    pub fn span(&self) -> impl Iterator<Item = (usize, u64)> {
        let span = self.start as usize..self.end as usize;
        span.clone().zip(self.words[span].iter().copied())
    }

    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.chunks().flat_map(|(chunk, word)| set_bits(word).map(move |bit| chunk * CHUNK + bit))
    }

    /// The set as a register of bools.
    pub fn source(&self) -> Source {
        Source { start: self.words.as_ptr().cast(), step: size_of::<u64>() }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.words[self.start as usize..self.end as usize].fill(0);
        (self.start, self.end) = (0, 0);
    }

    pub fn copy_from(&mut self, other: &Mask) {
        self.words.copy_from_slice(&other.words);
        (self.start, self.end) = (other.start, other.end);
    }

    /// Moves every lane of `other` into this set.
    #[inline]
    pub fn take(&mut self, other: &mut Mask) {
        if other.is_empty() {
            return;
        }
        if self.is_empty() {
            return std::mem::swap(self, other);
        }
        for chunk in other.start as usize..other.end as usize {
            self.words[chunk] |= std::mem::take(&mut other.words[chunk]);
        }
        (self.start, self.end) = (self.start.min(other.start), self.end.max(other.end));
        (other.start, other.end) = (0, 0);
    }

    /// Keeps the lanes whose bit in `stays(chunk)` is set, and moves the rest to `others`. If that
    /// would be all of them, it changes nothing and returns false.
    #[inline]
    pub fn split(&mut self, others: &mut Mask, stays: impl Fn(usize) -> u64) -> bool {
        let span = self.start as usize..self.end as usize;
        let (mut staying, mut leaving) = (0, 0);
        for (chunk, word) in span.clone().zip(&self.words[span.clone()]) {
            staying |= word & stays(chunk);
            leaving |= word & !stays(chunk);
        }
        if staying != 0 && leaving != 0 {
            for chunk in span {
                others.words[chunk] |= self.words[chunk] & !stays(chunk);
                self.words[chunk] &= stays(chunk);
            }
            (others.start, others.end) = match others.is_empty() {
                true => (self.start, self.end),
                false => (others.start.min(self.start), others.end.max(self.end)),
            };
            self.trim();
            others.trim();
        }
        staying != 0
    }

    /// Makes `lane` a member, or not one.
    pub fn set(&mut self, lane: usize, member: bool) {
        let word = &mut self.words[lane / CHUNK];
        *word = *word & !(1 << (lane % CHUNK)) | u64::from(member) << (lane % CHUNK);
        (self.start, self.end) = (0, self.words.len() as u32);
        self.trim();
    }

    #[inline]
    fn trim(&mut self) {
        while !self.is_empty() && self.words[self.start as usize] == 0 {
            self.start += 1;
        }
        while !self.is_empty() && self.words[self.end as usize - 1] == 0 {
            self.end -= 1;
        }
    }
}
