"""Hand-written OpenCL C on PoCL."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.array import to_device

from ..launches import launches
from .base import FAST_MATH, KERNELS, Array, Forms, Runner


class Contender(Runner):
    def __init__(self) -> None:
        [pocl] = [it for it in cl.get_platforms() if it.name == "Portable Computing Language"]
        context = cl.Context(pocl.get_devices(cl.device_type.CPU)[:1])
        self.queue = cl.CommandQueue(context)
        program = cl.Program(context, (KERNELS / "handwritten.cl").read_text())
        self.program = program.build(["-cl-fast-relaxed-math"] if FAST_MATH else [])

    def upload(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return to_device(self.queue, value)
        return np.float32(value) if isinstance(value, float) else np.int32(value)

    def download(self, array: Any) -> Array:
        return array.get()

    def clear(self, array: Any) -> None:
        cl.enqueue_fill_buffer(self.queue, array.data, np.uint8(0), 0, array.nbytes)

    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        values = [it if np.isscalar(it) else it.data for it in arguments]
        tried = launches(workload, size)
        if workload == "blur5x5":
            tried += [replace(it, kernel="blur5x5_rolled") for it in tried]
        forms: Forms = {}
        for launch in tried:
            kernel = cl.Kernel(self.program, launch.kernel)
            kernel.set_args(*values, np.int32(size))
            grid = [a * b for a, b in zip(launch.threads, launch.blocks, strict=True)]
            forms[str(launch)] = partial(self._run, kernel, grid, launch.threads)
            if workload == "saxpy":
                forms["saxpy, blocks left to PoCL"] = partial(self._run, kernel, grid, None)
        return forms

    def _run(self, kernel: cl.Kernel, grid: list[int], threads: tuple[int, ...] | None) -> None:
        cl.enqueue_nd_range_kernel(self.queue, kernel, grid, threads)
        self.queue.finish()
