"""A name may switch between arrays, in loops, branches, choices and helpers."""

# /// launch
# threads = 8
#
# [args]
# x = { dtype = "int32", values = [3, 1, 4, 1, 5, 9, 2, 6] }
# even = { dtype = "int32", values = [0, 0] }
# odd = { dtype = "int32", values = [0, 0] }
#
# [expect]
# x = [3003, 4004, 8008, 9009, 14111, 23119, 25117, 31122]
# even = [3, 50]
# odd = [5, 67]
# ///
from Urutu import *


def larger_first(a, b):
    if a[tx] > b[tx]:
        return a, b
    return b, a


@Urutu("gpu")
def kernel(x, even, odd):
    now, then = shared(8, int32), shared(8, int32)
    now[tx] = x[tx]
    syncthreads()
    step = 1
    while step < Tx:
        then[tx] = now[tx] + (now[tx - step] if tx >= step else 0)
        syncthreads()
        now, then = then, now
        step *= 2
    counts = odd if now[tx] % 2 else even
    atomic_add(counts, 0, 1)
    atomic_add((even, odd)[tx % 2][1:], 0, now[tx])
    high, low = larger_first(now, then)
    low[tx] += 100
    x[tx] = 1000 * high[tx] + then[tx]
