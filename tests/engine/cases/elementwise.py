"""Element-wise functions of `numpy` and `lax`."""

from tests.engine.cases.table import INTS, MASK, POSITIVE, UNIT, WORDS, X, case, complexes, real, whole

Z, ABOVE_ONE, COUNTS = complexes(19), real(19, low=1.2, high=4), whole(2, 19, low=-2, high=35)


def each(name, module, names, *operands, **options):
    """One case that calls all these functions of a module."""

    def function(m, *xs):
        return [getattr(getattr(m, module), called)(*xs) for called in names.split()]

    return case(name, function, *operands, **options)


def ufunc_methods(m, x, i):
    np = m.np
    return (
        (np.add.reduce(x), np.multiply.accumulate(x, 1), np.subtract.outer(x[0], x[1]), np.maximum.reduce(x, None)),
        (np.subtract.reduce(x, 1), np.minimum.accumulate(x, -1), np.logaddexp.reduce(x, 1)),
        (np.bitwise_xor.reduce(i, 1), np.add.at(x, i[0] % 3, 2.0, inplace=False)),
    )


def bitcasts(m, words):
    parts = m.lax.bitcast_convert_type(words, "int8")
    return parts, m.lax.bitcast_convert_type(parts, "int32"), m.lax.bitcast_convert_type(parts[:, :2], "uint16")


CASES = [
    each("exponentials", "np", "exp exp2 expm1 cbrt negative positive absolute", X),
    each("logarithms", "np", "sqrt log log2 log10 log1p reciprocal", POSITIVE),
    each("circular", "np", "sin cos tan arcsin arccos arctan asin acos atan", UNIT),
    each("hyperbolic", "np", "sinh cosh tanh arcsinh arctanh asinh atanh", UNIT),
    each("inverse cosh", "np", "arccosh acosh", ABOVE_ONE),
    each("angles", "np", "deg2rad rad2deg radians degrees sinc", X),
    each("of reals alone", "np", "fabs i0 floor ceil trunc signbit modf frexp isposinf isneginf", X),
    each("rounding", "np", "rint around nan_to_num isnan isinf isfinite isreal iscomplex", X),
    each("parts", "np", "real imag conj conjugate angle abs sign", X),
    each("of two reals", "np", "hypot arctan2 atan2 copysign heaviside", X, real(19)),
    each("of two", "np", "fmax fmin minimum logaddexp logaddexp2 true_divide", X, POSITIVE),
    each("remainders", "np", "fmod mod divmod", X, POSITIVE),
    each("powers", "np", "power pow float_power", POSITIVE, X),
    each("comparisons", "np", "equal not_equal less less_equal greater greater_equal isclose", X, real(19)),
    each("of whole arrays", "np", "allclose array_equal array_equiv", INTS, INTS),
    each("logic", "np", "logical_or bitwise_and bitwise_or bitwise_xor", MASK, INTS),
    each("bits", "np", "logical_not bitwise_not bitwise_invert bitwise_count", INTS),
    each("integers", "np", "gcd lcm fmod divmod bitwise_left_shift bitwise_right_shift", INTS, COUNTS),
    # JAX has no derivative of these, and its spacing of a negative float16 is that towards +∞.
    case("next floats", lambda m, x, y: (m.np.nextafter(x, y), m.np.spacing(y)), X, POSITIVE, order=0),
    case("lax.nextafter", lambda m, x, y: m.lax.nextafter(x, y), X, X, order=0),
    case("ldexp", lambda m, x, n: (m.np.ldexp(x, n), m.np.round(x, 1), m.np.round(x * 20, -1)), X, whole(19, high=3)),
    case("where alone", lambda m, mask: m.np.where(mask, size=25, fill_value=-1), MASK),
    case("ufunc methods", ufunc_methods, real(3, 5), whole(2, 5)),
    each("complex parts", "np", "real imag conj angle abs sign rint isfinite iscomplex", Z),
    each("complex exponentials", "np", "sqrt exp exp2 expm1 log log2 log10 log1p square reciprocal", Z),
    each("complex trigonometry", "np", "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh", Z),
    each("complex of two", "np", "power maximum minimum less greater_equal logaddexp arctan2", Z, Z, tolerance=5e-5),
    each("lax exponentials", "lax", "exp2 cbrt square reciprocal round is_finite", POSITIVE),
    each("lax trigonometry", "lax", "tan asin acos atan sinh cosh asinh atanh", UNIT),
    each("lax special", "lax", "acosh erfc lgamma digamma bessel_i0e bessel_i1e", ABOVE_ONE),
    each("lax parts", "lax", "real imag conj abs", Z),
    each("lax of two", "lax", "atan2 complex", X, X),
    each("lax shifts", "lax", "shift_left shift_right_arithmetic shift_right_logical", INTS, COUNTS),
    each("lax bits", "lax", "bitwise_not population_count clz", INTS),
    case("lax powers", lambda m, x, n: (m.lax.integer_pow(x, -3), m.lax.pow(x, n)), POSITIVE, whole(2, 19, high=4)),
    case("polygamma", lambda m, x: m.lax.polygamma(m.np.full_like(x, 2), x), ABOVE_ONE),
    case("clamp", lambda m, x, y: (m.lax.clamp(y - 3, x, y), m.lax.select(x > 0, x, y)), X, POSITIVE),
    case("select_n", lambda m, i, x, y: m.lax.select_n(i, x, y, x * y), whole(2, 19, low=0, high=3), X, X),
    case("convert", lambda m, x: m.lax.convert_element_type(x * 9, "int16"), X),
    case("bitcast between widths", bitcasts, WORDS),
]
