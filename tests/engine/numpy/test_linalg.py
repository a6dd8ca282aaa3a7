import itertools

import jax
import numpy as np
import pytest
import scipy.linalg

import keel
import keel.numpy as knp
from keel.numpy import linalg
from tests.engine.checks import assert_same, check_derivatives

both_ways = pytest.mark.parametrize("run", [lambda f: f, keel.jit], ids=["eager", "compiled"])
GOOD = np.array([[4, 1, 0], [1, 3, 1], [0, 1, 2]], "float32")

FACTORING = ["cholesky", "det", "eig", "eigh", "eigvals", "inv", "pinv", "qr", "slogdet", "svd", "svdvals"]
ROUTINES = {
    **{name: getattr(linalg, name) for name in FACTORING},
    "expm": keel.scipy.linalg.expm,
    "lu_factor": keel.scipy.linalg.lu_factor,
    "solve_triangular": lambda a: keel.scipy.linalg.solve_triangular(a, knp.ones(a.shape[-1])),
    "gradient of det": keel.grad(lambda a: linalg.det(a).sum()),
}
every_routine = pytest.mark.parametrize("routine", ROUTINES.values(), ids=ROUTINES)


def normal(*shape, dtype="float64"):
    real, imag = np.random.default_rng(sum(shape)).normal(size=(2, *shape))
    return (real + 1j * imag if dtype.startswith("complex") else real).astype(dtype)


@every_routine
def test_a_bad_matrix_spoils_only_its_own_results(routine):
    stack = np.stack([GOOD, GOOD * np.nan, 0 * GOOD, GOOD, np.where(GOOD, np.inf, GOOD), -GOOD, GOOD])
    for result, alone in zip(keel.tree.leaves(routine(stack)), keel.tree.leaves(routine(GOOD)), strict=True):
        assert_same(result[::3], np.stack([alone] * 3))
        assert result.kind == "i" or np.isnan(result[1]).any()


@both_ways
def test_singular_and_indefinite_matrices_give_no_numbers(run):
    a = np.array([[1, 2], [2, 4]], "float32")
    inverse, factor, (sign, log), condition = run(
        lambda a: (linalg.inv(a), linalg.cholesky(-a), linalg.slogdet(a), linalg.cond(a, 1))
    )(a)
    assert not np.isfinite(inverse).any()
    assert_same(factor, np.array([[np.nan, 0], [np.nan, np.nan]], "float32"))
    assert (sign, log, condition) == (0, -np.inf, np.inf)


@every_routine
@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)], ids=str)
def test_empty_matrices_and_stacks_pass_through(routine, shape):
    full = keel.eval_shape(routine, keel.ShapeDtypeStruct([size or 7 for size in shape], "float32"))
    for result, like in zip(keel.tree.leaves(routine(knp.zeros(shape))), keel.tree.leaves(full), strict=True):
        assert (result.shape, result.dtype) == (tuple(size % 7 for size in like.shape), like.dtype)


def test_an_empty_matrix_has_determinant_one_and_rank_zero():
    assert (linalg.det(knp.zeros((0, 0))), linalg.matrix_rank(knp.zeros((0, 3)))) == (1, 0)
    assert_same(linalg.svd(knp.zeros((3, 0))).U, np.eye(3, dtype="float32"))
    assert linalg.lstsq(knp.zeros((0, 2)), knp.zeros(0))[0].tolist() == [0, 0]


def leibniz(a):
    orders = map(list, itertools.permutations(range(len(a))))
    return sum(
        round(np.linalg.det(np.eye(len(a))[order])) * a[np.arange(len(a)), np.array(order)].prod() for order in orders
    )


@pytest.mark.slow
@pytest.mark.parametrize(("rank", "dtype"), [(0, "float64"), (2, "complex128"), (3, "float64"), (4, "complex128")])
def test_every_derivative_of_det_is_right_at_singular_matrices(rank, dtype, x64):
    a = knp.asarray(np.round(normal(4, rank, dtype=dtype) * 2) @ np.round(normal(rank, 4, dtype=dtype) * 2))

    def derivatives(function):
        for direction in normal(3, 4, 4, dtype=dtype):
            gradient = keel.grad(lambda a, function=function: function(a).real)
            yield gradient(a)

            def function(a, gradient=gradient, direction=direction):
                return (gradient(a) * direction).sum()

    assert_same(list(derivatives(linalg.det)), list(derivatives(leibniz)), 1e-8)


@both_ways
def test_the_gradient_of_det_at_a_singular_matrix_is_its_cofactors(run):
    a = np.array([[1, 2], [2, 4]], "float32")
    assert_same(run(keel.grad(linalg.det))(a), np.array([[4, -2], [-2, 1]], "float32"))


@both_ways
def test_functions_of_eigenvalues_have_gradients_where_they_repeat(run):
    a = np.diag([2, 2, 5]).astype("float32")
    for values in (linalg.eigvalsh, lambda a: linalg.eigh(a).eigenvalues, linalg.svdvals):
        assert_same(run(keel.grad(lambda a, values=values: (values(a) ** 2).sum()))(a), 2 * a)


def test_pinv_has_derivatives_at_repeated_singular_values_and_low_rank(x64):
    check_derivatives(linalg.pinv, [np.eye(3, 2)], 2)
    check_derivatives(lambda u, v: linalg.pinv(knp.matmul(u, v), 1e-8), [normal(3, 2), normal(2, 4)], 2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["inv", "cholesky", "slogdet", "eigvalsh", "qr", "svdvals", "pinv", "norm"])
