"""Taichi's CPU back end, on ndarrays or on fields, whose shapes it compiles in.

Taichi cannot compile a kernel that is annotated `-> None`.
"""

import os
from functools import partial
from typing import Any

import numpy as np
import taichi as ti

from .base import Array, Forms, Runner, named_for

USES_FIELDS = "RACE_FIELDS" in os.environ
Data = ti.template() if USES_FIELDS else ti.types.ndarray()
PARTS = 16

ti.init(arch=ti.cpu, offline_cache=False)
own_counts = ti.field(ti.i32, (PARTS, 512))


class Contender(Runner):
    def upload(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        allocate = ti.field if USES_FIELDS else ti.ndarray
        data = allocate(ti.i32 if value.dtype == np.int32 else ti.f32, value.shape)
        data.from_numpy(value)
        return data

    def download(self, array: Any) -> Array:
        return array.to_numpy()

    def clear(self, array: Any) -> None:
        array.fill(0)

    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        launches = named_for(workload, globals(), arguments)
        return {name: partial(_and_wait, launch) for name, launch in launches.items()}


def _and_wait(launch: Any) -> None:
    launch()
    ti.sync()


@ti.kernel
def saxpy(a: ti.f32, x: Data, y: Data, out: Data):
    for i in range(out.shape[0]):
        out[i] = a * x[i] + y[i]


@ti.func
def _normal_cdf(d: ti.f32) -> ti.f32:
    k = 1.0 / (1.0 + 0.2316419 * abs(d))
    series = 1.781477937 + k * (-1.821255978 + k * 1.330274429)
    tail = 0.39894228 * ti.exp(-0.5 * d * d) * k * (0.31938153 + k * (-0.356563782 + k * series))
    return ti.select(d > 0.0, 1.0 - tail, tail)


@ti.kernel
def black_scholes(price: Data, strike: Data, years: Data, out: Data):
    for i in range(price.shape[0]):
        width = 0.3 * ti.sqrt(years[i])
        d = (ti.log(price[i] / strike[i]) + 0.065 * years[i]) / width
        upper, lower = _normal_cdf(d), _normal_cdf(d - width)
        present = strike[i] * ti.exp(-0.02 * years[i])
        out[0, i] = price[i] * upper - present * lower
        out[1, i] = present * (1.0 - lower) - price[i] * (1.0 - upper)


@ti.kernel
def mandelbrot(step: ti.f32, limit: ti.i32, out: Data):
    for row, col in ti.ndrange(out.shape[0], out.shape[1]):
        real, imaginary, x, y, count = col * step - 2.0, row * step - 1.5, 0.0, 0.0, 0
        while count < limit and x * x + y * y <= 4.0:
            x, y = x * x - y * y + real, 2.0 * x * y + imaginary
            count += 1
        out[row, col] = count


@ti.kernel
def nbody(x: Data, y: Data, z: Data, mass: Data, out: Data):
    for i in range(x.shape[0]):
        ax, ay, az = 0.0, 0.0, 0.0
        for j in range(x.shape[0]):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            nearness = ti.rsqrt(dx * dx + dy * dy + dz * dz + 0.01)
            pull = mass[j] * nearness * nearness * nearness
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[0, i], out[1, i], out[2, i] = ax, ay, az


@ti.kernel
def matmul(a: Data, b: Data, out: Data):
    for row, col in ti.ndrange(out.shape[0], out.shape[1]):
        total = 0.0
        for k in range(b.shape[0]):
            total += a[row, k] * b[k, col]
        out[row, col] = total


@ti.kernel
def matmul_as_rows(a: Data, b: Data, out: Data):
    for row in range(out.shape[0]):
        for col in range(out.shape[1]):
            out[row, col] = 0.0
        for k in range(b.shape[0]):
            factor = a[row, k]
            for col in range(out.shape[1]):
                # Taichi makes `+=` atomic.
                out[row, col] = out[row, col] + factor * b[k, col]


@ti.func
def _blurred(image: ti.template(), weights: ti.template(), row: ti.i32, col: ti.i32) -> ti.f32:
    total = 0.0
    for i, j in ti.static(ti.ndrange(5, 5)):
        total += weights[i, j] * image[row + i - 2, col + j - 2]
    return total


@ti.kernel
def blur5x5(image: Data, weights: Data, out: Data):
    for row, col in ti.ndrange((2, out.shape[0] - 2), (2, out.shape[1] - 2)):
        out[row, col] = _blurred(image, weights, row, col)


@ti.kernel
def blur5x5_as_rows(image: Data, weights: Data, out: Data):
    for row in range(2, out.shape[0] - 2):
        for col in range(2, out.shape[1] - 2):
            out[row, col] = _blurred(image, weights, row, col)


@ti.func
def _relaxed(u: ti.template(), i: ti.i32, j: ti.i32) -> ti.f32:
    return 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@ti.kernel
def jacobi(u: Data, out: Data):
    for i, j in ti.ndrange((1, out.shape[0] - 1), (1, out.shape[1] - 1)):
        out[i, j] = _relaxed(u, i, j)


@ti.kernel
def jacobi_as_rows(u: Data, out: Data):
    for i in range(1, out.shape[0] - 1):
        for j in range(1, out.shape[1] - 1):
            out[i, j] = _relaxed(u, i, j)


@ti.kernel
def reduce_sum(x: Data, out: Data):
    # Taichi gives each core a total of its own for a variable, but not for an element.
    total = 0.0
    for i in range(x.shape[0]):
        total += x[i]
    out[0] = total


@ti.kernel
def histogram(x: Data, out: Data):
    for i in range(x.shape[0]):
        out[int(x[i] * 256.0)] += 1


@ti.kernel
def histogram_as_parts(x: Data, out: Data):
    ti.loop_config(block_dim=1)
    for part in range(PARTS):
        for slot in range(256):
            own_counts[part, slot] = 0
        share = x.shape[0] // PARTS
        for i in range(part * share, part * share + share):
            slot = int(x[i] * 256.0)
            own_counts[part, slot] = own_counts[part, slot] + 1
        for slot in range(256):
            out[slot] += own_counts[part, slot]


@ti.kernel
def spmv(starts: Data, columns: Data, values: Data, x: Data, out: Data):
    for row in range(out.shape[0]):
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        out[row] = total
