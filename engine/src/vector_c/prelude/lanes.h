// The operations on vectors that every processor's own ones are enough for.

INLINE flagv splat_flagv(flag a) { return flags_of(a ? ALL_LANES : 0); }
SELECT(flagv, flagv, (c & a) | (~c & b))

// Adding zero would lose the sign of -0.0.
#define SPLAT(T, V) INLINE V splat_##V(T a) { return a - (V){0}; }
#define WHOLE(T, V, last) SPLAT(T, V) ARITHMETIC(V) BITWISE(V, last)
#define FRACTIONAL(T, V, U, sign) SPLAT(T, V) ARITHMETIC(V) UNARY(fabs, V, (V)((U)a & ~sign)) \
    BINARY(copysign, V, (V)(((U)a & ~sign) | ((U)b & sign)))
WHOLE(i32, i32v, 31) WHOLE(u32, u32v, 31) FRACTIONAL(f32, f32v, u32v, (1u << 31))
WHOLE(i64, i64h, 63) WHOLE(u64, u64h, 63) FRACTIONAL(f64, f64h, u64h, (1ull << 63))

#define HALVES_1(name, T) UNARY(name, T##v, (T##v){name##_##T##h(a.low), name##_##T##h(a.high)})
#define HALVES_2(name, T) BINARY(name, T##v, (T##v){name##_##T##h(a.low, b.low), name##_##T##h(a.high, b.high)})
#define HALVES_TEST(name, T) TEST(name, T##v, flagv, joined_flags(name##_##T##h(a.low, b.low), name##_##T##h(a.high, b.high)))
#define WIDE(T) INLINE T##v splat_##T##v(T a) { return (T##v){splat_##T##h(a), splat_##T##h(a)}; } \
    HALVES_2(add, T) HALVES_2(sub, T) HALVES_2(mul, T) HALVES_2(div, T) HALVES_1(neg, T) \
    HALVES_2(min, T) HALVES_2(max, T) \
    HALVES_TEST(lt, T) HALVES_TEST(le, T) HALVES_TEST(eq, T) HALVES_TEST(ne, T) \
    SELECT(T##v, flagv, (T##v){select_##T##h(low_flags(c), a.low, b.low), select_##T##h(high_flags(c), a.high, b.high)})
#define WIDE_INTEGER(T) WIDE(T) HALVES_2(and, T) HALVES_2(or, T) HALVES_2(xor, T) HALVES_1(not, T) \
    HALVES_2(shl, T) HALVES_2(shr, T)
WIDE_INTEGER(i64) WIDE_INTEGER(u64) WIDE(f64)
HALVES_1(sqrt, f64) HALVES_1(fabs, f64) HALVES_1(floor, f64) HALVES_1(ceil, f64)
HALVES_1(trunc, f64) HALVES_1(rint, f64) HALVES_2(copysign, f64)
TERNARY(fma, f64v, (f64v){fma_f64h(a.low, b.low, c.low), fma_f64h(a.high, b.high, c.high)})

#define RETYPED_32(T, value) ((T##v)(value))
#define RETYPED_64(T, value) ({ __auto_type halves = value; (T##v){(T##h)halves.low, (T##h)halves.high}; })
#define CONVERTED_64(T, value) ({ \
    __auto_type halves = value; \
    (T##v){__builtin_convertvector(halves.low, T##h), __builtin_convertvector(halves.high, T##h)}; \
})

// Processors have no vector division of integers. A float64 quotient of 32-bit ones is never
// rounded past a whole number.
#define QUOTIENT(T) INLINE T##v quot_##T##v(T##v a, T##v b) { \
    flagv is_special = eq_##T##v(b, splat_##T##v(0)) | ((T)-1 < 0 ? eq_##T##v(b, splat_##T##v(-1)) : flags_of(0)); \
    f64v divisor = CONVERTED(f64, T, select_##T##v(is_special, splat_##T##v(1), b)); \
    f64v quotient = div_f64v(CONVERTED(f64, T, a), divisor); \
    return select_##T##v(is_special, -a, CONVERTED(T, f64, quotient)); \
}
QUOTIENT(i32) QUOTIENT(u32)

