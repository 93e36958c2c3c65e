//! Uses a launch's sizes where that is worth building its source again for other sizes.

use rustc_hash::FxHashSet;

use super::bounds::{self, Goal};
use super::tidy::tidy;
use crate::ir::{Block, ExprKind, Geometry, Module, Origin, Stmt, StmtKind, expand_block};

/// An axis this short is more likely a count of channels or taps than a size that will change.
const SHORT_AXIS: i128 = 32;

/// With fewer threads, a kernel gains less from its sizes than another build would cost.
const MANY_THREADS: u64 = 1 << 14;

/// Prints short lengths into the source, so that a driver can unroll loops and fold strides.
pub fn fix_short_lengths(module: &mut Module) {
    if module.kernels.iter().all(|kernel| kernel.geometry.thread_count() < MANY_THREADS) {
        return;
    }
    let mut fixed = FxHashSet::default();
    for id in module.constants.ids() {
        let constant = &module.constants[id];
        let value = match &constant.origin {
            Origin::Length(..) => constant.known.filter(|it| it.as_int() <= Some(SHORT_AXIS)),
            Origin::Derived(expr)
                if expr.any(
                    &|it| matches!(it.kind, ExprKind::Constant(id) if fixed.contains(&id)),
                ) =>
            {
                module.fixed_value(expr)
            }
            _ => None,
        };
        if let Some(value) = value {
            module.constants[id].origin = Origin::Fixed(value);
            fixed.insert(id);
        }
    }
}

/// Drops the tests that all threads answer alike, such as `i < n` in a grid that fits exactly.
/// This follows planning, so that whether a stage is allowed does not depend on the sizes.
pub fn drop_settled_guards(module: &Module, geometry: Geometry, body: &mut Block) {
    bounds::simplify(module, geometry, &[], body, Goal::SettleGuards);
    expand_block(body, &mut |stmt, block| match stmt.kind {
        StmtKind::If { condition, then, otherwise } if let Some(holds) = condition.as_bool() => {
            let outcome = if holds { "holds in every" } else { "fails in every" };
            let note = format!("The script's test here {outcome} thread of this launch.");
            block.push(Stmt::new(stmt.span, StmtKind::Comment(note)));
            block.extend(if holds { then } else { otherwise });
        }
        _ => block.push(stmt),
    });
    tidy(module, body);
}
