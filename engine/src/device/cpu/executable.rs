//! A lane program, with the code for each of its instructions on this processor.

use std::sync::Arc;

use super::access::{self, Accessors};
use super::atomics::{self, Updater};
use super::lanewise::Operator;
use super::operators;
use super::simd::Isa;
use crate::lanes::{Inst, Program, Reg, Update, Width};

pub struct Executable {
    pub program: Arc<Program>,
    pub isa: Isa,
    /// Each instruction, with cells in place of registers, and an operator that only `Compute` uses.
    pub steps: Vec<(Inst, Operator)>,
    /// For each array.
    pub accessors: Vec<Accessors>,
    /// For each width.
    pub copy: [Operator; 3],
    pub select: [Operator; 3],
}

impl Executable {
    pub fn new(program: Program, isa: Isa) -> Executable {
        let copy = Width::ALL.map(|width| operators::copy(width, isa));
        let operator = |inst: &Inst| match inst {
            Inst::Compute { operation, .. } => operators::find(*operation, isa),
            _ => copy[0],
        };
        let step = |&(mut inst): &Inst| {
            let to_cell = |reg: &mut Reg| *reg = program.cell(*reg);
            inst.each_read_mut(to_cell);
            inst.dest_mut().into_iter().for_each(|dest| to_cell(&mut dest.reg));
            (inst, operator(&inst))
        };
        Executable {
            steps: program.code.iter().map(step).collect(),
            accessors: program.arrays.iter().map(|array| access::find(array.dtype, isa)).collect(),
            select: Width::ALL.map(|width| operators::select(width, isa)),
            copy,
            isa,
            program: program.into(),
        }
    }

    pub fn updater(&self, array: usize, update: Update) -> Updater {
        atomics::find(update, self.program.arrays[array].dtype.widened())
    }
}
