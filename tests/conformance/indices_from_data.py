"""An index that comes from data may count from the end, and may change between its uses."""

# /// launch
# threads = 4
#
# [args]
# links = { dtype = "int32", values = [-1, 2, -5, 1, -3] }
# far = { dtype = "int64", values = [-5, 4, -1, 0] }
# x = { dtype = "float32", values = [-1.5, 0.5, 1e10, -4.0] }
# short = { dtype = "int32", values = [1, 2, 3, 4, 5] }
# long = { dtype = "int32", values = [10, 20, 30, 40, 50, 60, 70] }
# out = { shape = [4, 4], dtype = "int32" }
#
# [expect]
# out = [
#   [-225, 0, 31, 70],
#   [-467, 33, 55, 10],
#   [-69, 126, 75, 70],
#   [222, 136, 11, 40],
# ]
# ///
from Urutu import *


@Urutu("gpu")
def kernel(links, far, x, short, long, out):
    at = links[tx]
    out[tx, 0] = short[at] + long[at] + 100 * links[at]
    for _ in range(tx):
        out[tx, 1] += short[at]
        at = links[at]
        out[tx, 1] += long[at]
    out[tx, 2] = short[far[tx]] + long[far[tx]]
    out[tx, 3] = long[min(int(x[tx]), 6)]
