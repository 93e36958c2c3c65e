//! The compiler's stages, in order: from a job to a plan, and from a plan to what a device builds.

use super::{Job, MAX_SOURCE_BYTES, Outcome, StageInfo};
use crate::diagnostic::{Diagnostic, Lines, Span};
use crate::emit::{self, Source};
use crate::ir::analysis::Interface;
use crate::ir::{
    DType, Geometry, Kernel, Language, Module, Role, Target, passes, validate, walk_block,
};
use crate::lang::{Lowered, Script, link_library, lower_kernel};
use crate::launch::{LaunchBlock, Setup};
use crate::plan::{self, Plan, Side};

/// The editor marks this many float64 statements at most.
const MAX_FLOAT64_WARNINGS: usize = 8;

/// A script's syntax and its launch block, with the errors of both.
pub fn parse(source: &str) -> Outcome<(Script, Option<LaunchBlock>)> {
    if source.len() > MAX_SOURCE_BYTES {
        let message = format!("the script is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        return Err(vec![
            Diagnostic::error(Span::NONE, message).help("keep data in `.npy` or `.csv` files"),
        ]);
    }
    match (Script::parse(source), LaunchBlock::find(source)) {
        (Ok(script), Ok(block)) => Ok((script, block)),
        (script, block) => Err(block.err().into_iter().chain(script.err()).flatten().collect()),
    }
}

/// A call that has been compiled as far as it can be without knowing the device.
pub struct Compiled<'a> {
    pub setup: Setup<'a>,
    pub plan: Plan,
    pub returned: Vec<usize>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Compiled<'a> {
    pub fn new(job: &'a Job, script: &'a Script, block: &'a LaunchBlock) -> Outcome<Compiled<'a>> {
        let set_up = |float32| Setup::new(script, block, &job.folder, &job.overrides, float32);
        let mut setup = set_up(job.float32)?;
        let float32 = job.float32 || setup.kernel.asks_for_float32();
        if float32 != job.float32 {
            setup = set_up(float32)?;
        }
        let (plan, returned) = plan(lower_kernel(script, setup.kernel, &setup.call)?, float32)?;
        Ok(Compiled { setup, warnings: float64_warnings(&plan), plan, returned })
    }
}

pub fn stages(plan: &Plan, lines: &Lines) -> Vec<StageInfo> {
    let module = &plan.module;
    let describe = |(kernel, &side): (&Kernel, &Side)| {
        let helpers = Interface::of(module, &kernel.body).functions;
        let mut spans = Vec::new();
        for body in helpers.iter().map(|&id| &module.functions[id].body).chain([&kernel.body]) {
            walk_block(body, &mut |stmt| {
                spans.extend(Some(stmt.span).filter(|span| !span.is_none()))
            });
        }
        let mut lines: Vec<u32> =
            spans.iter().flat_map(|span| lines.line(span.start)..=lines.line(span.end)).collect();
        lines.sort_unstable();
        lines.dedup();
        StageInfo { name: kernel.name.clone(), side, geometry: kernel.geometry, lines }
    };
    let calls = plan.calls.iter().map(|call| StageInfo {
        name: call.name.clone(),
        side: Side::Host,
        geometry: Geometry::ONE_THREAD,
        lines: (lines.line(call.span.start)..=lines.line(call.span.end)).collect(),
    });
    module.kernels.iter().zip(&plan.sides).map(describe).chain(calls).collect()
}

/// The plan, and the positions of the arguments that the kernel returns.
pub fn plan(lowered: Lowered, float32: bool) -> Outcome<(Plan, Vec<usize>)> {
    let Lowered { mut module, checked, returned, .. } = lowered;
    if float32 {
        passes::demote_float64(&mut module);
    }
    passes::optimise(&mut module, checked);
    Ok((plan::cut(module, checked)?, returned))
}

/// The source of a plan's device stages, for a device that has every feature.
pub fn source_in(language: Language, plan: &Plan, lines: &Lines) -> Outcome<Source> {
    let target = Target::unlimited(Some(language));
    let part = Part::new(plan, |side| side == Side::Device, &target, language.name(), lines)?;
    part.source.ok_or_else(Vec::new)
}

/// Float64 that nobody asked for is slow on most GPUs, and missing on many.
pub fn float64_warnings(plan: &Plan) -> Vec<Diagnostic> {
    let module = &plan.module;
    if module
        .arrays
        .iter()
        .any(|(_, array)| matches!(array.role, Role::Argument(_)) && array.dtype == DType::F64)
    {
        return Vec::new();
    }
    let on_device =
        module.kernels.iter().zip(&plan.sides).filter(|(_, side)| **side == Side::Device);
    let spans = on_device
        .flat_map(|(kernel, _)| passes::float64_statements(module, kernel))
        .filter(|span| !span.is_none());
    let warn = |span| {
        Diagnostic::warning(span, "this computes in float64, though no array is float64")
            .help("many GPUs are slow at float64 or lack it: use `//` to divide integers, and `float32(...)` on an integer that meets a float, or in Numba on a float literal")
    };
    spans.take(MAX_FLOAT64_WARNINGS).map(warn).collect()
}

/// The stages of a plan that run on one device, ready for it to build.
pub struct Part {
    pub module: Module,
    pub source: Option<Source>,
    /// The plan's number for each of the module's kernels.
    pub stages: Vec<usize>,
    /// The most blocks that one launch of each kernel may have.
    pub slices: Vec<[u32; 3]>,
}

impl Part {
    /// Takes the stages whose side is `wanted`. Refusals call the target `device`.
    pub fn new(
        plan: &Plan,
        wanted: impl Fn(Side) -> bool,
        target: &Target,
        device: &str,
        lines: &Lines,
    ) -> Outcome<Part> {
        let stages: Vec<usize> =
            (0..plan.sides.len()).filter(|&stage| wanted(plan.sides[stage])).collect();
        let mut module = plan.module.clone();
        let mut sides = plan.sides.iter();
        module.kernels.retain(|_| sides.next().is_some_and(|&side| wanted(side)));
        let slices = passes::prepare(&mut module, target);
        let mut refusals: Vec<_> = module
            .kernels
            .iter()
            .flat_map(|kernel| passes::refusals(&module, kernel, target, device))
            .collect();
        refusals.dedup_by(|a, b| a.message == b.message);
        if !refusals.is_empty() {
            return Err(refusals);
        }
        link_library(&mut module, target, &|expr| emit::lacks(target.language, expr))
            .map_err(|error| vec![error])?;
        if target.cuts_loops_short {
            passes::spell_out_sign_extension(&mut module);
            passes::detect_cut_loops(&mut module);
        }
        validate(&module).map_err(|rule| {
            let error = Diagnostic::error(
                Span::NONE,
                format!("Kiln's compiler has made a mistake: {rule}"),
            );
            vec![error.help("please report it, with the script")]
        })?;
        let source =
            target.language.map(|language| emit::print(&module, language, target.int64, lines));
        Ok(Part { module, source, stages, slices })
    }
}
