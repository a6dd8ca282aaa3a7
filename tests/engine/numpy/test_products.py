import itertools

import numpy as np
import pytest

import keel
import keel.numpy as knp
from tests.engine.checks import assert_same, kernel_count


def random_einsum(rng):
    """Subscripts with repeated letters and ellipses, and operands with empty and broadcast axes."""
    sizes = dict(zip("abcDE", rng.choice([0, 1, 2, 3], 5, p=[0.04, 0.16, 0.4, 0.4]), strict=True))
    terms, operands = [], []
    for _ in range(rng.integers(1, 5)):
        letters = "".join(rng.choice(list(sizes), rng.integers(4)))
        own = {letter: size if rng.random() < 0.85 else 1 for letter, size in sizes.items()}
        shape, cut = [own[letter] for letter in letters], rng.integers(len(letters) + 1)
        if rng.random() < 0.3:
            letters = f"{letters[:cut]}...{letters[cut:]}"
            shape[cut:cut] = [(), (3,), (2, 1), (2, 3)][rng.integers(4)]
        terms.append(letters)
        operands.append(rng.integers(-3, 4, shape, "int32"))
    used = sorted(set("".join(terms)) - {"."})
    output = "".join(rng.permutation(["...", *(letter for letter in used if rng.random() < 0.5)]))
    return ",".join(terms) + (f" -> {output}" if rng.random() < 0.7 else ""), operands


@pytest.mark.parametrize("optimize", ["auto", False])
def test_random_einsums_are_those_of_numpy(optimize):
    rng = np.random.default_rng(0)
    for _ in range(300):
        subscripts, operands = random_einsum(rng)
        assert_same(knp.einsum(subscripts, *operands, optimize=optimize), np.einsum(subscripts, *operands))


def test_einsum_multiplies_in_the_cheap_order_or_in_the_one_given():
    operands = np.ones((50, 2), "float32"), np.ones((2, 50), "float32"), np.ones(50, "float32")

    def largest(**options):
        program = keel.make_jaxpr(lambda *xs: knp.einsum("ij,jk,k", *xs, **options))(*operands)
        return "50,50" in str(program)

    path, report = knp.einsum_path("ij,jk,k", *operands)
    assert path == [(1, 2), (0, 1)]
    assert report.opt_cost < report.naive_cost
    assert [largest(), largest(optimize=path), largest(optimize=True)] == [False] * 3
    assert [largest(optimize=False), largest(optimize=["einsum_path", (0, 1, 2)])] == [True] * 2


def test_an_einsum_without_a_sum_is_fused():
    assert kernel_count(lambda a, b: knp.exp(knp.einsum("ij,j->ji", a, b)), knp.ones((3, 4)), knp.ones(4)) == 1


@pytest.mark.parametrize("name", ["dot", "inner", "matmul", "vdot", "vecdot", "matvec", "vecmat", "kron", "cross"])
@pytest.mark.parametrize("dtype", ["int8", "complex64"])
def test_products_take_the_shapes_that_numpy_takes_and_no_others(name, dtype):
    rng = np.random.default_rng(0)
    for shapes in itertools.product([(), (0,), (1,), (3,), (3, 3), (0, 3), (3, 0), (4, 1, 3), (1, 3, 3)], repeat=2):
        a, b = (
            np.asarray(rng.integers(-99, 99, (*shape, 2)) @ [1, 1j if dtype != "int8" else 0], dtype)
            for shape in shapes
        )
        try:
            expected = getattr(np, name)(a, b)
        except ValueError:
            with pytest.raises((TypeError, ValueError)):
                getattr(knp, name)(a, b)
        else:
            assert_same(getattr(knp, name)(a, b), expected)


def test_a_preferred_dtype_is_accumulated_in():
    x = knp.full(300, 300, "float16")
    for product in (knp.dot, knp.inner, knp.vdot, knp.vecdot, knp.matmul, keel.lax.dot):
        assert_same(product(x, x, preferred_element_type="float32"), np.float32(300**3), 0)
    assert keel.grad(lambda x: knp.dot(x, x, preferred_element_type="float32"))(x).dtype == np.float16


def test_precision_is_taken_in_all_its_spellings():
    assert keel.lax.Precision("float32") is keel.lax.Precision.HIGHEST
    for precision in ("bfloat16", keel.lax.Precision.HIGH, ("default", "highest")):
        assert knp.dot(np.float32([1 + 2**-20]), np.float32([1]), precision=precision) == 1 + 2**-20


