"""Numba's CUDA interface, on any of Kiln's devices."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .. import types as _types
from .._devices import synchronize
from .._interop import from_cuda_array_interface
from .._literals import KernelName, UnsupportedName
from ._context import (
    close,
    current_context,
    defer_cleanup,
    detect,
    get_current_device,
    gpus,
    is_available,
    list_devices,
    profile_start,
    profile_stop,
    profiling,
    select_device,
)
from ._jit import jit
from ._memory import (
    as_cuda_array,
    device_array,
    device_array_like,
    is_cuda_array,
    managed_array,
    mapped,
    mapped_array,
    mapped_array_like,
    pinned,
    pinned_array,
    pinned_array_like,
    to_device,
)
from ._streams import (
    default_stream,
    event,
    event_elapsed_time,
    legacy_default_stream,
    per_thread_default_stream,
    stream,
)

if TYPE_CHECKING:
    from ._reduction import Reduce as Reduce
    from .vectorizers import guvectorize as guvectorize
    from .vectorizers import vectorize as vectorize

    reduce = Reduce

__all__ = [
    "as_cuda_array",
    "close",
    "current_context",
    "default_stream",
    "defer_cleanup",
    "detect",
    "device_array",
    "device_array_like",
    "event",
    "event_elapsed_time",
    "from_cuda_array_interface",
    "get_current_device",
    "gpus",
    "is_available",
    "is_cuda_array",
    "jit",
    "legacy_default_stream",
    "list_devices",
    "managed_array",
    "mapped",
    "mapped_array",
    "mapped_array_like",
    "per_thread_default_stream",
    "pinned",
    "pinned_array",
    "pinned_array_like",
    "profile_start",
    "profile_stop",
    "profiling",
    "select_device",
    "stream",
    "synchronize",
    "to_device",
]

_KERNEL_NAMES = """
    cg threadIdx blockIdx blockDim gridDim laneid warpsize grid gridsize shared local const atomic
    syncthreads syncthreads_count syncthreads_and syncthreads_or syncwarp threadfence
    threadfence_block threadfence_system shfl_sync shfl_up_sync shfl_down_sync shfl_xor_sync
    ballot_sync any_sync all_sync eq_sync match_any_sync match_all_sync activemask lanemask_lt
    popc brev clz ffs selp fma cbrt nanosleep
""".split()
_UNSUPPORTED_NAMES = """
    fp16 bf16 float16 f2 bfloat16 libdevice declare_device compile compile_ptx
    compile_ptx_for_current_device external_stream open_ipc_array set_memory_manager runtime
    float32x2 float32x3 float32x4 float64x2 int32x2 int32x3 int32x4
""".split()

#: Few scripts use these, so the rest do not wait for them to load.
_LATE_NAMES = {
    "reduce": ("._reduction", "Reduce"),
    "Reduce": ("._reduction", "Reduce"),
    "vectorize": (".vectorizers", "vectorize"),
    "guvectorize": (".vectorizers", "guvectorize"),
}


def __getattr__(name: str) -> Any:
    if name in _KERNEL_NAMES:
        return KernelName(name)
    if name in _LATE_NAMES:
        module, own_name = _LATE_NAMES[name]
        return getattr(import_module(module, __name__), own_name)
    if name in ("random", "cudadrv", "devicearray"):
        return import_module(
            ".cudadrv.devicearray" if name == "devicearray" else f".{name}", __name__
        )
    if name == "types" or name in _types.NAMES:
        # An installed Numba's own, where it is in use, since the rest of it needs those.
        types = sys.modules.get("numba.core.types", _types)
        return types if name == "types" else getattr(types, name)
    if name in _UNSUPPORTED_NAMES:
        return UnsupportedName(name)
    raise AttributeError(f"Kiln does not support `cuda.{name}`; docs/python.md lists what it has")
