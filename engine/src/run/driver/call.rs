//! One call of a kernel by a driver: finds its variant, gathers its memory and runs it.

use std::cell::RefCell;
use std::time::Instant;

use super::layout::{Region, arrange};
use super::messages::{Error, Invocation, Question, Value};
use super::python::{Journal, Stages, Stop};
use super::runtime::{Client, Runtime};
use super::variants::Variant;
use crate::array::HostArray;
use crate::device::{Cpu, Device};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::Literal;
use crate::lang::GATHERED;
use crate::run::choose::OpenDevices;
use crate::run::compile::Part;
use crate::run::execute::{Engine, Execution, Failure, Operand, Python};
use crate::run::log::{Log, Trace};
use crate::run::memory::Copies;
use crate::run::program::{Constants, Program};
use crate::run::{Direction, Event, Side, with_room};

/// A region with its memory.
pub struct Held {
    pub region: Region,
    pub array: HostArray,
    resident: Option<Copies>,
    may_change: bool,
    /// The contents before the call, where that may have to start again.
    original: Option<Box<HostArray>>,
}

impl Runtime {
    pub(super) fn run(
        &mut self,
        invocation: &Invocation,
        client: &mut dyn Client,
        log: &mut Log<'_>,
    ) -> Result<(), Error> {
        let mut journal = Journal::default();
        loop {
            match self.attempt(invocation, client, &mut journal, log) {
                Ok(()) => return Ok(()),
                Err(Stop::Recompile) => journal.rewind(),
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
    }

    fn attempt(
        &mut self,
        invocation: &Invocation,
        client: &mut dyn Client,
        journal: &mut Journal,
        log: &mut Log<'_>,
    ) -> Result<(), Stop> {
        let names = &self.kernel(invocation)?.definition.names;
        let (arguments, regions) =
            arrange(&invocation.values, names, |id| self.residents.size_of(id))?;
        let kernel = &mut self.kernels[invocation.kernel];
        let before = kernel.variants.first().map(|variant| std::ptr::from_ref(&**variant));
        kernel.select(invocation, &arguments, &journal.known, &self.settings, &mut self.devices)?;
        let is_same_variant = before == Some(&*kernel.variants[0]);
        check(&regions, &kernel.variants[0], &kernel.definition.names)?;
        // One queue keeps its own order, but two do not keep each other's.
        if log.backlog.device() != Some(&kernel.variants[0].device.id) {
            log.wait_on_any(&mut self.devices)?;
        }
        let is_news = self.introduce(invocation.kernel, is_same_variant, log);
        if let Variant { calls: 0, note: Some(note), .. } =
            &*self.kernels[invocation.kernel].variants[0]
            && self.shown.is_none()
        {
            let help = "choose a device with `kiln.use(id)` to silence this";
            client.ask(&Question::Warn(&Diagnostic::warning(Span::NONE, note).help(help)))?;
        }
        let mut held = self.hold(invocation.kernel, regions, client, log)?;

        let variant = &mut *self.kernels[invocation.kernel].variants[0];
        variant.calls += 1;
        let calls_python = !variant.program.plan.calls.is_empty();
        let own = held.iter().filter(|it| calls_python && it.region.buffer.is_none());
        let stages = RefCell::new(Stages {
            client,
            journal,
            regions: own.map(|it| it.region.clone()).collect(),
            depends_on_order: calls_python && variant.program.plan.depends_on_order(),
            stop: None,
        });
        variant.trace = self.is_tracing.then(Trace::default);
        let backlog = std::mem::take(&mut log.backlog);
        let began = log.began.or_else(|| self.is_tracing.then(Instant::now));
        let mut sink = |event: Event| {
            let question = match &event {
                Event::Printed(text) => Question::Print(text),
                Event::Diagnostic(warning) => Question::Warn(warning),
                _ => return log.send(event),
            };
            let stages = &mut *stages.borrow_mut();
            if stages.stop.is_none() && !stages.journal.is_replaying() {
                stages.stop = stages.client.ask(&question).err().map(Stop::Failed);
            }
        };
        let (devices, host) = (&mut self.devices, self.host.get_or_insert_default());
        let mut inner = Log::new(began, &mut sink);
        (inner.backlog, inner.trace) = (backlog, variant.trace.clone());
        let outcome = engines(variant, devices, host, is_news, &mut inner).and_then(
            |(program, mut engines)| {
                execute(program, &mut engines, invocation, &mut held, &mut &stages, &mut inner)
            },
        );
        let Log { backlog, .. } = inner;
        log.backlog = backlog;
        let outcome = stages.into_inner().stop.map_or(outcome.map_err(Stop::Failed), Err);

        let is_undone = matches!(outcome, Err(Stop::Recompile));
        // Every buffer must be accounted for before anything else can fail.
        for Held { region, array, resident, original, .. } in &mut held {
            if let Some(original) = original.take().filter(|_| is_undone) {
                array.copy_from(&original);
                *resident = resident.map(|it| Copies { buffer: it.buffer, ..Copies::ON_HOST });
            }
            if let Some((buffer, copies)) = region.buffer.zip(*resident) {
                self.residents.get(buffer)?.copies = copies;
            }
        }
        for Held { region, array, may_change, .. } in
            held.iter().filter(|_| outcome.is_ok() || is_undone)
        {
            match region.buffer {
                Some(buffer) => self.residents.get(buffer)?.settle(&mut self.devices, log)?,
                None if *may_change => client.give_back(region.bytes.start, array)?,
                None => {}
            }
        }
        outcome.and_then(|()| Ok(self.remember(invocation, held, log)?))
    }

    /// Gets the memory of a call of a kernel's first variant.
    fn hold(
        &mut self,
        kernel: usize,
        regions: Vec<Region>,
        client: &mut dyn Client,
        log: &mut Log<'_>,
    ) -> Result<Vec<Held>, Error> {
        let variant = &*self.kernels[kernel].variants[0];
        let may_start_again = variant.assumptions().next().is_some();
        let mut held = Vec::with_capacity(regions.len());
        for mut region in regions {
            let (effect, shape) =
                (variant.effects[region.position], std::mem::take(&mut region.shape));
            let may_change = effect.writes || effect.lends && region.is_writable;
            let keeps_original = may_change && may_start_again;
            let (array, resident) = match region.buffer {
                Some(buffer) => {
                    let resident = self.residents.get(buffer)?;
                    resident.move_to(&variant.device.id, &mut self.devices, log)?;
                    if keeps_original {
                        let reason =
                            "the call starts again if a `cpu.` function returns a new type";
                        resident.bring(Direction::Download, reason, &mut self.devices, log)?;
                    }
                    // SAFETY: No other region has this buffer, and it is not released while held.
                    (unsafe { resident.view(region.dtype, shape) }, Some(resident.copies))
                }
                None => (
                    client.take(
                        region.bytes.start,
                        region.dtype,
                        shape,
                        effect.needs_contents || keeps_original,
                    )?,
                    None,
                ),
            };
            let original = keeps_original.then(|| array.try_clone().map(Box::new)).transpose()?;
            held.push(Held { region, array, resident, may_change, original });
        }
        Ok(held)
    }
}

/// Refuses a call that would write where it must not, or to memory that it sees in two ways.
fn check(regions: &[Region], variant: &Variant, names: &[String]) -> Result<(), Error> {
    let writes = |region: &Region| variant.effects[region.position].writes;
    for (at, region) in regions.iter().enumerate() {
        let name = || names[region.position].trim_start_matches(GATHERED);
        if writes(region) && !region.is_writable {
            let message = format!(
                "the kernel writes to `{}`, which is read-only; pass an array that it may change",
                name()
            );
            return Err(Error::Argument(message));
        }
        let clashes = |other: &&Region| {
            region.overlaps(other) && (region.buffer.is_some() || writes(region) || writes(other))
        };
        if let Some(other) = regions[..at].iter().find(clashes) {
            return Err(Error::Argument(format!(
                "`{}` and `{}` are the same memory with different types of element; pass a copy as one of them",
                names[other.position],
                name()
            )));
        }
    }
    Ok(())
}

fn build<'a>(
    device: &'a mut dyn Device,
    part: &Part,
    side: Side,
    is_new: bool,
    log: &mut Log<'_>,
) -> Result<Engine<'a>, Error> {
    // Making room for a compiler's recursion takes longer than a launch.
    match is_new {
        true => with_room(|| Engine::build(device, part, side, log).map(|engine| engine.program))
            .map(|program| Engine { device, program }),
        false => Engine::build(device, part, side, log),
    }
    .map_err(|failure| match failure {
        Failure::Script(error) => Error::Compile(vec![error]),
        failure => failure.into(),
    })
}

