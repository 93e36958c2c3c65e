"""The `@Urutu` decorator, and the ways to call what it makes."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, overload

from ._devices import current_device
from ._errors import CompileError
from ._kernel import USUAL_THREADS, Grid, Kernel, sizes

_PREFERENCES = ("gpu", "cl", "cu", "cpu")


@lru_cache(maxsize=256)
def _grid(threads: Any, blocks: Any = 1) -> Grid:
    return sizes(threads, "threads"), sizes(blocks, "blocks"), 0


def _is_sizes(value: object) -> bool:
    return isinstance(value, list | tuple) and 1 <= len(value) <= 3


class UrutuKernel(Kernel):
    """Called as `f([threads], [blocks], *args)`, where blocks or both may be left out.

    With `True` or `"retstr"` in front, it gives its generated source and runs nothing.
    """

    def __init__(self, function: object, preference: str, options: dict[str, Any]) -> None:
        super().__init__(function)
        given = "".join(f", {name}={value!r}" for name, value in options.items())
        self.decorator, self._preference = f"@Urutu({preference!r}{given})", preference.lower()
        self._required = self._count - len(self._defaults)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        spare = len(args) + len(kwargs) - self._count
        # The commonest form is the one to keep quick.
        if spare == 2 and len(args) >= 2 and type(args[0]) is list is type(args[1]):
            try:
                grid = _grid(tuple(args[0]), tuple(args[1]))
            except TypeError:
                pass
            else:
                return self.launch(grid, args[2:], kwargs)
        if args and (
            args[0] is True and spare > 0 or isinstance(args[0], str) and args[0] == "retstr"
        ):
            return self.source(self._own_language(), *args[1:], **kwargs)
        return self.launch(*self._split(args, kwargs), kwargs)

    def source(self, target: str, /, *args: Any, **kwargs: Any) -> str:
        """What a call with these arguments would build, as "opencl", "cuda" or "wgsl"."""
        grid, args = self._split(args, kwargs)
        try:
            return self.generate(target, grid, args, kwargs)
        except CompileError:
            if grid is not None:
                raise
        # Urutu gives the source of a kernel that needs threads without being told how many.
        return self.generate(target, _grid(USUAL_THREADS), args, kwargs)

    def _split(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Grid | None, tuple[Any, ...]]:
        """Lists can be data too, so only arguments that the kernel can spare are its geometry."""
        count, given = 0, len(args) + len(kwargs)
        while count < min(2, len(args), given - self._required) and _is_sizes(args[count]):
            count += 1
        if not count:
            return None, args
        threads, blocks = sizes(args[0], "threads"), sizes(args[1] if count > 1 else 1, "blocks")
        return (threads, blocks, 0), args[count:]

    def _own_language(self) -> str:
        if self._preference in ("cl", "cu"):
            return self._preference
        return {"cuda": "cuda", "wgpu": "wgsl"}.get(current_device().backend, "opencl")


@overload
def Urutu(prefer: Callable[..., Any], /) -> UrutuKernel: ...
@overload
def Urutu(
    prefer: str = "gpu",
    /,
    *,
    checked: bool = True,
    fastmath: bool = False,
    precision: str | None = None,
) -> Callable[[Callable[..., Any]], UrutuKernel]: ...
def Urutu(
    prefer: Any = "gpu",
    /,
    *,
    checked: bool = True,
    fastmath: bool = False,
    precision: str | None = None,
) -> UrutuKernel | Callable[[Callable[..., Any]], UrutuKernel]:
    """Makes a kernel, for the best device ("gpu") or for a kind of device ("CL", "CU", "cpu")."""
    if callable(prefer):
        return UrutuKernel(prefer, "gpu", {})
    if not isinstance(prefer, str) or prefer.lower() not in _PREFERENCES:
        raise ValueError(f'{prefer!r} is not a kind of device; use "gpu", "CL", "CU" or "cpu"')
    options = compiler_options(checked, fastmath, precision)
    return lambda function: UrutuKernel(function, prefer, options)


def compiler_options(checked: bool, fastmath: bool, precision: str | None) -> dict[str, Any]:
    if precision not in (None, "float32"):
        raise ValueError(f'{precision!r} is not a precision; use "float32", or leave it out')
    return {
        **({} if checked else {"checked": False}),
        **({"fastmath": True} if fastmath else {}),
        **({"precision": precision} if precision else {}),
    }
