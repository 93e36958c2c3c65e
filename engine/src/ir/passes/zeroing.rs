//! Shared arrays start as zeros.

use crate::diagnostic::Span;
use crate::ir::analysis::{Interface, is_filled_first};
use crate::ir::{
    ArrayId, BinaryOp, Block, CompareOp, Counter, Expr, Geometry, Module, Place, Role, Space, Stmt,
    StmtKind, Ty,
};

/// An array of up to this many elements a thread is zeroed with no loop.
const FEW_ROUNDS: u64 = 4;

/// Has a block's threads zero each shared array that they might read before they write it.
pub fn zero_shared_arrays(module: &mut Module, geometry: Geometry, body: &mut Block) {
    let mut zeroing = Vec::new();
    for (id, access) in Interface::of(module, body).declared {
        let array = &module.arrays[id];
        if array.space != Space::Shared
            || array.role == Role::Copy
            || !access.read
            || array.element_count() == 0
            || is_filled_first(module, geometry, body, id)
        {
            continue;
        }
        zeroing.extend(zero(module, geometry, id));
    }
    if let Some(span) = zeroing.last().map(|last| last.span) {
        let comment =
            Stmt::new(Span::NONE, StmtKind::Comment("Shared arrays start as zeros.".into()));
        body.splice(
            0..0,
            [comment].into_iter().chain(zeroing).chain([Stmt::new(span, StmtKind::Barrier)]),
        );
    }
}

fn zero(module: &mut Module, geometry: Geometry, id: ArrayId) -> Block {
    let var = module.add_var("position", Ty::I32);
    let (array, int) = (&module.arrays[id], |value: u64| Expr::int(Ty::I32, value));
    let (mut indices, mut rest) = (Vec::new(), module.read(var));
    for &size in array.shape[1..].iter().rev() {
        indices.insert(0, rest.clone().binary(BinaryOp::Rem, int(size)));
        rest = rest.binary(BinaryOp::Div, int(size));
    }
    indices.insert(0, rest);
    let (span, count) = (array.span, array.element_count());
    let store = StmtKind::Store(Place { array: id, indices }, Expr::int(array.dtype.widened(), 0));
    let (store, step) = (Stmt::new(span, store), geometry.threads_per_block());
    let (start, condition) =
        (geometry.thread_position(), module.read(var).compare(CompareOp::Lt, int(count)));
    if count > FEW_ROUNDS * step {
        let counter = Some(Counter { var, start, step: int(step) });
        return vec![Stmt::new(span, StmtKind::Loop { counter, condition, body: vec![store] })];
    }
    let mut position = start;
    let round = |round: u64| {
        let next = module.read(var).binary(BinaryOp::Add, int(step));
        let assignment = Stmt::assign(span, var, std::mem::replace(&mut position, next));
        match round * step <= count {
            true => [assignment, store.clone()],
            false => [assignment, Stmt::when(span, condition.clone(), vec![store.clone()])],
        }
    };
    (1..=count.div_ceil(step)).flat_map(round).collect()
}
