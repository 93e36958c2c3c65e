// The streaming workloads' memory traffic with next to no arithmetic, as a ceiling on their speed.
// Arrays are aligned to 64 bytes, and lengths are multiples of 64.

#if defined(__AVX512F__)
#include <immintrin.h>
#define BYTES 64
#define BYPASS(to, value) _mm512_stream_ps((float *)(to), value)
#elif defined(__AVX__)
#include <immintrin.h>
#define BYTES 32
#define BYPASS(to, value) _mm256_stream_ps((float *)(to), value)
#elif defined(__SSE__)
#include <immintrin.h>
#define BYTES 16
#define BYPASS(to, value) _mm_stream_ps((float *)(to), value)
#else
// Arm's cores notice a run of whole lines being written, and skip the read by themselves.
#define BYTES 16
#define BYPASS(to, value) (*(to) = (value))
#endif

#ifdef NON_TEMPORAL
#define STORE BYPASS
#else
#define STORE(to, value) (*(to) = (value))
#endif

typedef float Vector __attribute__((vector_size(BYTES)));
enum { LANES = BYTES / sizeof(float) };

void add(const Vector *x, const Vector *y, Vector *out, long n) {
#pragma omp parallel for
    for (long i = 0; i < n / LANES; i++) STORE(out + i, x[i] + y[i]);
}

void copy(const Vector *x, Vector *out, long n) {
#pragma omp parallel for
    for (long i = 0; i < n / LANES; i++) STORE(out + i, x[i]);
}

// Two streams keep more reads in flight than one.
void sum(const Vector *x, float *out, long n) {
    long half = n / LANES / 2;
#pragma omp parallel
    {
        Vector total = {0};
#pragma omp for
        for (long i = 0; i < half; i++) total += x[i] + x[half + i];
        for (int lane = 0; lane < LANES; lane++) {
#pragma omp atomic
            *out += total[lane];
        }
    }
}
