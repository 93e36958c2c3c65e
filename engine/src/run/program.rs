//! A plan with its code, and all that can be worked out about running it before it runs.

use std::sync::Arc;

use super::compile::Part;
use super::{Outcome, Side};
use crate::diagnostic::Lines;
use crate::ir::analysis::{Interface, is_filled_first};
use crate::ir::record::Fault;
use crate::ir::{Arena, Array, ArrayId, ConstantId, Literal, Role, Target};
use crate::plan::{Plan, Step};

pub struct Program {
    pub plan: Plan,
    /// The device's stages, and then the CPU's if they are apart.
    pub parts: Vec<Part>,
    pub stages: Vec<Stage>,
    /// What each slot holds, if it is used: the plan's arrays by id, then each part's records.
    pub slots: Vec<Option<Array>>,
}

pub struct Stage {
    pub part: usize,
    /// A position in the part's kernels.
    pub kernel: usize,
    /// In the order of the kernel's parameters, which is also that of the slots.
    pub uses: Vec<Use>,
    pub scalars: Vec<ConstantId>,
    pub fault_slot: Option<usize>,
    pub print_slot: Option<usize>,
    /// The part's, for a queued launch that outlives the program.
    pub faults: Arc<Arena<Fault>>,
    /// Whether it can fault before another stage, whose own checks may have been dropped for its.
    pub must_be_checked: bool,
}

pub struct Use {
    pub slot: usize,
    pub reads: bool,
    pub writes: bool,
    /// Whether nothing that the array held beforehand matters.
    pub overwrites: bool,
}

/// What a call does with one of its arguments' memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    pub needs_contents: bool,
    pub writes: bool,
    /// Whether a function of the driver's gets it, and so may write it too.
    pub lends: bool,
}

/// The value of each constant of each part, in one launch.
pub type Constants = Vec<Vec<Option<Literal>>>;

/// The stage after which nothing runs, if there is sure to be one.
fn last_stage(steps: &[Step]) -> Option<usize> {
    match steps.last()? {
        Step::Launch(steps) => last_stage(steps),
        Step::Run(stage) => Some(*stage),
        _ => None,
    }
}

impl Program {
    /// `device_part` has the stages of the device's side.
    pub fn with_host_stages(plan: Plan, device_part: Part, lines: &Lines) -> Outcome<Program> {
        let mut parts = vec![device_part];
        if plan.sides.contains(&Side::Host) {
            let target = Target::unlimited(None);
            parts.push(Part::new(&plan, |side| side == Side::Host, &target, "the CPU", lines)?);
        }
        Ok(Program::new(plan, parts))
    }

    /// Each of the plan's stages must be in one of the parts.
    pub fn new(plan: Plan, parts: Vec<Part>) -> Program {
        let planned = plan.module.arrays.len();
        let (mut slots, mut stages) = (vec![None; planned], Vec::new());
        for (at, part) in parts.iter().enumerate() {
            let faults = Arc::new(part.module.faults.clone());
            let shift = slots.len() - planned;
            let slot_of = |id: ArrayId| id.index() + if id.index() < planned { 0 } else { shift };
            slots.resize(part.module.arrays.len() + shift, None);
            for (kernel, &number) in part.stages.iter().enumerate() {
                let interface = Interface::of(&part.module, &part.module.kernels[kernel].body);
                // A part may see bytes as words, and read a word just to change some of it, so the
                // plan's description is the true one.
                let original = &plan.module.kernels[number];
                let planned_uses = Interface::of(&plan.module, &original.body).buffers;
                let mut uses = Vec::new();
                for &(id, access) in &interface.buffers {
                    let owner = if id.index() < planned { &plan.module } else { &part.module };
                    slots[slot_of(id)] = Some(owner.arrays[id].clone());
                    let planned_use = planned_uses.iter().find(|(used, _)| *used == id);
                    let reads = planned_use.is_none_or(|(_, access)| access.read);
                    let overwrites = !reads
                        && is_filled_first(&plan.module, original.geometry, &original.body, id);
                    uses.push(Use { slot: slot_of(id), reads, writes: access.written, overwrites });
                }
                let [fault_slot, print_slot] = [Role::Fault, Role::Print].map(|role| {
                    let slot = part.module.array_for(role).map(slot_of);
                    slot.filter(|&slot| uses.iter().any(|it| it.slot == slot))
                });
                let scalars = interface.scalars;
                let must_be_checked =
                    fault_slot.is_some() && last_stage(&plan.steps) != Some(number);
                let faults = Arc::clone(&faults);
                let stage = Stage {
                    part: at,
                    kernel,
                    uses,
                    scalars,
                    fault_slot,
                    print_slot,
                    faults,
                    must_be_checked,
                };
                stages.push((number, stage));
            }
        }
        for id in plan.calls.iter().flat_map(|call| call.arrays().chain(call.cells.clone())) {
            slots[id.index()] = Some(plan.module.arrays[id].clone());
        }
        stages.sort_by_key(|(number, _)| *number);
        Program { plan, parts, stages: stages.into_iter().map(|it| it.1).collect(), slots }
    }

    /// `variable` gives the argument at a position whose value was left open when compiling.
    pub fn constants(&self, variable: &dyn Fn(usize) -> Literal) -> Constants {
        self.parts.iter().map(|part| part.module.constant_values(variable)).collect()
    }

    /// The constants of a program that was specialised on every argument.
    pub fn fixed_constants(&self) -> Constants {
        self.constants(&|_| unreachable!("no argument was left open"))
    }

    pub fn effect_on(&self, position: usize) -> Effect {
        let holds_it = |array: &Option<Array>| {
            array.as_ref().is_some_and(|array| array.role == Role::Argument(position))
        };
        let Some(slot) = self.slots.iter().position(holds_it) else { return Effect::default() };
        let use_in = |stage: usize| self.stages[stage].uses.iter().find(|it| it.slot == slot);
        // Only the first stage is sure to run.
        let is_overwritten = match self.plan.steps.first() {
            Some(Step::Launch(steps)) if let Some(&Step::Run(first)) = steps.first() => {
                use_in(first).is_some_and(|it| it.overwrites)
            }
            _ => false,
        };
        let writes = (0..self.stages.len()).filter_map(use_in).any(|it| it.writes);
        let lends = self.plan.calls.iter().any(|call| call.arrays().any(|id| id.index() == slot));
        Effect { needs_contents: !is_overwritten, writes, lends }
    }
}
