//! Runs jobs one after another, keeping devices and their builds warm between them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::choose::{Choice, OpenDevices, preference};
use super::compile::{Compiled, parse, stages};
use super::driver::{self, Package};
use super::execute::{Engine, Execution, Failure, Operand};
use super::inputs::{Arrays, Maker, Recipe};
use super::log::Log;
use super::program::Program;
use super::translate::missing_block;
use super::{Event, Job, Outcome, Output, Side, with_room};
use crate::array::HostArray;
use crate::device::{Cpu, DeviceList, Devices, Tier};
use crate::diagnostic::{Diagnostic, Lines};
use crate::ir::Target;
use crate::lang::{Argument, Script};
use crate::launch::{LaunchBlock, Setup, compare};

#[derive(Default)]
pub struct Session {
    devices: OpenDevices,
    /// Runs CPU stages and the launch block's formulas.
    host: Option<Cpu>,
    package: Option<Package>,
}

impl Session {
    pub fn new() -> Session {
        Session::default()
    }

    pub fn with_devices(devices: Devices) -> Session {
        Session {
            devices: OpenDevices { all: devices, ..OpenDevices::default() },
            ..Session::default()
        }
    }

    /// A session that can also run a script's own Python code.
    pub fn with_package(package: Package) -> Session {
        Session { package: Some(package), ..Session::default() }
    }

    /// Has later runs compile as if their device could do only what `mask` leaves of it.
    pub fn set_mask(&mut self, mask: Option<fn(&mut Target)>) {
        self.devices.mask = mask;
    }

    /// Keeps `cpu` to one tier, or with none lets it choose.
    pub fn set_cpu_tier(&mut self, tier: Option<Tier>) {
        self.devices.all.cpu_tier = tier;
        self.devices.open.remove("cpu");
    }

    pub fn devices(&mut self) -> DeviceList {
        self.devices.all.list()
    }

    /// Runs a job to its end. The last event is always `Finished`.
    pub fn run(&mut self, job: &Job, sink: &mut dyn FnMut(Event)) {
        let mut log = Log::new(Some(Instant::now()), sink);
        let ok = with_room(|| self.try_run(job, &mut log)).unwrap_or_else(|errors| {
            errors.into_iter().for_each(|error| log.send(Event::Diagnostic(error)));
            false
        });
        log.send(Event::Finished { duration: log.now(), ok });
    }

