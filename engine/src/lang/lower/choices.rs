//! Names that hold one array on one path and another on another, as in `a, b = b, a`.
//!
//! Where such paths meet, both views become views of either array, with a number that says which.
//! That number is a leaf like any other, and each access branches on it:
//!
//! ```python
//! src = a if c else b    # src_which = c ? 0 : 1;
//! v = src[i]             # v = src_which == 0 ? a[i] : b[i];
//! ```

use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::{ArrayId, CompareOp, Expr, Literal, Place, StmtKind, Ty};
use crate::lang::value::{Choice, Scalar, Value, View};

/// An element of a view.
#[derive(Clone)]
pub(super) struct Element {
    /// In the first of the arrays.
    pub place: Place,
    pub choice: Option<Box<Choice>>,
}

impl Element {
    /// Each place but the last that it may be in, with the test for that, and then the last.
    fn places(self) -> (Vec<(Expr, Place)>, Place) {
        let Some(choice) = self.choice else { return (Vec::new(), self.place) };
        let place = |array| Place { array, ..self.place.clone() };
        let test = |array: ArrayId| {
            let which = &choice.which.expr;
            which
                .clone()
                .compare(CompareOp::Eq, Expr::int(which.ty, array.index() as i64))
                .refolded()
        };
        let (&last, others) = choice.arrays.split_last().expect("a choice has arrays");
        (others.iter().map(|&array| (test(array), place(array))).collect(), place(last))
    }

    pub fn load(self, ty: Ty) -> Expr {
        let (others, last) = self.places();
        let choose = |rest, (test, place)| Expr::select(test, Expr::load(place, ty), rest);
        others.into_iter().rev().fold(Expr::load(last, ty), choose)
    }
}

impl View {
    pub(super) fn arrays(&self) -> &[ArrayId] {
        self.choice.as_ref().map_or(std::slice::from_ref(&self.array), |choice| &choice.arrays)
    }
}

impl Value<'_> {
    /// Every array that it may hold.
    pub(super) fn arrays(&self) -> Vec<ArrayId> {
        match self {
            Value::Array(view) => view.arrays().to_vec(),
            Value::Tuple(items) => items.iter().flat_map(Value::arrays).collect(),
            _ => Vec::new(),
        }
    }
}

impl<'a> Lowerer<'a> {
    /// Writes the statement that `access` makes of an element's place.
    pub(super) fn access(&mut self, element: Element, access: impl Fn(Place) -> StmtKind) {
        let (others, last) = element.places();
        let mut block = self.capture(|this| this.emit(access(last))).0;
        for (condition, place) in others.into_iter().rev() {
            let then = self.capture(|this| this.emit(access(place))).0;
            let branch = StmtKind::If { condition, then, otherwise: block };
            block = self.capture(|this| this.emit(branch)).0;
        }
        self.block.extend(block);
    }

    /// Lets each array in `value` be the one in the same position in `other`, where the two are
    /// alike enough.
    pub(super) fn allow_for(&self, value: &mut Value<'a>, other: &Value<'a>) {
        match (value, other) {
            (Value::Tuple(items), Value::Tuple(others)) => {
                items.iter_mut().zip(others).for_each(|(item, other)| self.allow_for(item, other));
            }
            (Value::Array(view), Value::Array(other)) if view.arrays() != other.arrays() => {
                let [own, others] = [view.array, other.array].map(|id| &self.module.arrays[id]);
                if (own.dtype, &own.shape, own.space) != (others.dtype, &others.shape, others.space)
                {
                    return;
                }
                let mut arrays = [view.arrays(), other.arrays()].concat();
                arrays.sort();
                arrays.dedup();
                let itself = Scalar::strong(Literal::I32(view.array.index() as i32).into());
                let which = view.choice.take().map_or(itself, |choice| choice.which);
                (view.array, view.choice) = (arrays[0], Some(Box::new(Choice { arrays, which })));
            }
            _ => {}
        }
    }

    /// Makes values differ in their leaves alone, if it is only in their arrays that they do not.
    pub(super) fn make_alike<'v>(&self, values: impl IntoIterator<Item = &'v mut Value<'a>>)
    where
        'a: 'v,
    {
        let values: Vec<_> = values.into_iter().collect();
        let Some(mut widest) = values.first().map(|first| Value::clone(first)) else { return };
        values.iter().for_each(|value| self.allow_for(&mut widest, value));
        for value in values {
            self.allow_for(value, &widest);
            // Lengths that differ only in name need no variable, and so stay constants.
            if let (Value::Array(view @ View { choice: Some(_), .. }), Value::Array(first)) =
                (value, &widest)
            {
                for (axis, first) in view.axes.iter_mut().zip(&first.axes) {
                    let [own, other] = [&*axis, first].map(|it| self.known_int(&it.length.expr));
                    if own.is_some() && own == other {
                        axis.length = first.length.clone();
                    }
                }
            }
        }
    }

    pub(super) fn require_one_array(
        &mut self,
        span: Span,
        view: &View,
        deed: &str,
    ) -> Lowering<()> {
        if view.choice.is_none() {
            return Ok(());
        }
        let names: Vec<_> = view.arrays().iter().map(|&id| &*self.module.arrays[id].name).collect();
        let message = format!("this may be `{}`, so a kernel cannot {deed}", names.join("` or `"));
        self.fail(
            span,
            message,
            "swap other names than these, and use each array by its own name here",
        )
    }
}
