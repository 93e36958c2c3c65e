//! Lowers a function's syntax to IR in one pass, inferring types as it goes.
//!
//! Arrays, tuples, functions and types are resolved here, so that only scalars reach the IR. A
//! statement with an error is dropped and the names that it binds are poisoned, so that checking
//! goes on without echoes of the same error.

mod arguments;
mod assign;
mod builtins;
mod calls;
mod choices;
mod complex;
mod conditions;
mod constants;
mod control;
mod dynamic_shared;
mod elementwise;
mod entry;
mod expr;
mod flow;
mod helpers;
mod index;
mod lookup;
mod loops;
mod math;
mod operators;
mod print;
mod python;
mod reduce;
mod sequences;
mod shared_copies;
mod slices;
mod spaces;
mod stages;
mod store_array;
mod tuples;

use indexmap::IndexSet;
use ruff_python_ast as ast;
use ruff_text_size::Ranged;
use rustc_hash::FxHashMap;

pub(super) use self::entry::lower_library_function;
pub use self::entry::{evaluate_formula, lower_formula, lower_kernel};
use self::flow::Flow;
use super::promote::{Spelling, Type};
use super::value::{Scalar, Value, View};
use super::{Number, Script, nesting, span_of};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::record::{Fault, FaultKind};
use crate::ir::{
    Block, ConstantId, DType, Expr, ExprKind, FunctionId, Geometry, Module, Stmt, StmtKind, Ty,
    VarId,
};

/// The most statements and calls in a kernel, with its helpers written out.
const MAX_STEPS: usize = 50_000;

/// Lowering failed, and a diagnostic already says why.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Lowering<T> = Result<T, Reported>;

/// Who runs the code that is being lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    /// Every thread of a kernel. Only here can a stage end.
    Kernel,
    /// The one thread of a CPU stage.
    Host,
    /// The thread that computes one element of an array.
    Element,
}

