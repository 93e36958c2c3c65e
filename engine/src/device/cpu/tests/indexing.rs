//! Every pattern of access that has code of its own, against the reference.

use super::*;

fn sum(terms: impl IntoIterator<Item = Expr>) -> Expr {
    terms.into_iter().reduce(|a, b| a.binary(BinaryOp::Add, b)).unwrap()
}

fn along(axis: usize) -> Expr {
    let part = |builtin| Expr::builtin(builtin, axis);
    mul_add(part(Builtin::BlockIndex), part(Builtin::BlockSize), part(Builtin::ThreadIndex))
}

/// Compares the ways with the reference, on arrays of small numbers.
fn check(module: &Module, ways: &[Way]) {
    let arrays = || -> Vec<_> {
        let filled = |(id, array): (ArrayId, &Array)| {
            let value = |at| Literal::I64((at * 7 + id.index() as i64) % 251 - 120);
            let values = (0..array.shape[0] as i64).map(|at| value(at).cast(array.dtype.widened()));
            array_of(array.dtype, values)
        };
        module.arrays.iter().map(filled).collect()
    };
    let mut expected = arrays();
    reference::run(module, &mut expected);
    for &way in ways {
        let mut actual = arrays();
        run_on(way, 2, module, &mut actual);
        for (at, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
            let geometry = module.kernels[0].geometry;
            assert!(actual.bytes() == expected.bytes(), "array {at} of {geometry:?} on {way:?}");
        }
    }
}

#[test]
fn strides_rows_and_quotients_reach_their_elements() {
    use BinaryOp::*;
    let shapes = [[64, 1, 1], [8, 8, 1], [10, 3, 1], [100, 1, 1], [1, 16, 1]];
    let dtypes = [DType::F32, DType::I8, DType::F64, DType::U16];
    for (turn, threads) in shapes.into_iter().cycle().take(20).enumerate() {
        let (mut module, dtype) = (module(threads, [5, 2, 1]), dtypes[turn / 5]);
        let [x, y] = [along(0), along(1)];
        let (width, height) = (threads[0] as i32 * 5, threads[1] as i32 * 2);
        let grid = Expr::builtin(Builtin::GridSize, 0);
        let times = |a: &Expr, b: Expr| a.clone().binary(Mul, b);
        let flat = sum([times(&y, int(width)), x.clone()]);
        // No two threads share an element of these.
        let distinct = [
            sum([times(&y, times(&grid, int(threads[0] as i32))), x.clone()]),
            times(&flat, int(3)),
            int(width * height - 1).binary(Sub, flat.clone()),
            sum([times(&x, int(height)), y.clone()]).cast(Ty::I64),
        ];
        let shared = [
            y.clone(),
            flat.clone().binary(Div, times(&grid, int(37))),
            sum([flat.clone(), int(-3)]).binary(FloorMod, int(width * height)),
            sum([x.clone(), int(-2)]).binary(Max, int(0)).binary(Min, int(width - 4)),
            times(&flat, int(2)).binary(Shr, int(8)),
        ];
        let length = [(width * height * 3) as u64];
        let input = add_array(&mut module, Space::Global, dtype, &length);
        let read = |index: &Expr| Expr::load(place(input, index.clone()), dtype.widened());
        let pairs = distinct.iter().chain(&shared).zip(distinct.iter().cycle().skip(turn));
        let copy = |(from, to): (&Expr, &Expr)| {
            store(add_array(&mut module, Space::Global, dtype, &length), to.clone(), read(from))
        };
        let copies: Block = pairs.map(copy).collect();
        let guard = match turn % 3 {
            0 => Expr::bool(true),
            1 => x.compare(CompareOp::Lt, int(width - 3)),
            _ => flat.binary(Rem, int(3)).compare(CompareOp::Ne, int(1)),
        };
        module.kernels[0].body = vec![when(guard, copies)];
        check(&module, &[Way::Executor(Isa::widest()), Way::native(0), Way::native(1 + turn % 2)]);
    }
}

#[test]
fn lanes_follow_the_axis_that_memory_does() {
    for (row_axis, column_axis) in [(0, 1), (1, 0), (0, 2)] {
        let mut module = module([4, 8, 2], [3, 5, 7]);
        let output = add_array(&mut module, Space::Global, DType::I32, &[12 * 40 * 14]);
        let other = along(3 - row_axis - column_axis);
        let sizes = [12, 40, 14];
        let row = mul_add(other, int(sizes[row_axis]), along(row_axis));
        let index = mul_add(row, int(sizes[column_axis]), along(column_axis));
        module.kernels[0].body = vec![store(output, index, thread_id())];
        assert_eq!(lanes::lower(&module, &module.kernels[0]).unwrap().lane_axis, column_axis);
        check(&module, &[Way::Executor(Isa::widest()), Way::native(0)]);
    }
}

#[test]
fn stores_past_the_cache_skip_idle_lanes() {
    // The last has so many batches with idle lanes that streaming ends.
    for (way, dtype, period) in [(0, DType::I32, 9001), (1, DType::I64, 4099), (2, DType::I32, 67)]
    {
        let count = (52 << 20) / dtype.size() as i32;
        let mut module = module([256, 1, 1], [count as u32 / 256, 1, 1]);
        let output = add_array(&mut module, Space::Global, dtype, &[count as u64 + 4]);
        let is_stored =
            thread_id().binary(BinaryOp::Rem, int(period)).compare(CompareOp::Gt, int(1));
        let stored = store(output, sum([thread_id(), int(4)]), thread_id().cast(dtype.widened()));
        module.kernels[0].body = vec![when(is_stored, vec![stored])];
        let mut arrays = [HostArray::zeros(dtype, &[count as u64 + 4]).unwrap()];
        run_on(Way::native(way), 2, &module, &mut arrays);
        let low_words = arrays[0].bytes().chunks(dtype.size()).skip(4);
        for (id, bytes) in (0..).zip(low_words) {
            assert_eq!(bytes[..4], i32::to_le_bytes(if id % period > 1 { id } else { 0 }));
        }
    }
}

#[test]
fn indices_out_of_range_leave_other_elements_alone() {
    let patterns = [(1, -70), (0, i32::MIN), (0, 100), (100_003, -5), (-1, 120), (2, 1)];
    for (dtype, ty) in [(DType::U8, Ty::I32), (DType::I32, Ty::I64), (DType::I64, Ty::I32)] {
        let mut module = module([50, 1, 1], [6, 1, 1]);
        let input = add_array(&mut module, Space::Global, dtype, &[0]);
        for (scale, offset) in patterns {
            let output = add_array(&mut module, Space::Global, dtype, &[100]);
            let index = mul_add(thread_id(), int(scale), int(offset)).cast(ty);
            let value = Expr::load(place(input, index.clone()), dtype.widened());
            let value = value.binary(BinaryOp::Max, Expr::int(dtype.widened(), 9));
            module.kernels[0].body.push(store(output, index, value));
        }
        for (output, (scale, offset)) in run(&module)[1..].iter().zip(patterns) {
            for at in 0..100 {
                let is_stored = (0..300).any(|id| id * scale + offset == at);
                assert_eq!(output.get(at as usize).is_true(), is_stored);
            }
            assert!(output.padded_bytes()[output.bytes().len()..].iter().all(|&byte| byte == 0));
        }
    }
}
