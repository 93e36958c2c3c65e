//! The program's labels, loops and live registers.

use fixedbitset::FixedBitSet;

use crate::lanes::{Inst, Program, Reg};

/// From a loop's first instruction to its jump back.
#[derive(Clone, Copy)]
pub struct Loop {
    pub top: usize,
    pub has_barrier: bool,
}

pub struct Flow {
    /// For each position, and the end, the registers whose values may yet be read.
    live: Vec<FixedBitSet>,
    is_target: Vec<bool>,
    depths: Vec<u32>,
    /// The innermost loop around each instruction.
    pub loops: Vec<Option<Loop>>,
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let code = &program.code;
        let (mut is_target, mut loops) = (vec![false; code.len() + 1], vec![None; code.len()]);
        code.iter().filter_map(|inst| inst.target()).for_each(|at| is_target[at as usize] = true);
        for span in program.loops() {
            let has_barrier = code[span.clone()].iter().any(Inst::synchronises);
            loops[span.clone()].fill(Some(Loop { top: *span.start(), has_barrier }));
        }
        Flow { live: liveness(program), depths: program.depths(), is_target, loops }
    }

    pub fn is_live(&self, reg: Reg, position: usize) -> bool {
        self.live[position].contains(reg.0 as usize)
    }

    pub fn is_target(&self, position: usize) -> bool {
        self.is_target[position]
    }

    pub fn depth(&self, position: usize) -> u32 {
        self.depths[position]
    }
}

fn liveness(program: &Program) -> Vec<FixedBitSet> {
    let none = FixedBitSet::with_capacity(program.registers.len());
    let mut live = vec![none.clone(); program.code.len() + 1];
    let mut is_growing = true;
    while std::mem::take(&mut is_growing) {
        for (at, inst) in program.code.iter().enumerate().rev() {
            let mut here = if inst.falls_through() { live[at + 1].clone() } else { none.clone() };
            inst.target().inspect(|&target| here.union_with(&live[target as usize]));
            if let Some(dest) = inst.dest() {
                let is_kept = dest.keep.0 != dest.keep.1 && here.contains(dest.reg.0 as usize);
                here.set(dest.reg.0 as usize, is_kept);
            }
            inst.each_read(|reg| here.insert(reg.0 as usize));
            is_growing |= here != live[at];
            live[at] = here;
        }
    }
    live
}
