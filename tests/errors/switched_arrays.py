"""What a name that switches between arrays cannot do, and what `is` cannot compare."""

# /// launch
# threads = 2
#
# [args]
# a = { shape = 2 }
# b = { shape = 2 }
# longer = { shape = 3 }
# ///
from Urutu import *


@Urutu("gpu")
def kernel(a, b, longer):
    __shared is s, t
    s[tx] = t[tx] = a[tx]
    s, t = t, s  # error: assigning to it copies
    either = a
    if tx:
        either = longer
    either[0] = 1  # error: only of one dtype, shape and kind of memory
    kept = local(2, float32)
    for _ in range(2):
        fresh = local(2, float32)
        kept = fresh
    b[0] = kept[0]  # error: made before any loop
    b[0] = (a[0] > 0) is True  # error: NumPy's bool
    b[1] = tx is bx  # error: `is` compares only bools
    return a if tx else b  # error: this may be `a` or `b`