/// One call of a function.
#[derive(Default)]
struct Frame<'a> {
    id: usize,
    def: Option<&'a ast::StmtFunctionDef>,
    /// The frame whose names a nested function can read.
    parent: Option<usize>,
    /// Whether this is a launched kernel, whose `return` ends the thread.
    is_kernel: bool,
    /// For one of Kiln's own functions, the script's call that led to it.
    called_at: Option<Span>,
    /// The names that belong to this function, wherever in it they are assigned.
    locals: IndexSet<&'a str>,
    flow: Flow<'a>,
    /// A name has one variable for each type that it takes, and for each leaf of its value.
    vars: FxHashMap<(&'a str, usize, Ty), VarId>,
    loops: Vec<loops::OpenLoop<'a>>,
    /// What each `return` so far gives, in order.
    returns: Vec<(Span, Value<'a>)>,
    /// The names that `__shared is x` and its kin have declared.
    declared: FxHashMap<&'a str, spaces::Declared>,
}

/// What lowering knows of the grid that it is in.
#[derive(Clone, Copy, Default)]
struct Grid {
    geometry: Option<Geometry>,
    /// The first use of a thread's index or the grid's size.
    first_use: Option<Span>,
}

struct Lowerer<'a> {
    script: &'a Script,
    overrides: &'a [(String, Number)],
    module: &'a mut Module,
    diagnostics: Vec<Diagnostic>,
    frames: Vec<Frame<'a>>,
    frames_made: usize,
    /// The block being written, and the statement being lowered into it.
    block: Block,
    span: Span,
    grid: Grid,
    level: Level,
    spelling: Spelling,
    /// Whether this is Kiln's own library, whose spans are not the script's and which has no checks.
    in_library: bool,
    /// Where to report a formula whose own spans are not the script's.
    outside: Option<Span>,
    /// Whether sums take extra care, as a reference result should.
    in_formula: bool,
    checked: bool,
    returned: Vec<View>,
    results: super::Results,

    /// The arrays that a gathered script's functions captured, by their names in the call.
    captured: FxHashMap<&'a str, Value<'a>>,
    /// The shared arrays through which warps pass values of each type.
    lanes: FxHashMap<DType, View>,
    /// One for each type as which the kernel sees dynamic shared memory.
    dynamic_shared: Vec<View>,

    /// While a top-level statement is evaluated, its position: it sees only earlier ones.
    global_position: usize,
    globals: FxHashMap<(usize, &'a str), Lowering<Value<'a>>>,
    /// Variables whose current value is constant over the launch. Reading a name refreshes this.
    closed: FxHashMap<VarId, Expr>,
    constants: FxHashMap<(String, Expr), ConstantId>,
    functions: FxHashMap<(*const ast::StmtFunctionDef, Vec<Type>), (FunctionId, bool)>,
    /// The indices in an [`Elementwise`](super::value::Elementwise), last axis first.
    placeholders: Vec<VarId>,
    /// The indices of the element that a thread of a whole-array stage computes, by rank and axis.
    element_indices: FxHashMap<(usize, usize), VarId>,
    /// The first index and the shape of the whole-array stage that each statement ends with.
    whole_array_stages: FxHashMap<Span, (Expr, Vec<u64>)>,
    /// Statements that go at the start of the kernel being lowered.
    hoisted: Block,
    /// Where each variable was last assigned.
    assigned_at: FxHashMap<VarId, Span>,
    /// The counters of loops that a block's threads share out.
    cooperative: Vec<VarId>,

    /// Counts the statements that can change memory, to tell when a load must be made early.
    effects: usize,
    steps: usize,
    depth: usize,
    /// How many branches and loops are open.
    branches: usize,
}

impl<'a> Lowerer<'a> {
    fn new(script: &'a Script, overrides: &'a [(String, Number)], module: &'a mut Module) -> Self {
        Lowerer {
            script,
            overrides,
            module,
            diagnostics: Vec::new(),
            frames: vec![Frame::default()],
            frames_made: 1,
            block: Vec::new(),
            span: Span::NONE,
            grid: Grid::default(),
            level: Level::Kernel,
            spelling: Spelling::Urutu,
            captured: FxHashMap::default(),
            lanes: FxHashMap::default(),
            dynamic_shared: Vec::new(),
            in_library: false,
            outside: None,
            in_formula: false,
            checked: true,
            returned: Vec::new(),
            results: Default::default(),
            global_position: usize::MAX,
            globals: FxHashMap::default(),
            closed: FxHashMap::default(),
            constants: FxHashMap::default(),
            functions: FxHashMap::default(),
            placeholders: Vec::new(),
            element_indices: FxHashMap::default(),
            whole_array_stages: FxHashMap::default(),
            hoisted: Vec::new(),
            assigned_at: FxHashMap::default(),
            cooperative: Vec::new(),
            effects: 0,
            steps: 0,
            depth: 0,
            branches: 0,
        }
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the first frame is never popped")
    }

    /// The place in the script of a piece of syntax.
    fn at(&self, node: &impl Ranged) -> Span {
        match self.outside {
            _ if self.in_library => Span::NONE,
            _ if let Some(call) = self.called_at() => call,
            Some(span) if self.frames.len() == 1 => span,
            _ => span_of(node),
        }
    }

    fn called_at(&self) -> Option<Span> {
        self.frames.last()?.called_at
    }

    fn is_numba(&self) -> bool {
        self.spelling == Spelling::Numba
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.push(diagnostic);
        Reported
    }

    fn fail<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Lowering<T> {
        Err(self.report(Diagnostic::error(span, message).help(help)))
    }

    /// Runs `lower` one level deeper, within the limit of nesting.
    fn nested<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Lowering<T>,
    ) -> Lowering<T> {
        if self.depth > nesting::MAX_DEPTH {
            return Err(self.report(nesting::too_deep(span)));
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    /// Counts a statement or a call against the limit of size, which `entry` reports.
    fn step(&mut self) -> Lowering<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(Reported) } else { Ok(()) }
    }

    fn emit(&mut self, kind: StmtKind) {
        use StmtKind::{Atomic, Barrier, Converge, Fence, Host, Launch, Store};
        self.effects += usize::from(matches!(
            kind,
            Store(..) | Atomic { .. } | Barrier | Converge | Fence | Host { .. } | Launch { .. }
        ));
        self.block.push(Stmt::new(self.span, kind));
    }

    /// Runs `lower`, and takes the statements that it wrote.
    fn capture<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let (outer, span) = (std::mem::take(&mut self.block), self.span);
        let result = lower(self);
        self.span = span;
        (std::mem::replace(&mut self.block, outer), result)
    }

    /// Like `capture`, for code that may run any number of times.
    fn capture_branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        self.branches += 1;
        let captured = self.capture(lower);
        self.branches -= 1;
        captured
    }

    /// Like `capture`, for code that someone else runs.
    fn capture_at<T>(&mut self, level: Level, lower: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::replace(&mut self.level, level);
        let captured = self.capture(lower);
        self.level = outer;
        captured
    }

    /// Faults at `span` unless `ok` holds. The fault may show up to two integers.
    fn check(&mut self, span: Span, ok: Expr, kind: FaultKind, shown: &[&Expr]) {
        if ok.as_bool() != Some(true) && !self.in_library {
            let fault = self.module.faults.add(Fault { span, kind });
            let values = [0, 1]
                .map(|at| shown.get(at).map_or(Expr::int(Ty::I32, 0), |&value| value.clone()));
            self.emit(StmtKind::Check { ok, fault, values });
        }
    }

    /// Evaluates `expr` now, into a variable of its own.
    fn temporary(&mut self, name: &str, expr: Expr) -> Expr {
        let var = self.module.add_temporary(name, expr.ty);
        if let Some(closed) = self.closed_form(&expr) {
            let closed = self.constant(name, closed);
            self.closed.insert(var, closed);
        }
        self.emit(StmtKind::Assign(var, expr));
        self.module.read(var)
    }

    /// `expr` in a form that is cheap and safe to write more than once.
    fn reusable(&mut self, name: &str, expr: Expr) -> Expr {
        let costly = |part: &Expr| {
            matches!(part.kind, ExprKind::Load(_) | ExprKind::Call(..) | ExprKind::Math(..))
        };
        let limit = if expr.ty.is_float() { 1 } else { 16 };
        if expr.size() <= limit && !expr.any(&costly) { expr } else { self.temporary(name, expr) }
    }

    fn reusable_scalar(&mut self, name: &str, scalar: Scalar) -> Scalar {
        Scalar { expr: self.reusable(name, scalar.expr), weak: scalar.weak }
    }
}
