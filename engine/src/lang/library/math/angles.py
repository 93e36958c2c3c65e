"""The trigonometric functions and their inverses."""


def near_sin(r, z):
    """sin(r), where z is r^2 and |r| is at most about pi/4."""
    if type(z) == float32:
        p = -0.16666654 + z * (0.008332147 + z * -0.00019513053)
    else:
        p = 2.7557313473832884e-06 + z * (-2.505072288489382e-08 + z * 1.5894695994255673e-10)
        p = 0.008333333333321686 + z * (-0.00019841269829201145 + z * p)
        p = -0.1666666666666663 + z * p
    return r + r * z * p


def near_cos(z):
    """cos(r), likewise."""
    if type(z) == float32:
        p = -0.5 + z * (0.041666623 + z * (-0.0013886708 + z * 2.4385065e-05))
    else:
        p = -2.7557313103769704e-07 + z * (2.0875578218989407e-09 + z * -1.1352993019468877e-11)
        p = -0.0013888888888862222 + z * (2.4801587284119232e-05 + z * p)
        p = -0.5 + z * (0.04166666666666648 + z * p)
    return 1 + z * p


def two_over_pi_word(index):
    """The binary digits of 2/pi, a word at a time, after one word of zeros."""
    word = type(index)
    if word == uint32:
        return (
            word(0), word(0xA2F9836E), word(0x4E441529), word(0xFC2757D1),
            word(0xF534DDC0), word(0xDB629599), word(0x3C439041), word(0xFE5163AB),
        )[int32(index)]  # fmt: skip
    return (
        word(0), word(0xA2F9836E4E441529), word(0xFC2757D1F534DDC0), word(0xDB6295993C439041),
        word(0xFE5163ABDEBBC561), word(0xB7246E3A424DD2E0), word(0x06492EEA09D1921C),
        word(0xFE1DEB1CB129A73E), word(0xE88235F52EBB4484), word(0xE99C7026B45F7E41),
        word(0x3991D639835339F4), word(0x9C845F8BBDF9283B), word(0x1FF897FFDE05980F),
        word(0xEF2F118B5A0A6D1F), word(0x6D367ECF27CB09B7), word(0x4F463F669E5FEA2D),
        word(0x7527BAC7EBE5F17B), word(0x3D0739F78A5292EA), word(0x6BFB5FB11F8D5D08),
        word(0x56033046FC7B6BAB),
    )[int32(index)]  # fmt: skip


def straddling(first, second, skip):
    """The word that starts `skip` bits into the first of two."""
    return machine.shl(first, skip) | machine.shr(machine.shr(second, 1), width(first) - 1 - skip)


def high_product(a, b):
    """The upper word of a * b, by long multiplication of half words."""
    half = width(a) // 2
    mask = (1 << half) - 1
    a_high, a_low, b_high, b_low = machine.shr(a, half), a & mask, machine.shr(b, half), b & mask
    middle = a_high * b_low + machine.shr(a_low * b_low, half)
    carried = a_low * b_high + (middle & mask)
    return a_high * b_high + machine.shr(middle, half) + machine.shr(carried, half)


def huge_quarter_turns(x):
    """Payne and Hanek's method: x * 2/pi in whole numbers, from the first digit of 2/pi that does
    not just add whole turns. The top two bits of the product count quarter turns.
    """
    m = significand_of(x)
    signed, bits = type(machine.reinterpret(x)), width(m)
    place = type(m)(exponent_of(x) + (bits - 2 - fraction_bits(x)))
    index, skip = machine.shr(place, 5 if bits == 32 else 6), place & (bits - 1)
    a, b = two_over_pi_word(index), two_over_pi_word(index + 1)
    c, d = two_over_pi_word(index + 2), two_over_pi_word(index + 3)
    second = straddling(b, c, skip)
    low = m * second + high_product(m, straddling(c, d, skip))
    high = m * straddling(a, b, skip) + high_product(m, second) + type(m)(low < m * second)
    # Both words are read as signed, so that what is left is the way to the nearest quarter turn.
    high += machine.shr(low, bits - 1)
    turned = machine.shr(high + (1 << (bits - 3)), bits - 2)
    left = type(x)(signed(high - machine.shl(turned, bits - 2))) + type(x)(signed(low)) * 2.0**-bits
    return left * (2 * pi * 2.0**-bits) if is_finite(x) else nan, turned


def quarter_turns(x):
    """|x| as r + k pi/2. Gives r, and an unsigned number that ends in the last bits of k."""
    a = abs(x)
    shift = type(x)(3 << (fraction_bits(x) - 1))
    rounded = pinned(a * (2 / pi) + shift)
    k, turns = pinned(rounded - shift), machine.unsigned(machine.reinterpret(rounded))
    # pi/2 comes off in parts. Unless the products are fused, they must be short enough to be exact.
    if IEEE:
        if type(x) == float32:
            limit, parts = 1e5, (1.5707963705062866, -4.371138828673793e-08, -1.7151245e-15)
        else:
            limit, parts = (
                1e12,
                (1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33),
            )
        r = a - k * parts[0] - k * parts[1] - k * parts[2]
    else:
        if type(x) == float32:
            limit = 3000
            parts = 1.57080078125, -4.453584551811218e-06, -8.706138032721356e-10, 6.2233722e-14
        else:
            limit = 1e6
            parts = (
                1.5707963267341256,
                6.077100506303966e-11,
                2.0222662487111665e-21,
                8.47842766037e-32,
            )
        r = pinned(pinned(a - k * parts[0]) - k * parts[1]) - k * parts[2] - k * parts[3]
    if machine.reinterpret(a) > machine.reinterpret(type(x)(limit)):
        r, turns = huge_quarter_turns(a)
    return r, turns


