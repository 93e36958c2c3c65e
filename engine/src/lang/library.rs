//! Operations that a target lacks, written once in the kernel language and linked in as functions.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Script;
use super::lower::lower_library_function;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::passes::optimise_function;
use crate::ir::{Block, Expr, ExprKind, FunctionId, Module, StmtKind, Target, Ty, walk_block_mut};

const SOURCE: &str = concat!(
    include_str!("library/operators.py"),
    include_str!("library/math/floats.py"),
    include_str!("library/math/exponentials.py"),
    include_str!("library/math/angles.py"),
    include_str!("library/math/special.py"),
);

/// The library where arithmetic is a driver's, and where it is IEEE's. `math/floats.py` explains.
static LIBRARIES: [LazyLock<Script>; 2] =
    [LazyLock::new(|| parse("IEEE = False")), LazyLock::new(|| parse("IEEE = True"))];

fn parse(setting: &str) -> Script {
    Script::parse(&format!("{setting}\n{SOURCE}")).expect("the library has no syntax error")
}

/// Replaces each expression for which `lacks` names a library function with a call of it.
///
/// Inside the function that stands for an operation, that operation is the target's own. So
/// `log` can deal with the edges of its domain and leave the rest to the device.
pub fn link_library(
    module: &mut Module,
    target: &Target,
    lacks: &dyn Fn(&Expr) -> Option<&'static str>,
) -> Result<(), Diagnostic> {
    let (linked, originals, copies) = Default::default();
    let is_cpu = target.language.is_none();
    let mut linker = Linker { lacks, is_cpu, linked, originals, copies, failure: None };
    for id in module.functions.ids() {
        module.with_function(id, |module, body| linker.block(module, body, None));
    }
    module.each_kernel(|module, _, body| linker.block(module, body, None));
    linker.failure.map_or(Ok(()), Err)
}

type Key = (&'static str, Vec<Ty>);

struct Linker<'a> {
    lacks: &'a dyn Fn(&Expr) -> Option<&'static str>,
    is_cpu: bool,
    linked: FxHashMap<Key, FunctionId>,
    /// Each operation is lowered with copies of the helpers that it calls. The first of each name
    /// and parameter types stands for the rest, so that it is printed once.
    originals: FxHashMap<(String, Vec<Ty>), FunctionId>,
    copies: FxHashMap<FunctionId, FunctionId>,
    failure: Option<Diagnostic>,
}

impl Linker<'_> {
    fn block(&mut self, module: &mut Module, block: &mut Block, own: Option<&Key>) {
        walk_block_mut(block, &mut |stmt| {
            let span = stmt.span;
            stmt.each_expr_mut(|expr| {
                expr.rewrite(&mut |mut part| {
                    if let ExprKind::Call(id, _) = &mut part.kind {
                        *id = self.copies.get(id).copied().unwrap_or(*id);
                        let is_wanted = self.is_cpu && own.is_some();
                        return is_wanted.then(|| inlined(module, &part)).flatten().unwrap_or(part);
                    }
                    let key = (self.lacks)(&part)
                        .map(|name| (name, part.operands().iter().map(|it| it.ty).collect()));
                    match key
                        .filter(|key| Some(key) != own)
                        .and_then(|key| self.link(module, key, span))
                    {
                        Some(id) => {
                            Expr { ty: part.ty, kind: ExprKind::Call(id, part.operands().to_vec()) }
                        }
                        None => part,
                    }
                });
            });
        });
    }

    fn link(&mut self, module: &mut Module, key: Key, used: Span) -> Option<FunctionId> {
        if let Some(&id) = self.linked.get(&key) {
            return Some(id);
        }
        let first_new = module.functions.len();
        let library = &LIBRARIES[usize::from(self.is_cpu)];
        let id = lower_library_function(library, module, key.0, &key.1)
            .map_err(|errors| {
                let cause = errors.first().map_or("", |error| &error.message);
                let error = Diagnostic::error(
                    used,
                    format!("Kiln cannot provide `{}` of {} here: {cause}", key.0, key.1[0]),
                );
                self.failure.get_or_insert(error.help("run it on another device"));
            })
            .ok()?;
        self.linked.insert(key.clone(), id);
        let mut originals = Vec::new();
        for new in module.functions.ids().skip(first_new) {
            let function = &module.functions[new];
            let types: Vec<Ty> = function.params.iter().map(|&it| module.vars[it].ty).collect();
            let name = function.name.strip_prefix("kiln_").unwrap_or(&function.name);
            let name = format!("{name}_{:?}", types.first().unwrap_or(&function.result));
            module.functions[new].name = name.to_lowercase();
            match *self.originals.entry((name, types)).or_insert(new) {
                original if original == new || new == id => originals.push(new),
                original => _ = self.copies.insert(new, original),
            }
        }
        for new in originals {
            optimise_function(module, new);
            module.with_function(new, |module, body| self.block(module, body, Some(&key)));
        }
        Some(id)
    }
}

/// A call as its function's one expression, which spares the lanes a copy, and a choice a branch.
fn inlined(module: &Module, call: &Expr) -> Option<Expr> {
    let ExprKind::Call(id, arguments) = &call.kind else { return None };
    let function = &module.functions[*id];
    let first = function.body.iter().find(|stmt| !matches!(stmt.kind, StmtKind::Comment(_)))?;
    let StmtKind::Return(Some(value)) = &first.kind else { return None };
    let (mut value, mut uses) = (value.clone(), vec![0; arguments.len()]);
    value.rewrite(&mut |part| {
        let is_read = |param: &_| part.kind == ExprKind::Var(*param);
        function.params.iter().position(is_read).map_or(part, |at| {
            uses[at] += 1;
            arguments[at].clone()
        })
    });
    let repeats_work = arguments.iter().zip(uses).any(|(it, uses)| uses > 1 && it.size() > 1);
    (!repeats_work).then_some(value)
}
