//! Arrays that a kernel makes: `shared(...)`, `local(...)`, and Urutu's `__shared is x` and its kin.

use ruff_python_ast::{self as ast, CmpOp, Expr as Ast};

use super::flow::Binding;
use super::{Level, Lowerer, Lowering};
use crate::array::HostArray;
use crate::diagnostic::Span;
use crate::ir::{
    Array, BinaryOp, Builtin, CompareOp, Counter, DType, Expr, ExprKind, Geometry, Role, Space,
    StmtKind, Ty, walk_block,
};
use crate::lang::script::items;
use crate::lang::value::{Scalar, Value, View};

/// What an array is called until the script names it.
pub(super) const UNNAMED: &str = "array";

/// GPUs keep a few hundred KiB a thread at most, and far less in registers.
const MAX_LOCAL_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Global,
    Constant,
    Shared,
    Register,
}

/// A name that has been given a memory space.
#[derive(Clone)]
pub(super) struct Declared {
    kind: Kind,
    /// Its array, once a store has decided the type.
    pub view: Option<View>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn new_array(
        &mut self,
        span: Span,
        name: &str,
        space: Space,
        dtype: DType,
        shape: Vec<u64>,
    ) -> Lowering<View> {
        match HostArray::size_in_bytes(dtype, &shape) {
            Err(error) => return self.fail(span, error.to_string(), "give it another shape"),
            Ok(bytes) if space == Space::Local && bytes > MAX_LOCAL_BYTES => {
                let message = format!(
                    "this array takes {bytes} bytes in every thread, and the limit is {MAX_LOCAL_BYTES}"
                );
                return self.fail(
                    span,
                    message,
                    "work on one element at a time, or pass an array as an argument",
                );
            }
            Ok(_) => {}
        }
        let array = self.module.arrays.add(Array {
            name: name.to_owned(),
            dtype,
            shape,
            space,
            role: Role::Scratch,
            span,
        });
        Ok(self.whole(array))
    }

    /// `shared(...)` and `local(...)`. A later pass zeroes shared arrays, once for each block.
    pub(super) fn allocate(
        &mut self,
        span: Span,
        space: Space,
        dtype: DType,
        shape: Vec<u64>,
    ) -> Lowering<View> {
        let space = if self.level == Level::Kernel { space } else { Space::Local };
        if self.is_numba() && space == Space::Shared && matches!(shape[..], [0] | [0, 2]) {
            return self.dynamic_shared(span, dtype, shape);
        }
        let view = self.new_array(span, UNNAMED, space, dtype, shape)?;
        if space == Space::Local && self.checked {
            self.store_array(span, &view, Scalar::int(0).into())?;
        }
        Ok(view)
    }

    /// The kernel's one shared array of a type for warps, which write it before they read it.
    pub(super) fn lanes(&mut self, span: Span, dtype: DType) -> Lowering<View> {
        let threads = self.require_geometry(span)?.threads_per_block();
        if let Some(view) = self.lanes.get(&dtype).filter(|it| it.axes[0].capacity == threads) {
            return Ok(view.clone());
        }
        let view = self.new_array(span, "lanes", Space::Shared, dtype, vec![threads])?;
        self.module.arrays[view.array].role = Role::Copy;
        self.lanes.insert(dtype, view.clone());
        Ok(view)
    }

    /// Handles a statement such as `__shared is x, y`, and says whether this was one.
    pub(super) fn declare_spaces(&mut self, expr: &'a Ast) -> Lowering<bool> {
        let parts = items(expr).unwrap_or(std::slice::from_ref(expr));
        let Some(Ast::Compare(first)) = parts.first() else { return Ok(false) };
        let kind = match first
            .left
            .as_name_expr()
            .filter(|_| *first.ops == [CmpOp::Is])
            .map(|name| name.id.as_str())
        {
            Some("__global") => Kind::Global,
            Some("__constant") => Kind::Constant,
            Some("__shared") => Kind::Shared,
            Some("__register") => Kind::Register,
            _ => return Ok(false),
        };
        for part in first.comparators.iter().chain(&parts[1..]) {
            let span = self.at(part);
            let Some(name) = part.as_name_expr().map(|name| name.id.as_str()) else {
                return self.fail(
                    span,
                    "only a name can be given a memory space",
                    "write `__shared is x, y`",
                );
            };
            match (self.array_argument(name), kind) {
                (Some(_), Kind::Shared | Kind::Register) => {
                    let help = format!(
                        "declare another name, and copy into it: `__shared is part`, then `part = {name}[0:100]`"
                    );
                    return self.fail(
                        span,
                        format!("`{name}` is an argument, so it is in global memory"),
                        help,
                    );
                }
                (Some(view), _) => self
                    .alias(name, Value::Array(View { read_only: kind == Kind::Constant, ..view })),
                (None, _) => {
                    let frame = self.frame();
                    frame.locals.insert(name);
                    frame.declared.insert(name, Declared { kind, view: None });
                }
            }
        }
        Ok(true)
    }

