"""The ten standard workloads, as a GPU programmer would write them."""

from math import exp, log, sqrt

from Urutu import *

TILE = 16
BLOCK = 256
BINS = 256


@Urutu("gpu")
def saxpy(a, x, y, out):
    i = tx + bx * Tx
    if i < len(x):
        out[i] = a * x[i] + y[i]


def normal_cdf(d):
    k = 1 / (1 + 0.2316419 * abs(d))
    series = k * (
        0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = 0.39894228 * exp(-0.5 * d * d) * series
    return 1 - tail if d > 0 else tail


@Urutu("gpu")
def black_scholes(price, strike, years, out):
    i = tx + bx * Tx
    if i < len(price):
        width = 0.3 * sqrt(years[i])
        d = (log(price[i] / strike[i]) + 0.065 * years[i]) / width
        upper, lower = normal_cdf(d), normal_cdf(d - width)
        present = strike[i] * exp(-0.02 * years[i])
        out[0, i] = price[i] * upper - present * lower
        out[1, i] = present * (1 - lower) - price[i] * (1 - upper)


@Urutu("gpu")
def mandelbrot(step, limit, out):
    col, row = tx + bx * Tx, ty + by * Ty
    if row < out.shape[0] and col < out.shape[1]:
        real, imaginary = float32(col) * step - 2, float32(row) * step - 1.5
        x, y, count = 0.0, 0.0, 0
        while count < limit and x * x + y * y <= 4:
            x, y = x * x - y * y + real, 2 * x * y + imaginary
            count += 1
        out[row, col] = count


@Urutu("gpu")
def nbody(x, y, z, mass, out):
    i = tx + bx * Tx
    if i < len(x):
        ax, ay, az = 0.0, 0.0, 0.0
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            nearness = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01)
            pull = mass[j] * nearness * nearness * nearness
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        out[0, i], out[1, i], out[2, i] = ax, ay, az


@Urutu("gpu")
def matmul(a, b, out):
    col, row = tx + bx * Tx, ty + by * Ty
    if row < out.shape[0] and col < out.shape[1]:
        total = 0.0
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, col]
        out[row, col] = total


@Urutu("gpu")
def matmul_tiled(a, b, out):
    rows, depth = a.shape
    cols = b.shape[1]
    a_tile, b_tile = shared((TILE, TILE), float32), shared((TILE, TILE), float32)
    col, row = tx + bx * TILE, ty + by * TILE
    total = 0.0
    for start in range(0, depth, TILE):
        a_tile[ty, tx] = a[row, start + tx] if row < rows and start + tx < depth else 0
        b_tile[ty, tx] = b[start + ty, col] if col < cols and start + ty < depth else 0
        syncthreads()
        for k in range(TILE):
            total += a_tile[ty, k] * b_tile[k, tx]
        syncthreads()
    if row < rows and col < cols:
        out[row, col] = total


@Urutu("gpu")
def blur5x5(image, weights, out):
    col, row = tx + bx * Tx, ty + by * Ty
    height, width = image.shape
    if 2 <= row < height - 2 and 2 <= col < width - 2:
        total = 0.0
        for i in range(5):
            for j in range(5):
                total += weights[i, j] * image[row + i - 2, col + j - 2]
        out[row, col] = total


@Urutu("gpu")
def jacobi(u, out):
    j, i = tx + bx * Tx, ty + by * Ty
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


def add_block(value, out):
    """Adds the block's values to `out[0]`, by a tree."""
    partial = shared(BLOCK, float32)
    partial[tx] = value
    syncthreads()
    half = BLOCK // 2
    while half > 0:
        if tx < half:
            partial[tx] += partial[tx + half]
        syncthreads()
        half //= 2
    if tx == 0:
        atomic_add(out, 0, partial[0])


@Urutu("gpu")
def sum_1(x, out):
    i = tx + bx * Tx
    add_block(x[i] if i < len(x) else 0, out)


@Urutu("gpu")
def sum_32(x, out):
    total = 0.0
    for k in range(32):
        i = tx + (bx * 32 + k) * Tx
        if i < len(x):
            total += x[i]
    add_block(total, out)


@Urutu("gpu")
def sum_striding(x, out):
    total = 0.0
    for i in range(tx + bx * Tx, len(x), Bx * Tx):
        total += x[i]
    add_block(total, out)


@Urutu("gpu")
def histogram(x, out):
    i = tx + bx * Tx
    if i < len(x):
        atomic_add(out, int(x[i] * BINS), 1)


@Urutu("gpu")
def histogram_shared(x, out):
    counts = shared(BINS, int32)
    for k in range(64):
        i = tx + (bx * 64 + k) * Tx
        if i < len(x):
            atomic_add(counts, int(x[i] * BINS), 1)
    syncthreads()
    if tx < BINS:
        atomic_add(out, tx, counts[tx])


@Urutu("gpu")
def spmv(starts, columns, values, x, out):
    row = tx + bx * Tx
    if row < len(out):
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        out[row] = total
