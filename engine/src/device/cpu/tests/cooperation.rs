//! What involves more than one thread: shared memory, votes, atomics and faults.

use super::*;
use crate::ir::record::{Fault, FaultKind, fault_word};

fn atomic(op: AtomicOp, place: Place, value: Expr, old: Option<VarId>) -> Stmt {
    stmt(StmtKind::Atomic { op, place, value, old })
}

fn remainder(value: Expr, divisor: i32) -> Expr {
    value.binary(BinaryOp::Rem, int(divisor))
}

#[test]
fn blocks_in_one_batch_have_their_own_memory_and_votes() {
    for side in [3, 16, 40] {
        let mut module = module([side, side, 1], [11, 1, 1]);
        let width = side as usize * 11;
        let output =
            add_array(&mut module, Space::Global, DType::I32, &[width as u64 * side as u64]);
        let tile = add_array(&mut module, Space::Shared, DType::I32, &[side.into(), side.into()]);
        let [tx, ty] = [0, 1].map(|axis| Expr::builtin(Builtin::ThreadIndex, axis));
        let at = |row: &Expr, column: &Expr| Place {
            array: tile,
            indices: vec![row.clone(), column.clone()],
        };
        let result = module.add_var("any", Ty::Bool);
        module.kernels[0].body = vec![
            stmt(StmtKind::Store(at(&ty, &tx), thread_id())),
            stmt(StmtKind::Vote {
                result,
                condition: thread_id().compare(CompareOp::Eq, int(side as i32)),
            }),
            when(module.read(result), vec![stmt(StmtKind::Return(None))]),
            stmt(StmtKind::Barrier),
            store(output, thread_id(), Expr::load(at(&tx, &ty), Ty::I32)),
        ];
        let side = side as usize;
        for (id, &actual) in run(&module)[0].as_slice::<i32>().iter().enumerate() {
            let (ty, bx, tx) = (id / width, id % width / side, id % side);
            let expected = if bx == 1 { 0 } else { tx * width + bx * side + ty };
            assert_eq!(actual as usize, expected);
        }
    }
}

#[test]
fn atomics_of_every_type_lose_no_update() {
    use AtomicOp::*;
    const THREADS: i32 = 100 * 700;
    let types = [Ty::I32, Ty::U32, Ty::I64, Ty::U64, Ty::F32, Ty::F64];
    for (turn, ty) in types.into_iter().enumerate() {
        let ops = [(Add, BinaryOp::Add), (Min, BinaryOp::Min), (Max, BinaryOp::Max)];
        let bitwise = [(And, BinaryOp::BitAnd), (Or, BinaryOp::BitOr), (Xor, BinaryOp::BitXor)];
        let (mut module, mut before, mut after) =
            (module([100, 1, 1], [700, 1, 1]), vec![], vec![]);
        for (op, meaning) in ops.into_iter().chain(bitwise.into_iter().filter(|_| ty.is_int())) {
            for (bins, keeps_old) in [(1, false), (1, true), (7, false), (7, true)] {
                let array = add_array(&mut module, Space::Global, ty.dtype(), &[bins as u64]);
                let old = keeps_old.then(|| module.add_var("old", ty));
                let value = mul_add(remainder(thread_id(), 9), int(8), int(-28)).cast(ty);
                let at =
                    place(array, if bins == 1 { int(0) } else { remainder(thread_id(), bins) });
                module.kernels[0].body.push(atomic(op.clone(), at, value, old));
                let mut expected = vec![Literal::int(ty, 5); bins as usize];
                before.push(expected.clone());
                for id in 0..THREADS {
                    let element = &mut expected[(id % bins) as usize];
                    *element =
                        meaning.apply(*element, Literal::I32(id % 9 * 8 - 28).cast(ty)).unwrap();
                }
                after.push(expected);
            }
        }
        for way in [Way::Executor(Isa::widest()), Way::native(0), Way::native(1 + turn % 3)] {
            let mut arrays: Vec<_> =
                before.iter().map(|it| array_of(ty.dtype(), it.clone())).collect();
            run_on(way, 4, &module, &mut arrays);
            for (at, (array, expected)) in arrays.iter().zip(&after).enumerate() {
                let expected = array_of(ty.dtype(), expected.clone());
                assert_eq!(array.bytes(), expected.bytes(), "update {at} of {ty} on {way:?}");
            }
        }
    }
}

#[test]
fn each_thread_gets_its_own_old_value() {
    for counters in [1, 2] {
        let mut module = module([128, 1, 1], [600, 1, 1]);
        let next = add_array(&mut module, Space::Global, DType::I32, &[2]);
        let taken = add_array(&mut module, Space::Global, DType::U8, &[128 * 600]);
        let (old, counter) = (module.add_var("old", Ty::I32), remainder(thread_id(), counters));
        module.kernels[0].body = vec![
            atomic(AtomicOp::Add, place(next, counter.clone()), int(1), Some(old)),
            store(taken, mul_add(module.read(old), int(counters), counter), int(1)),
        ];
        assert!(run(&module)[1].bytes().iter().all(|&taken| taken == 1));
    }
}

