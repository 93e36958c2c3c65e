//! Calls of the functions that a kernel need not define.

use ruff_python_ast::{self as ast, Expr as Ast, Operator};

use super::calls::Arguments;
use super::{Level, Lowerer, Lowering};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{AtomicOp, BinaryOp, DType, Literal, MathFn, Space, StmtKind, Ty};
use crate::lang::names::{Atomic, Flavour, Intrinsic, Namespace, Numeric, Reduction};
use crate::lang::value::{Scalar, Value, View};

/// An intrinsic's parameters, and how many of them must be given.
fn parameters(intrinsic: Intrinsic) -> (&'static [&'static str], usize) {
    let all = |names: &'static [&'static str]| (names, names.len());
    match intrinsic {
        Intrinsic::Numeric(numeric) => numeric.parameters(),
        Intrinsic::Reduce(..) => (&["array", "axis"], 1),
        Intrinsic::Dot | Intrinsic::DivMod => all(&["a", "b"]),
        Intrinsic::Len | Intrinsic::Copy => all(&["array"]),
        Intrinsic::TypeOf => all(&["value"]),
        Intrinsic::Atomic(Atomic::CompareExchange) => all(&["array", "index", "expected", "value"]),
        Intrinsic::Atomic(_) => all(&["array", "index", "value"]),
        Intrinsic::Allocate(_) => (&["shape", "dtype", "alignment"], 2),
        Intrinsic::Filled(_) => (&["shape", "dtype"], 1),
        Intrinsic::FilledLike(_) => (&["array", "dtype"], 1),
        Intrinsic::AsType => all(&["array", "dtype"]),
        Intrinsic::Complex(_) => (&["real", "imag"], 1),
        Intrinsic::Lanes | Intrinsic::ReadOnly => all(&["value"]),
        Intrinsic::Require => all(&["condition", "message"]),
        Intrinsic::Barrier
        | Intrinsic::Converge
        | Intrinsic::Fence
        | Intrinsic::ThisGrid
        | Intrinsic::GridBarrier
        | Intrinsic::Print
        | Intrinsic::Range
        | Intrinsic::Enumerate
        | Intrinsic::Zip
        | Intrinsic::Reversed => all(&[]),
    }
}

