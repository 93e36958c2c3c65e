//! Statements, branches and `return`.

use ruff_python_ast::{self as ast, Expr as Ast, Stmt as AstStmt};

use super::flow::Binding;
use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::record::FaultKind;
use crate::ir::{Expr, Role, StmtKind};
use crate::lang::script::{bound_names, imported_name};
use crate::lang::value::{Closure, Value};

impl<'a> Lowerer<'a> {
    pub(super) fn body(&mut self, body: &'a [AstStmt]) {
        for stmt in body {
            if self.frame().flow.ended {
                break;
            }
            self.span = self.at(stmt);
            if self.step().and_then(|()| self.nested(self.span, |this| this.stmt(stmt))).is_err() {
                for name in bound_names(std::slice::from_ref(stmt)) {
                    self.set(name, Binding::Poisoned);
                }
            }
        }
    }

    /// The span from the start of a compound statement to the end of its header's expression.
    pub(super) fn header(&self, last: &Ast) -> Span {
        Span { end: self.at(last).end, ..self.span }
    }

    fn stmt(&mut self, stmt: &'a AstStmt) -> Lowering<()> {
        let span = self.span;
        match stmt {
            AstStmt::Assign(it) => self.assign(&it.targets, &it.value),
            AstStmt::AnnAssign(it) => match &it.value {
                Some(value) => self.assign(std::slice::from_ref(&it.target), value),
                None => Ok(()),
            },
            AstStmt::AugAssign(it) => self.update(it),
            AstStmt::Expr(it) if self.declare_spaces(&it.value)? => Ok(()),
            AstStmt::Expr(it) => self.expr(&it.value).map(drop),
            AstStmt::If(it) => self.branch(&it.test, &it.body, &it.elif_else_clauses),
            AstStmt::While(it) => self.while_loop(it),
            AstStmt::For(it) => self.for_loop(it),
            AstStmt::Break(_) => self.jump(StmtKind::Break),
            AstStmt::Continue(_) => self.jump(StmtKind::Continue),
            AstStmt::Return(it) => self.return_value(it.value.as_deref()),
            AstStmt::Assert(it) => self.assert(it),
            AstStmt::Raise(it) => self.raise(it),
            AstStmt::Pass(_) => Ok(()),
            AstStmt::FunctionDef(def) => {
                let parent = Some(self.frame().id);
                self.alias(
                    def.name.as_str(),
                    Value::Function(Closure { def, parent, is_builtin: false }),
                );
                Ok(())
            }
            AstStmt::Import(ast::StmtImport { names, .. })
            | AstStmt::ImportFrom(ast::StmtImportFrom { names, .. }) => {
                for name in names.iter().map(imported_name).filter(|&name| name != "*") {
                    let value = self.import(span, name, stmt)?;
                    self.alias(name, value);
                }
                Ok(())
            }
            _ => {
                let (keyword, help) = unsupported(stmt);
                let span = Span { end: span.start + keyword.len() as u32, ..span };
                self.fail(span, format!("a kernel cannot use `{keyword}`"), help)
            }
        }
    }

    fn branch(
        &mut self,
        test: &'a Ast,
        body: &'a [AstStmt],
        rest: &'a [ast::ElifElseClause],
    ) -> Lowering<()> {
        self.span = self.header(test);
        // With an error in the condition, the branches are still worth checking.
        let condition = self.condition(test).unwrap_or_else(|_| self.unknown_condition());
        let others = |this: &mut Self| match rest {
            [] => Ok(()),
            [ast::ElifElseClause { test: Some(test), body, .. }, ..] => {
                this.span = this.at(&rest[0]);
                this.nested(this.span, |this| this.branch(test, body, &rest[1..]))
            }
            [last, ..] => {
                this.body(&last.body);
                Ok(())
            }
        };
        self.fork(condition, body, others)
    }

