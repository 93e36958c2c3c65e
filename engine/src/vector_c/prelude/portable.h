// Any other processor: a flag is a lane of all ones or all zeros. Compilers turn the short loops
// here into NEON's or SSE's instructions, but need help with AVX2's.

#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef i32v flagv;
typedef i64h flagh;

LOGIC(flagv) UNARY(not, flagv, ~a)
INLINE flagv flags_of(u32 bits) { return (LANEWISE(u32v, WIDTH, 1u << lane) & bits) != 0; }
INLINE flagh low_flags(flagv a) { return CONVERTED(i64, i32, a).low; }
INLINE flagh high_flags(flagv a) { return CONVERTED(i64, i32, a).high; }
INLINE flagv joined_flags(flagh low, flagh high) { return CONVERTED(i32, i64, ((i64v){low, high})); }

#ifdef __AVX2__
INLINE u32 bits_of(flagv a) { return _mm256_movemask_ps((__m256)a); }

#define COMPARABLE(T, F) ORDER(T, F) SELECT(T, F, (T)_mm256_blendv_epi8((__m256i)b, (__m256i)a, (__m256i)c))
#define INTEGER_VECTOR(T, kind) COMPARABLE(T, flagv) \
    BINARY(min, T, (T)_mm256_min_##kind((__m256i)a, (__m256i)b)) \
    BINARY(max, T, (T)_mm256_max_##kind((__m256i)a, (__m256i)b))
#define FLOAT_VECTOR(T, F, S, count, kind) COMPARABLE(T, F) \
    BINARY(min, T, _mm256_min_##kind(b, a)) BINARY(max, T, _mm256_max_##kind(b, a)) \
    TERNARY(fma, T, _mm256_fmadd_##kind(a, b, c)) UNARY(sqrt, T, _mm256_sqrt_##kind(a)) \
    UNARY(rint, T, _mm256_round_##kind(a, 8)) UNARY(floor, T, _mm256_round_##kind(a, 9)) \
    UNARY(ceil, T, _mm256_round_##kind(a, 10)) UNARY(trunc, T, _mm256_round_##kind(a, 11))

// Good to 11 bits.
UNARY(rough_inverse_root, f32v, _mm256_rsqrt_ps(a))

INLINE __m128i bytes_in_register(u8v a) { return _mm_cvtsi64_si128((i64)a); }
INLINE i32v widened_i8(i8v a) { return (i32v)_mm256_cvtepi8_epi32(bytes_in_register((u8v)a)); }
INLINE i32v widened_u8(u8v a) { return (i32v)_mm256_cvtepu8_epi32(bytes_in_register(a)); }
INLINE i32v widened_i16(i16v a) { return (i32v)_mm256_cvtepi16_epi32((__m128i)a); }
INLINE i32v widened_u16(u16v a) { return (i32v)_mm256_cvtepu16_epi32((__m128i)a); }
INLINE u32v permuted_u32(u32v a, u32v from) { return (u32v)_mm256_permutevar8x32_epi32((__m256i)a, (__m256i)from); }
#else
INLINE u32 bits_of(flagv a) {
#ifdef __x86_64__
    return __builtin_ia32_movmskps((f32v)a);
#else
    u32v bits = (u32v)a & (u32v){1, 2, 4, 8};
    return bits[0] + bits[1] + bits[2] + bits[3];
#endif
}

#define COMPARABLE(T, F) ORDER(T, F) SELECT(T, F, (T)(((F)a & c) | ((F)b & ~c)))
#define INTEGER_VECTOR(T, kind) COMPARABLE(T, flagv) EXTREMES(T)
#define EACH_FLOAT(name, T, S, count) UNARY(name, T, LANEWISE(T, count, name##_##S(a[lane])))
#define FLOAT_VECTOR(T, F, S, count, kind) COMPARABLE(T, F) EXTREMES(T) \
    TERNARY(fma, T, LANEWISE(T, count, fma_##S(a[lane], b[lane], c[lane]))) \
    EACH_FLOAT(sqrt, T, S, count) EACH_FLOAT(rint, T, S, count) EACH_FLOAT(floor, T, S, count) \
    EACH_FLOAT(ceil, T, S, count) EACH_FLOAT(trunc, T, S, count)

#define WIDENED(T) INLINE i32v widened_##T(T##v a) { return CONVERTED(i32, T, a); }
WIDENED(i8) WIDENED(u8) WIDENED(i16) WIDENED(u16)
INLINE u32v permuted_u32(u32v a, u32v from) { return LANEWISE(u32v, WIDTH, a[from[lane]]); }
#endif

INTEGER_VECTOR(i32v, epi32) INTEGER_VECTOR(u32v, epu32)
COMPARABLE(i64h, flagh) EXTREMES(i64h) COMPARABLE(u64h, flagh) EXTREMES(u64h)
FLOAT_VECTOR(f32v, flagv, f32, WIDTH, ps) FLOAT_VECTOR(f64h, flagh, f64, WIDTH / 2, pd)

INLINE u64 lane_of_halves(u64v a, u32 at) { return at < WIDTH / 2 ? a.low[at] : a.high[at - WIDTH / 2]; }
INLINE u64v permuted_u64(u64v a, u32v from) {
    return (u64v){
        LANEWISE(u64h, WIDTH / 2, lane_of_halves(a, from[lane])),
        LANEWISE(u64h, WIDTH / 2, lane_of_halves(a, from[WIDTH / 2 + lane])),
    };
}

INLINE void put_u16(u16 *to, u32v a) { u16v all = CONVERTED(u16, u32, a); __builtin_memcpy(to, &all, sizeof all); }
INLINE void put_u8(u8 *to, u32v a) {
    u16v halved = CONVERTED(u16, u32, a);
    u8v all = CONVERTED(u8, u16, halved);
    __builtin_memcpy(to, &all, sizeof all);
}

#define PUT_SOME(E, T, put_all) INLINE void put_some_##E(E *to, T##v a, flagv some) { \
    if (bits_of(some) == ALL_LANES) { put_all; return; } \
    SPILL(T, values, a); \
    EACH_LANE(some, to[lane] = values.lanes[lane]) \
}
PUT_SOME(u8, u32, put_u8(to, a)) PUT_SOME(u16, u32, put_u16(to, a))
PUT_SOME(u32, u32, __builtin_memcpy(to, &a, sizeof a))
PUT_SOME(u64, u64, __builtin_memcpy(to, &a.low, sizeof a.low); __builtin_memcpy(to + WIDTH / 2, &a.high, sizeof a.high))
