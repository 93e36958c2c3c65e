//! What ends a stage or shapes one: `cpu.f(...)`, child launches, and geometry set in the body.

use ruff_python_ast as ast;

use super::calls::{Arguments, parameter_names};
use super::shared_copies::settle_copies;
use super::{Grid, Level, Lowerer, Lowering};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Block, Builtin, Geometry, Space, StmtKind};
use crate::lang::names::Namespace;
use crate::lang::value::{Closure, Value};

impl<'a> Lowerer<'a> {
    pub(super) fn host_call(
        &mut self,
        call: &'a ast::ExprCall,
        name: &'a ast::Identifier,
    ) -> Lowering<Value<'a>> {
        if let Some(function) = self.python_function(name) {
            return self.python_call(function, call, name, None);
        }
        let span = self.at(name);
        let callee = match self.global(span, name.as_str()) {
            Some(callee) => callee?,
            None if self.scope_of(name).is_some() => self.lookup(span, name.as_str())?,
            None => {
                Namespace::Kernel.get(name).or(Namespace::NumPy.get(name)).ok_or_else(|| {
                    let error =
                        Diagnostic::error(span, format!("the script has no function `{name}`"));
                    self.report(error.suggest(
                        name,
                        self.script.names(),
                        "define it at the top level, with `def`",
                    ))
                })?
            }
        };
        match self.level {
            Level::Host => return self.call_value(callee, call),
            Level::Element => {
                return self.fail(
                    span,
                    "a CPU stage cannot run once for each element",
                    "call it in a statement of its own, and use its result",
                );
            }
            Level::Kernel => {}
        }
        let (body, result) = self.capture_at(Level::Host, |this| {
            // So that the stage has the line of its call, whatever it comes to.
            this.emit(StmtKind::Comment(format!("cpu.{name}()")));
            let result = this.call_value(callee, call)?;
            let mut result = this.materialise(span, name, result)?;
            for leaf in result.leaves().into_iter().filter(|leaf| !leaf.expr.operands().is_empty())
            {
                leaf.expr = this.temporary(&format!("{name}_result"), leaf.expr.take());
            }
            Ok(result)
        });
        self.emit(StmtKind::Host { name: name.to_string(), body });
        result
    }

    /// `sub([threads], [blocks], arguments...)`.
    pub(super) fn child_launch(
        &mut self,
        closure: Closure<'a>,
        mut arguments: Arguments<'a>,
    ) -> Lowering<Value<'a>> {
        let span = arguments.span;
        if self.level != Level::Kernel {
            return self.fail(
                span,
                "only a kernel can launch another",
                "move this call into the kernel's own body",
            );
        }
        let threads = arguments.positional.remove(0);
        let threads = self.sizes(span, &threads, "the number of threads")?;
        let blocks = match arguments.positional.first() {
            Some(Value::Tuple(_)) => {
                self.sizes(span, &arguments.positional.remove(0), "the number of blocks")?
            }
            _ => vec![1],
        };
        let geometry = self.geometry(span, &threads, &blocks)?;
        let mut values = Vec::new();
        for (name, value) in parameter_names(closure.def)
            .into_iter()
            .zip(self.match_parameters(closure.def, arguments)?)
        {
            let mut value = self.materialise(span, name, value)?;
            if matches!(&value, Value::Array(view) if self.module.arrays[view.array].space != Space::Global)
            {
                return self.fail(
                    span,
                    format!("`{name}` is a shared or local array, which another launch cannot see"),
                    "pass a global array",
                );
            }
            for leaf in value.leaves() {
                leaf.expr = match self.closed_form(&leaf.expr) {
                    Some(closed) => self.constant(name, closed),
                    None => self.temporary(name, leaf.expr.take()),
                };
            }
            values.push(value);
        }
        // What the child's `return` names is not what the whole call returns.
        let returned = std::mem::take(&mut self.returned);
        let lowered = self.kernel_body(span, closure, Some(geometry), values);
        let results = std::mem::replace(&mut self.returned, returned);
        let (geometry, body) = lowered?;
        self.emit(StmtKind::Launch { name: closure.def.name.to_string(), geometry, body });
        let mut results: Vec<Value<'a>> =
            results.into_iter().map(|view| Value::Array(self.whole(view.array))).collect();
        Ok(if results.len() == 1 { results.remove(0) } else { Value::Tuple(results) })
    }

    fn geometry(&mut self, span: Span, threads: &[u64], blocks: &[u64]) -> Lowering<Geometry> {
        Geometry::new(threads, blocks).or_else(|problem| {
            self.fail(span, problem, "give sizes as `[x, y, z]`, such as `[256, 1, 1]`")
        })
    }

    /// Lowers a kernel in a grid of its own. Its body may set or change that grid.
    pub(super) fn kernel_body(
        &mut self,
        span: Span,
        closure: Closure<'a>,
        geometry: Option<Geometry>,
        values: Vec<Value<'a>>,
    ) -> Lowering<(Geometry, Block)> {
        let outer_grid = std::mem::replace(&mut self.grid, Grid { geometry, first_use: None });
        let outer = (
            std::mem::take(&mut self.branches),
            std::mem::take(&mut self.hoisted),
            std::mem::take(&mut self.cooperative),
        );
        let lowered = self.in_frame(span, closure, true, |this| {
            parameter_names(closure.def)
                .into_iter()
                .zip(values)
                .for_each(|(name, value)| this.alias(name, value));
        });
        let grid = std::mem::replace(&mut self.grid, outer_grid);
        let (mut body, copies) =
            (std::mem::take(&mut self.hoisted), std::mem::take(&mut self.cooperative));
        (self.branches, self.hoisted, self.cooperative) = outer;
        if let (None, Some(used)) = (grid.geometry, grid.first_use) {
            return Err(self.report(super::entry::needs_geometry(used)));
        }
        body.extend(lowered?.0);
        self.join_dynamic_shared(&mut body)?;
        if !copies.is_empty()
            && let Some(copy) = settle_copies(self.module, &mut body, &copies)
        {
            let help = "slice with constants or block indices, or store one element a thread: `x[tx] = a[i]`";
            return self.fail(
                copy,
                "a block has one shared array, and this value differs between its threads",
                help,
            );
        }
        Ok((grid.geometry.unwrap_or(Geometry::ONE_THREAD), body))
    }

    /// `Tx = 100` and its kin.
    pub(super) fn set_geometry(
        &mut self,
        span: Span,
        builtin: Builtin,
        axis: usize,
        value: &Value<'a>,
    ) -> Lowering<()> {
        let before = self.grid.geometry;
        let Geometry { threads, blocks } = before.unwrap_or(Geometry::ONE_THREAD);
        let (mut threads, mut blocks) = (threads.map(u64::from), blocks.map(u64::from));
        // Even after an error there is a geometry, so that uses of `tx` are not reported too.
        self.grid.geometry.get_or_insert(Geometry::ONE_THREAD);
        let size = self.scalar(span, value.clone())?.into();
        let size = self.sizes(span, &size, "the geometry")?[0];
        (if builtin == Builtin::BlockSize { &mut threads } else { &mut blocks })[axis] = size;
        let geometry = self.geometry(span, &threads, &blocks)?;
        let is_late =
            before.is_some_and(|before| before != geometry) && self.grid.first_use.is_some();
        if self.branches > 0 || is_late {
            let help = "move it to the top of the kernel, outside any `if` or loop";
            return self.fail(
                span,
                "the geometry must be set before it is used, and whatever happens",
                help,
            );
        }
        self.grid.geometry = Some(geometry);
        Ok(())
    }
}
