"""Swapping arguments copies nothing, and holds across stages."""

# /// launch
# [args]
# a = { dtype = "int32", values = [1, 0, 0, 0, 0, 2] }
# b = { dtype = "int32", values = [7, 7, 7, 7, 7, 7] }
#
# [expect]
# a = [5, 26, 32, 16, 3, 2]
# b = [7, 21, 18, 7, 1, 2]
# ///
from Urutu import *


@Urutu("gpu")
def spread(source, target):
    target[tx] = source[tx] + source[tx - 1]


@Urutu("gpu")
def kernel(a, b):
    for _ in range(3):
        spread([6], a, b)
        a, b = b, a
    for _ in range(3):
        b[1:] = b[:-1] + a[1:]
        a, b = b, a
