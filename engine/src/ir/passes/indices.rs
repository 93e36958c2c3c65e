//! Cheaper forms of the index checks that no analysis can drop, since the index comes from data.

use crate::ir::record::FaultKind;
use crate::ir::{
    BinaryOp, Block, CompareOp, Expr, ExprKind, Module, Stmt, StmtKind, Ty, rewrite_exprs,
};

/// The index and the length, if a statement checks an index at both ends.
fn checked_index<'a>(module: &Module, stmt: &'a Stmt) -> Option<[&'a Expr; 2]> {
    let StmtKind::Check { ok, fault, .. } = &stmt.kind else { return None };
    let ExprKind::Binary(BinaryOp::And, ends) = &ok.kind else { return None };
    match (&ends[0].kind, &ends[1].kind, &module.faults[*fault].kind) {
        (
            ExprKind::Compare(CompareOp::Ge, lower),
            ExprKind::Compare(CompareOp::Lt, upper),
            FaultKind::Index { .. },
        ) if lower[0] == upper[0] => Some(upper.each_ref().map(unwidened)),
        _ => None,
    }
}

fn unwidened(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(operand) if operand.ty == Ty::I32 && expr.ty == Ty::I64 => operand,
        _ => expr,
    }
}

fn known_int(module: &Module, expr: &Expr) -> Option<i128> {
    match expr.kind {
        ExprKind::Literal(value) => value.as_int(),
        ExprKind::Constant(id) => module.constants[id].known?.as_int(),
        _ => None,
    }
}

/// In `counts[int(x)]`, converts to 32 bits, not 64. What that cuts short fails the check anyway,
/// and the fault converts it again to show it whole.
pub fn narrow_conversions(module: &Module, block: &mut Block) {
    for at in 0..block.len() {
        block[at].blocks_mut().for_each(|inner| narrow_conversions(module, inner));
        if let [.., assignment, check] = &mut block[..=at]
            && let StmtKind::Assign(var, value) = &mut assignment.kind
            && let Some([index, length]) = checked_index(module, check)
            && index.kind == ExprKind::Var(*var)
            && known_int(module, length).is_some_and(|length| length < i32::MAX.into())
            && value.ty == Ty::I64
            && value.any(&|part| part.ty.is_float())
            && !value.mentions(*var)
            && let Some(narrow) = saturated(value)
            && let StmtKind::Check { values, .. } = &mut check.kind
        {
            values[0] = std::mem::replace(value, narrow.cast(Ty::I64));
        }
    }
}

/// A 64-bit value as the nearest 32-bit one, where that needs no 64-bit operation.
fn saturated(expr: &Expr) -> Option<Expr> {
    match &expr.kind {
        ExprKind::Cast(operand) if operand.ty.is_float() || operand.ty == Ty::I32 => {
            Some((**operand).clone().cast(Ty::I32))
        }
        ExprKind::Literal(value) => Some(Expr::int(Ty::I32, i32::try_from(value.as_int()?).ok()?)),
        ExprKind::Binary(op @ (BinaryOp::Min | BinaryOp::Max), both) => {
            Some(saturated(&both[0])?.binary(*op, saturated(&both[1])?))
        }
        _ => None,
    }
}

/// Leaves one unsigned comparison in the way of an index that is in range and not negative:
///
/// ```text
/// check -n <= k < n            at = k
/// y = x[wrap_index(k, n)]      if unsigned(k) >= unsigned(n):
///                                  check -n <= k < n
///                                  at += n
///                              y = x[at]
/// ```
pub fn favour_plain_indices(module: &mut Module, block: &mut Block) {
    let mut rest = std::mem::take(block).into_iter();
    while let Some(mut stmt) = rest.next() {
        stmt.blocks_mut().for_each(|inner| favour_plain_indices(module, inner));
        let checked = checked_index(module, &stmt).filter(|it| !it.iter().any(|it| it.has_load()));
        let Some([index, length]) = checked.map(|it| it.map(Expr::clone)) else {
            block.push(stmt);
            continue;
        };
        let is_short = known_int(module, &length).is_some_and(|it| it <= i32::MAX.into());
        let ty = if is_short { Ty::I32 } else { length.ty };
        let (span, at) = (stmt.span, module.add_temporary("at", ty));
        let (narrow, length) = (index.clone().cast(ty), length.cast(ty));
        let is_length = |other: &Expr| {
            *other == length
                || known_int(module, other).is_some_and(|it| Some(it) == known_int(module, &length))
        };
        let mut replace = |expr: Expr| match &expr.kind {
            ExprKind::Binary(BinaryOp::WrapIndex, it) if it[0] == narrow && is_length(&it[1]) => {
                module.read(at)
            }
            _ => expr,
        };
        for later in rest.as_mut_slice() {
            let changes = later.any(&|inner| {
                inner.assigned().is_some_and(|var| index.mentions(var) || length.mentions(var))
            });
            if !changes || later.blocks().next().is_none() {
                rewrite_exprs(std::slice::from_mut(later), &mut replace);
            }
            if changes {
                break;
            }
        }
        let unsigned = if ty.is_wide() { ty } else { index.ty }.unsigned();
        let is_unusual = index.cast(unsigned).compare(CompareOp::Ge, length.clone().cast(unsigned));
        let wrap = Stmt::assign(span, at, module.read(at).binary(BinaryOp::Add, length));
        block.extend([
            Stmt::assign(span, at, narrow),
            Stmt::when(span, is_unusual, vec![stmt, wrap]),
        ]);
    }
}
