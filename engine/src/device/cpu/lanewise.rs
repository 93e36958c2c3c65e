//! The loop that applies one function to every active chunk of up to three registers.

use std::marker::PhantomData;

use super::mask::Mask;
use super::simd::{
    CHUNK, GROUP, GROUPS, Isa, Lane, Routine, ScalarFn, ScalarRoutine, Source, each_lane,
};
use super::simd::{group_bits, pack, set_bits};
use crate::ir::Literal;
use crate::lanes::{Op, Operation};

/// `dest` and the operands have every chunk of `active`, and the operation's types. `dest` may be
/// one of the operands.
pub struct Job<'a> {
    pub operation: Operation,
    pub dest: *mut u8,
    pub operands: [Source; 3],
    pub active: &'a Mask,
}

/// The two ways to do an operation, which give the same bits.
#[derive(Clone, Copy)]
pub struct Operator {
    /// For operands that are the same in all lanes.
    pub scalar: ScalarFn,
    pub vector: unsafe fn(&Job<'_>),
}

/// A function of one lane. It must be short, have no branch, and accept any values.
pub trait Function {
    type A: Lane;
    type B: Lane;
    type C: Lane;
    type Result: Lane;

    fn apply(a: Self::A, b: Self::B, c: Self::C) -> Self::Result;

    /// Whether `apply` cannot handle these operands, so that the IR's own definition must.
    #[inline(always)]
    fn is_rare(_: Self::A, _: Self::B) -> bool {
        false
    }
}

struct Scalar<F>(PhantomData<F>);
struct Vector<F>(PhantomData<F>);

pub fn operator<F: Function>(isa: Isa) -> Operator {
    Operator { scalar: isa.pick_scalar::<Scalar<F>>(), vector: isa.pick::<Vector<F>>() }
}

impl<F: Function> ScalarRoutine for Scalar<F> {
    #[inline(always)]
    fn run(a: u64, b: u64, c: u64, operation: &Operation) -> u64 {
        match F::is_rare(Lane::from_bits(a), Lane::from_bits(b)) {
            true => by_definition(*operation, a, b),
            false => F::apply(Lane::from_bits(a), Lane::from_bits(b), Lane::from_bits(c)).bits(),
        }
    }
}

impl<F: Function> Routine for Vector<F> {
    type Job<'a> = Job<'a>;

    #[inline(always)]
    unsafe fn run(job: &Job<'_>) {
        let Job { dest, operands: [a, b, c], .. } = *job;
        for (chunk, active) in job.active.span() {
            if active == 0 {
                continue;
            }
            let dest = dest.wrapping_add(chunk * F::Result::BITS * CHUNK / 8);
            let (a, b, c) = (a.chunk(chunk), b.chunk(chunk), c.chunk(chunk));
            let mut word = 0;
            for group in 0..GROUPS {
                // SAFETY: The job has this chunk of each operand.
                let (a, b, c) =
                    unsafe { (F::A::read(a, group), F::B::read(b, group), F::C::read(c, group)) };
                let results = each_lane!(|lane| F::apply(a[lane], b[lane], c[lane]));
                // SAFETY: The job has this chunk of its destination.
                unsafe { F::Result::write(dest, group, results, &mut word) };
                let rare = pack(each_lane!(|lane| F::is_rare(a[lane], b[lane])));
                let rare = rare & group_bits(active, group);
                if rare != 0 && F::Result::BITS > 1 {
                    let results = dest.cast::<F::Result>().wrapping_add(group * GROUP);
                    // SAFETY: That is the group that was just written.
                    unsafe { redo::<F>(job.operation, rare, (a, b), results) };
                }
            }
            if F::Result::BITS == 1 {
                // SAFETY: A chunk of bools is one word.
                unsafe { dest.cast::<u64>().write(word) };
            }
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn redo<F: Function>(
    operation: Operation,
    lanes: u16,
    (a, b): ([F::A; GROUP], [F::B; GROUP]),
    results: *mut F::Result,
) {
    for lane in set_bits(lanes.into()) {
        let bits = by_definition(operation, a[lane].bits(), b[lane].bits());
        // SAFETY: The caller passes a whole group.
        unsafe { results.add(lane).write(Lane::from_bits(bits)) };
    }
}

/// A function of bools, applied to 64 lanes at once.
pub trait Logic {
    fn apply(a: u64, b: u64, c: u64) -> u64;
}

struct Words<L>(PhantomData<L>);

impl<L: Logic> Words<L> {
    unsafe fn vector(job: &Job<'_>) {
        for (chunk, _) in job.active.span() {
            // SAFETY: The job has this chunk of each register, and a chunk of bools is one word.
            unsafe {
                let [a, b, c] = job.operands.map(|source| source.chunk(chunk).cast::<u64>().read());
                job.dest.cast::<u64>().add(chunk).write(L::apply(a, b, c));
            }
        }
    }
}

pub fn logic<L: Logic>() -> Operator {
    Operator { scalar: |a, b, c, _| L::apply(a, b, c) & 1, vector: Words::<L>::vector }
}

#[inline(never)]
fn by_definition(operation: Operation, a: u64, b: u64) -> u64 {
    let [a, b] = [a, b].map(|bits| Literal::from_bits(operation.ty, bits));
    match operation.op {
        Op::Binary(op) => op.apply(a, b).map_or(0, Literal::bits),
        op => unreachable!("{op:?} has vector code for every type"),
    }
}
