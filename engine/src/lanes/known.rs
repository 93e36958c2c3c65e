//! Results that need no instruction: those of literals, and those that a register still holds.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::{Input, Op, Operation, Reg};
use crate::ir::{BinaryOp, Literal};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Recipe {
    Compute(Operation, [Reg; 3]),
    /// From an array that the kernel never writes.
    Load(u32, Reg),
}

/// What the active lanes have already worked out.
#[derive(Default)]
pub struct Known {
    /// With the time at which each was found.
    results: FxHashMap<Recipe, (Reg, u64)>,
    /// The recipes in the order that they came, so that a branch's can go when it ends.
    order: Vec<Recipe>,
    /// When each register was last written.
    written: FxHashMap<Reg, u64>,
    now: u64,
}

impl Known {
    pub fn find(&self, recipe: Recipe) -> Option<Reg> {
        let &(result, found) = self.results.get(&recipe)?;
        let operands = match recipe {
            Recipe::Compute(_, operands) => operands,
            Recipe::Load(_, index) => [index; 3],
        };
        let written = |reg: &Reg| self.written.get(reg).copied().unwrap_or(0);
        (written(&result) == found && operands.iter().all(|reg| written(reg) < found))
            .then_some(result)
    }

    /// Notes that `result` has just been written by this recipe.
    pub fn add(&mut self, recipe: Recipe, result: Reg) {
        self.results.insert(recipe, (result, self.now));
        self.order.push(recipe);
    }

    pub fn note_write(&mut self, reg: Reg) {
        self.now += 1;
        self.written.insert(reg, self.now);
    }

    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// Drops what was added after a `mark`.
    pub fn forget_since(&mut self, mark: usize) {
        for recipe in self.order.drain(mark.min(self.order.len())..) {
            self.results.remove(&recipe);
        }
    }

    /// Working a value out again costs less than carrying it across a barrier.
    pub fn forget_all(&mut self) {
        self.results.clear();
    }
}

impl Builder<'_> {
    /// The result of an integer operation, if it is a literal or one of the operands.
    pub fn folded(&mut self, operation: Operation, [a, b, c]: [Reg; 3]) -> Option<Reg> {
        let Operation { op, ty, result, .. } = operation;
        if ty.is_float() {
            return None;
        }
        let [x, y, z] = [a, b, c].map(|reg| self.literals.get(&reg).copied());
        let is = |value: Option<Literal>, number| value.and_then(Literal::as_int) == Some(number);
        let binary = |op| Operation { op: Op::Binary(op), ..operation };
        let value = match op {
            Op::Select => return Some(if x?.is_true() { b } else { c }),
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) if is(y, 0) => return Some(a),
            Op::Binary(BinaryOp::Add) if is(x, 0) => return Some(b),
            Op::Binary(BinaryOp::Mul) if is(y, 1) => return Some(a),
            Op::Binary(BinaryOp::Mul) if is(x, 1) => return Some(b),
            Op::MulAdd if is(z, 0) => return self.folded(binary(BinaryOp::Mul), [a, b, a]),
            Op::MulAdd => {
                let product = self.folded(binary(BinaryOp::Mul), [a, b, a])?;
                return Some(self.compute(binary(BinaryOp::Add), &[product, c], None));
            }
            Op::Binary(op) => op.apply(x?, y?)?,
            Op::Compare(op) => Literal::Bool(op.apply(x?, y?)),
            Op::Unary(op) => op.apply(x?),
            Op::Cast => x?.cast(result),
            _ => return None,
        };
        Some(self.input(Input::Literal(value)))
    }
}
