//! Which loops are worth writing out in full.

use crate::ir::{
    BinaryOp, Builtin, Expr, ExprKind, Geometry, Literal, Module, Stmt, StmtKind, VarId, evaluate,
};

const MAX_ROUNDS: usize = 32;

/// The most expression nodes that a driver is asked to unroll a loop to.
pub const DRIVER_NODES: usize = 4096;

/// A compiler for a CPU makes a loop over the block of what lies between two barriers.
const BARRIER_SIZE: usize = 128;

/// About that of a math function.
const CALL_SIZE: usize = 100;

/// If the last statement of `block` is a short, plain loop with a fixed number of rounds, the value
/// in each round of its counter, or of the variable that steers a `while`. With the loops inside
/// it, it may grow to `most_nodes` expression nodes.
pub fn unrolled_rounds(
    module: &Module,
    geometry: Geometry,
    block: &[Stmt],
    most_nodes: usize,
) -> Option<Vec<Literal>> {
    let (sizer, (stmt, earlier)) = (Sizer { module, geometry }, block.split_last()?);
    sizer.rounds(earlier, stmt).filter(|_| sizer.size(block).is_some_and(|size| size <= most_nodes))
}

struct Sizer<'a> {
    module: &'a Module,
    geometry: Geometry,
}

impl Sizer<'_> {
    /// The size of a block's last statement, once unrolled.
    fn size(&self, block: &[Stmt]) -> Option<usize> {
        let (stmt, earlier) = block.split_last()?;
        let rounds = match stmt.kind {
            StmtKind::Loop { .. } => self.rounds(earlier, stmt)?.len(),
            StmtKind::Barrier => return Some(BARRIER_SIZE),
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Vote { .. } => {
                return None;
            }
            _ => 1,
        };
        let mut size = 0;
        stmt.walk_exprs(&mut |expr| {
            size += if let ExprKind::Call(..) = expr.kind { CALL_SIZE } else { 1 };
        });
        for inner in stmt.blocks() {
            for last in 0..inner.len() {
                size = self.size(&inner[..=last])?.saturating_add(size);
            }
        }
        size.checked_mul(rounds)
    }

    fn rounds(&self, earlier: &[Stmt], stmt: &Stmt) -> Option<Vec<Literal>> {
        let (var, start, next) = progression(earlier, stmt)?;
        let StmtKind::Loop { condition, .. } = &stmt.kind else { return None };
        let value_of = |expr: &Expr, current: Option<Literal>| {
            evaluate(expr, &|leaf| match leaf.kind {
                ExprKind::Var(read) if read == var => current,
                ExprKind::Builtin(size @ Builtin::BlockSize, axis) => {
                    self.geometry.size(size, axis)
                }
                _ => self.module.fixed_value(leaf),
            })
        };
        let (mut current, mut values) = (value_of(start, None)?, Vec::new());
        while values.len() <= MAX_ROUNDS {
            if !value_of(condition, Some(current))?.is_true() {
                return Some(values);
            }
            values.push(current);
            current = value_of(&next, Some(current))?;
        }
        None
    }
}

/// The variable that steers a loop, its first value, and each next one. In a `while`, it must be set
/// before the loop and then once a round, as `half` is in a tree reduction.
fn progression<'a>(earlier: &'a [Stmt], stmt: &'a Stmt) -> Option<(VarId, &'a Expr, Expr)> {
    let StmtKind::Loop { counter, condition, body } = &stmt.kind else { return None };
    if let Some(it) = counter {
        let next = Expr::var(it.var, it.step.ty).binary(BinaryOp::Add, it.step.clone());
        return Some((it.var, &it.start, next));
    }
    let var = body.iter().filter_map(Stmt::assigned).find(|&var| condition.mentions(var))?;
    let assigns = |stmt: &&Stmt| stmt.any(&|inner| inner.assigned() == Some(var));
    let steps: Vec<_> = body.iter().filter(assigns).map(|step| &step.kind).collect();
    match (&earlier.iter().rfind(assigns)?.kind, &steps[..]) {
        (StmtKind::Assign(_, start), [StmtKind::Assign(_, next)]) => {
            Some((var, start, next.clone()))
        }
        _ => None,
    }
}
