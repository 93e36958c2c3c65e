//! Statements that write every element of an array.
//!
//! In a kernel with no geometry, each is a stage with a thread for each element, and neighbouring
//! ones share a stage when no thread needs another's result. Inside a thread, each is a loop.

use super::{Level, Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::{
    BinaryOp, Block, Builtin, CompareOp, DType, Expr, Geometry, Place, Space, Stmt, StmtKind, Ty,
    walk_block,
};
use crate::lang::value::{Axis, Scalar, Value, View};

const THREADS_PER_BLOCK: u64 = 256;

impl<'a> Lowerer<'a> {
    /// Whether work on these values is done once for the whole grid, and not by each thread.
    pub(super) fn is_grid_wide(&self, values: &[&Value<'a>]) -> bool {
        let has_threads = self.grid.geometry.is_some();
        let is_settled = |var| !has_threads || self.closed.contains_key(&var);
        let is_per_thread = self.is_numba() || has_threads && self.branches > 0;
        self.level == Level::Kernel
            && !is_per_thread
            && !values.iter().any(|value| self.depends_on_thread(value, is_settled))
    }

    /// `d = ...`, where `d` is an array argument. It is never each thread's own work.
    pub(super) fn store_argument(
        &mut self,
        span: Span,
        target: &View,
        value: Value<'a>,
    ) -> Lowering<()> {
        if [&value, &Value::Array(target.clone())]
            .iter()
            .any(|value| self.depends_on_thread(value, |_| true))
        {
            let help = "index the arrays to compute one element a thread, as in `d[i] = x[i] + 1`";
            return self.fail(
                span,
                "this assigns a whole array from values that belong to one thread or block",
                help,
            );
        }
        self.store_all(span, target, value, true)
    }

    pub(super) fn store_array(
        &mut self,
        span: Span,
        target: &View,
        value: Value<'a>,
    ) -> Lowering<()> {
        let grid_wide = self.is_grid_wide(&[&value, &Value::Array(target.clone())]);
        self.store_all(span, target, value, grid_wide)
    }

    /// Checks that a value can be broadcast to the shape of `target`.
    pub(super) fn require_fit(
        &mut self,
        span: Span,
        target: &View,
        value: &Value<'a>,
    ) -> Lowering<()> {
        let mut pairs = target.axes.iter().rev().zip(value.shape().iter().rev());
        let fits =
            pairs.all(|(to, from)| self.is_single(from) || self.match_lengths(span, to, from));
        if !fits || value.shape().len() > target.axes.len() {
            return self.mismatch(span, &target.axes, value.shape());
        }
        Ok(())
    }

    fn store_all(
        &mut self,
        span: Span,
        target: &View,
        mut value: Value<'a>,
        grid_wide: bool,
    ) -> Lowering<()> {
        if target.is_complex {
            return self.refuse_complex_array(span);
        }
        self.require_fit(span, target, &value)?;
        if let Value::Scalar(scalar) = &mut value {
            scalar.expr = self.reusable("value", scalar.expr.take());
        }
        let store = |this: &mut Self, value: &Value<'a>, indices: &[Expr]| {
            let element = this.element(span, value, indices)?;
            let indices = this.for_axes(&target.axes, indices);
            let place = this.place(target, indices);
            this.store_element(place, element.expr);
            Ok(())
        };
        // The statement reads everything before it writes, so `u[1:] = u[:-1]` goes through a copy.
        let indices = self.placeholder_indices(target.axes.len());
        let (trial, outcome) = self.capture(|this| store(this, &value, &indices));
        outcome?;
        if !keeps_to_own_elements(&trial) || target.choice.is_some() && value.is_array() {
            value = Value::Array(self.copy_as(span, "staged", &value, grid_wide)?);
        }
        let name = self.module.arrays[target.array].name.clone();
        self.for_each_element(&name, &target.axes, grid_wide, |this, indices| {
            store(this, &value, indices)
        })
    }

    /// A value that can be given a name: a whole-array expression is stored in a new array.
    pub(super) fn materialise(
        &mut self,
        span: Span,
        name: &str,
        value: Value<'a>,
    ) -> Lowering<Value<'a>> {
        match value {
            Value::Elementwise(_) => self.copy(span, name, &value).map(Value::Array),
            Value::Tuple(items) => items
                .into_iter()
                .map(|item| self.materialise(span, name, item))
                .collect::<Lowering<_>>()
                .map(Value::Tuple),
            Value::Array(view) => {
                // An array that the kernel made takes the first name that it is given.
                let array = &mut self.module.arrays[view.array];
                if array.name == super::spaces::UNNAMED {
                    array.name = name.to_owned();
                }
                Ok(Value::Array(view))
            }
            other => Ok(other),
        }
    }

    pub(super) fn copy(&mut self, span: Span, name: &str, value: &Value<'a>) -> Lowering<View> {
        self.copy_as(span, name, value, self.is_grid_wide(&[value]))
    }

    fn copy_as(
        &mut self,
        span: Span,
        name: &str,
        value: &Value<'a>,
        grid_wide: bool,
    ) -> Lowering<View> {
        let space =
            if grid_wide || self.level == Level::Host { Space::Global } else { Space::Local };
        let copy = self.array_like(span, name, space, value)?;
        self.store_all(span, &copy, value.clone(), grid_wide)?;
        Ok(copy)
    }

    /// A new array with the dtype and the shape of a value. It holds anything.
    pub(super) fn array_like(
        &mut self,
        span: Span,
        name: &str,
        space: Space,
        value: &Value<'a>,
    ) -> Lowering<View> {
        let dtype = self.dtype_of(span, value)?;
        let mut view = self.new_array(
            span,
            name,
            space,
            dtype,
            value.shape().iter().map(|axis| axis.capacity).collect(),
        )?;
        view.axes
            .iter_mut()
            .zip(value.shape())
            .for_each(|(axis, from)| axis.length = from.length.clone());
        Ok(view)
    }

    pub(super) fn dtype_of(&mut self, span: Span, value: &Value<'a>) -> Lowering<DType> {
        Ok(match value {
            Value::Array(view) => self.module.arrays[view.array].dtype,
            Value::Elementwise(elementwise) => elementwise.element.ty().dtype(),
            other => self.scalar(span, other.clone())?.ty().dtype(),
        })
    }

    /// `np.zeros` and its kin.
    pub(super) fn filled(
        &mut self,
        span: Span,
        dtype: DType,
        shape: Vec<u64>,
        fill: i64,
    ) -> Lowering<Value<'a>> {
        let has_one_thread = self.level == Level::Host
            || self.level == Level::Kernel && self.grid.geometry.is_none();
        let space = if has_one_thread { Space::Global } else { Space::Local };
        let view = self.new_array(span, super::spaces::UNNAMED, space, dtype, shape)?;
        // A global array starts as zeros, which is enough if this line runs once.
        if fill != 0 || space == Space::Local || self.branches > 0 {
            self.store_array(span, &view, Scalar::int(fill).into())?;
        }
        Ok(Value::Array(view))
    }

    /// Runs `body` for the indices of each element: in a stage of its own, or in nested loops.
    pub(super) fn for_each_element(
        &mut self,
        name: &str,
        shape: &[Axis],
        grid_wide: bool,
        body: impl FnOnce(&mut Self, &[Expr]) -> Lowering<()>,
    ) -> Lowering<()> {
        if !grid_wide {
            return self.loop_over(shape, Vec::new(), Box::new(body));
        }
        let (geometry, positions) = cover(shape);
        let (mut preamble, mut indices, mut inside) = (Vec::new(), Vec::new(), Expr::bool(true));
        for (at, (axis, position)) in shape.iter().zip(positions).enumerate() {
            let name = if shape.len() == 2 { ["row", "col"][at] } else { ["i", "j", "k", "l"][at] };
            let var = *self
                .element_indices
                .entry((shape.len(), at))
                .or_insert_with(|| self.module.add_var(name, Ty::I64));
            preamble.push(Stmt::assign(self.span, var, position));
            indices.push(self.module.read(var));
            inside =
                inside.and(self.module.read(var).compare(CompareOp::Lt, axis.length.expr.clone()));
        }
        let (then, outcome) = self.capture_at(Level::Element, |this| body(this, &indices));
        outcome?;
        let is_exact = shape.iter().all(|axis| self.known_int(&axis.length.expr).is_some());
        let sizes: Vec<u64> = shape.iter().map(|axis| axis.capacity).collect();
        let stage = is_exact.then(|| (indices[0].clone(), sizes));
        if let Some(Stmt { kind: StmtKind::Launch { body, name: earlier_name, .. }, span }) =
            self.block.last_mut()
            && let Some(Stmt { kind: StmtKind::If { then: earlier, .. }, .. }) = body.last_mut()
            && stage.is_some()
            && self.whole_array_stages.get(span) == stage.as_ref()
            && let both = [&earlier[..], &then[..]].concat()
            && keeps_to_own_elements(&both)
            && !both
                .iter()
                .flat_map(Stmt::blocks)
                .flatten()
                .any(|it| it.any(&|it| it.written().is_some()))
        {
            *earlier_name = format!("compute_{name}");
            earlier.extend(then);
            return Ok(());
        }
        match stage {
            Some(stage) => self.whole_array_stages.insert(self.span, stage),
            None => self.whole_array_stages.remove(&self.span),
        };
        preamble.push(Stmt::when(self.span, inside, then));
        self.emit(StmtKind::Launch { name: format!("compute_{name}"), geometry, body: preamble });
        Ok(())
    }

    fn loop_over(
        &mut self,
        shape: &[Axis],
        mut indices: Vec<Expr>,
        body: ElementBody<'_, Self>,
    ) -> Lowering<()> {
        let Some((first, rest)) = shape.split_first() else { return body(self, &indices) };
        self.count_to("position", first.length.expr.clone(), |this, index| {
            indices.push(index);
            this.loop_over(rest, indices, body)
        })
    }
}

