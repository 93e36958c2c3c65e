mod control;
mod cooperation;
mod indexing;
mod operators;
mod reference;

use super::*;
use crate::array::HostArray;
use crate::device::testing::*;
use crate::ir::analysis::Interface;
use crate::ir::*;

/// A way to run a kernel.
#[derive(Clone, Copy, Debug)]
enum Way {
    Executor(Isa),
    /// With at most this many vectors in a batch, or for 0 a thread at a time.
    Native(Isa, usize),
}

impl Way {
    fn executors() -> Vec<Way> {
        Isa::available().into_iter().map(Way::Executor).collect()
    }

    fn natives() -> Vec<Way> {
        let vectors = Isa::available().into_iter().rev().zip([4, 1, 2]);
        vectors.chain([(Isa::widest(), 0)]).map(|(isa, count)| Way::Native(isa, count)).collect()
    }

    /// Each native way in turn, where there are too many cases to build each in every way.
    fn native(turn: usize) -> Way {
        Way::natives()[turn % Way::natives().len()]
    }
}

/// Runs a module's kernel. `arrays` has one for each of its global arrays, which come first.
fn run_on(way: Way, cores: usize, module: &Module, arrays: &mut [HostArray]) {
    validate(module).unwrap();
    let (kernel, Way::Executor(isa) | Way::Native(isa, _)) = (&module.kernels[0], way);
    let (used, blocks) = (Interface::of(module, &kernel.body).buffers, kernel.geometry.blocks);
    let mut arrays: Vec<_> = (arrays.iter_mut().enumerate())
        .filter(|(at, _)| used.iter().any(|(id, _)| id.index() == *at))
        .map(|(_, array)| array)
        .collect();
    let executable = Executable::new(lanes::lower(module, kernel).unwrap(), isa);
    let program = &executable.program;
    let build = match way {
        Way::Native(_, count) if !program.spins => {
            Some(Build::with_batches(program, isa, Grid::of(program.oriented(blocks)), count))
        }
        _ => None,
    };
    let arguments = Arguments { blocks, arrays: &mut arrays, scalars: &[] };
    let tier = schedule::launch(&executable, build.as_ref(), arguments, cores).unwrap();
    assert_eq!(tier == Tier::Native, build.is_some());
}

/// Runs a module's kernel on zeros in both tiers, which must agree. It has several cores even where
/// the machine has one.
fn run(module: &Module) -> Vec<HostArray> {
    let ways = [Way::Executor(Isa::widest()), Way::native(0), Way::Native(Isa::widest(), 0)];
    let [expected, others @ ..] = ways.map(|way| {
        let globals = module.arrays.iter().filter(|(_, array)| array.space == Space::Global);
        let mut arrays: Vec<_> = globals
            .map(|(_, array)| HostArray::zeros(array.dtype, &array.shape).unwrap())
            .collect();
        run_on(way, 4, module, &mut arrays);
        arrays
    });
    for (actual, way) in others.iter().zip(&ways[1..]) {
        let are_same = |(a, b): (&HostArray, &HostArray)| a.padded_bytes() == b.padded_bytes();
        assert!(actual.iter().zip(&expected).all(are_same), "{way:?} differs from the executor");
    }
    expected
}

fn count_to(var: VarId, end: Expr, body: Block) -> Stmt {
    let counter = Some(Counter { var, start: int(0), step: int(1) });
    let condition = Expr::var(var, Ty::I32).compare(CompareOp::Lt, end);
    stmt(StmtKind::Loop { counter, condition, body })
}
