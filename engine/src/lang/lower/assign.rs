//! Assignment to names, elements and tuples.

use ruff_python_ast::{self as ast, Expr as Ast};

use super::choices::Element;
use super::flow::Binding;
use super::index::Indexed;
use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::{Expr, ExprKind, StmtKind};
use crate::lang::names;
use crate::lang::script::{items, target_names};
use crate::lang::value::{Scalar, Value, View};

impl<'a> Lowerer<'a> {
    pub(super) fn assign(&mut self, targets: &'a [Ast], value: &'a Ast) -> Lowering<()> {
        let mut value = self.assigned_value(targets, value)?;
        let is_simple = targets.len() == 1 && matches!(value, Value::Scalar(_));
        if !is_simple {
            // All of `a, b = b, a + b` is read before any of it is written.
            let names: Vec<&str> = targets.iter().flat_map(target_names).collect();
            let frame = self.frame();
            let changing: Vec<_> = frame
                .vars
                .iter()
                .filter(|(key, _)| names.contains(&key.0))
                .map(|(_, &var)| var)
                .collect();
            let stores = targets.iter().any(stores_to_memory);
            let unaffected = usize::from(targets.len() == 1);
            for leaf in value.leaves().into_iter().skip(unaffected) {
                let changes = leaf.expr.any(
                    &|part| matches!(part.kind, ExprKind::Var(var) if changing.contains(&var)),
                );
                if changes || stores && leaf.expr.has_load() {
                    leaf.expr = self.temporary("next", leaf.expr.take());
                }
            }
        }
        targets.iter().try_for_each(|target| self.assign_to(target, value.clone()))
    }

    pub(super) fn assign_to(&mut self, target: &'a Ast, value: Value<'a>) -> Lowering<()> {
        let span = self.at(target);
        if let Some(targets) = items(target) {
            let values = self.unpack(span, value, targets.len())?;
            if let Some(names) = self.swapped_arrays(targets, &values) {
                return names
                    .into_iter()
                    .zip(values)
                    .try_for_each(|(name, value)| self.swap_in(span, name, value));
            }
            return targets
                .iter()
                .zip(values)
                .try_for_each(|(target, value)| self.assign_to(target, value));
        }
        match target {
            Ast::Name(name) => self.assign_name(span, &name.id, value),
            Ast::Subscript(subscript) => {
                self.allocate_declared(subscript, &value)?;
                let mut value = [value];
                let target = self.after(&mut value, |this| this.store_target(subscript))?;
                let [value] = value;
                self.store(span, target, value)
            }
            _ => self.fail(
                span,
                "a kernel cannot assign to this",
                "assign to a name, or to an array's element",
            ),
        }
    }

