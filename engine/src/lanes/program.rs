//! The instructions, and the tables that they refer to.

use std::ops::RangeInclusive;

use crate::ir::record::FaultId;
use crate::ir::{BinaryOp, CompareOp, DType, Literal, MathFn, Space, Ty, UnaryOp};

/// A position in [`Program::registers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

/// One variable or temporary. Registers that are never in use at once have the same `cell`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub ty: Ty,
    /// A position in [`Program::cells`].
    pub cell: u32,
}

/// A place where lanes wait. Slots are numbered by nesting, so an inner statement's are higher.
pub type Slot = u32;

/// A position in [`Program::code`], or its length to end the batch.
pub type Target = u32;

/// The size of one lane of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Bit,
    Narrow,
    Wide,
}

impl Width {
    pub const ALL: [Width; 3] = [Width::Bit, Width::Narrow, Width::Wide];

    pub fn of(ty: Ty) -> Width {
        match ty {
            Ty::Bool => Width::Bit,
            _ if ty.is_wide() => Width::Wide,
            _ => Width::Narrow,
        }
    }

    pub fn bits(self) -> usize {
        [1, 32, 64][self as usize]
    }
}

/// Where a result goes. Lanes that wait in the slots from `keep.0` up to `keep.1` keep their old
/// values. No other inactive lane will read the register, so it may get anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dest {
    pub reg: Reg,
    pub keep: (Slot, Slot),
}

impl From<Reg> for Dest {
    fn from(reg: Reg) -> Dest {
        Dest { reg, keep: (0, 0) }
    }
}

/// What a register holds when a batch begins. No instruction writes such a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Literal(Literal),
    /// A position in the launch's scalars, and the type there.
    Scalar(usize, Ty),
    ThreadIndex(usize),
    BlockIndex(usize),
    GridSize(usize),
    /// The lane's position in the batch.
    Lane,
    /// The lanes in a batch.
    LaneCount,
    /// Which of the batch's blocks the lane is in, from 0.
    BlockInBatch,
}

/// An operator of the IR, with its meaning there. None can fail: where the IR's rules are broken,
/// as they may be in an inactive lane, the result is any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Op {
    Unary(UnaryOp),
    /// `And`, `Or` and the wrapping operators appear in their plain forms.
    Binary(BinaryOp),
    Compare(CompareOp),
    Select,
    Cast,
    Bitcast,
    Math(MathFn),
    /// `a * b + c`, rounded once.
    MulAdd,
    /// `a * b - c`, rounded once.
    MulSub,
    /// `c - a * b`, rounded once.
    NegMulAdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    /// The operands' type. The condition of a `Select` is a bool.
    pub ty: Ty,
    pub result: Ty,
    /// Whether a signed result may overflow in an active lane. An unsigned one always may.
    pub wraps: bool,
}

impl Operation {
    pub const fn new(op: Op, ty: Ty, result: Ty) -> Operation {
        Operation { op, ty, result, wraps: false }
    }
}

/// An [`AtomicOp`](crate::ir::AtomicOp) without its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

impl Update {
    /// The value that leaves any element unchanged, if the order of updates does not matter.
    pub fn identity(self, ty: Ty) -> Option<Literal> {
        let float = |value: f64| Literal::F64(value).cast(ty);
        Some(match self {
            Update::Add | Update::Or | Update::Xor => float(-0.0),
            Update::Min => float(f64::INFINITY),
            Update::Max => float(f64::NEG_INFINITY),
            Update::And => Literal::int(ty, -1),
            Update::Exchange | Update::CompareExchange => return None,
        })
    }

    /// Whether values may be combined with each other before the element. In a least or a
    /// greatest, a NaN would hide the values that were combined with it.
    pub fn folds(self, ty: Ty) -> bool {
        self.identity(ty).is_some() && (self == Update::Add || ty.is_int())
    }
}

/// An `array` is a position in [`Program::arrays`], and an `index` is one element's position in
/// it. An index out of range reads any value, and writes no element of any array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A plain tag is quicker to dispatch on than one packed into a field.
#[repr(u8)]
pub enum Inst {
    Copy {
        dest: Dest,
        from: Reg,
    },
    /// The first operand is repeated in place of those that the operation does not take.
    Compute {
        operation: Operation,
        dest: Dest,
        operands: [Reg; 3],
    },
    /// A bool element is loaded and stored as an `I32`.
    Load {
        array: u32,
        index: Reg,
        dest: Dest,
    },
    Store {
        array: u32,
        index: Reg,
        value: Reg,
    },
    Atomic {
        update: Update,
        array: u32,
        index: Reg,
        value: Reg,
        /// For `CompareExchange`. Other updates repeat `value`.
        expected: Reg,
        old: Option<Dest>,
    },
    Barrier,
    /// Orders this core's memory accesses, as other cores see them.
    Fence,
    Vote {
        dest: Dest,
        condition: Reg,
    },
    /// The values are `I64`s.
    Fault {
        fault: FaultId,
        values: [Reg; 2],
    },

