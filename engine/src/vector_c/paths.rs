//! Walks the two paths through a region, and joins what is known wherever ways meet.
//!
//! A walk both prints and finds out. Whenever it finds a new way to a label, or one on which less
//! is known, the text so far is stale, and the whole program is walked again.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use super::printer::{Printer, c};
use super::profile::Usage;
use super::value::{Shape, Value};
use crate::lanes::{Inst, Program, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Path {
    /// Every thread of the batch is active.
    Fast,
    General,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// The position at which the region begins.
    pub region: usize,
    pub path: Path,
    pub position: usize,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.path == Path::Fast { "fast" } else { "general" };
        write!(f, "{path}{}_{}", self.region, self.position)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    pub shape: Shape,
    /// Whether the copy that crossed the last barrier is still right.
    pub is_saved: bool,
}

/// What is known of a slot. The C does not keep its lanes, but those that will be active when it
/// resumes, which no branch changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiting {
    Nobody,
    /// Some lanes will resume.
    Maybe,
    /// All may have left for an outer slot.
    MaybeGone,
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub registers: BTreeMap<Reg, Held>,
    pub slots: Vec<Waiting>,
}

impl State {
    pub fn new(program: &Program) -> State {
        State { registers: BTreeMap::new(), slots: vec![Waiting::Nobody; program.slots as usize] }
    }

    pub fn waits_in(&self, slots: Range<usize>) -> bool {
        self.slots[slots].iter().any(|&it| it != Waiting::Nobody)
    }

    /// What would be known of an empty slot once opened, and the inner slot whose lanes it takes.
    fn once_opened(&self, slot: usize) -> (Waiting, Option<usize>) {
        let inner = (slot + 1..self.slots.len()).find(|&it| self.slots[it] != Waiting::Nobody);
        (inner.map_or(Waiting::Maybe, |inner| self.slots[inner]), inner)
    }

    /// Makes `known` hold on this way too, and says whether that changed it.
    pub fn join_into<K: Ord>(&self, known: &mut BTreeMap<K, State>, key: K) -> (State, bool) {
        let before = known.get(&key);
        let mut joined = before.unwrap_or(self).clone();
        for (&reg, held) in &self.registers {
            let other = joined.registers.entry(reg).or_insert_with(|| held.clone());
            other.is_saved &= held.is_saved && other.shape == held.shape;
            other.shape = other.shape.join(&held.shape);
        }
        joined.slots.iter_mut().zip(&self.slots).for_each(|(slot, &own)| *slot = own.max(*slot));
        let is_changed = before != Some(&joined);
        known.insert(key, joined.clone());
        (joined, is_changed)
    }
}

