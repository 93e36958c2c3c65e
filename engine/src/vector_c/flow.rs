//! The program's labels, loops and live registers.

use fixedbitset::FixedBitSet;

use crate::lanes::{Inst, Program, Reg};

/// From a loop's first instruction to its jump back.
#[derive(Clone, Copy)]
pub struct Loop {
    pub top: usize,
    pub has_barrier: bool,
    /// How many loops hold its instructions, itself among them.
    pub depth: u32,
}

pub struct Flow {
    /// For each position, and the end, the registers whose values may yet be read.
    live: Vec<FixedBitSet>,
    is_target: Vec<bool>,
    /// The innermost loop around each instruction.
    pub loops: Vec<Option<Loop>>,
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let code = &program.code;
        let (mut is_target, mut loops) = (vec![false; code.len() + 1], vec![None; code.len()]);
        // From the end, an outer loop comes before those inside it.
        for (at, inst) in code.iter().enumerate().rev() {
            let Some(top) = inst.target().map(|it| it as usize) else { continue };
            is_target[top] = true;
            if top <= at {
                let has_barrier = code[top..at].iter().any(Inst::synchronises);
                let depth = loops[at].map_or(1, |outer: Loop| outer.depth + 1);
                loops[top..=at].fill(Some(Loop { top, has_barrier, depth }));
            }
        }
        Flow { live: liveness(program), is_target, loops }
    }

    pub fn is_live(&self, reg: Reg, position: usize) -> bool {
        self.live[position].contains(reg.0 as usize)
    }

    pub fn is_target(&self, position: usize) -> bool {
        self.is_target[position]
    }

    pub fn depth(&self, position: usize) -> u32 {
        self.loops[position].map_or(0, |it| it.depth)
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
