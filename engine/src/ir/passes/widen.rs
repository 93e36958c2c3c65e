//! 64-bit indices, for OpenCL on a CPU. There they cost nothing, and LLVM can see that neighbouring
//! threads use neighbouring elements only if no extension to 64 bits comes between.

use crate::ir::analysis::VarSet;
use crate::ir::{
    BinaryOp, Block, Expr, ExprKind, Kernel, Module, StmtKind, Ty, VarId, walk_block,
    walk_block_mut,
};

pub fn widen_indices(module: &mut Module) {
    // Stages share variables, so all must agree.
    let vars = index_vars(&module.kernels);
    vars.iter().for_each(|&var| module.vars[var].ty = Ty::I64);
    module.each_kernel(|_, _, body| retype(body, &vars));
}

fn retype(body: &mut Block, vars: &VarSet) {
    walk_block_mut(body, &mut |stmt| {
        stmt.each_place_mut(|place| place.indices.iter_mut().for_each(|it| widen(it, vars)));
        match &mut stmt.kind {
            StmtKind::Assign(var, value) if vars.contains(var) => widen(value, vars),
            StmtKind::Loop { counter: Some(counter), .. } if vars.contains(&counter.var) => {
                [&mut counter.start, &mut counter.step].into_iter().for_each(|it| widen(it, vars))
            }
            _ => {}
        }
        stmt.each_expr_mut(|expr| adapt(expr, vars));
    });
}

/// Whether this is arithmetic that cannot overflow, and so has the same value in 64 bits.
fn is_exact(expr: &Expr) -> bool {
    use BinaryOp::{Add, Mul, Sub};
    expr.ty == Ty::I32 && matches!(expr.kind, ExprKind::Binary(Add | Sub | Mul, _))
}

/// Visits the 32-bit variables that exact arithmetic makes an expression of.
fn each_term(expr: &Expr, visit: &mut impl FnMut(VarId)) {
    match expr.kind {
        ExprKind::Var(var) if expr.ty == Ty::I32 => visit(var),
        _ if is_exact(expr) => expr.operands().iter().for_each(|it| each_term(it, visit)),
        _ => {}
    }
}

/// The variables that indices are made of.
fn index_vars(kernels: &[Kernel]) -> VarSet {
    let mut stmts = Vec::new();
    kernels.iter().for_each(|kernel| walk_block(&kernel.body, &mut |stmt| stmts.push(stmt)));
    let (mut vars, mut count) = (VarSet::default(), None);
    while count.replace(vars.len()) != Some(vars.len()) {
        for stmt in &stmts {
            let feeds_index = stmt.assigned().is_some_and(|var| vars.contains(&var));
            let mut add = |expr: &Expr| each_term(expr, &mut |var| _ = vars.insert(var));
            stmt.each_place(|place| place.indices.iter().for_each(&mut add));
            match &stmt.kind {
                StmtKind::Assign(_, value) if feeds_index => add(value),
                StmtKind::Loop { counter: Some(it), .. } if feeds_index => add(&it.start),
                _ => {}
            }
        }
    }
    // What an atomic gives has its element's type.
    for stmt in stmts {
        if let StmtKind::Atomic { old: Some(old), .. } = &stmt.kind {
            vars.remove(old);
        }
    }
    vars
}

fn widen(expr: &mut Expr, vars: &VarSet) {
    if is_exact(expr) {
        expr.operands_mut().iter_mut().for_each(|it| widen(it, vars));
    } else if !matches!(expr.kind, ExprKind::Var(var) if vars.contains(&var)) {
        *expr = expr.take().cast(Ty::I64);
    }
    expr.ty = Ty::I64;
}

/// Fits the other reads of `vars` to their new type.
fn adapt(expr: &mut Expr, vars: &VarSet) {
    let mut compares_one = false;
    if let ExprKind::Compare(_, sides) = &mut expr.kind {
        sides.iter().for_each(|it| each_term(it, &mut |var| compares_one |= vars.contains(&var)));
        sides.iter_mut().filter(|_| compares_one).for_each(|side| widen(side, vars));
    }
    expr.operands_mut().iter_mut().for_each(|it| adapt(it, vars));
    if let ExprKind::Var(var) = expr.kind
        && vars.contains(&var)
    {
        *expr = Expr::var(var, Ty::I64).cast(expr.ty);
    }
}
