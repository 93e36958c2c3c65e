//! The state of one lowering: registers, slots, labels and the code so far.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::known::{Known, Recipe};
use super::scopes::{self, Scopes};
use super::{
    ArrayInfo, Dest, Input, Inst, Operation, Program, Reg, Register, Slot, Update, cells,
    orientation, spin,
};
use crate::ir::analysis::Interface;
use crate::ir::{
    ArrayId, Constant, ConstantId, ExprKind, Geometry, Kernel, Literal, Module, Origin, Role,
    Space, Stmt, Ty, VarId,
};

/// Helpers are inlined, so a short script can ask for any amount of code.
const MAX_INSTRUCTIONS: usize = 1 << 21;

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` has over {MAX_INSTRUCTIONS} operations once its helpers are inlined; use a loop in \
     place of repeated calls"
)]
pub struct TooLarge(String);

/// Lowers one kernel of a module that is ready for a device.
pub fn lower(module: &Module, kernel: &Kernel) -> Result<Program, TooLarge> {
    let marked = kernel.body.iter().any(spin::spins).then(|| spin::mark_stretches(&kernel.body));
    let body = marked.as_ref().unwrap_or(&kernel.body);
    let interface = Interface::of(module, body);
    let used = || interface.buffers.iter().chain(&interface.declared);
    let arrays: Vec<_> = used()
        .map(|&(id, access)| {
            let array = &module.arrays[id];
            let (dtype, space, elements) = (array.dtype, array.space, array.element_count());
            let (read, written) = (access.read, access.written);
            let length_scalar = interface.scalars.iter().position(|&it| is_length(module, it, id));
            ArrayInfo { dtype, space, elements, length_scalar, read, written, only_update: None }
        })
        .collect();
    let program = Program {
        fault_record: used().position(|&(id, _)| module.arrays[id].role == Role::Fault),
        threads: kernel.geometry.threads,
        cooperative: arrays.iter().any(|array| array.space == Space::Shared)
            || body.iter().any(Stmt::synchronises),
        spins: marked.is_some(),
        fast_math: module.fast_math,
        arrays,
        ..Program::default()
    };
    let mut builder = Builder {
        module,
        geometry: kernel.geometry,
        arrays: used().map(|&(id, _)| id).collect(),
        scalars: interface.scalars,
        program,
        known: Known::default(),
        literals: FxHashMap::default(),
        effort: 0,
        inputs: FxHashMap::default(),
        labels: vec![0],
        depth: 0,
        skip: 0,
        vars: FxHashMap::default(),
        scopes: Rc::new(scopes::find(body, &[])),
        loops: Vec::new(),
        function: None,
    };
    builder.block(body);
    if builder.is_too_large() {
        return Err(TooLarge(kernel.name.clone()));
    }
    builder.place(0);
    let mut program = builder.finish();
    orientation::orient(&mut program);
    cells::assign(&mut program);
    Ok(program)
}

/// Whether a constant is an array's number of elements, narrowed to 32 bits.
fn is_length(module: &Module, constant: ConstantId, array: ArrayId) -> bool {
    let Constant { origin: Origin::Derived(value), known: Some(Literal::I32(_)), .. } =
        &module.constants[constant]
    else {
        return false;
    };
    let ExprKind::Cast(wide) = &value.kind else { return false };
    matches!(wide.kind, ExprKind::Constant(id) if module.constants[id].origin == Origin::Length(array, 0))
        && module.arrays[array].shape.len() == 1
}

/// A place in the code that may not have been reached yet.
pub type Label = u32;

/// A variable's register, and the first slot whose lanes can still read it.
#[derive(Clone, Copy)]
pub struct Home {
    pub reg: Reg,
    pub depth: Slot,
}

pub struct Builder<'a> {
    pub module: &'a Module,
    pub geometry: Geometry,
    pub scalars: Vec<ConstantId>,
    pub arrays: Vec<ArrayId>,
    pub program: Program,
    pub known: Known,
    pub literals: FxHashMap<Reg, Literal>,
    /// The instructions asked for, with those that turned out needless.
    pub effort: usize,
    inputs: FxHashMap<Input, Reg>,
    labels: Vec<u32>,
    /// The slots in use.
    pub depth: Slot,
    /// Where to go when no lane is active: the next place at which waiting lanes join.
    pub skip: Label,
    pub vars: FxHashMap<VarId, Home>,
    pub scopes: Rc<Scopes>,
    /// For each loop, the slot of the lanes that left it. The next holds those that continued.
    pub loops: Vec<Slot>,
    /// The result of the function being inlined. Lanes that have returned wait in its first slot.
    pub function: Option<Home>,
}

impl Builder<'_> {
    pub fn is_too_large(&self) -> bool {
        self.program.code.len().max(self.effort / 4) > MAX_INSTRUCTIONS
    }

    pub fn emit(&mut self, inst: Inst) {
        inst.dest().into_iter().for_each(|dest| self.known.note_write(dest.reg));
        if inst.synchronises() {
            self.known.forget_all();
        }
        self.program.code.push(inst);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        self.labels.len() as Label - 1
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label as usize] = self.program.code.len() as u32;
    }

    /// Runs `inner` with `count` more slots, given the first of them and the label of its end.
    /// There, the lanes in that slot resume.
    pub fn region(&mut self, count: Slot, inner: impl FnOnce(&mut Self, Slot, Label)) {
        let (slot, outer, end) = (self.depth, self.skip, self.label());
        self.depth += count;
        self.program.slots = self.program.slots.max(self.depth);
        self.skip = end;
        self.apart(|this| inner(this, slot, end));
        (self.depth, self.skip) = (slot, outer);
        self.place(end);
        self.emit(Inst::Resume { slot, empty: outer });
    }

    /// Runs `inner`, whose results not every later lane will have.
    pub fn apart(&mut self, inner: impl FnOnce(&mut Self)) {
        let mark = self.known.mark();
        inner(self);
        self.known.forget_since(mark);
    }

    /// A register, whose cell is chosen at the end.
    pub fn allocate(&mut self, ty: Ty) -> Reg {
        self.program.registers.push(Register { ty, cell: 0 });
        Reg(self.program.registers.len() as u32 - 1)
    }

    pub fn input(&mut self, input: Input) -> Reg {
        self.inputs.get(&input).copied().unwrap_or_else(|| {
            let reg = self.allocate(match input {
                Input::Literal(value) => value.ty(),
                Input::Scalar(_, ty) => ty,
                _ => Ty::I32,
            });
            if let Input::Literal(value) = input {
                self.literals.insert(reg, value);
            }
            self.inputs.insert(input, reg);
            self.program.inputs.push((reg, input));
            reg
        })
    }

    pub fn int(&mut self, ty: Ty, value: u64) -> Reg {
        self.input(Input::Literal(Literal::int(ty, value.into())))
    }

    /// A new register for a variable that begins here.
    pub fn home(&mut self, ty: Ty) -> Home {
        Home { reg: self.allocate(ty), depth: self.depth }
    }

    /// Likewise, holding zero. A merge reads its destination, which must not seem to come from an
    /// earlier round.
    pub fn zeroed_home(&mut self, ty: Ty) -> Home {
        let (home, zero) = (self.home(ty), self.int(ty, 0));
        self.deliver(zero, Some(home.reg.into()));
        home
    }

    pub fn dest(&self, home: Home) -> Dest {
        Dest { reg: home.reg, keep: (home.depth.min(self.depth), self.depth) }
    }

    /// Emits the instruction that `make` gives for `into`, or for a new register, unless one has
    /// the result of its `recipe` already.
    pub fn produce(
        &mut self,
        ty: Ty,
        recipe: Option<Recipe>,
        into: Option<Dest>,
        make: impl FnOnce(Dest) -> Inst,
    ) -> Reg {
        if let Some(found) = recipe.and_then(|recipe| self.known.find(recipe)) {
            return self.deliver(found, into);
        }
        let dest = into.unwrap_or_else(|| self.allocate(ty).into());
        self.emit(make(dest));
        recipe.into_iter().for_each(|recipe| self.known.add(recipe, dest.reg));
        dest.reg
    }

    pub fn compute(&mut self, operation: Operation, values: &[Reg], into: Option<Dest>) -> Reg {
        let operands = std::array::from_fn(|at| *values.get(at).unwrap_or(&values[0]));
        if let Some(value) = self.folded(operation, operands) {
            return self.deliver(value, into);
        }
        let recipe = Some(Recipe::Compute(operation, operands));
        self.produce(operation.result, recipe, into, |dest| Inst::Compute {
            operation,
            dest,
            operands,
        })
    }

    /// `from` itself, or its copy in `into`.
    pub fn deliver(&mut self, from: Reg, into: Option<Dest>) -> Reg {
        self.effort += 1;
        let Some(dest) = into.filter(|dest| dest.reg != from) else { return from };
        self.emit(Inst::Copy { dest, from });
        dest.reg
    }

    fn finish(mut self) -> Program {
        // For each array that is used, the one update that has been its only use so far.
        let mut updates = vec![None; self.program.arrays.len()];
        for inst in &mut self.program.code {
            if let Some(target) = inst.target_mut() {
                *target = self.labels[*target as usize];
            }
            let (array, update) = match *inst {
                Inst::Atomic { array, update, old: None, .. } => (array, Some(update)),
                Inst::Atomic { array, .. }
                | Inst::Load { array, .. }
                | Inst::Store { array, .. } => (array, None),
                _ => continue,
            };
            let only: &mut Option<Update> = updates[array as usize].get_or_insert(update);
            *only = only.filter(|&only| Some(only) == update);
        }
        for (array, update) in self.program.arrays.iter_mut().zip(updates) {
            array.only_update = update.flatten();
        }
        self.program
    }
}
