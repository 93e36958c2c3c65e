//! Repeats what a signature made of one call, for calls with the same types.
//!
//! The package chooses among a kernel's signatures. Its choice depends only on the arguments'
//! types, so it holds for as long as they do.

use kiln_engine::ir::{DType, Literal, Ty};
use kiln_engine::lang::Number;
use kiln_engine::run::driver::Value;
use numpy::PyArrayDescr;
use pyo3::prelude::*;

use crate::values::{element, value};

/// An argument, and the dtype that it was converted to if it is a number.
pub type Example<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyArrayDescr>>);

pub enum Declared {
    Array {
        dtype: DType,
        is_complex: bool,
        rank: usize,
    },
    Number {
        given: Ty,
        declared: DType,
    },
    /// Only the package can pass it.
    Other,
}

impl Declared {
    pub fn like((given, dtype): &Example<'_>) -> Declared {
        match (value(given), dtype.as_ref().and_then(element)) {
            (Some(Value::Array(it)), _) => {
                Declared::Array { dtype: it.dtype, is_complex: it.is_complex, rank: it.shape.len() }
            }
            (Some(Value::Number(it)), Some((declared, false))) => {
                Declared::Number { given: it.value.ty(), declared }
            }
            _ => Declared::Other,
        }
    }

    pub fn convert(&self, value: Value) -> Option<Value> {
        match (self, &value) {
            (&Declared::Array { dtype, is_complex, rank }, Value::Array(it)) => {
                ((it.dtype, it.is_complex, it.shape.len()) == (dtype, is_complex, rank))
                    .then_some(value)
            }
            (&Declared::Number { given, declared }, Value::Number(it))
                if it.value.ty() == given =>
            {
                Some(Value::Number(Number { value: cast(it.value, declared)?, weak: false }))
            }
            _ => None,
        }
    }
}

/// Nothing where NumPy would truncate, wrap or warn.
fn cast(value: Literal, dtype: DType) -> Option<Literal> {
    let cast = value.cast(dtype.widened());
    let bits = 8 * dtype.size() as u32;
    let is_plain = match (dtype, value.as_int()) {
        _ if value.ty().dtype() == dtype => true,
        (DType::F32 | DType::F64, Some(int)) => int.unsigned_abs() < 1 << f64::MANTISSA_DIGITS,
        (DType::F32 | DType::F64, None) => cast.as_f64().is_finite(),
        (DType::I8 | DType::I16 | DType::I32 | DType::I64, Some(int)) => {
            matches!(int >> (bits - 1), -1 | 0)
        }
        (DType::U8 | DType::U16 | DType::U32 | DType::U64, Some(int)) => int >> bits == 0,
        _ => false,
    };
    is_plain.then_some(cast)
}
