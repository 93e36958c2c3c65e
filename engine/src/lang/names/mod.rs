//! The names that a kernel can use without defining them.

mod numba;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::builtin;
use super::value::{Scalar, Value};
use crate::ir::{BinaryOp, Builtin, DType, Expr, Literal, MathFn, Space, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    /// Python's builtins, with all that `from Urutu import *` brings.
    Kernel,
    Math,
    NumPy,
    /// `cpu`, whose attributes are the script's functions.
    Cpu,
    /// Machine operations, which only Kiln's own library may use.
    Machine,
    CMath,
    /// `numba`, and from here on its parts.
    Numba,
    Cuda,
    Atomic,
    Shared,
    Local,
    Const,
    Random,
    Groups,
    /// What `cuda.cg.this_grid()` gives.
    Grid,
}

/// Python and NumPy have functions of one name whose results differ in type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Python,
    NumPy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Mean,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

/// A function of numbers. Given arrays, it applies to each element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numeric {
    Math(MathFn, Flavour),
    /// `math.pow`, which always gives a float.
    FloatPower,
    Power,
    Round(Flavour),
    IsFinite,
    /// A product with this factor, as `radians` is.
    Scale(f64),
    Int,
    Float,
    Bool,
    Convert(DType),
    Extreme(BinaryOp),
    /// `np.minimum` and `np.maximum`, which give NaN if either argument is one.
    NanExtreme(BinaryOp),
    Clip,
    Sign,
    Where,
    Machine(BinaryOp),
    /// The bits of a float as a signed integer, or the other way about.
    Reinterpret,
    /// An integer as the unsigned type of its width.
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrinsic {
    Numeric(Numeric),
    Reduce(Reduction, Flavour),
    Dot,
    Len,
    TypeOf,
    DivMod,
    /// `range`, `enumerate`, `zip` and `reversed` mean something only in a `for`.
    Range,
    Enumerate,
    Zip,
    Reversed,
    Print,
    Barrier,
    Atomic(Atomic),
    Allocate(Space),
    /// `np.zeros`, `np.ones` and `np.empty`, with the value of each element.
    Filled(i64),
    FilledLike(i64),
    Copy,
    AsType,
    /// `complex`, or a complex dtype with the type of its parts.
    Complex(Option<Ty>),
    Fence,
    ThisGrid,
    GridBarrier,
    /// These four are for Kiln's own functions.
    Converge,
    Lanes,
    ReadOnly,
    Require,
}

