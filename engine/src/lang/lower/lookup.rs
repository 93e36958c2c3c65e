//! Names and attributes: local, enclosing, top-level, then built in.

use ruff_python_ast::{self as ast, Expr as Ast, Stmt as AstStmt};

use super::flow::Binding;
use super::{Lowerer, Lowering, Reported};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::record::FaultKind;
use crate::ir::{BinaryOp, Expr, ExprKind, Ty};
use crate::lang::names::{self, Flavour, Intrinsic, Namespace, Reduction};
use crate::lang::script::{GATHERED, imported_name, items};
use crate::lang::value::{Closure, Scalar, Value};
use crate::lang::{builtin, span_of};

const ARRAY_METHODS: [(&str, Intrinsic); 7] = [
    ("sum", Intrinsic::Reduce(Reduction::Sum, Flavour::NumPy)),
    ("mean", Intrinsic::Reduce(Reduction::Mean, Flavour::NumPy)),
    ("min", Intrinsic::Reduce(Reduction::Min, Flavour::NumPy)),
    ("max", Intrinsic::Reduce(Reduction::Max, Flavour::NumPy)),
    ("dot", Intrinsic::Dot),
    ("copy", Intrinsic::Copy),
    ("astype", Intrinsic::AsType),
];

impl<'a> Lowerer<'a> {
    /// The positions of the frames whose names are in scope, innermost first.
    fn scopes(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.frames.len() - 1), |&inner| {
            self.frames.iter().position(|frame| Some(frame.id) == self.frames[inner].parent)
        })
    }

    /// The position of the frame that owns `name`.
    pub(super) fn scope_of(&self, name: &str) -> Option<usize> {
        self.scopes().find(|&at| self.frames[at].locals.contains(name))
    }

    pub(super) fn lookup(&mut self, span: Span, name: &'a str) -> Lowering<Value<'a>> {
        if let Some(scope) = self.scope_of(name) {
            return self.local(span, scope, name);
        }
        let in_builtin = self.called_at().is_some();
        if in_builtin {
            if let Some(function) = builtin::function(name) {
                return Ok(Value::Function(function));
            }
        } else if let Some(value) = self.global(span, name) {
            return value;
        }
        if let Some(value) = Namespace::Kernel.get(name) {
            return Ok(self.note_geometry(span, value));
        }
        if (self.in_library || in_builtin) && name == "machine" {
            return Ok(Value::Namespace(Namespace::Machine));
        }
        if let Some(help) = names::missing(name) {
            return self.fail(span, format!("a kernel cannot use `{name}`"), help);
        }
        let locals = self.scopes().flat_map(|at| self.frames[at].locals.iter().copied());
        let overrides = self.overrides.iter().map(|(name, _)| name.as_str());
        let candidates =
            locals.chain(overrides).chain(self.script.names()).chain(Namespace::Kernel.names());
        let otherwise = "assign it first, or make it a parameter or a top-level constant";
        let error = Diagnostic::error(span, format!("`{name}` is not defined"))
            .suggest(name, candidates, otherwise);
        Err(self.report(error))
    }

    fn note_geometry(&mut self, span: Span, value: Value<'a>) -> Value<'a> {
        if matches!(&value, Value::Scalar(it) if it.expr.any(&|part| matches!(part.kind, ExprKind::Builtin(..))))
        {
            self.grid.first_use.get_or_insert(span);
        }
        value
    }

    fn local(&mut self, span: Span, scope: usize, name: &'a str) -> Lowering<Value<'a>> {
        let frame = &mut self.frames[scope];
        let Some(binding) = frame.flow.names.get(name).cloned() else {
            if let Some(view) = frame.declared.get(name).and_then(|declared| declared.view.clone())
            {
                return Ok(Value::Array(view));
            }
            // A later statement of the loop may assign it, so the loop is lowered again.
            frame.loops.iter_mut().for_each(|open| open.read_unassigned = true);
            return self.fail(
                span,
                format!("`{name}` is read before it is assigned"),
                "give it a value above this line",
            );
        };
        match &*binding {
            Binding::Poisoned => Err(Reported),
            Binding::Conflict(first, second) => {
                let message = if first == second {
                    format!(
                        "`{name}` is {first} on one path to this line, and a different one on another"
                    )
                } else {
                    format!("`{name}` is {first} on one path to this line, and {second} on another")
                };
                let help = if [first, second].contains(&&Value::None.describe()) {
                    "in place of `None`, use a number such as -1"
                } else {
                    "give each its own name; a name can switch between arrays only of one dtype, shape and kind of memory, which are made before any loop that switches them"
                };
                self.fail(span, message, help)
            }
            Binding::Value { value, closed, assigned } => {
                if let Some(flag) = *assigned {
                    self.check(
                        span,
                        self.module.read(flag),
                        FaultKind::Unassigned { name: name.to_owned() },
                        &[],
                    );
                }
                if let Value::Scalar(Scalar {
                    expr: Expr { kind: ExprKind::Var(var), .. }, ..
                }) = value
                {
                    match closed {
                        Some(closed) => self.closed.insert(*var, closed.clone()),
                        None => self.closed.remove(var),
                    };
                }
                Ok(value.clone())
            }
        }
    }

    pub(super) fn global(&mut self, span: Span, name: &'a str) -> Option<Lowering<Value<'a>>> {
        if let Some((_, number)) = self.overrides.iter().find(|(overridden, _)| overridden == name)
        {
            let span = std::mem::take(&mut self.span);
            let expr = self.named(name, number.value);
            self.span = span;
            return Some(Ok(Scalar { expr, weak: number.weak }.into()));
        }
        let (position, stmt) = self.script.binding_for(span, name, self.global_position)?;
        if let Some(value) = self.globals.get(&(position, name)) {
            return Some(value.clone());
        }
        let outer_position = std::mem::replace(&mut self.global_position, position);
        let (_, value) = self.capture(|this| {
            this.span = if this.in_library { Span::NONE } else { span_of(stmt) };
            this.at_top_level(|this| this.nested(span, |this| this.define_global(span, name, stmt)))
        });
        self.global_position = outer_position;
        // A failure is not kept, since the attempt that reported it may be rolled back.
        if value.is_ok() {
            self.globals.insert((position, name), value.clone());
        }
        Some(value)
    }

    fn define_global(
        &mut self,
        used: Span,
        name: &'a str,
        stmt: &'a AstStmt,
    ) -> Lowering<Value<'a>> {
        self.step()?;
        let span = self.span;
        let value = match stmt {
            AstStmt::FunctionDef(def) => {
                return Ok(Value::Function(Closure { def, parent: None, is_builtin: false }));
            }
            AstStmt::Import(_) | AstStmt::ImportFrom(_) => return self.import(used, name, stmt),
            AstStmt::Assign(it) if let Some(("argument", array)) = gathered(&it.value) => {
                return match self.captured.get(array) {
                    Some(array) => Ok(array.clone()),
                    None => self.fail(
                        used,
                        format!("the call has no array `{array}`"),
                        "add it under `[args]`",
                    ),
                };
            }
            AstStmt::Assign(it) if let Some(("unusable", what)) = gathered(&it.value) => {
                let help =
                    "a kernel can use numbers, tuples, arrays, types and functions from outside it";
                return self.fail(
                    used,
                    format!("`{name}` is {what}, which a kernel cannot use"),
                    help,
                );
            }
            AstStmt::Assign(it) => {
                let value = self.expr(&it.value)?;
                it.targets.iter().find_map(|target| unpacked(target, &value, name))
            }
            AstStmt::AnnAssign(ast::StmtAnnAssign { value: Some(value), .. }) => {
                Some(self.expr(value)?)
            }
            AstStmt::AugAssign(it) => {
                let operands = self.in_order([&*it.target, &*it.value])?;
                Some(self.operate(span, it.op, operands)?)
            }
            _ => None,
        };
        let constant = value.filter(|value| !value.is_array()).and_then(|mut value| {
            let is_scalar = matches!(value, Value::Scalar(_));
            for leaf in value.leaves() {
                let known = self.known(&leaf.expr)?;
                leaf.expr = if is_scalar { self.named(name, known) } else { known.into() };
            }
            Some(value)
        });
        constant.ok_or_else(|| {
            let error = Diagnostic::error(
                used,
                format!("`{name}` has no value until the script's Python code runs"),
            )
            .label(Span { end: span.start + 1, ..span }, "it is set here")
            .help("make it a plain constant or a `[params]` entry, or pass it as an argument");
            self.report(error)
        })
    }

    /// What an import statement binds to `name`.
    pub(super) fn import(
        &mut self,
        used: Span,
        name: &str,
        stmt: &'a AstStmt,
    ) -> Lowering<Value<'a>> {
        let (from, aliases) = match stmt {
            AstStmt::ImportFrom(it) => {
                (Some(it.module.as_ref().map_or("", |module| module.as_str())), &it.names)
            }
            AstStmt::Import(it) => (None, &it.names),
            _ => unreachable!("only imports come here"),
        };
        // `import numba.cuda` binds `numba`.
        let alias = aliases.iter().rfind(|alias| imported_name(alias) == name);
        let item =
            alias.filter(|alias| alias.asname.is_some()).map_or(name, |alias| alias.name.as_str());
        let module = from.unwrap_or(item);
        let Some(namespace) = Namespace::imported(module) else {
            return self.fail(
                used,
                format!("a kernel cannot use the module `{module}`"),
                names::missing(module)
                    .unwrap_or("it can use `math`, `cmath`, `numpy` and `numba.cuda`"),
            );
        };
        if from.is_some() {
            self.member(used, namespace, item)
        } else {
            Ok(Value::Namespace(namespace))
        }
    }

    fn member(&mut self, span: Span, namespace: Namespace, name: &str) -> Lowering<Value<'a>> {
        if namespace == Namespace::Cpu {
            return self.fail(
                span,
                format!("`cpu.{name}` can only be called"),
                format!("write `cpu.{name}(...)`"),
            );
        }
        let Some(value) = namespace.get(name) else {
            let error = Diagnostic::error(span, format!("`{name}` is not available in a kernel"));
            let otherwise = "write it as a helper function, or compute it beforehand and pass it as an argument";
            return Err(self.report(match names::missing(name) {
                Some(help) => error.help(help),
                None => error.suggest(name, namespace.names(), otherwise),
            }));
        };
        if (namespace, name) == (Namespace::Cuda, "laneid") {
            return self.call_builtin(span, name, Vec::new());
        }
        Ok(self.note_geometry(span, value))
    }

    pub(super) fn attribute(&mut self, attribute: &'a ast::ExprAttribute) -> Lowering<Value<'a>> {
        let owner = self.expr(&attribute.value)?;
        self.attribute_of(owner, attribute)
    }

    pub(super) fn attribute_of(
        &mut self,
        owner: Value<'a>,
        attribute: &'a ast::ExprAttribute,
    ) -> Lowering<Value<'a>> {
        let (span, name) = (self.at(&attribute.attr), attribute.attr.as_str());
        let lengths = || owner.shape().iter().map(|axis| axis.length.clone());
        let method = ARRAY_METHODS.iter().find(|(method, _)| *method == name);
        let axis = names::AXES.iter().position(|&axis| axis == name);
        Ok(match (&owner, name) {
            (Value::Namespace(namespace), _) => return self.member(span, *namespace, name),
            (Value::Axes(builtin), _) if let Some(axis) = axis => {
                self.note_geometry(self.at(attribute), names::axis_value(*builtin, axis))
            }
            (Value::Scalar(_) | Value::Complex(_), "real" | "imag") => {
                self.parts(span, owner)?[usize::from(name == "imag")].clone().into()
            }
            (Value::Scalar(_) | Value::Complex(_), "conjugate") => {
                Value::Method(Box::new([builtin::value(name), owner]))
            }
            (Value::Array(view), "real" | "imag") if view.is_complex => {
                Value::Array(view.part((name == "imag").into()))
            }
            (Value::Array(_), "real") => owner,
            (Value::Array(view), "dtype") if view.is_complex => Value::Intrinsic(
                Intrinsic::Complex(Some(self.module.arrays[view.array].dtype.widened())),
            ),
            (Value::DType(_) | Value::Intrinsic(Intrinsic::Complex(Some(_))), "type") => owner,
            (Value::Scalar(scalar), "dtype") => Value::DType(scalar.ty().dtype()),
            (Value::Array(view), "dtype") => Value::DType(self.module.arrays[view.array].dtype),
            (Value::Elementwise(it), "dtype") => Value::DType(it.element.ty().dtype()),
            (Value::Array(view), "T") => {
                let mut view = view.clone();
                view.axes.reverse();
                Value::Array(view)
            }
            (_, "shape") if owner.is_array() => {
                Value::Tuple(lengths().map(Value::Scalar).collect())
            }
            (_, "ndim") if owner.is_array() => Scalar::int(owner.shape().len() as i64).into(),
            (_, "size") if owner.is_array() => {
                let one = Expr::int(Ty::I64, 1);
                Scalar::weak(
                    lengths()
                        .fold(one, |size, length| self.offset(BinaryOp::Mul, size, length.expr)),
                )
                .into()
            }
            _ if let Some((_, intrinsic)) = method.filter(|_| owner.is_array()) => {
                Value::Method(Box::new([Value::Intrinsic(*intrinsic), owner]))
            }
            _ => {
                let known: Vec<&str> = match owner {
                    Value::Axes(_) => names::AXES.to_vec(),
                    _ if owner.is_array() => ["shape", "size", "ndim", "dtype", "T"]
                        .into_iter()
                        .chain(ARRAY_METHODS.map(|it| it.0))
                        .collect(),
                    _ => Vec::new(),
                };
                let otherwise = if matches!(owner, Value::Text(_)) {
                    super::print::F_STRING.to_owned()
                } else if known.is_empty() {
                    "remove the attribute".to_owned()
                } else {
                    format!("it has `{}`", known.join("`, `"))
                };
                let error = Diagnostic::error(
                    span,
                    format!("in a kernel, {} has no `{name}`", owner.describe()),
                );
                return Err(self.report(error.suggest(name, known, otherwise)));
            }
        })
    }
}

/// The part of `value` that assigning it to `target` gives to `name`.
fn unpacked<'a>(target: &Ast, value: &Value<'a>, name: &str) -> Option<Value<'a>> {
    match (target, value) {
        (Ast::Name(it), _) => (it.id == name).then(|| value.clone()),
        (_, Value::Tuple(values)) => {
            let targets = items(target).filter(|targets| targets.len() == values.len())?;
            targets
                .iter()
                .zip(values)
                .rev()
                .find_map(|(target, value)| unpacked(target, value, name))
        }
        _ => None,
    }
}

/// The parts of `_kiln_argument("name")` or `_kiln_unusable("a dict")`.
fn gathered(value: &Ast) -> Option<(&str, &str)> {
    let call = value.as_call_expr()?;
    let kind = call.func.as_name_expr()?.id.strip_prefix(GATHERED)?;
    Some((kind, call.arguments.args.first()?.as_string_literal_expr()?.value.to_str()))
}
