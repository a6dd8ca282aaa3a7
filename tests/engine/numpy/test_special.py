"""Special functions against SciPy's in float64, over the whole of their domains."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.special

import keel
from keel.scipy import special

EDGES = [0.0, np.inf, -np.inf, np.nan]


def magnitudes(dtype, most=None):
    info = np.finfo(dtype)
    return np.concatenate([np.geomspace(float(info.tiny) * 1e3, most or float(info.max) / 1e3, 300), np.arange(40) / 7])


def line(dtype, most=None):
    half = np.concatenate([magnitudes(dtype, most), np.linspace(0.01, 30, 300)])
    return np.concatenate([half, -half, EDGES])


def chances(dtype):
    tails = np.concatenate([magnitudes(dtype, 0.5), np.geomspace(np.finfo(dtype).eps / 2, 0.5, 200)])
    return np.concatenate([tails, 1 - tails, 0.5 + tails / 2, -tails, tails - 1, EDGES])


def above_poles(dtype):
    """SciPy's digamma loses digits just below a negative integer, so it is no reference there."""
    return np.concatenate([magnitudes(dtype), np.linspace(1e-3, 0.5, 30) - np.arange(30), [-0.0, -3], EDGES])


# name: (points, the error allowed in units of eps, and the size below which an error counts as absolute)
DOMAINS = {
    "erf": (line, 4, 0),
    "erfinv": (chances, 8, 0),
    "expit": (line, 4, 0),
    "logit": (chances, 4, 0),
    "ndtri": (chances, 16, 0),
    "entr": (chances, 4, 0),
    "i0e": (line, 4, 0),
    "i1e": (line, 4, 0),
    "gammasgn": (lambda dtype: line(dtype, 1e6), 0, 0),
    "gamma": (line, 16, 0),
    "gammaln": (lambda dtype: line(dtype)[:-2], 16, 1),
    "digamma": (above_poles, 32, 1),
    # A relative change in x changes these x² times as much, and x² reaches 1,400 before they leave the range.
    "erfc": (line, 1000, 0),
    "erfcx": (line, 1000, 0),
    "ndtr": (line, 1000, 0),
    "log_ndtr": (line, 1000, 0),
}


def assert_accurate(function, reference, args, dtype, units, floor=0):
    args = [np.asarray(arg, dtype) for arg in args]
    info = np.finfo(dtype)
    with np.errstate(all="ignore"):
        expected = reference(*(arg.astype("float64") for arg in args)).astype(dtype)
    for found in function(*args), keel.jit(function)(*args):
        assert found.dtype == dtype
        np.testing.assert_allclose(found, expected, units * info.eps, max(floor * units * info.eps, 100 * info.tiny))


@pytest.fixture(params=["float32", "float64"])
def dtype(request, x64):
    return request.param


@pytest.mark.parametrize("name", DOMAINS)
def test_a_function_of_one_operand_is_accurate(name, dtype):
    points, units, floor = DOMAINS[name]
    assert_accurate(getattr(special, name), getattr(scipy.special, name), [points(dtype)], dtype, units, floor)


@pytest.mark.parametrize("name", ["xlogy", "xlog1py", "rel_entr"])
def test_an_entropy_is_accurate(name, dtype):
    values = [0, -1, -2, 1e-30, 1e-5, 0.3, 0.30001, 1, 7, 1e20, np.nan]
    assert_accurate(getattr(special, name), getattr(scipy.special, name), np.meshgrid(values, values), dtype, 16)


def test_betaln_is_accurate_where_its_terms_cancel(dtype):
    # B(n, b) = 1 / (b (1 + b) (1 + b/2) … (1 + b/(n − 1))). SciPy's own loses digits here.
    def reference(n, b):
        return -np.log(b) - sum(np.where(k < n, np.log1p(b / k), 0) for k in range(1, 50))

    n, b = np.meshgrid([1, 2, 5, 9, 11, 50], np.geomspace(1e-20, 1e20, 161))
    assert_accurate(special.betaln, reference, (n, b), dtype, 32, 1)
    assert_accurate(lambda n, b: special.betaln(b, n), reference, (n, b), dtype, 32, 1)


