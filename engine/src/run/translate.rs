//! Generated source without a run, for the editor and for `kiln translate`.

use super::choose::preference;
use super::compile::{Compiled, Part, parse, source_in, stages};
use super::inputs::Recipe;
use super::{Job, Outcome, StageInfo, with_room};
use crate::device::vector_source;
use crate::diagnostic::{Diagnostic, Lines, Severity, Span};
use crate::emit::Source;
use crate::ir::{Language, Target};
use crate::lang::Script;
use crate::launch::{LaunchBlock, no_kernel, outermost_kernels, propose};
use crate::plan::{Plan, Side};

#[derive(Clone, Debug, Default)]
pub struct Translation {
    pub diagnostics: Vec<Diagnostic>,
    /// Empty if `diagnostics` has an error. An error here is one that only that language has.
    pub sources: Vec<(Language, Result<Source, Vec<Diagnostic>>)>,
    pub stages: Vec<StageInfo>,
    /// For a script with a kernel and no launch block, the text of the block that was assumed.
    pub proposal: Option<String>,
}

/// Translates for devices that have every feature. It never runs the script's code.
pub fn translate(job: &Job, languages: &[Language]) -> Translation {
    let mut translation = Translation::default();
    if let Err(errors) = with_room(|| fill(&mut translation, job, languages)) {
        translation.diagnostics.extend(errors);
    }
    translation
}

/// As [`translate`], with the vector C of `cpu`'s native tier for each stage in turn.
pub fn translate_to_c(job: &Job) -> (Translation, Option<String>) {
    let mut translation = Translation::default();
    let printed = with_room(|| {
        let (plan, lines) = (fill(&mut translation, job, &[])?, Lines::new(&job.source));
        let on_device = |side| side == Side::Device;
        let Part { module, .. } =
            Part::new(&plan, on_device, &Target::unlimited(None), "`cpu`", &lines)?;
        let kernels =
            module.kernels.iter().filter(|it| it.geometry.threads.iter().all(|&count| count > 0));
        let texts = kernels.map(|kernel| {
            vector_source(&module, kernel).map_err(|why| vec![Diagnostic::error(kernel.span, why)])
        });
        Ok(texts.collect::<Outcome<Vec<_>>>()?.join("\n"))
    });
    let source = printed.map_err(|errors: Vec<_>| translation.diagnostics.extend(errors)).ok();
    (translation, source)
}

/// What to say of a script with no launch block, and the block to propose if it has a kernel.
pub(super) fn missing_block(script: &Script) -> (Diagnostic, Option<String>) {
    let Some(kernel) = outermost_kernels(script).last().or(script.kernels().last()) else {
        return (no_kernel(Span::NONE), None);
    };
    let proposal = propose(script, kernel);
    let error = Diagnostic::error(
        kernel.span(),
        "the script has no launch block to say what to run this with",
    );
    (
        error.help(format!("start the script with one, such as:\n{}", proposal.trim_end())),
        Some(proposal),
    )
}

fn fill(translation: &mut Translation, job: &Job, languages: &[Language]) -> Outcome<Plan> {
    let (script, block) = parse(&job.source)?;
    let block = match block {
        Some(block) => block,
        None => {
            let (error, proposal) = missing_block(&script);
            let Some(proposal) = proposal else { return Err(vec![error]) };
            let message =
                "the script has no launch block, so the types and sizes here are guesses".into();
            translation.diagnostics.push(Diagnostic {
                severity: Severity::Warning,
                message,
                ..error
            });
            // After the script, so that the script's own spans stay as they are.
            let block = LaunchBlock::find(&format!("{}\n{proposal}", job.source))?;
            translation.proposal = Some(proposal);
            block.unwrap_or_default()
        }
    };
    let compiled = Compiled::new(job, &script, &block).map_err(|mut errors| {
        errors
            .iter_mut()
            .filter(|error| error.span.end as usize > job.source.len())
            .for_each(|error| error.span = Span::NONE);
        errors
    })?;
    preference(compiled.setup.kernel)?;
    let recipes =
        Recipe::inputs(&compiled.setup).chain(Recipe::expectations(&compiled.setup, &block));
    let errors: Vec<_> =
        recipes.flat_map(|recipe| recipe.errors(&script, &compiled.setup.scope)).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let lines = Lines::new(&job.source);
    translation.stages = stages(&compiled.plan, &lines);
    let source = |&language: &Language| (language, source_in(language, &compiled.plan, &lines));
    translation.sources = languages.iter().map(source).collect();
    translation.diagnostics.extend(compiled.warnings);
    Ok(compiled.plan)
}
