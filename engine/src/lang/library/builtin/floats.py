"""The functions of `math` that take a float apart. They are exact, and the same on every device."""


def as_float(x):
    return x if type(x) == float32 or type(x) == float64 else float(x)


def as_result(x):
    """Like the rest of `math`, these keep float32 and otherwise give a Python float."""
    return x if type(x) == float32 else float(x)


def stored_digits(x):
    return 23 if type(x) == float32 else 52


def highest_power(x):
    return 127 if type(x) == float32 else 1023


def with_exponent_plus(x, power):
    """x * 2^power, where x and the result are normal numbers."""
    bits = machine.reinterpret(x)
    return machine.reinterpret(machine.add(bits, machine.shl(type(bits)(power), stored_digits(x))))


def frexp(x):
    x = as_float(x)
    x, power = type(x)(x), int32(0)
    if x != 0 and isfinite(x):
        if abs(x) < with_exponent_plus(type(x)(1), 1 - highest_power(x)):
            x, power = x * type(x)(2.0**64), int32(-64)
        field = int32(machine.shr(machine.reinterpret(abs(x)), stored_digits(x)))
        x = with_exponent_plus(x, highest_power(x) - 1 - field)
        power = int32(power + field - (highest_power(x) - 1))
    return as_result(x), int(power)


def ldexp(x, i):
    machine.require(type(i) != float32 and type(i) != float64, "`ldexp` needs an integer exponent")
    x, power = frexp(x)
    x = type(x)(x)
    if x != 0 and isfinite(x):
        # Past this the result is zero or infinite, and within it each half is in range.
        most = highest_power(x) + stored_digits(x) + 2
        power = int32(min(max(power + int32(min(max(i, -4000), 4000)), -most), most))
        half = machine.shr(power, 1)
        x = with_exponent_plus(x, half) * with_exponent_plus(type(x)(1), power - half)
    return as_result(x)


def nextafter(x, y):
    kind = type(as_float(x) + as_float(y))
    x, y = kind(x), kind(y)
    bits = machine.reinterpret(x)
    if isnan(x) or isnan(y):
        y = kind(nan)
    elif x == 0 and y != 0:
        y = copysign(machine.reinterpret(type(bits)(1)), y)
    elif x != y:
        y = machine.reinterpret(machine.add(bits, 1 if (x < y) == (x > 0) else -1))
    return as_result(y)


def remainder(x, y):
    kind = type(as_float(x) + as_float(y))
    x, y = kind(x), abs(kind(y))
    # Taking whole pairs of y away leaves the quotient as odd or even as it was, for a tie.
    rest = fmod(abs(x), y + y)
    if rest > y - rest:
        rest -= y
        if rest >= y - rest:
            rest -= y
    return as_result(rest * copysign(kind(1), x))
