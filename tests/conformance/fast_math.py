"""`fastmath=True` may cost a few digits. Integers and checks are as they were."""

# /// launch
# threads = 64
#
# [args]
# x = { shape = 64, dtype = "float32", fill = "0.5 + i / 32" }
# y = { shape = 64, dtype = "float32" }
# whole = { shape = 64, dtype = "int32" }
#
# [expect]
# y = { value = "x ** -0.5 + exp(x) / (1 + x) + log(x)", rtol = 1e-4 }
# whole = "(i - 30) * 1000003 // 7"
# ///
from Urutu import *


@Urutu("gpu", fastmath=True)
def kernel(x, y, whole):
    y[tx] = 1 / sqrt(x[tx]) + exp(x[tx]) / (1 + x[tx]) + log(x[tx])
    whole[tx] = (tx - 30) * 1000003 // 7