/// A variant's program with the constants that are fixed in it.
type Code<'a> = (&'a Program, Option<&'a Constants>);

/// Builds what a variant needs. A build that was there already is shown only if the call `is_news`.
fn engines<'a>(
    variant: &'a mut Variant,
    devices: &'a mut OpenDevices,
    host: &Cpu,
    is_news: bool,
    log: &mut Log<'_>,
) -> Result<(Code<'a>, Vec<Engine<'a>>), Error> {
    let (program, is_first) = (&variant.program, variant.calls == 1);
    let mut engines = Vec::with_capacity(program.parts.len());
    if !variant.is_on_cpu() {
        // Other kernels may have been built since, and the device's cache makes this quick.
        let (device, part) = (devices.get(&variant.device.id)?, &program.parts[0]);
        engines.push(match is_news {
            true => build(device, part, Side::Device, is_first, log),
            false => build(device, part, Side::Device, is_first, &mut Log::new(None, &mut drop)),
        }?);
    }
    let parts = program.parts.iter().zip([Side::Device, Side::Host]);
    for (part, side) in parts.skip(engines.len() + variant.executors.len()) {
        let mut executor = host.another();
        let built = build(&mut executor, part, side, true, log)?.program;
        variant.executors.push((executor, built));
    }
    engines.extend(
        variant.executors.iter_mut().map(|(device, program)| Engine { device, program: *program }),
    );
    Ok(((program, variant.constants.as_ref()), engines))
}

fn execute<'e>(
    (program, constants): Code<'_>,
    engines: &mut [Engine<'e>],
    invocation: &Invocation,
    held: &mut [Held],
    python: &mut (dyn Python + 'e),
    log: &mut Log<'_>,
) -> Result<(), Error> {
    let computed;
    let constants = match constants {
        Some(constants) => constants,
        None => {
            computed = program.constants(&|position| match invocation.values[position] {
                Value::Number(number) => number.value,
                _ => Literal::I32(0),
            });
            &computed
        }
    };
    let operands = held.iter_mut().map(|Held { region, array, resident, .. }| Operand {
        position: region.position,
        array,
        resident: resident.as_mut(),
    });
    let (kernel, python) = (invocation.kernel, Some(python));
    let execution = Execution { kernel, program, constants, engines, shows_threads: true, python };
    Ok(execution.run(operands.collect(), log)?)
}
