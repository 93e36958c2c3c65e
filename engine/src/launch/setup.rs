//! Works out from a launch block which kernel is called, with what geometry and what arguments.
//! No array is made or read here, so the editor can do it on each keystroke.

use std::path::Path;

use super::block::{Contents, Entry, EntryValue, LaunchBlock, Located, Term};
use super::files;
use crate::array::{HostArray, Shape};
use crate::diagnostic::{Diagnostic, Span, nearest};
use crate::ir::{DType, Geometry, Literal, Ty};
use crate::lang::{Argument, Call, Formula, GATHERED, KernelDef, Number, Script, evaluate_formula};

type Outcome<T> = Result<T, Vec<Diagnostic>>;

fn fail<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Outcome<T> {
    Err(vec![Diagnostic::error(span, message).help(help)])
}

/// An array of the launch block.
pub struct Input<'a> {
    /// Its position in [`Setup::scope`].
    pub position: usize,
    pub span: Span,
    pub contents: &'a Contents,
}

pub struct Setup<'a> {
    pub kernel: KernelDef<'a>,
    /// The kernel's call. Its arguments are in the order of the parameters.
    pub call: Call,
    /// What the block's formulas can use: all of `[args]`, each after those that it depends on.
    pub scope: Call,
    pub inputs: Vec<Input<'a>>,
}

struct Resolver<'a> {
    script: &'a Script,
    folder: &'a Path,
    float32: bool,
    overrides: Vec<(&'a str, Term)>,
    scope: Call,
}

impl<'a> Setup<'a> {
    /// `overrides` are the user's `NAME=VALUE` pairs. With `float32`, no array is float64.
    pub fn new(
        script: &'a Script,
        block: &'a LaunchBlock,
        folder: &'a Path,
        overrides: &'a [(String, String)],
        float32: bool,
    ) -> Outcome<Setup<'a>> {
        let kernel = choose_kernel(script, block)?;
        let overrides = parse_overrides(script, block, kernel, overrides)?;
        let mut resolver = Resolver { script, folder, float32, overrides, scope: Call::default() };
        let is_listed = |name: &str| {
            block.params.iter().chain(&block.args).any(|entry| entry.name == name)
                || ["threads", "blocks"].contains(&name)
        };
        for at in (0..resolver.overrides.len())
            .filter(|&at| !is_listed(resolver.overrides[at].0))
            .collect::<Vec<_>>()
        {
            let (name, term) = &resolver.overrides[at];
            let number = resolver.number(term)?;
            resolver.scope.constants.push(((*name).to_owned(), number));
        }
        let (mut inputs, mut errors) = (Vec::new(), Vec::new());
        let mut failed: Vec<&str> = Vec::new();
        for (entry, is_param) in in_dependency_order(block) {
            match resolver.argument(entry) {
                Ok(Argument::Number(number)) if is_param => {
                    resolver.scope.constants.push((entry.name.clone(), number));
                }
                Ok(_) if is_param => {
                    let help = "use one of its lengths, such as `len(x)`, or move it to `[args]`";
                    return fail(entry.span, "a parameter must be a number", help);
                }
                Ok(argument) => {
                    if let EntryValue::Array { contents, .. } = &entry.value {
                        inputs.push(Input {
                            position: resolver.scope.arguments.len(),
                            span: entry.span,
                            contents,
                        });
                    }
                    resolver.scope.arguments.push((entry.name.clone(), argument));
                }
                Err(found) => {
                    errors.extend(
                        found
                            .into_iter()
                            .filter(|_| !failed.iter().any(|name| entry.mentions(name))),
                    );
                    failed.push(entry.name.as_str());
                }
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let call = Call {
            results: Default::default(),
            geometry: resolver.geometry(block)?,
            arguments: match_parameters(block, kernel, &resolver.scope)?,
            constants: resolver.scope.constants.clone(),
        };
        Ok(Setup { kernel, call, scope: resolver.scope, inputs })
    }
}

/// The kernels that no other calls.
pub fn outermost_kernels(script: &Script) -> impl Iterator<Item = KernelDef<'_>> {
    script.kernels().filter(|kernel| !script.kernels().any(|other| other.calls(kernel.name())))
}

pub fn no_kernel(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the script has no kernel")
        .help("put `@Urutu(\"gpu\")` on the line above a function")
}

