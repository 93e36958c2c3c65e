//! Lowers expressions.

use std::mem::replace;
use std::rc::Rc;

use super::builder::{Builder, Home};
use super::known::Recipe;
use super::{Dest, Input, Inst, Op, Operation, Reg, scopes};
use crate::ir::{
    ArrayId, BinaryOp, Builtin, CompareOp, Expr, ExprKind, FunctionId, Origin, Place, Space, Stmt,
    StmtKind, Ty,
};

impl Builder<'_> {
    pub fn value(&mut self, expr: &Expr) -> Reg {
        self.expr(expr, None)
    }

    /// Lowers `expr`, leaving its value in `into` if there is one. Only the last instruction
    /// writes `into`, so the expression may read it.
    pub fn expr(&mut self, expr: &Expr, into: Option<Dest>) -> Reg {
        let value = match &expr.kind {
            ExprKind::Literal(value) => self.input(Input::Literal(*value)),
            ExprKind::Constant(id) => self.input(match self.module.constants[*id].origin {
                Origin::Fixed(value) => Input::Literal(value),
                _ => Input::Scalar(self.scalars.iter().take_while(|&it| it != id).count(), expr.ty),
            }),
            ExprKind::Var(var) => self.vars[var].reg,
            ExprKind::Builtin(builtin, axis) => match builtin {
                Builtin::ThreadIndex => self.input(Input::ThreadIndex(*axis)),
                Builtin::BlockIndex => self.input(Input::BlockIndex(*axis)),
                Builtin::GridSize => self.input(Input::GridSize(*axis)),
                Builtin::BlockSize => self.int(Ty::I32, self.program.threads[*axis].into()),
            },
            ExprKind::Call(function, arguments) => self.call(*function, arguments),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), operands) if is_lazy(expr) => {
                self.short_circuit(*op == BinaryOp::And, operands)
            }
            ExprKind::Select(operands) if is_lazy(expr) => self.lazy_select(operands),
            ExprKind::Load(place) => return self.load(place, expr.ty, into),
            ExprKind::Binary(op, operands) => return self.binary(*op, operands, into),
            ExprKind::Unary(op, _) => return self.eager(Op::Unary(*op), expr, into),
            ExprKind::Compare(op, _) => return self.eager(Op::Compare(*op), expr, into),
            ExprKind::Select(_) => return self.eager(Op::Select, expr, into),
            ExprKind::Cast(_) => return self.eager(Op::Cast, expr, into),
            ExprKind::Bitcast(_) => return self.eager(Op::Bitcast, expr, into),
            ExprKind::Math(function, _) => return self.eager(Op::Math(*function), expr, into),
        };
        self.deliver(value, into)
    }

    fn eager(&mut self, op: Op, expr: &Expr, into: Option<Dest>) -> Reg {
        let operands = expr.operands();
        let values: Vec<_> = operands.iter().map(|operand| self.value(operand)).collect();
        self.compute(Operation::new(op, operands[operands.len() - 1].ty, expr.ty), &values, into)
    }

    pub fn binary(&mut self, op: BinaryOp, [left, right]: &[Expr; 2], into: Option<Dest>) -> Reg {
        let ty = left.ty;
        let operation = |op, wraps| Operation { op, ty, result: ty, wraps };
        let fused = match (plain(op), factors(left), factors(right)) {
            (BinaryOp::Add, Some(factors), _) => Some((Op::MulAdd, factors, right)),
            (BinaryOp::Add, _, Some(factors)) => Some((Op::MulAdd, factors, left)),
            (BinaryOp::Sub, Some(factors), _) if ty.is_float() => {
                Some((Op::MulSub, factors, right))
            }
            (BinaryOp::Sub, _, Some(factors)) if ty.is_float() => {
                Some((Op::NegMulAdd, factors, left))
            }
            _ => None,
        };
        if let Some((fused, (product, [a, b]), c)) = fused {
            let values = [a, b, c].map(|operand| self.value(operand));
            return self.compute(operation(fused, wraps(op) || wraps(product)), &values, into);
        }
        let values = [left, right].map(|operand| self.value(operand));
        self.compute(operation(Op::Binary(plain(op)), wraps(op)), &values, into)
    }

    /// `a and b` if `when` is true, and `a or b` if not.
    fn short_circuit(&mut self, when: bool, [a, b]: &[Expr; 2]) -> Reg {
        let result = self.home(Ty::Bool);
        self.assign(result, a);
        self.region(1, |this, slot, end| {
            this.emit(Inst::Branch { condition: result.reg, when, slot, none: end });
            this.assign(result, b);
        });
        result.reg
    }

    fn lazy_select(&mut self, [condition, yes, no]: &[Expr; 3]) -> Reg {
        let result = self.zeroed_home(yes.ty);
        self.either(
            condition,
            |this| {
                this.expr(yes, Some(result.reg.into()));
            },
            |this| this.assign(result, no),
        );
        result.reg
    }

    fn call(&mut self, function: FunctionId, arguments: &[Expr]) -> Reg {
        let function = &self.module.functions[function];
        let returns = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Return(_));
        let returns_early = function.body.iter().any(|stmt| !returns(stmt) && stmt.any(&returns));
        let result = match returns_early {
            true => self.zeroed_home(function.result),
            false => self.home(function.result),
        };
        if self.is_too_large() {
            return result.reg;
        }
        // An argument may call this function too, so none is bound until all are known.
        let mut values = Vec::new();
        for (argument, &param) in arguments.iter().zip(&function.params) {
            let assigns = |stmt: &Stmt| stmt.assigned() == Some(param);
            values.push(if function.body.iter().any(|stmt| stmt.any(&assigns)) {
                // A copy, so that no other argument finds its value in this register.
                let (value, reg) = (self.value(argument), self.allocate(argument.ty));
                self.deliver(value, Some(reg.into()))
            } else {
                self.value(argument)
            });
        }
        let scopes = Rc::new(scopes::find(&function.body, &function.params));
        let caller = (replace(&mut self.scopes, scopes), self.function.replace(result));
        let bind = |this: &mut Self| {
            for (&param, &reg) in function.params.iter().zip(&values) {
                this.vars.insert(param, Home { reg, depth: this.depth });
            }
        };
        if returns_early {
            self.region(1, |this, _, _| {
                bind(this);
                this.block(&function.body);
            });
        } else {
            bind(self);
            self.block(&function.body);
        }
        (self.scopes, self.function) = caller;
        result.reg
    }

    fn load(&mut self, place: &Place, ty: Ty, into: Option<Dest>) -> Reg {
        let (array, index) = self.element(place);
        let is_fixed = !self.program.arrays[array as usize].written;
        let recipe = is_fixed.then_some(Recipe::Load(array, index));
        let load = |dest| Inst::Load { array, index, dest };
        if ty != Ty::Bool {
            return self.produce(ty, recipe, into, load);
        }
        let values = [self.produce(Ty::I32, recipe, None, load), self.int(Ty::I32, 0)];
        self.compute(Operation::new(Op::Compare(CompareOp::Ne), Ty::I32, ty), &values, into)
    }

    /// The array's position in the program, and the element's position in the batch's memory.
    pub fn element(&mut self, place: &Place) -> (u32, Reg) {
        const MUL_ADD: Operation = Operation::new(Op::MulAdd, Ty::I32, Ty::I32);
        let position = self.position_of(place.array);
        let array = &self.module.arrays[place.array];
        if array.space == Space::Global {
            return (position as u32, self.value(&place.indices[0]));
        }
        let mut axes = place.indices.iter().zip(&array.shape);
        let mut index = match array.space {
            Space::Shared => self.input(Input::BlockInBatch),
            _ => {
                axes.next();
                self.converted(&place.indices[0], Ty::I32)
            }
        };
        for (part, &length) in axes {
            let values = [index, self.int(Ty::I32, length), self.converted(part, Ty::I32)];
            index = self.compute(MUL_ADD, &values, None);
        }
        if array.space == Space::Local {
            let values = [index, self.input(Input::LaneCount), self.input(Input::Lane)];
            index = self.compute(MUL_ADD, &values, None);
        }
        (position as u32, index)
    }

    pub fn position_of(&self, array: ArrayId) -> usize {
        self.arrays.iter().take_while(|&&id| id != array).count()
    }

    pub fn converted(&mut self, expr: &Expr, ty: Ty) -> Reg {
        let value = self.value(expr);
        let cast = Operation::new(Op::Cast, expr.ty, ty);
        if expr.ty == ty { value } else { self.compute(cast, &[value], None) }
    }
}

/// Whether only the first operand is worked out in every lane. Arithmetic cannot fail in a lane, so
/// it is cheaper to do it in all of them than to branch.
pub fn is_lazy(expr: &Expr) -> bool {
    let is_costly = |part: &Expr| matches!(part.kind, ExprKind::Load(_) | ExprKind::Call(..));
    matches!(expr.kind, ExprKind::Select(_) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, _))
        && expr.operands()[1..].iter().any(|operand| operand.any(&is_costly))
}

fn plain(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::WrappingAdd => BinaryOp::Add,
        BinaryOp::WrappingSub => BinaryOp::Sub,
        BinaryOp::WrappingMul => BinaryOp::Mul,
        BinaryOp::And => BinaryOp::BitAnd,
        BinaryOp::Or => BinaryOp::BitOr,
        plain => plain,
    }
}

fn wraps(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, WrappingAdd | WrappingSub | WrappingMul | Shl | LongShl)
}

fn factors(expr: &Expr) -> Option<(BinaryOp, &[Expr; 2])> {
    match &expr.kind {
        ExprKind::Binary(op, factors) if plain(*op) == BinaryOp::Mul => Some((*op, factors)),
        _ => None,
    }
}
