import numpy as np
import pytest
from scipy import special

import keel
from keel import lax
from keel import numpy as knp
from keel._compiler.cpu import native

# Ours, the same in float64, and the bound in ULP.
FUNCTIONS = {
    **{name: (getattr(knp, name), getattr(np, name), 3) for name in ("exp", "exp2", "expm1", "log", "log1p", "tanh")},
    **{name: (getattr(knp, name), getattr(np, name), 1) for name in ("log2", "log10", "sin", "cos")},
    "logistic": (lax.logistic, special.expit, 3),
    "erf": (lax.erf, special.erf, 3),
    "erfc": (lax.erfc, special.erfc, 1),
}
EDGES = [0, np.inf, np.nan, 1, 1e-45, 1.2e-38, 3.4028235e38, 88.72, 88.73, 103.9, 104, 127.99, 128, 149, 150, 10.05]
# These lie unusually close to a multiple of π / 2.
EDGES += [np.pi, np.pi / 2, 252.89820861816406, 505.7964172363281, 16367173 * 2.0**72, 16367173 * 2.0**73]


@pytest.fixture(params=["host", "SSE2"])
def processor(request, monkeypatch):
    """SSE2 has no fused multiply-add."""
    host = native.host()
    if request.param == "SSE2":
        if not host.triple.startswith("x86_64"):
            pytest.skip("needs an x86-64 processor")
        monkeypatch.setattr(native, "host", lambda: native.Target(host.triple, "x86-64", ""))


def largest_error(compiled, reference, x):
    ours = np.asarray(compiled(x))
    with np.errstate(all="ignore"):
        exact = reference(x.astype("float64"))
        rounded = exact.astype("float32")
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(ours[~finite], rounded[~finite])
    assert not x[(np.signbit(ours) != np.signbit(rounded)) & finite].tolist(), "wrong signs"
    with np.errstate(invalid="ignore"):
        ulp = np.spacing(np.minimum(np.abs(rounded), np.float32(3e38)))
        return (np.abs(ours - exact) / ulp).max(initial=0, where=finite)


def floats(start, stop, stride):
    for first in range(start, stop, stride << 20):
        yield np.arange(first, min(first + (stride << 20), stop), stride).astype("uint32").view("float32")


@pytest.mark.parametrize("stride", [32771, pytest.param(61, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("function", "reference", "bound"), FUNCTIONS.values(), ids=FUNCTIONS)
def test_the_error_is_bounded_over_all_of_float32(function, reference, bound, stride, processor):
    compiled, edges = keel.jit(lambda x: function(x)), np.array(EDGES, "float32")
    for x in floats(0, 2**32, stride):
        assert largest_error(compiled, reference, np.concatenate([x, edges, -edges])) <= bound


@pytest.mark.slow
@pytest.mark.parametrize("name", ["exp", "tanh", "logistic", "erf"])
def test_the_error_is_bounded_at_every_float32_of_ordinary_size(name, processor):
    function, reference, bound = FUNCTIONS[name]
    compiled = keel.jit(lambda x: function(x))
    for x in floats(*np.array([2**-5, 32], "float32").view("uint32").tolist(), 1):
        assert max(largest_error(compiled, reference, x), largest_error(compiled, reference, -x)) <= bound


def test_functions_that_level_off_reach_their_limits_and_never_pass_them(processor):
    x = np.concatenate([np.linspace(0, 20, 200_001), [np.inf]]).astype("float32")
    tanh, erf, logistic = map(np.asarray, keel.jit(lambda x: (knp.tanh(x), lax.erf(x), lax.logistic(x)))(x))
    assert [tanh.max(), erf.max(), logistic.max()] == [tanh[-1], erf[-1], logistic[-1]] == [1, 1, 1]
    assert [tanh[0], erf[0], logistic[0]] == [0, 0, 0.5]
    lowest = keel.jit(lambda x: (knp.tanh(x), lax.erf(x), lax.logistic(x), knp.exp(x), lax.erfc(x)))(-x)
    np.testing.assert_array_equal(lowest[:2], [-tanh, -erf])
    assert [float(y[-1]) for y in lowest] == [-1, -1, 0, 0, 2]


def test_whole_powers_and_their_logarithms_are_exact(processor):
    twos, tens = np.arange(-149, 128), np.arange(11)
    powers, logarithms, digits = keel.jit(lambda n, x, y: (knp.exp2(n), knp.log2(x), knp.log10(y)))(
        twos.astype("float32"), (2.0**twos).astype("float32"), (10.0**tens).astype("float32")
    )
    assert (powers.tolist(), logarithms.tolist(), digits.tolist()) == tuple(x.tolist() for x in (2.0**twos, twos, tens))


def test_logistic_in_float64(x64):
    x = np.array([-np.inf, -700, -1.5, 0, 30, np.inf, np.nan])
    np.testing.assert_allclose(keel.jit(lax.logistic)(x), special.expit(x), rtol=1e-15)
