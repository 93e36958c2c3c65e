//! Branches, loops, barriers and faults.

use super::paths::{Path, Waiting};
use super::printer::{Printer, c};
use super::value::Value;
use crate::ir::Ty;
use crate::ir::record::FaultId;
use crate::lanes::{Dest, Inst, Reg, SIDES};

impl Printer<'_> {
    /// Prints an instruction that steers, and says whether the next can follow it.
    pub fn control(&mut self, inst: &Inst) -> bool {
        let path = self.here.path;
        let is_empty = |this: &Self, slot: u32| this.state.slots[slot as usize] == Waiting::Nobody;
        match *inst {
            Inst::Branch { condition, when, slot, none } => {
                let condition = self.read(condition);
                let holds = if when { condition } else { self.not(&condition) };
                self.branch(&holds, slot as usize, none as usize);
            }
            Inst::Swap { slot, empty } if is_empty(self, slot) => {
                self.go(path, empty as usize);
                return false;
            }
            Inst::Swap { slot, empty } => {
                let (all, active) = (self.resumed(slot as usize), self.active());
                let others = self.without(&all, &active);
                self.set_mask("active", &others);
                self.skip_if_none_is_active(empty as usize);
            }
            Inst::Resume { slot, .. } if is_empty(self, slot) => {}
            Inst::Resume { slot, empty } => {
                let lanes = self.resumed(slot as usize);
                self.set_mask("active", &lanes);
                let waited =
                    std::mem::replace(&mut self.state.slots[slot as usize], Waiting::Nobody);
                if waited == Waiting::MaybeGone {
                    self.skip_if_none_is_active(empty as usize);
                }
            }
            Inst::Leave { slot, to } => self.leave(slot.map(|it| it as usize), to as usize),
            Inst::Jump { to, is_counted } => {
                // A test in each round would show in such a loop, which must end within seconds.
                let body = &self.program.code[to as usize..self.here.position];
                let is_brief = is_counted
                    && self.layout.is_scalar()
                    && body.len() <= 64
                    && !body.iter().any(|it| it.synchronises() || matches!(it, Inst::Jump { .. }));
                self.line(if is_brief { "fuel--;" } else { "POLL()" });
                self.go(path, to as usize);
            }
            Inst::Barrier => return self.barrier(),
            Inst::Vote { dest, condition } => return self.vote(dest, condition),
            _ => unreachable!("only a program that spins admits lanes, and it is not printed"),
        }
        inst.falls_through()
    }

    fn branch(&mut self, holds: &Value, slot: usize, none: usize) {
        let (path, position) = (self.here.path, self.here.position);
        let hint =
            if is_check(&self.program.code[position..none.max(position)]) { "LIKELY" } else { "" };
        let jump_unless = |this: &mut Self, test: &str| {
            c!(this, "if ({hint}(!{test})) {{");
            this.go(path, none);
            this.line("}");
        };
        if let Some(test) = holds.scalar() {
            return jump_unless(self, &test);
        }
        self.usage.is_varying = true;
        let active = self.active();
        let staying = self.and(&active, holds);
        let staying = self.bind(&staying);
        let some_stay = self.any(&staying);
        jump_unless(self, &some_stay);
        if path == Path::General {
            if self.state.slots[slot] == Waiting::Nobody {
                self.open_slot(slot);
            }
            return self.set_mask("active", &staying);
        }
        // A jump into the middle of a loop would stop the C compiler from improving it.
        if let Some(around) = self.flow.loops[position].filter(|it| !it.has_barrier) {
            self.is_stale |= self.general_loops.insert(around.top);
        }
        let leaving = self.without(&active, holds);
        let some_leave = self.any(&leaving);
        c!(self, "if ({some_leave}) {{");
        self.go(Path::General, position);
        self.line("}");
    }

    fn leave(&mut self, slot: Option<usize>, to: usize) {
        let (first, count) = (slot.unwrap_or(0), self.state.slots.len());
        if !self.state.waits_in(first..count) {
            // The lanes that leave are all that will resume, so they go straight there.
            let resumption = self.next_stop(to, |_, at| Some(at) == slot);
            return self.go(self.here.path, resumption);
        }
        if slot.is_some() && self.state.slots[first] == Waiting::Nobody {
            self.open_slot(first);
        }
        for inner in slot.map_or(0, |slot| slot + 1)..count {
            if self.state.slots[inner] != Waiting::Nobody {
                let (lanes, active) = (self.resumed(inner), self.active());
                let rest = self.without(&lanes, &active);
                self.set_resumed(inner, &rest);
                self.state.slots[inner] = Waiting::MaybeGone;
            }
        }
        self.set_mask("active", &Value::int(Ty::Bool, 0));
        self.skip(to);
    }

    /// Where a batch with no active lane gets to from `to`, if only slots that `stops` hold lanes.
    fn next_stop(&self, mut to: usize, stops: impl Fn(Waiting, usize) -> bool) -> usize {
        while let Some(&(Inst::Swap { slot, empty } | Inst::Resume { slot, empty })) =
            self.program.code.get(to)
            && !stops(self.state.slots[slot as usize], slot as usize)
        {
            to = empty as usize;
        }
        to
    }

    /// Jumps with no lane active.
    fn skip(&mut self, to: usize) {
        self.go(Path::General, self.next_stop(to, |waiting, _| waiting != Waiting::Nobody));
    }

    fn skip_if_none_is_active(&mut self, to: usize) {
        let active = self.active();
        let some = self.any(&active);
        c!(self, "if (!{some}) {{");
        self.skip(to);
        self.line("}");
    }

    fn barrier(&mut self) -> bool {
        match self.layout.parts {
            1 => self.line("barriers++;"),
            _ => self.end_region(),
        }
        self.layout.parts == 1
    }

    fn vote(&mut self, dest: Dest, condition: Reg) -> bool {
        let (active, condition) = (self.active(), self.read(condition));
        let voters = self.and(&active, &condition);
        let any = self.any(&voters);
        if self.layout.parts == 1 {
            self.assign(dest, Value::uniform(Ty::Bool, any));
        } else {
            c!(self, "votes |= {any};");
            self.state.registers.remove(&dest.reg);
        }
        self.barrier()
    }

    pub fn fault(&mut self, fault: FaultId, values: [Reg; 2]) {
        let mut operands: Vec<_> = (0..SIDES).map(|side| self.place(side)).collect();
        operands.extend(values.map(|reg| self.read(reg)));
        let active = self.active();
        let call = |lanes: &[String]| {
            format!("fault(job, {}, {}, barriers);", fault.index(), lanes.join(", "))
        };
        let code = self.for_each_lane(&active, &operands, false, call);
        self.line(&code);
    }

    /// The C that runs some statements for each of the `lanes` in turn. `body` makes them from the
    /// C for that lane of each operand. If `is_hot`, the code is longer and quicker.
    pub fn for_each_lane(
        &mut self,
        lanes: &Value,
        operands: &[Value],
        is_hot: bool,
        body: impl Fn(&[String]) -> String,
    ) -> String {
        let mut spills = String::new();
        let mut lane = |(at, operand): (usize, &Value)| {
            operand.scalar().unwrap_or_else(|| {
                let (ty, vector) = (super::value::c_type(operand.ty), self.vector(operand));
                spills += &format!("SPILL({ty}, operand{at}, {vector}); ");
                format!("operand{at}.lanes[lane]")
            })
        };
        let body = body(&operands.iter().enumerate().map(&mut lane).collect::<Vec<_>>());
        match lanes.scalar().filter(|_| self.layout.is_scalar()) {
            Some(test) => format!("if ({test}) {{ {body} }}"),
            None => {
                let each = if is_hot { "EACH_LANE_QUICKLY" } else { "EACH_LANE" };
                let lanes = self.vector(lanes);
                format!("EACH({spills}const flagv some = {lanes}; {each}(some, {body}));")
            }
        }
    }
}

/// Whether a branch does little but lead to a fault, as a check of an index does.
fn is_check(branch: &[Inst]) -> bool {
    let is_access = |inst: &Inst| matches!(inst, Inst::Load { .. } | Inst::Store { .. });
    branch.len() <= 16
        && branch.iter().any(|inst| matches!(inst, Inst::Fault { .. }))
        && !branch.iter().any(is_access)
}
