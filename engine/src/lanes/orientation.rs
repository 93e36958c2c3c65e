//! Chooses the axis along which lanes run.
//!
//! Course material often has `x, y = cuda.grid(2)` and then `a[x, y]`. Threads that are neighbours
//! in x then use different rows, and every access would be a gather. With the two axes exchanged,
//! each is to consecutive memory, and no thread can tell.

use super::{Input, Inst, Op, Program, Reg, frequency};
use crate::ir::{BinaryOp, Space, UnaryOp};

/// How much a value changes from one thread to the next on each axis, where that is known.
type Steps = [Option<i64>; 3];

/// Exchanges x with the axis on which the program's accesses are closest together.
pub fn orient(program: &mut Program) {
    if program.spins || program.threads[1..] == [1, 1] {
        return;
    }
    let costs = costs(program);
    let best = (1..3).filter(|&axis| program.threads[axis] > 1).min_by_key(|&axis| costs[axis]);
    let Some(axis) = best.filter(|&axis| costs[axis] * 3 < costs[0] * 2) else { return };
    program.lane_axis = axis;
    program.threads.swap(0, axis);
    let exchanged = program.oriented([0, 1, 2]);
    for (_, input) in &mut program.inputs {
        if let Input::ThreadIndex(at) | Input::BlockIndex(at) | Input::GridSize(at) = input {
            *at = exchanged[*at];
        }
    }
}

/// A rough cost of the accesses, with lanes along each axis. One pass is close enough.
fn costs(program: &Program) -> [i64; 3] {
    let mut steps: Vec<Steps> = vec![[Some(0); 3]; program.registers.len()];
    let mut literals = vec![None; program.registers.len()];
    for &(reg, input) in &program.inputs {
        match input {
            Input::ThreadIndex(axis) => steps[reg.0 as usize][axis] = Some(1),
            Input::Literal(value) => literals[reg.0 as usize] = value.as_int().map(|it| it as i64),
            _ => {}
        }
    }
    let mut costs = [0; 3];
    for (inst, depth) in program.code.iter().zip(program.depths()) {
        if let Inst::Load { array, index, .. }
        | Inst::Store { array, index, .. }
        | Inst::Atomic { array, index, .. } = *inst
            && program.arrays[array as usize].space != Space::Local
        {
            for (cost, step) in costs.iter_mut().zip(steps[index.0 as usize]) {
                *cost += step.map_or(8, |it| it.saturating_abs().clamp(1, 8)) * frequency(depth);
            }
        }
        if let Some(dest) = inst.dest() {
            let of = |reg: Reg| (steps[reg.0 as usize], literals[reg.0 as usize]);
            steps[dest.reg.0 as usize] = result_steps(inst, &of);
        }
    }
    costs
}

/// `of` gives an operand's steps, and its value if it is a literal integer.
fn result_steps(inst: &Inst, of: &dyn Fn(Reg) -> (Steps, Option<i64>)) -> Steps {
    std::array::from_fn(|axis| {
        let step = |reg: Reg| of(reg).0[axis];
        let product = |a: Reg, b: Reg| match (of(a).1, of(b).1) {
            (Some(factor), _) => step(b)?.checked_mul(factor),
            (_, Some(factor)) => step(a)?.checked_mul(factor),
            _ => (step(a)? == 0 && step(b)? == 0).then_some(0),
        };
        let (op, [a, b, c]) = match *inst {
            Inst::Copy { from, .. } => return step(from),
            Inst::Compute { operation, operands, .. } => (Some(operation.op), operands),
            Inst::Load { index, .. } => (None, [index; 3]),
            _ => return None,
        };
        match op {
            Some(Op::Cast | Op::Binary(BinaryOp::WrapIndex)) => step(a),
            Some(Op::Unary(UnaryOp::Neg)) => step(a)?.checked_neg(),
            Some(Op::Binary(BinaryOp::Add | BinaryOp::Min | BinaryOp::Max)) => {
                step(a)?.checked_add(step(b)?)
            }
            Some(Op::Binary(BinaryOp::Sub)) => step(a)?.checked_sub(step(b)?),
            Some(Op::Binary(BinaryOp::Mul)) => product(a, b),
            Some(Op::Binary(BinaryOp::Rem | BinaryOp::FloorMod)) if step(b) == Some(0) => step(a),
            Some(Op::MulAdd) => product(a, b)?.checked_add(step(c)?),
            _ => [a, b, c].iter().all(|&reg| step(reg) == Some(0)).then_some(0),
        }
    })
}
