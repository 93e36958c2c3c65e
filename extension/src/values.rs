//! The common kinds of argument, read straight from Python's objects.

use std::ffi::c_int;

use kiln_engine::ir::{DType, Literal};
use kiln_engine::lang::Number;
use kiln_engine::run::driver::{ArrayRef, Value};
use numpy::npyffi::PyArrayObject_fields;
use numpy::npyffi::flags::{NPY_ARRAY_ALIGNED, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt, PyType};

/// Nothing, for an argument that the package must convert, copy or refuse.
pub fn value(given: &Bound<'_, PyAny>) -> Option<Value> {
    let number = |value, weak| Some(Value::Number(Number { value, weak }));
    if let Ok(array) = given.cast_exact::<PyUntypedArray>() {
        return describe(array).filter(|_| array.is_contiguous()).map(Value::Array);
    }
    if let Ok(float) = given.cast_exact::<PyFloat>() {
        return number(Literal::F64(float.value()), true);
    }
    if given.is_exact_instance_of::<PyInt>() {
        return number(Literal::I64(given.extract().ok()?), true);
    }
    if let Ok(flag) = given.cast_exact::<PyBool>() {
        return number(Literal::Bool(flag.is_true()), true);
    }
    let (py, kind) = (given.py(), given.get_type());
    static TYPES: [PyOnceLock<Py<PyType>>; 5] = [const { PyOnceLock::new() }; 5];
    let is =
        |at: usize, module, name| TYPES[at].import(py, module, name).is_ok_and(|it| it.is(&kind));
    if is(0, "kiln", "DeviceArray") {
        let (view, buffer, base): (Bound<'_, PyUntypedArray>, _, u64) =
            given.getattr(intern!(py, "plain_operand")).ok()?.extract().ok()?;
        let array = describe(&view)?;
        Some(Value::Array(ArrayRef { buffer, address: array.address.checked_sub(base)?, ..array }))
    } else if is(1, "numpy", "float32") {
        number(Literal::F32(given.extract().ok()?), false)
    } else if is(2, "numpy", "float64") {
        number(Literal::F64(given.extract().ok()?), false)
    } else if is(3, "numpy", "int32") {
        number(Literal::I32(given.extract().ok()?), false)
    } else if is(4, "numpy", "int64") {
        number(Literal::I64(given.extract().ok()?), false)
    } else {
        None
    }
}

/// The type of an element or of its parts, and whether it is complex.
pub fn element(descriptor: &Bound<'_, PyArrayDescr>) -> Option<(DType, bool)> {
    let dtype = match (descriptor.kind(), descriptor.itemsize()) {
        (b'b', 1) => DType::Bool,
        (b'i', 1) => DType::I8,
        (b'u', 1) => DType::U8,
        (b'i', 2) => DType::I16,
        (b'u', 2) => DType::U16,
        (b'i', 4) => DType::I32,
        (b'u', 4) => DType::U32,
        (b'i', 8) => DType::I64,
        (b'u', 8) => DType::U64,
        (b'f', 4) | (b'c', 8) => DType::F32,
        (b'f', 8) | (b'c', 16) => DType::F64,
        _ => return None,
    };
    Some((dtype, descriptor.kind() == b'c'))
}

fn describe(array: &Bound<'_, PyUntypedArray>) -> Option<ArrayRef> {
    let descriptor = array.dtype();
    let (dtype, is_complex) = element(&descriptor)?;
    // SAFETY: It points to an array, which `array` keeps alive.
    let PyArrayObject_fields { data, flags, .. } = unsafe { &(*array.as_array_ptr()).fields };
    let has = |flag: c_int| flags & flag != 0;
    let is_plain = has(NPY_ARRAY_ALIGNED) && descriptor.is_native_byteorder() != Some(false);
    (is_plain && array.ndim() > 0).then(|| ArrayRef {
        buffer: None,
        address: data.expose_provenance() as u64,
        dtype,
        is_complex,
        shape: array.shape().iter().map(|&length| length as u64).collect(),
        strides: array.strides().iter().map(|&stride| stride as i64).collect(),
        is_writable: has(NPY_ARRAY_WRITEABLE),
    })
}