def flipped(x, bits):
    """x, or -x where the top one of `bits` is set."""
    sign = type(machine.reinterpret(x))(bits) & machine.reinterpret(type(x)(-0.0))
    return machine.reinterpret(machine.reinterpret(x) ^ sign)


def sin_of_turns(r, turns, sign):
    """sin(r + turns * pi/2), flipped by `sign`."""
    z = r * r
    sine, cosine = near_sin(r, z), near_cos(z)
    size = sine if turns & 1 == 0 else cosine
    return flipped(size, machine.shl(turns, width(turns) - 2) ^ sign)


def kiln_sin(x):
    r, turns = quarter_turns(x)
    return sin_of_turns(r, turns, machine.unsigned(machine.reinterpret(x)))


def kiln_cos(x):
    r, turns = quarter_turns(x)
    return sin_of_turns(r, turns + 1, 0)


def kiln_tan(x):
    r, turns = quarter_turns(x)
    z = r * r
    sine, cosine, is_even = near_sin(r, z), near_cos(z), turns & 1 == 0
    size = (sine if is_even else cosine) / (cosine if is_even else sine)
    sign = machine.unsigned(machine.reinterpret(x))
    return flipped(size, machine.shl(turns, width(turns) - 1) ^ sign)


def kiln_atan2(y, x):
    """The angle of (x, y), worked out in the first eighth of a turn and reflected."""
    a, b = abs(x), abs(y)
    is_steep = b > a
    low, high = a if is_steep else b, b if is_steep else a
    if not IEEE and high > 1e37:
        # A GPU divides by way of a reciprocal, which would be too small to hold.
        low, high = pinned(0.25 * low), pinned(0.25 * high)
    # Two zeros and two infinities have no quotient.
    t = type(x)(low > 0) if low == high else low / high
    z = t * t
    if type(z) == float32:
        p = 0.058234356 + z * (-0.03145547 + z * (0.011064302 + z * -0.0018271798))
        p = -0.14265245 + z * (0.10957575 + z * (-0.08419451 + z * p))
        p = -0.33333302 + z * (0.19998638 + z * p)
    else:
        p = 0.0008435058075327031 + z * (-0.000154801805894863 + z * 1.3489772772347722e-05)
        p = 0.00726346845748393 + z * (-0.002919400174926975 + z * p)
        p = 0.0220853180192994 + z * (-0.013995142306562073 + z * p)
        p = 0.03669361916927338 + z * (-0.02998571086949173 + z * p)
        p = 0.04723295179454504 + z * (-0.04221722475022419 + z * p)
        p = 0.05880592680356587 + z * (-0.05253806100236008 + z * p)
        p = 0.07692281189495462 + z * (-0.06666415019243256 + z * p)
        p = 0.11111111013663717 + z * (-0.09090907119492103 + z * p)
        p = 0.1999999999995544 + z * (-0.1428571428280261 + z * p)
        p = -0.33333333333333093 + z * p
    angle = t + t * z * p
    angle = pinned(pi / 2 - angle) if is_steep else angle
    angle = pi - angle if machine.reinterpret(x) < 0 else angle
    return unless_nan(x, unless_nan(y, copysign(angle, y)))


def kiln_atan(x):
    return atan2(x, type(x)(1))


def asin_part(a):
    """asin(a) below a half, and from there on acos(a) / 2, which is asin(sqrt((1 - a) / 2))."""
    is_small = a < 0.5
    z = a * a if is_small else 0.5 - 0.5 * a
    r = a if is_small else sqrt(z)
    if type(z) == float32:
        p = 0.074952416 + z * (0.04547709 + z * (0.024147674 + z * 0.04221842))
        p = 0.16666754 + z * p
    else:
        p = 0.019573888927731476 + z * (-0.016294023566971304 + z * 0.03195891871328167)
        p = 0.012173281451013138 + z * (0.006510852847750216 + z * p)
        p = 0.01735977123510856 + z * (0.013884597738357204 + z * p)
        p = 0.030381959332019117 + z * (0.022371753510282012 + z * p)
        p = 0.07500000000343082 + z * (0.044642856823457956 + z * p)
        p = 0.16666666666665383 + z * p
    if not IEEE and (isnan(a) or a > 1):
        return type(a)(nan)
    return r + r * z * p


def kiln_asin(x):
    a = abs(x)
    part = asin_part(a)
    return copysign(part if a < 0.5 else pi / 2 - 2 * part, x)


def kiln_acos(x):
    a = abs(x)
    part = asin_part(a)
    return pi / 2 - copysign(part, x) if a < 0.5 else pi - 2 * part if x < 0 else 2 * part
