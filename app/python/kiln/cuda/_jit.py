"""`cuda.jit`, and the ways to launch what it makes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, overload

import numpy as np

from .. import _interop, types
from .._errors import UnsupportedError
from .._kernel import USUAL_THREADS, Grid, Kernel, sizes
from .._link import Declared
from .._urutu import compiler_options

#: They tune Numba's compiler, and leave what a kernel computes alone.
_IGNORED = """
    boundscheck cache debug forceinline inline launch_bounds lineinfo lto max_registers opt
""".split()
_MAX_CONFIGURATIONS = 256


class Configured:
    """A kernel with its grid: `kernel[blocks, threads]`."""

    __slots__ = ("_grid", "_kernel")

    def __init__(self, kernel: Dispatcher, grid: Grid) -> None:
        self._kernel, self._grid = kernel, grid

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        self._kernel.launch(self._grid, args, kwargs)

    def source(self, target: str, /, *args: Any, **kwargs: Any) -> str:
        """What this launch would build, as "opencl", "cuda" or "wgsl"."""
        return self._kernel.generate(target, self._grid, args, kwargs)


class Dispatcher(Kernel):
    """A kernel or a device function."""

    def __init__(
        self,
        function: object,
        signatures: list[types.Signature],
        is_device: bool,
        options: dict[str, Any],
    ) -> None:
        super().__init__(function)
        self.signatures, self._is_device = signatures, is_device
        options = {"device": True} if is_device else options
        self.decorator = f"@cuda.jit({', '.join(f'{k}={v!r}' for k, v in options.items())})"
        self._configured: dict[Any, Configured] = {}
        for signature in signatures:
            if len(signature.args) != len(self._signature.parameters):
                raise TypeError(f"{self.__name__}{self._signature} does not fit {signature.args}")
            if not is_device and signature.return_type is not types.void:
                raise TypeError("a kernel returns `void`; for a helper, add `device=True`")
        if is_device and len(signatures) == 1:
            self.conversions = signatures[0]

    def __getitem__(self, configuration: Any) -> Configured:
        try:
            return self._configured[configuration]
        except KeyError:
            if len(self._configured) >= _MAX_CONFIGURATIONS:
                self._configured.clear()
            return self._configured.setdefault(configuration, self._configure(configuration))
        except TypeError:  # It holds a list.
            return self._configure(configuration)

    def _configure(self, configuration: Any) -> Configured:
        if not isinstance(configuration, tuple | list) or not 2 <= len(configuration) <= 4:
            raise ValueError(
                f"write `{self.__name__}[blocks, threads]`, which a stream and a number of shared "
                "bytes may follow"
            )
        return self.configure(*configuration)

    def configure(
        self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: Any = 0
    ) -> Configured:
        if self._is_device:
            raise TypeError(f"`{self.__name__}` is a device function; call it from a kernel")
        shared_bytes = sizes(sharedmem, "the bytes of shared memory")[0]
        return Configured(
            self, (sizes(blockdim, "threads"), sizes(griddim, "blocks"), shared_bytes)
        )

    def forall(self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0) -> Configured:
        """A grid of at least `ntasks` threads."""
        if operator.index(ntasks) < 0:
            raise ValueError(f"`forall` cannot run {ntasks} tasks; give 0 or more")
        threads = tpb or USUAL_THREADS
        return self[-(-ntasks // threads), threads, 0, sharedmem]

    def source(self, target: str, /, *args: Any, **kwargs: Any) -> str:
        """The source for blocks of 256 threads. `kernel[blocks, threads].source` takes any grid."""
        return self[1, USUAL_THREADS].source(target, *args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        name = self.__name__
        if self._is_device:
            raise TypeError(
                f"`{name}` is a device function; call it from a kernel, or use `.py_func`"
            )
        raise ValueError(f"the launch has no configuration; write `{name}[blocks, threads](...)`")

    def __getattr__(self, name: str) -> Any:
        advice = '; `.source("cuda", *args)` gives its code' if name.startswith("inspect") else ""
        raise AttributeError(f"Kiln does not support a kernel's `{name}`{advice}")

    def _declared(self, args: Sequence[Any]) -> Declared | None:
        if not self.signatures:
            return None
        found = [_type_of(value) for value in args]
        fitting = [it for it in self.signatures if all(map(_fits, it.args, found))]
        if not fitting:
            declared = " or ".join(str(it.args) for it in self.signatures)
            given = ", ".join(map(str, found))
            raise TypeError(f"`{self.__name__}` takes {declared}, not ({given}); convert them")
        best = max(fitting, key=lambda it: sum(map(_closeness, it.args, found)))
        dtypes = [it.dtype if isinstance(it, types.Number) else None for it in best.args]
        return list(zip(args, dtypes, strict=True))


def _type_of(value: Any) -> types.Type:
    if isinstance(value, int | float | complex | np.generic):
        return types.Number(np.asarray(value).dtype.name)
    if (array := _interop.as_array(value)) is None:
        return types.Type(type(value).__name__)
    return types.Array(types.Number(array.dtype.name), array.ndim)


def _fits(declared: types.Type, found: types.Type) -> bool:
    are_numbers = isinstance(declared, types.Number) and isinstance(found, types.Number)
    return are_numbers or declared.name == found.name


def _closeness(declared: types.Type, found: types.Type) -> int:
    if not (isinstance(declared, types.Number) and isinstance(found, types.Number)):
        return 0
    return (declared.name == found.name) + np.can_cast(found.dtype, declared.dtype, "same_kind")


@overload
def jit(func_or_sig: Callable[..., Any], device: bool = False, **options: Any) -> Dispatcher: ...
@overload
def jit(
    func_or_sig: object = None, device: bool = False, **options: Any
) -> Callable[[Callable[..., Any]], Dispatcher]: ...
def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    """Makes a kernel or a device function. It also takes Kiln's `checked` and `precision`."""
    # A set of LLVM's flags asks for less than Kiln's option gives.
    fastmath = options.pop("fastmath", False) is True
    own = compiler_options(options.pop("checked", True), fastmath, options.pop("precision", None))
    for name, value in options.items():
        if name not in _IGNORED and (value or name not in ("link", "extensions")):
            raise UnsupportedError(f"Kiln does not support `cuda.jit({name}=...)`; leave it out")
    if callable(func_or_sig):
        return Dispatcher(func_or_sig, [], device, own)
    given = func_or_sig if isinstance(func_or_sig, list) else [func_or_sig]
    signatures = [types.parse_signature(it) for it in given if it is not None]
    return partial(Dispatcher, signatures=signatures, is_device=device, options=own)
