//! Operations on integers that rise evenly across a batch.
//!
//! Sums and multiples keep their formula on either path. The fast path also bets that all lanes
//! agree on a comparison, and that no quotient changes within the batch.

use super::paths::Path;
use super::printer::Printer;
use super::value::{Affine, Form, Term, Value, c_type};
use crate::ir::{BinaryOp, CompareOp, Ty};
use crate::lanes::SIDES;

type Formula = Affine<String>;

impl Formula {
    /// What the fixed steps add at a position.
    pub fn fixed_offset(&self, position: [usize; SIDES]) -> i64 {
        let along = |(step, position): (&Term<_>, usize)| match step {
            Term::Fixed(step) => step * position as i64,
            Term::Moving(_) => 0,
        };
        self.steps.iter().zip(position).map(along).sum()
    }

    fn plus(&self, other: &Formula) -> Formula {
        Affine {
            base: format!("({} + {})", self.base, other.base),
            steps: std::array::from_fn(|side| self.steps[side].plus(&other.steps[side])),
            is_exact: self.is_exact && other.is_exact,
        }
    }

    fn times(&self, factor: &Term<String>) -> Formula {
        Affine {
            base: Term::Moving(self.base.clone()).times(factor).to_string(),
            steps: self.steps.each_ref().map(|step| step.times(factor)),
            is_exact: self.is_exact,
        }
    }

    fn minus(&self, other: &Formula) -> Formula {
        self.plus(&other.times(&Term::Fixed(-1)))
    }
}

