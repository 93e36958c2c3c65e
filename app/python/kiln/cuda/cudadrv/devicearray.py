"""Numba's names for the class of device arrays."""

from typing import Any

from ..._arrays import DeviceArray
from ..._literals import UnsupportedName

DeviceNDArray = DeviceNDArrayBase = DeviceArray


def is_cuda_ndarray(obj: object) -> bool:
    return isinstance(obj, DeviceArray)


def __getattr__(name: str) -> Any:
    return getattr(UnsupportedName("cudadrv.devicearray"), name)
