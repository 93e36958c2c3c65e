//! Carries range analysis through a body, and simplifies with what it finds: checks that cannot
//! fail go, and Python's operators become the machine's where the two agree.

use super::narrow::{narrow_operation, plain_operation};
use crate::ir::analysis::{Interval, Path, Ranges, assigned_vars, exposed_reads};
use crate::ir::{
    BinaryOp, Block, Counter, Expr, ExprKind, Geometry, Module, Stmt, StmtKind, Ty, VarId,
    walk_block,
};

/// No thread lives to go round a loop this often.
const MOST_ROUNDS: i128 = 1 << 52;

/// What to do besides dropping checks and choosing the machine's operators.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Plain,
    /// 64-bit operations on values that fit become 32-bit ones.
    Narrow,
    /// A comparison whose operands vary, but whose outcome does not, becomes that outcome.
    SettleGuards,
}

/// Gives the bounds of all that each variable is assigned.
pub fn simplify(
    module: &Module,
    geometry: Geometry,
    params: &[VarId],
    body: &mut Block,
    goal: Goal,
) -> Vec<Option<Interval>> {
    let (ranges, extents) = (Ranges::new(module, geometry), vec![None; module.vars.len()]);
    let mut walker = Walker { ranges, extents, jumps: Vec::new(), rewriting: true, goal };
    params.iter().for_each(|&param| walker.assign(param, Interval::of(module.vars[param].ty)));
    walker.block(body);
    walker.extents
}

/// The paths that leave a loop's body early, relative to `mark`.
#[derive(Default)]
struct Jumps {
    mark: usize,
    breaks: Vec<Path>,
    continues: Vec<Path>,
}

struct Walker<'a> {
    ranges: Ranges<'a>,
    extents: Vec<Option<Interval>>,
    jumps: Vec<Jumps>,
    /// False while a loop's bounds are still being sought.
    rewriting: bool,
    goal: Goal,
}

