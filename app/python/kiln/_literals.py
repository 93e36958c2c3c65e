"""Captured values that a gathered script can spell out: numbers, types, modules and members."""

from __future__ import annotations

import builtins
import math
import sys
from enum import Enum
from types import ModuleType
from typing import Any

import numpy as np

from . import types
from ._errors import UnsupportedError

#: What every gathered script has, under names that no kernel can shadow.
PREAMBLE = [
    "__scoped__ = True",
    "import numpy as _kiln_numpy",
    "from numba import cuda as _kiln_cuda",
]

_MODULES = {
    "math": "import math",
    "cmath": "import cmath",
    "numpy": "import numpy",
    "numba": "import numba",
    "kiln": "import numba",
    "Urutu": "import Urutu",
    "kiln.types": "from numba import types",
    "numba.types": "from numba import types",
    "numba.core.types": "from numba import types",
    "kiln.cuda": "from numba import cuda",
    "numba.cuda": "from numba import cuda",
    "kiln.cuda.random": "from numba.cuda import random",
}


class KernelName:
    """Part of `cuda` that means something only inside a kernel."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __repr__(self) -> str:
        return f"cuda.{self._path}"

    def __getattr__(self, name: str) -> KernelName:
        if name.startswith("_"):
            raise AttributeError(name)
        return type(self)(f"{self._path}.{name}")

    def __call__(self, *args: object, **kwargs: object) -> Any:
        raise TypeError(f"`{self}` can be used only in a kernel; launch it as `f[blocks, threads]`")


class UnsupportedName(KernelName):
    """Part of `cuda` that Kiln lacks. Scripts import more than they use, so only use fails."""

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise UnsupportedError(f"Kiln does not support `{self}`; docs/python.md lists what it has")

    def __instancecheck__(self, instance: object) -> None:
        self()


def expression(value: object) -> str | None:
    """Kernel language for a constant."""
    if isinstance(value, Enum):
        return expression(value.value)
    if isinstance(value, np.number | np.bool_):
        if value.dtype.char in "egGm":  # Half and extended precision, and time.
            return None
        return f"_kiln_numpy.{value.dtype.name}({expression(value.item())})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"{'-' if value < 0 else ''}_kiln_numpy.{'nan' if math.isnan(value) else 'inf'}"
    if isinstance(value, complex):
        return f"complex({expression(value.real)}, {expression(value.imag)})"
    for kind in (bool, int, float, str, type(None)):
        if isinstance(value, kind):
            return kind.__repr__(value)  # type: ignore[call-arg]
    if isinstance(value, tuple | list):
        items = [expression(item) for item in value]
        return None if None in items else f"({''.join(f'{item}, ' for item in items)})"
    if isinstance(value, KernelName):
        return f"_kiln_{value}"
    if dtype := value.name if isinstance(value, np.dtype) else types.scalar_name(value):
        return f"_kiln_numpy.{dtype}"
    return None


def binding(name: str, value: object) -> str | None:
    """A statement that gives `name` this value."""
    if isinstance(value, ModuleType):
        return f"{_MODULES[value.__name__]} as {name}" if value.__name__ in _MODULES else None
    if text := expression(value):
        return f"{name} = {text}"
    own_name = getattr(value, "__name__", None) if callable(value) else None
    if not isinstance(own_name, str):
        return None
    if vars(builtins).get(own_name) is value:
        return f"{name} = {own_name}" if name != own_name else "pass"
    for module in ("math", "cmath", "numpy", "kiln.cuda.random"):
        if module in sys.modules and vars(sys.modules[module]).get(own_name) is value:
            return f"from {module} import {own_name} as {name}"
    return None
