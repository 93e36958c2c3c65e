//! A batch's registers. Each holds its value in the cheapest [`Form`] that the value allows, and
//! is written out lane by lane only when a vector loop reads it.

use std::marker::PhantomData;
use std::slice::from_raw_parts_mut;

use super::affine::{Affine, Walk};
use super::simd::{CHUNK, Isa, Lane, Routine, Source};
use super::tile::Tile;
use crate::array::{ArrayError, HostArray};
use crate::ir::DType;
use crate::lanes::{Reg, SIDES, Width};

pub const CACHE_LINE: usize = 64;

/// Ordered so that the bitwise or of several forms is the most general of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Form {
    /// `bits` in every lane.
    Uniform = 0,
    /// `affine`, which is not constant.
    Affine = 1,
    /// Whatever `source` holds: the register's own lanes, or part of an array that no one writes.
    Lanes = 3,
}

#[repr(align(64))]
pub struct Register {
    pub form: Form,
    pub width: Width,
    /// Whether `source` holds the value. It always does in the form `Lanes`.
    is_written_out: bool,
    pub bits: u64,
    source: Source,
    /// Room for every chunk, and after it for one more, which a uniform value fills.
    own: Source,
    pub affine: Affine,
}

impl Register {
    #[inline(always)]
    pub fn set_uniform(&mut self, bits: u64) {
        (self.form, self.bits, self.is_written_out) = (Form::Uniform, bits, false);
    }

    #[inline(always)]
    pub fn set_affine(&mut self, affine: Affine) {
        match affine.as_constant() {
            Some(value) => self.set_uniform(value as u64 & u64::MAX >> (64 - self.width.bits())),
            None => (self.form, self.affine, self.is_written_out) = (Form::Affine, affine, false),
        }
    }

    /// Makes the register stand for lanes that lie elsewhere, and will not change.
    #[inline(always)]
    pub fn set_view(&mut self, start: *const u8) {
        self.source = Source { start, step: self.own.step };
        (self.form, self.is_written_out) = (Form::Lanes, true);
    }

    #[inline(always)]
    pub fn view(&self) -> Option<*const u8> {
        (self.form == Form::Lanes && self.source.start != self.own.start)
            .then_some(self.source.start)
    }

    /// The register's own lanes, for the caller to write.
    #[inline(always)]
    pub fn overwrite(&mut self) -> *mut u8 {
        self.set_view(self.own.start);
        self.own.start.cast_mut()
    }
}

