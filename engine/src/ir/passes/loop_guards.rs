//! Faults for loops that run too long, and for loops that a driver ends too soon.

use super::records::{add_fault_record, no_values};
use crate::diagnostic::Span;
use crate::ir::analysis::{DRIVER_NODES, unrolled_rounds};
use crate::ir::record::{Fault, FaultKind};
use crate::ir::{
    BinaryOp, Block, Builtin, CompareOp, Constant, Expr, ExprKind, Geometry, Literal, Module,
    Origin, Stmt, StmtKind, Ty, expand_block, walk_block_mut,
};

/// How often one thread may go round one `while` loop on a GPU that may drive a display.
pub const LOOP_BUDGET: i32 = 1 << 25;

pub fn add_budgets(module: &mut Module, geometry: Geometry, block: &mut Block) {
    for at in 0..block.len() {
        if unrolled_rounds(module, geometry, &block[..=at], DRIVER_NODES).is_some() {
            continue;
        }
        let stmt = &mut block[at];
        stmt.blocks_mut().for_each(|inner| add_budgets(module, geometry, inner));
        let StmtKind::Loop { counter: None, body, .. } = &mut stmt.kind else { continue };
        let (span, rounds) = (stmt.span, module.add_var("rounds", Ty::I32));
        let fault = module.faults.add(Fault { span, kind: FaultKind::LoopBudget });
        let ok = module.read(rounds).compare(CompareOp::Le, Expr::int(Ty::I32, LOOP_BUDGET));
        let count = Stmt::assign(
            span,
            rounds,
            module.read(rounds).binary(BinaryOp::Add, Expr::int(Ty::I32, 1)),
        );
        body.splice(
            0..0,
            [count, Stmt::new(span, StmtKind::Check { ok, fault, values: no_values() })],
        );
    }
}

/// Mesa's llvmpipe gives a thread 65,535 rounds in all, and after that runs each loop only once.
/// So a loop that should run twice, placed after each of the kernel's own, shows what happened.
/// This runs last, since library functions have loops too.
pub fn detect_cut_loops(module: &mut Module) {
    let known = Literal::I32(2);
    // As a parameter, so that the driver cannot unroll the probe.
    let two = module.constants.add(Constant {
        name: "two".into(),
        ty: Ty::I32,
        origin: Origin::Derived(known.into()),
        known: Some(known),
        span: Span::NONE,
    });
    let two = module.constant(two);
    module.each_kernel(|module, geometry, body| {
        stop_spare_lanes(geometry.threads[0], &two, body);
        probe_after_loops(module, &two, body);
    });
    add_fault_record(module);
}

/// llvmpipe fills a block's last vector with spare lanes that read zeros and store nothing. They go
/// round `while` loops too, and may use up the rounds of the real ones.
fn stop_spare_lanes(width: u32, two: &Expr, body: &mut Block) {
    walk_block_mut(body, &mut |stmt| {
        let waits = stmt.synchronises();
        if let StmtKind::Loop { counter: None, condition, .. } = &mut stmt.kind
            && !waits
            && !width.is_multiple_of(16)
        {
            let end = two.clone().binary(BinaryOp::Add, Expr::int(Ty::I32, i64::from(width) - 2));
            *condition = Expr::builtin(Builtin::ThreadIndex, 0)
                .compare(CompareOp::Lt, end)
                .and(condition.take());
        }
    });
}

fn probe_after_loops(module: &mut Module, two: &Expr, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        let span = stmt.span;
        if matches!(stmt.kind, StmtKind::If { .. }) && !calls_a_loop(module, &stmt) {
            stmt.blocks_mut().for_each(|inner| probe_after_loops(module, two, inner));
        } else if has_loop(module, &stmt) {
            for inner in stmt.blocks_mut() {
                expand_block(inner, &mut |inner, block| {
                    if matches!(inner.kind, StmtKind::Return(_) | StmtKind::Fault { .. }) {
                        block.extend(probe(module, two, span));
                    }
                    block.push(inner);
                });
            }
            block.push(stmt);
            block.extend(probe(module, two, span));
            continue;
        }
        block.push(stmt);
    }
}

fn has_loop(module: &Module, stmt: &Stmt) -> bool {
    stmt.any(&|inner| matches!(inner.kind, StmtKind::Loop { .. }) || calls_a_loop(module, inner))
}

fn calls_a_loop(module: &Module, stmt: &Stmt) -> bool {
    let mut found = false;
    stmt.walk_exprs(&mut |expr| {
        found = found || matches!(expr.kind, ExprKind::Call(id, _) if module.functions[id].body.iter().any(|it| has_loop(module, it)));
    });
    found
}

fn probe(module: &mut Module, two: &Expr, span: Span) -> [Stmt; 4] {
    let fault = module.faults.add(Fault { span, kind: FaultKind::LoopCutShort });
    let var = module.add_var("probe", Ty::I32);
    let unfinished = module.read(var).compare(CompareOp::Lt, two.clone());
    let step = Stmt::assign(
        Span::NONE,
        var,
        module.read(var).binary(BinaryOp::Add, Expr::int(Ty::I32, 1)),
    );
    [
        StmtKind::Comment(
            "This driver ends long loops early. If it has begun to, this one ends early too."
                .into(),
        ),
        StmtKind::Assign(var, Expr::int(Ty::I32, 0)),
        StmtKind::Loop { counter: None, condition: unfinished, body: vec![step] },
        StmtKind::If {
            // Written another way, so that the driver does not see that the loop has ruled it out.
            condition: module.read(var).compare(CompareOp::Eq, Expr::int(Ty::I32, 1)),
            then: vec![Stmt::new(Span::NONE, StmtKind::Fault { fault, values: no_values() })],
            otherwise: Vec::new(),
        },
    ]
    .map(|kind| Stmt::new(Span::NONE, kind))
}
