// Every workload in OpenCL C, written for speed: there is no guard where the size fills the grid.
// A kernel has its Kiln twin's name and arguments, and then the workload's size.

#define READ(type) __global const type *restrict
#define WRITE(type) __global type *restrict

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void saxpy(float a, READ(float) x, READ(float) y, WRITE(float) out, int n) {
    size_t i = get_global_id(0);
    out[i] = a * x[i] + y[i];
}

float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

__kernel void black_scholes(READ(float) price, READ(float) strike, READ(float) years, WRITE(float) out, int n) {
    size_t i = get_global_id(0);
    float width = 0.3f * sqrt(years[i]);
    float d = (log(price[i] / strike[i]) + 0.065f * years[i]) / width;
    float upper = normal_cdf(d), lower = normal_cdf(d - width);
    float present = strike[i] * exp(-0.02f * years[i]);
    out[i] = price[i] * upper - present * lower;
    out[n + i] = present * (1 - lower) - price[i] * (1 - upper);
}

__kernel void mandelbrot(float step, int limit, WRITE(int) out, int n) {
    int col = get_global_id(0), row = get_global_id(1), count = 0;
    float real = col * step - 2, imaginary = row * step - 1.5f, x = 0, y = 0;
    while (count < limit && x * x + y * y <= 4) {
        float old_x = x;
        x = x * x - y * y + real;
        y = 2 * old_x * y + imaginary;
        count++;
    }
    out[row * n + col] = count;
}

__kernel void nbody(READ(float) x, READ(float) y, READ(float) z, READ(float) mass, WRITE(float) out, int n) {
    int i = get_global_id(0);
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        float nearness = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = mass[j] * nearness * nearness * nearness;
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
    }
    out[i] = ax;
    out[n + i] = ay;
    out[2 * n + i] = az;
}

__kernel void matmul(READ(float) a, READ(float) b, WRITE(float) out, int n) {
    size_t col = get_global_id(0), row = get_global_id(1);
    float total = 0;
    for (size_t k = 0; k < n; k++) total += a[row * n + k] * b[k * n + col];
    out[row * n + col] = total;
}

__kernel void matmul_tiled(READ(float) a, READ(float) b, WRITE(float) out, int n) {
    __local float a_tile[16][16], b_tile[16][16];
    size_t tx = get_local_id(0), ty = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
    size_t side = get_global_size(0);
    float total = 0;
    for (size_t start = 0; start < side; start += 16) {
        a_tile[ty][tx] = a[row * side + start + tx];
        b_tile[ty][tx] = b[(start + ty) * side + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) total += a_tile[ty][k] * b_tile[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * side + col] = total;
}

// Unrolling wins on some devices and loses on others, so both are timed.
#define BLUR(name, hint)                                                                      \
    __kernel void name(READ(float) image, READ(float) weights, WRITE(float) out, int n) {     \
        size_t col = get_global_id(0), row = get_global_id(1), side = get_global_size(0);     \
        if (row < 2 || row >= side - 2 || col < 2 || col >= side - 2) return;                 \
        float total = 0;                                                                      \
        hint for (int i = 0; i < 5; i++)                                                      \
            hint for (int j = 0; j < 5; j++)                                                  \
                total += weights[i * 5 + j] * image[(row + i - 2) * side + col + j - 2];      \
        out[row * side + col] = total;                                                        \
    }
BLUR(blur5x5, _Pragma("unroll"))
BLUR(blur5x5_rolled, )

__kernel void jacobi(READ(float) u, WRITE(float) out, int n) {
    size_t j = get_global_id(0), i = get_global_id(1), side = get_global_size(0), at = i * side + j;
    if (i < 1 || i >= side - 1 || j < 1 || j >= side - 1) return;
    out[at] = 0.25f * (u[at - side] + u[at + side] + u[at - 1] + u[at + 1]);
}

// A macro, because only a kernel may declare local memory.
#define ADD_BLOCK(value, out)                                                                 \
    __local float partial[256];                                                               \
    size_t tx = get_local_id(0);                                                              \
    partial[tx] = value;                                                                      \
    for (size_t apart = 128; apart > 0; apart /= 2) {                                         \
        barrier(CLK_LOCAL_MEM_FENCE);                                                         \
        if (tx < apart) partial[tx] += partial[tx + apart];                                   \
    }                                                                                         \
    if (tx == 0) add_float((volatile __global int *)out, partial[0])

void add_float(volatile __global int *place, float value) {
    for (;;) {
        int seen = *place;
        if (atomic_cmpxchg(place, seen, as_int(as_float(seen) + value)) == seen) return;
    }
}

__kernel void sum_1(READ(float) x, __global float *out, int n) {
    ADD_BLOCK(x[get_global_id(0)], out);
}

__kernel void sum_32(READ(float) x, __global float *out, int n) {
    size_t first = get_group_id(0) * 32 * 256 + get_local_id(0);
    float total = 0;
#pragma unroll
    for (int k = 0; k < 32; k++) total += x[first + k * 256];
    ADD_BLOCK(total, out);
}

__kernel void sum_striding(READ(float) x, __global float *out, int n) {
    float total = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) total += x[i];
    ADD_BLOCK(total, out);
}

