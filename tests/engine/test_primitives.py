import jax
import numpy as np
import pytest

import keel
from keel._core.primitive import PRIMITIVES, Primitive
from keel._primitives.elementwise import elementwise
from keel.export._schema import PARAMETERS
from tests.engine.cases import CASES
from tests.engine.checks import assert_same, check_derivatives

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def mostly_slow(cases):
    """A costly check. `make test` applies it to the cases that the others build on, and `test-slow` to the rest."""
    core = ("basics:", "control:")
    marked = [pytest.param(case, marks=[] if case.name.startswith(core) else [pytest.mark.slow]) for case in cases]
    return pytest.mark.parametrize("case", marked, ids=lambda case: case.name)


def floats_only(case, args):
    """The case as a function from its float operands to its float results."""
    positions = [n for n, arg in enumerate(args) if arg.dtype.kind in "fc"]

    def function(*floats):
        given = dict(zip(positions, floats, strict=True))
        results = keel.tree.leaves(case.ours(*(given.get(n, arg) for n, arg in enumerate(args))))
        return [result for result in results if result.dtype.kind in "fc"]

    return function, [args[n] for n in positions]


with_floats = pytest.mark.parametrize(
    "case", [case for case in CASES if any(x.dtype == "float" for x in case.operands)], ids=lambda case: case.name
)
DIFFERENTIABLE = [case for case in CASES if case.order and any(x.dtype in ("float", "complex") for x in case.operands)]


# These exist only inside a transformation, or hold Python code.
UNSTORED = {
    *("psum", "joint_psum", "pmax", "pmin", "all_gather", "psum_scatter", "all_to_all", "ragged_all_to_all"),
    *("ppermute", "axis_index", "custom_backward", "pure_callback", "debug_callback"),
}
INLINED_WHEN_STORED = {"jit", "checkpoint", "recompute", "custom_derivative"}


def test_the_table_uses_every_primitive(monkeypatch):
    bound, bind = set(), Primitive.bind

    def recording(primitive, *operands, **params):
        bound.add(primitive.name)
        return bind(primitive, *operands, **params)

    monkeypatch.setattr(Primitive, "bind", recording)
    for case in CASES:
        keel.make_jaxpr(case.ours)(*case.sample())
    assert bound == set(PRIMITIVES)


def test_every_primitive_can_be_compiled_in_at_most_one_way_and_stored():
    for primitive in PRIMITIVES.values():
        assert [primitive.lower, primitive.write, primitive.expand, primitive.call].count(None) >= 3, primitive
    assert set(PARAMETERS) == set(PRIMITIVES) - UNSTORED - INLINED_WHEN_STORED


@mostly_slow(CASES)
def test_value_and_dtype_are_those_of_jax(case):
    args = case.sample()
    assert_same(case.ours(*args), case.theirs(*args), case.tolerance)


@every_case
def test_compiled_equals_eager(case):
    args = case.sample()
    assert_same(keel.jit(case.ours)(*args), case.ours(*args), case.tolerance)


@every_case
def test_vmap_equals_a_loop(case):
    count = len(case.operands)
    assert count, "give the case an operand, so that there is something to map over"
    each_alone = [
        tuple(min(1, len(x.shape)) if n == k else None for n, x in enumerate(case.operands)) for k in range(count)
    ]
    for axes in {(0,) * count, (-1,) * count, *each_alone}:
        examples = [case.sample(seed) for seed in range(3)]
        examples = [[examples[0][n] if axes[n] is None else row[n] for n in range(count)] for row in examples]
        columns = zip(zip(*examples, strict=True), axes, strict=True)
        batch = [column[0] if axis is None else np.stack(column, axis) for column, axis in columns]
        expected = keel.tree.map(lambda *results: np.stack(results), *(case.ours(*row) for row in examples))
        mapped = keel.vmap(case.ours, axes)
        assert_same(mapped(*batch), expected, case.tolerance)
        if axes == (-1,) * count:
            assert_same(keel.jit(mapped)(*batch), expected, case.tolerance)


@mostly_slow(DIFFERENTIABLE)
def test_derivatives_to_second_order_equal_finite_differences(case, x64):
    check_derivatives(*floats_only(case, case.sample(floats="float64")), order=case.order)


@pytest.mark.slow
@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=lambda case: case.name)
def test_compiled_float64_gradient_equals_eager(case, x64):
    function, args = floats_only(case, case.sample(floats="float64"))

    def there_and_back(*xs):
        value, pull = keel.vjp(function, *xs)
        return value, pull(value)

    assert_same(keel.jit(there_and_back)(*args), there_and_back(*args), case.tolerance * 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("floats", "tolerance"), [("float16", 2e-2), ("bfloat16", 1.5e-1), ("complex64", 2e-4)])
@with_floats
def test_other_dtypes_work_wherever_they_do_in_jax(case, floats, tolerance):
    args = case.sample(floats=floats)
    try:
        expected = None if floats in case.without else case.theirs(*args)
    except (TypeError, ValueError, NotImplementedError, jax.errors.JaxRuntimeError):
        expected = None
    try:
        eager = case.ours(*args)
    except (TypeError, ValueError):
        assert expected is None
        return
    tolerance = max(tolerance, case.tolerance)
    assert_same(keel.jit(case.ours)(*args), eager, tolerance)
    if expected is not None:
        assert_same(eager, expected, tolerance)


@pytest.mark.slow
@every_case
def test_an_export_computes_the_same(case):
    args = case.sample()
    specs = [keel.ShapeDtypeStruct(arg.shape, arg.dtype) for arg in args]
    if "callback" in case.name:
        with pytest.raises(keel.export.ExportError, match="callback, which the stored format cannot hold"):
            keel.export.export(case.ours, *specs)
        return
    exported = keel.export.export(lambda *xs: keel.tree.leaves(case.ours(*xs)), *specs)
    loaded = keel.export.deserialize(*exported.serialize())
    assert_same(
        loaded(*(arg[None] for arg in args)), keel.tree.map(lambda y: y[None], case.ours(*args)), case.tolerance
    )


def test_a_value_that_contradicts_its_type_rule_is_refused(monkeypatch):
    monkeypatch.setattr("keel._core.primitive.PRIMITIVES", {})
    with pytest.raises(RuntimeError, match=r"shape \(1,\), but its type rule says f32\[2\]"):
        elementwise("short", "f", 1, lambda x: x[:1])(keel.numpy.ones(2))


@pytest.mark.parametrize(
    ("derivative", "order"),
    [
        (lambda t, y, x: t * (2.001 * x), 1),
        (lambda t, y, x: t * keel.lax.stop_gradient(2 * x), 2),
    ],
)
def test_the_checker_rejects_a_wrong_derivative(derivative, order, x64, monkeypatch):
    monkeypatch.setattr("keel._core.primitive.PRIMITIVES", {})
    square = elementwise("square", "f", 1, np.square, derivative)
    args = [np.array([0.5, 1.5])]
    if order == 2:
        check_derivatives(lambda x: square(keel.numpy.asarray(x)), args, 1)
    with pytest.raises(AssertionError):
        check_derivatives(lambda x: square(keel.numpy.asarray(x)), args, order)
