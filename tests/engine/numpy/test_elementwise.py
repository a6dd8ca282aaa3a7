"""Element-wise functions at the edges of their domains, against NumPy and JAX."""

import itertools

import jax
import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from tests.engine.checks import assert_same

UNARY = """
    abs fabs sign floor ceil trunc rint sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan
    sinh cosh tanh arcsinh arccosh arctanh deg2rad rad2deg reciprocal square isnan isinf isfinite isposinf isneginf
    signbit modf frexp nan_to_num angle imag isreal
"""
BINARY = "hypot arctan2 copysign heaviside fmod remainder fmax fmin logaddexp logaddexp2 power nextafter isclose"
INTEGERS = ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"]


def edges(dtype):
    info = knp.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.3, 0.5, 1, 2, 2.5, 7, info.max, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def integers(dtype):
    info = np.iinfo(dtype)
    return np.array([0, 1, 2, 6, 12, 33, info.max, *([-1, -6, -9, info.min + 1] if info.min else [])], dtype)


def assert_equals_numpy(names, args, tolerance):
    def results(module, *xs):
        return {name: getattr(module, name)(*xs) for name in names.split()}

    with np.errstate(all="ignore"):
        expected = results(np, *args)
    for found in results(knp, *args), keel.jit(lambda *xs: results(knp, *xs))(*args):
        for name in expected:
            for ours, theirs in zip(keel.tree.leaves(found[name]), keel.tree.leaves(expected[name]), strict=True):
                assert ours.dtype == theirs.dtype, name
                np.testing.assert_allclose(ours, theirs, rtol=tolerance, err_msg=name)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_special_values_give_what_they_do_in_numpy(dtype, x64):
    x = edges(dtype)
    assert_equals_numpy(UNARY, [x], 4 * np.finfo(dtype).eps)
    # The sum of the larger operand and a logarithm cancels in logaddexp.
    assert_equals_numpy(BINARY, np.meshgrid(x, x), 32 * np.finfo(dtype).eps)


def test_complex_edges_give_what_they_do_in_numpy():
    z = np.array([complex(*parts) for parts in itertools.product([0, 1, -2.5, np.inf, np.nan], repeat=2)], "complex64")
    assert_equals_numpy("isnan isinf isfinite isreal iscomplex conj nan_to_num rint angle", [z], 1e-6)
    z = z[np.isfinite(z)]
    assert_equals_numpy("abs sign sqrt max min all any", [z], 1e-6)
    assert_equals_numpy("less less_equal greater greater_equal maximum minimum", np.meshgrid(z, z), 0)
    assert (knp.argmax(z), knp.argmin(z)) == (np.argmax(z), np.argmin(z))