impl Printer<'_> {
    /// Both as formulas, if at least one needs to be.
    fn formulas(a: &Value, b: &Value) -> Option<(Formula, Formula)> {
        a.affine().zip(b.affine()).filter(|_| !a.form.is_uniform() || !b.form.is_uniform())
    }

    pub fn binary_affine(
        &mut self,
        op: BinaryOp,
        wraps: bool,
        a: &Value,
        b: &Value,
    ) -> Option<Value> {
        use BinaryOp::*;
        let ((x, y), ty) = (Self::formulas(a, b)?, a.ty);
        let power = || b.as_int().filter(|count| (0..31).contains(count)).map(|it| 1 << it);
        let mut result = match op {
            Add => x.plus(&y),
            Sub => x.minus(&y),
            Mul => b.term().map(|it| x.times(&it)).or_else(|| Some(y.times(&a.term()?)))?,
            Shl | LongShl => x.times(&Term::of(power()?)),
            _ if self.here.path == Path::General => return None,
            Shr | LongShr => return self.divided(a, &Value::int(Ty::I64, power()?), true),
            Div | FloorDiv => return self.divided(a, b, true),
            Rem | FloorMod => return self.divided(a, b, false),
            BitAnd => {
                let divisor = u32::try_from(b.as_int()? + 1).ok().filter(|it| it.is_power_of_two());
                return self.divided(a, &Value::int(Ty::I64, divisor?), false);
            }
            Min | Max | WrapIndex => {
                let zero = Value::int(ty, 0);
                let (chosen, other) = match op {
                    WrapIndex if a.form.is_uniform() => return None,
                    WrapIndex => (a, &zero),
                    _ if a.form.is_uniform() => (b, a),
                    _ => (a, b),
                };
                let (least, greatest) = self.difference(chosen, other)?;
                self.bet(&if op == Min {
                    format!("{greatest} <= 0")
                } else {
                    format!("{least} >= 0")
                });
                return Some(chosen.clone());
            }
            _ => return None,
        };
        result.is_exact &= ty == Ty::I32 && !wraps;
        Some(Value::from_affine(ty, result))
    }

    pub fn compare_affine(&mut self, op: CompareOp, a: &Value, b: &Value) -> Option<Value> {
        Self::formulas(a, b).filter(|_| self.here.path == Path::Fast)?;
        let (least, greatest) = self.difference(a, b)?;
        let always = |op| match op {
            CompareOp::Lt => format!("({greatest} < 0)"),
            CompareOp::Le => format!("({greatest} <= 0)"),
            CompareOp::Gt => format!("({least} > 0)"),
            CompareOp::Ge => format!("({least} >= 0)"),
            CompareOp::Eq => format!("({least} == 0 && {greatest} == 0)"),
            CompareOp::Ne => format!("({least} > 0 || {greatest} < 0)"),
        };
        self.bet(&format!("{} || {}", always(op), always(op.negated())));
        Some(Value::uniform(Ty::Bool, always(op)))
    }

    pub fn cast_affine(&mut self, value: &Value, ty: Ty) -> Option<Value> {
        let (Form::Affine(formula), true) = (&value.form, ty.is_int()) else { return None };
        let formula = match (value.ty.is_wide(), ty.is_wide(), self.here.path) {
            (false, true, _) if formula.is_exact => formula.clone(),
            (false, true, Path::Fast) => self.exact(value)?,
            (false, true, Path::General) => return None,
            _ => formula.clone(),
        };
        Some(Value::from_affine(ty, Affine { is_exact: false, ..formula }))
    }

    /// The C for the least and the greatest of `a - b` in any lane.
    fn difference(&mut self, a: &Value, b: &Value) -> Option<(String, String)> {
        let difference = self.exact(a)?.minus(&self.exact(b)?);
        Some(self.bounds(&difference))
    }

    fn bounds(&mut self, formula: &Formula) -> (String, String) {
        let base = Term::Moving(self.bind_int(&formula.base));
        let (mut least, mut greatest) = (base.clone(), base);
        for (step, extent) in formula.steps.iter().zip(self.layout.batch.extent) {
            let [down, up] = match step.times(&Term::Fixed(extent as i64 - 1)) {
                Term::Fixed(span) => [span.min(0), span.max(0)].map(Term::Fixed),
                span => ["min", "max"].map(|it| Term::Moving(format!("{it}_i64({span}, 0)"))),
            };
            (least, greatest) = (least.plus(&down), greatest.plus(&up));
        }
        (least.to_string(), greatest.to_string())
    }

    /// A formula that gives the value itself in every lane, and is small enough to add to another.
    fn exact(&mut self, value: &Value) -> Option<Formula> {
        let (mut formula, ty) = (value.affine()?, value.ty);
        let is_moving = |step: &Term<_>| matches!(step, Term::Moving(_));
        if !ty.is_wide() && formula.is_exact && !formula.steps.iter().any(is_moving) {
            return Some(formula);
        }
        let within =
            |code: &str, bits: u32| format!("(u64){code} + (1ull << {bits}) < 2ull << {bits}");
        let mut bets = Vec::new();
        if ty.is_wide() {
            bets.push(within(&formula.base, 60));
            let steps = formula.steps.iter().filter(|step| is_moving(step));
            bets.extend(steps.map(|step| within(&step.to_string(), 40)));
        } else {
            formula.base = format!("(i64)({}){}", c_type(ty), formula.base);
            for step in formula.steps.iter_mut().filter(|step| is_moving(step)) {
                *step = Term::Moving(format!("(i64)(i32){step}"));
            }
        }
        let ((least, greatest), (lowest, highest)) = (self.bounds(&formula), ty.bounds());
        match ty {
            Ty::I64 => {}
            Ty::U64 => bets.push(format!("{least} >= 0")),
            _ => bets.push(format!("{least} >= {lowest}ll && {greatest} <= {highest}ll")),
        }
        self.bet(&bets.join(" && "));
        Some(Affine { is_exact: true, ..formula })
    }

    /// The quotient or else the remainder. Steps that the divisor divides go to the first, and the
    /// bet is that the others do not add up to a carry.
    fn divided(&mut self, a: &Value, divisor: &Value, wants_quotient: bool) -> Option<Value> {
        let divisor = divisor.term()?;
        let split = |step: &Term<String>| match (step, &divisor) {
            (&Term::Fixed(step), &Term::Fixed(divisor @ 1..)) => {
                [Term::Fixed(step / divisor), Term::Fixed(step % divisor)]
            }
            _ => [Term::Fixed(0), step.clone()],
        };
        let spans = a.affine()?.steps.into_iter().zip(self.layout.batch.extent);
        let span = spans.map(|(step, extent)| match split(&step) {
            [_, Term::Fixed(rest)] => rest.abs() * (extent as i64 - 1),
            _ => 0,
        });
        let span: i64 = span.sum();
        if matches!(divisor, Term::Fixed(divisor) if span >= divisor) {
            return None;
        }
        let formula = self.exact(a)?;
        let (least, _) = self.bounds(&formula);
        self.bet(&format!("{least} >= 0 && {divisor} > {span}"));
        let [quotient, remainder] = [0, 1].map(|which| Affine {
            base: self.bind_int(&format!("(u64){} {} {divisor}", formula.base, ["/", "%"][which])),
            steps: formula.steps.each_ref().map(|step| split(step)[which].clone()),
            is_exact: !a.ty.is_wide(),
        });
        let (least, greatest) = self.bounds(&remainder);
        self.bet(&format!("{least} >= 0 && {greatest} < {divisor}"));
        Some(Value::from_affine(a.ty, if wants_quotient { quotient } else { remainder }))
    }
}
