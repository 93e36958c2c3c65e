//! What each name holds at a point in a function, and what happens where paths meet.
//!
//! A type belongs to an assignment. Where paths with different types meet, each converts its value
//! into the variable of the promoted type:
//!
//! ```python
//! if c: v = 0        # becomes  float v = 0.0f;
//! else: v = x[i]     #          float v = x[i];
//! ```

use std::borrow::Cow;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Lowerer, Lowering};
use crate::ir::{ArrayId, Block, Expr, ExprKind, Origin, StmtKind, Ty, VarId};
use crate::lang::value::{Scalar, Value};

/// The leaf number of the flag that says whether a name has been assigned.
const ASSIGNED_FLAG: usize = usize::MAX;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Binding<'a> {
    Value {
        value: Value<'a>,
        /// A scalar's value as a constant of the launch, if it is one.
        closed: Option<Expr>,
        /// On some paths the name has no value, and then this is false.
        assigned: Option<VarId>,
    },
    /// Paths gave it values that no one variable can hold. Reading it is an error.
    Conflict(String, String),
    /// Its assignment had an error.
    Poisoned,
}

impl<'a> Binding<'a> {
    fn is_complex(&self) -> bool {
        matches!(self, Binding::Value { value: Value::Complex(_), .. })
    }

    /// A real number becomes complex where it meets one that is.
    fn complex_if(&self, wanted: bool) -> Cow<'_, Binding<'a>> {
        match self {
            Binding::Value { value: Value::Scalar(real), assigned, .. } if wanted => {
                let zero = Scalar { expr: Expr::int(real.ty(), 0), weak: real.weak };
                Cow::Owned(Binding::Value {
                    value: Value::Complex(Box::new([real.clone(), zero])),
                    closed: None,
                    assigned: *assigned,
                })
            }
            _ => Cow::Borrowed(self),
        }
    }

