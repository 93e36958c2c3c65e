//! What an expression can stand for while a kernel is lowered. Only scalars exist at run time.

use std::rc::Rc;

use ruff_python_ast as ast;

use super::names::{Intrinsic, Namespace};
use super::promote::Type;
use crate::ir::{ArrayId, Block, Builtin, DType, Expr, Literal, Ty};

#[derive(Clone, Debug, PartialEq)]
pub struct Scalar {
    pub expr: Expr,
    pub weak: bool,
}

impl Scalar {
    pub fn strong(expr: Expr) -> Scalar {
        Scalar { expr, weak: false }
    }

    pub fn weak(expr: impl Into<Expr>) -> Scalar {
        Scalar { expr: expr.into(), weak: true }
    }

    /// A Python int.
    pub fn int(value: i64) -> Scalar {
        Scalar::weak(Literal::I64(value))
    }

    pub fn ty(&self) -> Ty {
        self.expr.ty
    }

    pub fn type_of(&self) -> Type {
        Type { ty: self.expr.ty, weak: self.weak }
    }
}

/// An array, or the part of one that indexing and slicing have left.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub array: ArrayId,
    /// For each of the array's own axes, the index of the view's first element. Each is an int.
    pub origin: Vec<Scalar>,
    pub axes: Vec<Axis>,
    /// How many dimensions the script sees in the whole array.
    pub rank: usize,
    pub read_only: bool,
    /// Whether the array's last axis, which `axes` leaves out, holds a number's two parts.
    pub is_complex: bool,
    /// For a view that is of one of several arrays. Then `array` is the first of them.
    pub choice: Option<Box<Choice>>,
}

/// Arrays of one dtype, shape and space, of which a number picks one at run time.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// In order.
    pub arrays: Vec<ArrayId>,
    /// The index of the chosen one's id.
    pub which: Scalar,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The array's axis that this one runs along, `step` elements at a time.
    pub along: usize,
    pub step: i64,
    /// Which of the whole array's dimensions the script takes it for.
    pub number: usize,
    pub length: Scalar,
    /// The most that `length` can be, which differs from it for a slice that may be cut short.
    pub capacity: u64,
}

/// The result of whole-array arithmetic, before it is stored anywhere: how to compute the element
/// at the placeholder indices. They are matched from the last axis, as NumPy broadcasts.
#[derive(Clone, Debug, PartialEq)]
pub struct Elementwise {
    pub shape: Vec<Axis>,
    pub setup: Block,
    pub element: Scalar,
}

/// A function of the script.
#[derive(Clone, Copy, Debug)]
pub struct Closure<'a> {
    pub def: &'a ast::StmtFunctionDef,
    /// The call in which a nested function was defined.
    pub parent: Option<usize>,
    /// Whether it is one of [Kiln's own](super::builtin).
    pub is_builtin: bool,
}

impl PartialEq for Closure<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.def, other.def) && self.parent == other.parent
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Scalar(Scalar),
    /// The real part and the imaginary, which are floats of one type.
    Complex(Box<[Scalar; 2]>),
    Array(View),
    Elementwise(Rc<Elementwise>),
    /// A tuple or a list.
    Tuple(Vec<Value<'a>>),
    Text(Rc<str>),
    None,
    DType(DType),
    /// `threadIdx` and its kin.
    Axes(Builtin),
    Function(Closure<'a>),
    Intrinsic(Intrinsic),
    /// A function and its first argument, as in `x.sum`.
    Method(Box<[Value<'a>; 2]>),
    Namespace(Namespace),
}

impl From<Scalar> for Value<'_> {
    fn from(scalar: Scalar) -> Self {
        Value::Scalar(scalar)
    }
}

impl<'a> Value<'a> {
    pub fn is_complex(&self) -> bool {
        matches!(self, Value::Complex(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Value::Array(_) | Value::Elementwise(_))
    }

    /// The axes of an array. Anything else has none.
    pub fn shape(&self) -> &[Axis] {
        match self {
            Value::Array(view) => &view.axes,
            Value::Elementwise(elementwise) => &elementwise.shape,
            _ => &[],
        }
    }

    /// The scalars that the value is made of, which are all that can change at run time.
    pub fn leaves(&mut self) -> Vec<&mut Scalar> {
        match self {
            Value::Scalar(scalar) => vec![scalar],
            Value::Complex(parts) => parts.iter_mut().collect(),
            Value::Array(view) => view
                .origin
                .iter_mut()
                .chain(view.axes.iter_mut().map(|axis| &mut axis.length))
                .chain(view.choice.iter_mut().map(|choice| &mut choice.which))
                .collect(),
            Value::Tuple(items) => items.iter_mut().flat_map(Value::leaves).collect(),
            _ => Vec::new(),
        }
    }

    pub fn into_leaves(mut self) -> Vec<Scalar> {
        self.leaves().into_iter().map(|leaf| leaf.clone()).collect()
    }

    /// The same value with other leaves.
    pub fn with_leaves(mut self, leaves: impl IntoIterator<Item = Scalar>) -> Value<'a> {
        self.leaves().into_iter().zip(leaves).for_each(|(leaf, new)| *leaf = new);
        self
    }

    /// Whether the values differ in their leaves alone, so that one name can hold either.
    pub fn is_like(&self, other: &Value<'a>) -> bool {
        let blank =
            |value: &Value<'a>| value.clone().with_leaves(std::iter::repeat(Scalar::int(0)));
        matches!((self, other), (Value::Scalar(_), Value::Scalar(_))) || blank(self) == blank(other)
    }

    /// What this is, for a message.
    pub fn describe(&self) -> String {
        match self {
            Value::Scalar(scalar) => format!("a number ({})", scalar.type_of().name()),
            Value::Complex(_) => "a complex number".into(),
            Value::Array(_) | Value::Elementwise(_) => "an array".into(),
            Value::Tuple(items) => format!("a tuple of {}", items.len()),
            Value::Text(_) => "a string".into(),
            Value::None => "`None`".into(),
            Value::DType(_) => "a type".into(),
            Value::Axes(_) => "an (x, y, z) triple".into(),
            Value::Function(_) | Value::Intrinsic(_) | Value::Method(..) => "a function".into(),
            Value::Namespace(_) => "a module".into(),
        }
    }
}
