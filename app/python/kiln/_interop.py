"""Other libraries' arrays: DLPack and `__cuda_array_interface__`, in both directions."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _link
from ._arrays import Buffer, DeviceArray, address_of, reach, to_device
from ._devices import current_device
from ._errors import UnsupportedError

# DLPack's numbers for kinds of memory.
_CPU, _CUDA = 1, 2
_LEGACY_STREAM = 1


class _TensorHead(ctypes.Structure):
    """How DLPack's `DLTensor` starts."""

    _fields_ = (("data", ctypes.c_void_p), ("kind", ctypes.c_int32), ("ordinal", ctypes.c_int32))


def _head_of(capsule: object) -> _TensorHead:
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer_in = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    return _TensorHead.from_address(pointer_in(capsule, b"dltensor"))


class Described:
    """Memory that NumPy can view, which keeps `owner` alive for as long as any view."""

    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__, self._owner = interface, owner


def as_array(value: Any) -> NDArray[Any] | DeviceArray | None:
    """`value` as an array that shares its memory. A list is the one thing that is copied."""
    if isinstance(value, DeviceArray):
        return value
    if isinstance(value, np.ndarray | list):
        return np.asarray(value)
    if interface := getattr(value, "__cuda_array_interface__", None):
        if "stream" not in interface and hasattr(value, "__dlpack__"):
            # PyTorch names no stream there, but this has Kiln's wait for its current one.
            value.__dlpack__(stream=_LEGACY_STREAM)
        return from_cuda_array_interface(interface, value)
    if hasattr(value, "__dlpack__"):
        return _viewed(value) if value.__dlpack_device__()[0] != _CUDA else _adopt(value)
    if hasattr(value, "__array_interface__"):
        return np.asarray(value)
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        pass
    if not hasattr(value, "__array__") and not isinstance(value, range):
        return None
    # It may be a copy, to which a kernel's writes would be lost.
    array: NDArray[Any] = np.asarray(value).view()
    array.flags.writeable = False
    return array


def _viewed(tensor: Any) -> NDArray[Any]:
    # PyTorch exports such a tensor without its sign.
    if getattr(tensor, "is_neg", bool)():
        raise TypeError("this tensor is negated lazily; pass its `.resolve_neg()`")
    try:
        return np.from_dlpack(tensor)
    except RuntimeError as error:
        kind = f"{type(tensor).__name__} of {getattr(tensor, 'dtype', 'an unknown dtype')}"
        raise TypeError(
            f"Kiln cannot use this {kind} ({error}); give it one of NumPy's dtypes, in the memory "
            "of the host or of CUDA"
        ) from None


def from_dlpack(tensor: Any) -> DeviceArray:
    """Another library's array as a device array, in the same memory where the device allows."""
    array = as_array(tensor) if hasattr(tensor, "__dlpack__") else None
    if array is None:
        raise TypeError(f"a {type(tensor).__name__} has no `__dlpack__`; use `to_device`")
    return to_device(array)


def _adopt(tensor: Any) -> DeviceArray:
    """A CUDA tensor that offers only DLPack. NumPy reads its layout, taking it for host memory."""
    capsule = tensor.__dlpack__(stream=_LEGACY_STREAM)
    _head_of(capsule).kind = _CPU
    holder = type("Capsule", (), {"__dlpack__": lambda *_, **__: capsule})
    layout = _viewed(holder())
    interface = {**layout.__array_interface__, "data": (address_of(layout), False)}
    # In a function, so that nothing which prints variables reads the GPU's addresses.
    return from_cuda_array_interface(interface, lambda: layout)


def from_cuda_array_interface(
    desc: dict[str, Any], owner: Any = None, sync: bool = True
) -> DeviceArray:
    """A device array in another library's CUDA memory, which `owner` keeps alive."""
    link = _link.current()
    if not link.is_in_process:
        raise UnsupportedError(
            "another library's CUDA memory cannot reach Kiln's worker process; install Kiln's "
            "wheel and run the script with `python`, or pass a copy on the host"
        )
    if desc.get("mask") is not None:
        raise UnsupportedError("Kiln does not support a masked CUDA array; pass its data")
    (address, is_read_only), dtype = desc["data"], np.dtype(desc["typestr"])
    shape, strides = desc["shape"], desc.get("strides")
    if 0 in shape:
        return DeviceArray(np.empty(shape, dtype), None)
    strides = strides or np.empty(shape, dtype).strides
    before, after = reach(shape, strides)
    mirror = np.empty(before + after + dtype.itemsize, np.uint8)
    view: NDArray[Any] = np.ndarray(shape, dtype, mirror, before, strides)
    view.flags.writeable = not is_read_only
    stream = desc.get("stream") if sync else None
    place = {"address": address - before, "bytes": mirror.nbytes}
    # Kiln's own queue is the legacy default stream, which keeps its order without a wait.
    id = link.request("adopt", {**place, "stream": None if stream == _LEGACY_STREAM else stream})
    buffer = Buffer(link, id, mirror, [owner])
    buffer.shared = _ordinal(), address - before
    return DeviceArray(view, buffer)


