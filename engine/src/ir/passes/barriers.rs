//! Makes every barrier uniform: all of a block's threads reach it, or none does.
//!
//! A thread that will reach no further barrier does not count at one. OpenCL and WGSL have no such
//! rule, so that thread goes on to each barrier with a flag cleared, doing nothing in between:
//!
//! ```text
//! if i >= n: return            alive = i < n
//! s[tx] = x[i]                 if alive: s[tx] = x[i]
//! syncthreads()                barrier
//! y[i] = s[0]                  if not alive: return
//!                              y[i] = s[0]
//! ```
//!
//! A branch with a barrier in it gets a flag too. A loop that threads leave at different times runs
//! until a vote finds none left in it. A thread that sits out a barrier at which others wait is
//! marked, and faults if it comes to another.

use super::exits::{Flags, all_set, returns};
use super::records::no_values;
use super::tidy::tidy;
use crate::diagnostic::Span;
use crate::ir::analysis::{Scope, Uniformity, VarSet, assigned_vars};
use crate::ir::record::{Fault, FaultKind};
use crate::ir::{
    BinaryOp, Block, Builtin, Counter, Expr, ExprKind, Module, Stmt, StmtKind, Ty, VarId, any_stmt,
};

pub fn make_uniform(module: &mut Module, body: &mut Block) {
    let Some(last) = body.iter().rposition(has_barrier) else { return };
    let tail = body.split_off(last + 1);
    let varying = varying_vars(module, body);
    let (alive, skipped) =
        (module.add_var("alive", Ty::Bool), module.add_var("skipped_barrier", Ty::Bool));
    let mut rewriter = Rewriter {
        module,
        varying,
        alive,
        skipped,
        some_dead: false,
        some_skipped: false,
        flags: Vec::new(),
    };
    let mut rewritten = vec![
        Stmt::assign(Span::NONE, alive, Expr::bool(true)),
        Stmt::assign(Span::NONE, skipped, Expr::bool(false)),
    ];
    rewriter.block(
        std::mem::take(body),
        Context { jumps: Flags::default(), outer_flags: 0, barrier_follows: false },
        &mut rewritten,
    );
    if rewriter.some_dead && !tail.is_empty() {
        rewritten.push(Stmt::when(
            Span::NONE,
            all_set([alive]).negated(),
            vec![Stmt::new(Span::NONE, StmtKind::Return(None))],
        ));
    }
    rewritten.extend(tail);
    *body = rewritten;
    tidy(module, body);
}

fn has_barrier(stmt: &Stmt) -> bool {
    stmt.any(&|inner| matches!(inner.kind, StmtKind::Barrier | StmtKind::Converge))
}

fn jumps(stmt: &Stmt) -> bool {
    stmt.any_in_branches(&|kind| matches!(kind, StmtKind::Break | StmtKind::Continue))
}

/// The variables that may differ between threads, those that have ended included.
fn varying_vars(module: &Module, body: &[Stmt]) -> VarSet {
    let mut uniformity = Uniformity::of(module, body, Scope::Block, false);
    let some_end = body.iter().any(returns);
    loop {
        let mut lagging = Vec::new();
        find_lagging(&uniformity, body, some_end, false, &mut lagging);
        lagging.retain(|&var| uniformity.var(var));
        if lagging.is_empty() {
            return module.vars.ids().filter(|&var| !uniformity.var(var)).collect();
        }
        uniformity.assume_varying(lagging, body);
    }
}

/// Finds variables that idle threads do not keep up to date, since flags guard their assignments.
fn find_lagging(
    uniformity: &Uniformity<'_>,
    block: &[Stmt],
    some_end: bool,
    diverged: bool,
    lagging: &mut Vec<VarId>,
) {
    let uniform = |expr: &Expr| uniformity.expr(expr);
    for stmt in block {
        match &stmt.kind {
            StmtKind::Loop { counter, condition, body } if has_barrier(stmt) => {
                let votes = needs_vote(counter.as_ref(), condition, body, diverged, &uniform);
                if votes {
                    lagging.extend(assigned_vars(std::slice::from_ref(stmt)));
                }
                find_lagging(uniformity, body, some_end, diverged || votes, lagging);
            }
            StmtKind::If { condition, .. } if is_structural(stmt, &uniform) => {
                stmt.blocks().for_each(|inner| {
                    find_lagging(
                        uniformity,
                        inner,
                        some_end,
                        diverged || !uniform(condition),
                        lagging,
                    )
                });
            }
            StmtKind::If { .. } | StmtKind::Loop { .. } if some_end => {
                lagging.extend(assigned_vars(std::slice::from_ref(stmt)))
            }
            _ => {}
        }
    }
}