    /// Lowers `body` where the condition holds, and `others` where it does not.
    pub(super) fn fork(
        &mut self,
        condition: Expr,
        body: &'a [AstStmt],
        others: impl FnOnce(&mut Self) -> Lowering<()>,
    ) -> Lowering<()> {
        match condition.as_bool() {
            Some(true) => self.body(body),
            Some(false) => others(self)?,
            None => {
                let before = self.frame().flow.clone();
                let (mut then, ()) = self.capture_branch(|this| this.body(body));
                let after_then = std::mem::replace(&mut self.frame().flow, before);
                let (mut otherwise, outcome) = self.capture_branch(others);
                let after_otherwise = std::mem::take(&mut self.frame().flow);
                let merged =
                    self.merge([(&mut then, after_then), (&mut otherwise, after_otherwise)]);
                self.emit(StmtKind::If { condition, then, otherwise });
                outcome.and(merged)?;
            }
        }
        Ok(())
    }

    /// Stands in for a condition that had an error.
    pub(super) fn unknown_condition(&mut self) -> Expr {
        let var = self.module.add_temporary("unknown", crate::ir::Ty::Bool);
        self.module.read(var)
    }

    fn assert(&mut self, assert: &'a ast::StmtAssert) -> Lowering<()> {
        let ok = self.condition(&assert.test)?;
        let message = match assert.msg.as_deref() {
            None => None,
            Some(Ast::StringLiteral(text)) => Some(text.value.to_str().to_owned()),
            Some(other) => {
                return self.fail(
                    self.at(other),
                    "an assertion's message must be a plain string",
                    "use `print` to show values",
                );
            }
        };
        self.check(self.at(&*assert.test), ok, FaultKind::Assertion { message }, &[]);
        Ok(())
    }

    fn raise(&mut self, raise: &'a ast::StmtRaise) -> Lowering<()> {
        let (class, arguments) = match raise.exc.as_deref() {
            Some(Ast::Call(call)) if call.arguments.keywords.is_empty() => {
                (call.func.as_name_expr(), &call.arguments.args[..])
            }
            other => (other.and_then(Ast::as_name_expr), &[][..]),
        };
        let arguments = self.in_order(arguments)?;
        let text = match (class.map(|it| &it.id), &arguments[..], &raise.cause) {
            (Some(class), [], None) => format!("{class}: the kernel raised it"),
            (Some(class), [Value::Text(text)], None) => format!("{class}: {text}"),
            _ => {
                return self.fail(
                    self.span,
                    "a kernel can raise only a named exception, with a plain string or nothing",
                    "write `raise ValueError(\"why\")`, and `print` any values just before",
                );
            }
        };
        self.check(self.span, Expr::bool(false), FaultKind::Raised { text }, &[]);
        // Without checks it is dropped, as an `assert` is, and the thread goes on.
        self.frame().flow.ended = self.checked;
        Ok(())
    }

    fn return_value(&mut self, value: Option<&'a Ast>) -> Lowering<()> {
        let span = value.map_or(self.span, |value| self.at(value));
        let value = value.map_or(Ok(Value::None), |value| self.expr(value));
        self.frame().flow.ended = true;
        self.emit(StmtKind::Return(None));
        if self.frame().is_kernel {
            return self.note_returned(span, &value?);
        }
        self.frame().returns.push((span, value?));
        Ok(())
    }

    fn note_returned(&mut self, span: Span, value: &Value<'a>) -> Lowering<()> {
        match value {
            Value::None => Ok(()),
            Value::Tuple(items) => items.iter().try_for_each(|item| self.note_returned(span, item)),
            Value::Array(view)
                if matches!(self.module.arrays[view.array].role, Role::Argument(_)) =>
            {
                self.returned.push(view.clone());
                self.require_one_array(span, view, "return it")
            }
            _ => {
                let help = "store the result in an array argument, and return that; for a total, pass an array of one element and use `atomic_add`";
                self.fail(span, "a kernel can return only its array arguments", help)
            }
        }
    }
}

fn unsupported(stmt: &AstStmt) -> (&'static str, &'static str) {
    match stmt {
        AstStmt::Try(_) => ("try", "test the condition with `if` first"),
        AstStmt::Match(_) => ("match", "use `if` and `elif`"),
        AstStmt::Global(_) => (
            "global",
            "a kernel can read top-level constants without it; store results in an array",
        ),
        AstStmt::Nonlocal(_) => ("nonlocal", "return the new value from the helper"),
        AstStmt::Delete(_) => ("del", "remove this line"),
        AstStmt::With(_) => ("with", "move this out of the kernel"),
        AstStmt::ClassDef(_) => ("class", "use tuples, or one array for each field"),
        _ => ("type", "move this out of the kernel"),
    }
}
