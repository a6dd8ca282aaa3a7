import jax
import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import errors, lax
from tests.engine.checks import assert_same

SPECIAL = np.float32([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1, -1, 2.5])
X = knp.array([3.0, 1, 4, 1, 5])

eager_and_compiled = pytest.mark.parametrize("run", [lambda f: f, keel.jit], ids=["eager", "compiled"])


def tied(dtype, shape):
    """Random values of which many are equal, and for floats many are special."""
    rng = np.random.default_rng(0)
    if "float" in dtype:
        return rng.choice(SPECIAL, shape).astype(dtype)
    if dtype == "bool":
        return rng.random(shape) < 0.5
    return rng.choice(np.array([np.iinfo(dtype).min, 0, 1, 7, np.iinfo(dtype).max], dtype), shape)


# Long rows take other paths than short ones.
@pytest.mark.parametrize("shape", [(2, 9), (3, 700)])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float64", "int32", "uint32", "int8", "uint64", "bool"])
def test_sorting_is_stable_and_orders_special_values_as_jax_does(dtype, shape, x64):
    def orders(m, x):
        values = m.numpy.sort(x), m.numpy.sort(x, 0, descending=True)
        signs = [m.numpy.signbit(y) & (y == y) for y in values] if "float" in dtype else []
        return values, signs, m.numpy.argsort(x), m.numpy.argsort(x, descending=True), m.lax.top_k(x, 5)

    x = tied(dtype, shape)
    assert_same(orders(keel, knp.array(x)), jax.jit(lambda x: orders(jax, x))(x), 0)


def test_top_k_of_long_rows_finds_each_row_its_own():
    x = np.random.default_rng(0).normal(size=(4, 3, 900)).astype("float32")
    assert_same(lax.top_k(x, 9)[1], np.argsort(-x, kind="stable")[..., :9].astype("int32"))


def test_complex_numbers_sort_by_each_part_with_nan_last():
    x = knp.array([complex(np.nan, 1), complex(1, np.nan), 2, complex(np.nan, 0), 1])
    assert knp.argsort(x).tolist() == [4, 1, 2, 3, 0]


@eager_and_compiled
def test_searchsorted_equals_numpy_for_every_length(run):
    rows = [np.sort(tied("float32", (2, size))) for size in (0, 1, 2, 3, 4, 7, 8, 33)]

    def search(rows, queries):
        each = keel.vmap(knp.searchsorted, (0, None, None))
        sides = ("left", "right")
        return [(knp.searchsorted(a[0], queries, side), each(a, queries, side)) for a in rows for side in sides]

    expected = [
        np.int32([np.searchsorted(row, SPECIAL, side) for row in a]) for a in rows for side in ("left", "right")
    ]
    assert_same(run(search)(rows, SPECIAL), [(both[0], both) for both in expected])


@pytest.mark.parametrize(
    "expression",
    [
        "np.nonzero(m), np.flatnonzero(f), np.argwhere(m), np.argwhere(i[0])",
        "np.extract(m > 1, m), np.compress(i[:3] > 1, m, 1)",
        "np.unique(i, True, True, True), np.unique(f), np.unique(m, True, True, True, 0), np.unique(m[:0])",
        "np.unique_counts(f), np.unique_inverse(m)",
        "np.intersect1d(i, m, return_indices=True), np.union1d(i, f), np.setdiff1d(i, m), np.setxor1d(i, m)",
        "np.isin(f, np.tile(f, 5)), np.isin(i, i[:0])",
        "np.bincount(i), np.bincount(i, i / 2, 9), np.bincount(i[:0]), np.digitize(f, np.array([2, 1, 0]), True)",
        "np.histogram(i, 3), np.histogram(i[:1], 2), np.histogram(i[:0], 2), np.histogram(f, [0, 1, 2.5])",
        "np.median(f), np.nanmedian(f), np.nanquantile(f[2:4], 0.5), np.quantile(m, np.array([0, 0.4, 1]), 1)",
        "np.cov(i), np.corrcoef(m), np.cov(m, rowvar=False, ddof=0)",
    ],
)
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_results_whose_size_depends_on_data_are_those_of_numpy(expression):
    data = {"i": np.int32([3, 1, 4, 1, 5, 0]), "m": np.int32([[0, 2, 1], [7, 0, 1], [0, 2, 1]]), "f": SPECIAL}
    ours = eval(expression, {"np": knp, **keel.tree.map(knp.array, data)})
    for mine, theirs in zip(*map(keel.tree.leaves, (ours, eval(expression, {"np": np, **data}))), strict=True):
        assert mine.shape == np.shape(theirs)
        np.testing.assert_allclose(np.asarray(mine, float), theirs, rtol=1e-5)


def test_a_data_dependent_size_is_known_under_grad():
    assert keel.grad(lambda x: (knp.unique(x) ** 2).sum() + x[knp.nonzero(x - 1)].sum())(X).tolist() == [7, 2, 9, 0, 11]


def test_a_quantile_beside_an_infinity_is_not_nan():
    assert knp.quantile(knp.array([1, np.inf, np.inf]), knp.array([0, 0.5, 1])).tolist() == [1, np.inf, np.inf]


def test_a_histogram_counts_beyond_what_its_dtype_can_step_through():
    assert knp.histogram(knp.zeros(4096, "float16"), 1)[0].tolist() == [4096]


@pytest.mark.parametrize("name", ["nonzero", "flatnonzero", "argwhere", "unique", "extract", "union1d", "setdiff1d"])
def test_a_traced_array_needs_a_size(name):
    function = getattr(knp, name)
    arguments = [X] * (2 if name in ("extract", "union1d", "setdiff1d") else 1)
    with pytest.raises(errors.ConcretizationTypeError, match=rf"test_ordering.py:\d+: .*{name} returns.*Pass `size`"):
        keel.jit(function)(*arguments)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: keel.jit(knp.bincount)(X.astype(int)), errors.ConcretizationTypeError, "Pass `length`"),
        (lambda: knp.bincount(X), TypeError, "counts integers"),
        (lambda: knp.sort(X, kind="quicksort"), TypeError, "no `kind`"),
        (lambda: knp.argsort(knp.zeros(300), dtype="int8"), ValueError, "can count to 299"),
        (lambda: knp.partition(X, 5), ValueError, "out of bounds"),
        (lambda: lax.top_k(X, 6), ValueError, "from 0 to 5"),
        (lambda: lax.sort((X, X[1:])), TypeError, "one shape"),
        (lambda: knp.searchsorted(X[None], 1), ValueError, "one axis"),
        (lambda: knp.nonzero(X[0]), ValueError, "atleast_1d"),
        (lambda: knp.nonzero(X, size=-1), ValueError, "negative"),
        (lambda: knp.compress(knp.ones(6), X), ValueError, "beyond the 5 elements"),
        (lambda: knp.unique(X[:0], size=1), ValueError, "fill_value"),
        (lambda: knp.median(X[:0]), ValueError, "empty axis"),
        (lambda: knp.quantile(X, 0.5, method="mean"), ValueError, "method must be"),
        (lambda: knp.histogram(X, "auto"), NotImplementedError, "their number, or their edges"),
        (lambda: knp.cov(X, fweights=X), TypeError, "must be integers"),
    ],
)
def test_a_mistake_gets_an_error_that_names_its_cause(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
