//! Runs batches on one core. A batch's whole state is the [`Machine`] and a position in the code,
//! so it can be stopped and looked at between any two steps.

mod compute;
mod memory;

use super::access::Elements;
use super::affine::Affine;
use super::executable::Executable;
use super::fault::Fault;
use super::lanewise::Operator;
use super::mask::Mask;
use super::registers::{Form, Registers};
use super::simd::{CHUNK, set_bits};
use super::tile::Tile;
use super::watch::Watch;
use crate::array::ArrayError;
use crate::ir::Literal;
use crate::ir::record::FaultId;
use crate::lanes::{BLOCKS, Corner, Dest, Input, Inst, Reg, SIDES, Slot, THREADS};

pub struct Machine<'a> {
    executable: &'a Executable,
    tile: &'a Tile,
    arrays: &'a [Elements],
    registers: Registers<'a>,
    active: Mask,
    slots: Vec<Mask>,
    /// Every lane of the tile.
    all: Mask,

    corner: Corner,
    /// The barriers that the batch has passed.
    barriers: u64,
    /// The lanes that batches start with, by how much of the tile they fill.
    starts: Vec<([usize; SIDES], Mask)>,
    /// The inputs that differ between batches.
    moving: Vec<(Reg, Input)>,
    /// The first fault, as [`Fault::first`] orders them, since this was last taken.
    pub fault: Option<Fault>,
}

