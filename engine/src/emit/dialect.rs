//! What differs between the languages. Statements, and the order of things, are the printer's.

use super::expr::Text;
use super::printer::Printer;
use crate::ir::analysis::Interface;
use crate::ir::{
    Array, AtomicOp, BinaryOp, Builtin, CompareOp, Expr, ExprKind, Kernel, Literal, MathFn, Ty,
};

pub trait Dialect {
    /// Whether a name is taken. More are at the top level than inside a function.
    fn reserves(&self, name: &str, top_level: bool) -> bool;
    fn lacks(&self, expr: &Expr) -> Option<&'static str>;

    fn literal(&self, value: Literal) -> Text;
    fn cast(&self, value: Text, from: Ty, to: Ty) -> Text;
    fn bitcast(&self, value: Text, from: Ty, to: Ty) -> Text;
    fn select(&self, operands: [Text; 3]) -> Text;
    /// An operator that the language does not write as most do.
    fn binary(&self, op: BinaryOp, ty: Ty, operands: [&Text; 2]) -> Option<Text>;
    /// Likewise, a comparison of two values of type `ty`.
    fn compare(&self, _op: CompareOp, _ty: Ty, _operands: [&Text; 2]) -> Option<Text> {
        None
    }
    fn negate(&self, value: Text, _ty: Ty) -> Text {
        value.prefixed("-")
    }
    fn index(&self, index: Text, _ty: Ty) -> Text {
        index
    }
    fn math(&self, function: MathFn, ty: Ty, arguments: Vec<Text>) -> Text;
    fn builtin(&self, builtin: Builtin, axis: usize, kernel: &Kernel) -> String;
    /// How the kernel reads a scalar parameter, given its name and that of the kernel's set.
    fn parameter(&self, name: &str, set: &str) -> String;

    fn load(&self, element: &Element<'_>) -> Text;
    fn store(&self, element: &Element<'_>, value: Text) -> String;
    /// An expression that does an atomic, and gives the old value if it is wanted. It is empty if
    /// the lines written before it have done all that is needed.
    fn atomic(
        &self,
        printer: &mut Printer<'_>,
        element: &Element<'_>,
        op: &AtomicOp,
        operands: Vec<Text>,
        wants_old: bool,
    ) -> Text;

    fn variable(&self, name: &str, ty: Ty, value: Option<&str>, kind: VariableKind) -> String;
    /// Whether a short loop gets `#pragma unroll`, which a compiler that does not know it ignores.
    fn asks_to_unroll(&self, _in_barrier_loop: bool) -> bool {
        false
    }
    fn barrier(&self, orders_global_memory: bool) -> &'static [&'static str];
    fn fence(&self) -> &'static str;
    fn vote(&self, condition: Text) -> String;
    fn fault(&self, record: &str, code: usize, values: [(Text, Ty); 2]) -> String;
    fn function_header(&self, name: &str, params: &[(String, Ty)], result: Ty) -> String;

    /// Writes what comes before the helpers: extensions, bindings and support code.
    fn prelude(&self, printer: &mut Printer<'_>);
    /// Writes what comes after the kernels.
    fn epilogue(&self, _printer: &mut Printer<'_>) {}
    /// Writes a kernel up to its first statement, leaving its body open.
    fn open_kernel(
        &self,
        printer: &mut Printer<'_>,
        name: &str,
        kernel: &Kernel,
        interface: &Interface,
    );
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    Mutable,
    AssignedOnce,
    /// Known when the source is compiled.
    Constant,
}

/// An array's element, as the source names it.
pub struct Element<'a> {
    pub array: &'a Array,
    pub name: String,
    pub indices: Vec<Text>,
    /// The name with its indices.
    pub text: String,
    /// Whether any kernel of the module applies an atomic to the array.
    pub is_atomic: bool,
}

/// Python's operators that no language has.
pub fn lacked_by_all(expr: &Expr) -> Option<&'static str> {
    let ExprKind::Binary(op, _) = expr.kind else { return None };
    Some(match (op, expr.ty.is_float()) {
        (BinaryOp::FloorDiv, false) => "floor_div",
        (BinaryOp::FloorMod, false) => "floor_mod",
        (BinaryOp::FloorDiv, true) => "float_floor_div",
        (BinaryOp::FloorMod, true) => "float_floor_mod",
        (BinaryOp::Pow, false) => "int_power",
        (BinaryOp::LongShl, _) => "shift_left",
        (BinaryOp::LongShr, _) => "shift_right",
        (BinaryOp::WrapIndex, _) => "wrap_index",
        // The languages' own choose differently when one operand is NaN.
        (BinaryOp::Min, true) => "smaller",
        (BinaryOp::Max, true) => "larger",
        _ => return None,
    })
}

/// The library's conversion of a float to an integer, for languages whose own may not saturate.
pub fn saturating_cast(expr: &Expr) -> Option<&'static str> {
    match (&expr.kind, expr.ty) {
        (ExprKind::Cast(operand), _) if !operand.ty.is_float() => None,
        (ExprKind::Cast(_), Ty::I32) => Some("to_int32"),
        (ExprKind::Cast(_), Ty::U32) => Some("to_uint32"),
        (ExprKind::Cast(_), Ty::I64) => Some("to_int64"),
        (ExprKind::Cast(_), Ty::U64) => Some("to_uint64"),
        _ => None,
    }
}

/// The library's form of any math function but those that every processor has an instruction for.
pub fn math_in_library(expr: &Expr) -> Option<&'static str> {
    use MathFn::*;
    let function = match expr.kind {
        ExprKind::Math(function, _) => function,
        ExprKind::Binary(BinaryOp::Pow, _) if expr.ty.is_float() => return Some("kiln_pow"),
        _ => return None,
    };
    macro_rules! in_library {
        ($($function:ident $name:literal)*) => {
            match function {
                $($function => Some(concat!("kiln_", $name)),)*
                Abs | Floor | Ceil | Trunc | Rint | Sqrt => None,
            }
        };
    }
    in_library! {
        Cbrt "cbrt" Hypot "hypot" Exp "exp" Exp2 "exp2" Expm1 "expm1" Log "log" Log2 "log2" Log10 "log10"
        Log1p "log1p" Sin "sin" Cos "cos" Tan "tan" Asin "asin" Acos "acos" Atan "atan" Atan2 "atan2"
        Sinh "sinh" Cosh "cosh" Tanh "tanh" Asinh "asinh" Acosh "acosh" Atanh "atanh" Erf "erf" Erfc "erfc"
        Gamma "gamma" Lgamma "lgamma" CopySign "copysign" Fmod "fmod" IsNan "isnan" IsInf "isinf"
    }
}

/// What the `cpu` device's lanes have no instruction for.
pub fn lacked_by_lanes(expr: &Expr) -> Option<&'static str> {
    use BinaryOp::{FloorDiv, FloorMod, Pow};
    match expr.kind {
        ExprKind::Math(MathFn::CopySign | MathFn::IsNan | MathFn::IsInf, _) => None,
        ExprKind::Binary(FloorDiv | FloorMod, _) if expr.ty.is_float() => lacked_by_all(expr),
        ExprKind::Binary(Pow, _) if expr.ty.is_int() => lacked_by_all(expr),
        _ => math_in_library(expr),
    }
}
