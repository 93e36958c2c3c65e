"""Assigning one parameter leaves another alone, though both were given the same expression."""

# /// launch
# threads = 4
# args.a = { values = [1, 2, 3, 4], dtype = "int32" }
# args.out = { values = [0, 0, 0, 0], dtype = "int32" }
# expect.out = [1003, 2005, 3007, 4009]
# ///
from Urutu import *


def change_the_first(p, q):
    p = p * 2 + 1
    return p + q * 1000


@Urutu("gpu")
def kernel(a, out):
    out[tx] = change_the_first(a[tx], a[tx])