/// A [`Value`] that can live in a static table.
#[derive(Clone, Copy)]
enum Entry {
    Intrinsic(Intrinsic),
    /// A function of the [library](super::builtin).
    Written(&'static str),
    Int(Ty, i64),
    Float(f64),
    DType(DType),
    Axis(Builtin, usize),
    Axes(Builtin),
    Namespace(Namespace),
}

type Table = FxHashMap<String, Entry>;

/// The short and the CUDA name of each part of the geometry.
const GEOMETRY: [(char, &str, Builtin); 4] = [
    ('t', "threadIdx", Builtin::ThreadIndex),
    ('b', "blockIdx", Builtin::BlockIndex),
    ('T', "blockDim", Builtin::BlockSize),
    ('B', "gridDim", Builtin::GridSize),
];

pub const AXES: [&str; 3] = ["x", "y", "z"];

fn table<T>(
    entries: impl IntoIterator<Item = (&'static str, T)>,
    wrap: impl Fn(T) -> Entry,
) -> Table {
    entries.into_iter().map(|(name, item)| (name.to_owned(), wrap(item))).collect()
}

fn numeric(function: Numeric) -> Entry {
    Entry::Intrinsic(Intrinsic::Numeric(function))
}

fn math(flavour: Flavour) -> Table {
    use std::f64::consts::{E, PI, TAU};
    let mut names = table(
        [("pi", PI), ("e", E), ("tau", TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)],
        Entry::Float,
    );
    for &function in MathFn::ALL {
        let name = if function == MathFn::Gamma { "gamma" } else { function.name() };
        names.insert(name.to_owned(), numeric(Numeric::Math(function, flavour)));
    }
    let more = [
        ("pow", Numeric::FloatPower),
        ("isfinite", Numeric::IsFinite),
        ("radians", Numeric::Scale(PI / 180.0)),
        ("degrees", Numeric::Scale(180.0 / PI)),
    ];
    names.extend(table(more, numeric));
    names.extend(numba::written("modf frexp ldexp nextafter"));
    // NumPy's function of this name is `%`.
    if flavour == Flavour::Python {
        names.extend(numba::written("remainder"));
    }
    names
}

fn complex_types() -> Table {
    let types = [("complex64", Some(Ty::F32)), ("complex128", Some(Ty::F64))];
    table(types, |ty| Entry::Intrinsic(Intrinsic::Complex(ty)))
}

fn cmath() -> Table {
    let functions = "complex_phase complex_polar complex_rect complex_exp complex_log complex_sqrt \
        complex_log10 complex_tan complex_tanh complex_sin complex_cos complex_sinh complex_cosh complex_isnan complex_isinf complex_isfinite";
    let functions = functions.split_whitespace().map(|name| (&name["complex_".len()..], name));
    let mut names = math(Flavour::Python);
    names.retain(|_, entry| matches!(entry, Entry::Float(_)));
    names.extend(table(functions, Entry::Written));
    names
}

/// What Python and NumPy both have.
fn common(flavour: Flavour) -> Table {
    let mut names = math(flavour);
    names.extend(complex_types());
    names.extend(table(DType::ALL.map(|dtype| (dtype.name(), dtype)), Entry::DType));
    let functions = [
        ("abs", Numeric::Math(MathFn::Abs, flavour)),
        ("round", Numeric::Round(flavour)),
        ("pow", Numeric::Power),
    ];
    names.extend(table(functions, numeric));
    let reductions = [("sum", Reduction::Sum), ("min", Reduction::Min), ("max", Reduction::Max)];
    names.extend(table(reductions, |reduction| {
        Entry::Intrinsic(Intrinsic::Reduce(reduction, flavour))
    }));
    names
}

fn numpy() -> Table {
    let mut names = common(Flavour::NumPy);
    for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"] {
        names.insert(format!("arc{name}"), names[&format!("a{name}")]);
    }
    for (alias, name) in [
        ("absolute", "abs"),
        ("power", "pow"),
        ("bool_", "bool"),
        ("single", "float32"),
        ("double", "float64"),
    ] {
        names.insert(alias.to_owned(), names[name]);
    }
    let functions = [
        ("minimum", Numeric::NanExtreme(BinaryOp::Min)),
        ("maximum", Numeric::NanExtreme(BinaryOp::Max)),
        ("clip", Numeric::Clip),
        ("sign", Numeric::Sign),
        ("where", Numeric::Where),
    ];
    names.extend(table(functions, numeric));
    let intrinsics = [
        ("mean", Intrinsic::Reduce(Reduction::Mean, Flavour::NumPy)),
        ("dot", Intrinsic::Dot),
        ("matmul", Intrinsic::Dot),
        ("copy", Intrinsic::Copy),
        ("zeros", Intrinsic::Filled(0)),
        ("empty", Intrinsic::Filled(0)),
        ("ones", Intrinsic::Filled(1)),
        ("zeros_like", Intrinsic::FilledLike(0)),
        ("empty_like", Intrinsic::FilledLike(0)),
        ("ones_like", Intrinsic::FilledLike(1)),
    ];
    names.extend(table(intrinsics, Entry::Intrinsic));
    names
}

fn kernel() -> Table {
    let mut names = common(Flavour::Python);
    // A bare `e` is far more often a slip than Euler's number.
    names.remove("e");
    for (letter, cuda_name, builtin) in GEOMETRY {
        names.insert(cuda_name.to_owned(), Entry::Axes(builtin));
        names.extend(
            (0..3).map(|axis| (format!("{letter}{}", AXES[axis]), Entry::Axis(builtin, axis))),
        );
    }
    names.extend(table(
        [("int", Numeric::Int), ("float", Numeric::Float), ("bool", Numeric::Bool)],
        numeric,
    ));
    let intrinsics = [
        ("len", Intrinsic::Len),
        ("complex", Intrinsic::Complex(None)),
        ("type", Intrinsic::TypeOf),
        ("divmod", Intrinsic::DivMod),
        ("range", Intrinsic::Range),
        ("enumerate", Intrinsic::Enumerate),
        ("zip", Intrinsic::Zip),
        ("reversed", Intrinsic::Reversed),
        ("__syncthreads", Intrinsic::Barrier),
        ("print", Intrinsic::Print),
        ("syncthreads", Intrinsic::Barrier),
        ("shared", Intrinsic::Allocate(Space::Shared)),
        ("local", Intrinsic::Allocate(Space::Local)),
    ];
    names.extend(table(intrinsics, Entry::Intrinsic));
    let atomics = [
        ("atomic_add", Atomic::Add),
        ("atomic_sub", Atomic::Sub),
        ("atomic_min", Atomic::Min),
        ("atomic_max", Atomic::Max),
        ("atomic_and", Atomic::And),
        ("atomic_or", Atomic::Or),
        ("atomic_xor", Atomic::Xor),
        ("atomic_exch", Atomic::Exchange),
        ("atomic_cas", Atomic::CompareExchange),
    ];
    names.extend(table(atomics, |atomic| Entry::Intrinsic(Intrinsic::Atomic(atomic))));
    let namespaces = [
        ("math", Namespace::Math),
        ("np", Namespace::NumPy),
        ("numpy", Namespace::NumPy),
        ("cpu", Namespace::Cpu),
        ("cuda", Namespace::Cuda),
    ];
    names.extend(table(namespaces, Entry::Namespace));
    names
}

fn machine() -> Table {
    let operations = [
        ("div", Numeric::Machine(BinaryOp::Div)),
        ("rem", Numeric::Machine(BinaryOp::Rem)),
        ("shl", Numeric::Machine(BinaryOp::Shl)),
        ("shr", Numeric::Machine(BinaryOp::Shr)),
        ("add", Numeric::Machine(BinaryOp::Add)),
        ("sub", Numeric::Machine(BinaryOp::Sub)),
        ("reinterpret", Numeric::Reinterpret),
        ("unsigned", Numeric::Unsigned),
    ];
    let mut names = table(operations, numeric);
    let intrinsics = [
        ("converge", Intrinsic::Converge),
        ("lanes", Intrinsic::Lanes),
        ("read_only", Intrinsic::ReadOnly),
        ("require", Intrinsic::Require),
    ];
    names.extend(table(intrinsics, Entry::Intrinsic));
    names
}

impl Namespace {
    /// The namespace that `import module` gives.
    pub fn imported(module: &str) -> Option<Namespace> {
        match module {
            "Urutu" | "kiln" => Some(Namespace::Kernel),
            "math" => Some(Namespace::Math),
            "cmath" => Some(Namespace::CMath),
            "numpy" => Some(Namespace::NumPy),
            "numba" | "numba.types" | "numba.core.types" | "numba.cuda.types" => {
                Some(Namespace::Numba)
            }
            "numba.cuda" | "kiln.cuda" => Some(Namespace::Cuda),
            "numba.cuda.random" | "kiln.cuda.random" => Some(Namespace::Random),
            _ => None,
        }
    }