pub fn choose_kernel<'a>(script: &'a Script, block: &LaunchBlock) -> Outcome<KernelDef<'a>> {
    let kernels: Vec<KernelDef<'a>> = script.kernels().collect();
    let names = || kernels.iter().map(KernelDef::name);
    match (&block.kernel, &kernels[..]) {
        (_, []) => Err(vec![no_kernel(block.span)]),
        (Some((name, span)), _) => {
            kernels.iter().rfind(|kernel| kernel.name() == name).copied().ok_or_else(|| {
                let choices =
                    format!("the kernels are `{}`", names().collect::<Vec<_>>().join("`, `"));
                vec![
                    Diagnostic::error(*span, format!("the script has no kernel `{name}`")).suggest(
                        name,
                        names(),
                        choices,
                    ),
                ]
            })
        }
        (None, _) => match outermost_kernels(script).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            _ if kernels.len() == 1 => Ok(kernels[0]),
            _ => {
                let help = format!(
                    "choose one in the launch block, as in `kernel = \"{}\"`",
                    kernels[kernels.len() - 1].name()
                );
                fail(
                    block.span,
                    format!(
                        "the script has several kernels: `{}`",
                        names().collect::<Vec<_>>().join("`, `")
                    ),
                    help,
                )
            }
        },
    }
}

fn parse_overrides<'a>(
    script: &Script,
    block: &LaunchBlock,
    kernel: KernelDef<'_>,
    overrides: &'a [(String, String)],
) -> Outcome<Vec<(&'a str, Term)>> {
    let scalars = block
        .params
        .iter()
        .chain(&block.args)
        .filter(|entry| matches!(entry.value, EntryValue::Scalar(_)));
    let unlisted = kernel
        .parameters()
        .map(|it| it.0)
        .filter(|name| block.args.iter().all(|entry| entry.name != *name));
    let known: Vec<&str> = scalars
        .map(|entry| entry.name.as_str())
        .chain(unlisted)
        .chain(script.constant_names())
        .chain(["threads", "blocks"])
        .collect();
    let parsed = overrides.iter().rev().map(|(name, value)| {
        if !known.contains(&name.as_str()) {
            let error =
                Diagnostic::error(Span::NONE, format!("there is no number `{name}` to set"));
            return Err(vec![error.suggest(
                name,
                known.iter().copied(),
                format!("the choices are `{}`", known.join("`, `")),
            )]);
        }
        let value = match value.trim() {
            "true" => "True",
            "false" => "False",
            other => other,
        };
        let formula = Formula::parse("", Span::NONE, value).map_err(|error| {
            vec![Diagnostic {
                message: format!("in the value for `{name}`, {}", error.message),
                ..error
            }]
        })?;
        Ok((name.as_str(), Term::Formula(formula)))
    });
    parsed.collect()
}

/// Each entry after those that it mentions, and whether it is a parameter. Parameters go as early
/// as they can, since a formula's helpers may use them unseen. Entries that mention each other stay
/// in order.
fn in_dependency_order(block: &LaunchBlock) -> Vec<(&Entry, bool)> {
    let params = block.params.iter().map(|entry| (entry, true));
    let mut waiting: Vec<_> = params.chain(block.args.iter().map(|entry| (entry, false))).collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |(entry, _): &(&Entry, bool)| {
            waiting
                .iter()
                .all(|(other, _)| other.name == entry.name || !entry.mentions(&other.name))
        };
        ordered.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
    }
    ordered
}

