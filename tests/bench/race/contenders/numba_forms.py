"""Numba's parallel CPU loops, arranged for its vectoriser.

Literals are cast, or the arithmetic would be float64. Indices are unsigned or count from zero, or
each would be tested for being negative.
"""

from math import asin, cos, exp, log, sin, sqrt
from typing import Any

import numba
import numpy as np
from numba import float32, int32, prange, uint16, uint32, uint64

from .base import FAST_MATH, Array, Forms, Runner, named_for

CORES = numba.get_num_threads()
parallel = numba.njit(parallel=True, fastmath=FAST_MATH, error_model="numpy")


class Contender(Runner):
    def upload(self, value: Any) -> Any:
        return np.float32(value) if isinstance(value, float) else value

    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        return named_for(workload, globals(), arguments)


@parallel
def saxpy(a: float, x: Array, y: Array, out: Array) -> None:
    for i in prange(len(out)):
        out[i] = a * x[i] + y[i]


@numba.njit(inline="always", fastmath=FAST_MATH, error_model="numpy")
def _normal_cdf(d: float) -> float:
    k = float32(1) / (float32(1) + float32(0.2316419) * abs(d))
    series = float32(1.781477937) + k * (float32(-1.821255978) + k * float32(1.330274429))
    series = k * (float32(0.31938153) + k * (float32(-0.356563782) + k * series))
    tail = float32(0.39894228) * exp(float32(-0.5) * d * d) * series
    return float32(1) - tail if d > 0 else tail


@parallel
def black_scholes(price: Array, strike: Array, years: Array, out: Array) -> None:
    for i in prange(len(price)):
        width = float32(0.3) * sqrt(years[i])
        d = (log(price[i] / strike[i]) + float32(0.065) * years[i]) / width
        upper, lower = _normal_cdf(d), _normal_cdf(d - width)
        present = strike[i] * exp(float32(-0.02) * years[i])
        out[0, i] = price[i] * upper - present * lower
        out[1, i] = present * (float32(1) - lower) - price[i] * (float32(1) - upper)


@parallel
def mandelbrot(step: float, limit: int, out: Array) -> None:
    for row in prange(len(out)):
        imaginary = float32(row) * step - float32(1.5)
        for col in range(out.shape[1]):
            real, x, y, count = float32(col) * step - float32(2), float32(0), float32(0), 0
            while count < limit and x * x + y * y <= float32(4):
                x, y = x * x - y * y + real, float32(2) * x * y + imaginary
                count += 1
            out[row, col] = count


@parallel
def nbody(x: Array, y: Array, z: Array, mass: Array, out: Array) -> None:
    for i in prange(len(x)):
        ax = ay = az = float32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            nearness = float32(1) / sqrt(dx * dx + dy * dy + dz * dz + float32(0.01))
            pull = mass[j] * nearness * nearness * nearness
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[0, i], out[1, i], out[2, i] = ax, ay, az


@parallel
def matmul(a: Array, b: Array, out: Array) -> None:
    for row in prange(len(a)):
        for col in range(len(a)):
            out[row, col] = 0
        for k in range(len(a)):
            factor = a[row, k]
            for col in range(len(a)):
                out[row, col] += factor * b[k, col]


@parallel
def blur5x5(image: Array, weights: Array, out: Array) -> None:
    for top in prange(image.shape[0] - 4):
        for left in range(image.shape[1] - 4):
            total = float32(0)
            for i in range(5):
                for j in range(5):
                    total += weights[i, j] * image[uint64(top + i), uint64(left + j)]
            out[uint64(top + 2), uint64(left + 2)] = total


@parallel
def jacobi(u: Array, out: Array) -> None:
    for i in prange(1, len(u) - 1):
        for j in range(u.shape[1] - 2):
            around = u[i - 1, j + 1] + u[i + 1, j + 1] + u[i, j] + u[i, j + 2]
            out[i, j + 1] = float32(0.25) * around


@parallel
def reduce_sum(x: Array, out: Array) -> None:
    total = float32(0)
    for i in prange(len(x)):
        total += x[i]
    out[0] = total


