"""A call's arguments, as the engine takes them."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _interop
from ._arrays import DeviceArray, address_of
from ._link import Link

#: The engine's name for each dtype, or for the parts of a complex one.
ELEMENTS = {
    np.dtype(code): name
    for code, name in zip(
        "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 c8 c16".split(),
        "Bool I8 U8 I16 U16 I32 U32 I64 U64 F32 F64 F32 F64".split(),
        strict=True,
    )
}


def number(value: Any) -> list[Any]:
    """A real number's type, its bits, and whether it is weak, as Python's own are."""
    is_weak = not isinstance(value, np.generic)
    if isinstance(value, bool | np.bool_):
        return ["Bool", int(value), is_weak]
    if isinstance(value, np.float32):
        return ["F32", int(value.view(np.uint32)), False]
    if isinstance(value, float):
        return ["F64", struct.unpack("Q", struct.pack("d", value))[0], is_weak]
    if is_weak:
        return ["I64" if value < 2**63 else "U64", value % 2**64, value < 2**63]
    return [ELEMENTS[value.dtype] if value.itemsize >= 4 else "I32", int(value) % 2**64, False]


def scalar(name: str, value: Any) -> dict[str, Any] | None:
    """The engine's form of a number or a tuple of them."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.generic) and value.dtype not in ELEMENTS:
        raise TypeError(f"`{name}` is a {value.dtype}, which Kiln does not support; convert it")
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise OverflowError(f"`{name}` is {value}, which does not fit in 64 bits; pass a float")
    if isinstance(value, complex | np.complexfloating):
        return {"complex": [number(value.real), number(value.imag)]}
    if isinstance(value, int | float | np.generic):
        return {"number": number(value)}
    if isinstance(value, tuple):
        items = [scalar(name, item) for item in value]
        if None in items:
            raise TypeError(f"`{name}` is a tuple of more than numbers; pass each array by itself")
        return {"tuple": items}
    return None


def describe(array: NDArray[Any], buffer: int | None = None, base: int = 0) -> dict[str, Any]:
    """The engine's form of an array. For a device array, `base` is the address of its mirror."""
    return {
        "buffer": buffer,
        "address": address_of(array) - base if array.size else 0,
        "dtype": ELEMENTS[array.dtype],
        "is_complex": array.dtype.kind == "c",
        "shape": array.shape,
        "strides": array.strides,
        "is_writable": array.flags.writeable,
    }


def _as_array(name: str, value: Any) -> NDArray[Any] | DeviceArray:
    if hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"`{name}` is a masked array; pass its `.data` or `.filled()`")
    array = _interop.as_array(value)
    if array is None:
        raise TypeError(
            f"`{name}` is a {type(value).__name__}; a kernel takes arrays, lists, numbers and "
            "tuples of numbers"
        )
    if array.dtype.newbyteorder("=") not in ELEMENTS:
        raise TypeError(
            f"`{name}` has the dtype {array.dtype}, which Kiln does not support; use bool, an "
            "integer, float32, float64 or a complex type"
        )
    return array


def may_share(first: NDArray[Any], second: NDArray[Any]) -> bool:
    try:
        return np.shares_memory(first, second, max_work=1000)  # type: ignore[arg-type]
    except RuntimeError:  # It was too hard to tell.
        return True


def _is_usable(array: NDArray[Any]) -> bool:
    steps = (step for step, size in zip(array.strides, array.shape, strict=True) if size > 1)
    is_in_step = all(step % array.itemsize == 0 for step in steps)
    return array.flags.aligned and array.dtype.isnative and is_in_step


class Arguments:
    """Holds every array that the engine has been given the address of."""

    def __init__(self, names: Sequence[str], given: Sequence[Any]) -> None:
        self.names, self.given = [name.removeprefix("_kiln_") for name in names], given
        self.scalars = list(map(scalar, self.names, given))
        converted: dict[int, NDArray[Any] | DeviceArray] = {}
        #: By position, as the user sees them.
        self.arrays: dict[int, NDArray[Any] | DeviceArray] = {}
        for at, value in enumerate(given):
            if self.scalars[at] is None:
                if id(value) not in converted:
                    converted[id(value)] = _as_array(self.names[at], value)
                self.arrays[at] = converted[id(value)]
        _interop.join_overlapping(self.arrays)
        for at, array in list(self.arrays.items()):
            if array.ndim == 0:
                self.scalars[at] = scalar(self.names[at], self.arrays.pop(at)[()])
        #: Copies that stand in for arrays which have gaps or an odd layout, by their `id`.
        self._packed: dict[int, NDArray[Any]] = {}

    def encode(self, link: Link) -> list[dict[str, Any]]:
        return [it or {"array": self._array(at, link)} for at, it in enumerate(self.scalars)]

    def _array(self, at: int, link: Link) -> dict[str, Any]:
        array, buffer, base = self.arrays[at], None, 0
        if isinstance(array, DeviceArray):
            array, buffer, base = array.operand_on(link)
        elif not (array.flags.forc and _is_usable(array)):
            array = self._pack(at, array)
        return describe(array, buffer, base)

    def _pack(self, at: int, array: NDArray[Any]) -> NDArray[Any]:
        """A dense copy, unless that would hide an overlap."""
        others = (
            it.operand[0] if isinstance(it, DeviceArray) else it for it in self.arrays.values()
        )
        if 0 in array.strides or any(it is not array and may_share(it, array) for it in others):
            if _is_usable(array):
                return array
            if array.flags.writeable and array.size and 0 not in array.strides:
                raise ValueError(
                    f"`{self.names[at]}` overlaps another argument, and is unaligned or "
                    "byte-swapped; pass a copy"
                )
        if id(array) not in self._packed:
            copy = self._packed[id(array)] = array.astype(array.dtype.newbyteorder("="), order="C")
            copy.flags.writeable = array.flags.writeable
        return self._packed[id(array)]

    def write_back(self, written: Sequence[bool]) -> None:
        for at, array in self.arrays.items():
            if written[at] and isinstance(array, np.ndarray) and array.flags.writeable:
                if id(array) in self._packed:
                    array[...] = self._packed[id(array)]
                if isinstance(self.given[at], list):
                    _refill(self.given[at], array.tolist())


def _refill(target: list[Any], values: list[Any]) -> None:
    """Keeps the rows of a list of lists, which the caller may also hold."""
    for at, value in enumerate(values):
        if isinstance(target[at], list):
            _refill(target[at], value)
        elif isinstance(target[at], np.ndarray):
            target[at][...] = value
        else:
            target[at] = value
