"""An index that comes from a float is shown whole, though 32 bits do for those in range."""

# /// launch
# threads = 3
#
# [args]
# x = { dtype = "float32", values = [1.5, 8589934592.0, -2.5] }
# counts = { shape = 4, dtype = "int32" }
# ///
from Urutu import *


# fmt: off
@Urutu("gpu")
def kernel(x, counts):
    atomic_add(counts, int(x[tx]), 1)  # error: IndexError: index 8589934592 is out of range for `counts`, whose length is 4, in thread 1
