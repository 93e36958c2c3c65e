//! Expressions, with the brackets that a careful reader would want.

use std::fmt;

use super::dialect::Element;
use super::printer::Printer;
use crate::ir::{BinaryOp, Builtin, CompareOp, Expr, ExprKind, Place, Ty, UnaryOp};

/// How tightly a piece of source holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Bits,
    Sum,
    Product,
    Prefix,
    Atom,
}

#[derive(Clone)]
pub struct Text {
    text: String,
    binding: Binding,
}

impl Text {
    pub fn new(binding: Binding, text: impl Into<String>) -> Text {
        Text { text: text.into(), binding }
    }

    pub fn atom(text: impl Into<String>) -> Text {
        Text::new(Binding::Atom, text)
    }

    pub fn number(text: String) -> Text {
        Text::new(if text.starts_with('-') { Binding::Prefix } else { Binding::Atom }, text)
    }

    pub fn call(name: &str, arguments: impl IntoIterator<Item = impl fmt::Display>) -> Text {
        let arguments: Vec<String> =
            arguments.into_iter().map(|argument| argument.to_string()).collect();
        Text::atom(format!("{name}({})", arguments.join(", ")))
    }

    pub fn prefixed(self, prefix: &str) -> Text {
        // Two minus signs in a row would be a decrement.
        let least = if prefix == "-" && self.text.starts_with('-') {
            Binding::Atom
        } else {
            Binding::Prefix
        };
        Text::new(Binding::Prefix, format!("{prefix}{}", self.at_least(least)))
    }

    /// The text, in brackets if it holds together less tightly than `binding`.
    pub fn at_least(&self, binding: Binding) -> String {
        if self.binding < binding { format!("({})", self.text) } else { self.text.clone() }
    }

    /// WGSL demands brackets where `&&` meets `||` and around the operands of bit operators, and
    /// few readers of C would want to do without them.
    pub fn infix(&self, symbol: &str, right: &Text) -> Text {
        let (binding, left_least, right_least) = match symbol {
            "*" | "/" | "%" => (Binding::Product, Binding::Product, Binding::Prefix),
            "+" | "-" => (Binding::Sum, Binding::Sum, Binding::Product),
            "&" | "|" | "^" | "<<" | ">>" => (Binding::Bits, Binding::Prefix, Binding::Prefix),
            "&&" | "||" => {
                let binding = if symbol == "&&" { Binding::And } else { Binding::Or };
                let side = |side: &Text| match side.binding {
                    own if own == binding || own == Binding::Comparison => side.text.clone(),
                    _ => side.at_least(Binding::Sum),
                };
                return Text::new(binding, format!("{} {symbol} {}", side(self), side(right)));
            }
            _ => (Binding::Comparison, Binding::Sum, Binding::Sum),
        };
        Text::new(
            binding,
            format!("{} {symbol} {}", self.at_least(left_least), right.at_least(right_least)),
        )
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The symbol of an operator that can also be written as `a += b`.
pub fn compound_symbol(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add | BinaryOp::WrappingAdd => "+",
        BinaryOp::Sub | BinaryOp::WrappingSub => "-",
        BinaryOp::Mul | BinaryOp::WrappingMul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        _ => return None,
    })
}

impl<'a> Printer<'a> {
    pub(super) fn element(&self, place: &Place) -> Element<'a> {
        let name = self.arrays[&place.array].clone();
        let indices: Vec<Text> =
            place.indices.iter().map(|it| self.dialect.index(self.expr(it), it.ty)).collect();
        Element {
            array: &self.module.arrays[place.array],
            text: indices.iter().fold(name.clone(), |text, index| format!("{text}[{index}]")),
            name,
            indices,
            is_atomic: self.access(place.array).atomic,
        }
    }

    fn builtin(&self, builtin: Builtin, axis: usize, ty: Ty) -> Text {
        let (name, declared) = &self.builtins[&(builtin, axis)];
        if *declared == ty {
            Text::atom(name)
        } else {
            self.dialect.cast(Text::atom(name), *declared, ty)
        }
    }

    pub(super) fn expr(&self, expr: &Expr) -> Text {
        let dialect = self.dialect;
        let each = |operands: &[Expr]| {
            operands.iter().map(|operand| self.expr(operand)).collect::<Vec<_>>()
        };
        match &expr.kind {
            ExprKind::Literal(value) => dialect.literal(*value),
            ExprKind::Constant(id) => Text::atom(&self.constants[id]),
            ExprKind::Var(id) => Text::atom(&self.vars[id]),
            ExprKind::Builtin(builtin, axis) => self.builtin(*builtin, *axis, expr.ty),
            ExprKind::Cast(operand) if let ExprKind::Builtin(builtin, axis) = operand.kind => {
                self.builtin(builtin, axis, expr.ty)
            }
            ExprKind::Load(place) => dialect.load(&self.element(place)),
            ExprKind::Unary(UnaryOp::Neg, operand) => dialect.negate(self.expr(operand), expr.ty),
            ExprKind::Unary(UnaryOp::Not, operand) => self.expr(operand).prefixed("!"),
            ExprKind::Unary(UnaryOp::Invert, operand) => self.expr(operand).prefixed("~"),
            ExprKind::Binary(op, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.expr(operand));
                dialect.binary(*op, expr.ty, [&left, &right]).unwrap_or_else(|| match op {
                    BinaryOp::And => left.infix("&&", &right),
                    BinaryOp::Or => left.infix("||", &right),
                    BinaryOp::Min => Text::call("min", [left, right]),
                    BinaryOp::Max => Text::call("max", [left, right]),
                    _ => left.infix(
                        compound_symbol(*op)
                            .expect("the library stands in for the other operators"),
                        &right,
                    ),
                })
            }
            ExprKind::Compare(op, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.expr(operand));
                let symbol = match op {
                    CompareOp::Ne => "!=",
                    CompareOp::Eq => "==",
                    CompareOp::Lt => "<",
                    CompareOp::Le => "<=",
                    CompareOp::Gt => ">",
                    CompareOp::Ge => ">=",
                };
                dialect
                    .compare(*op, operands[0].ty, [&left, &right])
                    .unwrap_or_else(|| left.infix(symbol, &right))
            }
            ExprKind::Select(operands) => {
                dialect.select(operands.each_ref().map(|operand| self.expr(operand)))
            }
            ExprKind::Cast(operand) => dialect.cast(self.expr(operand), operand.ty, expr.ty),
            ExprKind::Bitcast(operand) => dialect.bitcast(self.expr(operand), operand.ty, expr.ty),
            ExprKind::Math(function, arguments) => {
                dialect.math(*function, arguments[0].ty, each(arguments))
            }
            ExprKind::Call(id, arguments) => {
                // WGSL would read `f(a < b, c > d)` as a template.
                let bracketed =
                    each(arguments).into_iter().zip(arguments).map(|(text, argument)| {
                        if argument.ty == Ty::Bool {
                            text.at_least(Binding::Sum)
                        } else {
                            text.to_string()
                        }
                    });
                Text::call(&self.functions[id], bracketed)
            }
        }
    }
}
