//! Turns checks and `print` into writes to the arrays that the host reads afterwards.

use crate::ir::record::{PRINT_WORDS, fault_word};
use crate::ir::{
    AtomicOp, BinaryOp, Block, CompareOp, DType, Expr, Geometry, Module, Place, Role, Stmt,
    StmtKind, Ty, any_stmt, expand_block,
};

/// The values of a fault that has none to show.
pub fn no_values() -> [Expr; 2] {
    [0, 0].map(|zero| Expr::int(Ty::I32, zero))
}

pub fn lower_checks(body: &mut Block) {
    expand_block(body, &mut |stmt, block| {
        let StmtKind::Check { ok, fault, values } = stmt.kind else { return block.push(stmt) };
        let failure = [StmtKind::Fault { fault, values }, StmtKind::Return(None)]
            .map(|kind| Stmt::new(stmt.span, kind));
        match ok.as_bool() {
            Some(false) => block.extend(failure),
            _ => block.push(Stmt::when(stmt.span, ok.negated(), failure.into())),
        }
    });
}

pub fn add_fault_record(module: &mut Module) {
    let can_fault = module
        .kernels
        .iter()
        .any(|kernel| any_stmt(&kernel.body, |kind| matches!(kind, StmtKind::Fault { .. })));
    if can_fault && module.array_for(Role::Fault).is_none() {
        module.add_buffer("fault", DType::U32, fault_word::COUNT as u64, Role::Fault);
    }
}

pub fn lower_prints(module: &mut Module, geometry: Geometry, body: &mut Block) {
    expand_block(body, &mut |stmt, block| {
        let StmtKind::Print { format, values } = stmt.kind else { return block.push(stmt) };
        let span = stmt.span;
        let log = module
            .array_for(Role::Print)
            .unwrap_or_else(|| module.add_buffer("printed", DType::U32, PRINT_WORDS, Role::Print));
        let word = |value: u64| Expr::int(Ty::U32, value);
        let mut words = vec![
            word(format.index() as u64 + 1),
            geometry.block_position(Ty::U32),
            geometry.thread_position().cast(Ty::U32),
        ];
        for value in values {
            let bits = if value.ty.is_float() {
                value.clone().bitcast(value.ty.unsigned())
            } else {
                value.clone().cast(value.ty.unsigned())
            };
            words.push(bits.clone().cast(Ty::U32));
            if value.ty.is_wide() {
                words.push(bits.binary(BinaryOp::Shr, Expr::int(Ty::U64, 32)).cast(Ty::U32));
            }
        }
        let (start, count) = (module.add_var("print_at", Ty::U32), words.len() as u64);
        let used = Place { array: log, indices: vec![Expr::int(Ty::I32, 0)] };
        let stores = words.into_iter().zip(1..).map(|(value, offset)| {
            let index = module.read(start).binary(BinaryOp::Add, word(offset)).cast(Ty::I32);
            Stmt::new(span, StmtKind::Store(Place { array: log, indices: vec![index] }, value))
        });
        let fits =
            module.read(start).compare(CompareOp::Lt, word(PRINT_WORDS.saturating_sub(count)));
        let record = vec![
            Stmt::new(
                span,
                StmtKind::Atomic {
                    op: AtomicOp::Add,
                    place: used.clone(),
                    value: word(count),
                    old: Some(start),
                },
            ),
            Stmt::when(span, fits, stores.collect()),
        ];
        // Once the array is full, the count is left alone, so that it cannot wrap.
        let has_room = Expr::load(used, Ty::U32).compare(CompareOp::Lt, word(PRINT_WORDS));
        block.extend([
            Stmt::new(span, StmtKind::Comment("print: the host formats these words".into())),
            Stmt::when(span, has_room, record),
        ]);
    });
}