@pytest.mark.slow
@pytest.mark.parametrize("order", [0, 1, 2, 5])
def test_polygamma_is_accurate_and_is_the_derivative_of_the_one_before(order, dtype):
    x = np.concatenate([np.geomspace(1e-4, 1e6, 50), np.arange(-40, 0) + 0.3])
    lower = special.gammaln if order == 0 else lambda x: special.polygamma(order - 1, x)
    for function in lambda x: special.polygamma(order, x), keel.vmap(keel.grad(lower)):
        assert_accurate(function, lambda x: scipy.special.polygamma(order, x), [x], dtype, 64, 1)


def test_polygamma_repeats_itself_far_below_zero(x64):
    # Reflection gives ψ′(x) = π² / sin² πx − ψ′(1 − x), and the last term is 10⁻¹².
    np.testing.assert_allclose(special.polygamma(1, 0.5 - 1e12), np.pi**2 - 1e-12, rtol=1e-14)


def test_log_ndtr_has_its_derivatives_far_into_the_tail(dtype):
    x = -np.geomspace(20, 1e8, 30).astype(dtype)
    first = keel.grad(special.log_ndtr)
    u = 1 / x.astype("float64") ** 2
    np.testing.assert_allclose(keel.vmap(first)(x), -x * (1 + u - 2 * u**2), rtol=1e-6)
    np.testing.assert_allclose(keel.vmap(keel.grad(first))(x), -1 + u - 6 * u**2, rtol=1e-5)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (keel.numpy.sinc, [1, 0, -(np.pi**2) / 3, 0, np.pi**4 / 5]),
        (special.i0, [1, 0, 1 / 2, 0, 3 / 8]),
        (special.erfinv, [0, np.pi**0.5 / 2, 0, np.pi**1.5 / 4, 0]),
        (lambda x: special.logit(x + 0.5), [0, 4, 0, 32, 0]),
        (lambda x: special.xlogy(x, x + 2), [0, np.log(2), 1, -3 / 4, 1]),
    ],
    ids=["sinc", "i0", "erfinv", "logit", "xlogy"],
)
def test_derivatives_at_zero_are_those_of_the_taylor_series(function, expected):
    for value in expected:
        np.testing.assert_allclose(function(0.0), value, rtol=1e-5, atol=1e-6)
        function = keel.grad(function)


def test_logsumexp_equals_that_of_scipy_at_its_edges():
    a = np.array([[1000, 1000], [-1000, -np.inf], [-np.inf, -np.inf], [np.inf, 1], [np.nan, 1], [2, 2]], "float32")
    assert keel.nn.logsumexp is special.logsumexp
    np.testing.assert_allclose(special.logsumexp(a, 1), scipy.special.logsumexp(a, 1), rtol=1e-6)
    a, b = a[[0, 1, 5]], np.array([[1, -3], [2, 5], [1, -1]], "float32")
    found, expected = (f(a, 1, b, return_sign=True) for f in (special.logsumexp, scipy.special.logsumexp))
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert np.isnan(special.logsumexp(a[0], b=b[0]))


def test_a_softmax_of_many_16_bit_scores_does_not_overflow():
    x = np.zeros(70_000, "float16")
    assert special.logsumexp(x) == np.float16(np.log(70_000))
    assert special.softmax(x)[0] == np.float16(1 / 70_000)


def test_the_order_of_polygamma_is_an_integer_without_a_derivative():
    with pytest.raises(ValueError, match="must be an integer"):
        special.polygamma(1.5, 2.0)
    with pytest.raises(TypeError, match="with respect to its order"):
        keel.grad(keel.lax.polygamma)(1.0, 2.0)


@pytest.mark.slow
def test_importing_keel_does_not_import_scipy():
    subprocess.run([sys.executable, "-c", "import sys, keel; assert 'scipy.special' not in sys.modules"], check=True)