__kernel void histogram(READ(float) x, __global int *out, int n) {
    atomic_inc(out + (int)(x[get_global_id(0)] * 256));
}

__kernel void histogram_shared(READ(float) x, __global int *out, int n) {
    __local int counts[256];
    size_t tx = get_local_id(0), first = get_group_id(0) * 64 * 256 + tx;
    counts[tx] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 64; k++) atomic_inc(counts + (int)(x[first + k * 256] * 256));
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + tx, counts[tx]);
}

__kernel void spmv(READ(int) starts, READ(int) columns, READ(float) values, READ(float) x, WRITE(float) out, int n) {
    size_t row = get_global_id(0);
    float total = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) total += values[k] * x[columns[k]];
    out[row] = total;
}

__kernel void transpose(READ(float) a, WRITE(float) out, int n) {
    size_t col = get_global_id(0), row = get_global_id(1);
    out[col * n + row] = a[row * n + col];
}

__kernel void transpose_tiled(READ(float) a, WRITE(float) out, int n) {
    __local float tile[32][33];
    size_t tx = get_local_id(0), ty = get_local_id(1), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    tile[ty][tx] = a[(top + ty) * n + left + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + ty) * n + top + tx] = tile[tx][ty];
}

__kernel void lengths(READ(float) vectors, WRITE(float) out, int n) {
    size_t i = get_global_id(0);
    float x = vectors[3 * i], y = vectors[3 * i + 1], z = vectors[3 * i + 2];
    out[i] = sqrt(x * x + y * y + z * z);
}

__kernel void hashing(READ(uint) keys, WRITE(uint) out, int n) {
    size_t i = get_global_id(0);
    uint h = keys[i];
#pragma unroll
    for (int k = 0; k < 8; k++) {
        h = (h ^ h >> 16) * 0x85EBCA6Bu;
        h = (h ^ h >> 13) * 0xC2B2AE35u;
    }
    out[i] = h % 1000003;
}

__kernel void greyscale(READ(uchar) image, WRITE(uchar) out, int n) {
    size_t i = get_global_id(1) * n + get_global_id(0);
    out[i] = (77 * image[3 * i] + 150 * image[3 * i + 1] + 29 * image[3 * i + 2]) >> 8;
}

__kernel void haversine(READ(double) latitude, READ(double) longitude, WRITE(double) out, int n) {
    size_t i = get_global_id(0);
    double north = sin((latitude[i] - 0.9) / 2), east = sin((longitude[i] - 0.2) / 2);
    out[i] = 12742 * asin(sqrt(north * north + 0.62161 * cos(latitude[i]) * east * east));
}

__kernel void heat3d(READ(float) u, WRITE(float) out, int n) {
    size_t k = get_global_id(0), j = get_global_id(1), i = get_global_id(2), side = get_global_size(0);
    if (i < 1 || i >= side - 1 || j < 1 || j >= side - 1 || k < 1 || k >= side - 1) return;
    size_t plane = side * side, at = i * plane + j * side + k;
    float around = u[at - plane] + u[at + plane] + u[at - side] + u[at + side] + u[at - 1] + u[at + 1];
    out[at] = 0.4f * u[at] + 0.1f * around;
}

__kernel void softmax(READ(float) x, WRITE(float) out, int n) {
    size_t first = get_global_id(0) * 10;
    float top = x[first], total = 0;
    for (int j = 1; j < 10; j++) top = max(top, x[first + j]);
    for (int j = 0; j < 10; j++) total += out[first + j] = exp(x[first + j] - top);
    for (int j = 0; j < 10; j++) out[first + j] /= total;
}

__kernel void search(READ(int) table, READ(int) keys, WRITE(int) out, int n) {
    size_t i = get_global_id(0);
    int key = keys[i];
    for (int low = 0, high = 65535; low <= high;) {
        int middle = (low + high) >> 1;
        if (table[middle] == key) {
            out[i] = middle;
            return;
        }
        if (table[middle] < key) low = middle + 1;
        else high = middle - 1;
    }
    out[i] = -1;
}

__kernel void moving_mean(READ(float) x, WRITE(float) out, int n) {
    __local float window[108];
    size_t tx = get_local_id(0), i = get_global_id(0);
    if (i < n + 8) window[tx] = x[i];
    if (tx < 8 && i + 100 < n + 8) window[tx + 100] = x[i + 100];
    barrier(CLK_LOCAL_MEM_FENCE);
    float total = 0;
#pragma unroll
    for (int k = 0; k < 9; k++) total += window[tx + k];
    if (i < n) out[i] = total / 9;
}

__kernel void nearest(READ(float) points, READ(float) centres, WRITE(int) out, int n) {
    size_t i = get_global_id(0);
    float least = 1e30f;
    int best = 0;
    for (int c = 0; c < 32; c++) {
        float squared = 0;
        for (int axis = 0; axis < 4; axis++) {
            float apart = points[axis * n + i] - centres[c * 4 + axis];
            squared += apart * apart;
        }
        if (squared < least) least = squared, best = c;
    }
    out[i] = best;
}
