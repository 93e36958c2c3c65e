//! Functions that a kernel can call by name, and that are themselves kernel language. They are
//! lowered like a script's own helpers, and whatever they do is put down to the line that calls them.

use std::sync::LazyLock;

use super::Script;
use super::value::{Closure, Value};

const SOURCE: &str = concat!(
    include_str!("library/builtin/complex.py"),
    include_str!("library/builtin/cuda.py"),
    include_str!("library/builtin/floats.py"),
    include_str!("library/builtin/random.py"),
    include_str!("library/builtin/warp.py"),
);

static FUNCTIONS: LazyLock<Script> =
    LazyLock::new(|| Script::parse(SOURCE).expect("the library has no syntax error"));

pub fn function(name: &str) -> Option<Closure<'static>> {
    let def = FUNCTIONS.binding(name, usize::MAX)?.1.as_function_def_stmt()?;
    Some(Closure { def, parent: None, is_builtin: true })
}

/// A function that Kiln's own tables name.
pub fn value<'a>(name: &str) -> Value<'a> {
    Value::Function(function(name).expect("the library has each function that a table names"))
}