impl Printer<'_> {
    /// Prints every instruction that this path can reach in the region.
    pub fn walk(&mut self, path: Path) {
        let mut is_reached = false;
        for (position, inst) in self.program.code.iter().enumerate() {
            self.here = Label { path, position, ..self.here };
            if self.flow.is_target(position) || self.labels.contains_key(&self.here) {
                if is_reached {
                    self.go(path, position);
                }
                is_reached = self.labels.contains_key(&self.here);
                if is_reached {
                    self.state = self.labels[&self.here].clone();
                    let last = format!("    goto {};\n", self.here);
                    self.out.text.truncate(self.out.text.trim_end_matches(&last).len());
                    self.out.text += &format!("{}:;\n", self.here);
                }
            }
            if is_reached {
                is_reached = self.instruction(inst);
            }
        }
        if is_reached {
            self.go(path, self.program.code.len());
        }
    }

    /// Prints one instruction, and says whether the next can follow it.
    fn instruction(&mut self, inst: &Inst) -> bool {
        self.usage = Usage::default();
        let mut goes_on = true;
        match *inst {
            Inst::Copy { dest, from } => {
                let value = self.read(from);
                self.assign(dest, value);
            }
            Inst::Compute { operation, dest, operands } => {
                let operands = operands.map(|reg| self.read(reg));
                let value = self.compute(operation, &operands);
                self.assign(dest, value);
            }
            Inst::Load { array, index, dest } => {
                let index = self.read(index);
                let value = self.load(array as usize, &index, self.program.ty(dest.reg));
                self.assign(dest, value);
            }
            Inst::Store { array, index, value } => {
                let [index, value] = [index, value].map(|reg| self.read(reg));
                self.store(array as usize, &index, &value);
            }
            Inst::Atomic { update, array, index, value, expected, old } => {
                let operands = [index, value, expected].map(|reg| self.read(reg));
                let held = self.atomic(update, array as usize, operands, old.is_some());
                old.zip(held).into_iter().for_each(|(dest, held)| self.assign(dest, held));
            }
            Inst::Fence => self.line("__atomic_thread_fence(__ATOMIC_SEQ_CST);"),
            Inst::Fault { fault, values } => self.fault(fault, values),
            _ => goes_on = self.control(inst),
        }
        self.note_usage();
        goes_on
    }

    /// The fast path's usage counts, where it has the instruction.
    fn note_usage(&mut self) {
        let (position, program) = (self.here.position, self.program);
        self.state.registers.retain(|&reg, _| {
            self.flow.is_live(reg, position) || self.flow.is_live(reg, position + 1)
        });
        let varying = (self.state.registers.iter()).filter(|&(&reg, held)| {
            held.shape.is_varying() && self.flow.is_live(reg, position + 1)
        });
        // AVX-512 keeps flags elsewhere.
        let size = |reg: Reg| match program.ty(reg) {
            crate::ir::Ty::Bool => usize::from(self.layout.width < 16),
            ty => ty.bits() as usize / 32,
        };
        self.usage.registers = varying.map(|(&reg, _)| size(reg)).sum();
        self.out.usage[position].get_or_insert(self.usage);
    }

    /// What is known here of the registers that are live at `position`.
    pub fn state_for(&self, position: usize) -> State {
        let mut state = self.state.clone();
        state.registers.retain(|&reg, _| self.flow.is_live(reg, position));
        state
    }

    /// Jumps, after putting registers and masks as the label expects them.
    pub fn go(&mut self, path: Path, position: usize) {
        if position == self.program.code.len() {
            return c!(self, "goto done{};", self.here.region);
        }
        let path = if self.general_loops.contains(&position) { Path::General } else { path };
        let (label, own) = (Label { path, position, ..self.here }, self.state_for(position));
        let mut opened = own.clone();
        for (slot, &known) in self.labels.get(&label).iter().flat_map(|it| &it.slots).enumerate() {
            if known != Waiting::Nobody && own.slots[slot] == Waiting::Nobody {
                opened.slots[slot] = own.once_opened(slot).0;
            }
        }
        let (expected, is_changed) = opened.join_into(&mut self.labels, label);
        self.is_stale |= is_changed;

        let before = self.state.clone();
        self.reshape(&own, &expected);
        if path != self.here.path {
            self.set_mask("active", &self.whole_batch());
        }
        for slot in 0..own.slots.len() {
            if own.slots[slot] == Waiting::Nobody && expected.slots[slot] != Waiting::Nobody {
                self.open_slot(slot);
            }
        }
        self.state = before;
        c!(self, "goto {label};");
    }

    /// Gives each of `own`'s registers the shape that it has in `expected`.
    pub fn reshape(&mut self, own: &State, expected: &State) {
        for (&reg, held) in &own.registers {
            let shape = &expected.registers[&reg].shape;
            if held.shape != *shape {
                let value = self.read(reg);
                let value = self.widen(&value, shape);
                self.write(reg, value);
            }
        }
    }

    /// Leaves the fast path, to run this instruction again, unless the C `bet` holds.
    pub fn bet(&mut self, bet: &str) {
        c!(self, "if (RARE(!({bet}))) {{");
        self.go(Path::General, self.here.position);
        self.line("}");
    }

    /// The lanes that will be active when `slot` resumes.
    pub fn resumed(&mut self, slot: usize) -> Value {
        self.mask(&format!("slot{slot}_lane"))
    }

    pub fn set_resumed(&mut self, slot: usize, lanes: &Value) {
        self.set_mask(&format!("slot{slot}_lane"), lanes);
    }

    /// Readies an empty slot for lanes to wait in.
    pub fn open_slot(&mut self, slot: usize) {
        let (waiting, inner) = self.state.once_opened(slot);
        let lanes = inner.map_or(self.mask("active"), |inner| self.resumed(inner));
        self.set_resumed(slot, &lanes);
        self.state.slots[slot] = waiting;
    }
}