    /// Its value, if that may hold arrays.
    fn arrays_in<'b>(binding: &'b mut Cow<'_, Binding<'a>>) -> Option<&'b mut Value<'a>> {
        if !matches!(**binding, Binding::Value { value: Value::Array(_) | Value::Tuple(_), .. }) {
            return None;
        }
        match binding.to_mut() {
            Binding::Value { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The leaves of the value, as constants where they are known to be.
    fn witnesses(&self) -> Vec<Scalar> {
        match self {
            Binding::Value { value: Value::Scalar(scalar), closed: Some(closed), .. } => {
                vec![Scalar { expr: closed.clone(), weak: scalar.weak }]
            }
            Binding::Value { value, .. } => value.clone().into_leaves(),
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Flow<'a> {
    pub names: IndexMap<&'a str, Rc<Binding<'a>>, FxBuildHasher>,
    /// Whether every path to this point has returned or jumped.
    pub ended: bool,
}

impl<'a> Lowerer<'a> {
    /// The variable for one leaf of a name's value.
    pub(super) fn variable(&mut self, name: &'a str, of: &Value<'a>, leaf: usize, ty: Ty) -> VarId {
        if let Some(&var) = self.frame().vars.get(&(name, leaf, ty)) {
            return var;
        }
        let shown = match (of, leaf) {
            (_, ASSIGNED_FLAG) => format!("{name}_is_set"),
            (Value::Array(view), _) if leaf < view.origin.len() => format!("{name}_start"),
            (Value::Array(view), _) if leaf == view.origin.len() + view.axes.len() => {
                format!("{name}_which")
            }
            (Value::Array(_), _) => format!("{name}_len"),
            (Value::Complex(_), _) => format!("{name}_{}", ["re", "im"][leaf]),
            (Value::Tuple(_), _) => format!("{name}_{leaf}"),
            _ => name.to_owned(),
        };
        let var = self.module.add_var(shown, ty);
        self.frame().vars.insert((name, leaf, ty), var);
        var
    }

    /// Binds a name to a value as it stands, which nothing may change while the name holds it.
    pub(super) fn alias(&mut self, name: &'a str, value: Value<'a>) {
        let closed = match &value {
            Value::Scalar(scalar) => {
                self.closed_form(&scalar.expr).map(|closed| self.constant(name, closed))
            }
            _ => None,
        };
        self.frame().locals.insert(name);
        self.set(name, Binding::Value { value, closed, assigned: None });
    }

    /// Binds a name to a copy of a value.
    pub(super) fn bind(&mut self, name: &'a str, mut value: Value<'a>) {
        let is_scalar = matches!(value, Value::Scalar(_));
        let (mut closed, shape) = (None, value.clone());
        for (position, leaf) in value.leaves().into_iter().enumerate() {
            closed = self.closed_form(&leaf.expr).map(|closed| self.constant(name, closed));
            leaf.expr = match closed.clone() {
                Some(closed) if !is_scalar => closed,
                // It has no variable yet, since the type that it will meet is not known.
                Some(closed) if leaf.ty() == Ty::F64 => self.rename(name, closed),
                _ => {
                    let var = self.variable(name, &shape, position, leaf.ty());
                    self.closed.remove(&var);
                    self.assigned_at.insert(var, self.span);
                    self.emit(StmtKind::Assign(var, leaf.expr.take()));
                    self.module.read(var)
                }
            };
        }
        self.set(
            name,
            Binding::Value { value, closed: closed.filter(|_| is_scalar), assigned: None },
        );
    }

    pub(super) fn set(&mut self, name: &'a str, binding: Binding<'a>) {
        self.frame().flow.names.insert(name, Rc::new(binding));
    }

    /// What a name holds after paths meet. `None` stands for a path on which it has no value.
    /// At a loop's head, `loop_arrays` is the index of the first array that the loop makes.
    /// Anywhere else, a leaf that is the same on all paths needs no variable.
    pub(super) fn join(
        &mut self,
        name: &'a str,
        paths: &[Option<&Binding<'a>>],
        loop_arrays: Option<usize>,
    ) -> Option<Binding<'a>> {
        let keep_equal = loop_arrays.is_none();
        let is_complex = paths.iter().flatten().any(|binding| binding.is_complex());
        let mut alike: Vec<_> =
            paths.iter().flatten().map(|binding| binding.complex_if(is_complex)).collect();
        let values: Vec<_> = alike.iter_mut().filter_map(Binding::arrays_in).collect();
        // A line of a loop makes a new array in each round, but they all have the same memory.
        let is_outer = |id: &ArrayId| loop_arrays.is_none_or(|first| id.index() < first);
        if values.iter().all(|value| value.arrays().iter().all(is_outer)) {
            self.make_alike(values);
        }
        let mut bound = alike.iter().map(|binding| &**binding);
        let first = bound.next()?;
        let Binding::Value { value, closed, .. } = first else { return Some(first.clone()) };
        let mut closed = closed.clone().filter(|_| keep_equal);
        let mut leaves = vec![value.clone().into_leaves()];
        let mut witnesses = vec![first.witnesses()];
        for other in bound {
            let Binding::Value { value: other_value, closed: other_closed, .. } = other else {
                return Some(other.clone());
            };
            if !value.is_like(other_value) {
                return Some(Binding::Conflict(value.describe(), other_value.describe()));
            }
            closed = closed.filter(|closed| Some(closed) == other_closed.as_ref());
            leaves.push(other_value.clone().into_leaves());
            witnesses.push(other.witnesses());
        }
        let is_scalar = matches!(value, Value::Scalar(_));
        let joined: Vec<Scalar> = (0..leaves[0].len())
            .map(|at| {
                let leaf = &leaves[0][at];
                let is_shape = !is_scalar
                    && !is_complex
                    && leaf.expr.operands().is_empty()
                    && !matches!(leaf.expr.kind, ExprKind::Var(_));
                if (keep_equal || is_shape) && leaves.iter().all(|other| other[at] == *leaf) {
                    return leaf.clone();
                }
                // What is remembered of a variable holds on one path only.
                let column: Vec<Scalar> = witnesses.iter().map(|path| path[at].clone()).collect();
                for witness in &column {
                    if let ExprKind::Var(var) = witness.expr.kind {
                        self.closed.remove(&var);
                    }
                }
                let joined = self.meet(&column);
                Scalar {
                    expr: Expr::var(self.variable(name, value, at, joined.ty), joined.ty),
                    weak: joined.weak,
                }
            })
            .collect();
        let always =
            paths.iter().all(|path| matches!(path, Some(Binding::Value { assigned: None, .. })));
        let assigned = (!always).then(|| self.variable(name, value, ASSIGNED_FLAG, Ty::Bool));
        Some(Binding::Value { value: value.clone().with_leaves(joined), closed, assigned })
    }

    /// Writes the assignments that turn what a name holds on this path into what `join` gave.
    pub(super) fn conform(
        &mut self,
        name: &str,
        path: Option<&Binding<'a>>,
        joined: &Binding<'a>,
    ) -> Lowering<()> {
        let Binding::Value { value: wanted, assigned: flag, .. } = joined else { return Ok(()) };
        let mut path = path.map(|path| path.complex_if(wanted.is_complex()));
        path.iter_mut().filter_map(Binding::arrays_in).for_each(|it| self.allow_for(it, wanted));
        let path = path.as_deref();
        let held = match path {
            Some(Binding::Value { value, assigned, .. }) => Some((value, assigned)),
            _ => None,
        };
        if let Some(flag) = flag.filter(|_| held.is_none_or(|(_, assigned)| assigned.is_none())) {
            self.emit(StmtKind::Assign(flag, Expr::bool(held.is_some())));
        }
        let (Some((value, _)), Some(path)) = (held, path) else { return Ok(()) };
        let leaves = value.clone().into_leaves().into_iter().zip(path.witnesses());
        for ((mut leaf, witness), wanted) in leaves.zip(wanted.clone().into_leaves()) {
            let ExprKind::Var(var) = wanted.expr.kind else { continue };
            if leaf.expr == wanted.expr {
                continue;
            }
            let span = self.span;
            if let ExprKind::Constant(id) = leaf.expr.kind
                && let constant = &self.module.constants[id]
                && let Origin::Fixed(literal) = constant.origin
                && constant.name == name
            {
                (leaf.expr, self.span) = (literal.into(), constant.span);
            } else if let Some(literal) = witness.expr.as_literal() {
                if let ExprKind::Var(held) = leaf.expr.kind {
                    self.span = self.assigned_at.get(&held).copied().unwrap_or(span);
                }
                leaf.expr = literal.into();
            }
            let converted = self.convert(self.span, leaf, wanted.ty());
            converted.map(|converted| self.emit(StmtKind::Assign(var, converted)))?;
            self.span = span;
        }
        Ok(())
    }

    /// Joins the ends of two branches into the current flow, adding conversions to each.
    pub(super) fn merge(&mut self, branches: [(&mut Block, Flow<'a>); 2]) -> Lowering<()> {
        let [(then, first), (otherwise, second)] = branches;
        if first.ended || second.ended {
            self.frame().flow = if first.ended { second } else { first };
            return Ok(());
        }
        let only_second = second.names.keys().filter(|name| !first.names.contains_key(*name));
        let differing = first.names.iter().filter(|(name, it)| {
            second.names.get(*name).is_none_or(|other| !Rc::ptr_eq(it, other))
        });
        let names: Vec<&'a str> =
            differing.map(|(name, _)| name).chain(only_second).copied().collect();
        self.frame().flow = first.clone();
        for name in names {
            let paths =
                [&first, &second].map(|flow| flow.names.get(name).map(|binding| &**binding));
            let Some(joined) = self.join(name, &paths, None) else { continue };
            for (block, path) in [&mut *then, &mut *otherwise].into_iter().zip(paths) {
                let (conversions, outcome) = self.capture(|this| {
                    this.span = block.last().map_or(this.span, |last| last.span);
                    this.conform(name, path, &joined)
                });
                block.extend(conversions);
                outcome?;
            }
            self.set(name, joined);
        }
        Ok(())
    }
}
