//! Loads and stores. Every position is checked against the array's length, so that a kernel
//! with its own checks turned off can get wrong values, but cannot touch other memory.

use std::marker::PhantomData;

use super::mask::Mask;
use super::simd::{CHUNK, GROUP, GROUPS, Isa, Lane, Routine, Source, each_lane};
use super::simd::{group_bits, pack, prefetch, set_bits, unpack};
use super::tile::Tile;
use crate::ir::DType;
use crate::lanes::SIDES;

/// An array's elements. There is at least one, even if only padding. The native tier reads this too.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Elements {
    pub start: *mut u8,
    pub len: usize,
    /// Whether other cores may be using them.
    pub is_contended: bool,
}

// SAFETY: Cores share an array as a GPU's threads do. The executor makes no reference to an
// element, and checks each position after it is read, so a kernel's race gives only wrong values.
unsafe impl Sync for Elements {}

/// The element that each lane uses.
#[derive(Clone, Copy)]
pub enum Index {
    /// Lane 0's, which the others follow one by one.
    Line(i64),
    /// A [`Walk`](super::affine::Walk) with a step of 0 or 1 and no jump inside a group.
    Runs {
        base: u32,
        step: u32,
        jumps: [u32; SIDES],
    },
    Narrow(Source),
    Wide(Source),
}

/// `index` and `values` have every chunk of `active`. A load writes `values`, which may be the
/// index's own register.
pub struct Job<'a> {
    pub elements: Elements,
    pub index: Index,
    pub values: Source,
    pub active: &'a Mask,
    pub tile: &'a Tile,
}

