// A type ending in `v` has WIDTH lanes. One of 64 bits is two halves, which end in `h`.

#define VECTOR(T, name) typedef T name __attribute__((vector_size(WIDTH * 4)));
VECTOR(i32, i32v) VECTOR(u32, u32v) VECTOR(f32, f32v)
VECTOR(i64, i64h) VECTOR(u64, u64h) VECTOR(f64, f64h)
typedef struct { i64h low, high; } i64v;
typedef struct { u64h low, high; } u64v;
typedef struct { f64h low, high; } f64v;

#define ALL_LANES ((1u << WIDTH) - 1)
#define UNROLLED _Pragma("GCC unroll 16")

// A vector of type T with `count` lanes, from an expression of `lane`.
#define LANEWISE(T, count, ...) ({ \
    T result = {0}; \
    UNROLLED for (int lane = 0; lane < count; lane++) result[lane] = __VA_ARGS__; \
    result; \
})

// Declares `name.lanes`. Reading lanes back from memory is quicker than extracting them.
#define SPILL(T, name, vector) \
    union { T##v all; T lanes[WIDTH]; } name = {vector}; \
    __asm__("" : "+m"(name))

// Runs the statements for each `lane` of a `flagv`, from the lowest.
#define EACH_LANE(flags, ...) \
    for (u32 left = bits_of(flags); left; left &= left - 1) { \
        const int lane = __builtin_ctz(left); \
        __VA_ARGS__; \
    }
// Likewise, with a second copy of them for when no lane is left out.
#define EACH_LANE_QUICKLY(flags, ...) \
    if (bits_of(flags) == ALL_LANES) { \
        UNROLLED for (int lane = 0; lane < WIDTH; lane++) { __VA_ARGS__; } \
    } else EACH_LANE(flags, __VA_ARGS__)

// A conversion of each lane, which C's own vectors of any size can do.
#define CONVERTED(To, From, value) ({ \
    typedef From Before __attribute__((vector_size(WIDTH * sizeof(From)))); \
    typedef To After __attribute__((vector_size(WIDTH * sizeof(To)))); \
    union { From##v lanes; Before whole; } before = {value}; \
    union { After whole; To##v lanes; } after = {__builtin_convertvector(before.whole, After)}; \
    after.lanes; \
})

#define NARROW(T) typedef T T##v __attribute__((vector_size(WIDTH * sizeof(T))));
NARROW(i8) NARROW(u8) NARROW(i16) NARROW(u16)

// A batch is COUNT vectors. `EACH` runs statements with `k` as the number of each, and `AT` of one.
#define AT(vector, ...) do { enum { k = vector }; __VA_ARGS__; } while (0)
#define ANY(...) ({ \
    flagv gathered; \
    EACH(gathered = k == 0 ? (__VA_ARGS__) : or_flagv(gathered, __VA_ARGS__)); \
    bits_of(gathered) != 0; \
})
