//! Where lowering starts: a kernel, a formula of the launch block, or a library function.

use super::calls::Arguments;
use super::{Lowerer, Lowering, MAX_STEPS, Reported};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{
    Array, DType, Expr, ExprKind, FunctionId, Geometry, Kernel, Literal, Module, Role, Space, Stmt,
    StmtKind, Ty,
};
use crate::lang::script::GATHERED;
use crate::lang::value::{Closure, Scalar, Value, View};
use crate::lang::{Call, Formula, KernelDef, Lowered, Number, Script};

/// What a formula calls the indices of the element that it gives.
const INDEX_NAMES: [&str; 4] = ["i", "j", "k", "l"];

pub fn lower_kernel(
    script: &Script,
    kernel: KernelDef<'_>,
    call: &Call,
) -> Result<Lowered, Vec<Diagnostic>> {
    let mut module = Module::default();
    let mut lowerer = Lowerer::new(script, &call.constants, &mut module);
    let span = kernel.span();
    (lowerer.span, lowerer.spelling) = (span, kernel.spelling);
    lowerer.results = call.results.clone();
    let outcome = lowerer.kernel(kernel, call);
    let checked = lowerer.checked;
    let (geometry, body, returned) = lowerer.finish(span, outcome)?;
    module.kernels.push(Kernel { name: kernel.name().to_owned(), span, geometry, body });
    Ok(Lowered { module, returned, checked })
}

/// A kernel that fills an array with a formula. That array is one more argument, after the call's.
pub fn lower_formula(
    script: &Script,
    formula: &Formula,
    call: &Call,
    dtype: DType,
    shape: &[u64],
) -> Result<Lowered, Vec<Diagnostic>> {
    let mut module = Module::default();
    let mut lowerer = Lowerer::for_formula(script, formula, call, &mut module);
    lowerer.grid.geometry = None;
    let span = formula.span();
    let (name, role) = ("result".into(), Role::Argument(call.arguments.len()));
    let result = lowerer.module.arrays.add(Array {
        name,
        dtype,
        shape: shape.to_vec(),
        space: Space::Global,
        role,
        span,
    });
    let result = lowerer.whole(result);
    let is_index = |name: &str| formula.mentions(name) && !lowerer.frames[0].locals.contains(name);
    let outcome = if INDEX_NAMES[..shape.len()].iter().any(|name| is_index(name)) {
        lowerer.for_each_element("result", &result.axes, true, |this, indices| {
            for (name, index) in INDEX_NAMES.into_iter().zip(indices) {
                if !this.frame().locals.contains(name) {
                    this.alias(name, Scalar::weak(index.clone()).into());
                }
            }
            let value = this.expr(&formula.expr)?;
            this.require_fit(span, &result, &value)?;
            let element = this.element(span, &value, indices)?;
            let place = this.place(&result, indices.to_vec());
            this.store_element(place, element.expr);
            Ok(())
        })
    } else {
        lowerer.expr(&formula.expr).and_then(|value| lowerer.store_array(span, &result, value))
    };
    let outcome = match lowerer.grid.first_use {
        Some(used) => lowerer.fail(
            used,
            "a formula runs for elements, not threads",
            "use the element's indices: `i`, `j` and `k`",
        ),
        None => outcome,
    };
    let body = [std::mem::take(&mut lowerer.hoisted), std::mem::take(&mut lowerer.block)].concat();
    lowerer.finish(span, outcome)?;
    module.kernels.push(Kernel {
        name: "formula".into(),
        span,
        geometry: Geometry::ONE_THREAD,
        body,
    });
    Ok(Lowered { module, returned: Vec::new(), checked: true })
}

/// The number that a formula of constants gives, or the numbers of a tuple.
pub fn evaluate_formula(
    script: &Script,
    formula: &Formula,
    call: &Call,
) -> Result<Vec<Number>, Vec<Diagnostic>> {
    let mut module = Module::default();
    let mut lowerer = Lowerer::for_formula(script, formula, call, &mut module);
    let span = formula.span();
    let outcome = lowerer.expr(&formula.expr).and_then(|value| lowerer.known_numbers(span, value));
    lowerer.finish(span, outcome)
}

/// Adds one of the library's functions to a module, specialised for these types.
pub(in crate::lang) fn lower_library_function(
    library: &Script,
    module: &mut Module,
    name: &'static str,
    types: &[Ty],
) -> Result<FunctionId, Vec<Diagnostic>> {
    let arguments = types.iter().map(|&ty| Scalar::strong(Expr::int(ty, 0)).into()).collect();
    let mut lowerer = Lowerer::new(library, &[], module);
    lowerer.in_library = true;
    let outcome = lowerer.lookup(Span::NONE, name).and_then(|function| {
        let Value::Function(closure) = function else { return Err(Reported) };
        match lowerer.instantiate(Span::NONE, closure, arguments)? {
            Value::Scalar(Scalar { expr: Expr { kind: ExprKind::Call(id, _), .. }, .. }) => Ok(id),
            _ => lowerer.fail(
                Span::NONE,
                format!("`{name}` is not a plain function of numbers"),
                "return a NumPy number",
            ),
        }
    });
    lowerer.finish(Span::NONE, outcome)
}