impl Walker<'_> {
    fn widen_extent(&mut self, var: VarId, bounds: Interval) {
        if self.rewriting {
            let extent = &mut self.extents[var.index()];
            *extent = Some(extent.map_or(bounds, |extent| extent.union(bounds)));
        }
    }

    fn assign(&mut self, var: VarId, bounds: Interval) {
        self.widen_extent(var, bounds);
        self.ranges.assign(var, bounds);
    }

    /// Follows one path, then comes back.
    fn explore(&mut self, follow: impl FnOnce(&mut Self)) -> Path {
        let saved = self.ranges.save();
        follow(self);
        let path = self.ranges.path_since(saved.0);
        self.ranges.restore(saved);
        path
    }

    fn block(&mut self, block: &mut [Stmt]) {
        block.iter_mut().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            StmtKind::Assign(var, value) => {
                let bounds = self.expr(value);
                self.assign(*var, bounds);
            }
            StmtKind::If { condition, then, otherwise } => {
                let paths = [(then, true), (otherwise, false)].map(|(block, holds)| {
                    self.explore(|this| {
                        this.ranges.assume(condition, holds);
                        this.block(block);
                    })
                });
                self.rewrite_only(condition);
                self.ranges.join(paths.into());
            }
            StmtKind::Loop { counter, condition, body } => {
                self.repeat(counter.as_mut(), condition, body)
            }
            StmtKind::Check { ok, values, .. } => {
                let asked = ok.clone();
                if self.rewriting {
                    *ok = self.unproven(ok.take());
                    if ok.as_bool() != Some(true) {
                        values.iter_mut().chain([ok]).for_each(|expr| self.rewrite_only(expr));
                    }
                }
                self.ranges.assume(&asked, true);
            }
            StmtKind::Break | StmtKind::Continue => {
                if let Some(jumps) = self.jumps.last_mut() {
                    let path = self.ranges.path_since(jumps.mark);
                    if stmt.kind == StmtKind::Break {
                        &mut jumps.breaks
                    } else {
                        &mut jumps.continues
                    }
                    .push(path);
                }
                self.ranges.dead = true;
            }
            StmtKind::Host { body, .. } => self.block(body),
            StmtKind::Launch { geometry, body, .. } => {
                self.explore(|this| {
                    let outer = this.ranges.enter(*geometry);
                    this.block(body);
                    this.ranges.enter(outer);
                });
            }
            _ => {
                stmt.each_expr_mut(|expr| self.rewrite_only(expr));
                stmt.assigned().into_iter().for_each(|var| {
                    self.assign(var, Interval::of(self.ranges.module.vars[var].ty))
                });
                self.ranges.dead |= matches!(stmt.kind, StmtKind::Return(_));
            }
        }
    }

    /// The parts of a condition that may not hold.
    fn unproven(&mut self, condition: Expr) -> Expr {
        match condition.kind {
            ExprKind::Binary(BinaryOp::And, both) => {
                let [first, second] = both.map(|part| self.unproven(part));
                first.and(second)
            }
            _ if self.ranges.of(&condition) == Interval::point(1) => Expr::bool(true),
            _ => condition,
        }
    }

    fn rewrite_only(&mut self, expr: &mut Expr) {
        if self.rewriting {
            self.expr(expr);
        }
    }

    fn expr(&mut self, expr: &mut Expr) -> Interval {
        if !self.rewriting {
            return self.ranges.of(expr);
        }
        let facts = self.ranges.recall(expr);
        let mut operands = [Interval::ANY; 3];
        // The first operand goes last, since the others may be guarded by it as it stands.
        for at in (0..expr.operands().len()).rev() {
            let saved = Ranges::guard_of(expr, at).map(|holds| {
                let saved = self.ranges.save();
                self.ranges.assume(&expr.operands()[0], holds);
                saved
            });
            operands[at.min(2)] = self.expr(&mut expr.operands_mut()[at]);
            saved.into_iter().for_each(|saved| self.ranges.restore(saved));
        }
        let (exact, bounds) = self.ranges.combine(expr, operands, facts);
        if !expr.ty.is_float() {
            *expr = plain_operation(self.ranges.module, expr.take(), operands, exact);
        }
        match self.goal {
            Goal::Plain => {}
            Goal::Narrow => *expr = narrow_operation(expr.take(), operands, exact),
            Goal::SettleGuards => *expr = settled(expr.take(), operands, bounds),
        }
        bounds
    }

    fn repeat(
        &mut self,
        mut counter: Option<&mut Counter>,
        condition: &mut Expr,
        body: &mut Block,
    ) {
        let module = self.ranges.module;
        let mut assigned = assigned_vars(body);
        let mut reads = exposed_reads(body);
        condition.walk(&mut |part| {
            reads.extend(if let ExprKind::Var(var) = part.kind { Some(var) } else { None })
        });
        let carried: Vec<VarId> = assigned
            .intersection(&reads)
            .copied()
            .filter(|&var| !module.vars[var].ty.is_float())
            .collect();
        let mut stepping = None;
        if let Some(counter) = &mut counter {
            let (start, step) = (self.expr(&mut counter.start), self.expr(&mut counter.step));
            self.assign(counter.var, start);
            self.widen_extent(counter.var, step);
            assigned.insert(counter.var);
            stepping = Some((counter.var, step));
        }
        self.ranges.forget_facts_about(&assigned);
        let skipped = self.explore(|this| this.ranges.assume(condition, false));
        let saved = self.ranges.save();
        let entry: Vec<Interval> = carried.iter().map(|&var| self.ranges.var(var)).collect();
        let mut rounds = MOST_ROUNDS;
        if let Some((var, step)) = stepping {
            let (start, any) = (self.ranges.var(var), Interval::of(module.vars[var].ty));
            let (low, high) = (
                if step.low < 0 { any.low } else { start.low },
                if step.high > 0 { any.high } else { start.high },
            );
            self.ranges.set(var, Interval::new(low, high));
            self.explore(|this| {
                this.ranges.assume(condition, true);
                let inside = this.ranges.var(var);
                rounds = rounds.min((inside.high - inside.low) / step.abs().low.max(1) + 1);
            });
        }
        let caps: Vec<Option<Interval>> = carried
            .iter()
            .zip(&entry)
            .map(|(&var, &entry)| counted(module, var, entry, rounds, body))
            .collect();
        let head = self.settle(&carried, &entry, &caps, condition, body);
        carried.iter().zip(head).for_each(|(&var, bounds)| self.ranges.set(var, bounds));

        let mut exits = self.round(saved.0, condition, body);
        if let Some((var, step)) = stepping {
            self.assign(var, self.ranges.var(var).plus(step).wrapped(module.vars[var].ty));
        }
        let after_round = self.ranges.path_since(saved.0);
        // A later round may break before it assigns what an earlier one did.
        let earlier: Vec<_> = assigned
            .iter()
            .filter(|var| !carried.contains(var))
            .map(|&var| (var, self.ranges.var(var)))
            .collect();
        let may_break_later = !self.ranges.dead && exits.iter().any(|path| !path.dead);
        self.ranges.assume(condition, false);
        exits.extend([skipped, self.ranges.path_since(saved.0)]);
        self.ranges.restore(saved);
        self.explore(|this| {
            let on_entry = this.ranges.save().1;
            this.ranges.join(vec![on_entry, after_round]);
            this.rewrite_only(condition);
        });
        self.ranges.join(exits);
        for (var, bounds) in earlier.into_iter().filter(|_| may_break_later) {
            self.ranges.set(var, self.ranges.var(var).union(bounds));
        }
    }

    /// Follows one round of a loop, and leaves what is known at its end.
    fn round(&mut self, mark: usize, condition: &Expr, body: &mut Block) -> Vec<Path> {
        self.ranges.assume(condition, true);
        self.jumps.push(Jumps { mark, ..Jumps::default() });
        self.block(body);
        let mut jumps = self.jumps.pop().unwrap_or_default();
        if !jumps.continues.is_empty() {
            jumps.continues.push(self.ranges.path_since(mark));
            self.ranges.rewind(mark);
            self.ranges.join(jumps.continues);
        }
        jumps.breaks
    }

    /// Bounds that hold at the head of every round for the variables that a loop carries.
    fn settle(
        &mut self,
        carried: &[VarId],
        entry: &[Interval],
        caps: &[Option<Interval>],
        condition: &Expr,
        body: &mut Block,
    ) -> Vec<Interval> {
        let widest = |at: usize, module: &Module| {
            caps[at].unwrap_or(Interval::of(module.vars[carried[at]].ty))
        };
        let mut head: Vec<Interval> =
            entry.iter().zip(caps).map(|(entry, cap)| cap.unwrap_or(*entry)).collect();
        while !carried.is_empty() {
            if self.ranges.is_tired() {
                return (0..carried.len()).map(|at| widest(at, self.ranges.module)).collect();
            }
            let (saved, rewriting) =
                (self.ranges.save(), std::mem::replace(&mut self.rewriting, false));
            carried.iter().zip(&head).for_each(|(&var, &bounds)| self.ranges.set(var, bounds));
            self.round(saved.0, condition, body);
            let reached = |at: usize| {
                if self.ranges.dead {
                    entry[at]
                } else {
                    entry[at].union(self.ranges.var(carried[at]))
                }
            };
            let reached: Vec<Interval> = (0..carried.len())
                .map(|at| reached(at).intersect(widest(at, self.ranges.module)).unwrap_or(head[at]))
                .collect();
            self.ranges.restore(saved);
            self.rewriting = rewriting;
            if reached.iter().zip(&head).all(|(reached, head)| reached.within(*head)) {
                return reached;
            }
            for (at, (head, reached)) in head.iter_mut().zip(reached).enumerate() {
                let any = widest(at, self.ranges.module);
                if reached.low < head.low {
                    head.low = if reached.low >= 0 { 0 } else { any.low };
                }
                if reached.high > head.high {
                    head.high = any.high;
                }
            }
        }
        head
    }
}

