"""Once every thread has left a loop, it has no more rounds."""

# /// launch
# threads = 4
# args.a = { values = [1, 2, 3, 4], dtype = "int32" }
# args.limits = { values = [8, 2], dtype = "int32" }
# args.out = { values = [0, 0, 0, 0, 0, 0, 0, 0], dtype = "int32" }
# expect.out = [1, 1, 1, 0, 0, 0, 0, 0]
# ///
from Urutu import *


@Urutu("gpu", checked=False)
def kernel(a, limits, out):
    for k in range(limits[0]):
        out[k] = 1
        if a[tx] > 0:
            if k < limits[1]:
                continue
            break
        a[tx] += 1
