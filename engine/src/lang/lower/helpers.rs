//! Specialises the script's functions.
//!
//! A helper is lowered afresh for its arguments. One that only computes a number from NumPy
//! numbers stays a function, for the reader. Any other is written out where it is called, so that
//! it can use arrays, barriers and checks, and so that range analysis sees through it.

use ruff_python_ast as ast;

use super::calls::parameter_names;
use super::{Level, Lowerer, Lowering, Reported};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::passes::remove_returns;
use crate::ir::{Block, Expr, ExprKind, Function, Origin, Stmt, StmtKind, Ty, VarId};
use crate::lang::promote::Type;

use crate::lang::value::{Closure, Scalar, Value};

impl<'a> Lowerer<'a> {
    pub(super) fn instantiate(
        &mut self,
        span: Span,
        closure: Closure<'a>,
        values: Vec<Value<'a>>,
    ) -> Lowering<Value<'a>> {
        let (def, names) = (closure.def, parameter_names(closure.def));
        let typed = |value: &Value<'a>| {
            if let Value::Scalar(it @ Scalar { weak: false, .. }) = value {
                Some(it.clone())
            } else {
                None
            }
        };
        let numbers = values
            .iter()
            .map(typed)
            .collect::<Option<Vec<_>>>()
            .filter(|_| closure.parent.is_none());
        let Some(numbers) = numbers.filter(|numbers| {
            self.in_library || numbers.iter().any(|it| self.known(&it.expr).is_none())
        }) else {
            let values = names
                .iter()
                .zip(values)
                .map(|(name, value)| self.materialise(span, name, value))
                .collect::<Lowering<Vec<_>>>()?;
            let (body, returns) = self.in_frame(span, closure, false, |this| {
                for (name, mut value) in names.into_iter().zip(values) {
                    let is_simple = value
                        .leaves()
                        .iter()
                        .all(|leaf| leaf.expr.size() <= 2 && !leaf.expr.has_load());
                    if is_simple { this.alias(name, value) } else { this.bind(name, value) }
                }
            })?;
            return self.write_out(def, body, returns);
        };
        let key =
            (std::ptr::from_ref(def), numbers.iter().map(Scalar::type_of).collect::<Vec<_>>());
        let arguments: Vec<Expr> = numbers.into_iter().map(|number| number.expr).collect();
        if !self.functions.contains_key(&key) {
            let (first_var, mut params) = (self.module.vars.len(), Vec::new());
            let (mut body, returns) = self.in_frame(span, closure, false, |this| {
                for (name, argument) in names.into_iter().zip(&arguments) {
                    let var = this.variable(name, &Value::None, 0, argument.ty);
                    params.push(var);
                    this.alias(name, Scalar::strong(Expr::var(var, argument.ty)).into());
                }
            })?;
            let Some((mut body, result)) = self.as_function_body(&body, &returns, first_var) else {
                let bindings = params
                    .into_iter()
                    .zip(arguments)
                    .map(|(param, argument)| Stmt::assign(self.span, param, argument));
                body.splice(0..0, bindings);
                return self.write_out(def, body, returns);
            };
            let defined = if closure.is_builtin { Span::NONE } else { self.at(&def.name) };
            let comment =
                |line: &str| Stmt::new(defined, StmtKind::Comment(line.trim().to_owned()));
            body.splice(
                0..0,
                docstring(def).lines().take_while(|line| !line.trim().is_empty()).map(comment),
            );
            let function = Function {
                name: def.name.to_string(),
                span: defined,
                params,
                result: result.ty,
                body,
            };
            self.functions.insert(key.clone(), (self.module.functions.add(function), result.weak));
        }
        let (id, weak) = self.functions[&key];
        Ok(Scalar {
            expr: Expr {
                ty: self.module.functions[id].result,
                kind: ExprKind::Call(id, arguments),
            },
            weak,
        }
        .into())
    }

    /// A helper's body as that of a [`Function`], with its result's type, if it can be one.
    fn as_function_body(
        &mut self,
        body: &Block,
        returns: &[(Span, Value<'a>)],
        first_var: usize,
    ) -> Option<(Block, Type)> {
        let scalar = |(_, value): &(Span, Value<'a>)| {
            if let Value::Scalar(it) = value { Some(it.clone()) } else { None }
        };
        let results: Vec<Scalar> = returns.iter().map(scalar).collect::<Option<_>>()?;
        let result = self.meet(&results);
        // A result that its types alone decide is worth more as a constant.
        let is_constant =
            matches!(&results[..], [only] if only.expr.as_literal().is_some()) && !self.in_library;
        if results.is_empty()
            || is_constant
            || result.weak && result.ty.is_wide() && !self.is_numba()
        {
            return None;
        }
        let (mut body, mut results, reported) =
            (body.clone(), results.into_iter(), self.diagnostics.len());
        let outcome = self.replace_returns(&mut body, &mut |this| {
            let value = this.convert(this.span, results.next().ok_or(Reported)?, result.ty)?;
            this.emit(StmtKind::Return(Some(value)));
            Ok(())
        });
        self.diagnostics.truncate(reported);
        let foreign = |expr: &Expr| match expr.kind {
            ExprKind::Load(_) | ExprKind::Builtin(..) => true,
            ExprKind::Var(var) => var.index() < first_var,
            ExprKind::Constant(id) => !matches!(self.module.constants[id].origin, Origin::Fixed(_)),
            _ => false,
        };
        let has_effect = |stmt: &Stmt| {
            use StmtKind::{Assign, Break, Comment, Continue, If, Loop, Return};
            let mut found = !matches!(
                stmt.kind,
                Assign(..) | If { .. } | Loop { .. } | Break | Continue | Return(_) | Comment(_)
            );
            // A loop that may never end must be able to fault.
            found |= matches!(stmt.kind, Loop { counter: None, .. }) && !self.in_library;
            stmt.each_expr(|expr| found |= expr.any(&foreign));
            found
        };
        (outcome.is_ok() && !body.iter().any(|stmt| stmt.any(&has_effect)))
            .then_some((body, result))
    }

    /// Replaces each of a helper's `Return`s, in order, with what `replace` writes.
    fn replace_returns(
        &mut self,
        block: &mut Block,
        replace: &mut impl FnMut(&mut Self) -> Lowering<()>,
    ) -> Lowering<()> {
        for mut stmt in std::mem::take(block) {
            if let StmtKind::Return(_) = stmt.kind {
                let (replacement, outcome) = self.capture(|this| {
                    this.span = stmt.span;
                    replace(this)
                });
                block.extend(replacement);
                outcome?;
                continue;
            }
            if !matches!(stmt.kind, StmtKind::Launch { .. }) {
                stmt.blocks_mut().try_for_each(|inner| self.replace_returns(inner, replace))?;
            }
            block.push(stmt);
        }
        Ok(())
    }

    /// Writes a helper's body where it is called, and gives its result.
    fn write_out(
        &mut self,
        def: &'a ast::StmtFunctionDef,
        mut body: Block,
        mut returns: Vec<(Span, Value<'a>)>,
    ) -> Lowering<Value<'a>> {
        let result = if returns.len() == 1
            && body.last().is_some_and(|last| matches!(last.kind, StmtKind::Return(_)))
        {
            let span = body.pop().map_or(self.span, |last| last.span);
            let mut result = returns.remove(0).1;
            if self.level == Level::Host {
                body.push(Stmt::new(span, StmtKind::Comment("return".into())));
            }
            // Helpers that call helpers must not build one ever deeper expression.
            for leaf in result.leaves().into_iter().filter(|leaf| leaf.expr.size() > 24) {
                let var = self.module.add_var(format!("{}_result", def.name), leaf.ty());
                body.push(Stmt::assign(
                    span,
                    var,
                    std::mem::replace(&mut leaf.expr, self.module.read(var)),
                ));
            }
            result
        } else {
            self.gather_returns(def, &mut body, returns)?
        };
        let is_long = body.iter().any(|stmt| {
            matches!(stmt.kind, StmtKind::Loop { .. } | StmtKind::Barrier | StmtKind::Converge)
        });
        if is_long && self.level != Level::Host {
            self.emit(StmtKind::Comment(format!("{}(), written out", def.name)));
        }
        self.block.extend(body);
        Ok(result)
    }

    /// Makes every `return` assign to the same variables and go to the end of the body.
    fn gather_returns(
        &mut self,
        def: &'a ast::StmtFunctionDef,
        body: &mut Block,
        mut returns: Vec<(Span, Value<'a>)>,
    ) -> Lowering<Value<'a>> {
        self.make_alike(returns.iter_mut().map(|(_, value)| value));
        let Some((first_span, first)) = returns.first().cloned() else { return Ok(Value::None) };
        if let Some((span, other)) = returns.iter().find(|(_, other)| !other.is_like(&first)) {
            let (message, help) = match other {
                Value::None => (
                    format!("`{}` can end without returning a value", def.name),
                    "add a `return` for the remaining case",
                ),
                _ => (
                    format!("this returns {}, unlike another `return`", other.describe()),
                    "return the same kind of value from each",
                ),
            };
            let error = Diagnostic::error(*span, message)
                .label(first_span, format!("this returns {}", first.describe()));
            return Err(self.report(error.help(help)));
        }
        let paths: Vec<Vec<Scalar>> =
            returns.into_iter().map(|(_, value)| value.into_leaves()).collect();
        let results: Vec<(VarId, bool)> = (0..paths[0].len())
            .map(|at| {
                let joined =
                    self.meet(&paths.iter().map(|path| path[at].clone()).collect::<Vec<_>>());
                (self.module.add_var(format!("{}_result", def.name), joined.ty), joined.weak)
            })
            .collect();
        let mut paths = paths.into_iter();
        self.replace_returns(body, &mut |this| {
            for (&(var, _), leaf) in results.iter().zip(paths.next().unwrap_or_default()) {
                let value = this.convert(this.span, leaf, this.module.vars[var].ty)?;
                this.emit(StmtKind::Assign(var, value));
            }
            this.emit(StmtKind::Return(None));
            Ok(())
        })?;
        let running = self.module.add_var(format!("in_{}", def.name), Ty::Bool);
        // Every path sets the results, but once flags steer it no analysis can tell.
        let zeros = results
            .iter()
            .map(|&(var, _)| Stmt::assign(self.span, var, Expr::int(self.module.vars[var].ty, 0)));
        *body = zeros.chain(remove_returns(std::mem::take(body), running, self.span)).collect();
        Ok(first.with_leaves(
            results.into_iter().map(|(var, weak)| Scalar { expr: self.module.read(var), weak }),
        ))
    }
}

fn docstring(def: &ast::StmtFunctionDef) -> &str {
    let first =
        def.body.first().and_then(|stmt| stmt.as_expr_stmt()?.value.as_string_literal_expr());
    first.map_or("", |text| text.value.to_str().trim())
}
