"""A loop's `else` runs unless its own `break` ends it."""

# /// launch
# threads = 6
#
# [args]
# x = { dtype = "int32", values = [2, 9, 11, 15, 1, 49] }
# out = { dtype = "int32", shape = [3, 6] }
#
# [expect]
# out = [
#   [2, 3, 11, 3, 1, 7],
#   [0, 1, 2, -1, 0, -1],
#   [1, 2, 3, 4, 4, 4],
# ]
# ///
from Urutu import *


def least_factor(n):
    for factor in range(2, n):
        if n % factor == 0:
            break
    else:
        return n
    return factor


@Urutu("gpu")
def kernel(x, out):
    out[0, tx] = least_factor(x[tx])
    at = 0
    while x[at] < x[tx]:
        at += 1
        if at == 3:
            found = -1
            break
    else:
        found = at
    out[1, tx] = found
    for row in range(4):
        for column in range(row):
            if column == tx:
                break
        else:
            out[2, tx] += 1
            continue
        break
