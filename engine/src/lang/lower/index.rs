//! Indexing.

use ruff_python_ast::{self as ast, Expr as Ast};

use super::choices::Element;
use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::record::FaultKind;
use crate::ir::{ArrayId, BinaryOp, CompareOp, Expr, Literal, Origin, Place, Space, Ty, UnaryOp};
use crate::lang::value::{Axis, Scalar, Value, View};

#[derive(Clone)]
pub(super) enum Indexed {
    Element(Element),
    Complex([Element; 2]),
    Part(View),
}

impl<'a> Lowerer<'a> {
    /// The length of one of an array's own axes.
    fn array_length(&mut self, id: ArrayId, axis: usize) -> Expr {
        let array = &self.module.arrays[id];
        let length = Literal::I64(array.shape[axis] as i64);
        if array.space != Space::Global {
            return length.into();
        }
        let name = match (array.shape.len(), axis) {
            (1, _) => format!("{}_len", array.name),
            (2, 0) => format!("{}_rows", array.name),
            (2, _) => format!("{}_cols", array.name),
            _ => format!("{}_shape{axis}", array.name),
        };
        self.add_constant(&name, Origin::Length(id, axis), length)
    }

    pub(super) fn whole(&mut self, array: ArrayId) -> View {
        let shape = self.module.arrays[array].shape.clone();
        let axes = shape.iter().enumerate().map(|(along, &size)| Axis {
            along,
            number: along,
            step: 1,
            length: Scalar::weak(self.array_length(array, along)),
            capacity: size,
        });
        View {
            array,
            axes: axes.collect(),
            origin: vec![Scalar::int(0); shape.len()],
            rank: shape.len(),
            read_only: false,
            is_complex: false,
            choice: None,
        }
    }

    /// Moves a view's origin `count` elements along an axis.
    pub(super) fn advance(&mut self, view: &mut View, axis: &Axis, count: Expr) {
        let distance = self.offset(BinaryOp::Mul, count, Expr::int(Ty::I64, axis.step));
        let origin = &mut view.origin[axis.along].expr;
        *origin = self.offset(BinaryOp::Add, origin.take(), distance);
    }

    /// The element at indices that are known to be in range.
    pub(super) fn place(
        &mut self,
        view: &View,
        indices: impl IntoIterator<Item = Expr>,
    ) -> Element {
        let mut moved = view.clone();
        for (axis, index) in view.axes.iter().zip(indices) {
            self.advance(&mut moved, axis, index);
        }
        let mut indices: Vec<Expr> = moved.origin.into_iter().map(|index| index.expr).collect();
        if self.module.arrays[view.array].space == Space::Global {
            let mut position = indices[0].take();
            for (axis, index) in indices.into_iter().enumerate().skip(1) {
                let length = self.array_length(view.array, axis);
                let scaled = self.offset(BinaryOp::Mul, position, length);
                position = self.offset(BinaryOp::Add, scaled, index);
            }
            indices = vec![position];
        }
        Element { place: Place { array: view.array, indices }, choice: view.choice.clone() }
    }

    pub(super) fn load(&self, element: Element) -> Scalar {
        let dtype = self.module.arrays[element.place.array].dtype;
        let read = self.spelling.element(dtype);
        Scalar { expr: element.load(dtype.widened()).cast(read.ty), weak: read.weak }
    }

