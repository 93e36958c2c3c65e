//! What each operation computes in one lane. [`crate::ir`]'s `apply` methods define the answers.

use super::lanewise::{Function, Logic, Operator, logic, operator};
use super::simd::Isa;
use crate::ir::{BinaryOp, CompareOp, MathFn, Ty, UnaryOp};
use crate::lanes::{Op, Operation, Width};

/// The operator for a function of lanes, with an optional test for operands that it cannot take.
macro_rules! lanes {
    ($isa:ident, |$a:ident: $A:ty| -> $R:ty, $($rest:tt)*) => {
        lanes!($isa, |$a: $A, _b: (), _c: ()| -> $R, $($rest)*)
    };
    ($isa:ident, |$a:ident: $A:ty, $b:ident: $B:ty| -> $R:ty, $($rest:tt)*) => {
        lanes!($isa, |$a: $A, $b: $B, _c: ()| -> $R, $($rest)*)
    };
    ($isa:ident, |$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| -> $R:ty, $body:expr
        $(, unless $rare:expr)?) => {{
        struct This;
        impl Function for This {
            type A = $A;
            type B = $B;
            type C = $C;
            type Result = $R;

            #[inline(always)]
            fn apply($a: $A, $b: $B, $c: $C) -> $R {
                $body
            }
            $(
                #[inline(always)]
                fn is_rare($a: $A, $b: $B) -> bool {
                    $rare
                }
            )?
        }
        operator::<This>($isa)
    }};
}

macro_rules! bools {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {{
        struct This;
        impl Logic for This {
            fn apply($a: u64, $b: u64, $c: u64) -> u64 {
                $body
            }
        }
        logic::<This>()
    }};
}

/// Evaluates `$body` with `T` as the Rust type of the first case that `$ty` matches.
macro_rules! typed {
    ($ty:expr, $T:ident: [$($case:pat => $rust:ty),*], $body:expr) => {
        match $ty {
            $($case => {
                type $T = $rust;
                $body
            })*
        }
    };
    ($ty:expr, $T:ident: float, $body:expr) => {
        typed!($ty, $T: [Ty::F32 => f32, _ => f64], $body)
    };
    ($ty:expr, $T:ident: signed, $body:expr) => {
        typed!($ty, $T: [Ty::I32 => i32, _ => i64], $body)
    };
    ($ty:expr, $T:ident: bits, $body:expr) => {
        typed!($ty.is_wide(), $T: [false => u32, true => u64], $body)
    };
    ($ty:expr, $T:ident: int, $body:expr) => {
        typed!($ty, $T: [Ty::I32 => i32, Ty::U32 => u32, Ty::I64 => i64, _ => u64], $body)
    };
    ($ty:expr, $T:ident: number, $body:expr) => {
        if $ty.is_float() { typed!($ty, $T: float, $body) } else { typed!($ty, $T: int, $body) }
    };
}

/// An operator whose operands and result have one type, for each type of a family.
macro_rules! closed {
    ($isa:ident, $ty:expr, $T:ident: $family:tt, |$($operand:ident),*| $($rest:tt)*) => {
        typed!($ty, $T: $family, lanes!($isa, |$($operand: $T),*| -> $T, $($rest)*))
    };
}