@parallel
def histogram(x: Array, out: Array) -> None:
    # There are no atomics, so each core has bins of its own, well apart from the next core's.
    counts = np.zeros((CORES, 512), np.int32)
    for core in prange(CORES):
        own = counts[core]
        for value in x[core * len(x) // CORES : (core + 1) * len(x) // CORES]:
            own[uint32(value * float32(256))] += 1
    for core in range(CORES):
        for slot in range(256):
            out[slot] += counts[core, slot]


@parallel
def spmv(starts: Array, columns: Array, values: Array, x: Array, out: Array) -> None:
    for row in prange(len(out)):
        total = float32(0)
        for k in range(uint32(starts[row]), uint32(starts[row + 1])):
            total += values[k] * x[uint32(columns[k])]
        out[row] = total


@parallel
def transpose(a: Array, out: Array) -> None:
    for down in prange(len(a) // 32):
        for across in range(len(a) // 32):
            for i in range(32):
                for j in range(32):
                    row, col = uint64(down * 32 + i), uint64(across * 32 + j)
                    out[row, col] = a[col, row]


@parallel
def lengths(vectors: Array, out: Array) -> None:
    flat = vectors.reshape(-1)
    for i in prange(len(out)):
        x, y, z = flat[uint64(3 * i)], flat[uint64(3 * i + 1)], flat[uint64(3 * i + 2)]
        out[i] = sqrt(x * x + y * y + z * z)


@parallel
def hashing(keys: Array, out: Array) -> None:
    for i in prange(len(keys)):
        h = keys[i]
        for _ in range(8):
            h = uint32((h ^ (h >> uint32(16))) * uint32(0x85EBCA6B))
            h = uint32((h ^ (h >> uint32(13))) * uint32(0xC2B2AE35))
        out[i] = h % uint32(1_000_003)


@parallel
def greyscale(image: Array, out: Array) -> None:
    for row in prange(len(out)):
        line = image[row].reshape(-1)
        for col in range(out.shape[1]):
            red, green, blue = line[3 * col], line[3 * col + 1], line[3 * col + 2]
            out[row, col] = uint16(77 * red + 150 * green + 29 * blue) >> 8


@parallel
def haversine(latitude: Array, longitude: Array, out: Array) -> None:
    for i in prange(len(out)):
        north, east = sin((latitude[i] - 0.9) / 2), sin((longitude[i] - 0.2) / 2)
        out[i] = 12742 * asin(sqrt(north * north + 0.62161 * cos(latitude[i]) * east * east))


@parallel
def heat3d(u: Array, out: Array) -> None:
    for i in prange(1, len(u) - 1):
        for j in range(1, len(u) - 1):
            for k in range(len(u) - 2):
                around = u[i - 1, j, k + 1] + u[i + 1, j, k + 1] + u[i, j - 1, k + 1]
                around = around + u[i, j + 1, k + 1] + u[i, j, k] + u[i, j, k + 2]
                out[i, j, k + 1] = float32(0.4) * u[i, j, k + 1] + float32(0.1) * around


@parallel
def softmax(x: Array, out: Array) -> None:
    for row in prange(len(x)):
        top, total = x[row, 0], float32(0)
        for j in range(x.shape[1]):
            top = max(top, x[row, j])
        for j in range(x.shape[1]):
            out[row, j] = exp(x[row, j] - top)
            total += out[row, j]
        for j in range(x.shape[1]):
            out[row, j] /= total


@parallel
def search(table: Array, keys: Array, out: Array) -> None:
    for i in prange(len(keys)):
        key, low, high, found = keys[i], 0, len(table) - 1, -1
        while low <= high:
            middle = (low + high) >> 1
            entry = table[uint64(middle)]
            if entry == key:
                found = middle
                break
            low, high = (middle + 1, high) if entry < key else (low, middle - 1)
        out[i] = found


@parallel
def moving_mean(x: Array, out: Array) -> None:
    for i in prange(len(out)):
        total = float32(0)
        for k in range(9):
            total += x[uint64(i + k)]
        out[i] = total / float32(9)


@parallel
def nearest(points: Array, centres: Array, out: Array) -> None:
    for i in prange(len(out)):
        least, best = float32(1e30), int32(0)
        for c in range(32):
            distance = float32(0)
            for axis in range(4):
                distance += (points[axis, i] - centres[c, axis]) ** 2
            if distance < least:
                least, best = distance, int32(c)
        out[i] = best