#define WIDE_QUOTIENT(T) \
    APART void divide_lanes_##T(T *a, const T *b) { \
        for (int lane = 0; lane < WIDTH; lane++) a[lane] = quot_##T(a[lane], b[lane]); \
    } \
    INLINE T##v quot_##T##v(T##v a, T##v b) { \
        if (bits_of(lt_u64v(RETYPED_64(u64, or_##T##v(a, b)), splat_u64v(1u << 31))) == ALL_LANES) { \
            i32v quotient = quot_i32v(CONVERTED(i32, T, a), CONVERTED(i32, T, b)); \
            return CONVERTED(T, i32, quotient); \
        } \
        SPILL(T, first, a); \
        SPILL(T, second, b); \
        divide_lanes_##T(first.lanes, second.lanes); \
        return first.all; \
    }
WIDE_QUOTIENT(i64) WIDE_QUOTIENT(u64)

#if WIDTH > 4
UNARY(inverse_root, f32v, ({
    f32v rough = rough_inverse_root_f32v(a);
    fma_f32v(rough * 0.5f, fma_f32v(-(a * rough), rough, splat_f32v(1)), rough);
}))
#endif

INLINE flagv permuted_flags(flagv a, u32v from) {
    return ne_u32v(permuted_u32(select_u32v(a, splat_u32v(1), splat_u32v(0)), from), splat_u32v(0));
}

// All of a vector's lanes, combined by one operation.
#define FOLDED(name, T, bits, vector) ({ \
    T##v folded = vector; \
    UNROLLED for (u32 gap = WIDTH / 2; gap > 0; gap /= 2) { \
        u##bits##v partners = permuted_u##bits(RETYPED_##bits(u##bits, folded), counting_u32() ^ gap); \
        folded = name##_##T##v(folded, RETYPED_##bits(T, partners)); \
    } \
    (union { T##v all; T first; }){folded}.first; \
})

// Memory. E is the type of an element, and T that of its value. Only bits matter here, so the
// kernel uses `u32` and `u64` for every type of their width.

#define LOADED(V, from) ({ V loaded; __builtin_memcpy(&loaded, from, sizeof loaded); loaded; })
#define GET_NARROW(E) INLINE u32v get_##E(const E *from) { return (u32v)widened_##E(LOADED(E##v, from)); }
GET_NARROW(i8) GET_NARROW(u8) GET_NARROW(i16) GET_NARROW(u16)
INLINE u32v get_u32(const u32 *from) { return LOADED(u32v, from); }
INLINE u64v get_u64(const u64 *from) { return (u64v){LOADED(u64h, from), LOADED(u64h, from + WIDTH / 2)}; }

INLINE void put_u32(u32 *to, u32v a) { __builtin_memcpy(to, &a, sizeof a); }
INLINE void put_u64(u64 *to, u64v a) {
    put_u32((u32 *)to, (u32v)a.low);
    put_u32((u32 *)to + WIDTH, (u32v)a.high);
}
#define PUT_SIGNED(E, U) INLINE void put_##E(E *to, u32v a) { put_##U((U *)to, a); } \
    INLINE void put_some_##E(E *to, u32v a, flagv some) { put_some_##U((U *)to, a, some); }
PUT_SIGNED(i8, u8) PUT_SIGNED(i16, u16)

#define PREFETCH(address, offset) __builtin_prefetch((const char *)(address) + (offset))

// A store that does not first read its cache line. It goes in parts of 16 bytes, which is all the
// alignment that NumPy gives.
typedef i64 Part __attribute__((vector_size(16)));
INLINE void stream_part(Part *to, Part part) {
#if defined __x86_64__ && defined __clang__
    __builtin_nontemporal_store(part, to);
#elif defined __x86_64__
    __builtin_ia32_movntdq(to, part);
#else
    *to = part;
#endif
}
INLINE void stream_u32(u32 *to, u32v a) {
    union { u32v all; Part parts[WIDTH / 4]; } value = {a};
    UNROLLED for (int part = 0; part < WIDTH / 4; part++) stream_part((Part *)to + part, value.parts[part]);
}
INLINE void stream_u64(u64 *to, u64v a) {
    stream_u32((u32 *)to, (u32v)a.low);
    stream_u32((u32 *)to + WIDTH, (u32v)a.high);
}

// Mixing such stores with plain ones in a cache line is very slow. So a batch with idle lanes
// streams each line in which it has none, as the batches beside it do.
#define STREAM_SOME(T) COLD void stream_some_##T(T *to, const T *values, const u32 *active) { \
    for (u32 start = 0, end; start < COUNT * WIDTH; start = end) { \
        end = min_u32(COUNT * WIDTH, start + (64 - (__SIZE_TYPE__)(to + start) % 64) / sizeof(T)); \
        u64 lanes = (active[start / WIDTH] | (u64)active[start / WIDTH + 1] << WIDTH) >> start % WIDTH; \
        for (u32 at = 2; at <= 16 / WIDTH; at++) lanes |= (u64)active[start / WIDTH + at] << (at * WIDTH - start % WIDTH); \
        const u32 all = (1u << (end - start)) - 1; \
        if ((lanes & all) == all) { \
            for (u32 at = start; at < end; at += 16 / sizeof(T)) stream_part((Part *)(to + at), *(const Part *)(values + at)); \
        } else { \
            for (u32 at = start; at < end; at++) if (lanes >> (at - start) & 1) to[at] = values[at]; \
        } \
    } \
}
STREAM_SOME(u32) STREAM_SOME(u64)

// Streaming ends for good once such batches have used up the credit that whole ones earn.
#define STREAM(T, to, value, is_partial, active) if (RARE(is_partial)) { \
    T##v values[COUNT]; \
    u32 bits[COUNT + 4] = {0}; \
    EACH(values[k] = value, bits[k] = bits_of(active)); \
    stream_some_##T(to, (const T *)values, bits); \
    credit -= 64; \
} else { \
    EACH(stream_##T(to + k * WIDTH, value)); \
    credit += COUNT; \
}

INLINE u32v counting_u32(void) { return LANEWISE(u32v, WIDTH, lane); }
INLINE u64v counting_u64(void) { return CONVERTED(u64, u32, counting_u32()); }
INLINE u32 first_u32(u32v a) { return a[0]; }
INLINE u64 first_u64(u64v a) { return a.low[0]; }
#define FETCHED_u32(...) LANEWISE(u32v, WIDTH, __VA_ARGS__)
#define FETCHED_u64(...) (u64v){ \
    LANEWISE(u64h, WIDTH / 2, __VA_ARGS__), \
    LANEWISE(u64h, WIDTH / 2, ({ const int high = lane + WIDTH / 2, lane = high; __VA_ARGS__; })), \
}

