"""Python that a GPU cannot run says what to write in its place."""

# /// launch
# threads = 2
#
# [args]
# x = { shape = 2, dtype = "float32" }
# ///
import os

from Urutu import *

DATA = open("data.txt")  # error: `open` is not defined


def again(n):
    return again(n - 1)  # error: rewrite it as a loop


@Urutu("gpu")
def kernel(x):
    squares = [k * k for k in range(3)]  # error: write a `for` loop
    f = lambda v: v  # error: define the function with `def`
    table = {1: 2}  # error: use a tuple
    x[0] = 1j  # error: a real number is needed
    x[0] = again(tx)
    x[0] = os.getpid()  # error: cannot use the module `os`
    x[0] = DATA
    raise ValueError(x[0])  # error: with a plain string or nothing