fn match_parameters(
    block: &LaunchBlock,
    kernel: KernelDef<'_>,
    scope: &Call,
) -> Outcome<Vec<(String, Argument)>> {
    let (mut arguments, mut errors): (Vec<(String, Argument)>, _) = (Vec::new(), Vec::new());
    let is_used = |name: &str| {
        kernel.parameters().any(|it| it.0 == name)
            || name.starts_with(GATHERED)
            || block.params.iter().chain(&block.args).any(|entry| entry.mentions(name))
            || block.expectations.iter().any(|it| it.contents.mentions(name))
            || block
                .threads
                .iter()
                .chain(&block.blocks)
                .flat_map(|(terms, _)| terms)
                .any(|term| term.mentions(name))
    };
    let unused: Vec<&Entry> = block.args.iter().filter(|entry| !is_used(&entry.name)).collect();
    for entry in &unused {
        let error = Diagnostic::error(
            entry.span,
            format!("`{}` has no parameter `{}`", kernel.name(), entry.name),
        );
        errors.push(error.suggest(
            &entry.name,
            kernel.parameters().map(|it| it.0),
            "remove it, or move it to `[params]` if it is a constant",
        ));
    }
    let captured = block.args.iter().filter(|entry| entry.name.starts_with(GATHERED));
    let captured = captured.map(|entry| (entry.name.as_str(), entry.span, false));
    for (name, span, has_default) in kernel.parameters().chain(captured) {
        let array = scope.array_named(name);
        let earlier = arguments
            .iter()
            .position(|(other, _)| array.is_some() && scope.array_named(other) == array);
        let listed =
            scope.arguments.iter().find(|(listed, _)| listed == name).map(|(_, argument)| argument);
        let constant = scope
            .constants
            .iter()
            .find(|(constant, _)| constant == name)
            .map(|&(_, number)| Argument::Number(number));
        match earlier
            .map(Argument::Alias)
            .or(array.map(|at| &scope.arguments[at].1).or(listed).cloned())
            .or(constant)
        {
            Some(argument) => arguments.push((name.to_owned(), argument)),
            None if has_default
                || nearest(name, unused.iter().map(|entry| entry.name.as_str())).is_some() => {}
            None => {
                let help = format!(
                    "add it under `[args]`: `{name} = 1.0`, or `{name} = {{ shape = 1000, dtype = \"float32\" }}`"
                );
                errors.push(
                    Diagnostic::error(
                        span,
                        format!("the launch block gives no value for `{name}`"),
                    )
                    .help(help),
                );
            }
        }
    }
    for expectation in block.expectations.iter().filter(|it| scope.array_named(&it.name).is_none())
    {
        let arrays = scope
            .arguments
            .iter()
            .map(|(name, _)| name.as_str())
            .filter(|name| scope.array_named(name).is_some());
        let error = Diagnostic::error(
            expectation.span,
            format!("`{}` is not an array argument", expectation.name),
        );
        errors.push(error.suggest(
            &expectation.name,
            arrays,
            "name the array that the kernel writes",
        ));
    }
    if errors.is_empty() { Ok(arguments) } else { Err(errors) }
}