/// Whether all threads, idle ones too, must go through an `if`.
fn is_structural(stmt: &Stmt, uniform: &impl Fn(&Expr) -> bool) -> bool {
    has_barrier(stmt)
        || matches!(&stmt.kind, StmtKind::If { condition, .. } if uniform(condition) && (returns(stmt) || jumps(stmt)))
}

/// Whether threads may go round a loop different numbers of times.
fn needs_vote(
    counter: Option<&Counter>,
    condition: &Expr,
    body: &[Stmt],
    diverged: bool,
    uniform: &impl Fn(&Expr) -> bool,
) -> bool {
    fn leaves_unevenly(stmt: &Stmt, uniform: &impl Fn(&Expr) -> bool) -> bool {
        matches!(&stmt.kind, StmtKind::If { condition, .. }
            if jumps(stmt) && (!uniform(condition) || stmt.blocks().flatten().any(|inner| leaves_unevenly(inner, uniform))))
    }
    // Idle threads skipped the checks that make a division or a step safe.
    let divides = |expr: &Expr| {
        use BinaryOp::{Div, FloorDiv, FloorMod, Pow, Rem};
        expr.any(&|part| matches!(&part.kind, ExprKind::Binary(Div | Rem | FloorDiv | FloorMod | Pow, it) if it[1].as_literal().is_none()))
    };
    let safe_when_idle = counter.is_some_and(|it| {
        it.step.as_literal().is_some_and(|step| step.is_true()) && !divides(&it.start)
    }) && !divides(condition)
        && !body.iter().any(jumps);
    !uniform(condition)
        || counter.is_some_and(|it| !uniform(&Expr::var(it.var, it.start.ty)))
        || body.iter().any(|stmt| leaves_unevenly(stmt, uniform))
        || diverged && !safe_when_idle
}

/// Says which threads are in a branch, a loop, or one round of a loop.
#[derive(Clone, Copy)]
struct Flag {
    var: VarId,
    /// Whether a thread for which it is clear can still come to a barrier.
    comes_back: bool,
}

#[derive(Clone, Copy)]
struct Context {
    /// What `break` and `continue` clear, in a loop that votes.
    jumps: Flags,
    /// How many flags were open where the innermost loop began.
    outer_flags: usize,
    barrier_follows: bool,
}

struct Rewriter<'a> {
    module: &'a mut Module,
    varying: VarSet,
    alive: VarId,
    skipped: VarId,
    /// Whether some thread may by now have ended, or have skipped a barrier.
    some_dead: bool,
    some_skipped: bool,
    flags: Vec<Flag>,
}

