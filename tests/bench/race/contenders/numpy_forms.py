"""NumPy, whose results are also the right answers. Only its BLAS uses more than one core."""

from typing import Any

import numpy as np

from .base import Array, Forms, Runner, named_for


class Contender(Runner):
    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        return named_for(workload, globals(), arguments)


def _pieces(length: int, size: int) -> list[slice]:
    """Temporary arrays of a piece's size stay in the cache."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def saxpy(a: float, x: Array, y: Array, out: Array) -> None:
    np.add(np.multiply(a, x, out=out), y, out=out)


def _normal_cdf(d: Array) -> Array:
    k = 1 / (1 + 0.2316419 * abs(d))
    series = 1.330274429 * k
    for coefficient in (-1.821255978, 1.781477937, -0.356563782, 0.31938153):
        series += coefficient
        series *= k
    tail = 0.39894228 * np.exp(-0.5 * d * d) * series
    return np.where(d > 0, 1 - tail, tail)


def black_scholes(prices: Array, strikes: Array, terms: Array, out: Array) -> None:
    for part in _pieces(len(prices), 1 << 14):
        price, strike, years = prices[part], strikes[part], terms[part]
        width = 0.3 * np.sqrt(years)
        d = (np.log(price / strike) + 0.065 * years) / width
        upper, lower = _normal_cdf(d), _normal_cdf(d - width)
        present = strike * np.exp(-0.02 * years)
        out[0, part] = price * upper - present * lower
        out[1, part] = present * (1 - lower) - price * (1 - upper)


def mandelbrot(step: float, limit: int, out: Array) -> None:
    axis = np.arange(len(out), dtype=np.float32) * step
    for rows in _pieces(len(out), 64):
        counts = out[rows].reshape(-1)
        counts[:] = limit
        real = np.tile(axis - 2, rows.stop - rows.start)
        imaginary = np.repeat(axis[rows] - 1.5, len(out))
        places, x, y = np.arange(len(real)), real, imaginary
        for count in range(1, limit):
            xx, yy = x * x, y * y
            inside = xx + yy <= 4
            x, y = xx - yy + real, 2 * x * y + imaginary
            if not inside.all():
                counts[places[~inside]] = count
                places, x, y, real, imaginary = (
                    it[inside] for it in (places, x, y, real, imaginary)
                )


def nbody(x: Array, y: Array, z: Array, mass: Array, out: Array) -> None:
    for part in _pieces(len(x), 8):
        apart = [axis - axis[part, None] for axis in (x, y, z)]
        squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2] + 0.01
        pull = mass / (squared * np.sqrt(squared))
        for axis in range(3):
            out[axis, part] = np.vecdot(apart[axis], pull)


def matmul(a: Array, b: Array, out: Array) -> None:
    np.matmul(a, b, out=out)


def blur5x5(image: Array, weights: Array, out: Array) -> None:
    inner = len(image) - 4
    for rows in _pieces(inner, 16):
        total = np.zeros((rows.stop - rows.start, inner), np.float32)
        for i, j in np.ndindex(5, 5):
            total += weights[i, j] * image[i:][rows, j : j + inner]
        out[2:][rows, 2:-2] = total


def jacobi(u: Array, out: Array) -> None:
    inner = np.add(u[:-2, 1:-1], u[2:, 1:-1], out=out[1:-1, 1:-1])
    for beside in (u[1:-1, :-2], u[1:-1, 2:]):
        inner += beside
    inner *= 0.25


def reduce_sum(x: Array, out: Array) -> None:
    out[0] = x.sum()


def histogram(x: Array, out: Array) -> None:
    for part in _pieces(len(x), 1 << 16):
        out += np.bincount((x[part] * 256).astype(np.intp), minlength=256)


def spmv(starts: Array, columns: Array, values: Array, x: Array, out: Array) -> None:
    products = x.take(columns)
    products *= values
    np.add.reduceat(products, starts[:-1], out=out)


def transpose(a: Array, out: Array) -> None:
    for rows in _pieces(len(a), 32):
        out[:, rows] = a[rows].T


def lengths(vectors: Array, out: Array) -> None:
    for part in _pieces(len(out), 1 << 15):
        x, y, z = (vectors[part] ** 2).T
        np.sqrt(x + y + z, out=out[part])


def hashing(keys: Array, out: Array) -> None:
    for part in _pieces(len(out), 1 << 15):
        h = keys[part]
        for _ in range(8):
            h = (h ^ (h >> 16)) * 0x85EBCA6B
            h = (h ^ (h >> 13)) * 0xC2B2AE35
        out[part] = h % 1_000_003


def greyscale(image: Array, out: Array) -> None:
    for rows in _pieces(len(out), 16):
        red, green, blue = (image[rows, :, at].astype(np.uint16) for at in range(3))
        out[rows] = (77 * red + 150 * green + 29 * blue) >> 8


def haversine(latitude: Array, longitude: Array, out: Array) -> None:
    north, east = np.sin((latitude - 0.9) / 2), np.sin((longitude - 0.2) / 2)
    out[:] = 12742 * np.arcsin(np.sqrt(north * north + 0.62161 * np.cos(latitude) * east * east))


def heat3d(u: Array, out: Array) -> None:
    for i in range(1, len(u) - 1):
        here = u[i]
        around = u[i - 1, 1:-1, 1:-1] + u[i + 1, 1:-1, 1:-1]
        for beside in (here[:-2, 1:-1], here[2:, 1:-1], here[1:-1, :-2], here[1:-1, 2:]):
            around += beside
        out[i, 1:-1, 1:-1] = 0.4 * here[1:-1, 1:-1] + 0.1 * around


def softmax(x: Array, out: Array) -> None:
    for part in _pieces(len(x), 4096):
        # Reducing a short last axis is slow, so each piece is turned first.
        columns = x[part].T.copy()
        powers = np.exp(columns - columns.max(0))
        out[part] = (powers / powers.sum(0)).T


def search(table: Array, keys: Array, out: Array) -> None:
    places = np.searchsorted(table, keys)
    out[:] = np.where(table[places] == keys, places, -1)


def moving_mean(x: Array, out: Array) -> None:
    out[:] = np.correlate(x, np.full(9, 1 / 9, np.float32))


def nearest(points: Array, centres: Array, out: Array) -> None:
    for part in _pieces(len(out), 2048):
        out[part] = ((points[:, part] - centres[:, :, None]) ** 2).sum(1).argmin(0)
