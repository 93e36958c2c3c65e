//! `cpu.f(...)` where there is a driver, which runs `f` as Python.

use ruff_python_ast::{self as ast, Expr as Ast};

use super::{Level, Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::python::{Expected, Passed, PythonCall, Returned};
use crate::ir::{Array, ArrayId, DType, Expr, Role, Space, StmtKind, Ty};
use crate::lang::value::{Scalar, Value};

impl<'a> Lowerer<'a> {
    /// The driver's number for `cpu.name`, which a gathered script binds to `_python_name`.
    pub(super) fn python_function(&mut self, name: &'a ast::Identifier) -> Option<usize> {
        let bound =
            self.script.names().find(|it| it.strip_prefix("_python_") == Some(name.as_str()))?;
        let Value::Scalar(number) = self.global(self.at(name), bound)?.ok()? else { return None };
        self.known_int(&number.expr)?.try_into().ok()
    }

    /// The right side of an assignment. In `d[i] = cpu.f(...)`, `d` decides the result's type.
    pub(super) fn assigned_value(
        &mut self,
        targets: &'a [Ast],
        value: &'a Ast,
    ) -> Lowering<Value<'a>> {
        if let ([Ast::Subscript(target)], Ast::Call(call)) = (targets, value)
            && let (Ast::Name(array), Ast::Attribute(callee)) = (&*target.value, &*call.func)
            && callee.value.as_name_expr().is_some_and(|owner| owner.id == "cpu")
            && let Some(function) = self.python_function(&callee.attr)
            && !self.frame().declared.contains_key(array.id.as_str())
            && let Value::Array(view) = self.lookup(self.at(array), &array.id)?
            && let indices = target
                .slice
                .as_tuple_expr()
                .map_or(std::slice::from_ref(&*target.slice), |it| &it.elts)
            && indices.len() == view.axes.len()
            && !(view.is_complex || indices.iter().any(Ast::is_slice_expr))
        {
            let dtype = self.module.arrays[view.array].dtype;
            return self.python_call(function, call, &callee.attr, Some(dtype));
        }
        self.expr(value)
    }

    pub(super) fn python_call(
        &mut self,
        function: usize,
        call: &'a ast::ExprCall,
        name: &'a ast::Identifier,
        stored_as: Option<DType>,
    ) -> Lowering<Value<'a>> {
        let span = self.at(call);
        if self.level != Level::Kernel {
            let help = "call it in a statement of its own, and use its result";
            return self.fail(span, "a CPU stage cannot run once for each element", help);
        }
        let given = self.arguments(call)?;
        let keywords =
            given.keywords.into_iter().map(|(name, _, value)| (Some(name.to_owned()), value));
        let given = given.positional.into_iter().map(|value| (None, value)).chain(keywords);
        let expected = match stored_as {
            Some(dtype) => Expected::Element(dtype),
            None if span == self.span => Expected::Nothing,
            None => Expected::Assumed(self.assumed_result(span)),
        };
        let (body, result) = self.capture_at(Level::Host, |this| {
            let (mut arguments, mut values, mut cells) = (Vec::new(), Vec::new(), Vec::new());
            for (keyword, value) in given {
                let value = this.materialise(span, "argument", value)?;
                arguments.push((keyword, this.passed(span, value, &mut values)?));
            }
            let returned = match &expected {
                Expected::Nothing => Returned::None,
                Expected::Element(dtype) => Returned::Number { ty: dtype.widened(), weak: false },
                Expected::Assumed(returned) => returned.clone(),
            };
            let result_name = format!("{name}_result");
            let mut result = this.result(span, &result_name, returned, &mut cells);
            let call =
                PythonCall { name: name.to_string(), function, span, arguments, expected, cells };
            this.emit(StmtKind::Python { call: Box::new(call), values });
            for leaf in result.leaves().into_iter().filter(|leaf| leaf.expr.has_load()) {
                leaf.expr = this.temporary(&result_name, leaf.expr.take());
            }
            Ok(result)
        });
        self.emit(StmtKind::Host { name: name.to_string(), body });
        result
    }

    fn assumed_result(&mut self, call: Span) -> Returned {
        let results = &mut self.results;
        if let Some((_, known)) = results.known.iter().find(|(span, _)| *span == call) {
            return known.clone();
        }
        let guess = results.guesses.first().cloned().unwrap_or(Returned::None);
        if results.guesses.len() > 1 {
            results.guesses.remove(0);
        }
        results.known.push((call, guess.clone()));
        guess
    }

    fn passed(&mut self, span: Span, value: Value<'a>, values: &mut Vec<Expr>) -> Lowering<Passed> {
        Ok(match value {
            Value::Scalar(Scalar { expr, weak }) => {
                Passed::Number { ty: values.push_mut(expr).ty, weak }
            }
            Value::Array(view) => {
                self.require_one_array(span, &view, "pass it to Python")?;
                let first = self.place(&view, []);
                values.push(self.load(first).expr);
                values.extend(view.axes.iter().map(|axis| axis.length.expr.clone()));
                let shape = &self.module.arrays[view.array].shape;
                let steps = view.axes.iter().map(|axis| {
                    axis.step.wrapping_mul(shape[axis.along + 1..].iter().product::<u64>() as i64)
                });
                Passed::Array {
                    array: view.array,
                    is_complex: view.is_complex,
                    steps: steps.collect(),
                }
            }
            Value::Tuple(items) => Passed::Tuple(
                items
                    .into_iter()
                    .map(|item| self.passed(span, item, values))
                    .collect::<Lowering<_>>()?,
            ),
            Value::Text(text) => Passed::Text(text.to_string()),
            Value::DType(dtype) => Passed::DType(dtype),
            Value::None => Passed::None,
            other => {
                let message = format!("{} cannot be passed to a `cpu.` function", other.describe());
                return self.fail(span, message, "pass arrays, real numbers, strings and tuples");
            }
        })
    }

    /// A value that reads the cells which it adds.
    fn result(
        &mut self,
        span: Span,
        name: &str,
        returned: Returned,
        cells: &mut Vec<ArrayId>,
    ) -> Value<'a> {
        let mut cell = |this: &mut Self, dtype, shape| {
            let array = Array {
                name: name.to_owned(),
                dtype,
                shape,
                space: Space::Global,
                role: Role::Scratch,
                span,
            };
            let id = *cells.push_mut(this.module.arrays.add(array));
            this.whole(id)
        };
        match returned {
            Returned::None => Value::None,
            Returned::Number { ty, weak } => {
                let view = cell(self, ty.dtype(), vec![1]);
                let place = self.place(&view, [Expr::int(Ty::I64, 0)]);
                Scalar { weak, ..self.load(place) }.into()
            }
            Returned::Array { dtype, shape } => Value::Array(cell(self, dtype, shape)),
            Returned::Tuple(items) => Value::Tuple(
                items.into_iter().map(|item| self.result(span, name, item, cells)).collect(),
            ),
        }
    }
}