impl Rewriter<'_> {
    fn is_uniform(&self, expr: &Expr) -> bool {
        !expr.any(&|part| match part.kind {
            ExprKind::Var(var) => self.varying.contains(&var),
            ExprKind::Builtin(builtin, _) => builtin == Builtin::ThreadIndex,
            _ => matches!(part.kind, ExprKind::Load(_)),
        })
    }

    /// Whether the thread is at work here.
    fn guard(&self) -> Expr {
        all_set(
            self.some_dead
                .then_some(self.alive)
                .into_iter()
                .chain(self.flags.iter().map(|flag| flag.var)),
        )
    }

    /// Writes statements that only threads at work run.
    fn guarded(&mut self, run: Block, context: Context, out: &mut Block) {
        let Some(span) = run.first().map(|first| first.span) else { return };
        let guard = self.guard();
        self.some_dead |= run.iter().any(returns);
        let run = Flags { on_return: Some(self.alive), ..context.jumps }.apply(run);
        if guard.as_bool().is_some() {
            out.extend(run)
        } else {
            out.push(Stmt::when(span, guard, run))
        }
    }

    fn block(&mut self, block: Block, outer: Context, out: &mut Block) {
        let last_barrier = block.iter().rposition(has_barrier);
        let mut run = Vec::new();
        for (at, stmt) in block.into_iter().enumerate() {
            let context = Context {
                barrier_follows: outer.barrier_follows
                    || last_barrier.is_some_and(|last| at < last),
                ..outer
            };
            let for_all = match &stmt.kind {
                StmtKind::Assign(var, _) => !self.varying.contains(var),
                StmtKind::Return(_) => self.flags.is_empty(),
                StmtKind::Break | StmtKind::Continue => {
                    outer.jumps.on_break.is_none() && self.flags.len() == outer.outer_flags
                }
                _ => is_structural(&stmt, &|expr| self.is_uniform(expr)),
            };
            if !for_all {
                run.push(stmt);
                continue;
            }
            self.guarded(std::mem::take(&mut run), context, out);
            match stmt.kind {
                StmtKind::Barrier => self.barrier(stmt.span, out),
                StmtKind::Converge => out.push(Stmt::new(stmt.span, StmtKind::Barrier)),
                StmtKind::If { condition, then, otherwise } => {
                    self.branch(stmt.span, condition, [then, otherwise], context, out)
                }
                StmtKind::Loop { counter, condition, body } => {
                    self.repeat(stmt.span, counter, condition, body, context, out)
                }
                _ => out.push(stmt),
            }
        }
        self.guarded(run, outer, out);
    }

    fn barrier(&mut self, span: Span, out: &mut Block) {
        let skipped = all_set([self.skipped]);
        if self.some_skipped {
            let fault = self.module.faults.add(Fault { span, kind: FaultKind::SkippedBarrier });
            let record = Stmt::new(span, StmtKind::Fault { fault, values: no_values() });
            out.push(Stmt::when(
                span,
                self.guard().and(skipped.clone()),
                vec![record, Stmt::assign(span, self.alive, Expr::bool(false))],
            ));
            self.some_dead = true;
        }
        if !self.flags.iter().any(|flag| flag.comes_back) {
            out.push(Stmt::new(span, StmtKind::Barrier));
            return;
        }
        let some_wait = self.module.add_var("some_wait", Ty::Bool);
        out.push(Stmt::new(span, StmtKind::Vote { result: some_wait, condition: self.guard() }));
        out.push(Stmt::assign(
            span,
            self.skipped,
            skipped.or(all_set([some_wait]).and(self.guard().negated())),
        ));
        self.some_skipped = true;
    }

    fn branch(
        &mut self,
        span: Span,
        condition: Expr,
        branches: [Block; 2],
        context: Context,
        out: &mut Block,
    ) {
        if self.is_uniform(&condition) {
            let [then, otherwise] = branches.map(|branch| {
                let mut rewritten = Vec::new();
                self.block(branch, context, &mut rewritten);
                rewritten
            });
            out.push(Stmt::new(span, StmtKind::If { condition, then, otherwise }));
            return;
        }
        let (taken, other) =
            (self.module.add_var("taken", Ty::Bool), self.module.add_var("not_taken", Ty::Bool));
        out.push(Stmt::assign(span, taken, self.guard().and(condition)));
        out.push(Stmt::assign(span, other, all_set([taken]).negated()));
        let waits = branches.each_ref().map(|branch| branch.iter().any(has_barrier));
        let mut branches: Vec<_> = [taken, other].into_iter().zip(branches).collect();
        // A thread that needs no barrier is done before the others wait, as it would be on a GPU.
        if !waits[1] {
            branches.reverse();
        }
        for (var, branch) in branches {
            self.flags
                .push(Flag { var, comes_back: context.barrier_follows || waits == [true; 2] });
            self.block(branch, context, out);
            self.flags.pop();
        }
    }

    fn repeat(
        &mut self,
        span: Span,
        counter: Option<Counter>,
        condition: Expr,
        body: Block,
        outer: Context,
        out: &mut Block,
    ) {
        let votes =
            needs_vote(counter.as_ref(), &condition, &body, !self.flags.is_empty(), &|expr| {
                self.is_uniform(expr)
            });
        // What may happen late in one round has happened early in the next.
        self.some_skipped |= self.may_skip(&body, votes);
        self.some_dead |= self.some_skipped
            || body.iter().any(|stmt| self.may_end_some(stmt, votes || !self.flags.is_empty()));
        let mut context = Context {
            jumps: Flags::default(),
            outer_flags: self.flags.len(),
            barrier_follows: true,
        };
        let mut round = Vec::new();
        if !votes {
            // With no thread alive to change it, a `while` condition could hold for ever.
            if counter.is_none() && self.some_dead {
                self.leave_unless_any(span, self.guard(), &mut round);
            }
            self.block(body, context, &mut round);
            out.push(Stmt::new(span, StmtKind::Loop { counter, condition, body: round }));
            return;
        }
        let (looping, in_round) =
            (self.module.add_var("looping", Ty::Bool), self.module.add_var("in_round", Ty::Bool));
        context.jumps =
            Flags { on_return: None, on_break: Some(looping), on_continue: Some(in_round) };
        self.guarded(
            counter.iter().map(|it| Stmt::assign(span, it.var, it.start.clone())).collect(),
            context,
            out,
        );
        out.push(Stmt::assign(span, looping, Expr::bool(true)));
        self.flags.push(Flag { var: looping, comes_back: outer.barrier_follows });
        round.push(Stmt::assign(span, looping, self.guard().and(condition)));
        self.leave_unless_any(span, all_set([looping]), &mut round);
        let open = self.flags.len();
        if body.iter().any(|stmt| stmt.any_in_branches(&|kind| *kind == StmtKind::Continue)) {
            round.push(Stmt::assign(span, in_round, Expr::bool(true)));
            self.flags.push(Flag { var: in_round, comes_back: true });
        }
        self.block(body, context, &mut round);
        self.flags.truncate(open);
        let step = counter.map(|it| {
            Stmt::assign(span, it.var, Expr::var(it.var, it.step.ty).binary(BinaryOp::Add, it.step))
        });
        self.guarded(step.into_iter().collect(), context, &mut round);
        self.flags.pop();
        out.push(Stmt::new(
            span,
            StmtKind::Loop { counter: None, condition: Expr::bool(true), body: round },
        ));
    }

    fn leave_unless_any(&mut self, span: Span, condition: Expr, round: &mut Block) {
        let result = self.module.add_var("some_go_on", Ty::Bool);
        round.push(Stmt::new(span, StmtKind::Vote { result, condition }));
        round.push(Stmt::when(
            span,
            all_set([result]).negated(),
            vec![Stmt::new(span, StmtKind::Break)],
        ));
    }

    /// Whether a statement may end some threads and not others.
    fn may_end_some(&self, stmt: &Stmt, diverged: bool) -> bool {
        match &stmt.kind {
            StmtKind::Return(_) => diverged,
            StmtKind::If { condition, .. } if self.is_uniform(condition) => {
                stmt.blocks().flatten().any(|it| self.may_end_some(it, diverged))
            }
            _ => returns(stmt),
        }
    }

    /// Whether a thread may sit out a barrier in a loop's body, and be back in a later round.
    fn may_skip(&self, body: &[Stmt], votes: bool) -> bool {
        let uniform = |expr: &Expr| self.is_uniform(expr);
        let diverged = votes || !self.flags.is_empty();
        let parts_threads = |stmt: &Stmt| match &stmt.kind {
            _ if !stmt.any(&|inner| inner.kind == StmtKind::Barrier) => false,
            StmtKind::If { condition, .. } => !uniform(condition),
            StmtKind::Loop { counter, condition, body } => {
                needs_vote(counter.as_ref(), condition, body, diverged, &uniform)
            }
            _ => false,
        };
        votes && any_stmt(body, |kind| *kind == StmtKind::Continue)
            || body.iter().any(|stmt| stmt.any(&parts_threads))
    }
}