    /// `x = a[0:100]`, for a declared `x`.
    pub(super) fn assign_declared(
        &mut self,
        span: Span,
        name: &'a str,
        value: Value<'a>,
    ) -> Lowering<()> {
        let kind = self.frame().declared[name].kind;
        let is_global =
            |this: &Self, view: &View| this.module.arrays[view.array].space == Space::Global;
        let value = match (kind, value) {
            (Kind::Register | Kind::Constant, value) if !value.is_array() => value,
            (_, value) if !value.is_array() => {
                let help = format!(
                    "assign a slice, as in `{name} = a[0:100]`, or one element a thread, as in `{name}[tx] = a[tx]`"
                );
                return self.fail(
                    span,
                    format!("`{name}` is declared as an array, and this is {}", value.describe()),
                    help,
                );
            }
            (Kind::Shared, Value::Array(view))
                if self.module.arrays[view.array].name == UNNAMED =>
            {
                self.materialise(span, name, Value::Array(view))?
            }
            (Kind::Shared, value) => Value::Array(self.copy_to_shared(span, name, &value)?),
            (Kind::Register, value) => {
                let copy = self.array_like(span, name, Space::Local, &value)?;
                self.store_array(span, &copy, value)?;
                Value::Array(copy)
            }
            (Kind::Global | Kind::Constant, value) => {
                match self.materialise(span, name, value)? {
                    Value::Array(view) if is_global(self, &view) => Value::Array(View {
                        read_only: view.read_only || kind == Kind::Constant,
                        ..view
                    }),
                    _ => {
                        let help = "assign it a slice of an argument, or declare it `__register`";
                        return self.fail(span, format!("`{name}` is one array a launch, and this value differs between threads"), help);
                    }
                }
            }
        };
        self.bind(name, value);
        Ok(())
    }

    /// The block's threads share out the copying, then wait for each other.
    fn copy_to_shared(&mut self, span: Span, name: &'a str, value: &Value<'a>) -> Lowering<View> {
        let geometry = self.require_geometry(span)?;
        let mut copy = self.array_like(span, name, Space::Shared, value)?;
        self.module.arrays[copy.array].role = Role::Copy;
        let earlier = self.frame().declared[name].view.clone();
        let reads_earlier = earlier.as_ref().is_some_and(|earlier| self.reads(value, earlier));
        if let Some(earlier) = earlier.filter(|_| !reads_earlier) {
            let [old, new] = [earlier.array, copy.array]
                .map(|id| (self.module.arrays[id].dtype, &self.module.arrays[id].shape));
            if old == new {
                copy.array = earlier.array;
            }
        }
        // Other threads may still be reading what an earlier copy left.
        if self.branches > 0 || self.frame().declared[name].view.is_some() {
            self.emit(StmtKind::Barrier);
        }
        let var = self.module.add_var("position", Ty::I64);
        let position = self.module.read(var);
        let count = copy.axes.iter().fold(Expr::int(Ty::I64, 1), |count, axis| {
            self.offset(BinaryOp::Mul, count, axis.length.expr.clone())
        });
        let (body, outcome) = self.capture_at(Level::Element, |this| {
            let (mut indices, mut rest) = (Vec::new(), position.clone());
            for axis in copy.axes[1..].iter().rev() {
                let length = axis.length.expr.clone().binary(BinaryOp::Max, Expr::int(Ty::I64, 1));
                indices.insert(0, rest.clone().binary(BinaryOp::Rem, length.clone()));
                rest = rest.binary(BinaryOp::Div, length);
            }
            indices.insert(0, rest);
            let element = this.element(span, value, &indices)?;
            let place = this.place(&copy, indices);
            this.store_element(place, element.expr);
            Ok(())
        });
        outcome?;
        let (start, step) = (
            geometry.thread_position().cast(Ty::I64),
            Expr::int(Ty::I64, geometry.threads_per_block()),
        );
        self.emit(StmtKind::Loop {
            counter: Some(Counter { var, start, step }),
            condition: position.compare(CompareOp::Lt, count),
            body,
        });
        self.emit(StmtKind::Barrier);
        self.cooperative.push(var);
        let whole = self.whole(copy.array);
        self.frame().declared.insert(name, Declared { kind: Kind::Shared, view: Some(whole) });
        Ok(copy)
    }

