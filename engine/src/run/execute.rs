//! Follows a plan's steps: moves arrays, launches, and reads what the kernels report.

use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::backlog::{Queued, Site};
use super::compile::Part;
use super::log::Log;
use super::memory::{Copies, Slot};
use super::program::{Constants, Program, Stage};
use super::{Direction, Event, Side, reports};
use crate::array::HostArray;
use crate::device::{
    BufferId, CacheUse, Clock, Code, Device, DeviceError, Elapsed, Launch, Memory, ProgramId,
    Timing,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::python::PythonCall;
use crate::ir::{
    ArrayId, BinaryOp, ConstantId, Expr, ExprKind, Literal, Origin, Role, VarId, evaluate,
};
use crate::plan::Step;

/// Why a run stopped early.
pub enum Failure {
    Script(Diagnostic),
    /// A thread faulted, perhaps in an earlier run. `kernel` is that of its [`Execution`].
    Fault {
        kernel: usize,
        fault: Diagnostic,
    },
    Device(DeviceError),
}

impl Failure {
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            Failure::Script(error) | Failure::Fault { fault: error, .. } => error,
            Failure::Device(error) => Diagnostic::error(Span::NONE, error.to_string()),
        }
    }
}

impl From<DeviceError> for Failure {
    fn from(error: DeviceError) -> Failure {
        Failure::Device(error)
    }
}

/// A device that has built one of a program's parts.
pub struct Engine<'a> {
    pub device: &'a mut dyn Device,
    pub program: ProgramId,
}

impl<'a> Engine<'a> {
    pub fn build(
        device: &'a mut dyn Device,
        part: &Part,
        side: Side,
        log: &mut Log<'_>,
    ) -> Result<Engine<'a>, Failure> {
        let start = log.now();
        let built = device.build(Code { module: &part.module, source: part.source.as_ref() });
        let duration = log.now() - start;
        match built {
            Ok(built) => {
                log.send(Event::Built {
                    start,
                    duration,
                    side,
                    cache: built.cache,
                    log: built.log,
                });
                Ok(Engine { device, program: built.program })
            }
            Err(DeviceError::Build { log: words }) => {
                let id = &device.info().id;
                let message = format!("the driver of `{id}` could not build the generated source");
                let help = format!(
                    "another device may run it; please report this with the script. The driver said:\n{}",
                    words.trim_end()
                );
                log.send(Event::Built { start, duration, side, cache: CacheUse::Miss, log: words });
                Err(Failure::Script(Diagnostic::error(Span::NONE, message).help(help)))
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// The memory of an array argument.
pub struct Operand<'a> {
    pub position: usize,
    pub array: &'a mut HostArray,
    /// For an array that stays where the run leaves it. Any other ends up on the host.
    pub resident: Option<&'a mut Copies>,
}

impl<'a> Operand<'a> {
    /// The arrays among arguments that are listed by position.
    pub fn on_host(arguments: impl Iterator<Item = Option<&'a mut HostArray>>) -> Vec<Operand<'a>> {
        arguments
            .enumerate()
            .filter_map(|(position, array)| {
                Some(Operand { position, array: array?, resident: None })
            })
            .collect()
    }
}

enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

/// An array that a function of the driver's is given.
pub struct Lent<'a> {
    pub id: ArrayId,
    pub role: Role,
    pub array: &'a mut HostArray,
    pub is_changed: bool,
}

/// Runs a plan's calls.
pub trait Python {
    /// Gives what goes in each of the call's cells. If it fails, it knows why.
    fn call(
        &mut self,
        call: &PythonCall,
        values: &[Literal],
        arrays: &mut [Lent<'_>],
    ) -> Option<Vec<HostArray>>;
}

/// One run of a program. If all its arrays are resident, it may end with launches still queued.
pub struct Execution<'a, 'e> {
    /// The driver's number for the kernel.
    pub kernel: usize,
    pub program: &'a Program,
    pub constants: &'a Constants,
    /// One for each part. The first is the only one that may have memory of its own.
    pub engines: &'a mut [Engine<'e>],
    /// Whether faults name their thread.
    pub shows_threads: bool,
    pub python: Option<&'a mut (dyn Python + 'e)>,
}

struct Executor<'a, 'e, 'l> {
    kernel: usize,
    program: &'a Program,
    constants: &'a Constants,
    engines: &'a mut [Engine<'e>],
    slots: Vec<Option<Slot<'a>>>,
    vars: FxHashMap<VarId, Literal>,
    /// The stages that have run, which need not say again what transfers they were spared.
    have_run: Vec<usize>,
    shows_threads: bool,
    python: Option<&'a mut (dyn Python + 'e)>,
    log: &'a mut Log<'l>,
}

