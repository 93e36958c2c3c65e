//! Parts of tuples.

use ruff_python_ast::{self as ast};

use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::{CompareOp, Expr, Ty};
use crate::lang::value::{Scalar, Value};

impl<'a> Lowerer<'a> {
    pub(super) fn slice_tuple(
        &mut self,
        items: Vec<Value<'a>>,
        slice: &'a ast::ExprSlice,
    ) -> Lowering<Value<'a>> {
        let (span, count) = (self.at(slice), items.len() as i128);
        let mut bounds = [0, count];
        for (bound, part) in bounds.iter_mut().zip([&slice.lower, &slice.upper]) {
            let Some(part) = part else { continue };
            let value = self.expr(part)?;
            let value = self.integer(span, value, "a slice's bound")?;
            match self.known_int(&value) {
                Some(at) => *bound = if at < 0 { at + count } else { at }.clamp(0, count),
                None => {
                    return self.fail(
                        span,
                        "a tuple's slice must be known before the kernel runs",
                        "use constants",
                    );
                }
            }
        }
        if slice.step.is_some() {
            return self.fail(span, "a tuple's slice cannot have a step", "write out the items");
        }
        Ok(Value::Tuple(items[bounds[0] as usize..bounds[1].max(bounds[0]) as usize].to_vec()))
    }

    /// The item of a tuple at a position that is in range, and known only at run time.
    pub(super) fn pick(
        &mut self,
        span: Span,
        items: &[Value<'a>],
        position: &Expr,
    ) -> Lowering<Value<'a>> {
        self.pick_from(span, items, 0, position)
    }

    fn pick_from(
        &mut self,
        span: Span,
        items: &[Value<'a>],
        first: usize,
        position: &Expr,
    ) -> Lowering<Value<'a>> {
        self.step()?;
        if let [only] = items {
            return Ok(only.clone());
        }
        let (low, high) = items.split_at(items.len() / 2);
        let middle = first + low.len();
        let (mut low, mut high) = (
            self.pick_from(span, low, first, position)?,
            self.pick_from(span, high, middle, position)?,
        );
        self.make_alike([&mut low, &mut high]);
        if !low.is_like(&high) {
            let help = "index it with a constant, or give its arrays one dtype and shape";
            return self.fail(
                span,
                "this tuple's items are too unlike to choose between at run time",
                help,
            );
        }
        let test = Scalar::weak(
            position.clone().compare(CompareOp::Lt, Expr::int(Ty::I64, middle as i64)),
        );
        self.choose(span, test.into(), (Vec::new(), low), (Vec::new(), high))
    }
}