def test_complex_functions_keep_their_digits_at_extreme_sizes():
    np.testing.assert_allclose(keel.jit(knp.abs)(np.complex64([3e30 + 4e30j, 3e-30j])), [5e30, 3e-30], rtol=1e-6)
    np.testing.assert_allclose(knp.log1p(1e-10 + 1e-10j), 1e-10 + 1e-10j, rtol=1e-6)
    assert keel.grad(knp.abs)(0j) == 0


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_are_taken_apart_and_put_together_exactly(dtype, x64):
    info = np.finfo(dtype)
    span = info.maxexp - info.minexp + info.nmant
    exponents = np.concatenate([np.arange(-span - 3, span + 3, 1 + span // 300), [-(2**31), 2**31 - 1]]).astype("int32")
    assert_equals_numpy("ldexp", np.meshgrid(edges(dtype), exponents), 0)
    x = edges(dtype)
    assert_equals_numpy("spacing", [x[(x > 0) & (x < info.max)]], 0)
    assert_same(knp.signbit(knp.copysign(0.0, x)), np.signbit(x))


def test_powers_of_two_and_ten_have_whole_logarithms():
    n = np.arange(-100, 100, dtype="float32")
    assert_same(keel.jit(lambda n: (knp.exp2(n), knp.log2(knp.exp2(n))))(n), (2**n, n), 0)
    assert_same(keel.jit(knp.log10)(10 ** np.arange(9)), np.arange(9, dtype="float32"), 0)


def test_a_large_odd_exponent_stays_odd_for_a_16_bit_base():
    assert_same(knp.float16(-1) ** np.array([2049, 2050]), np.float16([-1, 1]))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions_equal_those_of_numpy(dtype, x64):
    x = integers(dtype)
    assert_equals_numpy("bitwise_count floor trunc isinf isfinite isnan imag", [x], 0)
    assert_equals_numpy("gcd lcm fmod remainder", np.meshgrid(x, x), 0)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint64"])
def test_operations_on_bits_equal_those_of_jax(dtype, x64):
    def results(m, x, y):
        shifts = m.lax.shift_right_logical(x, y), m.lax.shift_right_arithmetic(x, y)
        return shifts, m.lax.clz(x), m.lax.population_count(x), m.numpy.floor_divide(x, y), m.lax.reduce_and(x, (0,))

    args = np.meshgrid(integers(dtype), integers(dtype))
    expected = jax.jit(lambda *xs: results(jax, *xs))(*args)
    assert_same(results(keel, *args), expected)
    assert_same(keel.jit(lambda *xs: results(keel, *xs))(*args), expected)


@pytest.mark.parametrize(("narrow", "wide"), [("uint8", "float32"), ("float16", "int64"), ("float32", "float64")])
def test_a_bitcast_between_widths_reads_the_same_bytes(narrow, wide, x64):
    x = np.array([[1, -2, 3000]], wide)
    parts = lax.bitcast_convert_type(x, narrow)
    assert (parts.shape, parts.tobytes()) == ((1, 3, x.itemsize // parts.itemsize), x.tobytes())
    assert_same(lax.bitcast_convert_type(parts, wide), x, 0)


def test_halves_are_rounded_as_asked():
    x = np.float32([0.5, 1.5, 2.5, -0.5, -2.5, 0.49999997, 8388609])
    assert_same(lax.round(x), np.float32([1, 2, 3, -1, -3, 0, 8388609]), 0)
    assert_same(lax.round(x, lax.RoundingMethod.TO_NEAREST_EVEN), np.rint(x), 0)
    assert_same(knp.round(np.float32([1250, 1350, 3e38]), -2), np.float32([1200, 1400, 3e38]), 1e-7)
    assert_same(knp.round(np.float16([1000.5, 0.126]), 2), np.float16([1000.5, 0.13]), 0)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "bfloat16"])
def test_result_dtypes_are_those_of_jax(dtype):
    def results(m, x):
        return [getattr(m, name)(x) for name in UNARY.split() if name != "sign"], [
            getattr(m, name)(x, other) for name in BINARY.split() for other in (x, 2.5)
        ]

    x = np.ones(2, dtype)
    found, expected = results(knp, x), jax.eval_shape(lambda x: results(jax.numpy, x), x)
    assert [leaf.dtype for leaf in keel.tree.leaves(found)] == [leaf.dtype for leaf in jax.tree.leaves(expected)]


def test_whole_arrays_are_compared():
    x = np.array([1, np.nan])
    assert [bool(knp.array_equal(x, x, equal_nan=nan)) for nan in (False, True)] == [False, True]
    assert not knp.array_equal([1, 1], [[1, 1]])
    assert [bool(knp.array_equiv([1, 1], other)) for other in ([[1, 1]], 1, [1, 1, 1])] == [True, True, False]
    assert [knp.iscomplexobj(x) for x in (1j, [1, 0j], knp.zeros(2, complex), 1.0, None)] == [True] * 3 + [False] * 2
    assert keel.jit(lambda z: knp.isrealobj(z))(1j).item() is False


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: knp.where(True, 1), ValueError, "both x and y"),
        (lambda: knp.where(True, 1, 2, size=3), ValueError, "condition alone"),
        (lambda: knp.clip(1j, 0, 1), ValueError, "no complex numbers"),
        (lambda: knp.floor(1j), TypeError, "floor takes floats"),
        (lambda: knp.copysign(1j, 1), TypeError, "copysign takes floats"),
        (lambda: knp.gcd(1.5, 2), TypeError, "gcd takes signed integers"),
        (lambda: knp.ldexp(1.0, 0.5), TypeError, "exponent of ldexp"),
        (lambda: knp.modf(1.0, out=knp.zeros(())), NotImplementedError, "immutable"),
        (lambda: lax.integer_pow(2, -1), TypeError, "negative power"),
        (lambda: lax.select_n(True, 1, 2, 3), ValueError, "at most two"),
        (lambda: lax.select_n(knp.arange(2), knp.ones(3), knp.ones(3)), TypeError, "one shape"),
        (lambda: lax.bitcast_convert_type(knp.ones(3, "uint8"), "float32"), ValueError, "last axis of size 4"),
        (lambda: knp.add.at(knp.ones(2), 0, 1), NotImplementedError, "inplace=False"),
    ],
)
def test_bad_operands_are_refused_with_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