impl<'a> Machine<'a> {
    /// # Safety
    /// `arrays` must be valid for the program's arrays, by position and dtype, while the machine
    /// lives. Nothing else may write those that the program does not.
    pub unsafe fn new(
        executable: &'a Executable,
        tile: &'a Tile,
        arrays: &'a [Elements],
        scalars: &[Literal],
    ) -> Result<Machine<'a>, ArrayError> {
        let program = &executable.program;
        let mut registers = Registers::new(&program.cells, tile, executable.isa)?;
        let mut moving = Vec::new();
        for &(reg, input) in &program.inputs {
            let reg = program.cell(reg);
            let register = &mut registers[reg];
            match input {
                Input::Literal(value) => register.set_uniform(value.bits()),
                Input::Scalar(at, ty) => register.set_uniform(scalars[at].cast(ty).bits()),
                Input::GridSize(axis) => register.set_uniform(tile.blocks[axis].into()),
                Input::LaneCount => register.set_uniform(tile.lanes as u64),
                Input::Lane => register.set_affine(Affine::new(0, tile.steps, tile)),
                Input::BlockInBatch => register.set_affine(Affine::along(BLOCKS, 0, tile)),
                Input::ThreadIndex(axis)
                    if tile.extent[THREADS[axis]] == program.threads[axis] as usize =>
                {
                    register.set_affine(Affine::along(THREADS[axis], 0, tile));
                }
                Input::ThreadIndex(_) | Input::BlockIndex(_) => moving.push((reg, input)),
            }
        }
        Ok(Machine {
            executable,
            tile,
            arrays,
            registers,
            active: Mask::empty(tile.chunks),
            slots: vec![Mask::empty(tile.chunks); program.slots as usize],
            all: Mask::first(tile.chunks, tile.lanes),

            corner: Corner::default(),
            barriers: 0,
            starts: Vec::new(),
            moving,
            fault: None,
        })
    }

    pub fn run(&mut self, batch: u64, watch: &mut Watch<'_>) {
        self.begin(batch);
        let steps = &self.executable.steps[..];
        let mut position = 0;
        while let Some((inst, operator)) = steps.get(position) {
            position = match self.step(inst, operator) {
                Some(target) if target as usize <= position && watch.says_stop() => return,
                Some(target) => target as usize,
                None => position + 1,
            };
        }
    }

    fn begin(&mut self, batch: u64) {
        let (tile, corner) = (self.tile, self.tile.corner(batch));
        (self.corner, self.barriers) = (corner, 0);
        for &(reg, input) in &self.moving {
            self.registers[reg].set_affine(match input {
                Input::ThreadIndex(axis) => Affine::along(THREADS[axis], corner.thread[axis], tile),
                Input::BlockIndex(axis) if axis != tile.block_axis => {
                    Affine::constant(corner.block[axis].into())
                }
                _ => Affine::along(BLOCKS, corner.block[tile.block_axis], tile),
            });
        }
        let filled = tile.filled(corner);
        let known = self.starts.iter().position(|(other, _)| *other == filled);
        let start = known.unwrap_or_else(|| {
            self.starts.push((filled, tile.mask(filled)));
            self.starts.len() - 1
        });
        self.active.copy_from(&self.starts[start].1);
    }

    /// Runs one instruction, and returns where it jumps to.
    #[inline(always)]
    fn step(&mut self, inst: &Inst, operator: &Operator) -> Option<u32> {
        match *inst {
            Inst::Copy { dest, from } => self.copy(dest, from),
            Inst::Compute { ref operation, dest, ref operands } => {
                let to = self.landing(dest);
                self.compute(operator, operation, to, operands);
                self.settle(dest, to);
            }
            Inst::Load { array, index, dest } => {
                let to = self.landing(dest);
                self.load(array as usize, index, to);
                self.settle(dest, to);
            }
            Inst::Store { array, index, value } => self.store(array as usize, index, value),
            Inst::Atomic { update, array, index, value, expected, old } => {
                self.atomic(update, array as usize, [index, value, expected], old);
            }
            Inst::Barrier => self.barriers += 1,
            Inst::Fence => std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst),
            Inst::Vote { dest, condition } => self.vote(dest, condition),
            Inst::Fault { fault, values } => self.record_fault(fault, values),
            Inst::Branch { condition, when, slot, none } => {
                return (!self.branch(condition, when, slot)).then_some(none);
            }
            Inst::Swap { slot, empty } => {
                std::mem::swap(&mut self.active, &mut self.slots[slot as usize]);
                return self.active.is_empty().then_some(empty);
            }
            Inst::Resume { slot, empty } => {
                self.active.take(&mut self.slots[slot as usize]);
                return self.active.is_empty().then_some(empty);
            }
            Inst::Admit { slot, empty } => {
                let waiting = &mut self.slots[slot as usize];
                let Some(lane) = waiting.lanes().next() else { return Some(empty) };
                waiting.set(lane, false);
                self.active.set(lane, true);
            }
            Inst::Leave { slot, to } => {
                match slot {
                    Some(slot) => self.slots[slot as usize].take(&mut self.active),
                    None => self.active.clear(),
                }
                return Some(to);
            }
            Inst::Jump { to, .. } => return Some(to),
        }
        None
    }

    /// Whether any lane goes on.
    #[inline(always)]
    fn branch(&mut self, condition: Reg, when: bool, slot: Slot) -> bool {
        let register = &self.registers[condition];
        if register.form == Form::Uniform {
            return (register.bits != 0) == when;
        }
        let (words, flip) = (self.registers.source(condition), if when { 0 } else { u64::MAX });
        // SAFETY: A register of bools has a word for each chunk.
        let stays = |chunk| unsafe { words.chunk(chunk).cast::<u64>().read() } ^ flip;
        self.active.split(&mut self.slots[slot as usize], stays)
    }

    fn vote(&mut self, dest: Dest, condition: Reg) {
        self.barriers += 1;
        if self.registers[condition].form == Form::Uniform {
            return self.copy(dest, condition);
        }
        let (tile, words) = (self.tile, self.registers.source(condition));
        let block_of = &tile.positions[BLOCKS];
        let mut votes = vec![false; tile.extent[BLOCKS]];
        for (chunk, active) in self.active.chunks() {
            // SAFETY: A register of bools has a word for each chunk.
            let word = unsafe { words.chunk(chunk).cast::<u64>().read() };
            for bit in set_bits(word & active) {
                votes[block_of[chunk * CHUNK + bit] as usize] = true;
            }
        }
        let to = self.landing(dest);
        if votes.iter().all(|&vote| vote == votes[0]) {
            self.registers[to].set_uniform(votes[0].into());
        } else {
            let words = self.registers[to].overwrite().cast::<u64>();
            for (chunk, blocks) in block_of.chunks(CHUNK).enumerate() {
                let bits = blocks.iter().rev().map(|&block| u64::from(votes[block as usize]));
                // SAFETY: A register of bools has a word for each chunk.
                unsafe { words.add(chunk).write(bits.fold(0, |word, bit| word << 1 | bit)) };
            }
        }
        self.settle(dest, to);
    }

    #[cold]
    fn record_fault(&mut self, id: FaultId, values: [Reg; 2]) {
        let values = values.map(|value| self.registers.source(value));
        for lane in self.active.lanes() {
            // SAFETY: The values are `I64` registers, which have every active lane.
            let values = values.map(|source| unsafe { source.lane::<u64>(lane) });
            let place = self.tile.locate(self.corner, lane);
            let fault = Fault::new(&self.executable.program, id, place, values, self.barriers);
            self.fault = Fault::first(self.fault, Some(fault));
        }
    }
}
