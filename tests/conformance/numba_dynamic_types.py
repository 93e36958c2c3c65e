"""Dynamic shared memory may be seen as several types at once. NumPy's views gave these values."""

# /// launch
# threads = 4
# params.dynamic_shared_bytes = 64
#
# [args]
# out = { dtype = "int64", shape = [4, 7] }
#
# [expect]
# out = [
#   [1056964608, 7, 0, -33752070, 0, 0, -84442488751981574],
#   [1069547520, 5, 255, -19660800, -300, -2, 47185722792],
#   [1075838976, 3, 254, -58917464, -600, 0, -8589934592],
#   [1080033280, 1, 253, 10, -900, -4, -17179869184],
# ]
# ///

from numba import cuda, float32, int16, int32, int64, uint8


@cuda.jit
def kernel(out):
    t = cuda.threadIdx.x
    floats = cuda.shared.array(0, float32)
    ints = cuda.shared.array(0, int32)
    octets = cuda.shared.array(0, uint8)
    shorts = cuda.shared.array(0, int16)[18:]
    longs = cuda.shared.array(0, int64)
    floats[t] = float32(t) + float32(0.5)
    ints[4 + t] = -t
    octets[32 + t] = 250 + t
    shorts[t] = -300 * t
    if t < 2:
        longs[6 + t] = -(t + 1) << 33
    cuda.atomic.add(ints, 11, t + 1)
    cuda.syncthreads()
    out[t, 0], out[t, 1], out[t, 2] = ints[t], floats[3 - t] * float32(2), octets[16 + 4 * t]
    out[t, 3], out[t, 4], out[t, 5], out[t, 6] = ints[8 + t], shorts[t], ints[12 + t], longs[4 + t]