    /// Lanes where `condition` is not `when` wait in `slot`. If that would be all of them, they
    /// stay active and go to `none` instead.
    Branch {
        condition: Reg,
        when: bool,
        slot: Slot,
        none: Target,
    },
    /// The active and the waiting lanes change places. Goes to `empty` if none is then active.
    Swap {
        slot: Slot,
        empty: Target,
    },
    /// The waiting lanes become active too. Goes to `empty` if none is then active.
    Resume {
        slot: Slot,
        empty: Target,
    },
    /// The first waiting lane becomes the only active one. Goes to `empty` if none waits.
    Admit {
        slot: Slot,
        empty: Target,
    },
    /// The active lanes wait in `slot`, or with no slot, end.
    Leave {
        slot: Option<Slot>,
        to: Target,
    },
    /// Goes back to the top of a loop, which if it `is_counted` has under 2³² rounds.
    Jump {
        to: Target,
        is_counted: bool,
    },
}

impl Inst {
    /// Where the instruction may go, other than to the next one.
    pub fn target(mut self) -> Option<Target> {
        self.target_mut().copied()
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self, Inst::Leave { .. } | Inst::Jump { .. })
    }

    pub fn synchronises(&self) -> bool {
        matches!(self, Inst::Barrier | Inst::Vote { .. })
    }

    pub fn dest(mut self) -> Option<Dest> {
        self.dest_mut().copied()
    }

    pub fn dest_mut(&mut self) -> Option<&mut Dest> {
        match self {
            Inst::Copy { dest, .. }
            | Inst::Compute { dest, .. }
            | Inst::Load { dest, .. }
            | Inst::Vote { dest, .. } => Some(dest),
            Inst::Atomic { old, .. } => old.as_mut(),
            _ => None,
        }
    }

    /// Visits each operand.
    pub fn each_read(mut self, mut visit: impl FnMut(Reg)) {
        self.each_read_mut(|reg| visit(*reg));
    }

    pub fn each_read_mut(&mut self, mut visit: impl FnMut(&mut Reg)) {
        match self {
            Inst::Copy { from: reg, .. }
            | Inst::Load { index: reg, .. }
            | Inst::Vote { condition: reg, .. }
            | Inst::Branch { condition: reg, .. } => visit(reg),
            Inst::Compute { operands, .. } => operands.iter_mut().for_each(visit),
            Inst::Store { index, value, .. } => [index, value].into_iter().for_each(visit),
            Inst::Atomic { index, value, expected, .. } => {
                [index, value, expected].into_iter().for_each(visit);
            }
            Inst::Fault { values, .. } => values.iter_mut().for_each(visit),
            _ => {}
        }
    }

    pub(super) fn target_mut(&mut self) -> Option<&mut Target> {
        match self {
            Inst::Branch { none: to, .. }
            | Inst::Swap { empty: to, .. }
            | Inst::Resume { empty: to, .. }
            | Inst::Admit { empty: to, .. }
            | Inst::Leave { to, .. }
            | Inst::Jump { to, .. } => Some(to),
            _ => None,
        }
    }
}

/// A batch's copies of a shared array lie one after another. Its copies of a local array are
/// interleaved, so that lanes which use the same element touch consecutive memory.
#[derive(Clone, Debug, Hash)]
pub struct ArrayInfo {
    pub dtype: DType,
    pub space: Space,
    /// In one copy.
    pub elements: u64,
    /// The launch's scalar that the kernel's own checks take as the number of elements.
    pub length_scalar: Option<usize>,
    pub read: bool,
    pub written: bool,
    /// Set if the kernel's only use of the array is this atomic update, with no use of the old
    /// value. Such updates can be made in any grouping.
    pub only_update: Option<Update>,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Program {
    pub code: Vec<Inst>,
    pub registers: Vec<Register>,
    pub cells: Vec<Width>,
    pub inputs: Vec<(Reg, Input)>,
    pub slots: Slot,
    /// The global arrays in the launch's order, then the shared and local ones.
    pub arrays: Vec<ArrayInfo>,
    /// The position of the fault record in `arrays`.
    pub fault_record: Option<usize>,
    /// The script's axis that the program calls x, and along which its lanes run.
    pub lane_axis: usize,
    /// The threads in a block.
    pub threads: [u32; 3],
    /// Whether a block's threads work together, so that a batch must hold whole blocks.
    pub cooperative: bool,
    pub has_loop: bool,
    /// Whether a thread may wait for another block, which must then not be in the same batch.
    pub spins: bool,
    /// Whether a tier may trade the last bits of a quotient or a root for speed.
    pub fast_math: bool,
}

impl Program {
    /// Each loop, from its first instruction to its jump back. One comes before those inside it.
    pub fn loops(&self) -> impl Iterator<Item = RangeInclusive<usize>> {
        let jumps = self.code.iter().enumerate().rev();
        jumps
            .filter_map(|(at, inst)| Some(inst.target()? as usize..=at).filter(|it| !it.is_empty()))
    }

    /// How many loops hold each instruction.
    pub fn depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.code.len()];
        self.loops().for_each(|span| depths[span].iter_mut().for_each(|depth| *depth += 1));
        depths
    }

    /// From the script's axes to the program's, or back.
    pub fn oriented<T>(&self, mut axes: [T; 3]) -> [T; 3] {
        axes.swap(0, self.lane_axis);
        axes
    }

    pub fn ty(&self, reg: Reg) -> Ty {
        self.registers[reg.0 as usize].ty
    }

    /// The register's number where only cells are told apart.
    pub fn cell(&self, reg: Reg) -> Reg {
        Reg(self.registers[reg.0 as usize].cell)
    }
}

/// A guess at how often an instruction runs, if `depth` loops hold it.
pub fn frequency(depth: u32) -> i64 {
    16_i64.pow(depth.min(4))
}
