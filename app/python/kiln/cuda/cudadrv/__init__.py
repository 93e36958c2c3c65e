"""Of Numba's driver layer, only the class of device arrays, which scripts test for."""

from typing import Any

from ..._literals import UnsupportedName
from . import devicearray as devicearray


def __getattr__(name: str) -> Any:
    return getattr(UnsupportedName("cudadrv"), name)
