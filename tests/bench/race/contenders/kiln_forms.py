"""Kiln, in this process, on the device and tier that the environment names."""

from functools import partial
from typing import Any

import kiln
from kernels import shapes, standard
from kiln import cuda

from ..launches import Launch, launches
from .base import FAST_MATH, Array, Forms, Runner


def configured(launch: Launch, method: str = "__call__", *leading: str) -> Any:
    """One of the kernel's methods, which now needs only the workload's arguments."""
    kernel = (vars(standard) | vars(shapes))[launch.kernel]
    if isinstance(kernel, type(standard.saxpy)):
        kernel = kiln.Urutu("gpu", fastmath=FAST_MATH)(kernel.py_func)
        return partial(getattr(kernel, method), *leading, list(launch.threads), list(launch.blocks))
    kernel = cuda.jit(fastmath=FAST_MATH)(kernel.py_func)
    return partial(getattr(kernel[launch.blocks, launch.threads], method), *leading)


class Contender(Runner):
    def upload(self, value: Any) -> Any:
        return kiln.to_device(value) if hasattr(value, "shape") else value

    def download(self, array: Any) -> Array:
        return array.copy_to_host()

    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        tried = launches(workload, size)
        return {str(it): partial(_run, configured(it), arguments) for it in tried}


def _run(kernel: Any, arguments: list[Any]) -> None:
    kernel(*arguments)
    kiln.synchronize()
