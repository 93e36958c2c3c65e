//! A driver's kernels, each compiled once for each kind of call.
//!
//! A kernel is first specialised for the values of its scalars, which gives the best code. A scalar
//! that then changes is left open, so that a time step or a seed does not recompile at every call.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use super::messages::{Definition, Error, Invocation};
use super::results::guesses;
use crate::device::{Backend, Cpu, DeviceInfo, ProgramId};
use crate::diagnostic::{Diagnostic, Lines, Span};
use crate::emit::Source;
use crate::ir::python::{Expected, Returned};
use crate::ir::{Geometry, Language, Literal, Ty};
use crate::lang::{
    Argument, Call, DYNAMIC_SHARED_BYTES, KernelDef, Number, Results, Script, lower_kernel,
};
use crate::plan::Plan;
use crate::run::choose::{Choice, OpenDevices, preference};
use crate::run::compile::{float64_warnings, parse, plan, source_in, stages};
use crate::run::log::Trace;
use crate::run::program::{Constants, Effect, Program};
use crate::run::{Event, Outcome, with_room};

/// The most variants that a kernel keeps.
const MAX_VARIANTS: usize = 64;
/// The most types of result to try for a kernel's `cpu.` calls.
const MAX_GUESSES: usize = 1000;

/// The user's choices, which hold for every kernel.
#[derive(Clone, Default)]
pub struct Settings {
    pub device: Option<String>,
    pub float32: bool,
}

pub struct Kernel {
    pub definition: Definition,
    script: OnceCell<Script>,
    /// From the most recently used.
    #[expect(clippy::vec_box, reason = "they are large, and change places often")]
    pub variants: Vec<Box<Variant>>,
}

pub struct Variant {
    geometry: Option<Geometry>,
    shared_bytes: u32,
    arguments: Vec<Argument>,
    pub program: Program,
    /// Absent where some depend on scalars that were left open.
    pub constants: Option<Constants>,
    /// By position.
    pub effects: Vec<Effect>,
    /// The positions of the arguments that the kernel returns.
    pub returned: Vec<usize>,
    pub device: DeviceInfo,
    pub note: Option<String>,
    /// The parts that run on the CPU, each built in an executor of its own.
    pub executors: Vec<(Cpu, ProgramId)>,
    /// Until they have been shown.
    pub warnings: Vec<Diagnostic>,
    pub translating: Duration,
    pub calls: u64,
    pub trace: Option<Trace>,
}

/// `number` as a scalar that is left open.
fn opened(number: Number) -> Argument {
    let is_small = number.weak && matches!(number.value, Literal::I64(0..=0x7fff_ffff));
    Argument::Variable { ty: if is_small { Ty::I32 } else { number.value.ty() }, weak: number.weak }
}

impl Variant {
    fn serves(&self, invocation: &Invocation, arguments: &[Argument]) -> bool {
        (self.geometry, self.shared_bytes) == (invocation.geometry, invocation.shared_bytes)
            && self.arguments.iter().zip(arguments).all(|pair| match pair {
                (open @ Argument::Variable { .. }, Argument::Number(number)) => {
                    *open == opened(*number)
                }
                (compiled, given) => compiled == given,
            })
    }

    /// What the kernel assumes that its `cpu.` calls return.
    pub fn assumptions(&self) -> impl Iterator<Item = (Span, &Returned)> {
        self.program.plan.calls.iter().filter_map(|call| match &call.expected {
            Expected::Assumed(returned) => Some((call.span, returned)),
            _ => None,
        })
    }

    fn agrees_with(&self, known: &[(Span, Returned)]) -> bool {
        known
            .iter()
            .all(|(span, returned)| self.assumptions().all(|it| it.0 != *span || it.1 == returned))
    }

    pub fn is_on_cpu(&self) -> bool {
        self.device.backend == Backend::Cpu
    }
}

impl Kernel {
    pub fn new(definition: Definition) -> Result<Kernel, Error> {
        let (script, _) = with_room(|| parse(&definition.text)).map_err(Error::Compile)?;
        if script.kernels().next().is_none() {
            return Err(Error::compile("the definition has no kernel"));
        }
        Ok(Kernel { definition, script: script.into(), variants: Vec::new() })
    }

    /// Frees all that can be made again from the definition.
    pub fn forget(&mut self) {
        (self.script, self.variants) = Default::default();
    }

    fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            with_room(|| Script::parse(&self.definition.text)).expect("`new` parsed it")
        })
    }

    pub fn def(&self) -> KernelDef<'_> {
        self.script().kernels().last().expect("`new` found one")
    }

    /// Puts a variant that serves the call first. `known` is what its `cpu.` calls have returned.
    pub fn select(
        &mut self,
        invocation: &Invocation,
        arguments: &[Argument],
        known: &[(Span, Returned)],
        settings: &Settings,
        devices: &mut OpenDevices,
    ) -> Result<(), Error> {
        if let Some(at) = self
            .variants
            .iter()
            .position(|it| it.serves(invocation, arguments) && it.agrees_with(known))
        {
            self.variants[..=at].rotate_right(1);
            return Ok(());
        }
        let mut attempts = vec![
            self.with_changing_scalars_open(arguments, |_| true),
            // An int may size an array, and a float seldom does.
            self.with_changing_scalars_open(arguments, Ty::is_float),
            arguments.to_vec(),
        ];
        attempts.dedup();
        let mut outcome = Err(Vec::new());
        for arguments in attempts {
            outcome = outcome.or_else(|_| {
                with_room(|| self.compile(invocation, arguments, known, settings, devices))
            });
        }
        let variant = outcome.map_err(Error::Compile)?;
        self.variants.truncate(MAX_VARIANTS - 1);
        self.variants.insert(0, Box::new(variant));
        Ok(())
    }

    fn with_changing_scalars_open(
        &self,
        arguments: &[Argument],
        may_open: fn(Ty) -> bool,
    ) -> Vec<Argument> {
        let open = |(at, argument): (usize, &Argument)| match argument {
            Argument::Number(number)
                if may_open(number.value.ty())
                    && self.variants.iter().any(|it| it.arguments[at] != *argument) =>
            {
                opened(*number)
            }
            _ => argument.clone(),
        };
        arguments.iter().enumerate().map(open).collect()
    }

    /// The plan, and the positions of the arguments that the kernel returns.
    fn plan(
        &self,
        invocation: &Invocation,
        arguments: &[Argument],
        known: &[(Span, Returned)],
        settings: &Settings,
    ) -> Outcome<(Plan, Vec<usize>)> {
        let shared_bytes =
            Number { value: Literal::I64(invocation.shared_bytes.into()), weak: true };
        let mut call = Call {
            geometry: invocation.geometry,
            arguments: self.definition.names.iter().cloned().zip(arguments.to_vec()).collect(),
            constants: vec![(DYNAMIC_SHARED_BYTES.into(), shared_bytes)],
            results: Results { known: known.to_vec(), guesses: Vec::new() },
        };
        let calls = self.definition.text.matches("cpu.").count().saturating_sub(known.len());
        let mut lowered = Err(Vec::new());
        for guesses in guesses(arguments)
            .take_while(|it| it.len() <= calls)
            .take(MAX_GUESSES)
            .chain([Vec::new()])
        {
            call.results.guesses = guesses;
            lowered = match (lowered, lower_kernel(self.script(), self.def(), &call)) {
                // The best guess has the fewest errors that are its own fault.
                (Err(fewest), Err(errors)) if (1..=errors.len()).contains(&fewest.len()) => {
                    Err(fewest)
                }
                (_, latest) => latest,
            };
            if lowered.is_ok() {
                break;
            }
        }
        plan(lowered?, settings.float32 || self.def().asks_for_float32())
    }

    fn compile(
        &self,
        invocation: &Invocation,
        arguments: Vec<Argument>,
        known: &[(Span, Returned)],
        settings: &Settings,
        devices: &mut OpenDevices,
    ) -> Outcome<Variant> {
        let (began, lines) = (Instant::now(), Lines::new(&self.definition.text));
        let (plan, returned) = self.plan(invocation, &arguments, known, settings)?;
        let (warnings, lowering) = (float64_warnings(&plan), began.elapsed());
        let Choice { info, part, note, translating } =
            devices.choose(settings.device.as_deref(), preference(self.def())?, &plan, &lines)?;
        let program = Program::with_host_stages(plan, part, &lines)?;
        let is_open = arguments.iter().any(|it| matches!(it, Argument::Variable { .. }));
        Ok(Variant {
            geometry: invocation.geometry,
            shared_bytes: invocation.shared_bytes,
            constants: (!is_open).then(|| program.fixed_constants()),
            effects: (0..arguments.len()).map(|position| program.effect_on(position)).collect(),
            arguments,
            program,
            returned,
            device: info,
            note,
            executors: Vec::new(),
            warnings,
            translating: lowering + translating,
            calls: 0,
            trace: None,
        })
    }

    /// The source for a device that has every feature.
    pub fn source(
        &self,
        invocation: &Invocation,
        arguments: &[Argument],
        settings: &Settings,
        language: Language,
    ) -> Outcome<String> {
        with_room(|| {
            let (plan, _) = self.plan(invocation, arguments, &[], settings)?;
            Ok(source_in(language, &plan, &Lines::new(&self.definition.text))?.text)
        })
    }

    fn script_line(&self, line: u32) -> Option<u32> {
        *self.definition.script_lines.get((line as usize).checked_sub(1)?)?
    }

    /// The event that introduces the first variant, with the running script's lines.
    pub fn translated(&self, start: Duration, duration: Duration) -> Event {
        let program = &self.variants[0].program;
        let mut stages = stages(&program.plan, &Lines::new(&self.definition.text));
        for stage in &mut stages {
            stage.lines = stage.lines.iter().filter_map(|&line| self.script_line(line)).collect();
            stage.lines.sort_unstable();
            stage.lines.dedup();
        }
        let source = program.parts[0].source.clone().map(|source| self.in_script(source));
        Event::Translated { start, duration, kernel: self.def().name().to_owned(), stages, source }
    }

    /// The source, linked to the running script's lines.
    pub fn in_script(&self, source: Source) -> Source {
        let lines = source.script_lines.iter().map(|line| self.script_line((*line)?));
        Source { script_lines: lines.collect(), ..source }
    }

    /// The running script's line for a place in the definition.
    pub fn line_of(&self, span: Span) -> Option<u32> {
        self.script_line(Lines::new(&self.definition.text).line(span.start))
            .filter(|_| !span.is_none())
    }
}