    fn reads(&mut self, value: &Value<'a>, view: &View) -> bool {
        let indices = self.placeholder_indices(value.shape().len());
        let (setup, element) = self.capture(|this| this.element(this.span, value, &indices));
        let loads =
            |expr: &Expr| matches!(&expr.kind, ExprKind::Load(place) if place.array == view.array);
        let mut found = element.is_ok_and(|element| element.expr.any(&loads));
        walk_block(&setup, &mut |stmt| stmt.each_expr(|expr| found |= expr.any(&loads)));
        found
    }

    fn require_geometry(&mut self, span: Span) -> Lowering<Geometry> {
        self.grid
            .geometry
            .filter(|_| self.level == Level::Kernel)
            .ok_or_else(|| self.report(super::entry::needs_geometry(span)))
    }

    /// Before `x[tx] = value`, makes the array of a declared `x` that has none yet.
    pub(super) fn allocate_declared(
        &mut self,
        target: &'a ast::ExprSubscript,
        value: &Value<'a>,
    ) -> Lowering<()> {
        let Some(name) = target.value.as_name_expr().map(|name| name.id.as_str()) else {
            return Ok(());
        };
        let span = self.at(target);
        let frame = self.frame();
        let Some(&Declared { kind, view: None }) =
            frame.declared.get(name).filter(|_| !frame.flow.names.contains_key(name))
        else {
            return Ok(());
        };
        if kind == Kind::Constant {
            return self.fail(
                span,
                format!("`{name}` is `__constant`, so it cannot be written"),
                format!("give it a slice: `{name} = a[0:100]`"),
            );
        }
        let made = self.one_element_a_thread(span, name, kind, target, value);
        match &made {
            Ok(view) => drop(
                self.frame().declared.insert(name, Declared { kind, view: Some(view.clone()) }),
            ),
            Err(_) => self.set(name, Binding::Poisoned),
        }
        made.map(drop)
    }

    fn one_element_a_thread(
        &mut self,
        span: Span,
        name: &str,
        kind: Kind,
        target: &'a ast::ExprSubscript,
        value: &Value<'a>,
    ) -> Lowering<View> {
        let (geometry, dtype) = (self.require_geometry(span)?, self.dtype_of(span, value)?);
        let extent = |axis: usize| {
            u64::from(geometry.threads[axis])
                * if kind == Kind::Global { geometry.blocks[axis].into() } else { 1 }
        };
        let shape = match items(&target.slice) {
            // Each index is sized by the thread index that it is, and otherwise as rows before columns.
            Some(indices) if indices.len() <= 3 => {
                let (_, values) = self.capture(|this| this.in_order(indices));
                let along = |(at, value): (usize, Value<'a>)| {
                    let uses = |axis| {
                        value.clone().into_leaves().iter().any(|leaf| {
                            leaf.expr.any(&|part| {
                                part.kind == ExprKind::Builtin(Builtin::ThreadIndex, axis)
                            })
                        })
                    };
                    (0..3).find(|&axis| uses(axis)).unwrap_or(indices.len() - 1 - at)
                };
                values?.into_iter().enumerate().map(along).map(extent).collect()
            }
            _ => vec![(0..3).map(extent).fold(1, u64::saturating_mul)],
        };
        let space = match kind {
            Kind::Shared => Space::Shared,
            Kind::Register => Space::Local,
            Kind::Global | Kind::Constant => Space::Global,
        };
        let view = self.new_array(span, name, space, dtype, shape)?;
        if space == Space::Local && self.checked {
            // The first store may be in a branch or a loop, so the zeroing goes at the kernel's start.
            let (zeroing, outcome) =
                self.capture(|this| this.store_array(span, &view, Scalar::int(0).into()));
            self.hoisted.extend(zeroing);
            outcome?;
        }
        Ok(view)
    }
}
