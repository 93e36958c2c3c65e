//! Atomic updates. A batch's lanes take their turns in order, so only memory that other cores can
//! reach needs the processor's atomic instructions.

use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::access::Elements;
use super::mask::Mask;
use super::simd::{CHUNK, GROUP, GROUPS, Lane, Source, each_lane, set_bits};
use crate::ir::Ty;
use crate::lanes::Update;

/// The element that each lane updates.
#[derive(Clone, Copy)]
pub enum Index {
    Same(usize),
    Narrow(Source),
    Wide(Source),
}

/// The registers have every chunk of `active`. `old` is none of the others.
pub struct Job<'a> {
    pub elements: Elements,
    pub index: Index,
    pub values: Source,
    pub expected: Source,
    pub old: Option<*mut u8>,
    /// Whether the values may be combined with each other first.
    pub folds: bool,
    pub active: &'a Mask,
}

#[derive(Clone, Copy)]
pub struct Updater {
    pub update: unsafe fn(&Job<'_>),
    /// Updates each of the second elements with the same one of the first, which are no fewer.
    pub merge: unsafe fn(Elements, Elements),
}

trait Rule {
    type Value: Lane;

    fn apply(element: Self::Value, value: Self::Value, expected: Self::Value) -> Self::Value;
}

pub fn find(update: Update, ty: Ty) -> Updater {
    macro_rules! rule {
        ([$($case:pat => $T:ty),*], |$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
            match ty {$(
                $case => {
                    struct This;
                    impl Rule for This {
                        type Value = $T;

                        #[inline(always)]
                        fn apply($a: $T, $b: $T, $c: $T) -> $T {
                            $body
                        }
                    }
                    Updater { update: update_lanes::<This>, merge: merge::<This> }
                }
            )*}
        };
        (bits, $($rest:tt)*) => { rule!([Ty::I32 | Ty::U32 | Ty::F32 => u32, _ => u64], $($rest)*) };
        (floats, $($rest:tt)*) => { rule!([Ty::F32 => f32, _ => f64], $($rest)*) };
        (ints, $($rest:tt)*) => {
            rule!([Ty::I32 => i32, Ty::U32 => u32, Ty::I64 => i64, _ => u64], $($rest)*)
        };
    }
    match update {
        Update::Add if ty.is_float() => rule!(floats, |a, b, _| a + b),
        Update::Min if ty.is_float() => rule!(floats, |a, b, _| if b < a { b } else { a }),
        Update::Max if ty.is_float() => rule!(floats, |a, b, _| if b > a { b } else { a }),
        Update::Add => rule!(bits, |a, b, _| a.wrapping_add(b)),
        Update::Min => rule!(ints, |a, b, _| a.min(b)),
        Update::Max => rule!(ints, |a, b, _| a.max(b)),
        Update::And => rule!(bits, |a, b, _| a & b),
        Update::Or => rule!(bits, |a, b, _| a | b),
        Update::Xor => rule!(bits, |a, b, _| a ^ b),
        Update::Exchange => rule!(bits, |_, b, _| b),
        Update::CompareExchange => rule!(bits, |a, b, c| if a == c { b } else { a }),
    }
}

/// Replaces an element with what `change` makes of it, and returns what it held. `change` is
/// called again if another core came between.
#[inline(always)]
unsafe fn modify<T: Lane>(elements: Elements, at: usize, mut change: impl FnMut(T) -> T) -> T {
    if at >= elements.len {
        return T::default();
    }
    let element = elements.start.cast::<T>().wrapping_add(at);
    macro_rules! exchange {
        ($atomic:ty) => {{
            let change = |bits| Some(change(T::from_bits(u64::from(bits))).bits() as _);
            let (Ok(old) | Err(old)) =
                <$atomic>::from_ptr(element.cast()).fetch_update(AcqRel, Acquire, change);
            T::from_bits(u64::from(old))
        }};
    }
    // SAFETY: The element is in range and aligned, and the atomic has its size.
    unsafe {
        match (elements.is_contended, T::BITS) {
            (false, _) => element.replace(change(element.read())),
            (true, 32) => exchange!(AtomicU32),
            (true, _) => exchange!(AtomicU64),
        }
    }
}

unsafe fn update_lanes<R: Rule>(job: &Job<'_>) {
    // SAFETY: The caller's promise is passed on.
    unsafe {
        match job.index {
            Index::Same(at) if job.folds => {
                if let Some(total) = fold::<R>(job) {
                    modify(job.elements, at, |element| R::apply(element, total, total));
                }
            }
            // All the lanes' turns are one step for other cores.
            Index::Same(at) => {
                modify(job.elements, at, |element| {
                    job.active.lanes().fold(element, |element, lane| {
                        if let Some(old) = job.old {
                            old.cast::<R::Value>().add(lane).write(element);
                        }
                        R::apply(element, job.values.lane(lane), job.expected.lane(lane))
                    })
                });
            }
            Index::Narrow(index) => scatter::<R, u32>(job, index),
            Index::Wide(index) => scatter::<R, u64>(job, index),
        }
    }
}

unsafe fn scatter<R: Rule, I: Lane>(job: &Job<'_>, index: Source) {
    let Job { elements, old, .. } = *job;
    for (chunk, word) in job.active.chunks() {
        let index = index.chunk(chunk).cast::<I>();
        let [values, expected] =
            [job.values, job.expected].map(|it| it.chunk(chunk).cast::<R::Value>());
        // SAFETY: The job has this chunk of each register.
        let turn = |elements, lane: usize| unsafe {
            let change = |element| R::apply(element, *values.add(lane), *expected.add(lane));
            modify(elements, index.add(lane).read().bits() as usize, change)
        };
        if word == u64::MAX && old.is_none() && !elements.is_contended {
            for lane in 0..CHUNK {
                turn(Elements { is_contended: false, ..elements }, lane);
            }
            continue;
        }
        for lane in set_bits(word) {
            let held = turn(elements, lane);
            if let Some(old) = old {
                // SAFETY: The job has this chunk of `old`.
                unsafe { old.cast::<R::Value>().add(chunk * CHUNK + lane).write(held) };
            }
        }
    }
}

/// The active lanes' values, combined.
unsafe fn fold<R: Rule>(job: &Job<'_>) -> Option<R::Value> {
    let join = |a, b| R::apply(a, b, b);
    let (mut groups, mut total) = (None::<[R::Value; GROUP]>, None);
    let mut add = |value| total = Some(total.map_or(value, |total| join(total, value)));
    for (chunk, word) in job.active.chunks() {
        if word != u64::MAX {
            // SAFETY: The job has this chunk of `values`.
            set_bits(word).for_each(|lane| add(unsafe { job.values.lane(chunk * CHUNK + lane) }));
            continue;
        }
        for group in 0..GROUPS {
            // SAFETY: Likewise.
            let values = unsafe { R::Value::read(job.values.chunk(chunk), group) };
            groups =
                Some(groups.map_or(values, |sums| each_lane!(|at| join(sums[at], values[at]))));
        }
    }
    groups.into_iter().flatten().for_each(add);
    total
}

unsafe fn merge<R: Rule>(from: Elements, into: Elements) {
    for at in 0..into.len {
        // SAFETY: Both have this element.
        unsafe {
            let value = from.start.cast::<R::Value>().add(at).read();
            modify(into, at, |element| R::apply(element, value, value));
        }
    }
}