impl Execution<'_, '_> {
    pub fn run(self, mut operands: Vec<Operand<'_>>, log: &mut Log<'_>) -> Result<(), Failure> {
        let Execution { kernel, program, constants, engines, shows_threads, python } = self;
        let may_go_on = !operands.is_empty()
            && operands.iter().all(|it| it.resident.is_some())
            && program.plan.calls.is_empty();
        let (mut slots, mut residents) = (Vec::with_capacity(program.slots.len()), Vec::new());
        for (at, array) in program.slots.iter().enumerate() {
            let Some(array) = array else {
                slots.push(None);
                continue;
            };
            let given = operands.iter().position(|it| array.role == Role::Argument(it.position));
            slots.push(Some(match given.map(|given| operands.swap_remove(given)) {
                Some(Operand { array: held, resident, .. }) => {
                    let copies = resident.as_deref().copied().unwrap_or(Copies::ON_HOST);
                    residents.extend(resident.map(|copies| (at, copies)));
                    Slot::argument(&array.name, held, copies)
                }
                None => {
                    let zeros = HostArray::zeros(array.dtype, &array.shape).map_err(|error| {
                        let message = format!("for `{}`, {error}", array.name);
                        let error = Diagnostic::error(array.span, message);
                        Failure::Script(error.help("use a smaller launch"))
                    })?;
                    let mut slot =
                        Slot::own(&array.name, zeros, at < program.plan.module.arrays.len());
                    // What carries state is written before it is read, or else cleared by a step.
                    slot.copies.device_is_current = array.role == Role::Saved;
                    slot
                }
            }));
        }
        let (vars, have_run) = Default::default();
        let mut executor = Executor {
            kernel,
            program,
            constants,
            engines,
            slots,
            vars,
            have_run,
            shows_threads,
            python,
            log,
        };
        let mut outcome = executor.steps(&program.plan.steps).map(drop);
        if outcome.is_err() || !may_go_on {
            // What was queued came first, and so did its fault.
            outcome = executor.wait().and(outcome);
        }
        for (at, copies) in residents {
            *copies = executor.slots[at].take().map_or(*copies, |slot| slot.copies);
        }
        let outcome = outcome.and_then(|()| executor.download_results());
        if let Some(memory) = executor.engines[0].device.memory() {
            let buffers = executor.slots.iter().flatten().filter_map(|slot| slot.copies.buffer);
            buffers.for_each(|buffer| memory.release(buffer));
        }
        outcome
    }
}