    /// The element or row at a position that is known to be in range.
    pub(super) fn item(&mut self, view: &View, position: Expr) -> Value<'a> {
        let mut rest = view.clone();
        let first = rest.axes.remove(0);
        self.advance(&mut rest, &first, position);
        let indexed = self.indexed(rest);
        self.read_indexed(indexed)
    }

    fn indexed(&mut self, view: View) -> Indexed {
        match view {
            _ if !view.axes.is_empty() => Indexed::Part(view),
            View { is_complex: true, .. } => {
                Indexed::Complex([0, 1].map(|part| self.place(&view.part(part), [])))
            }
            _ => Indexed::Element(self.place(&view, [])),
        }
    }

    pub(super) fn read_indexed(&self, indexed: Indexed) -> Value<'a> {
        match indexed {
            Indexed::Element(place) => self.load(place).into(),
            Indexed::Complex(places) => {
                Value::Complex(Box::new(places.map(|place| self.load(place))))
            }
            Indexed::Part(view) => Value::Array(view),
        }
    }

    pub(super) fn subscript(&mut self, subscript: &'a ast::ExprSubscript) -> Lowering<Value<'a>> {
        let span = self.at(subscript);
        let owner = self.expr(&subscript.value)?;
        match self.materialise(span, "items", owner)? {
            Value::Array(view) => {
                let indexed = self.index(&view, subscript)?;
                Ok(self.read_indexed(indexed))
            }
            Value::Tuple(items) => {
                if let Ast::Slice(slice) = &*subscript.slice {
                    return self.slice_tuple(items, slice);
                }
                let index = self.expr(&subscript.slice)?;
                let index = self.integer(self.at(&*subscript.slice), index, "an index")?;
                let count = items.len() as i128;
                match self.fixed(&index).and_then(Literal::as_int) {
                    Some(index) if (-count..count).contains(&index) => {
                        Ok(items[index.rem_euclid(count) as usize].clone())
                    }
                    None if count > 0 => {
                        let fault = FaultKind::Index { array: "the tuple".into(), axis: None };
                        let position =
                            self.checked_index(span, index, Expr::int(Ty::I64, count), fault);
                        let position = self.temporary("position", position);
                        self.pick(span, &items, &position)
                    }
                    _ => self.fail(
                        span,
                        format!("this index is outside a tuple of {count}"),
                        "indices start at 0",
                    ),
                }
            }
            other => {
                let help = "only arrays and tuples have elements; check what the launch block passes for it";
                self.fail(
                    self.at(&*subscript.value),
                    format!("{} cannot be indexed", other.describe()),
                    help,
                )
            }
        }
    }

    /// A value that must be an integer, as an `I64`.
    pub(super) fn integer(&mut self, span: Span, value: Value<'a>, what: &str) -> Lowering<Expr> {
        let scalar = self.scalar(span, value)?;
        if scalar.ty().is_float() || scalar.ty() == Ty::Bool && !self.is_numba() {
            let message =
                format!("{what} must be an integer, and this is a {}", scalar.type_of().name());
            return self.fail(
                span,
                message,
                "convert it with `int(...)`, or divide with `//` in place of `/`",
            );
        }
        // A huge unsigned index must not come round as a small negative one.
        let expr = if scalar.ty() == Ty::U64 {
            scalar.expr.binary(BinaryOp::Min, Expr::int(Ty::U64, i64::MAX))
        } else {
            scalar.expr
        };
        Ok(self.cast(expr, Ty::I64))
    }

    /// Checks an index against a length, and counts it from the end if it is negative.
    fn checked_index(&mut self, span: Span, index: Expr, length: Expr, fault: FaultKind) -> Expr {
        let index = self.reusable("index", index);
        let least = self.fold(Expr::unary(UnaryOp::Neg, length.clone()));
        let ok = index
            .clone()
            .compare(CompareOp::Ge, least)
            .and(index.clone().compare(CompareOp::Lt, length.clone()));
        self.check(span, ok, fault, &[&index, &length]);
        index.binary(BinaryOp::WrapIndex, length)
    }

    pub(super) fn index(
        &mut self,
        view: &View,
        subscript: &'a ast::ExprSubscript,
    ) -> Lowering<Indexed> {
        let parts = match &*subscript.slice {
            Ast::Tuple(tuple) => &tuple.elts[..],
            single => std::slice::from_ref(single),
        };
        let span = self.at(subscript);
        let name = subscript.value.as_name_expr().map(|name| name.id.as_str());
        let (mut view, mut axis) = (view.clone(), 0);
        for part in parts {
            if let Ast::Slice(slice) = part {
                self.require_axis(span, &view, axis)?;
                self.slice(&mut view, axis, slice)?;
                axis += 1;
            } else {
                let index = self.expr(part)?;
                self.index_axis(span, self.at(part), name, &mut view, axis, index)?;
            }
        }
        Ok(self.indexed(view))
    }

    /// The element that an index, or a tuple of them, picks.
    pub(super) fn element_at(
        &mut self,
        span: Span,
        view: &View,
        index: Value<'a>,
    ) -> Lowering<Element> {
        let mut view = view.clone();
        self.index_axis(span, span, None, &mut view, 0, index)?;
        match self.indexed(view) {
            Indexed::Element(place) => Ok(place),
            Indexed::Complex(_) => self.fail(
                span,
                "this element is a complex number, which has two parts",
                "pass `a.real` or `a.imag`",
            ),
            Indexed::Part(_) => self.fail(
                span,
                "this picks a row, and one element is needed",
                "give a tuple with an index for each axis",
            ),
        }
    }

    fn require_axis(&mut self, span: Span, view: &View, axis: usize) -> Lowering<()> {
        if axis < view.axes.len() {
            return Ok(());
        }
        let array = &self.module.arrays[view.array];
        let rank = view.rank;
        let message = format!(
            "too many indices: `{}` has {rank} dimension{}",
            array.name,
            if rank == 1 { "" } else { "s" }
        );
        self.fail(span, message, "remove an index, or give the array more dimensions")
    }

    fn index_axis(
        &mut self,
        span: Span,
        part: Span,
        name: Option<&str>,
        view: &mut View,
        axis: usize,
        index: Value<'a>,
    ) -> Lowering<()> {
        if let Value::Tuple(indices) = index {
            return indices
                .into_iter()
                .try_for_each(|index| self.index_axis(span, part, name, view, axis, index));
        }
        if index.is_array() {
            return self.fail(
                part,
                "a kernel cannot index with an array",
                "for a mask, write `x = np.where(x > 10, 10, x)`; for indices, use `x[at[i]]`",
            );
        }
        self.require_axis(span, view, axis)?;
        let index = self.integer(part, index, "an index")?;
        let removed = view.axes.remove(axis);
        let array = &self.module.arrays[view.array];
        let fault = FaultKind::Index {
            array: format!("`{}`", name.unwrap_or(&array.name)),
            axis: (view.rank > 1).then_some(removed.number),
        };
        let position = self.checked_index(span, index, removed.length.expr.clone(), fault);
        self.advance(view, &removed, position);
        Ok(())
    }
}
