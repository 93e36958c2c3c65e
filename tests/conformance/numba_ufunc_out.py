"""NumPy's math functions write into an array that is given last, or as `out`."""

# /// launch
# threads = 2
#
# [args]
# x = { dtype = "float32", values = [[1.0, 4.0], [9.0, 16.0]] }
# roots = { dtype = "float32", shape = [2, 2] }
#
# [expect]
# roots = [[1.0, 2.0], [3.0, 4.0]]
# x = [[1.0, 1.0], [0.0, 1.0]]
# ///

import numpy as np
from numba import cuda


@cuda.jit
def kernel(x, roots):
    row = cuda.grid(1)
    np.sqrt(x[row], roots[row])
    np.fmod(x[row], np.float32(3), out=x[row])
