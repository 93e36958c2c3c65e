//! Works out before a loop what each of its rounds would, so that they find it known.

use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::expr::is_lazy;
use crate::ir::{Expr, ExprKind, Stmt, StmtKind, VarId, walk_block};

impl Builder<'_> {
    /// Nothing can fail in a lane, so this is safe even if the loop has no rounds.
    pub fn hoist_from(&mut self, stmt: &Stmt) {
        let StmtKind::Loop { condition, body, .. } = &stmt.kind else { return };
        if stmt.synchronises() || self.program.spins {
            return;
        }
        let mut changing = FxHashSet::default();
        walk_block(std::slice::from_ref(stmt), &mut |inner| changing.extend(inner.assigned()));
        self.hoist(condition, &changing);
        body.iter().for_each(|inner| inner.each_expr(|expr| self.hoist(expr, &changing)));
    }

    fn hoist(&mut self, expr: &Expr, changing: &FxHashSet<VarId>) {
        let changes = |part: &Expr| match &part.kind {
            ExprKind::Var(var) => changing.contains(var),
            ExprKind::Load(place) => self.program.arrays[self.position_of(place.array)].written,
            // Their results are not remembered.
            _ => matches!(part.kind, ExprKind::Call(..)) || is_lazy(part),
        };
        if !expr.any(&changes) {
            self.value(expr);
            return;
        }
        let eager = if is_lazy(expr) { &expr.operands()[..1] } else { expr.operands() };
        eager.iter().for_each(|operand| self.hoist(operand, changing));
    }
}