    /// The names in an assignment such as `a, b = b, a`, which only hands their arrays around.
    fn swapped_arrays(&mut self, targets: &'a [Ast], values: &[Value<'a>]) -> Option<Vec<&'a str>> {
        let (frame, mut names) = (self.frame(), Vec::new());
        let arrays = |value: &Value<'a>| matches!(value, Value::Array(_)).then(|| value.arrays());
        let mut given = values.iter().map(arrays).collect::<Option<Vec<_>>>()?;
        for target in targets {
            let name = *names.push_mut(target.as_name_expr()?.id.as_str());
            let held = match frame.flow.names.get(name).map(|binding| &**binding) {
                Some(Binding::Value { value, .. }) => arrays(value)?,
                _ => frame.declared.get(name)?.view.as_ref()?.arrays().to_vec(),
            };
            given.swap_remove(given.iter().position(|it| *it == held)?);
        }
        Some(names)
    }

    /// Any other assignment to an argument or a declared name would copy, and lose one array.
    fn swap_in(&mut self, span: Span, name: &'a str, value: Value<'a>) -> Lowering<()> {
        if self.frame().declared.contains_key(name) {
            let message =
                format!("`{name}` has been given a memory space, so assigning to it copies");
            return self.fail(
                span,
                message,
                "to swap two arrays, make them with `shared(shape, dtype)`",
            );
        }
        self.bind(name, value);
        Ok(())
    }

    fn unpack(&mut self, span: Span, value: Value<'a>, count: usize) -> Lowering<Vec<Value<'a>>> {
        match value {
            Value::Tuple(values) if values.len() == count => Ok(values),
            Value::Array(view)
                if self.known_int(&view.axes[0].length.expr) == Some(count as i128) =>
            {
                let mut values = Vec::new();
                for position in 0..count {
                    let mut item = self.item(&view, Scalar::int(position as i64).expr);
                    if let Value::Scalar(scalar) = &mut item {
                        scalar.expr = self.temporary("item", scalar.expr.take());
                    }
                    values.push(item);
                }
                Ok(values)
            }
            other => {
                let message = format!("{} cannot be unpacked into {count} names", other.describe());
                self.fail(span, message, "give one name for each item")
            }
        }
    }

    fn assign_name(&mut self, span: Span, name: &'a str, value: Value<'a>) -> Lowering<()> {
        if let Some((builtin, axis)) =
            names::geometry_size(name).filter(|_| !self.frame().locals.contains(name))
        {
            return self.set_geometry(span, builtin, axis, &value);
        }
        if self.frame().declared.contains_key(name) {
            return self.assign_declared(span, name, value);
        }
        if let Some(argument) = self.array_argument(name) {
            if !value.is_array() && self.grid.geometry.is_some() {
                let help = format!(
                    "to store one element, write `{name}[i] = ...`; otherwise use another name"
                );
                return self.fail(
                    span,
                    format!("`{name}` is an array argument, and this is {}", value.describe()),
                    help,
                );
            }
            // A kernel with threads may narrow an argument to a part of itself, as Python would.
            let narrows = matches!(&value, Value::Array(view) if (view.array, &view.choice) == (argument.array, &argument.choice));
            if !(narrows && self.grid.geometry.is_some()) {
                return self.store_argument(span, &argument, value);
            }
        }
        let value = self.materialise(span, name, value)?;
        self.bind(name, value);
        Ok(())
    }

    /// The array that a kernel's parameter holds. Assigning to the name writes into it.
    pub(super) fn array_argument(&mut self, name: &str) -> Option<View> {
        let frame = self.frames.last()?;
        let is_parameter =
            frame.is_kernel && !self.is_numba() && frame.def?.parameters.includes(name);
        match &**frame.flow.names.get(name).filter(|_| is_parameter)? {
            Binding::Value { value: Value::Array(view), .. } => Some(view.clone()),
            _ => None,
        }
    }

    fn store_target(&mut self, subscript: &'a ast::ExprSubscript) -> Lowering<Indexed> {
        let span = self.at(&*subscript.value);
        match self.expr(&subscript.value)? {
            Value::Array(view) => {
                self.require_writable(span, &view)?;
                self.index(&view, subscript)
            }
            other => {
                let help = "store into an array argument, or one from `local(shape, dtype)`";
                self.fail(
                    span,
                    format!("a kernel cannot change an element of {}", other.describe()),
                    help,
                )
            }
        }
    }

    pub(super) fn require_writable(&mut self, span: Span, view: &View) -> Lowering<()> {
        if view.read_only {
            return self.fail(
                span,
                "this array is constant, so it cannot be written",
                "store into a global or a shared array",
            );
        }
        Ok(())
    }

    fn store(&mut self, span: Span, target: Indexed, value: Value<'a>) -> Lowering<()> {
        match target {
            Indexed::Element(place) => {
                let value = self.scalar(self.span, value)?;
                self.store_element(place, value.expr);
                Ok(())
            }
            Indexed::Complex(places) => self.store_complex(self.span, places, value),
            Indexed::Part(view) => self.store_array(span, &view, value),
        }
    }

    pub(super) fn store_element(&mut self, element: Element, value: Expr) {
        let mut value = self.cast(value, self.module.arrays[element.place.array].dtype.widened());
        if element.choice.is_some() {
            value = self.reusable("value", value);
        }
        self.access(element, |place| StmtKind::Store(place, value.clone()));
    }

    /// `+=` and its kin.
    pub(super) fn update(&mut self, update: &'a ast::StmtAugAssign) -> Lowering<()> {
        let span = self.at(&*update.target);
        let (current, target) = match &*update.target {
            Ast::Subscript(subscript) => {
                let target = self.store_target(subscript)?;
                (self.read_indexed(target.clone()), Some(target))
            }
            other => match self.expr(other)? {
                Value::Array(view) => {
                    self.require_writable(span, &view)?;
                    let is_argument = other
                        .as_name_expr()
                        .is_some_and(|name| self.array_argument(&name.id).is_some());
                    (Value::Array(view.clone()), (!is_argument).then_some(Indexed::Part(view)))
                }
                current => (current, None),
            },
        };
        let mut operands = vec![current];
        let right = self.after(&mut operands, |this| this.expr(&update.value))?;
        operands.push(right);
        let result = self.operate(self.span, update.op, operands)?;
        match target {
            Some(target) => self.store(span, target, result),
            None => self.assign_to(&update.target, result),
        }
    }
}

fn stores_to_memory(target: &Ast) -> bool {
    target.is_subscript_expr()
        || items(target).is_some_and(|targets| targets.iter().any(stores_to_memory))
}