def join_overlapping(arrays: dict[int, NDArray[Any] | DeviceArray]) -> None:
    """Makes arrays that overlap in shared CUDA memory into views of one buffer."""
    spans = sorted(
        (buffer.shared[1], buffer.shared[1] + buffer.mirror.nbytes, at, array)
        for at, array in arrays.items()
        if isinstance(array, DeviceArray) and (buffer := array._buffer) and buffer.shared
    )
    while spans:
        start, end, *_ = spans[0]
        group = []
        while spans and spans[0][0] < end:
            end = max(end, spans[0][1])
            group.append(spans.pop(0))
        if len({id(array._buffer) for *_, array in group}) > 1:
            bytes_of_all = {"data": (start, False), "shape": (end - start,), "typestr": "u1"}
            whole = from_cuda_array_interface(bytes_of_all, group)
            for own_start, _, at, array in group:
                view, _, base = array.operand
                offset = own_start - start + address_of(view) - base
                moved = np.ndarray(view.shape, view.dtype, whole.operand[0], offset, view.strides)
                moved.flags.writeable = view.flags.writeable
                arrays[at] = DeviceArray(moved, whole._buffer)


def _ordinal() -> int:
    return int(current_device().id.partition(":")[2])


def _is_on_cuda(buffer: Buffer | None) -> bool:
    if buffer is None or not buffer.link.is_in_process:
        return False
    return buffer.shared is not None or current_device().backend == "cuda"


def _cuda_address(view: NDArray[Any], buffer: Buffer) -> int:
    if buffer.shared is None:
        buffer.shared = _ordinal(), buffer.link.request("export", {"buffer": buffer.id})
    return buffer.shared[1] + address_of(view) - buffer.base if view.size else 0


def cuda_interface(view: NDArray[Any], buffer: Buffer | None) -> dict[str, Any]:
    if buffer is None or not _is_on_cuda(buffer):
        raise AttributeError(
            "only an array on a `cuda` device in this process has `__cuda_array_interface__`; "
            "use `copy_to_host()`"
        )
    data = (_cuda_address(view, buffer), not view.flags.writeable)
    # Exporting waits, and so does every later launch on this memory, so no stream has work on it.
    return {**view.__array_interface__, "data": data, "version": 3, "stream": None}


def dlpack_device(buffer: Buffer | None) -> tuple[int, int]:
    if buffer is None or not _is_on_cuda(buffer):
        return _CPU, 0
    return _CUDA, buffer.shared[0] if buffer.shared else _ordinal()


def dlpack(array: DeviceArray, buffer: Buffer | None, **options: Any) -> Any:
    """Shares memory on `cpu` and `cuda`. From any other device it gives a copy on the host."""
    view, kind = array.operand[0], dlpack_device(buffer)
    if options.get("dl_device") not in (None, kind, (_CPU, 0)):
        raise BufferError("this array is on another device; move it once it has been imported")
    # PyTorch ends the process when it meets a negative stride.
    if any(step < 0 for step in view.strides):
        if options.get("copy") is False:
            raise BufferError("a reversed array is exported only as a copy; allow one")
        return to_device(array, copy=True).__dlpack__(**options)
    if buffer is None:
        return view.__dlpack__(**options)
    if kind[0] == _CPU or options.get("dl_device") == (_CPU, 0):
        if options.get("copy") is False:
            raise BufferError("this array's memory cannot be shared; allow a copy")
        return array.copy_to_host().__dlpack__(**{**options, "stream": None})
    if options.get("copy"):
        return to_device(array, copy=True).__dlpack__()
    capsule = np.asarray(Described(view.__array_interface__, array)).__dlpack__()
    head = _head_of(capsule)
    head.data, (head.kind, head.ordinal) = _cuda_address(view, buffer), kind
    return capsule
