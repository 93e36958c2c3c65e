//! Arithmetic and assignment, each by the cheapest way that its operands' forms allow.

use super::Machine;
use crate::device::cpu::affine::{self, Affine};
use crate::device::cpu::lanewise::{Job, Operator};
use crate::device::cpu::mask::Mask;
use crate::device::cpu::registers::{Form, Register};
use crate::device::cpu::simd::Source;
use crate::ir::{BinaryOp, Ty};
use crate::lanes::{Dest, Op, Operation, Reg};

/// What a copy or a merge passes as its operation, which neither reads.
const MOVE: Operation = Operation::new(Op::Bitcast, Ty::U32, Ty::U32);

impl Machine<'_> {
    /// Whether any lane must keep its old value of `dest`.
    #[inline(always)]
    fn is_kept(&self, Dest { keep: (from, to), .. }: Dest) -> bool {
        from != to && !self.slots[from as usize..to as usize].iter().all(Mask::is_empty)
    }

    /// The register to compute a result in, before [`Machine::settle`].
    #[inline(always)]
    pub(super) fn landing(&self, dest: Dest) -> Reg {
        match self.is_kept(dest) {
            true => self.registers.spare(self.registers[dest.reg].width),
            false => dest.reg,
        }
    }

    #[inline(always)]
    pub(super) fn settle(&mut self, dest: Dest, landing: Reg) {
        if landing != dest.reg {
            self.merge(dest.reg, landing);
        }
    }

    #[inline(always)]
    pub(super) fn copy(&mut self, dest: Dest, from: Reg) {
        match self.is_kept(dest) {
            true => self.merge(dest.reg, from),
            false => self.replace(dest.reg, from),
        }
    }

    fn replace(&mut self, to: Reg, from: Reg) {
        let register = &self.registers[from];
        let (bits, affine) = (register.bits, register.affine);
        match (register.form, register.view()) {
            _ if to == from => {}
            (Form::Uniform, _) => self.registers[to].set_uniform(bits),
            (Form::Affine, _) => self.registers[to].set_affine(affine),
            (Form::Lanes, Some(start)) => self.registers[to].set_view(start),
            (Form::Lanes, None) => {
                let copy = self.executable.copy[register.width as usize];
                let source = self.registers.source(from);
                self.run_vector(copy, MOVE, to, [source; 3]);
            }
        }
    }

    /// Copies the active lanes alone.
    fn merge(&mut self, to: Reg, from: Reg) {
        let (old, new) = (&self.registers[to], &self.registers[from]);
        if old.form == Form::Uniform && new.form == Form::Uniform && old.bits == new.bits {
            return;
        }
        let select = self.executable.select[old.width as usize];
        let (new, old) = (self.registers.source(from), self.registers.source(to));
        let own =
            Source { start: self.registers[to].overwrite(), step: self.registers.source(to).step };
        if old.start != own.start {
            // Chunks with no active lane are skipped below, but their lanes need the old value.
            let copy = self.executable.copy[self.registers[to].width as usize];
            let (dest, operands) = (own.start.cast_mut(), [old; 3]);
            // SAFETY: A register's source and its own lanes have every chunk of the tile.
            unsafe { (copy.vector)(&Job { operation: MOVE, dest, operands, active: &self.all }) };
        }
        self.run_vector(select, MOVE, to, [self.active.source(), new, own]);
    }

    #[inline(always)]
    fn run_vector(
        &mut self,
        operator: Operator,
        operation: Operation,
        to: Reg,
        operands: [Source; 3],
    ) {
        let dest = self.registers[to].overwrite();
        // SAFETY: Registers have every chunk of the tile, and the lowering gives each operand and
        // result a register of its type's width.
        unsafe { (operator.vector)(&Job { operation, dest, operands, active: &self.active }) };
    }

    #[inline(always)]
    pub(super) fn compute(
        &mut self,
        operator: &Operator,
        operation: &Operation,
        to: Reg,
        &[a, b, c]: &[Reg; 3],
    ) {
        let (x, y, z) = (&self.registers[a], &self.registers[b], &self.registers[c]);
        let general = x.form as u8 | y.form as u8 | z.form as u8;
        if general == Form::Uniform as u8 {
            // SAFETY: The operator is for this processor.
            let bits = unsafe { (operator.scalar)(x.bits, y.bits, z.bits, operation) };
            return self.registers[to].set_uniform(bits);
        }
        if (operation.op == Op::Select || operation.ty == Ty::Bool)
            && let Some(operand) = self.deciding_operand(operation.op, [a, b, c])
        {
            return self.replace(to, operand);
        }
        if general == Form::Affine as u8 && self.compute_affine(operation, to, a, b, c).is_some() {
            return;
        }
        let operands =
            [self.registers.source(a), self.registers.source(b), self.registers.source(c)];
        self.run_vector(*operator, *operation, to, operands);
    }

    /// The operand that is the result, where a uniform bool decides which.
    #[inline(always)]
    fn deciding_operand(&self, op: Op, [a, b, c]: [Reg; 3]) -> Option<Reg> {
        let known = |reg: Reg| {
            let register = &self.registers[reg];
            (register.form == Form::Uniform).then_some(register.bits != 0)
        };
        let neutral = match op {
            Op::Select => return Some(if known(a)? { b } else { c }),
            Op::Binary(BinaryOp::BitAnd) => true,
            Op::Binary(BinaryOp::BitOr) => false,
            _ => return None,
        };
        let (value, this, other) =
            known(a).map(|it| (it, a, b)).or(known(b).map(|it| (it, b, a)))?;
        Some(if value == neutral { other } else { this })
    }

    #[inline(never)]
    fn compute_affine(
        &mut self,
        operation: &Operation,
        to: Reg,
        a: Reg,
        b: Reg,
        c: Reg,
    ) -> Option<()> {
        let (a, b, c) = (&self.registers[a], &self.registers[b], &self.registers[c]);
        let constant = |register: &Register| Affine::from_bits(operation.ty, register.bits);
        let any =
            |it: &Register| if it.form == Form::Uniform { constant(it) } else { Some(it.affine) };
        let (operation, tile) = (*operation, self.tile);
        // Each arm inlines `apply`, and drops the arithmetic on a constant's steps.
        let result = match (a.form, b.form) {
            (Form::Uniform, Form::Uniform) => {
                affine::apply(operation, constant(a)?, constant(b)?, || Some(c.affine), tile)
            }
            (Form::Uniform, _) => affine::apply(operation, constant(a)?, b.affine, || any(c), tile),
            (_, Form::Uniform) => affine::apply(operation, a.affine, constant(b)?, || any(c), tile),
            _ => affine::apply(operation, a.affine, b.affine, || any(c), tile),
        }?;
        self.registers[to].set_affine(result);
        Some(())
    }
}