/// The array into which one of NumPy's math functions is to write: `np.sin(x, out)`.
fn take_out(intrinsic: Intrinsic, arguments: &mut Arguments<'_>) -> Option<View> {
    let Intrinsic::Numeric(Numeric::Math(function, Flavour::NumPy)) = intrinsic else {
        return None;
    };
    let given = &mut arguments.positional;
    let named = arguments.keywords.pop_if(|it| matches!(it, ("out", _, Value::Array(_))));
    let is_spare = given.len() == function.arity() + 1;
    match named
        .map(|it| it.2)
        .or_else(|| given.pop_if(|it| is_spare && matches!(it, Value::Array(_))))
    {
        Some(Value::Array(view)) => Some(view),
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn builtin(
        &mut self,
        intrinsic: Intrinsic,
        mut arguments: Arguments<'a>,
        call: &'a ast::ExprCall,
    ) -> Lowering<Value<'a>> {
        let span = arguments.span;
        let name = match &*call.func {
            Ast::Name(name) => name.id.as_str(),
            Ast::Attribute(attribute) => attribute.attr.as_str(),
            _ => "the function",
        };
        if matches!(
            intrinsic,
            Intrinsic::Range | Intrinsic::Enumerate | Intrinsic::Zip | Intrinsic::Reversed
        ) {
            return self.fail(
                span,
                format!("`{name}` cannot be used like this"),
                format!("loop over it: `for item in {name}(...)`"),
            );
        }
        if let Intrinsic::Reduce(extreme @ (Reduction::Min | Reduction::Max), Flavour::Python) =
            intrinsic
            && arguments.positional.len() > 1
            && arguments.keywords.is_empty()
        {
            let op = if extreme == Reduction::Min { BinaryOp::Min } else { BinaryOp::Max };
            return self.map(span, arguments.positional, |this, values| {
                this.numeric(span, Numeric::Extreme(op), values)
            });
        }
        if let Some(out) = take_out(intrinsic, &mut arguments) {
            self.require_writable(span, &out)?;
            let result = self.builtin(intrinsic, arguments, call)?;
            return self.store_array(span, &out, result).map(|()| Value::Array(out));
        }
        let (names, required) = parameters(intrinsic);
        let values = self.arrange(name, names, arguments)?;
        if let Some(missing) = values[..required].iter().position(Option::is_none) {
            let usage = format!("it is called as `{name}({})`", names.join(", "));
            return self.fail(
                span,
                format!("`{name}` needs a value for `{}`", names[missing]),
                usage,
            );
        }
        let values: Vec<Value<'a>> = values.into_iter().flatten().collect();
        match (intrinsic, &values[..]) {
            (Intrinsic::Numeric(Numeric::Math(MathFn::Abs, _)), [Value::Complex(_)]) => {
                self.call_builtin(span, "complex_abs", values)
            }
            (
                Intrinsic::Numeric(
                    convert @ (Numeric::Float | Numeric::Convert(DType::F32 | DType::F64)),
                ),
                [Value::Text(text)],
            ) if let Ok(value) = text.trim().parse() => self
                .numeric(span, convert, vec![Scalar::weak(Literal::F64(value))])
                .map(Value::Scalar),
            (Intrinsic::Numeric(Numeric::Power), _) if values.iter().any(Value::is_complex) => {
                self.complex_operation(span, Operator::Pow, values)
            }
            (Intrinsic::ThisGrid, _) => Ok(Value::Namespace(Namespace::Grid)),
            // The end of a stage is a barrier for the whole grid, on every device.
            (Intrinsic::GridBarrier, _) if self.level == Level::Kernel => {
                self.emit(StmtKind::Host { name: "grid_sync".into(), body: Vec::new() });
                Ok(Value::None)
            }
            (Intrinsic::GridBarrier, _) => Ok(Value::None),
            (Intrinsic::Complex(ty), _) => self.complex(span, ty, &values),
            (Intrinsic::Lanes, [Value::DType(dtype)]) => self.lanes(span, *dtype).map(Value::Array),
            (Intrinsic::ReadOnly, [Value::Array(view)]) => {
                Ok(Value::Array(View { read_only: true, ..view.clone() }))
            }
            (Intrinsic::Require, [Value::Scalar(holds), Value::Text(message)]) => {
                match self.known(&holds.expr) {
                    Some(holds) if holds.is_true() => Ok(Value::None),
                    _ => self.fail(span, &**message, "give it such a constant"),
                }
            }
            (Intrinsic::Numeric(numeric), _) => {
                self.map(span, values, |this, values| this.numeric(span, numeric, values))
            }
            (Intrinsic::Reduce(reduction, flavour), _) => {
                self.reduce(span, reduction, flavour, &values[0], values.get(1))
            }
            (Intrinsic::Dot, [a, b]) => self.dot(span, a, b),
            (Intrinsic::Len, [Value::Tuple(items)]) => Ok(Scalar::int(items.len() as i64).into()),
            (Intrinsic::Len, [array]) if array.is_array() => {
                Ok(array.shape()[0].length.clone().into())
            }
            (Intrinsic::TypeOf, [Value::Scalar(scalar)]) => Ok(Value::DType(scalar.ty().dtype())),
            (Intrinsic::DivMod, _) => {
                let mut operands = Value::Tuple(values);
                operands
                    .leaves()
                    .into_iter()
                    .for_each(|leaf| leaf.expr = self.reusable("operand", leaf.expr.take()));
                let Value::Tuple(operands) = operands else { unreachable!("it was made a tuple") };
                let parts = [Operator::FloorDiv, Operator::Mod]
                    .map(|op| self.operate(span, op, operands.clone()));
                parts.into_iter().collect::<Lowering<_>>().map(Value::Tuple)
            }
            (Intrinsic::Barrier | Intrinsic::Converge | Intrinsic::Fence, _) => {
                if self.level == Level::Kernel {
                    self.emit(match intrinsic {
                        Intrinsic::Barrier => StmtKind::Barrier,
                        Intrinsic::Converge => StmtKind::Converge,
                        _ => StmtKind::Fence,
                    });
                }
                Ok(Value::None)
            }
            (Intrinsic::Atomic(atomic), _) => self.atomic(span, atomic, values),
            (Intrinsic::Allocate(space), [shape, dtype, ..]) => {
                let shape = self.sizes(span, shape, "an array's shape")?;
                let view = match dtype {
                    Value::Intrinsic(Intrinsic::Complex(ty)) => {
                        let part = ty.unwrap_or(Ty::F64).dtype();
                        self.allocate(span, space, part, [shape, vec![2]].concat())?.paired()
                    }
                    _ => {
                        let dtype = self.dtype(span, dtype)?;
                        self.allocate(span, space, dtype, shape)?
                    }
                };
                Ok(Value::Array(view))
            }
            (Intrinsic::Filled(fill), [shape, dtype @ ..]) => {
                let shape = self.sizes(span, shape, "an array's shape")?;
                let dtype =
                    dtype.first().map_or(Ok(DType::F64), |dtype| self.dtype(span, dtype))?;
                self.filled(span, dtype, shape, fill)
            }
            (Intrinsic::FilledLike(fill), [Value::Array(view), dtype @ ..]) => {
                let lengths =
                    Value::Tuple(view.axes.iter().map(|axis| axis.length.clone().into()).collect());
                let shape = self.sizes(span, &lengths, "an array's shape")?;
                let dtype =
                    dtype.first().map_or(Ok(self.module.arrays[view.array].dtype), |dtype| {
                        self.dtype(span, dtype)
                    })?;
                self.filled(span, dtype, shape, fill)
            }
            (Intrinsic::Copy, [array]) if array.is_array() => {
                self.copy(span, "copy", array).map(Value::Array)
            }
            (Intrinsic::AsType, [array, dtype]) => {
                let convert = Numeric::Convert(self.dtype(span, dtype)?);
                self.map(span, vec![array.clone()], |this, values| {
                    this.numeric(span, convert, values)
                })
            }
            _ => {
                let help = format!("it is called as `{name}({})`", names.join(", "));
                self.fail(span, format!("`{name}` cannot take {}", values[0].describe()), help)
            }
        }
    }

    fn dtype(&mut self, span: Span, value: &Value<'a>) -> Lowering<DType> {
        match value {
            Value::DType(dtype) => Ok(*dtype),
            Value::Intrinsic(Intrinsic::Numeric(Numeric::Int)) => Ok(DType::I64),
            Value::Intrinsic(Intrinsic::Numeric(Numeric::Float)) => Ok(DType::F64),
            Value::Intrinsic(Intrinsic::Numeric(Numeric::Bool)) => Ok(DType::Bool),
            Value::Text(name) => DType::from_any_name(name).ok_or_else(|| {
                let error = Diagnostic::error(span, format!("there is no dtype `{name}`"));
                self.report(error.suggest(
                    name,
                    DType::ALL.map(DType::name),
                    "use one such as `float32` or `int32`",
                ))
            }),
            _ => self.fail(
                span,
                format!("a dtype is needed, and this is {}", value.describe()),
                "use one such as `float32` or `x.dtype`",
            ),
        }
    }

    fn atomic(
        &mut self,
        span: Span,
        atomic: Atomic,
        mut values: Vec<Value<'a>>,
    ) -> Lowering<Value<'a>> {
        let Value::Array(view) = values.remove(0) else {
            return self.fail(
                span,
                "an atomic's first argument must be an array",
                "pass the array and the index apart: `atomic_add(a, i, v)`",
            );
        };
        self.require_writable(span, &view)?;
        let array = &self.module.arrays[view.array];
        let (dtype, ty) = (array.dtype, array.dtype.widened());
        if array.space == Space::Local {
            return self.fail(
                span,
                "a local array belongs to one thread, so it needs no atomic",
                "update the element directly",
            );
        }
        if dtype.size() < 4 {
            return self.fail(
                span,
                format!("atomics need elements of 32 or 64 bits, and these are {dtype}"),
                "make the array int32",
            );
        }
        if ty.is_float() && matches!(atomic, Atomic::And | Atomic::Or | Atomic::Xor) {
            return self.fail(
                span,
                format!("bit operations need integers, and these elements are {dtype}"),
                "use an integer array",
            );
        }
        let element = self.element_at(span, &view, values.remove(0))?;
        let mut operands = Vec::new();
        for value in values {
            let value = self.scalar(span, value)?;
            operands.push(self.cast(value.expr, ty));
        }
        let mut value = operands.pop().expect("an atomic has a value");
        if atomic == Atomic::Sub {
            value = self.unary(span, ast::UnaryOp::USub, Scalar::strong(value))?.expr.cast(ty);
        }
        let op = match atomic {
            Atomic::Add | Atomic::Sub => AtomicOp::Add,
            Atomic::Min => AtomicOp::Min,
            Atomic::Max => AtomicOp::Max,
            Atomic::And => AtomicOp::And,
            Atomic::Or => AtomicOp::Or,
            Atomic::Xor => AtomicOp::Xor,
            Atomic::Exchange => AtomicOp::Exchange,
            Atomic::CompareExchange => AtomicOp::CompareExchange(operands.remove(0)),
        };
        let old = self.module.add_temporary("old", ty);
        self.access(element, |place| StmtKind::Atomic {
            op: op.clone(),
            place,
            value: value.clone(),
            old: Some(old),
        });
        Ok(Scalar::strong(self.module.read(old)).into())
    }

    /// A value as one of an array's elements would hold it.
    pub(super) fn wrap_to(&mut self, value: Scalar, dtype: DType) -> Scalar {
        let widened = self.cast(value.expr, dtype.widened());
        let (least, most) = dtype.bounds();
        if dtype == DType::Bool || dtype.size() >= 4 {
            return Scalar::strong(widened);
        }
        let int = |value: i128| crate::ir::Expr::int(Ty::I32, value);
        let mut low = self.fold(widened.binary(BinaryOp::BitAnd, int(most - least)));
        if least < 0 {
            low = self
                .fold(low.binary(BinaryOp::BitXor, int(-least)).binary(BinaryOp::Sub, int(-least)));
        }
        let read = self.spelling.element(dtype);
        Scalar { expr: self.cast(low, read.ty), weak: read.weak }
    }
}
