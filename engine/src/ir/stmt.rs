//! Statements: the effects and the structured control flow.

use super::record::{FaultId, PrintId};
use super::{Expr, ExprKind, Place, VarId};
use crate::diagnostic::Span;

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    /// The script's statement that this comes from; of an `if` or a loop, its first line.
    pub span: Span,
    pub kind: StmtKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Assign(VarId, Expr),
    /// The value has the element's widened type, and wraps to fit a narrower element.
    Store(Place, Expr),
    /// One indivisible update of a global or shared element of 32 or 64 bits. It orders no other
    /// memory access. `old` receives what the element held.
    Atomic {
        op: AtomicOp,
        place: Place,
        value: Expr,
        old: Option<VarId>,
    },
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    /// C's `for`, or with no counter C's `while`.
    Loop {
        counter: Option<Counter>,
        condition: Expr,
        body: Block,
    },
    Break,
    Continue,
    /// Ends the thread, or gives a function's result.
    Return(Option<Expr>),
    /// Waits for the block, and makes its writes to shared and global memory visible within it.
    /// In a module that is ready for a device, all of a block's threads reach it or none does.
    Barrier,
    /// Makes the thread's earlier writes visible to the whole grid before its later ones.
    Fence,
    /// A barrier that also sets `result` to whether `condition` held in any thread of the block.
    Vote {
        result: VarId,
        condition: Expr,
    },
    /// Writes the fault record, unless it is already written (see [`record`](super::record)), and
    /// goes on. `values` are two integers.
    Fault {
        fault: FaultId,
        values: [Expr; 2],
    },
    /// A note for the reader of generated source.
    Comment(String),

    // Passes replace the rest before a module reaches a printer or a device.
    /// A barrier for the threads that come to it together, which others may skip.
    Converge,
    /// Unless `ok` holds, records the fault and ends the thread.
    Check {
        ok: Expr,
        fault: FaultId,
        values: [Expr; 2],
    },
    Print {
        format: PrintId,
        values: Vec<Expr>,
    },
    /// Runs once on the CPU, after all threads have come here and before any goes on.
    Host {
        name: String,
        body: Block,
    },
    /// Has the driver call a function. It is directly inside a `Host`.
    Python {
        call: Box<super::python::PythonCall>,
        values: Vec<Expr>,
    },
    /// Once all threads have come here, runs `body` in a grid of its own.
    Launch {
        name: String,
        geometry: super::Geometry,
        body: Block,
    },
}

/// A variable that is set to `start` before its loop, and grows by `step` after each round, also
/// after `Continue`. Nothing else assigns it or reads it outside the loop, and it never overflows.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    pub var: VarId,
    pub start: Expr,
    pub step: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AtomicOp {
    /// Integers wrap.
    Add,
    /// As [`BinaryOp::Min`](super::BinaryOp::Min) of the element and the value.
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    /// Stores the value if the element has the bits of this expression. It never fails otherwise.
    CompareExchange(Expr),
}

/// Defines a method that visits a statement's own expressions, once for `&` and once for `&mut`.
macro_rules! each_expr {
    ($name:ident $(, $mutable:tt)?) => {
        /// Visits the statement's own expressions, and not those of the blocks inside it.
        pub fn $name<'a>(&'a $($mutable)? self, mut visit: impl FnMut(&'a $($mutable)? Expr)) {
            match & $($mutable)? self.kind {
                StmtKind::Assign(_, value)
                | StmtKind::Return(Some(value))
                | StmtKind::If { condition: value, .. }
                | StmtKind::Vote { condition: value, .. } => visit(value),
                StmtKind::Store(place, value) => {
                    (& $($mutable)? place.indices).into_iter().chain([value]).for_each(visit);
                }
                StmtKind::Atomic { op, place, value, .. } => {
                    (& $($mutable)? place.indices).into_iter().for_each(&mut visit);
                    if let AtomicOp::CompareExchange(expected) = op {
                        visit(expected);
                    }
                    visit(value);
                }
                StmtKind::Loop { counter, condition, .. } => {
                    if let Some(Counter { start, step, .. }) = counter {
                        visit(start);
                        visit(step);
                    }
                    visit(condition);
                }
                StmtKind::Fault { values, .. } => values.into_iter().for_each(visit),
                StmtKind::Check { ok, values, .. } => [ok].into_iter().chain(values).for_each(visit),
                StmtKind::Print { values, .. } | StmtKind::Python { values, .. } => values.into_iter().for_each(visit),
                StmtKind::Break
                | StmtKind::Continue
                | StmtKind::Return(None)
                | StmtKind::Barrier | StmtKind::Converge | StmtKind::Fence | StmtKind::Comment(_)
                | StmtKind::Host { .. }
                | StmtKind::Launch { .. } => {}
            }
        }
    };
}

