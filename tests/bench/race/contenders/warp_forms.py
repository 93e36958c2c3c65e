"""NVIDIA Warp's CPU device, which uses one core."""
# A bare literal is a constant to Warp, so a variable that a loop changes starts as a cast.
# ruff: noqa: UP018

from functools import partial
from typing import Any

import numpy as np
import warp as wp

from .base import FAST_MATH, Array, Forms, Runner

Reals, RealGrid = wp.array(dtype=float), wp.array2d(dtype=float)
Ints, IntGrid = wp.array(dtype=int), wp.array2d(dtype=int)
TILE, RUN = wp.constant(16), wp.constant(256)

wp.config.log_level = wp.LOG_WARNING
kernel = wp.kernel(module="unique", enable_backward=False, module_options={"fast_math": FAST_MATH})


class Contender(Runner):
    def upload(self, value: Any) -> Any:
        return wp.array(value, device="cpu") if isinstance(value, np.ndarray) else value

    def download(self, array: Any) -> Array:
        return array.numpy()

    def clear(self, array: Any) -> None:
        array.zero_()

    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        tiles = {"matmul": [size // TILE] * 2, "reduce_sum": [size // RUN]}
        squares = {"mandelbrot": size, "blur5x5": size - 4, "jacobi": size - 2}
        if workload in tiles:
            launch = partial(wp.launch_tiled, dim=tiles[workload], block_dim=64)
        else:
            launch = partial(
                wp.launch, dim=[squares[workload]] * 2 if workload in squares else size
            )
        return {workload: partial(launch, globals()[workload], inputs=arguments, device="cpu")}


@kernel
def saxpy(a: float, x: Reals, y: Reals, out: Reals) -> None:
    i = wp.tid()
    out[i] = a * x[i] + y[i]


@wp.func
def _normal_cdf(d: float) -> float:
    k = 1.0 / (1.0 + 0.2316419 * wp.abs(d))
    series = 1.781477937 + k * (-1.821255978 + k * 1.330274429)
    tail = 0.39894228 * wp.exp(-0.5 * d * d) * k * (0.31938153 + k * (-0.356563782 + k * series))
    return wp.where(d > 0.0, 1.0 - tail, tail)


@kernel
def black_scholes(price: Reals, strike: Reals, years: Reals, out: RealGrid) -> None:
    i = wp.tid()
    width = 0.3 * wp.sqrt(years[i])
    d = (wp.log(price[i] / strike[i]) + 0.065 * years[i]) / width
    upper, lower = _normal_cdf(d), _normal_cdf(d - width)
    present = strike[i] * wp.exp(-0.02 * years[i])
    out[0, i] = price[i] * upper - present * lower
    out[1, i] = present * (1.0 - lower) - price[i] * (1.0 - upper)


@kernel
def mandelbrot(step: float, limit: int, out: IntGrid) -> None:
    row, col = wp.tid()
    real, imaginary = float(col) * step - 2.0, float(row) * step - 1.5
    x = float(0.0)
    y = float(0.0)
    count = int(0)
    while count < limit and x * x + y * y <= 4.0:
        twice = 2.0 * x * y
        x = x * x - y * y + real
        y = twice + imaginary
        count += 1
    out[row, col] = count


@kernel
def nbody(x: Reals, y: Reals, z: Reals, mass: Reals, out: RealGrid) -> None:
    i = wp.tid()
    own = wp.vec3(x[i], y[i], z[i])
    acceleration = wp.vec3()
    for j in range(x.shape[0]):
        apart = wp.vec3(x[j], y[j], z[j]) - own
        nearness = 1.0 / wp.sqrt(wp.length_sq(apart) + 0.01)
        acceleration += apart * (mass[j] * nearness * nearness * nearness)
    for axis in range(3):
        out[axis, i] = acceleration[axis]


@kernel
def matmul(a: RealGrid, b: RealGrid, out: RealGrid) -> None:
    down, across = wp.tid()
    total = wp.tile_zeros(shape=(TILE, TILE), dtype=float)
    for start in range(0, b.shape[0], TILE):
        a_tile = wp.tile_load(a, shape=(TILE, TILE), offset=(down * TILE, start))
        b_tile = wp.tile_load(b, shape=(TILE, TILE), offset=(start, across * TILE))
        wp.tile_matmul(a_tile, b_tile, total)
    wp.tile_store(out, total, offset=(down * TILE, across * TILE))


@kernel
def blur5x5(image: RealGrid, weights: RealGrid, out: RealGrid) -> None:
    top, left = wp.tid()
    total = float(0.0)
    for i in range(5):
        for j in range(5):
            total += weights[i, j] * image[top + i, left + j]
    out[top + 2, left + 2] = total


@kernel
def jacobi(u: RealGrid, out: RealGrid) -> None:
    top, left = wp.tid()
    i, j = top + 1, left + 1
    out[i, j] = 0.25 * (u[top, j] + u[i + 1, j] + u[i, left] + u[i, j + 1])


@kernel
def reduce_sum(x: Reals, out: Reals) -> None:
    run = wp.tile_load(x, shape=RUN, offset=wp.tid() * RUN)
    wp.tile_atomic_add(out, wp.tile_sum(run))


@kernel
def histogram(x: Reals, out: Ints) -> None:
    i = wp.tid()
    wp.atomic_add(out, int(x[i] * 256.0), 1)


@kernel
def spmv(starts: Ints, columns: Ints, values: Reals, x: Reals, out: Reals) -> None:
    row = wp.tid()
    total = float(0.0)
    for k in range(starts[row], starts[row + 1]):
        total += values[k] * x[columns[k]]
    out[row] = total
