"""The memory's own speed: each streaming workload's traffic, in C."""

import ctypes
import os
import subprocess
import tempfile
from functools import partial
from typing import Any

import numpy as np

from .base import KERNELS, Forms, Runner

_TRAFFIC = {"saxpy": "add", "jacobi": "copy", "reduce_sum": "sum"}


class Contender(Runner):
    is_verified = False

    def __init__(self) -> None:
        flags = ["-O2", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        if "RACE_NON_TEMPORAL" in os.environ:
            flags.append("-DNON_TEMPORAL")
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/memory.so"
            subprocess.run(["cc", *flags, KERNELS / "memory.c", "-o", library], check=True)
            self.library = ctypes.CDLL(library)

    def upload(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        padded = np.empty(value.size + 16, np.float32)
        aligned = padded[-padded.ctypes.data % 64 // 4 :][: value.size]
        aligned[:] = value.reshape(-1)
        return aligned

    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        arrays, name = [it for it in arguments if isinstance(it, np.ndarray)], _TRAFFIC[workload]
        pointers = [it.ctypes.data_as(ctypes.c_void_p) for it in arrays]
        return {name: partial(self.library[name], *pointers, ctypes.c_long(arrays[0].size))}