impl Executor<'_, '_, '_> {
    /// Waits for the launches that are queued, and fails if one has.
    fn wait(&mut self) -> Result<(), Failure> {
        self.engines[0].device.memory().map_or(Ok(()), |memory| self.log.wait(memory))
    }

    fn download_results(&mut self) -> Result<(), Failure> {
        let Some(memory) = self.engines[0].device.memory() else { return Ok(()) };
        for (slot, array) in self.slots.iter_mut().zip(&self.program.slots) {
            let is_argument = array.as_ref().is_some_and(|it| matches!(it.role, Role::Argument(_)));
            let Some(slot) = slot.as_mut().filter(|it| is_argument && it.copies.buffer.is_some())
            else {
                continue;
            };
            if slot.copies.host_is_current {
                let reason = "the host's copy is already current".into();
                slot.note_saved(Direction::Download, reason, self.log);
            }
            let reason = || "the device wrote it, and it is a result".into();
            slot.bring(Direction::Download, memory, reason, self.log)?;
        }
        Ok(())
    }

    fn value(&self, expr: &Expr) -> Literal {
        let leaf = |leaf: &Expr| match leaf.kind {
            ExprKind::Constant(id) => self.constants[0][id.index()],
            ExprKind::Var(var) => Some(self.var(var)),
            _ => None,
        };
        // Only a division by zero has no value, and a stage has faulted on it by now.
        evaluate(expr, &leaf).unwrap_or(Literal::int(expr.ty, 0))
    }

    fn var(&self, var: VarId) -> Literal {
        self.vars
            .get(&var)
            .copied()
            .unwrap_or(Literal::int(self.program.plan.module.vars[var].ty, 0))
    }

    fn steps(&mut self, steps: &[Step]) -> Result<Flow, Failure> {
        for step in steps {
            match self.step(step)? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    fn step(&mut self, step: &Step) -> Result<Flow, Failure> {
        match step {
            Step::Run(stage) => self.stage(*stage)?,
            Step::Python(call, values) => self.call_python(*call, values)?,
            Step::Assign(var, value) => drop(self.vars.insert(*var, self.value(value))),
            Step::Fetch(var, cell) => {
                if let Some(cell) = self.on_host(Some(cell.index()), || {
                    "the host needs it for the stages that follow".into()
                })? {
                    let value = cell.get(0);
                    self.vars.insert(*var, value.cast(self.program.plan.module.vars[*var].ty));
                }
            }
            Step::Clear(array) => self.clear(array.index()),
            Step::If { condition, then, otherwise } => {
                return self.steps(if self.value(condition).is_true() { then } else { otherwise });
            }
            Step::Loop { counter, condition, body } => {
                counter.iter().for_each(|it| _ = self.vars.insert(it.var, self.value(&it.start)));
                while self.value(condition).is_true() {
                    match self.steps(body)? {
                        Flow::Break => break,
                        Flow::Return => return Ok(Flow::Return),
                        Flow::Next | Flow::Continue => {}
                    }
                    if let Some(counter) = counter {
                        self.vars.extend(
                            BinaryOp::Add
                                .apply(self.var(counter.var), self.value(&counter.step))
                                .map(|next| (counter.var, next)),
                        );
                    }
                }
            }
            Step::Launch(steps) => _ = self.steps(steps)?,
            Step::Break => return Ok(Flow::Break),
            Step::Continue => return Ok(Flow::Continue),
            Step::Return => return Ok(Flow::Return),
        }
        Ok(Flow::Next)
    }

    /// An array's current contents, if any stage uses it.
    fn on_host(
        &mut self,
        slot: Option<usize>,
        reason: impl FnOnce() -> String,
    ) -> Result<Option<&mut HostArray>, Failure> {
        let Some(slot) = slot.and_then(|at| self.slots[at].as_mut()) else { return Ok(None) };
        if let Some(memory) = self.engines[0].device.memory() {
            slot.bring(Direction::Download, memory, reason, self.log)?;
        }
        Ok(Some(slot.host()))
    }

    fn stage(&mut self, number: usize) -> Result<(), Failure> {
        let stage = &self.program.stages[number];
        let Part { module, slices, .. } = &self.program.parts[stage.part];
        let is_queued = self.engines[stage.part].device.memory().is_some();
        // A stage that prints is waited for, so an earlier fault must not be taken for its own.
        if !is_queued || stage.print_slot.is_some() {
            self.wait()?;
        }
        self.place_arrays(number, stage)?;
        let (start, geometry, size) =
            (self.log.now(), module.kernels[stage.kernel].geometry, slices[stage.kernel]);
        let firsts = |axis: usize| (0..geometry.blocks[axis]).step_by(size[axis] as usize);
        let (mut total, mut fault): (Option<Timing>, _) = (None, None);
        for first in
            firsts(2).flat_map(|z| firsts(1).flat_map(move |y| firsts(0).map(move |x| [x, y, z])))
        {
            let left = [0, 1, 2].map(|axis| geometry.blocks[axis] - first[axis]);
            let blocks = [0, 1, 2].map(|axis| size[axis].min(left[axis]));
            let site = stage.fault_slot.map(|_| Site {
                kernel: self.kernel,
                faults: Arc::clone(&stage.faults),
                geometry,
                first_block: first,
                shows_thread: self.shows_threads && geometry.thread_count() > 1,
            });
            let outcome = match is_queued {
                true => self.queue(number, site, first, blocks, blocks == left),
                false => self.run_now(stage, site, first, blocks, &mut total),
            };
            match outcome {
                Err(failure @ Failure::Fault { .. }) => {
                    fault = Some(failure);
                    break;
                }
                outcome => outcome?,
            }
        }
        if let Some(Timing { elapsed, tier }) = total {
            self.log.send(Event::Launched { start, elapsed, stage: number, tier });
        }
        if stage.print_slot.is_some() {
            // What threads printed before a fault helps to find it.
            match self.wait() {
                Err(failure @ Failure::Fault { .. }) => fault = Some(failure),
                waited => waited?,
            }
        }
        if let Some(record) = self.on_host(stage.print_slot, String::new)? {
            let (text, is_complete) = reports::printed(module, record.as_slice());
            stage.print_slot.into_iter().for_each(|slot| self.clear(slot));
            if !text.is_empty() {
                self.log.send(Event::Printed(text));
            }
            if !is_complete {
                let warning = Diagnostic::warning(
                    Span::NONE,
                    "the kernel printed more than 1 MiB of values, and the rest is left out",
                );
                self.log.send(Event::Diagnostic(
                    warning.help("print from fewer threads, as in `if i < 10: print(...)`"),
                ));
            }
        }
        fault.map_or(Ok(()), Err)
    }

    /// Runs a slice on a device that works in the host's memory, and adds its time to `total`.
    fn run_now(
        &mut self,
        stage: &Stage,
        site: Option<Site>,
        first: [u32; 3],
        blocks: [u32; 3],
        total: &mut Option<Timing>,
    ) -> Result<(), Failure> {
        if let Some(mut timing) = self.launch(stage, first, blocks, None)? {
            timing.elapsed.duration += total.map(|it| it.elapsed.duration).unwrap_or_default();
            *total = Some(timing);
        }
        let record = self.on_host(stage.fault_slot, String::new)?;
        let fault = site.zip(record).and_then(|(site, it)| reports::fault(&site, it.as_slice()));
        fault.map_or(Ok(()), |fault| Err(Failure::Fault { kernel: self.kernel, fault }))
    }

    /// Gives a slice to the device, and waits only if what comes next depends on how it ends.
    fn queue(
        &mut self,
        number: usize,
        site: Option<Site>,
        first: [u32; 3],
        blocks: [u32; 3],
        is_last_slice: bool,
    ) -> Result<(), Failure> {
        let (stage, device) = (&self.program.stages[number], &mut self.engines[0].device);
        self.log.backlog.turn_to(&device.info().id);
        let memory = device.memory().ok_or_else(DeviceError::mismatch)?;
        let has_clock = memory.has_clock();
        let record = site.map(|site| self.log.backlog.record_for(site, memory)).transpose()?;
        let time = Instant::now();
        self.launch(stage, first, blocks, record)?;
        let (began, trace) = (self.log.began, self.log.trace.clone());
        self.log.backlog.add_launch(Queued { stage: number, is_last_slice, began, trace }, time);
        // After a loop has used up its budget in one slice, it would do so in all the others.
        let is_watched = stage.must_be_checked || record.is_some() && !is_last_slice;
        if is_watched || !has_clock || self.log.backlog.is_full() { self.wait() } else { Ok(()) }
    }

    fn call_python(&mut self, number: usize, values: &[Expr]) -> Result<(), Failure> {
        self.wait()?;
        let plan = &self.program.plan;
        let call = &plan.calls[number];
        let values: Vec<Literal> = values.iter().map(|value| self.value(value)).collect();
        for id in call.arrays() {
            self.on_host(Some(id.index()), || format!("`{}` is given it", call.name))?;
        }
        let slots = plan.module.arrays.iter().zip(&mut self.slots);
        let mut lent: Vec<Lent<'_>> = slots
            .filter(|((id, _), _)| call.arrays().any(|given| given == *id))
            .filter_map(|((id, array), slot)| {
                Some(Lent { id, role: array.role, array: slot.as_mut()?.host(), is_changed: false })
            })
            .collect();
        let start = self.log.now();
        let Some(python) = &mut self.python else {
            let error = Diagnostic::error(call.span, "this calls Python, and no driver is running");
            return Err(Failure::Script(
                error.help("remove the launch block, or the `_python_` names"),
            ));
        };
        let results = python.call(call, &values, &mut lent);
        let changed: Vec<ArrayId> =
            lent.iter().filter(|it| it.is_changed).map(|it| it.id).collect();
        for id in changed.iter().chain(&call.cells) {
            self.slots[id.index()].iter_mut().for_each(|slot| slot.note_written(false));
        }
        let elapsed = Elapsed { duration: self.log.now() - start, clock: Clock::Host };
        self.log.send(Event::Launched {
            start,
            elapsed,
            stage: plan.sides.len() + number,
            tier: None,
        });
        for (id, result) in call.cells.iter().zip(results.ok_or(DeviceError::Interrupted)?) {
            self.slots[id.index()].iter_mut().for_each(|slot| slot.host().copy_from(&result));
        }
        Ok(())
    }

    fn clear(&mut self, slot: usize) {
        self.slots[slot].iter_mut().for_each(Slot::clear);
    }

    /// Makes the stage's arrays current on its side.
    fn place_arrays(&mut self, number: usize, stage: &Stage) -> Result<(), Failure> {
        let Some(memory) = self.engines[0].device.memory() else { return Ok(()) };
        let on_device = stage.part == 0;
        let direction = if on_device { Direction::Upload } else { Direction::Download };
        let name = &self.program.plan.module.kernels[number].name;
        let is_first_run = !self.have_run.contains(&number);
        self.have_run.extend(is_first_run.then_some(number));
        for used in stage.uses.iter().filter(|used| Some(used.slot) != stage.fault_slot) {
            let Some(slot) = &mut self.slots[used.slot] else { continue };
            let role = self.program.slots[used.slot].as_ref().map(|array| array.role);
            // No plain host program would copy Kiln's own state, so that saves nothing.
            let shows_saving = is_first_run && role != Some(Role::Saved);
            if slot.has_arrived(direction) {
                if shows_saving && slot.copies.buffer.is_some() {
                    let reason = format!("`{name}` uses the copy that is already there");
                    slot.note_saved(direction, reason, self.log);
                }
                if on_device {
                    slot.allocate(memory)?;
                }
            } else if used.overwrites {
                if shows_saving {
                    slot.note_saved(direction, format!("`{name}` overwrites all of it"), self.log);
                }
                slot.allocate(memory)?;
            } else {
                let reason = || {
                    if used.reads {
                        format!("`{name}` reads it")
                    } else {
                        format!("`{name}` may write only part of it")
                    }
                };
                slot.bring(direction, memory, reason, self.log)?;
            }
        }
        Ok(())
    }

    fn launch(
        &mut self,
        stage: &Stage,
        first: [u32; 3],
        blocks: [u32; 3],
        record: Option<BufferId>,
    ) -> Result<Option<Timing>, Failure> {
        let constants = &self.program.parts[stage.part].module.constants;
        let scalar = |&id: &ConstantId| match constants[id].origin {
            Origin::Carried(var) => self.var(var).cast(constants[id].ty),
            Origin::FirstBlock(axis) => Literal::I32(first[axis] as i32),
            _ => self.constants[stage.part][id.index()]
                .expect("only these two kinds of constant are unknown before the run"),
        };
        let scalars: Vec<Literal> = stage.scalars.iter().map(scalar).collect();
        let Engine { device, program } = &mut self.engines[stage.part];
        let in_own_memory = device.memory().is_some();
        let (mut uses, mut arrays) =
            (stage.uses.iter().peekable(), Vec::with_capacity(stage.uses.len()));
        for (at, slot) in self.slots.iter_mut().enumerate() {
            let Some((used, slot)) = uses.next_if(|it| it.slot == at).zip(slot.as_mut()) else {
                continue;
            };
            if let Some(record) = record.filter(|_| stage.fault_slot == Some(at)) {
                arrays.push(Memory::Device(record));
                continue;
            }
            if used.writes {
                slot.note_written(in_own_memory);
            }
            arrays.push(match slot.copies.buffer.filter(|_| in_own_memory) {
                Some(buffer) => Memory::Device(buffer),
                None => Memory::Host(slot.host()),
            });
        }
        Ok(device
            .launch(*program, Launch { kernel: stage.kernel, blocks, arrays, scalars: &scalars })?)
    }
}