// Access by any indices, of the type I. One that is out of range reads element 0 and writes
// nothing. Indices often turn out to be consecutive, or all the same.
#define INDEXED(E, T, I) \
    INLINE flag is_line_##E##_##I(I length, I##v at) { \
        I first = first_##I(at); \
        return !bits_of(ne_##I##v(at, add_##I##v(splat_##I##v(first), counting_##I()))) \
            && first < length && length - first >= WIDTH; \
    } \
    INDEXING T##v gather_##E##_##I(const E *from, I length, I##v at, flagv active) { \
        I first = first_##I(at); \
        if (is_line_##E##_##I(length, at)) return get_##E(from + first); \
        if (!bits_of(ne_##I##v(at, splat_##I##v(first)))) return splat_##T##v(from[first < length ? first : 0]); \
        SPILL(I, places, select_##I##v(active & lt_##I##v(at, splat_##I##v(length)), at, splat_##I##v(0))); \
        return FETCHED_##T(from[places.lanes[lane]]); \
    } \
    INDEXING void scatter_##E##_##I(E *to, I length, I##v at, T##v a, flagv active) { \
        if (is_line_##E##_##I(length, at)) return put_some_##E(to + first_##I(at), a, active); \
        SPILL(I, places, at); \
        SPILL(T, values, a); \
        flagv inside = active & lt_##I##v(at, splat_##I##v(length)); \
        EACH_LANE_QUICKLY(inside, to[places.lanes[lane]] = values.lanes[lane]) \
    } \
    COLD T##v edge_gather_##E##_##I(const E *from, I length, I##v at, flagv active) { \
        return gather_##E##_##I(from, length, at, active); \
    } \
    COLD void edge_scatter_##E##_##I(E *to, I length, I##v at, T##v a, flagv active) { \
        scatter_##E##_##I(to, length, at, a, active); \
    }
