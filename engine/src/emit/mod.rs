//! Prints a module as OpenCL C, CUDA C or WGSL.
//!
//! Each kernel's parameters follow its [`Interface`](crate::ir::analysis::Interface).
//!
//! - OpenCL C and CUDA C take a pointer for each buffer, then each scalar by value.
//! - WGSL has each buffer in group 0, bound at its array's id. It is `read_write` if any kernel of
//!   the module writes it, and otherwise `read`. A kernel's scalars, if it has any, are one uniform
//!   structure at group 1, binding 0.

mod c;
mod declarations;
mod dialect;
mod expr;
mod names;
mod printer;
mod stmt;
mod wgsl;

use serde::{Deserialize, Serialize};

use self::dialect::Dialect;
use crate::diagnostic::Lines;
use crate::ir::{Expr, Language, Module};

/// Generated source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub language: Language,
    pub text: String,
    /// For each line of `text`, the script's line that it comes from, counted from 1.
    pub script_lines: Vec<Option<u32>>,
    /// The name of each of the module's kernels in `text`.
    pub entry_points: Vec<String>,
}

fn dialect(language: Language, int64: bool) -> &'static dyn Dialect {
    match language {
        Language::OpenCl => &c::C::OpenCl,
        Language::Cuda => &c::C::Cuda,
        Language::Wgsl if int64 => &wgsl::Wgsl { int64: true },
        Language::Wgsl => &wgsl::Wgsl { int64: false },
    }
}

/// The library function that must stand in for an expression which the language cannot write, or
/// with no language, which `cpu` cannot run.
pub fn lacks(language: Option<Language>, expr: &Expr) -> Option<&'static str> {
    let Some(language) = language else { return dialect::lacked_by_lanes(expr) };
    dialect::lacked_by_all(expr).or_else(|| dialect(language, true).lacks(expr))
}

/// Prints a module that has been prepared for the language, on a device that may lack `int64`.
/// `lines` are the script's.
pub fn print(module: &Module, language: Language, int64: bool, lines: &Lines) -> Source {
    printer::Printer::new(module, language, dialect(language, int64), lines).module()
}