#[test]
fn a_lock_lets_every_thread_or_block_through_in_turn() {
    for by_block in [false, true] {
        let mut module = module([70, 1, 1], [90, 1, 1]);
        let [lock, total] =
            [(); 2].map(|()| add_array(&mut module, Space::Global, DType::I32, &[1]));
        let (old, seen) = (module.add_var("old", Ty::I32), module.add_var("seen", Ty::I32));
        let body = vec![
            atomic(AtomicOp::CompareExchange(int(0)), place(lock, int(0)), int(1), Some(old)),
            when(module.read(old).compare(CompareOp::Eq, int(0)), vec![stmt(StmtKind::Break)]),
        ];
        let sum =
            Expr::load(place(total, int(0)), Ty::I32).binary(BinaryOp::Add, module.read(seen));
        let steps = [
            stmt(StmtKind::Loop { counter: None, condition: Expr::bool(true), body }),
            store(total, int(0), sum),
            atomic(AtomicOp::Exchange, place(lock, int(0)), int(0), None),
        ];
        let mut body = vec![stmt(StmtKind::Assign(seen, thread_id())), stmt(StmtKind::Barrier)];
        for step in steps {
            let is_first = Expr::builtin(Builtin::ThreadIndex, 0).compare(CompareOp::Eq, int(0));
            match by_block {
                true => body.extend([when(is_first, vec![step]), stmt(StmtKind::Barrier)]),
                false => body.push(step),
            }
        }
        module.kernels[0].body = body;
        let expected: i32 = (0..70 * 90).step_by(if by_block { 70 } else { 1 }).sum();
        assert_eq!(run(&module)[1].as_slice::<i32>(), [expected]);
    }
}

#[test]
fn a_launch_moves_to_the_native_tier_as_soon_as_that_is_built() {
    // The executor has a slower kernel with the same result, so that the build is ready first.
    let [slow, quick] = [1 << 20, 1].map(|rounds| {
        let mut module = module([256, 1, 1], [1 << 14, 1, 1]);
        let output = add_array(&mut module, Space::Global, DType::U8, &[1 << 22]);
        let (counter, visits) = (module.add_var("i", Ty::I32), place(output, thread_id()));
        let visit = Expr::load(visits, Ty::I32).binary(BinaryOp::Add, int(1));
        let idle = count_to(counter, int(rounds), Vec::new());
        module.kernels[0].body = vec![idle, store(output, thread_id(), visit)];
        Executable::new(lanes::lower(&module, &module.kernels[0]).unwrap(), Isa::widest())
    });
    let (blocks, mut visits) = ([1 << 14, 1, 1], HostArray::zeros(DType::U8, &[1 << 22]).unwrap());
    let build = Build::of(&quick.program, quick.isa, Grid::of(blocks), None);
    let arguments = Arguments { blocks, arrays: &mut [&mut visits], scalars: &[] };
    assert_eq!(schedule::launch(&slow, Some(&build), arguments, 2).unwrap(), Tier::Executor);
    assert!(build.ready().is_some() && visits.bytes().iter().all(|&count| count == 1));
}

#[test]
fn the_lowest_block_faults_and_later_ones_never_start() {
    // Were all these blocks run, the test would not end.
    let mut module = module([16, 16, 1], [200, i32::MAX as u32, 1]);
    let record = add_array(&mut module, Space::Global, DType::U32, &[fault_word::COUNT as u64]);
    module.arrays[record].role = Role::Fault;
    let fault =
        module.faults.add(Fault { span: Default::default(), kind: FaultKind::ZeroDivision });
    let [tx, ty] = [0, 1].map(|axis| Expr::builtin(Builtin::ThreadIndex, axis));
    let [bx, by] = [0, 1].map(|axis| Expr::builtin(Builtin::BlockIndex, axis));
    // In a row of blocks, the lower a block is, the later in it its first fault comes.
    let fails = (by.compare(CompareOp::Ge, int(3)))
        .and(bx.binary(BinaryOp::Add, ty).compare(CompareOp::Ge, int(20)))
        .and(tx.clone().compare(CompareOp::Ge, int(2)));
    let fail =
        vec![stmt(StmtKind::Fault { fault, values: [tx, int(-1)] }), stmt(StmtKind::Return(None))];
    module.kernels[0].body = vec![when(fails, fail)];
    let expected = [1, 2, 15, 0, 5, 3, 0, 2, 0, u32::MAX, u32::MAX, 0];
    assert_eq!(run(&module)[0].as_slice::<u32>(), expected);
}
