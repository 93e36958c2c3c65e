//! Comparisons, `and`, `or` and choices, which evaluate only what they need.

use ruff_python_ast::{BoolOp, CmpOp, Expr as Ast};

use super::{Lowerer, Lowering};
use crate::diagnostic::Span;
use crate::ir::{Block, CompareOp, Expr, Literal, Stmt, StmtKind, Ty};
use crate::lang::value::{Scalar, Value};

/// A value, and the statements that must run first.
pub(super) type Arm<T> = (Block, T);

impl<'a> Lowerer<'a> {
    /// Evaluates an expression of which only the truth matters.
    pub(super) fn test(&mut self, expr: &'a Ast) -> Lowering<Value<'a>> {
        let span = self.at(expr);
        match expr {
            Ast::BoolOp(it) => self.nested(span, |this| this.logic(span, it.op, &it.values, true)),
            _ => {
                let value = self.expr(expr)?;
                self.map(span, vec![value], |this, mut it| {
                    Ok(Scalar::weak(this.truth(it.remove(0))))
                })
            }
        }
    }

    pub(super) fn condition(&mut self, expr: &'a Ast) -> Lowering<Expr> {
        let test = self.test(expr)?;
        let decided = self.decided(&test);
        let test = self.scalar(self.at(expr), test)?;
        Ok(decided.map_or(test.expr, Expr::bool))
    }

    /// The truth of a value, if the script's text alone decides it.
    pub(super) fn decided(&self, value: &Value<'a>) -> Option<bool> {
        let Value::Scalar(scalar) = value else { return None };
        self.fixed(&scalar.expr).map(Literal::is_true)
    }

    pub(super) fn arm(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Lowering<Value<'a>>,
    ) -> Lowering<Arm<Value<'a>>> {
        let (block, value) = self.capture_branch(lower);
        Ok((block, value?))
    }

