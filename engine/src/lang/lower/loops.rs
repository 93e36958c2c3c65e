//! `while`, and what it shares with `for`.
//!
//! Each name that a loop assigns has one type at the loop's head. It is found by lowering the body,
//! promoting the type with what the body leaves, and starting again if it changed: so after
//! `s = 0.0`, a loop that does `s += x[i]` makes `s` float32 from the start.

use indexmap::IndexMap;
use ruff_python_ast::{self as ast, Stmt as AstStmt};

use super::flow::{Binding, Flow};
use super::{Lowerer, Lowering};
use crate::ir::{CompareOp, Counter, Expr, Stmt, StmtKind, Ty, VarId};
use crate::lang::script::bound_names;

/// As in CPython.
const MAX_LOOP_DEPTH: usize = 20;

pub(super) struct OpenLoop<'a> {
    entry: Flow<'a>,
    /// What each name that the loop assigns holds at its head.
    head: IndexMap<&'a str, Option<Binding<'a>>>,
    /// Whether `head` has changed in a way that what is already lowered does not allow for.
    stale: bool,
    /// Whether `head` has gained a name.
    grew: bool,
    pub read_unassigned: bool,
    breaks: bool,
    /// The index of the first array that it makes.
    first_array: usize,
    /// For a loop with an `else`, the flag that the script's own `break` clears.
    ran_out: Option<VarId>,
    skips_else: bool,
    poisoned: Vec<&'a str>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn while_loop(&mut self, it: &'a ast::StmtWhile) -> Lowering<()> {
        self.span = self.header(&it.test);
        let names = bound_names(&it.body).into_iter().collect();
        self.repeat(names, &it.body, &it.orelse, None, |this| {
            let (setup, condition) = this.capture(|this| this.condition(&it.test));
            let condition = condition.unwrap_or_else(|_| this.unknown_condition());
            if setup.is_empty() {
                return condition;
            }
            this.block.extend(setup);
            this.block.push(Stmt::when(
                this.span,
                condition.negated(),
                vec![Stmt::new(this.span, StmtKind::Break)],
            ));
            this.open_loop().breaks = true;
            Expr::bool(true)
        })
    }

    fn open_loop(&mut self) -> &mut OpenLoop<'a> {
        self.frame().loops.last_mut().expect("a loop is open")
    }

    /// Lowers a loop that assigns `names`. `begin` starts each round, and gives the condition.
    pub(super) fn repeat(
        &mut self,
        names: Vec<&'a str>,
        body: &'a [AstStmt],
        orelse: &'a [AstStmt],
        counter: Option<Counter>,
        begin: impl Fn(&mut Self) -> Expr,
    ) -> Lowering<()> {
        if self.frames.iter().map(|frame| frame.loops.len()).sum::<usize>() == MAX_LOOP_DEPTH {
            return self.fail(
                self.span,
                format!("loops nest more than {MAX_LOOP_DEPTH} deep"),
                "merge some of them into one",
            );
        }
        let ran_out = (!orelse.is_empty()).then(|| self.module.add_var("ran_out", Ty::Bool));
        let entry = self.frame().flow.clone();
        let held = |name: &str| entry.names.get(name).map(|binding| &**binding);
        let (mut head, first_array) = (IndexMap::new(), self.module.arrays.len());
        for name in names {
            if self.frame().locals.contains(name) {
                head.insert(name, self.join(name, &[held(name)], Some(first_array)));
            }
        }
        let (open, condition, body) = loop {
            let (diagnostics, returns, declared) =
                (self.diagnostics.len(), self.frame().returns.len(), self.frame().declared.clone());
            self.enter_head(&entry, &head);
            let open = OpenLoop {
                entry: entry.clone(),
                head,
                stale: false,
                grew: false,
                read_unassigned: false,
                breaks: false,
                first_array,
                ran_out,
                skips_else: false,
                poisoned: Vec::new(),
            };
            self.frame().loops.push(open);
            let (body, condition) = self.capture_branch(|this| {
                let (span, condition) = (this.span, begin(this));
                this.body(body);
                this.span = span;
                if !this.frame().flow.ended {
                    this.reach_head();
                }
                condition
            });
            let open = self.frame().loops.pop().expect("the loop is open");
            if !(open.stale || open.grew && open.read_unassigned) || self.step().is_err() {
                break (open, condition, body);
            }
            self.diagnostics.truncate(diagnostics);
            self.frame().returns.truncate(returns);
            self.frame().declared = declared;
            head = open.head;
        };
        self.enter_head(&entry, &open.head);
        open.poisoned.iter().for_each(|name| self.set(name, Binding::Poisoned));
        self.frame().flow.ended = condition.as_bool() == Some(true) && !open.breaks;
        for (name, joined) in &open.head {
            joined.as_ref().map_or(Ok(()), |joined| self.conform(name, held(name), joined))?;
        }
        let ran_out = ran_out.filter(|_| open.skips_else);
        ran_out.into_iter().for_each(|flag| self.emit(StmtKind::Assign(flag, Expr::bool(true))));
        self.emit(StmtKind::Loop { counter, condition, body });
        let ran_out = ran_out.map_or(Expr::bool(true), |flag| self.module.read(flag));
        self.fork(ran_out, orelse, |_| Ok(()))
    }

    fn enter_head(&mut self, entry: &Flow<'a>, head: &IndexMap<&'a str, Option<Binding<'a>>>) {
        self.frame().flow = entry.clone();
        for (name, binding) in head {
            binding.iter().for_each(|binding| self.set(name, binding.clone()));
        }
    }

    /// Takes this path back to the loop's head, or out of the loop, which has the same types.
    fn reach_head(&mut self) {
        for at in 0..self.open_loop().head.len() {
            let open = self.open_loop();
            let (name, before) = open
                .head
                .get_index(at)
                .map(|(name, it)| (*name, it.clone()))
                .expect("it is in range");
            let (entry, first_array) = (open.entry.names.get(name).cloned(), open.first_array);
            let here = self.frame().flow.names.get(name).cloned();
            let paths = [entry.as_deref(), before.as_ref(), here.as_deref()];
            let Some(joined) = self.join(name, &paths, Some(first_array)) else { continue };
            let is_poisoned = joined == Binding::Poisoned
                || self.conform(name, here.as_deref(), &joined).is_err();
            let open = self.open_loop();
            // Starting again with a poisoned name would hide the error that poisoned it.
            open.stale |= !is_poisoned && before.is_some_and(|before| before != joined);
            if !is_poisoned {
                open.grew |= open.head[at].replace(joined).is_none();
            } else {
                open.poisoned.push(name);
            }
        }
    }

    pub(super) fn jump(&mut self, jump: StmtKind) -> Lowering<()> {
        if self.frame().loops.is_empty() {
            return self.fail(
                self.span,
                "this is outside any loop",
                "use `return` to end the thread",
            );
        }
        self.reach_head();
        if jump == StmtKind::Break {
            let open = self.open_loop();
            (open.breaks, open.skips_else) = (true, true);
            let flag = open.ran_out;
            flag.into_iter().for_each(|flag| self.emit(StmtKind::Assign(flag, Expr::bool(false))));
        }
        self.emit(jump);
        self.frame().flow.ended = true;
        Ok(())
    }

    /// Runs `body` for each position below `length`.
    pub(super) fn count_to(
        &mut self,
        name: &str,
        length: Expr,
        body: impl FnOnce(&mut Self, Expr) -> Lowering<()>,
    ) -> Lowering<()> {
        let var = self.module.add_var(name, Ty::I64);
        let position = self.module.read(var);
        let (body, outcome) = self.capture_branch(|this| body(this, position.clone()));
        self.emit(StmtKind::Loop {
            counter: Some(Counter {
                var,
                start: Expr::int(Ty::I64, 0),
                step: Expr::int(Ty::I64, 1),
            }),
            condition: position.compare(CompareOp::Lt, length),
            body,
        });
        outcome
    }
}
