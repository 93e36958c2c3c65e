"""`frexp`, `ldexp`, `nextafter` and `remainder` are exact in float64."""

# /// launch
# threads = 8
#
# [args]
# x = { dtype = "float64", values = [1.0, -0.3, 5.0, 7.0, -0.0, 1.7e308, 1e-30, -7.5] }
# y = { dtype = "float64", values = [0.0, 0.1, 2.0, -2.0, 0.0, inf, 1e-30, 5.0] }
# n = { dtype = "int32", values = [0, 3, -5, 100, 7, -200, 2147483647, -2147483648] }
# powers = { dtype = "int32", shape = 8 }
# out = { dtype = "float64", shape = [4, 8] }
#
# [expect]
# powers = [1, -1, 3, 3, 0, 1024, -99, 3]
# out = { rtol = 0, atol = 0, values = [
#   [0.5, -0.6, 0.625, 0.875, -0.0, 0.9456563898655606, 0.6338253001141148, -0.9375],
#   [1.0, -2.4, 0.15625, 8.873554201597606e+30, -0.0, 1.057912597236394e+248, inf, -0.0],
#   [0.9999999999999999, -0.29999999999999993, 4.999999999999999, 6.999999999999999, 0.0, 1.7000000000000001e+308, 1e-30, -7.499999999999999],
#   [0.0, 2.7755575615628914e-17, 1.0, -1.0, 0.0, 1.7e+308, 0.0, 2.5],
# ] }
# ///
# refusal: float64
import math

from Urutu import *


@Urutu("gpu")
def kernel(x, y, n, powers, out):
    out[0, tx], powers[tx] = math.frexp(x[tx])
    out[1, tx] = math.ldexp(x[tx], n[tx])
    out[2, tx] = math.nextafter(x[tx], y[tx])
    out[3, tx] = math.remainder(x[tx], y[tx]) if y[tx] else 0
