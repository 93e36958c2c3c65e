"""`is` compares bools, and a number is never a bool."""

# /// launch
# threads = 2
#
# [args]
# flag = true
# out = { dtype = "bool", shape = [2, 4] }
#
# [expect]
# out = [
#   [true, true, true, false],
#   [false, false, false, false],
# ]
# ///
from Urutu import *


@Urutu("gpu")
def kernel(flag, out):
    first = tx == 0
    out[tx, 0] = first is True
    out[tx, 1] = first is not False
    out[tx, 2] = flag is first
    out[tx, 3] = tx is True
