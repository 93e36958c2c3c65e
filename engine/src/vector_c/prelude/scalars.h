// What a kernel is given, and the operations on single values. Signed overflow must wrap, and
// nothing may fuse unless it is written as `fma`.

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
typedef _Bool flag;

typedef struct {
    void *start;
    __SIZE_TYPE__ length;
    flag is_contended;
} Array;

// A box of threads. Its sides are x in a block, neighbouring blocks, and y and z in a block.
typedef struct Job Job;
struct Job {
    const Array *arrays;
    const u64 *scalars;
    void *scratch;
    u32 grid[3], block[3], start[4], end[4];
    flag is_large;
    i64 credit;
    void (*fault)(const Job *, u32 fault, const u32 place[4], u64 a, u64 b, u64 barriers);
    flag (*should_stop)(const Job *);
};

#define INLINE static inline __attribute__((always_inline, unused))
#define APART static __attribute__((noinline, unused))
#define COLD static __attribute__((noinline, cold, unused))
#define LIKELY(test) __builtin_expect(!!(test), 1)
#define RARE(test) __builtin_expect(!!(test), 0)

COLD flag should_stop(const Job *job) { return job->should_stop(job); }

COLD void fault(const Job *job, u32 id, u32 x, u32 b, u32 y, u32 z, u64 first, u64 second, u64 barriers) {
    job->fault(job, id, (u32[]){x, b, y, z}, first, second, barriers);
}

// Comes after each batch and before a jump back, so that a launch can always be stopped.
#define POLL() if (RARE(--fuel < 0)) { fuel = 4096; if (should_stop(job)) return; }

// Runs the statements on `now`, as one step for other cores. They run again if one came between.
#define UPDATE(T, element, is_contended, ...) { \
    T *const updated = element; \
    T now, seen; \
    if (is_contended) { \
        __atomic_load(updated, &seen, __ATOMIC_ACQUIRE); \
        do { now = seen; __VA_ARGS__; } \
        while (!__atomic_compare_exchange(updated, &seen, &now, 1, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)); \
    } else { now = *updated; __VA_ARGS__; *updated = now; } \
}

#define UNARY(name, T, ...) INLINE T name##_##T(T a) { return __VA_ARGS__; }
#define BINARY(name, T, ...) INLINE T name##_##T(T a, T b) { return __VA_ARGS__; }
#define TERNARY(name, T, ...) INLINE T name##_##T(T a, T b, T c) { return __VA_ARGS__; }
#define TEST(name, T, F, ...) INLINE F name##_##T(T a, T b) { return __VA_ARGS__; }
#define SELECT(T, F, ...) INLINE T select_##T(F c, T a, T b) { return __VA_ARGS__; }

// C spells these alike for single values and for vectors.
#define ARITHMETIC(T) BINARY(add, T, a + b) BINARY(sub, T, a - b) BINARY(mul, T, a * b) \
    BINARY(div, T, a / b) UNARY(neg, T, -a)
#define LOGIC(T) BINARY(and, T, a & b) BINARY(or, T, a | b) BINARY(xor, T, a ^ b)
#define BITWISE(T, last) LOGIC(T) UNARY(not, T, ~a) \
    BINARY(shl, T, a << (b & last)) BINARY(shr, T, a >> (b & last))
#define ORDER(T, F) TEST(lt, T, F, (F)(a < b)) TEST(le, T, F, (F)(a <= b)) \
    TEST(eq, T, F, (F)(a == b)) TEST(ne, T, F, (F)(a != b))
#define EXTREMES(T) BINARY(min, T, select_##T(lt_##T(b, a), b, a)) BINARY(max, T, select_##T(lt_##T(a, b), b, a))
#define BITCAST(To, From) INLINE To To##_of_##From(From a) { return (union { From from; To to; }){a}.to; }

LOGIC(flag) UNARY(not, flag, !a) SELECT(flag, flag, c ? a : b)

#define NUMBER(T) ARITHMETIC(T) ORDER(T, flag) SELECT(T, flag, c ? a : b) EXTREMES(T)
// `quot` is `div` for any divisor, as those of inactive lanes may be.
#define INTEGER(T, last) NUMBER(T) BITWISE(T, last) \
    BINARY(quot, T, RARE(b == 0 || ((T)-1 < 0 && b == (T)-1)) ? -a : a / b)
#define FLOAT(T, f) NUMBER(T) TERNARY(fma, T, __builtin_fma##f(a, b, c)) \
    UNARY(sqrt, T, __builtin_sqrt##f(a)) UNARY(fabs, T, __builtin_fabs##f(a)) \
    UNARY(floor, T, __builtin_floor##f(a)) UNARY(ceil, T, __builtin_ceil##f(a)) \
    UNARY(trunc, T, __builtin_trunc##f(a)) UNARY(rint, T, __builtin_rint##f(a)) \
    BINARY(copysign, T, __builtin_copysign##f(a, b))

INTEGER(i32, 31) INTEGER(u32, 31) INTEGER(i64, 63) INTEGER(u64, 63) FLOAT(f32, f) FLOAT(f64, )
BITCAST(f32, i32) BITCAST(f32, u32) BITCAST(i32, f32) BITCAST(u32, f32)
BITCAST(f64, i64) BITCAST(f64, u64) BITCAST(i64, f64) BITCAST(u64, f64)
