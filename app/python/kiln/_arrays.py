"""Arrays that stay on a device between calls."""

from __future__ import annotations

import operator
from _thread import allocate_lock
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _link
from ._devices import current_device
from ._errors import DeviceError, UnsupportedError
from .types import as_dtype

Shape: TypeAlias = int | tuple[int, ...] | list[int]
Order: TypeAlias = Literal["C", "F"]


def address_of(array: NDArray[Any]) -> int:
    address: int = array.ctypes.data
    return address


def reach(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[int, int]:
    """How many bytes before its first element an array's lowest is, and after it its highest."""
    reaches = [(size - 1) * step for size, step in zip(shape, strides, strict=True)]
    return -sum(min(it, 0) for it in reaches), sum(max(it, 0) for it in reaches)


class Buffer:
    """Memory that the engine holds.

    `mirror` is host memory of the same size, which costs nothing until it is touched. NumPy's views
    of it do the arithmetic of slices, and strided copies pass through it.
    """

    def __init__(
        self, link: _link.Link, id: int, mirror: NDArray[Any], owner: object = None
    ) -> None:
        self.link, self.id, self.mirror, self.owner = link, id, mirror, owner
        link.may_queue = True
        self.base = address_of(mirror)
        self.lock = allocate_lock()
        #: Its CUDA device and its address there, once another library has it too.
        self.shared: tuple[int, int] | None = None

    def __del__(self) -> None:
        self.link.released.append(self.id)

    def copy(self, direction: str, part: NDArray[Any], host: NDArray[Any]) -> None:
        """Reads or writes the span of `part`, a view of the mirror. `host` is laid out as it is."""
        if part.size:
            before, after = reach(part.shape, part.strides)
            offset, size = address_of(part) - before - self.base, before + after + part.itemsize
            place = {"buffer": self.id, "offset": offset, "bytes": size}
            self.link.request(direction, {**place, "address": address_of(host) - before})


def _is_laid_out_like(first: NDArray[Any], second: NDArray[Any]) -> bool:
    orders = [(it.flags.c_contiguous, it.flags.f_contiguous) for it in (first, second)]
    is_alike = (first.shape, first.dtype, orders[0]) == (second.shape, second.dtype, orders[1])
    return is_alike and any(orders[0])


def is_array(value: object) -> bool:
    """Whether it is an array of NumPy's, of Kiln's, or of a library that shares its memory."""
    kind = type(value)
    return hasattr(kind, "__dlpack__") or hasattr(kind, "__cuda_array_interface__")


class DeviceArray:
    """An array on a device. Slices are views of it. Its copies wait, whatever their `stream`."""

    def __init__(self, view: NDArray[Any], buffer: Buffer | None) -> None:
        """With no `buffer`, `view` is the array itself, which `cpu` shares with NumPy."""
        self._view, self._buffer = view, buffer
        #: The layout, the buffer's id and the address of its mirror.
        self.operand = (view, buffer.id, buffer.base) if buffer else (view, None, 0)
        #: The extension reads this. Other libraries' arrays may overlap, which it would not see.
        self.plain_operand = None if buffer and buffer.owner is not None else self.operand
        self.shape: tuple[int, ...] = view.shape
        self.strides: tuple[int, ...] = view.strides
        self.dtype: np.dtype[Any] = view.dtype
        self.ndim, self.size, self.nbytes = view.ndim, view.size, view.nbytes
        self.alloc_size = view.nbytes
        self.flags = {
            "C_CONTIGUOUS": view.flags.c_contiguous,
            "F_CONTIGUOUS": self.is_f_contiguous(),
        }

    def operand_on(self, link: _link.Link) -> tuple[NDArray[Any], int | None, int]:
        if self._buffer and self._buffer.link is not link:
            # The owner knows why it cannot be reached.
            self._buffer.link.request("device", {})
            raise DeviceError("this device array was made inside a `cpu.` function; copy it")
        return self.operand

    def __repr__(self) -> str:
        return f"<DeviceArray {self.dtype} {self.shape}>"

    def __len__(self) -> int:
        return len(self._view)

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.copy_to_host(),)

    def _part(self, index: Any) -> DeviceArray:
        parts: list[Any] = []
        for part in index if isinstance(index, tuple) else (index,):
            if part is None or part is ... or isinstance(part, slice):
                parts.append(part)
            elif isinstance(part, bool) or np.ndim(part) > 0:
                raise UnsupportedError(
                    "a device array takes integers and slices as indices, not lists or masks; "
                    "call `copy_to_host()` first"
                )
            else:
                parts.append(operator.index(part))
        # With `...`, NumPy gives a view even of one element.
        return DeviceArray(self._view[(*parts, *([] if ... in parts else [...]))], self._buffer)

    def __getitem__(self, index: Any) -> Any:
        part = self._part(index)
        return part if part.ndim else part.copy_to_host()[()]

    def __setitem__(self, index: Any, value: ArrayLike) -> None:
        self._part(index)._assign(value)

    def _assign(self, value: ArrayLike) -> None:
        view, buffer = self._view, self._buffer
        if not view.flags.writeable:
            raise ValueError("this device array is read-only; copy it with `to_device`")
        if isinstance(value, DeviceArray):
            if self._copy_on_device(value):
                return
            value = np.asarray(value)
        if buffer is None:
            view[...] = value
        elif isinstance(value, np.ndarray) and _is_laid_out_like(view, value):
            buffer.copy("write", view, value)
        else:
            with buffer.lock:
                if not view.flags.forc:
                    buffer.copy("read", view, view)
                view[...] = value
                buffer.copy("write", view, view)

    def _copy_on_device(self, source: DeviceArray) -> bool:
        """Says whether the device could do it without the host."""
        own, other = self._buffer, source._buffer
        if not (own and other and own.link is other.link and self.size):
            return False
        offsets = address_of(self._view) - own.base, address_of(source._view) - other.base
        place = {
            "buffer": own.id,
            "offset": offsets[0],
            "address": offsets[1],
            "bytes": self.nbytes,
        }
        if _is_laid_out_like(self._view, source._view) and own.link.request(
            "copy", [other.id, place]
        ):
            # So that a wait knows of it.
            own.link.mark()
            return True
        return False

    def _require_like(self, other: NDArray[Any] | DeviceArray) -> None:
        if other.dtype != self.dtype:
            raise TypeError(f"incompatible dtype: {self.dtype} on the device, {other.dtype} given")
        if [it for it in other.shape if it != 1] != [it for it in self.shape if it != 1]:
            raise ValueError(f"incompatible shape: {self.shape} on the device, {other.shape} given")

    def copy_to_host(self, ary: NDArray[Any] | None = None, stream: object = 0) -> NDArray[Any]:
        """Copies into `ary`, or into a new array."""
        view, buffer = self._view, self._buffer
        target = np.empty_like(view) if ary is None else ary
        if not isinstance(target, np.ndarray) or not target.flags.writeable:
            raise ValueError("`copy_to_host` needs a NumPy array that it may write to, or nothing")
        self._require_like(target)
        if buffer is None:
            target[...] = view.reshape(target.shape)
        elif _is_laid_out_like(view, target):
            buffer.copy("read", view, target)
        else:
            with buffer.lock:
                buffer.copy("read", view, view)
                target[...] = view.reshape(target.shape)
        return target

    def copy_to_device(self, ary: ArrayLike, stream: object = 0) -> None:
        """Replaces the contents with those of an array of the same shape and dtype."""
        source = (
            ary if isinstance(ary, DeviceArray) and ary.shape == self.shape else np.asarray(ary)
        )
        self._require_like(source)
        self._assign(source.reshape(self.shape))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self._buffer is None and not copy:
            return np.asarray(self._view, dtype)
        if copy is False:
            raise ValueError("this array is not in host memory, so NumPy must copy it")
        return np.asarray(self.copy_to_host(), dtype)

    def _viewed(self, view: NDArray[Any], action: str) -> DeviceArray:
        if view.size and not np.may_share_memory(view, self._view):
            raise UnsupportedError(f"`{action}` would have to copy this array; use `to_device`")
        return DeviceArray(view, self._buffer)

    def reshape(self, *shape: Any, order: Order = "C") -> DeviceArray:
        return self._viewed(self._view.reshape(*shape, order=order), "reshape")

    def ravel(self, order: Order = "C", stream: object = 0) -> DeviceArray:
        return self._viewed(self._view.reshape(-1, order=order), "ravel")

    def squeeze(self, axis: Any = None, stream: object = 0) -> DeviceArray:
        return DeviceArray(self._view.squeeze(axis), self._buffer)

    def transpose(self, axes: Any = None) -> DeviceArray:
        return DeviceArray(self._view.transpose(axes), self._buffer)

    @property
    def T(self) -> DeviceArray:
        return self.transpose()

    def view(self, dtype: Any) -> DeviceArray:
        return DeviceArray(self._view.view(_plain(dtype)), self._buffer)

    def split(self, section: int, stream: object = 0) -> Iterator[DeviceArray]:
        return (self[start : start + section] for start in range(0, len(self), section))

    def bind(self, stream: object = 0) -> DeviceArray:
        return self

    def is_c_contiguous(self) -> bool:
        return self._view.flags.c_contiguous

    def is_f_contiguous(self) -> bool:
        return self._view.flags.f_contiguous

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        from ._interop import cuda_interface

        return cuda_interface(self._view, self._buffer)

    def __dlpack_device__(self) -> tuple[int, int]:
        from ._interop import dlpack_device

        return dlpack_device(self._buffer)

    def __dlpack__(self, **options: Any) -> Any:
        from ._interop import dlpack

        return dlpack(self, self._buffer, **options)


