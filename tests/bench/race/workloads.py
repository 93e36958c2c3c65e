"""Each workload's size, inputs and right answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .contenders import numpy_forms

Array = NDArray[Any]
#: The arguments, of which the last is the output, as zeros.
Arguments = tuple[Any, ...]


@dataclass(frozen=True)
class Workload:
    name: str
    make: Callable[[int], Arguments]
    size: int
    #: The work grows as this power of the size.
    power: int = 1
    #: What a size must be a multiple of, for kernels without guards.
    step: int = 256
    #: The error allowed in an element, as a fraction of the largest.
    tolerance: float = 0.0
    #: The fraction of elements that may be further off.
    outliers: float = 0.0
    #: The kernel adds to its output, so clearing that is part of the work.
    accumulates: bool = False

    def size_at(self, scale: float) -> int:
        """The size that makes about `scale` times the work."""
        return max(1, round(self.size * scale ** (1 / self.power) / self.step)) * self.step

    def answer(self, arguments: Arguments) -> Array:
        """NumPy's result. It works in float64 where the order of a long sum could matter."""
        *inputs, out = arguments
        if self.name in ("black_scholes", "nbody", "matmul"):
            inputs, out = [it.astype(np.float64) for it in inputs], out.astype(np.float64)
        out = np.zeros_like(out)
        getattr(numpy_forms, self.name)(*inputs, out)
        return out

    def accepts(self, actual: Array, expected: Array) -> bool:
        actual, expected = actual.reshape(-1), expected.reshape(-1)
        allowed = self.tolerance * max(float(expected.max()), -float(expected.min()))
        right = 0
        for start in range(0, len(actual), 1 << 16):
            part = slice(start, start + (1 << 16))
            right += np.count_nonzero(abs(actual[part].astype(float) - expected[part]) <= allowed)
        return bool(right >= (1 - self.outliers) * len(expected))


def _reals(seed: int, shape: Any, low: float = 0, high: float = 1) -> Array:
    values = np.random.default_rng(seed).random(shape, np.float32)
    values *= high - low
    values += low
    return values


def _whole(seed: int, shape: Any, low: int, high: int, dtype: Any = np.int32) -> Array:
    return np.random.default_rng(seed).integers(low, high, shape, dtype)


def _out(shape: Any, dtype: DTypeLike = np.float32) -> Array:
    return np.zeros(shape, dtype)


def _saxpy(n: int) -> Arguments:
    return 2.5, _reals(1, n), _reals(2, n), _out(n)


def _black_scholes(n: int) -> Arguments:
    return _reals(1, n, 5, 30), _reals(2, n, 1, 100), _reals(3, n, 0.25, 10), _out((2, n))


def _mandelbrot(n: int) -> Arguments:
    return 3 / n, 256, _out((n, n), np.int32)


def _nbody(n: int) -> Arguments:
    return *(_reals(seed, n) for seed in range(4)), _out((3, n))


def _matmul(n: int) -> Arguments:
    return _reals(1, (n, n), -1, 1), _reals(2, (n, n), -1, 1), _out((n, n))


def _blur5x5(n: int) -> Arguments:
    return _reals(1, (n, n)), _reals(2, (5, 5), 0, 0.08), _out((n, n))


def _square(n: int) -> Arguments:
    return _reals(1, (n, n)), _out((n, n))


def _reduce_sum(n: int) -> Arguments:
    # Small whole numbers sum exactly in any order.
    return _whole(1, n, -8, 9, np.int8).astype(np.float32), _out(1)


def _histogram(n: int) -> Arguments:
    return _reals(1, n), _out(256, np.int32)


def _spmv(n: int) -> Arguments:
    starts = _out(n + 1, np.int32)
    np.cumsum(_whole(1, n, 4, 29), out=starts[1:])
    return starts, _whole(2, starts[-1], 0, n), _reals(3, starts[-1]), _reals(4, n), _out(n)


def _lengths(n: int) -> Arguments:
    return _reals(1, (n, 3), -1, 1), _out(n)


def _hashing(n: int) -> Arguments:
    return _whole(1, n, 0, 2**32, np.uint32), _out(n, np.uint32)


def _greyscale(n: int) -> Arguments:
    return _whole(1, (n, n, 3), 0, 256, np.uint8), _out((n, n), np.uint8)


def _haversine(n: int) -> Arguments:
    return _reals(1, n, -0.5, 1.5).astype(float), _reals(2, n, -3, 3).astype(float), _out(n, float)


def _heat3d(n: int) -> Arguments:
    return _reals(1, (n, n, n)), _out((n, n, n))


def _softmax(n: int) -> Arguments:
    return _reals(1, (n, 10), -5, 5), _out((n, 10))


def _search(n: int) -> Arguments:
    table = np.cumsum(_whole(1, 1 << 16, 1, 4), dtype=np.int32)
    return table, _whole(2, n, 0, table[-1]), _out(n, np.int32)


def _moving_mean(n: int) -> Arguments:
    return _reals(1, n + 8), _out(n)


def _nearest(n: int) -> Arguments:
    return _reals(1, (4, n)), _reals(2, (32, 4)), _out(n, np.int32)


STANDARD = [
    Workload("saxpy", _saxpy, 1 << 24, tolerance=1e-6),
    Workload("black_scholes", _black_scholes, 1 << 22, tolerance=1e-5),
    # The set's edge is chaotic, so a fused multiply-add changes a few counts.
    Workload("mandelbrot", _mandelbrot, 1024, power=2, outliers=0.005),
    Workload("nbody", _nbody, 8192, power=2, tolerance=1e-4),
    Workload("matmul", _matmul, 768, power=3, tolerance=1e-5),
    Workload("blur5x5", _blur5x5, 4096, power=2, tolerance=1e-5),
    Workload("jacobi", _square, 4096, power=2, tolerance=1e-6),
    Workload("reduce_sum", _reduce_sum, 1 << 25, step=8192, accumulates=True),
    Workload("histogram", _histogram, 1 << 24, step=16384, accumulates=True),
    Workload("spmv", _spmv, 1 << 20, tolerance=1e-5),
]
SHAPES = [
    Workload("transpose", _square, 3072, power=2, step=32),
    Workload("lengths", _lengths, 1 << 23, tolerance=1e-6),
    Workload("hashing", _hashing, 1 << 23),
    Workload("greyscale", _greyscale, 4096, power=2),
    Workload("haversine", _haversine, 1 << 21, tolerance=1e-12),
    Workload("heat3d", _heat3d, 256, power=3, step=32, tolerance=1e-6),
    Workload("softmax", _softmax, 1 << 19, tolerance=1e-5),
    Workload("search", _search, 1 << 20),
    Workload("moving_mean", _moving_mean, 10_000_019, step=1, tolerance=1e-6),
    # Rounding may settle a near tie either way.
    Workload("nearest", _nearest, 1 << 20, outliers=1e-5),
]
BY_NAME = {it.name: it for it in STANDARD + SHAPES}
STREAMING = ("saxpy", "jacobi", "reduce_sum")
COMPUTE_BOUND = ("black_scholes", "mandelbrot", "nbody", "matmul")
