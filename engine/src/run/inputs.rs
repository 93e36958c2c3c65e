//! Makes the launch block's arrays, and the arrays that it expects.

use std::path::Path;

use super::compile::{Part, plan};
use super::execute::{Engine, Execution, Operand};
use super::log::Log;
use super::program::Program;
use super::{Event, Outcome, Side};
use crate::array::{ArrayError, HostArray, Shape};
use crate::device::Device;
use crate::diagnostic::{Diagnostic, Lines, Span};
use crate::ir::DType;
use crate::lang::{Argument, Call, Formula, Script, lower_formula};
use crate::launch::{Contents, LaunchBlock, Setup, Term, files, fill_random, fitted};
use crate::plan::Plan;

/// The block's arrays, by their positions in its scope. Numbers and second names have none.
pub type Arrays = Vec<Option<HostArray>>;

/// An array of the block: the one at `position` of the scope, or one like it.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub position: usize,
    pub span: Span,
    pub contents: &'a Contents,
    /// How many of the scope's arguments its formula can use.
    pub visible: usize,
}

impl<'a> Recipe<'a> {
    pub fn inputs(setup: &'a Setup<'a>) -> impl Iterator<Item = Recipe<'a>> {
        setup.inputs.iter().map(|input| Recipe {
            position: input.position,
            span: input.span,
            contents: input.contents,
            visible: input.position,
        })
    }

    pub fn expectations(
        setup: &'a Setup<'a>,
        block: &'a LaunchBlock,
    ) -> impl Iterator<Item = Recipe<'a>> {
        block.expectations.iter().filter_map(|it| {
            Some(Recipe {
                position: setup.scope.array_named(&it.name)?,
                span: it.span,
                contents: &it.contents,
                visible: setup.scope.arguments.len(),
            })
        })
    }

    fn layout(&self, scope: &'a Call) -> (DType, &'a [u64]) {
        match &scope.arguments[self.position].1 {
            Argument::Array { dtype, shape } => (*dtype, shape),
            _ => unreachable!("a recipe is for an array"),
        }
    }

    fn compile(&self, script: &Script, scope: &Call, formula: &Formula) -> Outcome<Plan> {
        let visible = Call { arguments: scope.arguments[..self.visible].to_vec(), ..scope.clone() };
        let (dtype, shape) = self.layout(scope);
        Ok(plan(lower_formula(script, formula, &visible, dtype, shape)?, false)?.0)
    }

    /// The errors in the recipe that can be found without making the array.
    pub fn errors(&self, script: &Script, scope: &Call) -> Vec<Diagnostic> {
        let dtype = self.layout(scope).0;
        match self.contents {
            Contents::Fill(Term::Formula(formula)) => {
                self.compile(script, scope, formula).err().unwrap_or_default()
            }
            Contents::Fill(Term::Number(number, span)) => {
                fitted((number.value, *span), dtype).err().into_iter().collect()
            }
            Contents::Values { values, .. } => {
                values.iter().find_map(|&value| fitted(value, dtype).err()).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }
}

pub struct Maker<'a> {
    pub script: &'a Script,
    pub scope: &'a Call,
    pub folder: &'a Path,
    pub cpu: &'a mut dyn Device,
    /// What formulas print.
    pub printed: String,
}

impl Maker<'_> {
    pub fn make(&mut self, recipe: Recipe<'_>, arrays: &mut Arrays) -> Outcome<HostArray> {
        let (dtype, shape) = recipe.layout(self.scope);
        let no_room = |error: ArrayError| {
            vec![Diagnostic::error(recipe.span, error.to_string()).help("use smaller arrays")]
        };
        let mismatch = |span, found: &[u64]| {
            let message = format!(
                "this has the shape {}, and the array has the shape {}",
                Shape(found),
                Shape(shape)
            );
            vec![Diagnostic::error(span, message).help("give as many elements as the array has")]
        };
        if let Contents::File((path, span)) = recipe.contents {
            let read = files::read(&self.folder.join(path), Some(dtype))
                .map_err(|problem| vec![Diagnostic::error(*span, problem)])?;
            return read.reshaped(shape).map_err(|read| mismatch(*span, read.shape()));
        }
        let mut array = HostArray::zeros(dtype, shape).map_err(no_room)?;
        match recipe.contents {
            Contents::Zeros | Contents::File(_) => {}
            Contents::Random { seed, low, high } => fill_random(&mut array, *seed, *low, *high)
                .map_err(|problem| {
                    vec![
                        Diagnostic::error(recipe.span, problem)
                            .help("give a `low` below `high`, both within the dtype's range"),
                    ]
                })?,
            Contents::Fill(Term::Number(number, span)) => {
                array.fill(fitted((number.value, *span), dtype).map_err(|error| vec![error])?)
            }
            Contents::Values { shape, values } if values.len() != array.len() => {
                return Err(mismatch(recipe.span, shape));
            }
            Contents::Values { values, .. } => {
                for (at, &value) in values.iter().enumerate() {
                    array.set(at, fitted(value, dtype).map_err(|error| vec![error])?);
                }
            }
            Contents::Fill(Term::Formula(formula)) => {
                let plan = recipe.compile(self.script, self.scope, formula)?;
                let target = &self.cpu.info().target;
                let part = Part::new(&plan, |_| true, target, "the CPU", &Lines::new(""))?;
                let program = Program::new(plan, vec![part]);
                // A formula's helper may change its arguments, and the kernel must not see that.
                let mut copies: Arrays = (0..recipe.visible).map(|_| None).collect();
                for position in (0..recipe.visible).filter(|&at| program.effect_on(at).writes) {
                    copies[position] = arrays[position]
                        .as_ref()
                        .map(HostArray::try_clone)
                        .transpose()
                        .map_err(no_room)?;
                }
                let arguments = copies
                    .iter_mut()
                    .zip(arrays)
                    .map(|(copy, original)| copy.as_mut().or(original.as_mut()));
                self.run(&program, formula.span(), arguments.chain([Some(&mut array)]).collect())?;
            }
        }
        Ok(array)
    }

    fn run(
        &mut self,
        program: &Program,
        span: Span,
        arguments: Vec<Option<&mut HostArray>>,
    ) -> Outcome<()> {
        let mut sink = |event| {
            if let Event::Printed(text) = event {
                self.printed += &text;
            }
        };
        let mut log = Log::new(None, &mut sink);
        let constants = &program.fixed_constants();
        let outcome =
            Engine::build(self.cpu, &program.parts[0], Side::Host, &mut log).and_then(|engine| {
                let engines = &mut [engine];
                Execution {
                    kernel: 0,
                    program,
                    constants,
                    engines,
                    shows_threads: false,
                    python: None,
                }
                .run(Operand::on_host(arguments.into_iter()), &mut log)
            });
        outcome.map_err(|failure| match failure.into_diagnostic() {
            error if error.span.is_none() => vec![Diagnostic { span, ..error }],
            error if span.range().contains(&(error.span.start as usize)) => vec![error],
            error => vec![error.label(span, "while this was computed")],
        })
    }
}
