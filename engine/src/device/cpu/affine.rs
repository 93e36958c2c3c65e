//! Integers that rise evenly across a batch, held as a formula and not lane by lane.
//!
//! In a batch of blocks 8 to 11, each of 256 threads:
//!
//! ```text
//! tx             = 0    + 1 x                 from 0 to 255
//! bx             = 8          + 1 b           from 8 to 11
//! bx * 256 + tx  = 2048 + 1 x + 256 b         from 2048 to 3071
//! ... < 5000       true in every lane, by its range
//! ```
//!
//! So index arithmetic, guards and bounds checks cost the same for any number of lanes, and a
//! load can see that its lanes are consecutive. The formula is found as the kernel runs, which
//! follows it through loops and branches where no analysis could.

use super::simd::GROUP;
use super::tile::Tile;
use crate::ir::{BinaryOp, CompareOp, Ty, UnaryOp};
use crate::lanes::{Op, Operation, SIDES};

/// Larger values are held lane by lane, so that sums of these cannot overflow.
const LIMIT: i64 = 1 << 48;

/// `base`, plus each step times the lane's position on that side of the [`Tile`]. A side of
/// length one has no step. The values are exact, and within their type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    pub base: i64,
    pub steps: [i64; SIDES],
    pub least: i64,
    pub greatest: i64,
}

/// How an [`Affine`] runs through the lanes.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub base: i64,
    /// From one lane to the next.
    pub step: i64,
    /// What each side adds beyond that.
    pub jumps: [i64; SIDES],
    /// Whether there is no jump.
    pub is_line: bool,
}

impl Walk {
    /// Whether no jump falls inside a group.
    #[inline(always)]
    pub fn is_even_in_groups(&self, tile: &Tile) -> bool {
        self.is_line
            || (0..SIDES)
                .all(|side| self.jumps[side] == 0 || tile.stride[side].is_multiple_of(GROUP))
    }
}

impl Affine {
    #[inline(always)]
    pub fn constant(value: i64) -> Affine {
        Affine { base: value, steps: [0; SIDES], least: value, greatest: value }
    }

    /// The constant with these bits, unless it is too large.
    #[inline(always)]
    pub fn from_bits(ty: Ty, bits: u64) -> Option<Affine> {
        let value = if ty == Ty::I32 { (bits as i32).into() } else { bits as i64 };
        Affine::constant(value).within(ty)
    }

    #[inline(always)]
    pub fn new(base: i64, steps: [i64; SIDES], tile: &Tile) -> Affine {
        let mut affine = Affine { steps, ..Affine::constant(base) };
        for (step, extent) in steps.into_iter().zip(tile.extent) {
            let span = step * (extent as i64 - 1);
            affine.least += span.min(0);
            affine.greatest += span.max(0);
        }
        affine
    }

    /// `base` plus the position on one side.
    pub fn along(side: usize, base: u32, tile: &Tile) -> Affine {
        let mut steps = [0; SIDES];
        steps[side] = (tile.extent[side] > 1).into();
        Affine::new(base.into(), steps, tile)
    }

    #[inline(always)]
    pub fn as_constant(&self) -> Option<i64> {
        (self.least == self.greatest).then_some(self.base)
    }

    #[inline(always)]
    pub fn walk(&self, tile: &Tile) -> Walk {
        let step = self.steps[tile.leading];
        let jump = |side: usize| self.steps[side].wrapping_sub(step.wrapping_mul(tile.steps[side]));
        let jumps = [0, jump(1), jump(2), jump(3)];
        Walk { base: self.base, step, jumps, is_line: jumps[1] | jumps[2] | jumps[3] == 0 }
    }

    #[inline(always)]
    fn within(self, ty: Ty) -> Option<Affine> {
        let (least, greatest) = match ty {
            Ty::I32 => (i32::MIN.into(), i32::MAX.into()),
            Ty::U32 => (0, u32::MAX.into()),
            Ty::I64 => (-LIMIT, LIMIT),
            Ty::U64 => (0, LIMIT),
            _ => return None,
        };
        (least <= self.least && self.greatest <= greatest).then_some(self)
    }

    #[inline(always)]
    fn plus(self, other: Affine, tile: &Tile) -> Affine {
        let steps = std::array::from_fn(|side| self.steps[side] + other.steps[side]);
        let base = self.base + other.base;
        if self.least != self.greatest && other.least != other.greatest {
            return Affine::new(base, steps, tile);
        }
        let (least, greatest) = (self.least + other.least, self.greatest + other.greatest);
        Affine { base, steps, least, greatest }
    }