impl Resolver<'_> {
    fn numbers(&self, term: &Term) -> Outcome<Vec<Number>> {
        match term {
            Term::Number(number, _) => Ok(vec![*number]),
            Term::Formula(formula) => evaluate_formula(self.script, formula, &self.scope),
        }
    }

    fn number(&self, term: &Term) -> Outcome<Number> {
        match self.numbers(term)?[..] {
            [number] => Ok(number),
            _ => fail(
                term.span(),
                "this is a tuple, and one number is needed",
                "give each number a name of its own",
            ),
        }
    }

    fn overridden(&self, name: &str) -> Option<&Term> {
        self.overrides.iter().find(|(overridden, _)| *overridden == name).map(|(_, term)| term)
    }

    fn scalar(&self, entry: &Entry, term: &Term) -> Outcome<Number> {
        let mut number = self.number(self.overridden(&entry.name).unwrap_or(term))?;
        // `--set n=1e6` means a whole number where the block has one.
        if let (Term::Number(Number { value: Literal::I64(_), .. }, _), Literal::F64(value)) =
            (term, number.value)
            && value.fract() == 0.0
            && value.abs() < 2f64.powi(53)
        {
            number.value = number.value.cast(Ty::I64);
        }
        let Some(dtype) = entry.dtype else { return Ok(number) };
        Ok(Number {
            value: fitted((number.value, term.span()), dtype).map_err(|error| vec![error])?,
            weak: false,
        })
    }

    fn sizes(&self, terms: &[Term], what: &str) -> Outcome<Vec<u64>> {
        let mut sizes = Vec::new();
        for term in terms {
            for Number { value, .. } in self.numbers(term)? {
                if value.as_f64() < 0.0 || value.as_f64().fract() != 0.0 {
                    return fail(
                        term.span(),
                        format!("{what} cannot be {value}"),
                        "use a whole number that is not negative; to round up, write `(n + 255) // 256`",
                    );
                }
                sizes.push(value.cast(Ty::U64).bits());
            }
        }
        Ok(sizes)
    }

    fn argument(&self, entry: &Entry) -> Outcome<Argument> {
        let (shape, contents) = match &entry.value {
            EntryValue::Scalar(Term::Formula(formula))
                if let Some(array) =
                    formula.as_name().and_then(|name| self.scope.array_named(name)) =>
            {
                return Ok(Argument::Alias(array));
            }
            EntryValue::Scalar(term) => return self.scalar(entry, term).map(Argument::Number),
            EntryValue::Array { shape, contents } => (shape, contents),
        };
        let (dtype, natural) = match contents {
            Contents::File((path, span)) => {
                let (dtype, shape) = files::describe(&self.folder.join(path), entry.dtype)
                    .map_err(|problem| vec![Diagnostic::error(*span, problem)])?;
                (dtype, Some(shape))
            }
            Contents::Values { shape, values } => {
                (entry.dtype.unwrap_or_else(|| natural_dtype(values)), Some(shape.clone()))
            }
            _ => (entry.dtype.unwrap_or(DType::F32), None),
        };
        let dtype = if self.float32 && dtype == DType::F64 { DType::F32 } else { dtype };
        let span = shape.as_ref().map_or(entry.span, |(_, span)| *span);
        let asked = shape.as_ref().map(|(terms, _)| self.sizes(terms, "a length")).transpose()?;
        let shape = asked.or(natural.clone()).unwrap_or_default();
        HostArray::size_in_bytes(dtype, &shape)
            .or_else(|error| fail(span, error.to_string(), "give it another shape"))?;
        match natural
            .filter(|natural| natural.iter().product::<u64>() != shape.iter().product::<u64>())
        {
            Some(natural) => {
                let message = format!(
                    "`{}` is given the shape {}, and its data has the shape {}",
                    entry.name,
                    Shape(&shape),
                    Shape(&natural)
                );
                fail(span, message, "remove `shape`, or give one with as many elements")
            }
            None => Ok(Argument::Array { dtype, shape }),
        }
    }

    fn geometry(&mut self, block: &LaunchBlock) -> Outcome<Option<Geometry>> {
        let sizes = |this: &Self, name: &str, given: &Option<Located<Vec<Term>>>| {
            let is_shadowed =
                block.params.iter().chain(&block.args).any(|entry| entry.name == name);
            let terms = this
                .overridden(name)
                .filter(|_| !is_shadowed)
                .map(std::slice::from_ref)
                .or(given.as_ref().map(|(terms, _)| &terms[..]));
            terms.map(|terms| this.sizes(terms, &format!("the number of {name}"))).transpose()
        };
        let make = |threads: &[u64], blocks: &[u64], given: &Option<Located<Vec<Term>>>| {
            let span = given.as_ref().map_or(block.span, |(_, span)| *span);
            Geometry::new(threads, blocks)
                .or_else(|problem| fail(span, problem, "give a number, or a list of up to three"))
        };
        let Some(threads) = sizes(self, "threads", &block.threads)? else {
            return block.blocks.as_ref().map_or(Ok(None), |(_, span)| {
                fail(*span, "`blocks` is given without `threads`", "add `threads = 256`")
            });
        };
        // So that `blocks` can be written with `Tx`.
        self.scope.geometry = Some(make(&threads, &[1], &block.threads)?);
        let blocks = sizes(self, "blocks", &block.blocks);
        self.scope.geometry = None;
        make(&threads, &blocks?.unwrap_or(vec![1]), &block.blocks).map(Some)
    }
}

/// The type of a list of values that gives none: the narrowest that a GPU is quick with.
fn natural_dtype(values: &[Located<Literal>]) -> DType {
    let all = |test: fn(Literal) -> bool| {
        !values.is_empty() && values.iter().all(|&(value, _)| test(value))
    };
    [
        (DType::Bool, all(|value| value.ty() == Ty::Bool)),
        (DType::I32, all(|value| value.as_int().is_some_and(|int| i32::try_from(int).is_ok()))),
        (DType::I64, all(|value| value.as_int().is_some())),
    ]
    .into_iter()
    .find_map(|(dtype, fits)| fits.then_some(dtype))
    .unwrap_or(DType::F32)
}

/// A number that the block writes out, as an element of `dtype`. It must not change in value.
pub fn fitted((value, span): Located<Literal>, dtype: DType) -> Result<Literal, Diagnostic> {
    let (least, most) = dtype.bounds();
    let whole = value.as_int().or((value.as_f64().fract() == 0.0).then(|| value.as_f64() as i128));
    if dtype.is_float() || whole.is_some_and(|whole| (least..=most).contains(&whole)) {
        return Ok(value.cast(dtype.widened()));
    }
    let help = format!("use a whole number from {least} to {most}, or another dtype");
    Err(Diagnostic::error(span, format!("{dtype} cannot hold {value}")).help(help))
}
