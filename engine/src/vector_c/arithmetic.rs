//! Operations, in terms of the prelude's. Each gives the bits that the executor's does.

use super::printer::{Printer, c};
use super::value::{Form, Part, Value, c_type};
use crate::ir::{BinaryOp, CompareOp, Literal, MathFn, Ty, UnaryOp};
use crate::lanes::{Inst, Op, Operation};

impl Printer<'_> {
    pub fn compute(&mut self, operation: Operation, [a, b, c]: &[Value; 3]) -> Value {
        let Operation { op, ty, result, wraps } = operation;
        match op {
            Op::Unary(UnaryOp::Neg) if ty.is_int() => {
                self.binary(BinaryOp::Sub, wraps, &Value::int(ty, 0), a)
            }
            Op::Unary(UnaryOp::Neg) => self.call("neg", &[a]),
            Op::Unary(UnaryOp::Not | UnaryOp::Invert) => self.not(a),
            Op::Binary(op) => self.binary(op, wraps, a, b),
            Op::Compare(op) => match self.compare_affine(op, a, b) {
                Some(outcome) => outcome,
                None => self.compare(op, a, b),
            },
            Op::Select => self.select(a, b, c),
            Op::Cast => self.cast(a, result),
            Op::Bitcast => self.bitcast(a, result),
            Op::Math(function) => self.math(function, a, b),
            Op::MulAdd if ty.is_int() => {
                let product = self.binary(BinaryOp::Mul, wraps, a, b);
                self.binary(BinaryOp::Add, wraps, &product, c)
            }
            Op::MulAdd => self.call("fma", &[a, b, c]),
            Op::MulSub => {
                let c = self.call("neg", &[c]);
                self.call("fma", &[a, b, &c])
            }
            Op::NegMulAdd => {
                let a = self.call("neg", &[a]);
                self.call("fma", &[&a, b, c])
            }
        }
    }

    /// The prelude's function for the type of the last operand, on scalars if all are uniform.
    pub fn call(&mut self, function: &str, operands: &[&Value]) -> Value {
        let ty = operands[operands.len() - 1].ty;
        let name = format!("{function}_{}", c_type(ty));
        match operands.iter().map(|it| it.scalar()).collect::<Option<Vec<_>>>() {
            Some(scalars) => Value::uniform(ty, format!("{name}({})", scalars.join(", "))),
            None => {
                let vectors: Vec<_> = operands.iter().map(|it| self.vector(it)).collect();
                Value::varying(ty, format!("{name}v({})", vectors.join(", ")))
            }
        }
    }

    pub fn not(&mut self, value: &Value) -> Value {
        self.call("not", &[value])
    }

    pub fn and(&mut self, a: &Value, b: &Value) -> Value {
        match (a.as_int(), b.as_int()) {
            (Some(1), _) if a.ty == Ty::Bool => b.clone(),
            (_, Some(1)) if a.ty == Ty::Bool => a.clone(),
            _ => self.call("and", &[a, b]),
        }
    }

    pub fn without(&mut self, lanes: &Value, others: &Value) -> Value {
        let rest = self.not(others);
        self.and(lanes, &rest)
    }

    pub fn compare(&mut self, op: CompareOp, a: &Value, b: &Value) -> Value {
        let name = match op {
            CompareOp::Gt | CompareOp::Ge => return self.compare(op.swapped(), b, a),
            CompareOp::Eq => "eq",
            CompareOp::Ne => "ne",
            CompareOp::Lt => "lt",
            CompareOp::Le => "le",
        };
        Value { ty: Ty::Bool, ..self.call(name, &[a, b]) }
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        let shape = yes.form.shape().join(&no.form.shape());
        let (Some(test), Form::Affine(_)) = (condition.scalar(), &shape) else {
            return self.call("select", &[condition, yes, no]);
        };
        let mut others = self.widen(no, &shape).form.parts().into_iter();
        let choose = |_, code: &String| {
            format!("({test} ? {code} : {})", others.next().map(|it| it.1).unwrap_or_default())
        };
        Value { ty: yes.ty, form: self.widen(yes, &shape).form.map(choose) }
    }

    pub fn binary(&mut self, op: BinaryOp, wraps: bool, a: &Value, b: &Value) -> Value {
        use BinaryOp::*;
        let ty = a.ty;
        if let (Form::Known(x), Form::Known(y), true) = (&a.form, &b.form, ty.is_int())
            && let Some(value) = op.apply(*x, *y)
        {
            return Value::known(value);
        }
        if let Some(value) = self.binary_affine(op, wraps, a, b) {
            return value;
        }
        let name = match op {
            Add | WrappingAdd => "add",
            Sub | WrappingSub => "sub",
            Mul | WrappingMul => "mul",
            Min => "min",
            Max => "max",
            BitAnd | And => "and",
            BitOr | Or => "or",
            BitXor => "xor",
            Shl => "shl",
            Shr => "shr",
            Div if ty.is_float() => return self.divide_floats(a, b),
            LongShl | LongShr => return self.shift(op == LongShl, a, b),
            Div | Rem | FloorDiv | FloorMod if ty.is_int() => return self.divide(op, a, b),
            WrapIndex => {
                let is_negative = self.compare(CompareOp::Lt, a, &Value::int(ty, 0));
                let wrapped = self.call("add", &[a, b]);
                return self.select(&is_negative, &wrapped, a);
            }
            Div | Rem | FloorDiv | FloorMod | Pow => unreachable!("the library has {op:?}"),
        };
        self.call(name, &[a, b])
    }

    fn shift(&mut self, is_left: bool, a: &Value, b: &Value) -> Value {
        let (ty, name) = (a.ty, if is_left { "shl" } else { "shr" });
        if b.as_int().is_some_and(|count| (0..ty.bits().into()).contains(&count)) {
            return self.call(name, &[a, b]);
        }
        let (count, last) = (self.cast(b, ty.unsigned()), Value::int(ty.unsigned(), ty.bits() - 1));
        if !is_left && ty.is_signed() {
            let count = self.call("min", &[&count, &last]);
            let count = self.cast(&count, ty);
            return self.call(name, &[a, &count]);
        }
        let (fits, shifted) =
            (self.compare(CompareOp::Le, &count, &last), self.call(name, &[a, b]));
        self.select(&fits, &shifted, &Value::int(ty, 0))
    }

    fn divide(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        // The C compiler turns division by a constant into multiplication.
        let is_safe = b.as_int().is_some_and(|divisor| divisor > 0);
        let quotient = self.call(if is_safe { "div" } else { "quot" }, &[a, b]);
        let (quotient, zero) = (self.bind(&quotient), Value::int(a.ty, 0));
        let product = self.call("mul", &[&quotient, b]);
        let remainder = self.call("sub", &[a, &product]);
        let (truncated, correction) = match op {
            BinaryOp::Div => return quotient,
            BinaryOp::Rem => return remainder,
            BinaryOp::FloorDiv => (quotient, Value::int(a.ty, -1)),
            _ => (remainder.clone(), b.clone()),
        };
        let signs = self.call("xor", &[&remainder, b]);
        let signs_differ = self.compare(CompareOp::Lt, &signs, &zero);
        let is_inexact = self.compare(CompareOp::Ne, &remainder, &zero);
        let was_raised = self.and(&signs_differ, &is_inexact);
        let corrected = self.call("add", &[&truncated, &correction]);
        self.select(&was_raised, &corrected, &truncated)
    }

    /// With fast math, `a / sqrt(x)` takes the processor's estimate and one step of Newton's.
    fn divide_floats(&mut self, a: &Value, b: &Value) -> Value {
        let (code, position) = (&self.program.code, self.here.position);
        let has_estimate = self.layout.width > 4 && b.ty == Ty::F32 && b.form.is_varying();
        if self.program.fast_math
            && has_estimate
            && !self.flow.is_target(position)
            && let Inst::Compute { operands: [_, divisor, _], .. } = code[position]
            && let Some(&Inst::Compute { operation, dest, operands: [x, ..] }) =
                code[..position].last()
            && (operation.op == Op::Math(MathFn::Sqrt) && dest.reg == divisor && x != divisor)
            && self.state.registers.contains_key(&x)
        {
            let x = self.read(x);
            let root = self.call("inverse_root", &[&x]);
            let is_one = matches!(a.form, Form::Known(Literal::F32(1.0)));
            return if is_one { root } else { self.call("mul", &[a, &root]) };
        }
        self.call("div", &[a, b])
    }

    fn math(&mut self, function: MathFn, a: &Value, b: &Value) -> Value {
        use MathFn::*;
        match function {
            Abs if a.ty.is_int() => {
                let negated = self.call("neg", &[a]);
                self.call("max", &[a, &negated])
            }
            Abs | Floor | Ceil | Trunc | Rint | Sqrt => self.call(function.name(), &[a]),
            CopySign => self.call(function.name(), &[a, b]),
            IsNan => self.compare(CompareOp::Ne, a, a),
            IsInf => {
                let size = self.call("fabs", &[a]);
                self.compare(CompareOp::Eq, &size, &float(a.ty, f64::INFINITY))
            }
            _ => unreachable!("the library has {function:?}"),
        }
    }

    /// Declares vectors to be filled lane by lane, and gives the C for the `k`th.
    pub fn lane_results(&mut self, ty: Ty) -> String {
        let (name, ty) = (self.fresh_name(), c_type(ty));
        c!(self, "union {{ {ty}v all; {ty} lanes[WIDTH]; }} {name}[COUNT] = {{0}};");
        format!("{name}[k]")
    }

    pub fn bitcast(&mut self, value: &Value, ty: Ty) -> Value {
        let (from, to) = (c_type(value.ty), c_type(ty));
        match value.scalar() {
            _ if value.ty == ty || value.ty.is_int() && ty.is_int() => self.cast(value, ty),
            Some(code) => Value::uniform(ty, format!("{to}_of_{from}({code})")),
            None => self.retyped(value, ty),
        }
    }

    fn retyped(&mut self, value: &Value, ty: Ty) -> Value {
        Value::varying(ty, format!("RETYPED_{}({}, {})", ty.bits(), c_type(ty), self.vector(value)))
    }

    pub fn cast(&mut self, value: &Value, ty: Ty) -> Value {
        match &value.form {
            _ if value.ty == ty => value.clone(),
            Form::Known(known) => Value::known(known.cast(ty)),
            _ if value.ty == Ty::Bool => self.select(value, &Value::int(ty, 1), &Value::int(ty, 0)),
            _ if value.ty.is_float() && ty.is_int() => self.saturate(value, ty),
            _ => self.cast_affine(value, ty).unwrap_or_else(|| self.convert(value, ty)),
        }
    }

    /// C's own conversion.
    pub fn convert(&mut self, value: &Value, ty: Ty) -> Value {
        let (from, to) = (c_type(value.ty), c_type(ty));
        if let Some(code) = value.scalar() {
            return Value::uniform(ty, format!("({to}){code}"));
        }
        match (value.ty.is_wide(), ty.is_wide(), value.ty.is_int() && ty.is_int()) {
            (false, false, true) | (true, true, true) => self.retyped(value, ty),
            (true, true, _) => {
                Value::varying(ty, format!("CONVERTED_64({to}, {})", self.vector(value)))
            }
            _ => Value::varying(ty, format!("CONVERTED({to}, {from}, {})", self.vector(value))),
        }
    }

    /// A float as an integer, stopping at the type's bounds, with 0 for NaN.
    fn saturate(&mut self, value: &Value, ty: Ty) -> Value {
        let (least, greatest) = ty.bounds();
        let [least, limit, zero] = [least, greatest + 1, 0].map(|it| float(value.ty, it as f64));
        let raised = self.call("max", &[&least, value]);
        let is_below = self.compare(CompareOp::Lt, value, &limit);
        let inside = self.select(&is_below, &raised, &zero);
        let (whole, is_above) =
            (self.convert(&inside, ty), self.compare(CompareOp::Ge, value, &limit));
        self.select(&is_above, &Value::int(ty, greatest), &whole)
    }

    /// A new variable with a vector for each of the batch's.
    pub fn fresh_vectors(&mut self, ty: Ty) -> String {
        let name = self.fresh_name();
        self.variable(&name, ty, Part::Vector)
    }
}

fn float(ty: Ty, value: f64) -> Value {
    Value::known(Literal::F64(value).cast(ty))
}