    #[inline(always)]
    fn negated(self) -> Affine {
        let steps = self.steps.map(|step| -step);
        Affine { base: -self.base, steps, least: -self.greatest, greatest: -self.least }
    }

    #[inline(always)]
    fn scaled(self, factor: i64) -> Option<Affine> {
        let (a, b) = (self.least.checked_mul(factor)?, self.greatest.checked_mul(factor)?);
        let steps = self.steps.map(|step| step.wrapping_mul(factor));
        Affine { base: self.base * factor, steps, least: a.min(b), greatest: a.max(b) }
            .within(Ty::I64)
    }

    #[inline(always)]
    fn times(self, other: Affine) -> Option<Affine> {
        match other.as_constant() {
            Some(factor) => self.scaled(factor),
            None => other.scaled(self.as_constant()?),
        }
    }

    /// The quotient and remainder, where both rise evenly: the steps that `divisor` divides go to
    /// the quotient, and the others must not add up to a carry.
    fn divided(self, divisor: i64, tile: &Tile) -> Option<(Affine, Affine)> {
        if divisor <= 0 || self.least < 0 {
            return None;
        }
        let part = |of: fn(i64, i64) -> i64| {
            Affine::new(of(self.base, divisor), self.steps.map(|step| of(step, divisor)), tile)
        };
        let remainder = part(|a, b| a % b);
        (remainder.least >= 0 && remainder.greatest < divisor)
            .then(|| (part(|a, b| a / b), remainder))
    }

    /// Whether `self op other` holds, if all lanes agree.
    #[inline(always)]
    fn compare(self, op: CompareOp, other: Affine, tile: &Tile) -> Option<bool> {
        let Affine { least, greatest, .. } = self.plus(other.negated(), tile);
        let (always, never) = match op {
            CompareOp::Lt => (greatest < 0, least >= 0),
            CompareOp::Le => (greatest <= 0, least > 0),
            CompareOp::Gt => (least > 0, greatest <= 0),
            CompareOp::Ge => (least >= 0, greatest < 0),
            CompareOp::Eq => (least == 0 && greatest == 0, least > 0 || greatest < 0),
            CompareOp::Ne => (least > 0 || greatest < 0, least == 0 && greatest == 0),
        };
        (always || never).then_some(always)
    }
}

/// The result of an integer operation, if it has a formula. A bool is the constant 0 or 1.
#[inline(always)]
pub fn apply(
    operation: Operation,
    a: Affine,
    b: Affine,
    c: impl FnOnce() -> Option<Affine>,
    tile: &Tile,
) -> Option<Affine> {
    let power_of_two = || Some(1 << b.as_constant().filter(|count| (0..31).contains(count))?);
    let pick = |op, yes, no| Some(if a.compare(op, b, tile)? { yes } else { no });
    let result = match operation.op {
        Op::Compare(op) => return Some(Affine::constant(a.compare(op, b, tile)?.into())),
        Op::Cast | Op::Bitcast => a,
        Op::MulAdd => a.times(b)?.plus(c()?, tile),
        Op::Unary(UnaryOp::Neg) => a.negated(),
        Op::Binary(op) => match op {
            BinaryOp::Add => a.plus(b, tile),
            BinaryOp::Sub => a.plus(b.negated(), tile),
            BinaryOp::Mul => a.times(b)?,
            BinaryOp::Shl | BinaryOp::LongShl => a.scaled(power_of_two()?)?,
            BinaryOp::Shr | BinaryOp::LongShr => a.divided(power_of_two()?, tile)?.0,
            BinaryOp::Div | BinaryOp::FloorDiv => a.divided(b.as_constant()?, tile)?.0,
            BinaryOp::Rem | BinaryOp::FloorMod => a.divided(b.as_constant()?, tile)?.1,
            BinaryOp::Min => pick(CompareOp::Le, a, b)?,
            BinaryOp::Max => pick(CompareOp::Ge, a, b)?,
            BinaryOp::WrapIndex if a.least >= 0 => a,
            BinaryOp::WrapIndex if a.greatest < 0 => a.plus(b, tile),
            _ => return None,
        },
        _ => return None,
    };
    result.within(operation.result)
}
