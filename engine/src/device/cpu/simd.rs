//! How loops over lanes become vector code for the processor at hand.
//!
//! A loop is written once, in plain Rust over groups of [`GROUP`] lanes. It is compiled for each
//! instruction set, and [`Isa::pick`] chooses among the copies when a program is built.

use std::array::from_fn;

use crate::lanes::Operation;
use crate::vector_c::Vectors;

/// The lanes in one step of a loop: one AVX-512 vector of 32-bit values.
pub const GROUP: usize = 16;
/// The lanes under one word of a mask. Chunks with no active lane are skipped.
pub const CHUNK: usize = 64;
pub const GROUPS: usize = CHUNK / GROUP;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Level {
    /// What every processor of the architecture has, which on 64-bit Arm includes NEON.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// Code that is compiled for each instruction set. `run` must be `#[inline(always)]`.
pub trait Routine {
    type Job<'a>;

    /// # Safety
    /// The job's pointers must be valid as its type says.
    unsafe fn run(job: &Self::Job<'_>);
}

/// Likewise, a function of three values' bits. They travel in the processor's registers, as going
/// through memory would take longer than the function does.
pub trait ScalarRoutine {
    fn run(a: u64, b: u64, c: u64, operation: &Operation) -> u64;
}

/// It is unsafe only on a processor that lacks its instruction set.
pub type ScalarFn = unsafe fn(u64, u64, u64, &Operation) -> u64;

#[cfg(target_arch = "x86_64")]
macro_rules! instruction_set {
    ($run:ident, $scalar:ident, $present:ident: $($feature:tt),*) => {
        $(#[target_feature(enable = $feature)])*
        unsafe fn $run<R: Routine>(job: &R::Job<'_>) {
            // SAFETY: The caller's promise is passed on.
            unsafe { R::run(job) }
        }

        $(#[target_feature(enable = $feature)])*
        unsafe fn $scalar<R: ScalarRoutine>(a: u64, b: u64, c: u64, operation: &Operation) -> u64 {
            R::run(a, b, c, operation)
        }

        fn $present() -> bool {
            $(is_x86_feature_detected!($feature))&&*
        }
    };
}

#[cfg(target_arch = "x86_64")]
instruction_set!(run_avx2, scalar_avx2, has_avx2: "avx2", "fma", "bmi1", "bmi2");
#[cfg(target_arch = "x86_64")]
instruction_set!(
    run_avx512, scalar_avx512, has_avx512:
    "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2"
);

impl Isa {
    /// From the narrowest to the widest.
    pub fn available() -> Vec<Isa> {
        let levels = [
            (Level::Baseline, true),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2, has_avx2()),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512, has_avx512()),
        ];
        levels.into_iter().filter_map(|(level, present)| present.then_some(Isa(level))).collect()
    }

    pub fn widest() -> Isa {
        Isa::available().pop().unwrap_or(Isa(Level::Baseline))
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline if cfg!(target_arch = "x86_64") => "SSE2",
            Level::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Level::Baseline => "portable code",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "AVX-512",
        }
    }

    pub fn vectors(self) -> Vectors {
        let (width, registers) = match self.0 {
            Level::Baseline => (4, if cfg!(target_arch = "aarch64") { 32 } else { 16 }),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => (8, 16),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => (16, 32),
        };
        Vectors { width, registers }
    }

    /// What lets gcc or clang use this instruction set, and no other.
    pub fn compiler_options(self) -> &'static [&'static str] {
        match self.0 {
            Level::Baseline => &[],
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => &["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mtune=skylake"],
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => &[
                "-mavx512f",
                "-mavx512bw",
                "-mavx512dq",
                "-mavx512vl",
                "-mfma",
                "-mbmi",
                "-mbmi2",
                "-mtune=skylake-avx512",
                "-mprefer-vector-width=512",
            ],
        }
    }

    pub fn pick_scalar<R: ScalarRoutine>(self) -> ScalarFn {
        match self.0 {
            Level::Baseline => R::run,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => scalar_avx2::<R>,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => scalar_avx512::<R>,
        }
    }

    pub fn pick<R: Routine>(self) -> for<'a, 'b> unsafe fn(&'a R::Job<'b>) {
        match self.0 {
            // SAFETY: The caller's promise is passed on.
            Level::Baseline => |job| unsafe { R::run(job) },
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => run_avx2::<R>,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => run_avx512::<R>,
        }
    }
}

/// Where a register's lanes can be read. A value that is the same in all lanes is one chunk with
/// a `step` of 0, so that one loop serves every mix of uniform and varying operands.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub start: *const u8,
    /// The bytes from one chunk to the next.
    pub step: usize,
}

