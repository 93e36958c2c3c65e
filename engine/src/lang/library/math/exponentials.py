"""Exponentials, logarithms, powers and the hyperbolic functions."""

# ln 2 in two parts. The first is so short that its product with any exponent is exact.
LN2_HIGH = 0.693145751953125
LN2_LOW = 1.4286068203094173e-06
LN2 = 0.6931471805599453


def within_exp(x):
    """Past these bounds e^x is zero or infinite."""
    if type(x) == float32:
        return clamped(x, float32(-105), float32(90))
    return clamped(x, float64(-747), float64(711))


def halvings(x):
    """With k * LN2_HIGH taken off, x leaves an r near zero. Gives k + rounder, k and r."""
    rounded = pinned(x * (1 / LN2) + rounder(x))
    k = pinned(rounded - rounder(x))
    return rounded, k, pinned(x - k * LN2_HIGH)


def exp_tail(r):
    """(e^r - 1 - r) / r^2, where |r| < 0.347."""
    if type(r) == float32:
        p = 0.1666652 + r * (0.041668396 + r * (0.008368797 + r * 0.0013814423))
        p = 0.49999994 + r * p
    else:
        p = 2.755758733361777e-06 + r * (2.7630410836102003e-07 + r * 2.50000188268404e-08)
        p = 0.00019841269504596997 + r * (2.4801492679555365e-05 + r * p)
        p = 0.008333333333495781 + r * (0.0013888888943995232 + r * p)
        p = 0.1666666666666641 + r * (0.04166666666652895 + r * p)
        p = 0.5000000000000011 + r * p
    return p


def kiln_exp(x):
    rounded, k, r = halvings(within_exp(x))
    r -= k * LN2_LOW
    return unless_nan(x, times_two_to(1 + r * (1 + r * exp_tail(r)), rounded))


def exp_of_sum(x, small):
    """e^(x + small), where small holds digits that x has no room for. An exact result is exact."""
    rounded, k, high = halvings(within_exp(x))
    # Only where x is out of bounds can `small` be large.
    low = pinned(clamped(small, type(x)(-0.001), type(x)(0.001)) - k * LN2_LOW)
    r = pinned(high + low)
    first = pinned(1 + r)
    lost = pinned(pinned(1 - first) + r) + pinned(pinned(high - r) + low) * first
    return times_two_to(first + pinned(r * r * exp_tail(r) + lost), rounded)


def kiln_exp2(x):
    bound = type(x)(160 if type(x) == float32 else 1080)
    power = clamped(x, -bound, bound)
    rounded = pinned(power + rounder(x))
    r = power - pinned(rounded - rounder(x))
    if type(r) == float32:
        p = 0.055503324 + r * (0.009618437 + r * (0.0013398874 + r * 0.00015353366))
        p = 0.6931472 + r * (0.24022648 + r * p)
    else:
        p = 1.0178199613129043e-07 + r * (7.0737829670346495e-09 + r * 4.4347654445445993e-10)
        p = 1.5252733493021979e-05 + r * (1.3215435283933465e-06 + r * p)
        p = 0.001333355814677474 + r * (0.00015403530457108885 + r * p)
        p = 0.055504108664820084 + r * (0.009618129107594122 + r * p)
        p = 0.6931471805599453 + r * (0.2402265069591013 + r * p)
    return unless_nan(x, times_two_to(1 + r * p, rounded))


def expm1_times(x, power):
    """(e^x - 1) * 2^power, where 2^power e^x is well within the range of floats."""
    rounded, k, r = halvings(x)
    r -= k * LN2_LOW
    if type(r) == float32:
        p = 0.041666355 + r * (0.008333273 + r * (0.0013941126 + r * 0.0001991431))
        p = 0.5 + r * (0.16666667 + r * p)
    else:
        p = 2.755724261508742e-07 + r * (2.5109173553173556e-08 + r * 2.092449618469867e-09)
        p = 2.4801587360687155e-05 + r * (2.7557243842562724e-06 + r * p)
        p = 0.0013888888888866796 + r * (0.00019841269886463172 + r * p)
        p = 0.0416666666666667 + r * (0.00833333333332151 + r * p)
        p = 0.5 + r * (0.16666666666666677 + r * p)
    scale = two_to(x, machine.reinterpret(rounded) + (power - exponent_bias(x)))
    return scale * pinned(r + r * r * p) + pinned(scale - 2.0**power)