pub fn find(Operation { op, ty, result, .. }: Operation, isa: Isa) -> Operator {
    match op {
        Op::Unary(UnaryOp::Not) => bools!(|a, _, _| !a),
        Op::Unary(UnaryOp::Invert) => closed!(isa, ty, T: bits, |a| !a),
        Op::Unary(UnaryOp::Neg) if ty.is_float() => closed!(isa, ty, T: float, |a| -a),
        Op::Unary(UnaryOp::Neg) => closed!(isa, ty, T: bits, |a| a.wrapping_neg()),
        Op::Binary(op) => binary(op, ty, isa),
        Op::Compare(op) => compare(op, ty, isa),
        Op::Select => select(Width::of(ty), isa),
        Op::Cast => cast(ty, result, isa),
        Op::Bitcast => copy(Width::of(ty), isa),
        Op::Math(function) => math_function(function, ty, isa),
        Op::MulAdd if ty.is_float() => closed!(isa, ty, T: float, |a, b, c| a.mul_add(b, c)),
        Op::MulAdd => closed!(isa, ty, T: bits, |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        Op::MulSub => closed!(isa, ty, T: float, |a, b, c| a.mul_add(b, -c)),
        Op::NegMulAdd => closed!(isa, ty, T: float, |a, b, c| (-a).mul_add(b, c)),
    }
}

pub fn copy(width: Width, isa: Isa) -> Operator {
    match width {
        Width::Bit => bools!(|a, _, _| a),
        _ => closed!(isa, width, T: [Width::Narrow => u32, _ => u64], |a| a),
    }
}

pub fn select(width: Width, isa: Isa) -> Operator {
    match width {
        Width::Bit => bools!(|a, b, c| a & b | !a & c),
        _ => typed!(width, T: [Width::Narrow => u32, _ => u64], {
            lanes!(isa, |a: bool, b: T, c: T| -> T, std::hint::select_unpredictable(a, b, c))
        }),
    }
}

fn binary(op: BinaryOp, ty: Ty, isa: Isa) -> Operator {
    use BinaryOp::*;
    match op {
        Min => closed!(isa, ty, T: number, |a, b| if b < a { b } else { a }),
        Max => closed!(isa, ty, T: number, |a, b| if b > a { b } else { a }),
        _ if ty.is_float() => match op {
            Add => closed!(isa, ty, T: float, |a, b| a + b),
            Sub => closed!(isa, ty, T: float, |a, b| a - b),
            Mul => closed!(isa, ty, T: float, |a, b| a * b),
            Div => closed!(isa, ty, T: float, |a, b| a / b),
            _ => in_library(op),
        },
        BitAnd if ty == Ty::Bool => bools!(|a, b, _| a & b),
        BitOr if ty == Ty::Bool => bools!(|a, b, _| a | b),
        BitXor if ty == Ty::Bool => bools!(|a, b, _| a ^ b),
        BitAnd | And => closed!(isa, ty, T: bits, |a, b| a & b),
        BitOr | Or => closed!(isa, ty, T: bits, |a, b| a | b),
        BitXor => closed!(isa, ty, T: bits, |a, b| a ^ b),
        Add | WrappingAdd => closed!(isa, ty, T: bits, |a, b| a.wrapping_add(b)),
        Sub | WrappingSub => closed!(isa, ty, T: bits, |a, b| a.wrapping_sub(b)),
        Mul | WrappingMul => closed!(isa, ty, T: bits, |a, b| a.wrapping_mul(b)),
        Shl | LongShl => {
            closed!(isa, ty, T: bits, |a, b| if b < T::BITS as T { a << b } else { 0 })
        }
        Shr | LongShr if ty.is_signed() => closed!(isa, ty, T: signed, |a, b| {
            a >> b.cast_unsigned().min((T::BITS - 1) as _)
        }),
        Shr | LongShr => {
            closed!(isa, ty, T: bits, |a, b| if b < T::BITS as T { a >> b } else { 0 })
        }
        WrapIndex => closed!(isa, ty, T: signed, |a, b| if a < 0 { a.wrapping_add(b) } else { a }),
        Div | Rem | FloorDiv | FloorMod => division(op, ty, isa),
        Pow => in_library(op),
    }
}

/// Processors have no vector division of integers. Below 2⁵², float64's quotient is never rounded
/// past a whole number, so it gives the same answer.
fn division(op: BinaryOp, ty: Ty, isa: Isa) -> Operator {
    macro_rules! divide {
        ($family:tt, $round:ident, |$a:ident, $b:ident, $quotient:ident| $body:expr) => {
            closed!(isa, ty, T: $family, |$a, $b| {
                let $quotient = T::saturate(($a as f64 / $b as f64).$round());
                $body
            }, unless {
                let is_huge = |value: T| T::BITS > 52 && (value as f64).abs() >= (1_u64 << 52) as f64;
                // The least integer divided by -1 wraps.
                is_huge($a) | is_huge($b) | ($a == T::MIN) & ($b == !0)
            })
        };
    }
    match op {
        BinaryOp::Div => divide!(int, trunc, |a, b, quotient| quotient),
        BinaryOp::Rem => divide!(int, trunc, |a, b, q| a.wrapping_sub(q.wrapping_mul(b))),
        BinaryOp::FloorDiv => divide!(signed, floor, |a, b, quotient| quotient),
        _ => divide!(signed, floor, |a, b, q| a.wrapping_sub(q.wrapping_mul(b))),
    }
}

fn compare(op: CompareOp, ty: Ty, isa: Isa) -> Operator {
    macro_rules! test {
        ($family:tt, $op:tt) => {
            typed!(ty, T: $family, lanes!(isa, |a: T, b: T| -> bool, a $op b))
        };
    }
    match op {
        CompareOp::Eq if ty.is_float() => test!(float, ==),
        CompareOp::Ne if ty.is_float() => test!(float, !=),
        CompareOp::Eq => test!(bits, ==),
        CompareOp::Ne => test!(bits, !=),
        CompareOp::Lt => test!(number, <),
        CompareOp::Le => test!(number, <=),
        CompareOp::Gt => test!(number, >),
        CompareOp::Ge => test!(number, >=),
    }
}

#[allow(clippy::unnecessary_cast, reason = "one line serves every pair of types")]
fn cast(from: Ty, to: Ty, isa: Isa) -> Operator {
    match from {
        Ty::Bool if to.is_float() => {
            typed!(to, R: float, lanes!(isa, |a: bool| -> R, if a { 1.0 } else { 0.0 }))
        }
        Ty::Bool => typed!(to, R: bits, lanes!(isa, |a: bool| -> R, a.into())),
        _ if to.is_float() => {
            typed!(from, T: number, typed!(to, R: float, lanes!(isa, |a: T| -> R, a as R)))
        }
        _ if from.is_float() => {
            typed!(from, T: float, typed!(to, R: int, lanes!(isa, |a: T| -> R, R::saturate(a))))
        }
        _ if from.is_wide() == to.is_wide() => copy(Width::of(to), isa),
        Ty::I32 => lanes!(isa, |a: i32| -> i64, a.into()),
        Ty::U32 => lanes!(isa, |a: u32| -> u64, a.into()),
        _ => lanes!(isa, |a: u64| -> u32, a as u32),
    }
}

/// What `as` does from a float to an integer, in a form that the compiler can vectorise.
trait Saturate<F> {
    fn saturate(value: F) -> Self;
}

macro_rules! saturate {
    ($float:ty: $($int:ty),*) => {$(
        impl Saturate<$float> for $int {
            #[inline(always)]
            fn saturate(value: $float) -> $int {
                let (least, limit) = (<$int>::MIN as $float, (<$int>::MAX as u128 + 1) as $float);
                let inside = if value > least { value } else { least };
                let inside = if value < limit { inside } else { 0.0 };
                // SAFETY: `inside` is not NaN, and is within the integer's range.
                let whole: $int = unsafe { inside.to_int_unchecked() };
                if value >= limit { <$int>::MAX } else { whole }
            }
        }
    )*};
}

saturate!(f32: i32, u32, i64, u64);
saturate!(f64: i32, u32, i64, u64);

fn math_function(function: MathFn, ty: Ty, isa: Isa) -> Operator {
    match function {
        MathFn::Abs if ty.is_int() => closed!(isa, ty, T: signed, |a| a.wrapping_abs()),
        MathFn::Abs => closed!(isa, ty, T: float, |a| a.abs()),
        MathFn::Floor => closed!(isa, ty, T: float, |a| a.floor()),
        MathFn::Ceil => closed!(isa, ty, T: float, |a| a.ceil()),
        MathFn::Trunc => closed!(isa, ty, T: float, |a| a.trunc()),
        MathFn::Rint => closed!(isa, ty, T: float, |a| a.round_ties_even()),
        MathFn::Sqrt => closed!(isa, ty, T: float, |a| a.sqrt()),
        MathFn::CopySign => closed!(isa, ty, T: float, |a, b| a.copysign(b)),
        MathFn::IsNan => typed!(ty, T: float, lanes!(isa, |a: T| -> bool, a.is_nan())),
        MathFn::IsInf => typed!(ty, T: float, lanes!(isa, |a: T| -> bool, a.is_infinite())),
        _ => in_library(function),
    }
}

fn in_library(operation: impl std::fmt::Debug) -> Operator {
    unreachable!("the library stands in for {operation:?}")
}
