mod control;
mod cooperation;
mod operators;
mod reference;

use super::*;
use crate::array::HostArray;
use crate::device::testing::*;
use crate::ir::analysis::Interface;
use crate::ir::*;

/// Runs a module's kernel. `arrays` has one for each of its global arrays, which come first.
fn run_on(isa: Isa, cores: usize, module: &Module, arrays: &mut [HostArray]) {
    validate(module).unwrap();
    let kernel = &module.kernels[0];
    let used = Interface::of(module, &kernel.body).buffers;
    let mut arrays: Vec<_> = (arrays.iter_mut().enumerate())
        .filter(|(at, _)| used.iter().any(|(id, _)| id.index() == *at))
        .map(|(_, array)| array)
        .collect();
    let executable = Executable::new(lanes::lower(module, kernel).unwrap(), isa);
    let arguments = Arguments { blocks: kernel.geometry.blocks, arrays: &mut arrays, scalars: &[] };
    schedule::launch(&executable, None, arguments, cores).unwrap();
}

/// Runs a module's kernel on zeros, with several cores even where the machine has one.
fn run(module: &Module) -> Vec<HostArray> {
    let globals = module.arrays.iter().filter(|(_, array)| array.space == Space::Global);
    let mut arrays: Vec<_> =
        globals.map(|(_, array)| HostArray::zeros(array.dtype, &array.shape).unwrap()).collect();
    run_on(Isa::widest(), 4, module, &mut arrays);
    arrays
}

fn count_to(var: VarId, end: Expr, body: Block) -> Stmt {
    let counter = Some(Counter { var, start: int(0), step: int(1) });
    let condition = Expr::var(var, Ty::I32).compare(CompareOp::Lt, end);
    stmt(StmtKind::Loop { counter, condition, body })
}