def test_third_derivatives_equal_finite_differences(name, x64):
    check_derivatives(getattr(linalg, name), [GOOD + normal(3, 3) / 10], 3)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_the_derivative_of_eigenvectors_keeps_their_normalisation(dtype, x64):
    check_derivatives(lambda a: linalg.eig(a).eigenvectors, [normal(4, 4, dtype=dtype)], 1)


def test_mapping_over_right_hand_sides_factors_the_matrix_once():
    for solve in (linalg.solve, keel.scipy.linalg.solve_triangular):
        program = keel.make_jaxpr(keel.vmap(keel.vmap(solve, (None, 0)), (None, 1)))(GOOD, knp.ones((5, 7, 3)))
        (equation,) = (e for e in program.equations if e.primitive.name.endswith("solve"))
        assert [operand.type.shape for operand in equation.operands] == [(3, 3), (3, 35)]


@pytest.mark.parametrize("count", [1, 9])
@pytest.mark.parametrize(("trans", "lower", "unit"), [*itertools.product([0, 1, 2], [False, True], [False, True])])
def test_solve_triangular_equals_that_of_scipy(count, trans, lower, unit, x64):
    a, b = normal(count, 3, 3, dtype="complex128"), normal(count, 3, 2, dtype="complex128")
    assert_same(*(m.linalg.solve_triangular(a, b, trans, lower, unit) for m in (keel.scipy, scipy)), 1e-10)


def test_lu_solve_broadcasts_its_stacks(x64):
    a, b = normal(2, 1, 4, 4), normal(3, 4, 2)
    factors = keel.scipy.linalg.lu_factor(a)
    assert_same(keel.scipy.linalg.lu_solve(factors, b), np.linalg.solve(a, b), 1e-10)
    assert_same(keel.scipy.linalg.lu_solve(factors, b, 1), np.linalg.solve(a.mT, b), 1e-10)


def test_the_generalised_eigenproblem_equals_that_of_scipy(x64):
    a, b = normal(3, 3) + normal(3, 3).T, GOOD.astype("float64")
    (w, v), (expected_w, expected_v) = keel.scipy.linalg.eigh(a, b), scipy.linalg.eigh(a, b)
    assert_same((w, abs(v)), (expected_w, abs(expected_v)), 1e-10)


def test_expm_scales_each_matrix_by_itself(x64):
    a = normal(3, 3) * np.array([0, 1e-3, 1, 40])[:, None, None]
    assert_same(keel.scipy.linalg.expm(a), scipy.linalg.expm(a), 1e-11)
    assert np.isnan(keel.scipy.linalg.expm(a[-1], max_squarings=2)).all()


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "complex64"])
def test_result_dtypes_and_fields_are_those_of_jax(dtype):
    a = keel.ShapeDtypeStruct((2, 4, 4), dtype)
    for name in [*FACTORING, "cond", "eigvalsh", "matrix_rank", "norm"]:
        ours = keel.eval_shape(getattr(linalg, name), a)
        theirs = jax.eval_shape(getattr(jax.numpy.linalg, name), jax.ShapeDtypeStruct(a.shape, a.dtype))
        assert getattr(ours, "_fields", None) == getattr(theirs, "_fields", None)
        assert [(y.shape, y.dtype) for y in keel.tree.leaves(ours)] == [
            (y.shape, y.dtype) for y in jax.tree.leaves(theirs)
        ], name


def test_a_norm_in_float16_does_not_overflow_on_the_way():
    assert_same(linalg.norm(np.array([3000, 4000], "float16")), np.float16(5000))


def test_tolerances_of_rank_are_relative_or_absolute():
    a = np.diag([100.0, 10, 1])
    assert (linalg.matrix_rank(a, 0.5), linalg.matrix_rank(a, tol=0.5)) == (1, 3)
    assert linalg.matrix_rank(np.stack([a, a]), knp.array([0.5, 0.05])).tolist() == [1, 2]


def test_lstsq_gives_the_shortest_solution_of_low_rank():
    a, b = np.ones((3, 2), "float32"), np.array([1, 2, 3], "float32")
    x, residuals, rank, _ = linalg.lstsq(a, b)
    assert_same((x, residuals, rank), (np.ones(2, "float32"), np.array([2], "float32"), np.int32(1)))
    assert linalg.lstsq(a, b, numpy_resid=True)[1].shape == (0,)


def test_multi_dot_takes_the_cheap_order():
    program = keel.make_jaxpr(linalg.multi_dot)([knp.ones((50, 2)), knp.ones((2, 50)), knp.ones((50, 3))])
    assert [equation.results[0].type.shape for equation in program.equations] == [(2, 3), (50, 3)]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linalg.inv(knp.ones((2, 3))), ValueError, r"inv needs square matrices.*\(2, 3\)"),
        (lambda: linalg.svd(knp.ones(3)), ValueError, "svd needs matrices"),
        (lambda: linalg.solve(GOOD, knp.ones((5, 3))), ValueError, "For a stack of vectors"),
        (lambda: linalg.qr(GOOD, "thin"), ValueError, "not 'thin'"),
        (lambda: linalg.eigh(GOOD, "X"), ValueError, "UPLO must be"),
        (lambda: linalg.norm(GOOD, 3), ValueError, "order of a matrix norm"),
        (lambda: linalg.norm(GOOD[0], "fro"), ValueError, "order of a vector norm"),
        (lambda: linalg.norm(GOOD[None], 2), ValueError, "Use vector_norm"),
        (lambda: linalg.multi_dot([GOOD, knp.ones((2, 2))]), ValueError, "as wide as the next is tall"),
        (lambda: linalg.tensorinv(knp.ones((2, 3, 5))), ValueError, "as many elements"),
        (lambda: keel.jvp(linalg.svd, [GOOD[:2]], [GOOD[:2]]), NotImplementedError, "full_matrices=False"),
    ],
)
def test_a_mistake_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