impl Source {
    #[inline(always)]
    pub fn chunk(self, chunk: usize) -> *const u8 {
        self.start.wrapping_add(chunk * self.step)
    }

    /// # Safety
    /// The source must hold `T`s, and have this lane.
    #[inline(always)]
    pub unsafe fn lane<T: Copy>(self, lane: usize) -> T {
        // SAFETY: As the caller promises.
        unsafe { self.chunk(lane / CHUNK).cast::<T>().add(lane % CHUNK).read() }
    }
}

/// A type that a lane can hold. Bools are packed, one word a chunk. `()` is an unused operand.
pub trait Lane: Copy + Default {
    const BITS: usize;

    fn from_bits(bits: u64) -> Self;
    /// With zeros above them.
    fn bits(self) -> u64;

    /// # Safety
    /// `chunk` must point to a chunk of this type.
    #[inline(always)]
    unsafe fn read(chunk: *const u8, group: usize) -> [Self; GROUP] {
        // SAFETY: As the caller promises.
        unsafe { chunk.cast::<[Self; GROUP]>().add(group).read() }
    }

    /// Writes a group. Bools gather in `word`, which the caller stores after the last group.
    ///
    /// # Safety
    /// `chunk` must point to a chunk of this type.
    #[inline(always)]
    unsafe fn write(chunk: *mut u8, group: usize, values: [Self; GROUP], _word: &mut u64) {
        // SAFETY: As the caller promises.
        unsafe { chunk.cast::<[Self; GROUP]>().add(group).write(values) }
    }
}

macro_rules! number_lanes {
    ($($ty:ty: $unsigned:ty),*) => {$(
        impl Lane for $ty {
            const BITS: usize = size_of::<$ty>() * 8;

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                <$ty>::from_ne_bytes((bits as $unsigned).to_ne_bytes())
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                <$unsigned>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

number_lanes!(i32: u32, u32: u32, f32: u32, i64: u64, u64: u64, f64: u64);

impl Lane for () {
    const BITS: usize = 0;

    fn from_bits(_: u64) {}

    fn bits(self) -> u64 {
        0
    }
}

impl Lane for bool {
    const BITS: usize = 1;

    #[inline(always)]
    fn from_bits(bits: u64) -> bool {
        bits != 0
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    unsafe fn read(chunk: *const u8, group: usize) -> [bool; GROUP] {
        // SAFETY: A chunk of bools is one word.
        unpack(group_bits(unsafe { chunk.cast::<u64>().read() }, group))
    }

    #[inline(always)]
    unsafe fn write(_: *mut u8, group: usize, values: [bool; GROUP], word: &mut u64) {
        *word |= u64::from(pack(values)) << (group * GROUP);
    }
}

/// One group's part of a mask's word.
#[inline(always)]
pub fn group_bits(word: u64, group: usize) -> u16 {
    (word >> (group * GROUP)) as u16
}

#[inline(always)]
pub fn unpack(bits: u16) -> [bool; GROUP] {
    static PLACES: [u32; GROUP] = {
        let (mut places, mut lane) = ([0; GROUP], 0);
        while lane < GROUP {
            (places[lane], lane) = (1 << lane, lane + 1);
        }
        places
    };
    // If it can see them, LLVM tests each lane in a different way, and no longer as one vector.
    let places = std::hint::black_box(&PLACES);
    from_fn(|lane| u32::from(bits) & places[lane] != 0)
}

#[inline(always)]
pub fn pack(values: [bool; GROUP]) -> u16 {
    #[cfg(target_arch = "x86_64")]
    {
        let bytes: [i8; GROUP] = from_fn(|lane| -i8::from(values[lane]));
        // SAFETY: Every x86-64 processor has SSE2.
        unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(bytes)) as u16 }
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..GROUP).fold(0, |bits, lane| bits | u16::from(values[lane]) << lane)
}

/// Asks for a cache line, which need not be there.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: Every x86-64 processor has SSE, and a prefetch cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast())
    };
    let _ = address;
}

/// The positions of the set bits, from the lowest.
#[inline(always)]
pub fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// An array with `$body` for each lane of a group. Unlike `from_fn`, it is always inlined, which
/// a long body needs if it is to use the instruction set of the loop around it.
macro_rules! each_lane {
    (|$lane:ident| $body:expr) => {{
        let mut results = [Default::default(); GROUP];
        let mut $lane = 0;
        while $lane < GROUP {
            results[$lane] = $body;
            $lane += 1;
        }
        results
    }};
}
pub(super) use each_lane;