def kiln_expm1(x):
    bounded = clamped(x, type(x)(-40), type(x)(89 if type(x) == float32 else 710))
    size = 2 * pinned(expm1_times(bounded, -1))
    return unless_nan(x, x if abs(x) < 1e-20 else size)


def log_parts(x):
    """x = 2^k * (1 + f), where 1 + f is within a factor of sqrt(2) of 1.

    Where x has no finite logarithm, k is what every logarithm gives.
    """
    least = type(x)(2.0**-126 if type(x) == float32 else 2.0**-1022)
    bits, root = machine.reinterpret(x), machine.reinterpret(type(x)(0.5**0.5))
    above_least = machine.unsigned(bits - machine.reinterpret(least))
    extra = type(x)(0)
    if above_least >= machine.unsigned(
        machine.reinterpret(type(x)(inf)) - machine.reinterpret(least)
    ):
        # A subnormal number's bits count its units, so that count is the same number, scaled.
        bits = machine.reinterpret(type(x)(bits))
        extra = type(x)(1 - exponent_bias(x) - fraction_bits(x)) if is_finite(x) else x
        extra = nan if has_sign(x) else extra
        extra = -inf if size_bits(x) == 0 else extra
    k = machine.shr(bits - root, fraction_bits(x))
    significand = machine.reinterpret(bits - machine.shl(k, fraction_bits(x)))
    return pinned(type(x)(int32(k)) + extra), pinned(significand - 1)


def log_tail(f):
    """ln(1 + f) - f."""
    if type(f) == float32:
        p = 0.14164287 + f * (-0.13213547 + f * (0.13000742 + f * -0.078053445))
        p = -0.25001538 + f * (0.20002969 + f * (-0.16610722 + f * p))
        p = -0.49999988 + f * (0.3333331 + f * p)
        return f * f * p
    # ln(1 + f) = 2 atanh(s), and 2s = f - s * f.
    s = f / (2 + f)
    z = s * s
    p = 0.1818357585492703 + z * (0.15313736955573135 + z * 0.14799265176940485)
    p = 0.285714287442514 + z * (0.22222198366156215 + z * p)
    p = 0.6666666666666735 + z * (0.39999999999407043 + z * p)
    return s * (z * p - f)


def kiln_log(x):
    k, f = log_parts(x)
    return k * LN2_HIGH + pinned(f + pinned(k * LN2_LOW + log_tail(f)))


def kiln_log2(x):
    k, f = log_parts(x)
    tail = log_tail(f)
    return k + pinned(f * (1 / LN2) + tail * (1 / LN2))


def long_log(x):
    """ln x as the sum of two floats: 2 atanh(s) again, keeping what each of its larger terms lost.

    Also gives the k of `log_parts`.
    """
    k, f = log_parts(x)
    inverse = 1 / (2 + f)
    s = pinned(f * inverse)
    if IEEE:
        s_error = (f - 2 * s - s * f) * inverse
    else:
        sf = pinned(s * f)
        s_error = (pinned(pinned(f - 2 * s) - sf) - product_error(s, f, sf)) * inverse
    z = pinned(s * s)
    cube = pinned(z * s)
    cube_error = product_error(z, s, cube) + s * product_error(s, s, z)
    third = pinned(cube * (1 / 3))
    third_error = pinned(pinned(cube - 2 * third) - third) + cube_error
    if type(z) == float32:
        p = 0.40000153 + z * (0.28547028 + z * 0.23421216)
    else:
        p = 0.15386771101628635 + z * (0.1325648688908874 + z * 0.13199487831170137)
        p = 0.22222222523095886 + z * (0.18181784078424468 + z * p)
        p = 0.4000000000000229 + z * (0.2857142857008257 + z * p)
    small = third_error * (2 / 3) + 2 * s_error * (1 + z * (1 + z)) + cube * z * p + k * LN2_LOW
    whole = pinned(k * LN2_HIGH)
    first = pinned(whole + 2 * s)
    second = pinned(first + 2 * third)
    lost = pinned(pinned(whole - first) + 2 * s) + pinned(pinned(first - second) + 2 * third)
    small = pinned(small + lost)
    high = pinned(second + small)
    return high, pinned(second - high) + small, k


