# /// launch
# threads = 4
# args.a = [1, 2, 3, 4]
# args.limits = [8, 2]
# args.out = [0, 0, 0, 0, 0, 0, 0, 0]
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
