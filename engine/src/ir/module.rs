//! Kernels, and the tables that they share.

use super::record::{Fault, PrintFormat};
use super::{Arena, Block, DType, Expr, ExprKind, Geometry, Id, Literal, Ty, evaluate};
use crate::diagnostic::Span;

pub type ArrayId = Id<Array>;
pub type ConstantId = Id<Constant>;
pub type FunctionId = Id<Function>;
pub type VarId = Id<Var>;

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub kernels: Vec<Kernel>,
    pub functions: Arena<Function>,
    /// The variables of every kernel and function. No two functions share one.
    pub vars: Arena<Var>,
    pub arrays: Arena<Array>,
    pub constants: Arena<Constant>,
    pub faults: Arena<Fault>,
    pub prints: Arena<PrintFormat>,
    /// The kernel has `fastmath=True`. `docs/math.md` says what that allows.
    pub fast_math: bool,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub span: Span,
    pub geometry: Geometry,
    pub body: Block,
}

/// A helper that computes a value from its parameters alone: it has no arrays, builtins, faults
/// or barriers, and only `Fixed` constants. Every path ends in a `Return`, and there is no
/// recursion. The front end inlines all other helpers.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub params: Vec<VarId>,
    pub result: Ty,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Var {
    pub name: String,
    pub ty: Ty,
    /// Made by the compiler, so passes may fold it away.
    pub temporary: bool,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<u64>,
    pub space: Space,
    pub role: Role,
    pub span: Span,
}

impl Array {
    pub fn element_count(&self) -> u64 {
        self.shape.iter().product()
    }

    pub fn size_in_bytes(&self) -> u64 {
        self.element_count() * self.dtype.size() as u64
    }
}

/// Shared and local arrays hold anything at first. The front end writes the code that zeroes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// One array a launch, which the host supplies.
    Global,
    /// One array a block.
    Shared,
    /// One array a thread.
    Local,
}

/// What an array is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The call's argument at this position.
    Argument(usize),
    /// The kernel's own. A global one starts as zeros.
    Scratch,
    /// A shared array that needs no zeroing, since the front end fills what can be read of it.
    Copy,
    /// Carries variables or block memory from one stage to another.
    Saved,
    /// The fault record: `U32` words.
    Fault,
    /// What threads print: `U32` words.
    Print,
}

/// A scalar that is the same throughout a launch. It is never a `Bool`.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub ty: Ty,
    pub origin: Origin,
    /// The value, where the module is specialised for it.
    pub known: Option<Literal>,
    /// The statement that defines it.
    pub span: Span,
}

/// Where a constant comes from. All but `Fixed` are passed to the kernel as parameters.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// A constant of the script, which is printed into the source.
    Fixed(Literal),
    /// The call's argument at this position.
    Argument(usize),
    /// The length of an array along an axis.
    Length(ArrayId, usize),
    /// Computed on the host from literals, earlier constants, and block and grid sizes.
    Derived(Expr),
    /// The value that a variable had when the stage began.
    Carried(VarId),
    /// Where a grid is launched in slices, the index of the slice's first block along an axis.
    FirstBlock(usize),
}

impl Module {
    pub fn add_var(&mut self, name: impl Into<String>, ty: Ty) -> VarId {
        self.vars.add(Var { name: name.into(), ty, temporary: false })
    }

    pub fn add_temporary(&mut self, name: impl Into<String>, ty: Ty) -> VarId {
        self.vars.add(Var { name: name.into(), ty, temporary: true })
    }

    /// An expression that reads `var`.
    pub fn read(&self, var: VarId) -> Expr {
        Expr::var(var, self.vars[var].ty)
    }

    /// An expression that reads `constant`.
    pub fn constant(&self, constant: ConstantId) -> Expr {
        Expr { ty: self.constants[constant].ty, kind: ExprKind::Constant(constant) }
    }

