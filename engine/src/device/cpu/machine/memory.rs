//! Loads, stores and atomics, each by the cheapest way that its index's form allows.

use super::Machine;
use crate::device::cpu::access::{Index, Job};
use crate::device::cpu::atomics;
use crate::device::cpu::registers::Form;
use crate::device::cpu::simd::CHUNK;
use crate::lanes::{Dest, Reg, Update, Width};

impl Machine<'_> {
    #[inline(always)]
    fn index(&mut self, index: Reg) -> Index {
        let register = &self.registers[index];
        if register.form == Form::Affine {
            let walk = register.affine.walk(self.tile);
            if walk.is_line && walk.step == 1 {
                return Index::Line(walk.base);
            }
            let is_narrow =
                register.affine.least >= 0 && register.affine.greatest <= u32::MAX.into();
            if matches!(walk.step, 0 | 1) && is_narrow && walk.is_even_in_groups(self.tile) {
                let [_, b, y, z] = walk.jumps;
                let jumps = [0, b as u32, y as u32, z as u32];
                return Index::Runs { base: walk.base as u32, step: walk.step as u32, jumps };
            }
        }
        match register.width {
            Width::Wide => Index::Wide(self.registers.source(index)),
            _ => Index::Narrow(self.registers.source(index)),
        }
    }

    #[inline(always)]
    pub(super) fn load(&mut self, array: usize, index: Reg, to: Reg) {
        let register = &self.registers[index];
        if register.form != Form::Uniform {
            return self.load_lanes(array, index, to);
        }
        let load = self.executable.accessors[array].load_one;
        // SAFETY: The accessors are those of this array's dtype.
        let bits = unsafe { load(self.arrays[array], register.bits as usize) };
        self.registers[to].set_uniform(bits);
    }

    fn load_lanes(&mut self, array: usize, index: Reg, to: Reg) {
        let (elements, info) = (self.arrays[array], &self.executable.program.arrays[array]);
        let index = self.index(index);
        // A run of an array that never changes is not copied: the register points at it.
        if let Index::Line(base) = index
            && (!info.written && info.dtype.size() >= 4)
            && (0..=elements.len as i64 - (self.tile.chunks * CHUNK) as i64).contains(&base)
        {
            let start = elements.start.wrapping_add(base as usize * info.dtype.size());
            return self.registers[to].set_view(start);
        }
        self.registers[to].overwrite();
        let values = self.registers.source(to);
        let job = Job { elements, index, values, active: &self.active, tile: self.tile };
        // SAFETY: The accessors and `to` are those of this array's dtype.
        unsafe { (self.executable.accessors[array].load)(&job) };
    }

    pub(super) fn store(&mut self, array: usize, index: Reg, value: Reg) {
        let (elements, accessors) = (self.arrays[array], &self.executable.accessors[array]);
        let (at, stored) = (&self.registers[index], &self.registers[value]);
        if at.form == Form::Uniform && stored.form == Form::Uniform {
            // SAFETY: The accessors are those of this array's dtype.
            return unsafe { (accessors.store_one)(elements, at.bits as usize, stored.bits) };
        }
        let (index, values) = (self.index(index), self.registers.source(value));
        let job = Job { elements, index, values, active: &self.active, tile: self.tile };
        // SAFETY: The accessors and `value` are those of this array's dtype.
        unsafe { (accessors.store)(&job) };
    }

    pub(super) fn atomic(
        &mut self,
        update: Update,
        array: usize,
        [index, value, expected]: [Reg; 3],
        old: Option<Dest>,
    ) {
        let register = &self.registers[index];
        let index = match (register.form, register.width) {
            (Form::Uniform, _) => atomics::Index::Same(register.bits as usize),
            (_, Width::Wide) => atomics::Index::Wide(self.registers.source(index)),
            _ => atomics::Index::Narrow(self.registers.source(index)),
        };
        let spare = self.registers.spare(self.registers[value].width);
        let job = atomics::Job {
            elements: self.arrays[array],
            index,
            values: self.registers.source(value),
            expected: self.registers.source(expected),
            folds: old.is_none()
                && update.folds(self.executable.program.arrays[array].dtype.widened()),
            old: old.map(|_| self.registers[spare].overwrite()),
            active: &self.active,
        };
        // SAFETY: The updater and the registers are those of this array's dtype.
        unsafe { (self.executable.updater(array, update).update)(&job) };
        if let Some(old) = old {
            self.copy(old, spare);
        }
    }
}
