//! Gives registers that are never in use at once the same cell, so that the executor's lanes stay
//! in the cache.

use super::{Inst, Program, Reg, Width};

/// Sets each register's cell. Its first mention writes all its lanes, and no way leads round that.
pub fn assign(program: &mut Program) {
    let (mut endings, mut free) = (endings(program), [const { Vec::new() }; 3]);
    let Program { code, registers, cells, inputs, .. } = program;
    let mut is_placed = vec![false; registers.len()];
    let mut place = |reg: Reg, free: &mut [Vec<u32>; 3], registers: &mut [super::Register]| {
        if !std::mem::replace(&mut is_placed[reg.0 as usize], true) {
            let (register, new) = (&mut registers[reg.0 as usize], cells.len() as u32);
            let width = Width::of(register.ty);
            // The latest to be freed is the likeliest in the cache.
            register.cell = free[width as usize].pop().unwrap_or(new);
            cells.extend((register.cell == new).then_some(width));
        }
    };
    inputs.iter().for_each(|&(reg, _)| place(reg, &mut free, registers));
    for (at, inst) in code.iter().enumerate() {
        while let Some((_, reg)) = endings.pop_if(|(end, _)| *end <= at) {
            let register = registers[reg.0 as usize];
            free[Width::of(register.ty) as usize].push(register.cell);
        }
        inst.dest().into_iter().for_each(|dest| place(dest.reg, &mut free, registers));
    }
}

/// For each register that the code writes, the first position whose result may take its cell. They
/// are in falling order.
fn endings(program: &Program) -> Vec<(usize, Reg)> {
    let mut loop_ends = vec![None; program.code.len()];
    for span in program.loops() {
        loop_ends[*span.start()].get_or_insert(*span.end());
    }
    let mut lives: Vec<Option<(usize, usize)>> = vec![None; program.registers.len()];
    // From the outermost.
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (at, inst) in program.code.iter().enumerate() {
        loops.retain(|&(_, end)| end >= at);
        loops.extend(loop_ends[at].map(|end| (at, end)));
        let mut mention = |reg: Reg, until: usize| {
            if let Some((first, last)) = &mut lives[reg.0 as usize] {
                // A value from before a loop is needed in each round.
                let around = loops.iter().find(|(top, _)| top > first);
                *last = around.map_or(until, |(_, end)| end + 1).max(*last);
            }
        };
        inst.each_read(|reg| mention(reg, at));
        if let Some(dest) = Inst::dest(*inst) {
            mention(dest.reg, at + 1);
            lives[dest.reg.0 as usize].get_or_insert((at, at + 1));
        }
    }
    let lives = lives.into_iter().zip(0..).filter_map(|(life, reg)| Some((life?.1, Reg(reg))));
    let mut endings: Vec<_> = lives.collect();
    endings.sort_unstable_by(|a, b| b.cmp(a));
    endings
}
