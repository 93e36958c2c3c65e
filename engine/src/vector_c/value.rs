//! What is known of a register before the kernel runs, and the C that gives its value.

use std::fmt;

use crate::ir::{Literal, Ty};
use crate::lanes::SIDES;

/// `C` is the C for a part that is found only as the kernel runs, or `()` in a [`Shape`].
#[derive(Clone, Debug, PartialEq)]
pub enum Form<C> {
    Known(Literal),
    /// One scalar for all lanes.
    Uniform(C),
    Affine(Affine<C>),
    /// Vector `k` of the batch.
    Varying(C),
}

pub type Shape = Form<()>;

/// An integer that is `base`, plus each step times the lane's position on that side of the batch.
/// The parts are `i64`s, whose sum has the value's bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Affine<C> {
    pub base: C,
    pub steps: [Term<C>; SIDES],
    /// Whether the sum is a 32-bit value itself in each active lane, with nothing to wrap.
    pub is_exact: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Term<C> {
    /// Below 2³¹ in size.
    Fixed(i64),
    Moving(C),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Ty,
    pub form: Form<String>,
}

/// Which part of a value some C gives.
#[derive(Clone, Copy)]
pub enum Part {
    Scalar,
    Base,
    Step(usize),
    Vector,
}

impl<C> Form<C> {
    pub fn map<D>(&self, mut change: impl FnMut(Part, &C) -> D) -> Form<D> {
        match self {
            Form::Known(value) => Form::Known(*value),
            Form::Uniform(code) => Form::Uniform(change(Part::Scalar, code)),
            Form::Varying(code) => Form::Varying(change(Part::Vector, code)),
            Form::Affine(Affine { base, steps, is_exact }) => Form::Affine(Affine {
                base: change(Part::Base, base),
                steps: std::array::from_fn(|side| match &steps[side] {
                    Term::Fixed(step) => Term::Fixed(*step),
                    Term::Moving(code) => Term::Moving(change(Part::Step(side), code)),
                }),
                is_exact: *is_exact,
            }),
        }
    }

    pub fn shape(&self) -> Shape {
        self.map(|_, _| ())
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Form::Known(_) | Form::Uniform(_))
    }

    pub fn is_varying(&self) -> bool {
        matches!(self, Form::Varying(_))
    }
}

impl Form<String> {
    pub fn parts(&self) -> Vec<(Part, String)> {
        let mut parts = Vec::new();
        self.map(|part, code| parts.push((part, code.clone())));
        parts
    }
}

impl Shape {
    /// The narrowest shape that both fit.
    pub fn join(&self, other: &Shape) -> Shape {
        let flat = Affine { base: (), steps: [const { Term::Fixed(0) }; SIDES], is_exact: true };
        let (a, b) = match (self, other) {
            _ if self == other => return self.clone(),
            (Form::Varying(()), _) | (_, Form::Varying(())) => return Form::Varying(()),
            (Form::Affine(a), Form::Affine(b)) => (a, b),
            (Form::Affine(a), _) | (_, Form::Affine(a)) => (a, &flat),
            _ => return Form::Uniform(()),
        };
        let step = |side: usize| match a.steps[side] == b.steps[side] {
            true => a.steps[side].clone(),
            false => Term::Moving(()),
        };
        let is_exact = a.is_exact && b.is_exact;
        Form::Affine(Affine { base: (), steps: std::array::from_fn(step), is_exact })
    }
}

impl Value {
    pub fn known(value: Literal) -> Value {
        Value { ty: value.ty(), form: Form::Known(value) }
    }

    pub fn int(ty: Ty, value: impl Into<i128>) -> Value {
        Value::known(Literal::int(ty, value.into()))
    }

    pub fn uniform(ty: Ty, code: impl Into<String>) -> Value {
        Value { ty, form: Form::Uniform(code.into()) }
    }

    pub fn varying(ty: Ty, code: impl Into<String>) -> Value {
        Value { ty, form: Form::Varying(code.into()) }
    }

    /// An affine value, or a uniform one if no lane differs.
    pub fn from_affine(ty: Ty, affine: Affine<String>) -> Value {
        match affine.steps.iter().all(|step| *step == Term::Fixed(0)) {
            true => Value::uniform(ty, format!("({})({})", c_type(ty), affine.base)),
            false => Value { ty, form: Form::Affine(affine) },
        }
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Form::Known(value) = self.form { value.as_int() } else { None }
    }

    /// The C of a value that is the same in all lanes.
    pub fn scalar(&self) -> Option<String> {
        match &self.form {
            Form::Known(value) => Some(literal(*value)),
            Form::Uniform(code) => Some(code.clone()),
            _ => None,
        }
    }

    /// An integer that is not varying, as a formula.
    pub fn affine(&self) -> Option<Affine<String>> {
        if let Form::Affine(affine) = &self.form {
            return Some(affine.clone());
        }
        let base = format!("(i64){}", self.scalar().filter(|_| self.ty.is_int())?);
        Some(Affine { base, steps: [const { Term::Fixed(0) }; SIDES], is_exact: true })
    }

    /// An integer that is the same in all lanes.
    pub fn term(&self) -> Option<Term<String>> {
        match self.as_int() {
            Some(value) => Some(Term::of(value as i64)),
            None => Some(Term::Moving(format!("(i64){}", self.scalar()?))),
        }
    }
}

impl Term<String> {
    pub fn of(value: i64) -> Self {
        match i32::try_from(value) {
            Ok(_) => Term::Fixed(value),
            Err(_) => Term::Moving(literal(Literal::I64(value))),
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Term::Fixed(a), Term::Fixed(b)) => Term::of(a + b),
            (Term::Fixed(0), term) | (term, Term::Fixed(0)) => term.clone(),
            _ => Term::Moving(format!("({self} + {other})")),
        }
    }

    pub fn times(&self, other: &Self) -> Self {
        match (self, other) {
            (Term::Fixed(a), Term::Fixed(b)) => Term::of(a * b),
            (Term::Fixed(0), _) | (_, Term::Fixed(0)) => Term::Fixed(0),
            (Term::Fixed(1), term) | (term, Term::Fixed(1)) => term.clone(),
            _ => Term::Moving(format!("({self} * {other})")),
        }
    }
}

impl fmt::Display for Term<String> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Term::Fixed(value) => f.write_str(&literal(Literal::I64(*value))),
            Term::Moving(code) => f.write_str(code),
        }
    }
}

/// The prelude's name for a type. Its vectors' has a `v` more.
pub fn c_type(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "flag",
        Ty::I32 => "i32",
        Ty::U32 => "u32",
        Ty::I64 => "i64",
        Ty::U64 => "u64",
        Ty::F32 => "f32",
        Ty::F64 => "f64",
    }
}

fn literal(value: Literal) -> String {
    let digits = match value {
        Literal::Bool(value) => u8::from(value).to_string(),
        Literal::I32(i32::MIN) | Literal::I64(i64::MIN) => {
            return format!("({}){:#x}ull", c_type(value.ty()), value.bits());
        }
        Literal::I32(value) => value.to_string(),
        Literal::U32(value) => format!("{value}u"),
        Literal::I64(value) => format!("{value}ll"),
        Literal::U64(value) => format!("{value}ull"),
        Literal::F32(value) if value.is_finite() => format!("{value:?}f"),
        Literal::F64(value) if value.is_finite() => format!("{value:?}"),
        Literal::F32(value) => format!("f32_of_u32({:#x}u)", value.to_bits()),
        Literal::F64(value) => format!("f64_of_u64({:#x}ull)", value.to_bits()),
    };
    if digits.starts_with('-') { format!("({digits})") } else { digits }
}
