"""The error and gamma functions.

A polynomial whose comment gives a function and a range is mpmath's `chebyfit` of it.
"""


def erf_to_one(x):
    """erf(x) where |x| <= 1."""
    # A fit of erf(x) / x - 1, for z from 0 to 1.
    z = x * x
    if type(z) == float32:
        p = 0.0051890872 + z * (-0.00080168643 + z * 7.875875e-05)
        p = -0.37612626 + z * (0.11283594 + z * (-0.026854211 + z * p))
        p = 0.12837917 + z * p
    else:
        p = 1.3720064546777686e-08 + z * -7.795898827002142e-10
        p = 1.6447424703317362e-06 + z * (-1.6208483801871705e-07 + z * p)
        p = 0.00012055294904839707 + z * (-1.492473690741966e-05 + z * p)
        p = 0.0052239776071164225 + z * (-0.0008548325975389692 + z * p)
        p = 0.11283791670945006 + z * (-0.02686617064323777 + z * p)
        p = 0.12837916709551256 + z * (-0.37612638903183543 + z * p)
    return x + x * p


def erfc_from_half(x):
    """erfc(x) where x >= 0.5, with the rounding of x^2 made up for."""
    if x > 28:
        return type(x)(0)
    # A fit of (1 + 2x) e^(x^2) erfc(x), for x from 0.5 to 28.
    t = (x - 3) / (x + 3)
    if type(t) == float32:
        p = 0.0024902255 + t * (0.0017617506 + t * -0.00065725716)
        p = -0.11928327 + t * (0.06831055 + t * (-0.023715831 + t * p))
        p = -0.13562115 + t * (-0.04756171 + t * (0.12964568 + t * p))
        p = 1.253008 + t * p
    else:
        p = 2.292393009921899e-08 + t * -1.541055292474667e-08
        p = -1.2169240627639653e-07 + t * (1.1177528463195771e-07 + t * p)
        p = 3.4482536968247793e-07 + t * (-6.299129103282541e-07 + t * p)
        p = -7.270603109882931e-07 + t * (3.481686983452046e-06 + t * p)
        p = 4.9484535339192485e-06 + t * (-2.0104454851557477e-05 + t * p)
        p = -0.0001051596522473519 + t * (0.00012510037313823361 + t * p)
        p = 0.0018886903466049378 + t * (-0.0007798324398793133 + t * p)
        p = -0.023770514918036445 + t * (0.002529391832675186 + t * p)
        p = -0.11927366341532432 + t * (0.06830802734307077 + t * p)
        p = -0.04756229435345058 + t * (0.1296451587027835 + t * p)
        p = 1.2530080582697296 + t * (-0.13562110612458134 + t * p)
    square = pinned(x * x)
    return p / (1 + 2 * x) * exp_of_sum(-square, -product_error(x, x, square))


def kiln_erf(x):
    a = abs(x)
    # From 1 on, this is the logarithm of erfc, until that is too small to matter.
    t = min(a, 4 if type(x) == float32 else 6) - 1
    if type(t) == float32:
        p = -0.04145862 + t * (0.009810645 + t * (-0.0017604894 + t * 0.00016667489))
        p = -1.8496056 + t * (-2.638966 + t * (-0.84312755 + t * p))
    else:
        p = 2.706766524025366e-09 + t * (-3.0254935521308217e-10 + t * 1.4140776816038063e-11)
        p = 3.638978611392368e-10 + t * (-1.1464500553481617e-08 + t * p)
        p = -2.2812423449985063e-06 + t * (3.1355637771649506e-07 + t * p)
        p = -2.7308268345077574e-05 + t * (9.821164270959102e-06 + t * p)
        p = 0.00023729539444178514 + t * (2.635357434663531e-05 + t * p)
        p = 0.010033824342163164 + t * (-0.0019778959779463683 + t * p)
        p = -0.8431072563632145 + t * (-0.0415610979461833 + t * p)
        p = -1.8496055099332485 + t * (-2.6389675142347055 + t * p)
    near, far = erf_to_one(a), 1 - exp(p)
    return unless_nan(x, copysign(near if a < 1 else far, x))


