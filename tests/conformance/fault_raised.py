"""`raise` ends its path, and is a fault with its own name and words."""

# /// launch
# threads = 4
#
# [args]
# x = { dtype = "int32", values = [1, 2, -3, 4] }
# ///
from Urutu import *


def half(n):
    if n >= 0:
        return n // 2
    raise ValueError("it is negative")  # error: ValueError: it is negative, in thread 2


@Urutu("gpu")
def kernel(x):
    if x[tx] < 100:
        value = half(x[tx])
    else:
        raise RuntimeError
    syncthreads()
    x[tx] = value
