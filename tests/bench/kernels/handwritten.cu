// The ten standard workloads in CUDA C, for any size, as an expert would write them.
// Each kernel has its Kiln twin's name and method. None checks an index that comes from data.

#define KERNEL extern "C" __global__ void __launch_bounds__(256)
#define READ(type) const type *__restrict__
#define WRITE(type) type *__restrict__

__device__ int across() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int down() { return blockIdx.y * blockDim.y + threadIdx.y; }

KERNEL saxpy(float a, READ(float) x, READ(float) y, WRITE(float) out, int n) {
    int i = across();
    if (i < n) out[i] = a * x[i] + y[i];
}

__device__ float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabsf(d));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * expf(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

KERNEL black_scholes(READ(float) price, READ(float) strike, READ(float) years, WRITE(float) out, int n) {
    int i = across();
    if (i >= n) return;
    float width = 0.3f * sqrtf(years[i]);
    float d = (logf(price[i] / strike[i]) + 0.065f * years[i]) / width;
    float upper = normal_cdf(d), lower = normal_cdf(d - width);
    float present = strike[i] * expf(-0.02f * years[i]);
    out[i] = price[i] * upper - present * lower;
    out[n + i] = present * (1 - lower) - price[i] * (1 - upper);
}

KERNEL mandelbrot(float step, int limit, WRITE(int) out, int n) {
    int col = across(), row = down(), count = 0;
    if (row >= n || col >= n) return;
    float real = col * step - 2, imaginary = row * step - 1.5f, x = 0, y = 0;
    while (count < limit && x * x + y * y <= 4) {
        float old_x = x;
        x = x * x - y * y + real;
        y = 2 * old_x * y + imaginary;
        count++;
    }
    out[row * n + col] = count;
}

KERNEL nbody(READ(float) x, READ(float) y, READ(float) z, READ(float) mass, WRITE(float) out, int n) {
    int i = across();
    if (i >= n) return;
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        float nearness = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = mass[j] * nearness * nearness * nearness;
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
    }
    out[i] = ax;
    out[n + i] = ay;
    out[2 * n + i] = az;
}

KERNEL matmul_tiled(READ(float) a, READ(float) b, WRITE(float) out, int n) {
    __shared__ float a_tile[16][16], b_tile[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
    float total = 0;
    for (int start = 0; start < n; start += 16) {
        a_tile[ty][tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
        b_tile[ty][tx] = col < n && start + ty < n ? b[(start + ty) * n + col] : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) total += a_tile[ty][k] * b_tile[k][tx];
        __syncthreads();
    }
    if (row < n && col < n) out[row * n + col] = total;
}

KERNEL blur5x5(READ(float) image, READ(float) weights, WRITE(float) out, int n) {
    int col = across(), row = down();
    if (row < 2 || row >= n - 2 || col < 2 || col >= n - 2) return;
    float total = 0;
#pragma unroll
    for (int i = 0; i < 5; i++)
#pragma unroll
        for (int j = 0; j < 5; j++) total += weights[i * 5 + j] * image[(row + i - 2) * n + col + j - 2];
    out[row * n + col] = total;
}

KERNEL jacobi(READ(float) u, WRITE(float) out, int n) {
    int j = across(), i = down(), at = i * n + j;
    if (i < 1 || i >= n - 1 || j < 1 || j >= n - 1) return;
    out[at] = 0.25f * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
}

KERNEL sum_32(READ(float) x, float *out, int n) {
    __shared__ float partial[256];
    int tx = threadIdx.x, first = blockIdx.x * 32 * 256 + tx;
    float total = 0;
#pragma unroll
    for (int k = 0; k < 32; k++)
        if (first + k * 256 < n) total += x[first + k * 256];
    partial[tx] = total;
#pragma unroll
    for (int apart = 128; apart > 0; apart /= 2) {
        __syncthreads();
        if (tx < apart) partial[tx] += partial[tx + apart];
    }
    if (tx == 0) atomicAdd(out, partial[0]);
}

KERNEL histogram_shared(READ(float) x, int *out, int n) {
    __shared__ int counts[256];
    int tx = threadIdx.x, first = blockIdx.x * 64 * 256 + tx;
    counts[tx] = 0;
    __syncthreads();
    for (int k = 0; k < 64; k++)
        if (first + k * 256 < n) atomicAdd(counts + (int)(x[first + k * 256] * 256), 1);
    __syncthreads();
    atomicAdd(out + tx, counts[tx]);
}

KERNEL spmv(READ(int) starts, READ(int) columns, READ(float) values, READ(float) x, WRITE(float) out, int n) {
    int row = across();
    if (row >= n) return;
    float total = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) total += values[k] * x[columns[k]];
    out[row] = total;
}
