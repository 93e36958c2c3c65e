//! Calls a kernel that has been called before, with no Python code and no JSON on the way.

use kiln_engine::ir::Geometry;
use kiln_engine::run::driver::Invocation;
use pyo3::gc::{PyTraverseError, PyVisit};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::client::InProcess;
use crate::declared::Declared;
use crate::runtime::Runtime;
use crate::values::value;

pyo3::import_exception!(kiln._errors, ShortcutFailure);

type Sizes = (u64, u64, u64);

/// Whatever is unusual about a call, it gives `NotImplemented`, and the package deals with it.
#[pyclass(frozen, module = "kiln._native")]
pub struct Shortcut {
    pub runtime: Py<Runtime>,
    pub kernel: usize,
    pub parameters: usize,
    /// The globals that the kernel was gathered from, and what each was.
    pub items: Vec<(Py<PyDict>, Py<PyString>, Py<PyAny>)>,
    /// Likewise for closure cells and other objects' attributes.
    pub attributes: Vec<(Py<PyAny>, Py<PyString>, Py<PyAny>)>,
    /// Stands for one that did not exist.
    pub absent: Py<PyAny>,
    /// The arrays that follow a call's own arguments.
    pub captured: Vec<Py<PyAny>>,
    /// For each parameter, if the kernel has signatures.
    pub declared: Vec<Declared>,
}

impl Shortcut {
    fn is_unchanged(&self, py: Python<'_>) -> bool {
        let is_still = |now: Option<Bound<'_, PyAny>>, then: &Py<PyAny>| match now {
            Some(now) => now.is(then),
            None => then.is(&self.absent),
        };
        self.items.iter().all(|(holder, name, then)| {
            is_still(holder.bind(py).get_item(name).ok().flatten(), then)
        }) && self
            .attributes
            .iter()
            .all(|(holder, name, then)| is_still(holder.bind(py).getattr(name).ok(), then))
    }

    fn invocation(
        &self,
        grid: Option<(Sizes, Sizes, u32)>,
        args: &Bound<'_, PyTuple>,
    ) -> Option<Invocation> {
        let py = args.py();
        if args.len() != self.parameters
            || !self.runtime.get().can_serve()
            || !self.is_unchanged(py)
        {
            return None;
        }
        let sizes = <[u64; 3]>::from;
        let geometry =
            grid.map(|(threads, blocks, _)| Geometry::new(&sizes(threads), &sizes(blocks)));
        let mut values = Vec::with_capacity(self.parameters + self.captured.len());
        for given in args.iter_borrowed().chain(self.captured.iter().map(|it| it.bind_borrowed(py)))
        {
            let (value, declared) = (value(&given)?, self.declared.get(values.len()));
            values.push(match declared {
                Some(declared) => declared.convert(value)?,
                None => value,
            });
        }
        let shared_bytes = grid.map_or(0, |grid| grid.2);
        Some(Invocation {
            kernel: self.kernel,
            geometry: geometry.transpose().ok()?,
            shared_bytes,
            values,
        })
    }
}

#[pymethods]
impl Shortcut {
    /// Gives the argument that the kernel returns, or a tuple of several.
    fn __call__(
        &self,
        grid: Option<(Sizes, Sizes, u32)>,
        args: &Bound<'_, PyTuple>,
    ) -> PyResult<Py<PyAny>> {
        let (py, runtime) = (args.py(), self.runtime.get());
        let Some(invocation) = self.invocation(grid, args) else { return Ok(py.NotImplemented()) };
        let client = &mut InProcess { answer: &runtime.answer };
        let returned = runtime
            .serve(py, |inner| inner.call(&invocation, client).map(<[usize]>::to_vec))?
            .map_err(|error| ShortcutFailure::new_err(serde_json::json!(error).to_string()))?;
        let given = |&at: &usize| match at.checked_sub(self.parameters) {
            Some(at) => Ok(self.captured[at].clone_ref(py)),
            None => args.get_item(at).map(Bound::unbind),
        };
        match &returned[..] {
            [] => Ok(py.None()),
            [only] => given(only),
            several => {
                let items = several.iter().map(given).collect::<PyResult<Vec<_>>>()?;
                Ok(PyTuple::new(py, items)?.into_any().unbind())
            }
        }
    }

    /// A kernel's globals usually hold the kernel, so the collector must see through this.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        let items = self.items.iter().flat_map(|(holder, _, then)| [holder.as_any(), then]);
        let attributes = self.attributes.iter().flat_map(|(holder, _, then)| [holder, then]);
        items.chain(attributes).chain(&self.captured).try_for_each(|it| visit.call(it))
    }
}
