"""A float's bits, and the exact arithmetic that the other math functions are built on.

The files in this folder are the math library of `cpu` and `wgpu`. `kiln_exp` stands for `exp`, and so
on, and only arithmetic, rounding and `sqrt` are the device's own. Each function is compiled for
float32 and float64. The float32 form must use no 64-bit type, which laptops' GPUs lack.

`IEEE` is true on `cpu`. There `a * b + c`, written as one expression, is rounded once, and all else
is done as written. A GPU's driver may or may not fuse, may regroup, and may assume that nothing is NaN.

The common functions are inlined into SIMD code, so they choose with `a if c else b`, and keep `if` for
what is rare. `tests/oracle/minimax.py` fits the polynomials.
"""


def fraction_bits(x):
    return 23 if type(x) == float32 else 52


def exponent_bias(x):
    return 127 if type(x) == float32 else 1023


def size_bits(x):
    """The bits of |x|, which are in the same order as the sizes, with NaN above infinity."""
    return machine.reinterpret(x) & ~machine.reinterpret(type(x)(-0.0))


def has_sign(x):
    return machine.reinterpret(x) < 0


def kiln_isnan(x):
    return size_bits(x) > machine.reinterpret(type(x)(inf))


def kiln_isinf(x):
    return size_bits(x) == machine.reinterpret(type(x)(inf))


def is_finite(x):
    return size_bits(x) < machine.reinterpret(type(x)(inf))


def kiln_copysign(x, y):
    sign = machine.reinterpret(y) & machine.reinterpret(type(y)(-0.0))
    return machine.reinterpret(size_bits(x) | sign)


def exponent_of(x):
    """The power of two of x's leading bit."""
    bits, bias = size_bits(x), int32(exponent_bias(x))
    if bits < 1 << fraction_bits(x):
        # A subnormal number's bits count its units, so that count is the same number, scaled.
        bits = machine.reinterpret(type(x)(bits))
        bias = int32(2 * exponent_bias(x) + fraction_bits(x) - 1)
    return int32(machine.shr(bits, fraction_bits(x))) - bias


def significand_of(x):
    """The whole number, with its leading 1, that is x but for a power of two."""
    bits, leading = size_bits(x), 1 << fraction_bits(x)
    if bits < leading:
        bits = machine.reinterpret(type(x)(bits))
    return machine.unsigned(bits & (leading - 1) | leading)


def rounder(x):
    """A number so large that a sum with it has no room for a fraction, and ends in a whole number.

    Twice the exponent's bias is added for `times_two_to`.
    """
    return type(x)((3 << 22) + 2 * 127 if type(x) == float32 else (3 << 51) + 2 * 1023)


def two_to(x, field):
    """The power of two, of x's type, that has the last bits of `field` as its exponent field."""
    return machine.reinterpret(machine.shl(field, fraction_bits(x)))


def times_two_to(x, rounded):
    """x * 2^k, where `rounded` is k + rounder. That factor may be out of range, so it comes in halves."""
    fields = machine.unsigned(machine.reinterpret(rounded))
    half = machine.shr(fields, 1)
    return pinned(x * two_to(x, half)) * two_to(x, fields - half)


def clamped(x, low, high):
    return min(max(x, low), high)


def unless_nan(x, result):
    """`result`, which IEEE's arithmetic makes NaN if x is."""
    if IEEE:
        return result
    return x if isnan(x) else result


def pinned(x):
    """This is x, but a driver cannot tell, and so cannot regroup the arithmetic on either side."""
    if IEEE:
        return x
    # Only the last NaN changes, to the one before it.
    last = 0x7FFFFFFF if type(x) == float32 else 0x7FFFFFFFFFFFFFFF
    return machine.reinterpret(min(machine.reinterpret(x), last - 1))


def upper_half(x):
    """x with half its digits gone, so that a product of two such numbers is exact."""
    return machine.reinterpret(machine.reinterpret(x) & -(1 << (fraction_bits(x) + 2) // 2))


def product_error(a, b, product):
    """What was lost in rounding a * b to the product."""
    if IEEE:
        return a * b - product
    a_high, b_high = upper_half(a), upper_half(b)
    a_low, b_low = pinned(a - a_high), pinned(b - b_high)
    error = pinned(a_high * b_high - product)
    error = pinned(error + a_high * b_low)
    return pinned(error + a_low * b_high) + a_low * b_low


def kiln_fmod(x, y):
    """The remainder of x / y, with the sign of x."""
    if not IEEE:
        return long_remainder(x, y)
    a, b = abs(x), abs(y)
    quotient = np.trunc(a / b)
    # The quotient may have been rounded past a whole number. What is left is exact all the same.
    rest = a - quotient * b
    rest = rest + b if rest < 0 else rest
    if not (quotient < 2.0 ** fraction_bits(x) and 0 <= rest < b):
        rest = long_remainder(a, b)
    return copysign(rest, x)


def long_remainder(x, y):
    if not is_finite(x) or isnan(y) or size_bits(y) == 0:
        return type(x)(nan)
    if size_bits(x) < size_bits(y):
        return x
    # Long division of the significands, as many bits at a time as fit. Nothing is rounded.
    divisor, places = significand_of(y), exponent_of(x) - exponent_of(y)
    rest = significand_of(x) % divisor
    while places > 0:
        step = min(places, 8 if type(x) == float32 else 11)
        rest = machine.shl(rest, step) % divisor
        places -= step
    power = type(x)(exponent_of(y) - fraction_bits(y))
    return copysign(times_two_to(type(x)(rest), power + rounder(x)), x)


def kiln_hypot(x, y):
    size = sqrt(x * x + y * y)
    edge = 2.0**50 if type(x) == float32 else 2.0**450
    if not 1 / edge < size < edge or not IEEE and not is_finite(size):
        # A power of two keeps the squares in range, and rounds nothing.
        far = type(x)(2.0**90 if type(x) == float32 else 2.0**600)
        scale, back = (1 / far, far) if max(abs(x), abs(y)) > 1 else (far, 1 / far)
        a, b = pinned(x * scale), pinned(y * scale)
        size = unless_nan(x, unless_nan(y, sqrt(a * a + b * b) * back))
        size = inf if isinf(x) or isinf(y) else size
    return size
