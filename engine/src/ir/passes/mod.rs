//! Rewrites of a module. `optimise` is the same for every device; `prepare` suits one target.

mod atomics;
mod barriers;
mod bounds;
mod capabilities;
mod dead_code;
mod exits;
mod floats;
mod indices;
mod loop_guards;
mod narrow;
mod records;
mod scratch;
mod sign_extension;
mod slices;
mod specialise;
mod tidy;
mod widen;
mod words;
mod zeroing;

pub use capabilities::{float64_statements, refusals};
pub use dead_code::{remove_dead_code, remove_unused};
pub use exits::remove_returns;
pub use floats::demote_float64;
pub use loop_guards::{LOOP_BUDGET, detect_cut_loops};
pub use sign_extension::spell_out_sign_extension;
pub use zeroing::zero_shared_arrays;

use self::bounds::Goal;
use super::{
    Block, FunctionId, Geometry, Language, Module, StmtKind, Target, VarId, expand_block, validate,
};

/// In a debug build, blames the pass that has just run for any broken rule.
fn recheck(module: &Module, pass: &str) {
    debug_assert_eq!(validate(module), Ok(()), "after {pass}");
}

/// Drops needless checks, narrows Python's 64-bit numbers, and tidies what the front end wrote.
/// Unless `checked`, the checks that are left are taken on trust.
pub fn optimise(module: &mut Module, checked: bool) {
    recheck(module, "lowering");
    narrow::narrow_constants(module);
    for id in module.functions.ids() {
        optimise_function(module, id);
    }
    module.each_kernel(|module, geometry, body| {
        scratch::keep_in_variables(module, body);
        optimise_body(module, geometry, &[], body);
        if !checked {
            expand_block(body, &mut |stmt, block| {
                block.extend(Some(stmt).filter(|it| !matches!(it.kind, StmtKind::Check { .. })))
            });
            tidy::tidy(module, body);
        }
    });
    recheck(module, "optimising");
}

pub fn optimise_function(module: &mut Module, id: FunctionId) {
    let params = module.functions[id].params.clone();
    module.with_function(id, |module, body| {
        optimise_body(module, Geometry::ONE_THREAD, &params, body)
    });
}

fn optimise_body(module: &mut Module, geometry: Geometry, params: &[VarId], body: &mut Block) {
    tidy::tidy(module, body);
    // With its checks gone, `i < n and x[i] > 0` is one condition again, which says more.
    bounds::simplify(module, geometry, params, body, Goal::Plain);
    tidy::tidy(module, body);
    indices::narrow_conversions(module, body);
    let extents = bounds::simplify(module, geometry, params, body, Goal::Narrow);
    narrow::narrow_variables(module, &extents, body);
    floats::narrow_floats(module, params, body);
    tidy::tidy(module, body);
}

/// Rewrites what a target cannot run as it stands. The kernels have no stage boundaries.
/// Gives, for each, the most blocks that one launch may have.
pub fn prepare(module: &mut Module, target: &Target) -> Vec<[u32; 3]> {
    let mut sizes = Vec::new();
    // WGSL refuses a constant expression that would fault, even where it never runs.
    let specialises = target.language != Some(Language::Wgsl);
    if specialises {
        specialise::fix_short_lengths(module);
    }
    module.each_kernel(|module, geometry, body| {
        if specialises {
            specialise::drop_settled_guards(module, geometry, body);
        }
        indices::favour_plain_indices(module, body);
        if target.may_drive_display {
            loop_guards::add_budgets(module, geometry, body);
        }
        records::lower_checks(body);
        records::lower_prints(module, geometry, body);
        barriers::make_uniform(module, body);
        sizes.push(slices::slice_size(geometry, body, target));
        if sizes.last() != Some(&geometry.blocks) {
            slices::offset_blocks(module, geometry, body);
        }
    });
    recheck(module, "placing barriers");
    if let Some(language) = target.language {
        words::use_words(module, target);
        module.each_kernel(|module, _, body| atomics::expand(module, language, body));
    }
    if target.prefers_wide_indices && target.int64 {
        widen::widen_indices(module);
    }
    records::add_fault_record(module);
    recheck(module, "rewriting for the target");
    sizes
}