def test_vectorize_broadcasts_keywords_and_passes_on_what_is_excluded():
    def function(x, nothing, name, *, scale, offset):
        assert (x.shape, nothing, name, scale.shape, offset) == ((), None, "a", (), [1])
        return x * scale

    x, scale = np.ones((1, 2, 1), "float32"), np.arange(3, dtype="float32")
    assert_same(knp.vectorize(function, excluded={2, "offset"})(x, None, "a", scale=scale, offset=[1]), x * scale)
    assert knp.vectorize(knp.dot, signature="(n),(n)->()")(knp.ones((0, 2)), knp.ones((3, 1, 2))).shape == (3, 0)


def test_a_piece_that_is_not_chosen_puts_no_nan_in_the_gradient():
    def total(x):
        return knp.piecewise(x, [x > 0], [knp.sqrt, lambda v: -v]).sum()

    assert keel.grad(total)(knp.array([-4.0, 0.0, 4.0])).tolist() == [-1, -1, 0.25]


def test_polynomials_are_those_of_numpy(x64):
    p, q = np.array([2.0, -3, 0, 5, 1]), np.array([1.0, 0, -2])
    x, y = np.arange(6.0), np.array([[1.0, 3, 2, 7, 9, 20], [0, 1, 0, 1, 0, 2]]).T
    for order in (0, 2, 7):
        assert_same((knp.polyder(p, order), knp.polyint(p, order, 3)), (np.polyder(p, order), np.polyint(p, order, 3)))
    assert_same(knp.polydiv(p, q, trim_leading_zeros=True), np.polydiv(p, q))
    assert_same(knp.polydiv(q, p), np.polydiv(q, p))
    assert_same(knp.polymul(np.r_[0, p], q, trim_leading_zeros=True), np.polymul(p, q))
    assert_same(knp.poly(y[:2]).real, np.poly(y[:2]))
    assert_same(np.sort(knp.roots(np.r_[0, q, 0])), np.sort(np.roots(np.r_[q, 0])).astype(complex))
    for cov in (True, "unscaled"):
        assert_same(knp.polyfit(x, y, 2, w=x + 1, cov=cov)[0], np.polyfit(x, y, 2, w=x + 1))
        assert_same(knp.polyfit(x, y, 2, w=x + 1, cov=cov)[1], np.polyfit(x, y, 2, w=x + 1, cov=cov)[1])
    for ours, theirs in zip(knp.polyfit(x, y, 1, full=True), np.polyfit(x, y, 1, full=True), strict=True):
        np.testing.assert_allclose(ours, theirs)


def test_traced_roots_have_a_nan_for_each_leading_zero():
    roots = keel.jit(lambda p: knp.roots(p, strip_zeros=False))
    assert_same(roots(np.array([0, 1, -3, 0])), np.complex64([3, 0, np.nan]))
    assert_same(roots(np.zeros(4, int)), np.complex64([np.nan] * 3))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: knp.einsum("ij,jk", x, x), ValueError, "'j' has size 2 in operand 1, .* but size 3"),
        (lambda x: knp.einsum("ij,jk", x), ValueError, "describe 2 operands, but it got 1"),
        (lambda x: knp.einsum("ijk", x), ValueError, "'ijk' does not fit operand 0"),
        (lambda x: knp.einsum("ii", x), ValueError, "diagonal over axis 'i'"),
        (lambda x: knp.einsum("ij->k", x), ValueError, "'k' is in no operand"),
        (lambda x: knp.einsum("ij->ii", x), ValueError, "'i' occurs twice"),
        (lambda x: knp.einsum("i..j", x), ValueError, r"stray '\.'"),
        (lambda x: knp.einsum(x, x), TypeError, "followed by a list"),
        (lambda x: knp.einsum("ij,ij,ij", x, x, x, optimize="fast"), ValueError, "not 'fast'"),
        (lambda x: knp.einsum("ij,ij,ij", x, x, x, optimize=[(0, 1)]), ValueError, "does not reduce 3 operands"),
        (lambda x: knp.dot(x, x.T, precision="exact"), ValueError, "not 'exact'"),
        (lambda x: knp.tensordot(x, x, 3), TypeError, "over 3 axes"),
        (lambda x: keel.lax.dot(x[None], x), TypeError, "vectors and matrices"),
        (lambda x: knp.vectorize(knp.dot, signature="n,n"), ValueError, "not a signature"),
        (
            lambda x: knp.vectorize(knp.dot, signature="(n),(n)->()")(x, x.T),
            ValueError,
            "argument 1 has the core shape",
        ),
        (lambda x: knp.vectorize(knp.sum, signature="(n)->(n)")(x), ValueError, "result 0 has the core shape"),
        (lambda x: knp.select([x > 0], []), ValueError, "a choice for each"),
        (lambda x: knp.piecewise(x, [x > 0], []), ValueError, "needs 1 or 2 pieces"),
        (lambda x: knp.polyfit(x[0], x[0], 2, cov=True), ValueError, "more than 3 points"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(knp.ones((2, 3)))
