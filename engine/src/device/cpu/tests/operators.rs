//! Every operator on every type and instruction set, against the IR's definition.

use super::*;

const TYPES: [Ty; 7] = [Ty::Bool, Ty::I32, Ty::U32, Ty::I64, Ty::U64, Ty::F32, Ty::F64];

fn awkward_values(ty: Ty) -> Vec<Literal> {
    let ints =
        [0, 1, 2, 3, 7, 31, 32, 63, 64, 1000, (1 << 31) - 1, 1 << 31, 1 << 32, (1 << 52) - 1];
    let ints = ints.into_iter().chain([(1 << 53) + 1, (1 << 63) - 1, 1 << 63, 1 << 64]);
    let floats = [0.0, 0.5, 1.5, 2.5, 0.1, 1e-40, 88.7, 89.0, 103.0, 3e38, f64::INFINITY, f64::NAN];
    let floats = floats.into_iter().filter(|_| ty.is_float()).flat_map(|it| [it, -it]);
    let mut values: Vec<_> = ints.flat_map(|it| [it, -it]).map(|it| Literal::int(ty, it)).collect();
    values.extend(floats.map(|it| Literal::F64(it).cast(ty)));
    values
}

type Make = Box<dyn Fn(Expr, Expr) -> Expr>;

fn every_operator() -> Vec<Make> {
    use BinaryOp::*;
    use CompareOp::*;
    let mut all = Vec::<Make>::new();
    for op in [Add, Sub, Mul, WrappingAdd, WrappingSub, WrappingMul, Div, Rem, FloorDiv, FloorMod]
        .into_iter()
        .chain([
            Pow, Shl, Shr, LongShl, LongShr, BitAnd, BitOr, BitXor, And, Or, Min, Max, WrapIndex,
        ])
    {
        all.push(Box::new(move |a, b| a.binary(op, b)));
    }
    // A constant on the right gets code of its own.
    for (op, right) in
        [(Div, 7), (Rem, 8), (FloorDiv, 8), (FloorMod, 7), (LongShl, 9), (LongShr, 70)]
    {
        all.push(Box::new(move |a, b| a.binary(op, Expr::int(b.ty, right))));
    }
    for op in [Eq, Ne, Lt, Le, Gt, Ge] {
        all.push(Box::new(move |a, b| a.compare(op, b)));
    }
    for op in [UnaryOp::Neg, UnaryOp::Not, UnaryOp::Invert] {
        all.push(Box::new(move |a, _| Expr::unary(op, a)));
    }
    for to in TYPES {
        all.push(Box::new(move |a, _| a.cast(to)));
        all.push(Box::new(move |a, _| a.bitcast(to)));
    }
    for &function in MathFn::ALL {
        all.push(Box::new(move |a, b| Expr::math(function, [a, b][..function.arity()].to_vec())));
    }
    all
}

/// A kernel that reads `count` pairs, and stores what each operator gives in an array of its own.
fn kernel(ty: Ty, count: u32, blocks: u32, operators: &[Make]) -> Module {
    let mut module = module([1; 3], [blocks, 1, 1]);
    let counter = module.add_var("i", Ty::I32);
    let index = thread_id().binary(BinaryOp::Add, module.read(counter));
    let mut array = |ty: Ty| add_array(&mut module, Space::Global, ty.dtype(), &[count.into()]);
    let [a, b] = [(); 2].map(|()| Expr::load(place(array(ty), index.clone()), ty));
    let values = operators.iter().map(|make| make(a.clone(), b.clone()));
    let body = values.map(|value| store(array(value.ty), index.clone(), value)).collect();
    module.kernels[0].body = vec![count_to(counter, int((count / blocks) as i32), body)];
    module
}

#[test]
fn operators_give_their_defined_values() {
    for ty in TYPES {
        let values = awkward_values(ty);
        let pairs: Vec<_> =
            values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect();
        let mut operators = every_operator();
        operators.retain(|make| {
            let example = make(values[0].into(), values[0].into());
            validate(&kernel(ty, 1, 1, std::slice::from_ref(make))).is_ok()
                && crate::emit::lacks(None, &example).is_none()
        });
        // The operands are varying in one launch, and uniform in the other.
        let count = pairs.len() as u32;
        let [in_lanes, in_turn] = [count, 1].map(|blocks| kernel(ty, count, blocks, &operators));
        let executors =
            Way::executors().into_iter().flat_map(|it| [(it, &in_lanes), (it, &in_turn)]);
        for (way, module) in executors.chain(Way::natives().into_iter().map(|it| (it, &in_lanes))) {
            let operands = [0, 1].map(|side| array_of(ty.dtype(), pairs.iter().map(|it| it[side])));
            let results = module.arrays.iter().skip(2);
            let results = results.map(|(_, it)| HostArray::zeros(it.dtype, &it.shape).unwrap());
            let mut arrays: Vec<_> = operands.into_iter().chain(results).collect();
            run_on(way, 1, module, &mut arrays);
            for (make, results) in operators.iter().zip(&arrays[2..]) {
                for (at, &[a, b]) in pairs.iter().enumerate() {
                    let (expr, actual) = (make(a.into(), b.into()), results.get(at));
                    let Some(expected) = evaluate(&expr, &|_| None) else { continue };
                    let are_nan = actual.as_f64().is_nan() && expected.as_f64().is_nan();
                    assert!(
                        actual.bits() == expected.bits() || are_nan || breaks_rule(&expr, b),
                        "{expr:?} is {actual}, not {expected}, on {way:?}"
                    );
                }
            }
        }
    }
}

/// The plain shifts take only a count below the width.
fn breaks_rule(expr: &Expr, count: Literal) -> bool {
    matches!(expr.kind, ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, _))
        && count.bits() >= count.ty().bits().into()
}

#[test]
fn a_product_and_a_sum_are_rounded_once() {
    let mut module = module([1; 3], [1; 3]);
    let output = add_array(&mut module, Space::Global, DType::F32, &[3]);
    let float = |value: f32| Expr::from(Literal::F32(value));
    let square = || float(4097.0).binary(BinaryOp::Mul, float(4097.0));
    module.kernels[0].body = vec![
        store(output, int(0), square().binary(BinaryOp::Add, float(-16_785_408.0))),
        store(output, int(1), square().binary(BinaryOp::Sub, float(16_785_408.0))),
        store(output, int(2), float(16_785_408.0).binary(BinaryOp::Sub, square())),
    ];
    assert_eq!(run(&module)[0].as_slice::<f32>(), [1.0, 1.0, -1.0]);
}