def kiln_log10(x):
    """In effect rounded once, so that a power of ten gives a whole number."""
    high, low, k = long_log(x)
    factor = type(x)(0.4342944819032518)
    factor_error = -1.010305e-08 if type(x) == float32 else 1.098319650216765e-17
    size = pinned(high * factor)
    size += pinned(product_error(high, factor, size) + low * factor + high * factor_error)
    return size if is_finite(k) else k


def kiln_log1p(x):
    rounded = pinned(1 + x)
    estimate = log(rounded)
    # The second term makes up for the rounding of 1 + x.
    size = estimate + (x - pinned(rounded - 1)) / rounded
    size = size if is_finite(estimate) else estimate
    return unless_nan(x, x if abs(x) < 1e-20 else size)


def kiln_pow(x, y):
    # e^(y ln x) magnifies any error in y ln x, so that is worked out with extra digits.
    high, low, k = long_log(abs(x))
    power = pinned(y * high)
    size = exp_of_sum(power, product_error(y, high, power) + y * low)
    if x < 0 or not is_finite(k) or size_bits(y) > machine.reinterpret(type(y)(1e30)):
        size = unusual_power(x, y, size)
    return size


def unusual_power(x, y, size):
    """IEEE's rules for zeros, infinities and negative bases. Where none applies, |x|^y is `size`."""
    base, is_whole = abs(x), np.floor(y) == y
    if size_bits(x) == 0 or isinf(x) or abs(y) > 1e30:
        size = inf if (base > 1) == (y > 0) else type(x)(0)
    size = 1 if base == 1 else size
    size = copysign(size, x) if is_whole and np.floor(0.5 * y) != 0.5 * y else size
    size = nan if isnan(x) or isnan(y) or x < 0 and is_finite(x) and not is_whole else size
    is_one = size_bits(y) == 0 or machine.reinterpret(x) == machine.reinterpret(type(x)(1))
    return 1 if is_one else size


def kiln_cbrt(x):
    if size_bits(x) == 0 or not is_finite(x):
        return x
    # A step of Newton's method corrects the estimate's last digits.
    root = exp(log(abs(x)) * (1 / 3))
    return copysign(root - (root - abs(x) / (root * root)) * (1 / 3), x)


def half_exp(x):
    """e^x / 2, which may be finite where e^x is not."""
    root = exp(0.5 * x)
    return pinned(0.5 * root) * root


def kiln_sinh(x):
    if abs(x) > 80:
        return copysign(half_exp(abs(x)), x)
    t = expm1(abs(x))
    return copysign(0.5 * (t + t / (t + 1)), x)


def kiln_cosh(x):
    if abs(x) > 80:
        return half_exp(abs(x))
    t = exp(abs(x))
    return 0.5 * t + 0.5 / t


def kiln_tanh(x):
    t = expm1_times(2 * min(abs(x), 20), 0)
    return unless_nan(x, copysign(t / (t + 2), x))


def kiln_asinh(x):
    a = abs(x)
    if a > 1e9:
        return copysign(log(a) + LN2, x)
    return copysign(log1p(a + a * a / (1 + sqrt(1 + a * a))), x)


def kiln_acosh(x):
    if isnan(x) or x < 1:
        return type(x)(nan)
    if x > 1e9:
        return log(x) + LN2
    t = pinned(x - 1)
    return log1p(t + sqrt(t * (t + 2)))


def kiln_atanh(x):
    a = abs(x)
    if isnan(x) or a > 1:
        return type(x)(nan)
    return copysign(type(x)(inf) if a == 1 else 0.5 * log1p(2 * a / (1 - a)), x)
