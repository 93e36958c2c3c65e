"""What the installed package costs: a launch, a first result, and a large array.

Run it with the Python in which the wheel is installed. Every result is checked before it counts.
With KILN_WORKER set to a `kiln` binary, it measures the way through a worker.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

SIDE, ROUNDS = 64, 100
PROCESSES = 9


def store_one(out: Any) -> None:
    out[0] = 1.0


def saxpy(a: float, x: Any, y: Any) -> None:
    i = cuda.grid(1)
    if i < len(y):
        y[i] = a * x[i] + y[i]


def mandelbrot(out: Any) -> None:
    column, row = cuda.grid(2)
    real, imaginary, x, y, count = column * 3 / SIDE - 2, row * 3 / SIDE - 1.5, 0.0, 0.0, 0
    while count < ROUNDS and x * x + y * y <= 4.0:
        x, y, count = x * x - y * y + real, 2 * x * y + imaginary, count + 1
    out[row, column] = count


def microseconds(call: Callable[[], object]) -> float:
    """The median of calls that are timed one at a time, so the clock's own cost is included."""
    times: list[float] = []
    deadline = time.perf_counter() + 0.5
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def launches() -> None:
    from Urutu import Urutu

    numba_style, urutu_style, scaled = cuda.jit(store_one), Urutu(store_one), cuda.jit(saxpy)
    declared = cuda.jit("void(float64, float64[:], float64[:])")(saxpy)
    host, resident = np.zeros(1, np.float32), cuda.device_array(1, np.float32)
    x, y, factors = np.ones(256), np.zeros(256), iter(range(10**9))
    forms: dict[str, Callable[[], object]] = {
        "kernel[1, 1](device array)": lambda: numba_style[1, 1](resident),
        "the same, and synchronize()": lambda: (numba_style[1, 1](resident), cuda.synchronize()),
        "kernel[1, 1](NumPy array)": lambda: numba_style[1, 1](host),
        "kernel([1, 1, 1], [1, 1, 1], NumPy array)": lambda: urutu_style(
            [1, 1, 1], [1, 1, 1], host
        ),
        "saxpy of 256, a new scalar each time": lambda: scaled[1, 256](float(next(factors)), x, y),
        "the same with a signature": lambda: declared[1, 256](next(factors), x, y),
        "the same with keywords": lambda: scaled[1, 256](a=float(next(factors)), x=x, y=y),
    }
    for form, call in forms.items():
        print(f"{form:48}{microseconds(call):8.2f} µs")
    assert host[0] == resident[0] == 1 and y[0] == sum(range(next(factors)))


def first_result(device: str) -> None:
    """Prints the milliseconds from having NumPy to having a picture."""
    global cuda
    start = time.perf_counter()
    import kiln
    from kiln import cuda

    kiln.use(device)
    out = np.zeros((SIDE, SIDE), np.int32)
    cuda.jit(mandelbrot)[(SIDE // 16, SIDE // 16), (16, 16)](out)
    print((time.perf_counter() - start) * 1e3)
    assert out[0, 0] == 1 and out[SIDE // 2, SIDE // 2] == ROUNDS


def first_results(device: str) -> None:
    inside, whole = [], []
    for _ in range(PROCESSES):
        with tempfile.TemporaryDirectory() as cache:
            caches = dict.fromkeys(("KILN_CACHE_DIR", "XDG_CACHE_HOME"), cache)
            command, start = [sys.executable, __file__, device, "--first"], time.perf_counter()
            inside.append(float(subprocess.check_output(command, env=os.environ | caches)))
            whole.append((time.perf_counter() - start) * 1e3)
    print(f"{'first result, after importing NumPy':48}{statistics.median(inside):8.2f} ms")
    print(f"{'the whole process':48}{statistics.median(whole):8.2f} ms")


def copies() -> None:
    host = np.arange(32_000_000.0)
    resident, back = cuda.to_device(host), np.ones_like(host)
    forms: dict[str, Callable[[], object]] = {
        "copy of 256 MB to a device array": lambda: resident.copy_to_device(host),
        "and back": lambda: resident.copy_to_host(back),
    }
    for form, call in forms.items():
        print(f"{form:48}{host.nbytes / microseconds(call) / 1e3:8.2f} GB/s")
    assert np.array_equal(host, back)


def large_array() -> None:
    def peak_megabytes() -> float:
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6

    y, kernel = np.ones(250_000_000, np.float32), cuda.jit(saxpy)
    before, start = peak_megabytes(), time.perf_counter()
    kernel.forall(len(y))(np.float32(2), y, y)
    print(f"{'saxpy on 1 GB, in place':48}{(time.perf_counter() - start) * 1e3:8.2f} ms")
    print(f"{'growth of peak memory':48}{peak_megabytes() - before:8.2f} MB")
    assert y.min() == y.max() == 3


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="cpu")
    parser.add_argument("--first", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.first:
        first_result(options.device)
    else:
        import kiln
        from kiln import cuda

        kiln.use(options.device)
        launches()
        first_results(options.device)
        large_array()
        copies()