def kiln_erfc(x):
    if isnan(x):
        return x
    if abs(x) < 0.5:
        return 1 - erf_to_one(x)
    tail = erfc_from_half(abs(x))
    return tail if x > 0 else 2 - tail


def lgamma_near_two(t):
    """A fit of lgamma(2 + t) / t, for t from -0.5 to 0.5."""
    if type(t) == float32:
        p = -0.0011874848 + t * (0.00057025126 + t * -0.00025056204)
        p = 0.020581625 + t * (-0.0073859207 + t * (0.0028788687 + t * p))
        p = 0.42278433 + t * (0.32246703 + t * (-0.067352295 + t * p))
    else:
        p = -5.811277768921246e-07 + t * 2.7475390051909663e-07
        p = -1.9743106888421067e-06 + t * (9.242852225162277e-07 + t * p)
        p = -9.45628851510172e-06 + t * (4.3828545383846665e-06 + t * p)
        p = -4.4923727564247656e-05 + t * (2.050601970174762e-05 + t * p)
        p = -0.00022315497746292723 + t * (9.945761692157133e-05 + t * p)
        p = -0.0011927539009983087 + t * (0.0005096695196526673 + t * p)
        p = -0.007385551028935545 + t * (0.002890510330865901 + t * p)
        p = -0.06735230105319563 + t * (0.02058080842778338 + t * p)
        p = 0.42278433509846713 + t * (0.3224670334241132 + t * p)
    return t * p


def gamma_steps(x, product):
    """gamma(x + 1) = x gamma(x). These are the factors between x and its like that is nearest 2."""
    whole = np.rint(x)
    t, step, end = pinned(x - whole), min(whole, 2), max(whole, 2)
    while step < end:
        product *= step + t
        step += 1
    return product


def kiln_gamma(x):
    """The gamma function, by whole steps from the like value that is nearest 2."""
    if size_bits(x) == 0:
        return copysign(type(x)(inf), x)
    whole = np.rint(x)
    if isnan(x) or x < 0 and x == whole:
        return type(x)(nan)
    if x > (36 if type(x) == float32 else 172):
        return type(x)(inf)
    if x < (-42 if type(x) == float32 else -184):
        return copysign(type(x)(0), np.floor(0.5 * x) + 0.5 - 0.5 * x)
    near_two = exp(lgamma_near_two(x - whole))
    if whole >= 2:
        return gamma_steps(x, near_two)
    # Far below zero, the product would overflow before the result underflows.
    scale = type(x)(2.0**-100) if x < -20 else type(x)(1)
    return pinned(near_two * scale) / gamma_steps(x, scale)


def lgamma_from_ten(x):
    """Stirling's series for lgamma(x), where x >= 10."""
    z = 1 / x / x
    if type(x) == float32:
        p = type(x)(1 / 360)
    else:
        p = 1 / 1188 - z * (691 / 360360 - z * (1 / 156))
        p = 1 / 360 - z * (1 / 1260 - z * (1 / 1680 - z * p))
    return (x - 0.5) * pinned(log(x) - 1) + (0.4189385332046727 + (1 / 12 - z * p) / x)


def kiln_lgamma(x):
    if isnan(x):
        return x
    whole = np.rint(x)
    if isinf(x) or x <= 0 and x == whole:
        return type(x)(inf)
    if x >= 10:
        return lgamma_from_ten(x)
    if x <= -10:
        # gamma(x) gamma(-x) = -pi / (x sin(pi x)).
        return log(pi / abs(x * sin(pi * pinned(x - whole)))) - lgamma_from_ten(-x)
    steps = log(abs(gamma_steps(x, type(x)(1))))
    return lgamma_near_two(x - whole) + (steps if whole >= 2 else 0 - steps)
