"""What a kernel of either spelling does when it is called."""

from __future__ import annotations

import functools
import inspect
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _capture, _link
from ._errors import ShortcutFailure, from_engine
from ._gather import Compilable, Gathered
from ._stages import Stages
from ._values import Arguments

Sizes = tuple[int, int, int]
#: Threads in a block, blocks in the grid, and bytes of dynamic shared memory.
Grid = tuple[Sizes, Sizes, int]

#: The size of a block where the user gives none.
USUAL_THREADS = 256
_LANGUAGES = {"opencl": "opencl", "cl": "opencl", "cuda": "cuda", "cu": "cuda", "wgsl": "wgsl"}


def sizes(given: Any, what: str) -> Sizes:
    """One to three whole numbers as x, y and z."""
    items = list(given) if hasattr(given, "__len__") else [given]
    try:
        whole = [int(item) for item in items]
    except (TypeError, ValueError, OverflowError):
        whole = []
    if not 1 <= len(whole) <= 3 or whole != items or not all(0 <= it < 2**31 for it in whole):
        raise ValueError(
            f"{what} must be one to three whole numbers from 0 to 2**31 - 1, not {given!r}; "
            "`//` divides to a whole number"
        )
    x, y, z, *_ = *whole, 1, 1
    return x, y, z


def _converted(number: Any, dtype: Any) -> Any:
    """An integer that does not fit wraps, as in Numba."""
    return np.asarray(number).astype(dtype)[()] if isinstance(number, int) else dtype.type(number)


def _no_shortcut(grid: object, args: object) -> Any:
    return NotImplemented


class Kernel(Compilable):
    __name__: str

    def __init__(self, function: object) -> None:
        super().__init__(function)
        functools.update_wrapper(self, self.py_func, updated=())  # type: ignore[arg-type]
        self._signature = inspect.signature(self.py_func, follow_wrapped=False)
        parameters = self._signature.parameters.values()
        self._count, self._names = len(parameters), [it.name for it in parameters]
        self._defaults = {it.name: it.default for it in parameters if it.default is not it.empty}
        self._is_plain = all(it.kind is it.POSITIONAL_OR_KEYWORD for it in parameters)
        self._gathered: Gathered | None = None
        #: Repeats the last call's work in the extension, for calls that need nothing from Python.
        self._shortcut: _link.Shortcut = _no_shortcut
        self._shortcut_link: _link.Link | None = None

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}>"

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def _declared(self, args: Sequence[Any]) -> _link.Declared | None:
        """What each argument is converted to, for a kernel with declared types."""
        return None

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """The arguments by position. `inspect` takes longer than a launch, so it comes second."""
        rest, given = self._names[len(args) :], {**self._defaults, **kwargs}
        if self._is_plain and len(args) <= self._count and kwargs.keys() <= {*rest} <= given.keys():
            return (*args, *map(given.get, rest))
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.__name__}{self._signature}: {error}") from None
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    def _prepare(
        self, args: Sequence[Any], declared: _link.Declared | None
    ) -> tuple[Gathered, Arguments]:
        gathered = self._gathered
        if gathered is None or not gathered.watched.is_unchanged():
            gathered = self._gathered = Gathered(self)
            self._shortcut = _no_shortcut
        if declared is not None:
            args = [
                value if dtype is None else _converted(value, dtype) for value, dtype in declared
            ]
        return gathered, Arguments(gathered.names, [*args, *gathered.arrays])

    def _invocation(
        self, link: _link.Link, gathered: Gathered, grid: Grid | None, arguments: Arguments
    ) -> dict[str, Any]:
        return {
            "kernel": link.define(gathered),
            "geometry": grid and grid[:2],
            "shared_bytes": grid[2] if grid else 0,
            "values": arguments.encode(link),
        }

    def launch(self, grid: Grid | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Runs or queues the kernel. Gives the argument that it returns, or a tuple of several."""
        if kwargs or len(args) != self._count:
            args = self._bind(args, kwargs)
        if self._shortcut_link is _link.outermost and not _capture.active:
            try:
                result = self._shortcut(grid, args)
            except ShortcutFailure as failure:
                locate = self._gathered.locate if self._gathered else None
                kernels = self._shortcut_link.locators if self._shortcut_link else None
                raise from_engine(json.loads(failure.args[0]), locate, kernels) from None
            if result is not NotImplemented:
                return result
        link, declared = _link.current(), self._declared(args)
        gathered, arguments = self._prepare(args, declared)
        for capture in _capture.active:
            capture.note(self, grid, arguments)
        invocation = self._invocation(link, gathered, grid, arguments)
        stages = Stages(gathered, arguments) if gathered.functions else None
        reply = link.request("call", invocation, gathered.locate, stages)
        arguments.write_back(reply["written"])
        is_simple = not (gathered.functions or gathered.watched.is_volatile)
        if is_simple and link.is_in_process:
            shortcut = link.shortcut(gathered, declared)
            self._shortcut, self._shortcut_link = shortcut or _no_shortcut, link
        returned = tuple(arguments.given[at] for at in reply["returned"])
        return returned[0] if len(returned) == 1 else returned or None

    def generate(
        self, target: str, grid: Grid | None, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> str:
        if not isinstance(target, str) or target.lower() not in _LANGUAGES:
            raise ValueError(f'the target must be "opencl", "cuda" or "wgsl", not {target!r}')
        link, args = _link.current(), self._bind(args, kwargs)
        gathered, arguments = self._prepare(args, self._declared(args))
        invocation = self._invocation(link, gathered, grid, arguments)
        detail = {"language": _LANGUAGES[target.lower()], "invocation": invocation}
        return str(link.request("source", detail, gathered.locate))
