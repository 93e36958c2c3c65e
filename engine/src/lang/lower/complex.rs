//! Complex numbers. One is a pair of floats, and an array of them has a last axis of two that the
//! script does not see. Their arithmetic is in the library.

use ruff_python_ast::Operator;

use super::choices::Element;
use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::{Expr, Ty};
use crate::lang::builtin;
use crate::lang::promote::Type;
use crate::lang::value::{Scalar, Value, View};

impl View {
    /// A view of floats whose last axis holds each number's two parts, as one of complex numbers.
    pub(super) fn paired(mut self) -> View {
        self.axes.pop();
        View { is_complex: true, rank: self.rank - 1, ..self }
    }

    /// The real parts, or with 1 the imaginary ones.
    pub(super) fn part(&self, part: i64) -> View {
        let mut view = View { is_complex: false, ..self.clone() };
        view.origin.pop();
        view.origin.push(Scalar::int(part));
        view
    }
}

impl<'a> Lowerer<'a> {
    /// `complex(re, im)`, or with a `ty` for its parts `complex64(re, im)` and `complex128(re, im)`.
    pub(super) fn complex(
        &mut self,
        span: Span,
        ty: Option<Ty>,
        values: &[Value<'a>],
    ) -> Lowering<Value<'a>> {
        let parts = match values {
            [Value::Complex(parts)] => parts.to_vec(),
            [real] => self.parts(span, real.clone())?.to_vec(),
            _ => values.iter().map(|it| self.scalar(span, it.clone())).collect::<Lowering<_>>()?,
        };
        let common = ty.map_or_else(|| self.meet(&parts).as_float(), Type::strong);
        let parts = [0, 1].map(|at| Scalar {
            expr: self.cast(parts[at].expr.clone(), common.ty),
            weak: common.weak,
        });
        Ok(Value::Complex(Box::new(parts)))
    }

    /// The real and imaginary parts of any number.
    pub(super) fn parts(&mut self, span: Span, value: Value<'a>) -> Lowering<[Scalar; 2]> {
        if let Value::Complex(parts) = value {
            return Ok(*parts);
        }
        let real = self.scalar(span, value)?;
        let zero = Scalar { expr: Expr::int(real.ty(), 0), weak: real.weak };
        Ok([real, zero])
    }

    pub(super) fn call_builtin(
        &mut self,
        span: Span,
        name: &str,
        values: Vec<Value<'a>>,
    ) -> Lowering<Value<'a>> {
        let closure = builtin::function(name).expect("the library has it");
        if let Some(array) = values.iter().find(|value| value.is_array()) {
            self.scalar(span, array.clone())?;
        }
        self.instantiate(span, closure, values)
    }

    pub(super) fn complex_operation(
        &mut self,
        span: Span,
        op: Operator,
        operands: Vec<Value<'a>>,
    ) -> Lowering<Value<'a>> {
        let name = match op {
            Operator::Add => "complex_add",
            Operator::Sub => "complex_sub",
            Operator::Mult => "complex_mul",
            Operator::Div => "complex_div",
            Operator::Pow => "complex_pow",
            _ => {
                let message = format!("complex numbers have no `{}`", op.as_str());
                return self.fail(span, message, "apply it to `.real` and `.imag`");
            }
        };
        self.call_builtin(span, name, operands)
    }

    pub(super) fn store_complex(
        &mut self,
        span: Span,
        places: [Element; 2],
        value: Value<'a>,
    ) -> Lowering<()> {
        let [real, mut imaginary] = self.parts(span, value)?;
        let [real_place, mut imaginary_place] = places;
        // The first store must not change what the second reads.
        for expr in imaginary_place
            .place
            .indices
            .iter_mut()
            .chain([&mut imaginary.expr])
            .filter(|it| it.has_load())
        {
            *expr = self.temporary("imag", expr.take());
        }
        self.store_element(real_place, real.expr);
        self.store_element(imaginary_place, imaginary.expr);
        Ok(())
    }
}
