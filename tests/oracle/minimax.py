"""Prints the polynomials of the math library, lowest power first. It needs mpmath.

Each has the least weighted error that Remez's exchange can find.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import asin, atan, atanh, cos, erfc, exp, expm1, log, log1p, mp, mpf, pi, sin, sqrt

Function = Callable[[Any], Any]
POINTS, EXCHANGES = 400, 40

#: The function, the weight of its error, the range, and the terms in float32 and float64.
FITS: dict[str, tuple[Function, Function, tuple[float, float], tuple[int, int]]] = {
    "exp": (lambda r: (expm1(r) - r) / r**2, lambda r: r**2 / exp(r), (-0.347, 0.347), (5, 10)),
    "expm1": (lambda r: (expm1(r) - r) / r**2, abs, (-0.347, 0.347), (6, 11)),
    "exp2": (lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r, (-0.5, 0.5), (6, 11)),
    "log": (lambda f: (log1p(f) - f) / f**2, abs, (-0.293, 0.415), (9, 0)),
    "atanh": (lambda z: 2 * (atanh(sqrt(z)) / sqrt(z) - 1) / z, abs, (0, 0.0295), (0, 7)),
    "atanh's tail": (
        lambda z: 2 * (atanh(sqrt(z)) / sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z**2,
        (0, 0.0295),
        (3, 7),
    ),
    "sin": (lambda z: (sin(sqrt(z)) / sqrt(z) - 1) / z, abs, (0, 0.625), (3, 6)),
    "cos": (lambda z: (cos(sqrt(z)) - 1) / z, abs, (0, 0.625), (4, 7)),
    "atan": (lambda z: (atan(sqrt(z)) / sqrt(z) - 1) / z, abs, (0, 1), (9, 20)),
    "asin": (lambda z: (asin(sqrt(z)) / sqrt(z) - 1) / z, abs, (0, 0.25), (5, 12)),
    "log erfc to 4": (lambda t: log(erfc(1 + t)), lambda t: erfc(1 + t) + 1e-6, (0, 3), (7, 0)),
    "log erfc to 6": (lambda t: log(erfc(1 + t)), lambda t: erfc(1 + t) + 1e-14, (0, 5), (0, 17)),
}


def errors_of(terms: list[Any], xs: list[Any], ys: list[Any], weights: list[Any]) -> list[Any]:
    points = zip(xs, ys, weights, strict=True)
    return [weight * (y - mp.polyval(terms[::-1], x)) for x, y, weight in points]


def remez(xs: list[Any], ys: list[Any], weights: list[Any], size: int) -> list[Any]:
    count = size + 1
    chosen = [round((at + 0.7) * (POINTS - 1) / count) for at in range(count)]
    for _ in range(EXCHANGES):
        rows = [
            [*(xs[at] ** power for power in range(size)), (-1) ** turn / weights[at]]
            for turn, at in enumerate(chosen)
        ]
        *terms, _ = mp.lu_solve(rows, [ys[at] for at in chosen])
        errors = errors_of(terms, xs, ys, weights)
        peaks = [0]
        for at, error in enumerate(errors):
            if error * errors[peaks[-1]] < 0:
                peaks.append(at)
            elif abs(error) > abs(errors[peaks[-1]]):
                peaks[-1] = at
        while len(peaks) > count:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        if peaks == chosen or len(peaks) < count:
            break
        chosen = peaks
    return terms


def main() -> None:
    mp.dps = 80
    for name, (function, weight, (low, high), sizes) in FITS.items():
        turns = ((1 - cos(pi * (at + 0.5) / POINTS)) / 2 for at in range(POINTS))
        xs = [low + (high - low) * turn for turn in turns]
        samples = xs, [function(x) for x in xs], [weight(x) for x in xs]
        for dtype, size in zip((np.float32, np.float64), sizes, strict=True):
            if size:
                terms = [dtype(float(it)) for it in remez(*samples, size)]
                error = max(map(abs, errors_of([mpf(float(it)) for it in terms], *samples)))
                ulps = float(error) / float(np.finfo(dtype).eps)
                print(f"{name}, {dtype.__name__}, within {ulps:.3f} ulps:", *terms)


if __name__ == "__main__":
    main()
