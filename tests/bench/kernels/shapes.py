"""Ten kernels of other shapes than the standard ones."""

from math import asin, cos, exp, sin, sqrt

from kiln import cuda
from kiln.types import float32
from Urutu import *

TILE = 32
ODD_BLOCK = 100
TAPS = 9


@Urutu("gpu")
def transpose(a, out):
    col, row = tx + bx * Tx, ty + by * Ty
    if row < a.shape[0] and col < a.shape[1]:
        out[col, row] = a[row, col]


@Urutu("gpu")
def transpose_tiled(a, out):
    tile = shared((TILE, TILE + 1), float32)
    col, row = tx + bx * TILE, ty + by * TILE
    if row < a.shape[0] and col < a.shape[1]:
        tile[ty, tx] = a[row, col]
    syncthreads()
    col, row = tx + by * TILE, ty + bx * TILE
    if row < out.shape[0] and col < out.shape[1]:
        out[row, col] = tile[tx, ty]


@Urutu("gpu")
def lengths(vectors, out):
    i = tx + bx * Tx
    if i < len(out):
        out[i] = sqrt(vectors[i, 0] ** 2 + vectors[i, 1] ** 2 + vectors[i, 2] ** 2)


@Urutu("gpu")
def hashing(keys, out):
    i = tx + bx * Tx
    if i < len(keys):
        h = keys[i]
        for _ in range(8):
            h = (h ^ (h >> 16)) * 0x85EBCA6B
            h = (h ^ (h >> 13)) * 0xC2B2AE35
        out[i] = h % 1_000_003


@Urutu("gpu")
def greyscale(image, out):
    col, row = tx + bx * Tx, ty + by * Ty
    if row < out.shape[0] and col < out.shape[1]:
        out[row, col] = (
            77 * image[row, col, 0] + 150 * image[row, col, 1] + 29 * image[row, col, 2]
        ) >> 8


@Urutu("gpu")
def haversine(latitude, longitude, out):
    i = tx + bx * Tx
    if i < len(out):
        north, east = sin((latitude[i] - 0.9) / 2), sin((longitude[i] - 0.2) / 2)
        out[i] = 12742 * asin(sqrt(north * north + 0.62161 * cos(latitude[i]) * east * east))


@Urutu("gpu")
def heat3d(u, out):
    k, j, i = tx + bx * Tx, ty + by * Ty, tz + bz * Tz
    n = len(u)
    if 0 < i < n - 1 and 0 < j < n - 1 and 0 < k < n - 1:
        around = (
            u[i - 1, j, k]
            + u[i + 1, j, k]
            + u[i, j - 1, k]
            + u[i, j + 1, k]
            + u[i, j, k - 1]
            + u[i, j, k + 1]
        )
        out[i, j, k] = 0.4 * u[i, j, k] + 0.1 * around


@Urutu("gpu")
def softmax(x, out):
    row = tx + bx * Tx
    if row < len(x):
        top = x[row, 0]
        for j in range(1, x.shape[1]):
            top = max(top, x[row, j])
        total = 0.0
        for j in range(x.shape[1]):
            out[row, j] = exp(x[row, j] - top)
            total += out[row, j]
        for j in range(x.shape[1]):
            out[row, j] /= total


@Urutu("gpu")
def search(table, keys, out):
    i = tx + bx * Tx
    if i >= len(keys):
        return
    low, high = 0, len(table) - 1
    while low <= high:
        middle = (low + high) // 2
        if table[middle] == keys[i]:
            out[i] = middle
            return
        if table[middle] < keys[i]:
            low = middle + 1
        else:
            high = middle - 1
    out[i] = -1


@Urutu("gpu")
def moving_mean(x, out):
    window = shared(ODD_BLOCK + TAPS - 1, float32)
    i = tx + bx * Tx
    if i < len(x):
        window[tx] = x[i]
    if tx < TAPS - 1 and i + Tx < len(x):
        window[tx + Tx] = x[i + Tx]
    syncthreads()
    if i < len(out):
        total = 0.0
        for k in range(TAPS):
            total += window[tx + k]
        out[i] = total / TAPS


@cuda.jit
def nearest(points, centres, out):
    i = cuda.grid(1)
    if i < points.shape[1]:
        least, best = float32(1e30), 0
        for c in range(centres.shape[0]):
            distance = float32(0)
            for axis in range(centres.shape[1]):
                distance += (points[axis, i] - centres[c, axis]) ** 2
            if distance < least:
                least, best = distance, c
        out[i] = best