type ElementBody<'f, T> = Box<dyn FnOnce(&mut T, &[Expr]) -> Lowering<()> + 'f>;

/// A grid with a thread for each element, and each thread's indices. The last axis runs along x,
/// so that neighbouring threads touch neighbouring elements.
fn cover(shape: &[Axis]) -> (Geometry, Vec<Expr>) {
    let size = |from_end: usize| shape.iter().rev().nth(from_end).map_or(1, |axis| axis.capacity);
    let extents = [size(0), size(1), size(2) * size(3)];
    let (mut threads, mut room) = ([1; 3], THREADS_PER_BLOCK);
    for axis in 0..shape.len().min(2) {
        threads[axis] =
            if shape.len() == 1 { room } else { extents[axis].next_power_of_two().min(room) };
        room /= threads[axis];
    }
    let blocks =
        [0, 1, 2].map(|axis| extents[axis].div_ceil(threads[axis]).try_into().unwrap_or(u32::MAX));
    let mut positions: Vec<Expr> = (0..shape.len().min(3))
        .map(|axis| {
            let [thread, block, size] =
                [Builtin::ThreadIndex, Builtin::BlockIndex, Builtin::BlockSize]
                    .map(|it| Expr::builtin(it, axis).cast(Ty::I64));
            thread.binary(BinaryOp::Add, block.binary(BinaryOp::Mul, size))
        })
        .collect();
    if shape.len() == 4 {
        let (both, inner) = (positions.remove(2), Expr::int(Ty::I64, size(2).max(1)));
        positions.extend([
            both.clone().binary(BinaryOp::Rem, inner.clone()),
            both.binary(BinaryOp::Div, inner),
        ]);
    }
    positions.reverse();
    (Geometry { threads: threads.map(|size| size as u32), blocks }, positions)
}

/// Whether code for one element touches each array that it writes in one place only.
fn keeps_to_own_elements(block: &Block) -> bool {
    let mut touched: Vec<&Place> = Vec::new();
    walk_block(block, &mut |stmt| stmt.each_place(|place| touched.push(place)));
    block
        .iter()
        .filter_map(Stmt::written)
        .all(|own| touched.iter().all(|other| other.array != own.array || *other == own))
}
