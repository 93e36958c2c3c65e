"""A later stage may have lost its checks to an earlier one's, so it must not run after a fault."""

# /// launch
# threads = 2
#
# [args]
# x = { dtype = "int32", shape = 4 }
# ///
from Urutu import *


@Urutu("gpu")
def store(x, at):
    x[at] = 1


@Urutu("gpu")
def kernel(x):
    for at in range(0, 2_000_000_000, 500_000_000):
        assert at < len(x)  # error: AssertionError
        store([1], x, at)
