// AVX-512: flags are bits in mask registers.

#include <immintrin.h>

typedef __mmask16 flagv;
typedef __mmask8 flagh;

LOGIC(flagv) UNARY(not, flagv, ~a)
INLINE u32 bits_of(flagv a) { return a; }
INLINE flagv flags_of(u32 bits) { return bits; }
INLINE flagh low_flags(flagv a) { return a; }
INLINE flagh high_flags(flagv a) { return _kshiftri_mask16(a, 8); }
INLINE flagv joined_flags(flagh low, flagh high) { return _mm512_kunpackb(high, low); }

#define INTEGER_VECTOR(T, F, kind, bits) \
    TEST(lt, T, F, _mm512_cmplt_##kind##_mask((__m512i)a, (__m512i)b)) \
    TEST(le, T, F, _mm512_cmple_##kind##_mask((__m512i)a, (__m512i)b)) \
    TEST(eq, T, F, _mm512_cmpeq_##kind##_mask((__m512i)a, (__m512i)b)) \
    TEST(ne, T, F, _mm512_cmpneq_##kind##_mask((__m512i)a, (__m512i)b)) \
    SELECT(T, F, (T)_mm512_mask_blend_epi##bits(c, (__m512i)b, (__m512i)a)) \
    BINARY(min, T, (T)_mm512_min_##kind((__m512i)a, (__m512i)b)) \
    BINARY(max, T, (T)_mm512_max_##kind((__m512i)a, (__m512i)b))
INTEGER_VECTOR(i32v, flagv, epi32, 32) INTEGER_VECTOR(u32v, flagv, epu32, 32)
INTEGER_VECTOR(i64h, flagh, epi64, 64) INTEGER_VECTOR(u64h, flagh, epu64, 64)

// The processor's `min` and `max` give their second operand unless the first beats it.
#define FLOAT_VECTOR(T, F, kind) \
    TEST(lt, T, F, _mm512_cmp_##kind##_mask(a, b, _CMP_LT_OQ)) \
    TEST(le, T, F, _mm512_cmp_##kind##_mask(a, b, _CMP_LE_OQ)) \
    TEST(eq, T, F, _mm512_cmp_##kind##_mask(a, b, _CMP_EQ_OQ)) \
    TEST(ne, T, F, _mm512_cmp_##kind##_mask(a, b, _CMP_NEQ_UQ)) \
    SELECT(T, F, _mm512_mask_blend_##kind(c, b, a)) \
    BINARY(min, T, _mm512_min_##kind(b, a)) BINARY(max, T, _mm512_max_##kind(b, a)) \
    TERNARY(fma, T, _mm512_fmadd_##kind(a, b, c)) UNARY(sqrt, T, _mm512_sqrt_##kind(a)) \
    UNARY(rint, T, _mm512_roundscale_##kind(a, 8)) UNARY(floor, T, _mm512_roundscale_##kind(a, 9)) \
    UNARY(ceil, T, _mm512_roundscale_##kind(a, 10)) UNARY(trunc, T, _mm512_roundscale_##kind(a, 11))
FLOAT_VECTOR(f32v, flagv, ps) FLOAT_VECTOR(f64h, flagh, pd)

// Good to 14 bits.
UNARY(rough_inverse_root, f32v, _mm512_rsqrt14_ps(a))

INLINE i32v widened_i8(i8v a) { return (i32v)_mm512_cvtepi8_epi32((__m128i)a); }
INLINE i32v widened_u8(u8v a) { return (i32v)_mm512_cvtepu8_epi32((__m128i)a); }
INLINE i32v widened_i16(i16v a) { return (i32v)_mm512_cvtepi16_epi32((__m256i)a); }
INLINE i32v widened_u16(u16v a) { return (i32v)_mm512_cvtepu16_epi32((__m256i)a); }

INLINE u32v permuted_u32(u32v a, u32v from) {
    return (u32v)_mm512_permutexvar_epi32((__m512i)from, (__m512i)a);
}
INLINE u64v permuted_u64(u64v a, u32v from) {
    u64v at = CONVERTED(u64, u32, from);
    return (u64v){
        (u64h)_mm512_permutex2var_epi64((__m512i)a.low, (__m512i)at.low, (__m512i)a.high),
        (u64h)_mm512_permutex2var_epi64((__m512i)a.low, (__m512i)at.high, (__m512i)a.high),
    };
}

INLINE void put_u8(u8 *to, u32v a) { _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((__m512i)a)); }
INLINE void put_u16(u16 *to, u32v a) { _mm256_storeu_si256((void *)to, _mm512_cvtepi32_epi16((__m512i)a)); }
INLINE void put_some_u8(u8 *to, u32v a, flagv some) { _mm_mask_storeu_epi8(to, some, _mm512_cvtepi32_epi8((__m512i)a)); }
INLINE void put_some_u16(u16 *to, u32v a, flagv some) { _mm256_mask_storeu_epi16(to, some, _mm512_cvtepi32_epi16((__m512i)a)); }
INLINE void put_some_u32(u32 *to, u32v a, flagv some) { _mm512_mask_storeu_epi32(to, some, (__m512i)a); }
INLINE void put_some_u64(u64 *to, u64v a, flagv some) {
    _mm512_mask_storeu_epi64(to, low_flags(some), (__m512i)a.low);
    _mm512_mask_storeu_epi64(to + 8, high_flags(some), (__m512i)a.high);
}