    /// The value of an expression of literals and `Fixed` constants.
    pub fn fixed_value(&self, expr: &Expr) -> Option<Literal> {
        evaluate(expr, &|leaf| match leaf.kind {
            ExprKind::Constant(id) if let Origin::Fixed(value) = self.constants[id].origin => {
                Some(value)
            }
            _ => None,
        })
    }

    /// The value of each constant in a launch, given the number at each position of the call. Those
    /// that change from stage to stage or from slice to slice have none.
    pub fn constant_values(&self, argument: &dyn Fn(usize) -> Literal) -> Vec<Option<Literal>> {
        let mut values: Vec<Option<Literal>> = Vec::with_capacity(self.constants.len());
        for (_, constant) in self.constants.iter() {
            let earlier = |leaf: &Expr| match leaf.kind {
                ExprKind::Constant(id) => values[id.index()],
                _ => None,
            };
            let value = constant.known.or_else(|| match &constant.origin {
                Origin::Argument(position) => Some(argument(*position).cast(constant.ty)),
                // Only a division by zero has no value, and its check faults first.
                Origin::Derived(expr) => {
                    evaluate(expr, &earlier).or(Some(Literal::int(constant.ty, 0)))
                }
                _ => None,
            });
            values.push(value);
        }
        values
    }

    /// `expr` as `ty`. Where it is a constant, or chooses between some, the host converts them.
    pub fn converted(&mut self, expr: Expr, ty: Ty) -> Expr {
        match expr.kind {
            _ if expr.ty == ty => expr,
            ExprKind::Constant(id) => {
                let Constant { name, origin, known, span, .. } = self.constants[id].clone();
                let origin = match origin {
                    Origin::Fixed(value) => Origin::Fixed(value.cast(ty)),
                    _ => Origin::Derived(expr.cast(ty)),
                };
                let earlier = self
                    .constants
                    .iter()
                    .find(|(_, it)| it.origin == origin && it.name == name)
                    .map(|(id, _)| id);
                let known = known.map(|value| value.cast(ty));
                let id = earlier.unwrap_or_else(|| {
                    self.constants.add(Constant { name, ty, origin, known, span })
                });
                self.constant(id)
            }
            ExprKind::Select(operands) => {
                let [condition, yes, no] = *operands;
                Expr::select(condition, self.converted(yes, ty), self.converted(no, ty))
            }
            _ => expr.cast(ty),
        }
    }

    /// Runs `pass` on each kernel's body, which is out of the module meanwhile.
    pub fn each_kernel(&mut self, mut pass: impl FnMut(&mut Module, Geometry, &mut Block)) {
        for at in 0..self.kernels.len() {
            let (geometry, mut body) =
                (self.kernels[at].geometry, std::mem::take(&mut self.kernels[at].body));
            pass(self, geometry, &mut body);
            self.kernels[at].body = body;
        }
    }

    /// Changes the body of each function and each kernel.
    pub fn each_body(&mut self, change: impl FnMut(&mut Block)) {
        let functions = self.functions.values_mut().map(|function| &mut function.body);
        functions.chain(self.kernels.iter_mut().map(|kernel| &mut kernel.body)).for_each(change);
    }

    /// Runs `pass` on a function's body, which is out of the module meanwhile.
    pub fn with_function(&mut self, id: FunctionId, pass: impl FnOnce(&mut Module, &mut Block)) {
        let mut body = std::mem::take(&mut self.functions[id].body);
        pass(self, &mut body);
        self.functions[id].body = body;
    }

    /// A new global array that the kernel needs for itself.
    pub fn add_buffer(
        &mut self,
        name: impl Into<String>,
        dtype: DType,
        length: u64,
        role: Role,
    ) -> ArrayId {
        self.arrays.add(Array {
            name: name.into(),
            dtype,
            shape: vec![length],
            space: Space::Global,
            role,
            span: Span::NONE,
        })
    }

    /// The array that has a role which only one array can have.
    pub fn array_for(&self, role: Role) -> Option<ArrayId> {
        self.arrays.iter().find(|(_, array)| array.role == role).map(|(id, _)| id)
    }
}
