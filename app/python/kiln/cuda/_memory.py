"""Numba's ways to make arrays.

Pinned, mapped and managed arrays are plain NumPy arrays, which a kernel reads and updates in place.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arrays, _interop
from .._arrays import DeviceArray, Order, Shape
from .._errors import UnsupportedError
from ..types import as_dtype


def _order_of(array: Any) -> Order:
    flags = getattr(array, "flags", None)
    return "F" if flags and flags["F_CONTIGUOUS"] and not flags["C_CONTIGUOUS"] else "C"


def _refuse_strides(strides: object) -> None:
    if strides is not None:
        raise UnsupportedError("Kiln does not support `strides=`; give `order=`, or take a slice")


def to_device(
    obj: ArrayLike, stream: object = 0, copy: bool = True, to: DeviceArray | None = None
) -> DeviceArray:
    """A copy on the device. Unless `copy`, only its shape and dtype are taken."""
    if to is not None:
        if copy:
            to.copy_to_device(obj)
        return to
    if is_cuda_array(obj):
        return as_cuda_array(obj)
    source = np.atleast_1d(obj)
    return _arrays.to_device(source, copy=True) if copy else device_array_like(source)


def device_array(
    shape: Shape,
    dtype: Any = np.float64,
    strides: None = None,
    order: Order = "C",
    stream: object = 0,
) -> DeviceArray:
    _refuse_strides(strides)
    return _arrays.device_array(shape, dtype, order)


def device_array_like(ary: Any, stream: object = 0) -> DeviceArray:
    # Another library's dtypes are not NumPy's.
    like: Any = _interop.as_array(ary) if _arrays.is_array(ary) else ary
    return _arrays.device_array(like.shape, like.dtype, _order_of(like))


def pinned_array(
    shape: Shape, dtype: Any = np.float64, strides: None = None, order: Order = "C", **placing: Any
) -> NDArray[Any]:
    """`placing` takes Numba's `stream`, `portable`, `wc` and `attach_global`."""
    _refuse_strides(strides)
    return np.zeros(shape, as_dtype(dtype), order)


def pinned_array_like(ary: Any, **placing: Any) -> NDArray[Any]:
    return pinned_array(ary.shape, ary.dtype, order=_order_of(ary))


mapped_array = managed_array = pinned_array
mapped_array_like = pinned_array_like


@contextmanager
def pinned(*arrays: NDArray[Any]) -> Iterator[None]:
    yield


@contextmanager
def mapped(*arrays: NDArray[Any], stream: object = 0) -> Iterator[Any]:
    shared = [DeviceArray(array.view(), None) for array in arrays]
    yield shared[0] if len(shared) == 1 else shared


def is_cuda_array(obj: object) -> bool:
    return isinstance(obj, DeviceArray) or hasattr(obj, "__cuda_array_interface__")


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceArray:
    """Another library's array on the GPU, as a device array in the same memory."""
    if isinstance(obj, DeviceArray):
        return obj
    if not is_cuda_array(obj):
        raise TypeError(f"a {type(obj).__name__} is not a CUDA array; use `cuda.to_device`")
    return _interop.from_cuda_array_interface(obj.__cuda_array_interface__, obj, sync)