#[derive(Clone, Copy)]
pub struct Accessors {
    pub load: unsafe fn(&Job<'_>),
    pub store: unsafe fn(&Job<'_>),
    pub load_one: unsafe fn(Elements, usize) -> u64,
    pub store_one: unsafe fn(Elements, usize, u64),
}

pub fn find(dtype: DType, isa: Isa) -> Accessors {
    fn of<E: Element>(isa: Isa) -> Accessors {
        Accessors {
            load: isa.pick::<Load<E>>(),
            store: isa.pick::<Store<E>>(),
            // SAFETY: The caller passes elements of this type.
            load_one: |elements, at| unsafe { get::<E>(elements, at).bits() },
            // SAFETY: Likewise.
            store_one: |elements, at, bits| unsafe {
                set::<E>(elements, at, Lane::from_bits(bits))
            },
        }
    }
    match dtype {
        DType::I8 => of::<i8>(isa),
        DType::Bool | DType::U8 => of::<u8>(isa),
        DType::I16 => of::<i16>(isa),
        DType::U16 => of::<u16>(isa),
        DType::I32 | DType::U32 | DType::F32 => of::<u32>(isa),
        DType::I64 | DType::U64 | DType::F64 => of::<u64>(isa),
    }
}

trait Element: Copy + Default {
    type Widened: Lane;

    fn widen(self) -> Self::Widened;
    fn narrow(value: Self::Widened) -> Self;
}

macro_rules! elements {
    ($($ty:ty: $widened:ty),*) => {$(
        impl Element for $ty {
            type Widened = $widened;

            #[inline(always)]
            fn widen(self) -> $widened {
                self as $widened
            }

            #[inline(always)]
            fn narrow(value: $widened) -> $ty {
                value as $ty
            }
        }
    )*};
}

elements!(i8: u32, u8: u32, i16: u32, u16: u32, u32: u32, u64: u64);

#[inline(always)]
unsafe fn get<E: Element>(elements: Elements, at: usize) -> E::Widened {
    // Volatile keeps the compiler from using gather instructions, which are often the slower way.
    // SAFETY: The position is in range.
    unsafe { elements.start.cast::<E>().add(at.min(elements.len - 1)).read_volatile().widen() }
}

#[inline(always)]
unsafe fn set<E: Element>(elements: Elements, at: usize, value: E::Widened) {
    if at < elements.len {
        // SAFETY: The position is in range.
        unsafe { elements.start.cast::<E>().add(at).write(E::narrow(value)) }
    }
}

/// The elements that one group uses.
enum Pattern {
    Same(usize),
    /// All are in range, even those of inactive lanes.
    Consecutive(usize),
    Scattered([usize; GROUP]),
}

/// Runs `$visit` for each group that has an active lane, with the group's active bits, its pattern
/// and a pointer to its values. Each kind of index gets its own copy of the loop.
macro_rules! each_group {
    ($job:ident, $T:ty, |$bits:ident, $pattern:ident, $values:ident| $visit:expr) => {{
        let (len, values, tile) = ($job.elements.len, $job.values, $job.tile);
        macro_rules! walk {
            // `$plain` stands in for `$find` in a chunk that is all active and in range.
            (|$chunk:ident| $prepare:expr, |$prepared:ident, $group:ident| $find:expr,
                if $is_plain:expr => $plain:expr) => {
                for ($chunk, word) in $job.active.span() {
                    if word == 0 {
                        continue;
                    }
                    let ($prepared, values) = ($prepare, values.chunk($chunk).cast::<[$T; GROUP]>());
                    if word == u64::MAX && $is_plain {
                        for $group in 0..GROUPS {
                            let ($bits, $pattern, $values) = (u16::MAX, $plain, values.add($group));
                            $visit
                        }
                        continue;
                    }
                    for $group in 0..GROUPS {
                        let $bits = group_bits(word, $group);
                        if $bits != 0 {
                            let ($pattern, $values) = ($find, values.add($group));
                            $visit
                        }
                    }
                }
            };
        }
        macro_rules! listed {
            ($source:ident, $I:ty) => {
                walk!(|chunk| $source.chunk(chunk), |indices, group| {
                    let at = <$I>::read(indices, group);
                    let in_line = pack(each_lane!(|lane| at[lane] == at[0].wrapping_add(lane as $I)));
                    match in_line == u16::MAX && (at[0] as usize) < len.saturating_sub(GROUP - 1) {
                        true => Pattern::Consecutive(at[0] as usize),
                        false => Pattern::Scattered(each_lane!(|lane| at[lane] as usize)),
                    }
                }, if false => Pattern::Same(0))
            };
        }
        match $job.index {
            Index::Line(base) => walk!(
                |chunk| (base as usize).wrapping_add(chunk * CHUNK),
                |start, group| consecutive(start.wrapping_add(group * GROUP), len),
                if start < len.saturating_sub(CHUNK - 1) => Pattern::Consecutive(start + group * GROUP)
            ),
            Index::Runs { base, step: 0, jumps } => walk!(
                |chunk| starts(base, 0, jumps, tile, chunk),
                |starts, group| Pattern::Same(starts[group] as usize),
                if true => Pattern::Same(starts[group] as usize)
            ),
            Index::Runs { base, jumps, .. } => walk!(
                |chunk| starts(base, 1, jumps, tile, chunk),
                |starts, group| consecutive(starts[group] as usize, len),
                if starts.iter().all(|&start| (start as usize) < len.saturating_sub(GROUP - 1))
                    => Pattern::Consecutive(starts[group] as usize)
            ),
            Index::Narrow(source) => listed!(source, u32),
            Index::Wide(source) => listed!(source, u64),
        }
    }};
}

/// The position of each group's first lane in a chunk.
#[inline(always)]
fn starts(base: u32, step: u32, jumps: [u32; SIDES], tile: &Tile, chunk: usize) -> [u32; GROUPS] {
    let mut starts = [base; GROUPS];
    let positions = &tile.group_positions[chunk];
    for (group, start) in starts.iter_mut().enumerate() {
        *start = start.wrapping_add(step * (chunk * CHUNK + group * GROUP) as u32);
        for side in 1..SIDES {
            *start = start.wrapping_add(jumps[side].wrapping_mul(positions[side][group]));
        }
    }
    starts
}

#[inline(always)]
fn consecutive(start: usize, len: usize) -> Pattern {
    match start < len.saturating_sub(GROUP - 1) {
        true => Pattern::Consecutive(start),
        false => Pattern::Scattered(each_lane!(|lane| start.wrapping_add(lane))),
    }
}

struct Load<E>(PhantomData<E>);

impl<E: Element> Routine for Load<E> {
    type Job<'a> = Job<'a>;

    #[inline(always)]
    unsafe fn run(job: &Job<'_>) {
        let elements = job.elements;
        // SAFETY: The job has the registers' chunks, and `Consecutive` is in range.
        unsafe {
            each_group!(job, E::Widened, |bits, pattern, values| match pattern {
                Pattern::Same(at) => values.cast_mut().write([get::<E>(elements, at); GROUP]),
                Pattern::Consecutive(start) => {
                    let run = elements.start.cast::<E>().add(start).cast::<[E; GROUP]>().read();
                    values.cast_mut().write(each_lane!(|lane| run[lane].widen()));
                }
                Pattern::Scattered(at) => {
                    // Inactive lanes read the first element, which costs less than a branch.
                    let active = unpack(bits);
                    let at = each_lane!(|lane| if active[lane] { at[lane] } else { 0 });
                    values.cast_mut().write(each_lane!(|lane| get::<E>(elements, at[lane])));
                }
            })
        }
    }
}

struct Store<E>(PhantomData<E>);

impl<E: Element> Routine for Store<E> {
    type Job<'a> = Job<'a>;

    #[inline(always)]
    unsafe fn run(job: &Job<'_>) {
        // The next batch is likely to store what follows.
        let (elements, ahead) = (job.elements, job.tile.lanes);
        // SAFETY: The job has the registers' chunks, and `Consecutive` is in range.
        unsafe {
            each_group!(job, E::Widened, |bits, pattern, values| match pattern {
                Pattern::Same(at) => set::<E>(elements, at, (*values)[bits.ilog2() as usize]),
                Pattern::Consecutive(start) if bits == u16::MAX => {
                    let (run, values) = (elements.start.cast::<E>().add(start), values.read());
                    prefetch(run.wrapping_add(ahead).cast());
                    run.cast::<[E; GROUP]>().write(each_lane!(|lane| E::narrow(values[lane])));
                }
                Pattern::Consecutive(start) => {
                    for lane in set_bits(bits.into()) {
                        set::<E>(elements, start + lane, (*values)[lane % GROUP]);
                    }
                }
                Pattern::Scattered(at) => {
                    for lane in set_bits(bits.into()) {
                        set::<E>(elements, at[lane % GROUP], (*values)[lane % GROUP]);
                    }
                }
            })
        }
    }
}