impl Stmt {
    pub fn new(span: Span, kind: StmtKind) -> Stmt {
        Stmt { span, kind }
    }

    pub fn assign(span: Span, var: VarId, value: Expr) -> Stmt {
        Stmt::new(span, StmtKind::Assign(var, value))
    }

    /// An `if` with no `else`.
    pub fn when(span: Span, condition: Expr, then: Block) -> Stmt {
        Stmt::new(span, StmtKind::If { condition, then, otherwise: Vec::new() })
    }

    each_expr!(each_expr);
    each_expr!(each_expr_mut, mut);

    /// The blocks directly inside this statement.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = match &self.kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::Loop { body, .. }
            | StmtKind::Host { body, .. }
            | StmtKind::Launch { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let blocks = match &mut self.kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::Loop { body, .. }
            | StmtKind::Host { body, .. }
            | StmtKind::Launch { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// The variable that the statement itself assigns.
    pub fn assigned(&self) -> Option<VarId> {
        match &self.kind {
            StmtKind::Assign(var, _) | StmtKind::Vote { result: var, .. } => Some(*var),
            StmtKind::Atomic { old, .. } => *old,
            StmtKind::Loop { counter, .. } => counter.as_ref().map(|counter| counter.var),
            _ => None,
        }
    }

    /// The element that the statement itself writes.
    pub fn written(&self) -> Option<&Place> {
        match &self.kind {
            StmtKind::Store(place, _) | StmtKind::Atomic { place, .. } => Some(place),
            _ => None,
        }
    }

    /// Whether this statement or any inside it is a barrier or a vote.
    pub fn synchronises(&self) -> bool {
        self.any(&|inner| matches!(inner.kind, StmtKind::Barrier | StmtKind::Vote { .. }))
    }

    /// Whether `test` holds for this statement or any inside it.
    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().flatten().any(|inner| inner.any(test))
    }

    /// Whether `test` holds for this statement or one in its branches, but not in its loops.
    pub fn any_in_branches(&self, test: &impl Fn(&StmtKind) -> bool) -> bool {
        test(&self.kind)
            || matches!(self.kind, StmtKind::If { .. })
                && self.blocks().flatten().any(|inner| inner.any_in_branches(test))
    }

    /// Visits each element that the statement itself reads or writes.
    pub fn each_place<'a>(&'a self, mut visit: impl FnMut(&'a Place)) {
        self.written().into_iter().for_each(&mut visit);
        self.walk_exprs(&mut |expr| {
            if let ExprKind::Load(place) = &expr.kind {
                visit(place);
            }
        });
    }

    /// Rewrites each element that the statement itself reads or writes.
    pub fn each_place_mut(&mut self, mut visit: impl FnMut(&mut Place)) {
        self.each_expr_mut(|expr| {
            expr.rewrite(&mut |mut part| {
                if let ExprKind::Load(place) = &mut part.kind {
                    visit(place);
                }
                part
            });
        });
        if let StmtKind::Store(place, _) | StmtKind::Atomic { place, .. } = &mut self.kind {
            visit(place);
        }
    }

    /// Visits every part of the statement's own expressions.
    pub fn walk_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.each_expr(|expr| expr.walk(visit));
    }
}

/// Rewrites every expression of a block, from the leaves up.
pub fn rewrite_exprs(block: &mut [Stmt], rewrite: &mut impl FnMut(Expr) -> Expr) {
    walk_block_mut(block, &mut |stmt| stmt.each_expr_mut(|expr| expr.rewrite(rewrite)));
}

/// Replaces each statement, after those inside it, with what `expand` appends.
pub fn expand_block(block: &mut Block, expand: &mut impl FnMut(Stmt, &mut Block)) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| expand_block(inner, expand));
        expand(stmt, block);
    }
}

/// Whether `test` holds for any statement of a block, at any depth.
pub fn any_stmt(block: &[Stmt], test: impl Fn(&StmtKind) -> bool) -> bool {
    block.iter().any(|stmt| stmt.any(&|inner| test(&inner.kind)))
}

/// Visits each statement, then those inside it.
pub fn walk_block<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|inner| walk_block(inner, visit));
    }
}

/// Visits each statement, then those that are inside it after the visit.
pub fn walk_block_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks_mut().for_each(|inner| walk_block_mut(inner, visit));
    }
}
