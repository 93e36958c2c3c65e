//! Finds code that must run a lane at a time.
//!
//! ```python
//! while atomic_cas(lock, 0, 0, 1) != 0:
//!     pass
//! total[0] += x[i]
//! atomic_exch(lock, 0, 0)
//! ```
//!
//! In step, the lane that wins the lock would wait at the loop's end for the lanes that wait for
//! it. So each stretch between barriers that has such a loop is run by one lane after another.

use crate::ir::{AtomicOp, Block, Expr, Stmt, StmtKind};

pub fn spins(stmt: &Stmt) -> bool {
    stmt.any(&|stmt| matches!(stmt.kind, StmtKind::Loop { counter: None, .. }) && stmt.any(&polls))
}

/// Whether the statement is an atomic of the kinds that take a lock or watch a flag.
fn polls(stmt: &Stmt) -> bool {
    let StmtKind::Atomic { op, value, old: Some(_), .. } = &stmt.kind else { return false };
    matches!(op, AtomicOp::CompareExchange(_) | AtomicOp::Exchange | AtomicOp::Or)
        || value.as_literal().is_some_and(|value| !value.is_true())
}

/// Puts each stretch that spins in a block of its own, which [`stretch`] recognises.
pub fn mark_stretches(block: &[Stmt]) -> Block {
    let mut marked = Block::new();
    for run in block.chunk_by(|a, b| !a.synchronises() && !b.synchronises()) {
        if run[0].synchronises() {
            let mut stmt = run[0].clone();
            stmt.blocks_mut().for_each(|inner| *inner = mark_stretches(inner));
            marked.push(stmt);
        } else if run.iter().any(spins) {
            marked.push(Stmt::when(run[0].span, Expr::bool(true), run.to_vec()));
        } else {
            marked.extend_from_slice(run);
        }
    }
    marked
}

/// The statements of a marked stretch.
pub fn stretch(stmt: &Stmt) -> Option<&[Stmt]> {
    let StmtKind::If { condition, then, .. } = &stmt.kind else { return None };
    (condition.as_bool() == Some(true) && spins(stmt) && !stmt.synchronises()).then_some(then)
}