fn settled(expr: Expr, [a, b, _]: [Interval; 3], bounds: Interval) -> Expr {
    let varies = |it: Interval| it.low != it.high;
    match expr.kind {
        ExprKind::Compare(..) if !varies(bounds) && (varies(a) || varies(b)) => {
            Expr::bool(bounds.low == 1)
        }
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), both) => {
            let [left, right] = *both;
            if op == BinaryOp::And { left.and(right) } else { left.or(right) }
        }
        ExprKind::Select(operands) => {
            let [condition, yes, no] = *operands;
            Expr::select(condition, yes, no)
        }
        _ => expr.refolded(),
    }
}

/// Bounds on a variable that a loop only counts with, as `hits += 1` does.
fn counted(
    module: &Module,
    var: VarId,
    entry: Interval,
    rounds: i128,
    body: &[Stmt],
) -> Option<Interval> {
    let mut growth = Some(Interval::point(0));
    let mut repeated = 1;
    walk_block(body, &mut |stmt| {
        if matches!(stmt.kind, StmtKind::Loop { .. })
            && stmt.any(&|inner| inner.assigned() == Some(var))
        {
            repeated = MOST_ROUNDS;
        }
        if stmt.assigned() == Some(var) {
            growth = growth
                .zip(increment(module, var, stmt))
                .map(|(growth, step)| growth.plus(step.union(Interval::point(0))));
        }
    });
    let ty = module.vars[var].ty;
    Some(entry.plus(Interval::binary(
        BinaryOp::Mul,
        ty,
        growth?,
        Interval::point(rounds.max(repeated)),
    )))
    .filter(|bounds| bounds.fits(ty))
}

fn increment(module: &Module, var: VarId, stmt: &Stmt) -> Option<Interval> {
    let StmtKind::Assign(_, Expr { kind: ExprKind::Binary(op, operands), .. }) = &stmt.kind else {
        return None;
    };
    let step = match &operands[1].kind {
        ExprKind::Cast(flag) if flag.ty == Ty::Bool => Interval::new(0, 1),
        _ => Interval::point(module.fixed_value(&operands[1])?.as_int()?),
    };
    match op {
        _ if operands[0].kind != ExprKind::Var(var) => None,
        BinaryOp::Add | BinaryOp::WrappingAdd => Some(step),
        BinaryOp::Sub | BinaryOp::WrappingSub => Some(step.negated()),
        _ => None,
    }
}