pub(super) fn needs_geometry(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this needs threads, and the launch does not say how many")
        .help("add `threads = 256` and `blocks = ...` to the launch block, `[256], [4]` to the front of a call from Python, or `Tx, Bx = 256, 4` to the top of the kernel")
}

impl<'a> Lowerer<'a> {
    fn for_formula(
        script: &'a Script,
        formula: &Formula,
        call: &'a Call,
        module: &'a mut Module,
    ) -> Self {
        let mut lowerer = Lowerer::new(script, &call.constants, module);
        (lowerer.span, lowerer.outside, lowerer.in_formula) =
            (formula.span(), formula.outside, true);
        lowerer.grid.geometry = call.geometry;
        for (name, _, value) in lowerer.call_arguments(call) {
            lowerer.alias(name, value);
        }
        lowerer
    }

    fn known_numbers(&mut self, span: Span, value: Value<'a>) -> Lowering<Vec<Number>> {
        let fails = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Check { ok, .. } => self.known(ok) == Some(Literal::Bool(false)),
            _ => false,
        };
        if self.block.iter().any(fails) {
            let message = "this has no value: it divides by zero, or an index is out of range";
            return self.fail(span, message, "check the values that it uses");
        }
        let mut numbers = Vec::new();
        for item in if let Value::Tuple(items) = value { items } else { vec![value] } {
            let Scalar { expr, weak } = self.scalar(span, item)?;
            let Some(value) = self.known(&expr) else {
                let help = "compute it from `[params]`, constants and array lengths";
                return self.fail(span, "this must be known before anything runs", help);
            };
            numbers.push(Number { value, weak });
        }
        Ok(numbers)
    }

    fn kernel(
        &mut self,
        kernel: KernelDef<'a>,
        call: &'a Call,
    ) -> Lowering<(Geometry, Vec<Stmt>, Vec<usize>)> {
        for option in kernel.options.iter().flat_map(|options| &options.keywords) {
            match option.arg.as_deref().unwrap_or_default() {
                "checked" => self.checked = self.condition(&option.value)?.as_bool() != Some(false),
                "fastmath" => {
                    // Numba also takes a set of LLVM's flags, which asks for less than Kiln's option gives.
                    self.module.fast_math = !option.value.is_set_expr()
                        && self.condition(&option.value)?.as_bool() == Some(true);
                }
                "precision" if kernel.asks_for_float32() => {}
                "precision" => {
                    let error =
                        Diagnostic::error(self.at(&option.value), "this is not a precision");
                    self.report(
                        error.help("write `precision=\"float32\"`, or leave the option out"),
                    );
                }
                "link" if self.is_numba() => {
                    let error = Diagnostic::error(
                        self.at(option),
                        "Kiln cannot `link` other code into a kernel",
                    );
                    self.report(error.help("write it as a device function"));
                }
                // Numba's others tune its compiler, and leave a kernel's meaning alone.
                _ if self.is_numba() => {}
                other => {
                    let error = Diagnostic::error(
                        self.at(option),
                        format!("`@Urutu` has no option `{other}`"),
                    );
                    self.report(error.suggest(
                        other,
                        ["checked", "fastmath", "precision"],
                        "its options are `checked=False`, `fastmath=True` and `precision=\"float32\"`",
                    ));
                }
            }
        }
        let span = kernel.span();
        let given = self.call_arguments(call);
        let (captured, keywords): (Vec<_>, _) =
            given.clone().into_iter().partition(|(name, ..)| name.starts_with(GATHERED));
        self.captured = captured.into_iter().map(|(name, _, value)| (name, value)).collect();
        let arguments = Arguments { span, positional: Vec::new(), keywords };
        let values = self.match_parameters(kernel.def, arguments)?;
        let (geometry, body) = self.kernel_body(
            span,
            Closure { def: kernel.def, parent: None, is_builtin: false },
            call.geometry,
            values,
        )?;
        let position = |view: &View| {
            let is_it =
                |(.., value): &(_, _, Value<'a>)| matches!(value, Value::Array(it) if it == view);
            match self.module.arrays[view.array].role {
                Role::Argument(first) => Some(given.iter().position(is_it).unwrap_or(first)),
                _ => None,
            }
        };
        let returned: indexmap::IndexSet<usize> =
            self.returned.iter().filter_map(position).collect();
        Ok((geometry, body, returned.into_iter().collect()))
    }

    fn finish<T>(self, span: Span, outcome: Lowering<T>) -> Result<T, Vec<Diagnostic>> {
        let mut diagnostics = self.diagnostics;
        if self.steps > MAX_STEPS {
            let message = format!(
                "with its helpers written out, this is over the limit of {MAX_STEPS} statements and calls"
            );
            diagnostics = vec![
                Diagnostic::error(span, message)
                    .help("use loops in place of repeated calls, or split the kernel"),
            ];
        }
        // A helper that is called twice has each of its errors twice.
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        match outcome {
            Ok(result) if diagnostics.is_empty() => Ok(result),
            _ => Err(diagnostics),
        }
    }
}