    fn table(self) -> &'static Table {
        static TABLES: [LazyLock<Table>; 15] = [
            LazyLock::new(kernel),
            LazyLock::new(|| math(Flavour::Python)),
            LazyLock::new(numpy),
            LazyLock::new(Table::default),
            LazyLock::new(machine),
            LazyLock::new(cmath),
            LazyLock::new(numba::root),
            LazyLock::new(numba::cuda),
            LazyLock::new(numba::atomic),
            LazyLock::new(|| numba::memory(Space::Shared)),
            LazyLock::new(|| numba::memory(Space::Local)),
            LazyLock::new(|| numba::written("array_like")),
            LazyLock::new(numba::random),
            LazyLock::new(|| table([("this_grid", Intrinsic::ThisGrid)], Entry::Intrinsic)),
            LazyLock::new(|| table([("sync", Intrinsic::GridBarrier)], Entry::Intrinsic)),
        ];
        &TABLES[self as usize]
    }

    pub fn names<'a>(self) -> impl Iterator<Item = &'a str> {
        self.table().keys().map(String::as_str)
    }

    pub fn get<'a>(self, name: &str) -> Option<Value<'a>> {
        Some(match *self.table().get(name)? {
            Entry::Intrinsic(intrinsic) => Value::Intrinsic(intrinsic),
            Entry::Written(name) => builtin::value(name),
            Entry::Int(ty, value) => Scalar::strong(Expr::int(ty, value)).into(),
            Entry::Float(value) => Scalar::weak(Literal::F64(value)).into(),
            Entry::DType(dtype) => Value::DType(dtype),
            Entry::Axis(builtin, axis) => axis_value(builtin, axis),
            Entry::Axes(builtin) => Value::Axes(builtin),
            Entry::Namespace(namespace) => Value::Namespace(namespace),
        })
    }
}

pub fn axis_value<'a>(builtin: Builtin, axis: usize) -> Value<'a> {
    Scalar::weak(Expr::builtin(builtin, axis).cast(Ty::I64)).into()
}

/// The size that assigning to `name` sets, if it is one of `Tx` to `Bz`.
pub fn geometry_size(name: &str) -> Option<(Builtin, usize)> {
    match Namespace::Kernel.table().get(name)? {
        &Entry::Axis(builtin @ (Builtin::BlockSize | Builtin::GridSize), axis) => {
            Some((builtin, axis))
        }
        _ => None,
    }
}

/// For a name that a user may expect a kernel to have, what to do without it.
pub fn missing(name: &str) -> Option<&'static str> {
    Some(match name {
        "acos" | "asin" | "atan" | "acosh" | "asinh" | "atanh" => {
            "write it with `cmath.log` and `cmath.sqrt`"
        }
        "Urmod" => {
            "Kiln has no operator library; write the operation as a kernel, or with whole arrays, as in `y = a * x + y`"
        }
        "random" => "pass an array with `fill = \"random\"`, or use `numba.cuda.random`",
        "list" | "tuple" | "sorted" | "map" | "filter" | "any" | "all" | "set" | "dict"
        | "next" | "iter" => {
            "write a `for` loop, with an array from `local(shape, dtype)` if you need one"
        }
        "str" | "repr" | "format" => "pass an f-string to `print`",
        "xrange" => "this is Python 2; write `range`",
        _ => return None,
    })
}