    /// Says whether every expectation was met.
    fn try_run(&mut self, job: &Job, log: &mut Log<'_>) -> Outcome<bool> {
        let (script, block) = parse(&job.source)?;
        let Some(block) = block else {
            return match self.package.as_ref().filter(|_| driver::is_driver(&job.source)) {
                Some(package) => driver::run(job, package, &mut self.devices, log),
                None => Err(vec![missing_block(&script).0]),
            };
        };
        if job.driver.capture.is_some() || !job.driver.arguments.is_empty() {
            let error = Diagnostic::error(
                block.span,
                "with a launch block, the script's own code does not run, so it has no launches to capture and takes no arguments",
            );
            return Err(vec![error.help("remove the block, or leave those options out")]);
        }
        let Compiled { setup, plan, returned, warnings } = Compiled::new(job, &script, &block)?;
        let (lines, lowering) = (Lines::new(&job.source), log.now());
        warnings.into_iter().for_each(|warning| log.send(Event::Diagnostic(warning)));
        let Choice { info, part, note, translating } =
            self.devices.choose(job.device.as_deref(), preference(setup.kernel)?, &plan, &lines)?;
        let program = &Program::with_host_stages(plan, part, &lines)?;
        let id = info.id.clone();
        log.send(Event::DeviceChosen { device: Box::new(info), note });
        log.send(Event::Translated {
            start: Duration::ZERO,
            duration: lowering + translating,
            kernel: setup.kernel.name().to_owned(),
            stages: stages(&program.plan, &lines),
            source: program.parts[0].source.clone(),
        });

        let start = log.now();
        let (mut arrays, expected) = self.make_arrays(job, &script, &block, &setup, log)?;
        let bytes = arrays.iter().flatten().map(|array| array.bytes().len() as u64).sum();
        log.send(Event::Prepared { start, duration: log.now() - start, bytes });

        let (call, scope) = (&setup.call, &setup.scope);
        let position_of = |(name, argument): &(String, Argument)| {
            scope.array_named(name).filter(|_| matches!(argument, Argument::Array { .. }))
        };
        let mut unclaimed: Vec<_> = arrays.iter_mut().map(Option::as_mut).collect();
        let arguments =
            call.arguments.iter().map(|argument| unclaimed[position_of(argument)?].take());
        self.execute(&id, program, Operand::on_host(arguments), log).map_err(|failure| {
            // A device that fails may be unusable, so the next run opens it afresh.
            if let Failure::Device(_) = failure {
                self.devices.open.remove(&id);
            }
            vec![failure.into_diagnostic()]
        })?;

        let arrays: Vec<_> = arrays.into_iter().map(|array| array.map(Arc::new)).collect();
        for (name, _) in &call.arguments {
            let Some((position, array)) = call
                .array_named(name)
                .zip(scope.array_named(name).and_then(|at| arrays[at].clone()))
            else {
                continue;
            };
            log.send(Event::Result(Output {
                name: name.clone(),
                array,
                written: program.effect_on(position).writes,
                returned: returned.contains(&position),
            }));
        }
        let mut ok = true;
        for (expectation, expected) in block.expectations.iter().zip(expected) {
            if let Some(actual) =
                scope.array_named(&expectation.name).and_then(|at| arrays[at].as_ref())
            {
                let verdict = compare(&expectation.name, actual, &expected?, expectation.tolerance);
                ok &= verdict.passed;
                log.send(Event::Checked(verdict));
            }
        }
        Ok(ok)
    }

    fn execute(
        &mut self,
        id: &str,
        program: &Program,
        operands: Vec<Operand<'_>>,
        log: &mut Log<'_>,
    ) -> Result<(), Failure> {
        let device = &mut **self.devices.open.get_mut(id).expect("the chosen device is open");
        let mut engines = vec![Engine::build(device, &program.parts[0], Side::Device, log)?];
        if let Some(part) = program.parts.get(1) {
            engines.push(Engine::build(self.host.get_or_insert_default(), part, Side::Host, log)?);
        }
        let constants = &program.fixed_constants();
        let execution = Execution {
            kernel: 0,
            program,
            constants,
            engines: &mut engines,
            shows_threads: true,
            python: None,
        };
        execution.run(operands, log)
    }

    /// The inputs, and what is expected of them. An expectation's error waits until after the run,
    /// since a fault in the kernel matters more.
    fn make_arrays(
        &mut self,
        job: &Job,
        script: &Script,
        block: &LaunchBlock,
        setup: &Setup<'_>,
        log: &mut Log<'_>,
    ) -> Outcome<(Arrays, Vec<Outcome<HostArray>>)> {
        let mut maker = Maker {
            script,
            scope: &setup.scope,
            folder: &job.folder,
            // A build would take a core from the kernel that is about to be timed.
            cpu: &mut self.host.get_or_insert_default().executor(),
            printed: String::new(),
        };
        let mut arrays: Arrays = setup.scope.arguments.iter().map(|_| None).collect();
        for recipe in Recipe::inputs(setup) {
            arrays[recipe.position] = Some(maker.make(recipe, &mut arrays)?);
        }
        let expected = Recipe::expectations(setup, block)
            .map(|recipe| maker.make(recipe, &mut arrays))
            .collect();
        if !maker.printed.is_empty() {
            log.send(Event::Printed(maker.printed));
        }
        Ok((arrays, expected))
    }
}
