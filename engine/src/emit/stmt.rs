//! Statements, which all three languages write alike.

use super::declarations::Declaration;
use super::dialect::VariableKind;
use super::expr::{Text, compound_symbol};
use super::printer::Printer;
use crate::ir::analysis::{DRIVER_NODES, unrolled_rounds};
use crate::ir::record::FaultKind;
use crate::ir::{
    AtomicOp, BinaryOp, Counter, Expr, ExprKind, Literal, Role, Stmt, StmtKind, Ty, VarId,
};

impl Printer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        for (at, stmt) in block.iter().enumerate() {
            self.span = stmt.span;
            let mut declared_here = None;
            for declaration in self.declarations.take(stmt) {
                if stmt.assigned() == Some(declaration.var) && !declaration.needs_zero {
                    declared_here = Some(declaration);
                } else {
                    let ty = self.module.vars[declaration.var].ty;
                    let zero = declaration
                        .needs_zero
                        .then(|| self.dialect.literal(Literal::int(ty, 0)).to_string());
                    let line =
                        self.declare(declaration.var, zero.as_deref(), VariableKind::Mutable);
                    self.line(format!("{line};"));
                }
            }
            if self.dialect.asks_to_unroll(self.in_barrier_loop)
                && unrolled_rounds(self.module, self.geometry, &block[..=at], DRIVER_NODES)
                    .is_some()
            {
                self.line("#pragma unroll");
            }
            self.stmt(stmt, declared_here);
        }
    }

    fn declare(&mut self, var: VarId, value: Option<&str>, kind: VariableKind) -> String {
        let name = self.name_var(var);
        self.dialect.variable(&name, self.module.vars[var].ty, value, kind)
    }

    fn assign(&mut self, var: VarId, value: String, declaration: Option<Declaration>) {
        let line = match declaration {
            Some(Declaration { assignments: 1, .. }) => {
                self.declare(var, Some(&value), VariableKind::AssignedOnce)
            }
            Some(_) => self.declare(var, Some(&value), VariableKind::Mutable),
            None => format!("{} = {value}", self.vars[&var]),
        };
        self.line(format!("{line};"));
    }

    /// `target += rest`, if `value` is `target + rest`.
    fn compound(&self, target: &Expr, value: &Expr) -> Option<String> {
        let ExprKind::Binary(op, operands) = &value.kind else { return None };
        let symbol = compound_symbol(*op).filter(|_| operands[0] == *target)?;
        let [left, right] = operands.each_ref().map(|operand| self.expr(operand));
        self.dialect
            .binary(*op, value.ty, [&left, &right])
            .is_none()
            .then(|| format!("{left} {symbol}= {right};"))
    }

    fn stmt(&mut self, stmt: &Stmt, declaration: Option<Declaration>) {
        let dialect = self.dialect;
        match &stmt.kind {
            StmtKind::Assign(var, value) => match self.compound(&self.module.read(*var), value) {
                Some(line) => self.line(line),
                None => self.assign(*var, self.expr(value).to_string(), declaration),
            },
            StmtKind::Store(place, value) => {
                let element = self.element(place);
                let is_plain = dialect.load(&element).to_string() == element.text;
                let compound =
                    self.compound(&Expr::load(place.clone(), value.ty), value).filter(|_| is_plain);
                self.line(
                    compound.unwrap_or_else(|| dialect.store(&element, self.expr(value)) + ";"),
                );
            }
            StmtKind::Atomic { op, place, value, old } => {
                let expected = if let AtomicOp::CompareExchange(expected) = op {
                    Some(expected)
                } else {
                    None
                };
                let operands =
                    expected.into_iter().chain([value]).map(|operand| self.expr(operand)).collect();
                let place = self.element(place);
                let fence = self.takes_locks.then(|| dialect.fence());
                fence.iter().for_each(|fence| self.line(fence));
                let call = dialect.atomic(self, &place, op, operands, old.is_some());
                match old {
                    Some(old) => self.assign(*old, call.to_string(), declaration),
                    None if call.to_string().is_empty() => {}
                    None => self.line(format!("{call};")),
                }
                fence.iter().for_each(|fence| self.line(fence));
            }
            StmtKind::If { .. } => self.branch(stmt, ""),
            StmtKind::Loop { counter, condition, body } => {
                let outer = self.in_barrier_loop;
                self.in_barrier_loop |= stmt.synchronises();
                self.repeat(counter.as_ref(), condition, body);
                self.in_barrier_loop = outer;
            }
            StmtKind::Break => self.line("break;"),
            StmtKind::Continue => self.line("continue;"),
            StmtKind::Return(None) => self.line("return;"),
            StmtKind::Return(Some(value)) => self.line(format!("return {};", self.expr(value))),
            StmtKind::Barrier => dialect
                .barrier(self.barriers_order_global_memory)
                .iter()
                .for_each(|&line| self.line(line)),
            StmtKind::Fence => self.line(dialect.fence()),
            StmtKind::Vote { result, condition } => {
                self.assign(*result, dialect.vote(self.expr(condition)), declaration);
            }
            StmtKind::Fault { fault, values } => {
                let record =
                    self.module.array_for(Role::Fault).map_or("", |record| &self.arrays[&record]);
                let call = dialect.fault(
                    record,
                    fault.index() + 1,
                    values.each_ref().map(|value| (self.expr(value), value.ty)),
                );
                self.line(format!("{call};  // {}", summary(&self.module.faults[*fault].kind)));
            }
            StmtKind::Comment(text) => {
                // A backslash, or the trigraph for one, would make the next line part of the comment.
                let is_unsafe = |letter: char| !matches!(letter, ' '..='~') || letter == '\\';
                self.line(format!("// {}", text.replace(is_unsafe, "_").replace("??", "?")));
            }
            StmtKind::Check { .. }
            | StmtKind::Converge
            | StmtKind::Print { .. }
            | StmtKind::Python { .. }
            | StmtKind::Host { .. }
            | StmtKind::Launch { .. } => {
                unreachable!("passes replace these before printing")
            }
        }
    }

    /// An `if`, with any `else if` that follows. `lead` is what closes the branch before it.
    fn branch(&mut self, stmt: &Stmt, lead: &str) {
        let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return };
        self.span = stmt.span;
        self.open(format!("{lead}if ({})", self.expr(condition)));
        self.block(then);
        self.span = stmt.span;
        match &otherwise[..] {
            [] => self.close(),
            [next @ Stmt { kind: StmtKind::If { .. }, .. }] if !self.declarations.has(next) => {
                self.leave();
                self.branch(next, "} else ");
            }
            _ => {
                self.leave();
                self.open("} else");
                self.block(otherwise);
                self.span = stmt.span;
                self.close();
            }
        }
    }

    fn repeat(&mut self, counter: Option<&Counter>, condition: &Expr, body: &[Stmt]) {
        let span = self.span;
        self.namer.open_scope();
        let header = match counter {
            Some(Counter { var, start, step }) => {
                let first =
                    self.declare(*var, Some(&self.expr(start).to_string()), VariableKind::Mutable);
                let name = &self.vars[var];
                let operands = [&Text::atom(name), &self.expr(step)];
                let next = match step.as_literal().and_then(Literal::as_int) {
                    _ if let Some(sum) = self.dialect.binary(BinaryOp::Add, step.ty, operands) => {
                        format!("{name} = {sum}")
                    }
                    Some(1) if step.ty == Ty::I32 => format!("{name}++"),
                    Some(-1) if step.ty == Ty::I32 => format!("{name}--"),
                    Some(down) if down < 0 && -down <= step.ty.bounds().1 => {
                        format!("{name} -= {}", self.expr(&Expr::int(step.ty, -down)))
                    }
                    _ => format!("{name} += {}", self.expr(step)),
                };
                format!("for ({first}; {}; {next})", self.expr(condition))
            }
            None => format!("while ({})", self.expr(condition)),
        };
        self.open(header);
        self.block(body);
        self.span = span;
        self.close();
        self.namer.close_scope();
    }
}

fn summary(kind: &FaultKind) -> &'static str {
    match kind {
        FaultKind::Index { .. } => "index out of range",
        FaultKind::ZeroDivision => "division by zero",
        FaultKind::Assertion { .. } => "assertion failed",
        FaultKind::Raised { .. } => "exception raised",
        FaultKind::Overflow { .. } => "integer too large",
        FaultKind::NegativePower => "negative power",
        FaultKind::RangeOverflow => "counter too large",
        FaultKind::ZeroStep => "step of zero",
        FaultKind::Lengths => "lengths differ",
        FaultKind::EmptySequence => "no elements",
        FaultKind::Unassigned { .. } => "read before assignment",
        FaultKind::SkippedBarrier => "skipped a barrier",
        FaultKind::LoopBudget => "loop ran too long",
        FaultKind::LoopCutShort => "loop cut short",
    }
}
