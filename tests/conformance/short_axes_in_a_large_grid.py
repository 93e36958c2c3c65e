"""A large launch is built for its short lengths, and with no guard that every thread passes."""

# /// launch
# threads = 128
# blocks = 128
#
# [args]
# rows = { shape = [16384, 3], dtype = "int32", fill = "i + j" }
# taps = { dtype = "int32", values = [1, 10, 100] }
# out = { shape = 16384, dtype = "int32" }
#
# [expect]
# out = "111 * i + 210 + (i + 2 if i < 16383 else 0)"
# ///
from Urutu import *


@Urutu("gpu")
def kernel(rows, taps, out):
    i = tx + bx * Tx
    if i >= len(out):
        return
    for k in range(len(taps)):
        out[i] += taps[k] * rows[i, k]
    if i + 1 < len(out):
        out[i] += rows[i, -1]