pub struct Registers<'a> {
    registers: Vec<Register>,
    tile: &'a Tile,
    /// For narrow and for wide registers.
    splat: [unsafe fn(&(*mut u8, u64)); 2],
    fill: [unsafe fn(&FillJob<'_>); 2],
    /// What `own` points into.
    _storage: HostArray,
}

impl<'a> Registers<'a> {
    /// The program's registers, and then a spare one of each width.
    pub fn new(widths: &[Width], tile: &'a Tile, isa: Isa) -> Result<Self, ArrayError> {
        let widths = || widths.iter().copied().chain(Width::ALL);
        let step = |width: Width| width.bits() * CHUNK / 8;
        let size = |width| (step(width) * (tile.chunks + 1)).next_multiple_of(CACHE_LINE);
        let bytes = widths().map(size).sum::<usize>() + CACHE_LINE;
        let mut storage = HostArray::zeros(DType::U8, &[bytes as u64])?;
        let mut next = aligned(&mut storage);
        let registers = widths().map(|width| {
            let own = Source { start: next, step: step(width) };
            next = next.wrapping_add(size(width));
            let (form, affine) = (Form::Uniform, Affine::default());
            Register { form, width, is_written_out: false, bits: 0, source: own, own, affine }
        });
        Ok(Registers {
            registers: registers.collect(),
            tile,
            splat: [isa.pick::<Splat<u32>>(), isa.pick::<Splat<u64>>()],
            fill: [isa.pick::<Fill<u32>>(), isa.pick::<Fill<u64>>()],
            _storage: storage,
        })
    }

    /// A register that no instruction names.
    #[inline(always)]
    pub fn spare(&self, width: Width) -> Reg {
        Reg((self.registers.len() - Width::ALL.len() + width as usize) as u32)
    }

    /// Where a register's lanes can be read, until it is next set.
    #[inline(always)]
    pub fn source(&mut self, reg: Reg) -> Source {
        if !self[reg].is_written_out {
            self.write_out(reg);
        }
        self[reg].source
    }

    fn write_out(&mut self, reg: Reg) {
        let register = &mut self.registers[reg.0 as usize];
        let is_wide = usize::from(register.width == Width::Wide);
        register.is_written_out = true;
        if register.form == Form::Affine {
            register.source = register.own;
            let (dest, walk) = (register.own.start.cast_mut(), register.affine.walk(self.tile));
            // SAFETY: `own` has room for every chunk of the tile.
            return unsafe { self.fill[is_wide](&FillJob { dest, walk, tile: self.tile }) };
        }
        let start = register.own.chunk(self.tile.chunks);
        register.source = Source { start, step: 0 };
        // SAFETY: `own` has room for one chunk after the tile's.
        unsafe {
            match register.width {
                Width::Bit => start.cast_mut().cast::<u64>().write(register.bits.wrapping_neg()),
                _ => self.splat[is_wide](&(start.cast_mut(), register.bits)),
            }
        }
    }
}

impl std::ops::Index<Reg> for Registers<'_> {
    type Output = Register;

    #[inline(always)]
    fn index(&self, reg: Reg) -> &Register {
        &self.registers[reg.0 as usize]
    }
}

impl std::ops::IndexMut<Reg> for Registers<'_> {
    #[inline(always)]
    fn index_mut(&mut self, reg: Reg) -> &mut Register {
        &mut self.registers[reg.0 as usize]
    }
}

/// The start of the first whole cache line. A vector that straddles two takes twice as long.
pub fn aligned(storage: &mut HostArray) -> *mut u8 {
    let start = storage.padded_bytes_mut().as_mut_ptr();
    start.wrapping_add(start.addr().wrapping_neg() % CACHE_LINE)
}

/// Fills one chunk with a value.
struct Splat<T>(PhantomData<T>);

impl<T: Lane> Routine for Splat<T> {
    type Job<'a> = (*mut u8, u64);

    #[inline(always)]
    unsafe fn run(&(dest, bits): &(*mut u8, u64)) {
        // SAFETY: The caller has room for a chunk.
        unsafe { dest.cast::<[T; CHUNK]>().write([T::from_bits(bits); CHUNK]) }
    }
}

/// `dest` has room for every chunk of the tile.
struct FillJob<'a> {
    dest: *mut u8,
    walk: Walk,
    tile: &'a Tile,
}

/// Writes out an [`Affine`].
struct Fill<T>(PhantomData<T>);

macro_rules! fill {
    ($($ty:ty),*) => {$(
        impl Routine for Fill<$ty> {
            type Job<'a> = FillJob<'a>;

            #[inline(always)]
            unsafe fn run(&FillJob { dest, walk, tile }: &FillJob<'_>) {
                // SAFETY: As the job's type says, and nothing else refers to the register now.
                let lanes = unsafe { from_raw_parts_mut(dest.cast::<$ty>(), tile.chunks * CHUNK) };
                let mut next = walk.base as $ty;
                for value in lanes.iter_mut() {
                    *value = next;
                    next = next.wrapping_add(walk.step as $ty);
                }
                for side in (0..SIDES).filter(|&side| walk.jumps[side] != 0) {
                    let jump = walk.jumps[side] as $ty;
                    for (value, &position) in lanes.iter_mut().zip(&tile.positions[side]) {
                        *value = value.wrapping_add(jump.wrapping_mul(position.into()));
                    }
                }
            }
        }
    )*};
}

fill!(u32, u64);
