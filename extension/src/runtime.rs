//! The engine's runtime, shared among Python's threads.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use kiln_engine::device::stop_launches_when;
use kiln_engine::run::driver;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use crate::client::{InProcess, is_interrupted, take_raised};
use crate::declared::{Declared, Example};
use crate::shortcut::Shortcut;

#[pyclass(frozen, module = "kiln._native")]
pub struct Runtime {
    inner: Mutex<driver::Runtime>,
    /// The thread that holds `inner`, or 0.
    serving: AtomicUsize,
    /// Set in the child of a fork that was made while `inner` was held, as it always will be.
    is_lost: AtomicBool,
    /// Answers the questions of calls that take a shortcut.
    pub answer: Py<PyAny>,
    began: Instant,
}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// Clears `serving` however the work ends.
struct Serving<'a>(&'a AtomicUsize);

impl Drop for Serving<'_> {
    fn drop(&mut self) {
        self.0.store(0, Relaxed);
    }
}

impl Runtime {
    /// Whether this thread would get the runtime if it waited.
    pub fn can_serve(&self) -> bool {
        !self.is_lost.load(Relaxed) && !self.is_serving_this_thread()
    }

    /// Lets other Python threads run meanwhile. The lock is taken only without the GIL, since its
    /// holder may need the GIL to ask a question.
    pub fn serve<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut driver::Runtime) -> T + Send,
    ) -> PyResult<T> {
        let result = py.detach(|| {
            let mut inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
            self.serving.store(this_thread(), Relaxed);
            let _serving = Serving(&self.serving);
            work(&mut inner)
        });
        take_raised().map(|()| result)
    }
}

#[pymethods]
impl Runtime {
    #[new]
    fn new(answer: Py<PyAny>) -> Runtime {
        stop_launches_when(is_interrupted);
        let (serving, is_lost) = Default::default();
        let inner = Mutex::new(driver::Runtime::from_environment());
        Runtime { inner, serving, is_lost, answer, began: Instant::now() }
    }

    fn request<'py>(
        &self,
        py: Python<'py>,
        message: &[u8],
        answer: Py<PyAny>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let client = &mut InProcess { answer: &answer };
        let reply = self.serve(py, |inner| inner.answer(message, client, self.began, &mut drop))?;
        Ok(PyBytes::new(py, reply.to_string().as_bytes()))
    }

    fn is_serving_this_thread(&self) -> bool {
        self.serving.load(Relaxed) == this_thread()
    }

    /// Says whether the runtime can still be used.
    fn after_fork(&self) -> bool {
        let is_free = self.inner.try_lock().map(|mut inner| inner.after_fork()).is_ok();
        self.is_lost.store(!is_free, Relaxed);
        is_free
    }

    /// See [`Shortcut`].
    #[expect(clippy::too_many_arguments, reason = "they are the fields of the result")]
    fn shortcut(
        runtime: Py<Runtime>,
        kernel: usize,
        parameters: usize,
        items: Vec<(Py<PyDict>, Py<PyString>, Py<PyAny>)>,
        attributes: Vec<(Py<PyAny>, Py<PyString>, Py<PyAny>)>,
        absent: Py<PyAny>,
        captured: Vec<Py<PyAny>>,
        declared: Option<Vec<Example<'_>>>,
    ) -> Shortcut {
        let declared = declared.iter().flatten().map(Declared::like).collect();
        Shortcut { runtime, kernel, parameters, items, attributes, absent, captured, declared }
    }
}
