"""`frexp`, `ldexp`, `nextafter` and `remainder` are exact in float32."""

# /// launch
# threads = 8
#
# [args]
# x = { dtype = "float32", values = [1.0, -0.3, 5.0, 7.0, -0.0, 3e38, 1e-30, -7.5] }
# y = { dtype = "float32", values = [0.0, 0.1, 2.0, -2.0, 0.0, inf, 1e-30, 5.0] }
# n = { dtype = "int32", values = [0, 3, -5, 100, 7, -200, 2147483647, -2147483648] }
# powers = { dtype = "int32", shape = 8 }
# out = { dtype = "float32", shape = [4, 8] }
#
# [expect]
# powers = [1, -1, 3, 3, 0, 128, -99, 3]
# out = { rtol = 0, atol = 0, values = [
#   [0.5, -0.6, 0.625, 0.875, -0.0, 0.88162076, 0.6338253, -0.9375],
#   [1.0, -2.4, 0.15625, 8.873554e+30, -0.0, 1.8669046e-22, inf, -0.0],
#   [0.99999994, -0.29999998, 4.9999995, 6.9999995, 0.0, 3.0000002e+38, 1e-30, -7.4999995],
#   [0.0, -7.450581e-09, 1.0, -1.0, 0.0, 3e+38, 0.0, 2.5],
# ] }
# ///
import math

from Urutu import *


@Urutu("gpu")
def kernel(x, y, n, powers, out):
    out[0, tx], powers[tx] = math.frexp(x[tx])
    out[1, tx] = math.ldexp(x[tx], n[tx])
    out[2, tx] = math.nextafter(x[tx], y[tx])
    out[3, tx] = math.remainder(x[tx], y[tx]) if y[tx] else 0