    /// `and` or `or`. They give one of their operands, unless only `truth` is wanted.
    pub(super) fn logic(
        &mut self,
        span: Span,
        op: BoolOp,
        operands: &'a [Ast],
        truth: bool,
    ) -> Lowering<Value<'a>> {
        let operand = |this: &mut Self, expr| if truth { this.test(expr) } else { this.expr(expr) };
        let mut result = operand(self, &operands[0])?;
        for next in &operands[1..] {
            result = match self.decided(&result) {
                Some(holds) if holds == (op == BoolOp::Or) => break,
                Some(_) => operand(self, next)?,
                None => {
                    let right = self.arm(|this| operand(this, next))?;
                    self.short_circuit(span, op, result, right)?
                }
            };
        }
        Ok(result)
    }

    fn short_circuit(
        &mut self,
        span: Span,
        op: BoolOp,
        mut left: Value<'a>,
        right: Arm<Value<'a>>,
    ) -> Lowering<Value<'a>> {
        let kept = match &mut left {
            Value::Scalar(scalar) if scalar.ty() == Ty::Bool => {
                // A long chain is broken up, so that it nests no deeper than other expressions.
                if scalar.expr.size() > 200 {
                    *scalar = self.reusable_scalar("holds", scalar.clone());
                }
                Scalar { expr: Expr::bool(op == BoolOp::Or), weak: scalar.weak }.into()
            }
            Value::Scalar(scalar) => {
                *scalar = self.reusable_scalar("value", scalar.clone());
                left.clone()
            }
            _ => left.clone(),
        };
        match op {
            BoolOp::And => self.choose(span, left, right, (Vec::new(), kept)),
            BoolOp::Or => self.choose(span, left, (Vec::new(), kept), right),
        }
    }

    /// A chain such as `a < b <= c`, which stops at the first comparison that fails.
    pub(super) fn comparisons(
        &mut self,
        span: Span,
        left: Value<'a>,
        ops: &[CmpOp],
        rest: &'a [Ast],
    ) -> Lowering<Value<'a>> {
        let mut left = [left];
        let mut right = self.after(&mut left, |this| this.expr(&rest[0]))?;
        let [left] = left;
        if rest.len() == 1 {
            return self.comparison(span, ops[0], left, right);
        }
        for leaf in right.leaves() {
            leaf.expr = self.reusable("middle", leaf.expr.take());
        }
        let first = self.comparison(span, ops[0], left, right.clone())?;
        let others = self.arm(|this| {
            this.nested(span, |this| this.comparisons(span, right, &ops[1..], &rest[1..]))
        })?;
        self.short_circuit(span, BoolOp::And, first, others)
    }

    fn comparison(
        &mut self,
        span: Span,
        op: CmpOp,
        left: Value<'a>,
        right: Value<'a>,
    ) -> Lowering<Value<'a>> {
        let is_static =
            |value: &Value<'a>| matches!(value, Value::None | Value::DType(_) | Value::Text(_));
        let op = match op {
            CmpOp::Eq | CmpOp::Is | CmpOp::NotEq | CmpOp::IsNot
                if is_static(&left) || is_static(&right) =>
            {
                return Ok(Scalar::weak(Expr::bool(
                    (left == right) == matches!(op, CmpOp::Eq | CmpOp::Is),
                ))
                .into());
            }
            CmpOp::Eq | CmpOp::NotEq if left.is_complex() || right.is_complex() => {
                let equal = self.call_builtin(span, "complex_equal", vec![left, right])?;
                let equal = self.scalar(span, equal)?.expr;
                return Ok(
                    Scalar::weak(if op == CmpOp::Eq { equal } else { equal.negated() }).into()
                );
            }
            CmpOp::Is | CmpOp::IsNot => {
                let same = self.identical(span, left, right)?;
                return Ok(Scalar::weak(if op == CmpOp::Is { same } else { same.negated() }).into());
            }
            CmpOp::In | CmpOp::NotIn => {
                let Value::Tuple(choices) = right else {
                    return self.fail(
                        span,
                        format!("`in` cannot search {}", right.describe()),
                        "give it a tuple, or write a loop",
                    );
                };
                return self.map(span, [vec![left], choices].concat(), |this, mut choices| {
                    let wanted = this.reusable_scalar("value", choices.remove(0));
                    let found = choices.into_iter().fold(Expr::bool(false), |found, choice| {
                        let equal = this.compare(CompareOp::Eq, wanted.clone(), choice).expr;
                        if found.size() > 200 { this.temporary("found", found) } else { found }
                            .or(equal)
                    });
                    Ok(Scalar::weak(if op == CmpOp::In { found } else { found.negated() }))
                });
            }
            CmpOp::Eq => CompareOp::Eq,
            CmpOp::NotEq => CompareOp::Ne,
            CmpOp::Lt => CompareOp::Lt,
            CmpOp::LtE => CompareOp::Le,
            CmpOp::Gt => CompareOp::Gt,
            CmpOp::GtE => CompareOp::Ge,
        };
        self.map(span, vec![left, right], |this, mut it| {
            Ok(this.compare(op, it.remove(0), it.remove(0)))
        })
    }

    /// `is`, where one side is a bool.
    fn identical(&mut self, span: Span, left: Value<'a>, right: Value<'a>) -> Lowering<Expr> {
        let bools = [&left, &right].map(|value| match value {
            Value::Scalar(scalar) if scalar.ty() == Ty::Bool => Some(scalar.clone()),
            _ => None,
        });
        match bools {
            [Some(left), Some(right)] if self.is_numba() || left.weak && right.weak => {
                Ok(self.compare(CompareOp::Eq, left, right).expr)
            }
            // Python would say no whatever its value, which is never what was meant.
            [Some(_), Some(_)] => self.fail(
                span,
                "one of these is NumPy's bool, which `is` never finds to be `True` or `False`",
                "use `==`, or convert it with `bool(...)`",
            ),
            [None, None] => {
                self.fail(span, "`is` compares only bools, types and `None`", "use `==` or `!=`")
            }
            _ => Ok(Expr::bool(false)),
        }
    }

    /// One of two values, of which only the chosen one is evaluated.
    pub(super) fn choose(
        &mut self,
        span: Span,
        test: Value<'a>,
        yes: Arm<Value<'a>>,
        no: Arm<Value<'a>>,
    ) -> Lowering<Value<'a>> {
        let ((yes_block, mut yes), (no_block, mut no)) = (yes, no);
        if !test.is_array() {
            self.make_alike([&mut yes, &mut no]);
        }
        if test.is_array() || (yes.is_array() || no.is_array()) && !yes.is_like(&no) {
            let shape = self.broadcast(span, [&test, &yes, &no])?;
            // What the arms computed for the whole array is computed once, whichever is chosen.
            let (mut yes_block, mut no_block) = (yes_block, no_block);
            if test.is_array() {
                self.block.append(&mut yes_block);
                self.block.append(&mut no_block);
            }
            return self.elementwise(shape, |this, indices| {
                let test = this.element(span, &test, indices)?;
                let test = this.truth(test);
                let [yes, no] = [(yes_block, &yes), (no_block, &no)].map(|(mut block, value)| {
                    let (setup, element) =
                        this.capture_branch(|this| this.element(span, value, indices));
                    block.extend(setup);
                    element.map(|element| (block, element))
                });
                this.choose_scalar(span, test, yes?, no?)
            });
        }
        let test = self.scalar(span, test)?;
        let mut test = self.truth(test);
        if !yes.is_like(&no) {
            let message = format!("this is either {} or {}", yes.describe(), no.describe());
            return self.fail(
                span,
                message,
                "both choices must be numbers, or tuples of the same length",
            );
        }
        if let (Value::Scalar(yes), Value::Scalar(no)) = (&yes, &no) {
            return Ok(self
                .choose_scalar(span, test, (yes_block, yes.clone()), (no_block, no.clone()))?
                .into());
        }
        test = self.temporary("choice", test);
        self.emit(StmtKind::If { condition: test.clone(), then: yes_block, otherwise: no_block });
        let pairs = yes.clone().into_leaves().into_iter().zip(no.into_leaves());
        let leaves =
            pairs.map(
                |(yes, no)| {
                    if yes == no { Ok(yes) } else { self.select(span, test.clone(), yes, no) }
                },
            );
        Ok(yes.with_leaves(leaves.collect::<Lowering<Vec<_>>>()?))
    }

    pub(super) fn choose_scalar(
        &mut self,
        span: Span,
        condition: Expr,
        yes: Arm<Scalar>,
        no: Arm<Scalar>,
    ) -> Lowering<Scalar> {
        let result = self.meet(&[yes.1.clone(), no.1.clone()]);
        let [yes, no] = [yes, no].map(|(mut block, value)| {
            let (checks, value) = self.capture(|this| this.convert(span, value, result.ty));
            block.extend(checks);
            value.map(|value| (block, value))
        });
        let ((mut then, yes), (mut otherwise, no)) = (yes?, no?);
        if then.is_empty() && otherwise.is_empty() {
            return Ok(Scalar {
                expr: self.fold(Expr::select(condition, yes, no)),
                weak: result.weak,
            });
        }
        let var = self
            .module
            .add_temporary(if result.ty == Ty::Bool { "holds" } else { "chosen" }, result.ty);
        then.push(Stmt::assign(self.span, var, yes));
        otherwise.push(Stmt::assign(self.span, var, no));
        self.emit(StmtKind::If { condition, then, otherwise });
        Ok(Scalar { expr: self.module.read(var), weak: result.weak })
    }
}
