//! Lowers statements.

use std::rc::Rc;

use super::builder::{Builder, Home, Label};
use super::{Input, Inst, Slot, Update, spin};
use crate::ir::analysis::unrolled_rounds;
use crate::ir::{
    AtomicOp, BinaryOp, Counter, Expr, ExprKind, Place, Stmt, StmtKind, Ty, UnaryOp, VarId,
    walk_block,
};

/// The most expression nodes that a loop is written out to. Longer code is slow to build.
const MAX_UNROLLED: usize = 1200;

impl Builder<'_> {
    pub fn block(&mut self, block: &[Stmt]) {
        let scopes = Rc::clone(&self.scopes);
        for (at, stmt) in block.iter().enumerate() {
            let events = scopes.get(&std::ptr::from_ref(stmt));
            for &(var, zeroed) in events.iter().flat_map(|events| &events.opened) {
                let ty = self.module.vars[var].ty;
                let home = if zeroed { self.zeroed_home(ty) } else { self.home(ty) };
                self.vars.insert(var, home);
            }
            if self.unroll(&block[..=at]).is_some() {
                continue;
            }
            if matches!(stmt.kind, StmtKind::Loop { .. }) {
                // Lanes that have left the loop, and wait in its first slot, are done with these.
                for var in events.iter().flat_map(|events| &events.closed) {
                    self.vars.entry(*var).and_modify(|home| home.depth += 1);
                }
            }
            self.stmt(stmt);
            if matches!(stmt.kind, StmtKind::Return(_)) {
                break;
            }
        }
    }

    /// Writes out each round of the block's last statement, if that is a short loop over a counter.
    fn unroll(&mut self, block: &[Stmt]) -> Option<()> {
        let stmt = block.last()?;
        let StmtKind::Loop { counter: Some(counter), body, .. } = &stmt.kind else { return None };
        if stmt.synchronises() || self.program.spins {
            return None;
        }
        let rounds = unrolled_rounds(self.module, self.geometry, block, MAX_UNROLLED)?;
        for value in rounds {
            let home = Home { reg: self.input(Input::Literal(value)), depth: self.depth };
            self.vars.insert(counter.var, home);
            self.block(body);
        }
        Some(())
    }

    pub fn assign(&mut self, home: Home, value: &Expr) {
        self.expr(value, Some(self.dest(home)));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        if let Some(stretch) = spin::stretch(stmt) {
            return self.lane_by_lane(stretch);
        }
        match &stmt.kind {
            StmtKind::Assign(var, value) => self.assign(self.vars[var], value),
            StmtKind::Store(place, value) => {
                let (array, index) = self.element(place);
                let ty = if value.ty == Ty::Bool { Ty::I32 } else { value.ty };
                let value = self.converted(value, ty);
                self.emit(Inst::Store { array, index, value });
            }
            StmtKind::Atomic { op, place, value, old } => self.atomic(op, place, value, *old),
            StmtKind::If { condition, then, otherwise } if otherwise.is_empty() => {
                // If no lane enters, none waits, and there is nothing to resume.
                let after = self.label();
                self.region(1, |this, slot, _| {
                    this.branch(condition, slot, after);
                    this.block(then);
                });
                self.place(after);
            }
            StmtKind::If { condition, then, otherwise } => {
                self.either(condition, |this| this.block(then), |this| this.block(otherwise));
            }
            StmtKind::Loop { counter, condition, body } => {
                self.hoist_from(stmt);
                self.repeat(counter.as_ref(), condition, body);
            }
            StmtKind::Break => self.leave(self.loops.last().copied()),
            StmtKind::Continue => self.leave(self.loops.last().map(|slot| slot + 1)),
            StmtKind::Return(value) => match self.function.zip(value.as_ref()) {
                Some((result, value)) => {
                    self.assign(result, value);
                    // A function whose only `return` ends it has no slot.
                    if self.depth > result.depth {
                        self.leave(Some(result.depth));
                    }
                }
                None => self.leave(None),
            },
            StmtKind::Barrier => self.emit(Inst::Barrier),
            StmtKind::Fence => self.emit(Inst::Fence),
            StmtKind::Vote { result, condition } => {
                let condition = self.value(condition);
                self.emit(Inst::Vote { dest: self.dest(self.vars[result]), condition });
            }
            StmtKind::Fault { fault, values } => {
                let values = values.each_ref().map(|value| self.converted(value, Ty::I64));
                self.emit(Inst::Fault { fault: *fault, values });
            }
            StmtKind::Comment(_) => {}
            StmtKind::Check { .. }
            | StmtKind::Converge
            | StmtKind::Print { .. }
            | StmtKind::Python { .. }
            | StmtKind::Host { .. }
            | StmtKind::Launch { .. } => unreachable!("passes replace these before any device"),
        }
    }

    fn leave(&mut self, slot: Option<Slot>) {
        self.emit(Inst::Leave { slot, to: self.skip });
    }

    /// Goes on with the lanes where `condition` holds.
    fn branch(&mut self, condition: &Expr, slot: Slot, none: Label) {
        let (condition, when) = match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => (&**operand, false),
            _ => (condition, true),
        };
        let condition = self.value(condition);
        self.emit(Inst::Branch { condition, when, slot, none });
    }

    pub fn either(
        &mut self,
        condition: &Expr,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        self.region(1, |this, slot, end| {
            let (swap, second) = (this.label(), this.label());
            this.branch(condition, slot, second);
            this.skip = swap;
            this.apart(then);
            this.place(swap);
            this.emit(Inst::Swap { slot, empty: end });
            this.place(second);
            this.skip = end;
            otherwise(this);
        });
    }

    fn repeat(&mut self, counter: Option<&Counter>, condition: &Expr, body: &[Stmt]) {
        self.program.has_loop = true;
        let moves = |step: &Expr| step.as_literal().is_some_and(|it| it.is_true());
        let is_counted = counter.is_some_and(|it| !it.start.ty.is_wide() && moves(&it.step));
        let counter = counter.map(|counter| {
            let home = self.home(counter.start.ty);
            self.assign(home, &counter.start);
            self.vars.insert(counter.var, home);
            (counter, home.reg)
        });
        self.expect_changes(body);
        counter.iter().for_each(|&(_, reg)| self.known.note_write(reg));
        self.region(2, |this, slot, end| {
            let (top, next) = (this.label(), this.label());
            let continues = has_continue(body);
            this.place(top);
            if condition.as_bool() != Some(true) {
                this.branch(condition, slot, end);
            }
            this.skip = if continues { next } else { end };
            this.loops.push(slot);
            this.apart(|this| this.block(body));
            this.loops.pop();
            this.skip = end;
            this.place(next);
            if continues {
                this.emit(Inst::Resume { slot: slot + 1, empty: end });
            }
            if let Some((counter, reg)) = counter {
                // Lanes that have left never read the counter, so it stays uniform if it began so.
                let stepped = [this.module.read(counter.var), counter.step.clone()];
                this.binary(BinaryOp::Add, &stepped, Some(reg.into()));
            }
            this.emit(Inst::Jump { to: top, is_counted });
        });
    }

    /// Forgets what a later round of these statements will find changed.
    fn expect_changes(&mut self, body: &[Stmt]) {
        walk_block(body, &mut |stmt| {
            if let Some(home) = stmt.assigned().and_then(|var| self.vars.get(&var)) {
                self.known.note_write(home.reg);
            }
        });
        if body.iter().any(Stmt::synchronises) {
            self.known.forget_all();
        }
    }

    fn lane_by_lane(&mut self, stretch: &[Stmt]) {
        self.expect_changes(stretch);
        self.region(2, |this, done, end| {
            let (waiting, top, next) = (done + 1, this.label(), this.label());
            this.emit(Inst::Leave { slot: Some(waiting), to: top });
            this.place(top);
            this.emit(Inst::Admit { slot: waiting, empty: end });
            this.skip = next;
            this.block(stretch);
            this.place(next);
            this.emit(Inst::Leave { slot: Some(done), to: top });
        });
    }

    fn atomic(&mut self, op: &AtomicOp, place: &Place, value: &Expr, old: Option<VarId>) {
        let (array, index) = self.element(place);
        let (update, expected) = match op {
            AtomicOp::Add => (Update::Add, None),
            AtomicOp::Min => (Update::Min, None),
            AtomicOp::Max => (Update::Max, None),
            AtomicOp::And => (Update::And, None),
            AtomicOp::Or => (Update::Or, None),
            AtomicOp::Xor => (Update::Xor, None),
            AtomicOp::Exchange => (Update::Exchange, None),
            AtomicOp::CompareExchange(it) => (Update::CompareExchange, Some(self.value(it))),
        };
        let value = self.value(value);
        let expected = expected.unwrap_or(value);
        let old = old.map(|var| self.dest(self.vars[&var]));
        self.emit(Inst::Atomic { update, array, index, value, expected, old });
    }
}

/// Whether a loop's body has a `continue` of its own.
fn has_continue(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match stmt.kind {
        StmtKind::Continue => true,
        StmtKind::If { .. } => stmt.blocks().any(|inner| has_continue(inner)),
        _ => false,
    })
}