def _plain(dtype: Any) -> np.dtype[Any]:
    plain = as_dtype(dtype)
    if plain.hasobject:
        raise TypeError("a device array cannot hold Python objects; give it a numeric dtype")
    return plain.newbyteorder("=")


def _shares_with_numpy() -> bool:
    return _link.current().is_in_process and current_device().backend == "cpu"


def device_array(shape: Shape, dtype: Any = np.float64, order: Order = "C") -> DeviceArray:
    """A new array of zeros on the current device."""
    if _shares_with_numpy():
        return DeviceArray(np.zeros(shape, _plain(dtype), order), None)
    link, mirror = _link.current(), np.empty(shape, _plain(dtype), order)
    return DeviceArray(
        mirror, Buffer(link, link.request("allocate", {"bytes": mirror.nbytes}), mirror)
    )


def to_device(array: ArrayLike, *, copy: bool = False) -> DeviceArray:
    """Puts an array on the current device.

    Unless `copy`, `cpu` keeps the memory of a contiguous NumPy array, so leave that array alone.
    """
    if isinstance(array, DeviceArray) and not copy:
        return array
    source = np.asarray(array)
    flags, dtype = source.flags, _plain(source.dtype)
    if not copy and flags.forc and flags.behaved and dtype == source.dtype and _shares_with_numpy():
        return DeviceArray(source.view(), None)
    result = device_array(source.shape, dtype, "F" if flags.fnc else "C")
    result[...] = source
    return result
