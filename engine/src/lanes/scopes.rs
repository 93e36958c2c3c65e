//! Finds the shortest stretch of statements for which each variable needs a register.
//!
//! A variable lives in the innermost block that holds all its mentions, if its first mention
//! assigns it there. Otherwise a value may come from an earlier round, or be the initial zero, so
//! it lives outside every loop.
//!
//! ```python
//! for j in range(n):
//!     d = x[j] - p       # `d` lives from here ...
//!     if d > 0:          # ... to the end of this statement
//!         last = d       # `last` is zeroed before the loop
//!     y[j] = last
//! ```
//!
//! Lanes that are inactive in a variable's own block never
//! read it, so assigning `d` above needs no mask.

use rustc_hash::FxHashMap;

use crate::ir::{ExprKind, Stmt, StmtKind, VarId};

/// Statements are told apart by address.
type Key = *const Stmt;

/// What happens to variables around one statement.
#[derive(Default)]
pub struct Events {
    /// Variables that begin before it, and whether each must be zeroed.
    pub opened: Vec<(VarId, bool)>,
    pub closed: Vec<VarId>,
}

pub type Scopes = FxHashMap<Key, Events>;

/// One of the statements that enclose a mention.
#[derive(Clone, Copy)]
struct Level {
    /// The first statement of its block.
    block: Key,
    stmt: Key,
    in_loop: bool,
}

struct Life {
    /// The statements around the first mention, down to the block that holds all mentions.
    path: Vec<Level>,
    last: Key,
    starts_assigned: bool,
}

#[derive(Default)]
struct Finder {
    path: Vec<Level>,
    /// Parameters and loop counters, which their function or loop gives a register.
    bound: Vec<VarId>,
    lives: indexmap::IndexMap<VarId, Life, rustc_hash::FxBuildHasher>,
}

pub fn find(body: &[Stmt], params: &[VarId]) -> Scopes {
    let mut finder = Finder { bound: params.to_vec(), ..Finder::default() };
    finder.block(body, false);
    let mut scopes = Scopes::default();
    for (var, Life { path, last, starts_assigned }) in finder.lives {
        let innermost = path.len() - 1;
        let home = match starts_assigned {
            true => innermost,
            false => path.iter().rposition(|level| !level.in_loop).unwrap_or(0),
        };
        let first = path[home].stmt;
        scopes.entry(first).or_default().opened.push((var, !starts_assigned));
        scopes.entry(if home == innermost { last } else { first }).or_default().closed.push(var);
    }
    scopes
}

impl Finder {
    fn block(&mut self, block: &[Stmt], in_loop: bool) {
        for stmt in block {
            self.path.push(Level { block: block.as_ptr(), stmt, in_loop });
            let is_loop = matches!(stmt.kind, StmtKind::Loop { .. });
            let bound = self.bound.len();
            self.bound.extend(stmt.assigned().filter(|_| is_loop));
            stmt.walk_exprs(&mut |expr| {
                if let ExprKind::Var(var) = expr.kind {
                    self.mention(var, false);
                }
            });
            if let Some(var) = stmt.assigned() {
                self.mention(var, true);
            }
            stmt.blocks().for_each(|inner| self.block(inner, in_loop || is_loop));
            self.bound.truncate(bound);
            self.path.pop();
        }
    }

    fn mention(&mut self, var: VarId, assigns: bool) {
        if self.bound.contains(&var) {
            return;
        }
        let here = &self.path;
        let life = self.lives.entry(var).or_insert_with(|| Life {
            path: here.clone(),
            last: std::ptr::null(),
            starts_assigned: assigns,
        });
        let common = life.path.iter().zip(here).take_while(|(a, b)| a.block == b.block).count();
        life.starts_assigned &= common == life.path.len();
        life.path.truncate(common);
        life.last = here[common - 1].stmt;
    }
}
