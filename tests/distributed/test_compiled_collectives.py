"""What the compiler and the transformations make of collectives, seen from the members that carry them out."""

import tracemalloc

import jax
import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from keel._parallel.team import Team
from keel.lax._collectives import exchange_rows
from tests.engine.checks import assert_same

X = np.random.default_rng(0).normal(size=(4, 4, 3)).astype(np.float32)


@pytest.fixture(autouse=True)
def four_devices():
    with keel.config.overriding("num_cpu_devices", 4):
        yield


@pytest.fixture
def exchanges(monkeypatch):
    """What the first device asks for, in order."""
    asked, meet = [], Team.meet

    def recording(team, index, request, *rest):
        if index == 0:
            asked.append(str(request))
        meet(team, index, request, *rest)

    monkeypatch.setattr(Team, "meet", recording)
    return asked


def agree(function, *args):
    assert_same(keel.pmap(function, "i")(*args), keel.vmap(function, axis_name="i")(*args), 1e-5)


def test_collectives_are_not_dropped_merged_folded_hoisted_or_reordered(exchanges):
    def function(x):
        lax.pmin(x[0], "i")
        late, twins = lax.pmax(x, "i"), lax.psum(x[1], "i") + lax.psum(x[1], "i")
        nothing = lax.psum(knp.zeros(2), "i").sum()
        looped = lax.fori_loop(0, 3, lambda _, y: y + lax.psum(x[0, 0], "i"), nothing)
        return (twins * looped + late).sum()

    agree(function, X)
    assert exchanges == [
        *["pmin of f32[3]", "pmax of f32[4,3]", "psum of f32[3]", "psum of f32[3]", "psum of f32[2]"],
        *["psum of f32[]"] * 3,
    ]


def test_the_small_leaves_of_a_tree_share_an_exchange_in_both_directions(exchanges):
    def function(x):
        totals = lax.psum({"rows": list(x), "count": (x > 0).sum(), "large": knp.tile(x[0], 30_000)}, "i")
        return sum((row * own).sum() for row, own in zip(totals["rows"], x, strict=True)) / totals["count"]

    agree(keel.grad(function), X)
    assert exchanges == ["psum of i32[]", "psum of f32[90000]", "psum of f32[12]", "psum of f32[12]"]


def test_a_rule_may_sum_a_value_and_its_tangent_in_one_call():
    @keel.custom_jvp
    def square_of_sum(x):
        return lax.psum(x, "i") ** 2

    @square_of_sum.defjvp
    def _(primals, tangents):
        total, moved = lax.psum((*primals, *tangents), "i")
        return total**2, 2 * total * moved

    found = keel.pmap(keel.grad(lambda x: square_of_sum(x).sum()), "i")(X)
    np.testing.assert_allclose(found, np.broadcast_to(8 * X.sum(0), X.shape), rtol=1e-5)


def test_checkpoint_repeats_only_the_collectives_that_the_gradient_needs(exchanges):
    @keel.checkpoint
    def block(x):
        return knp.sin(lax.all_gather(x[0], "i")).sum() + lax.psum(x[1, 0], "i")

    agree(keel.grad(block), X)
    assert sorted(exchanges) == [*["all_gather of f32[3]"] * 2, *["psum of f32[]"] * 2, "psum_scatter of f32[4,3]"]


def test_a_collective_that_only_reports_does_not_draw_its_operand_into_the_gradient():
    def cube(w):
        def step(carry, _):
            reported = lax.while_loop(lambda v: v < 10, lambda v: v * w + 1, carry[1])
            return (carry[0] * w, reported), lax.psum(reported, "i")

        (power, _), reports = lax.scan(step, (w, w), length=2)
        return power, reports

    gradient, w = keel.grad(cube, has_aux=True), knp.array([1.0, 2, 3, 4])
    assert keel.pmap(gradient, "i")(w)[0].tolist() == [3, 12, 27, 48]
    agree(gradient, w)


def test_collectives_work_in_branches_and_in_loops_that_they_end():
    def function(x):
        x = lax.cond(lax.pmax(x.sum(), "i") > 0, lambda: lax.pmean(x, "i") + x, lambda: x)
        return lax.while_loop(lambda y: lax.pmax(abs(y).max(), "i") > 0.1, lambda y: lax.pmean(y, "i") / 4 + y / 2, x)

    agree(function, X)


def test_a_branch_that_devices_take_differently_is_an_error():
    function = keel.pmap(lambda x: lax.cond(lax.axis_index("i") == 2, lambda: x, lambda: lax.psum(x, "i")), "i")
    with pytest.raises(RuntimeError, match="device 2 is at the end of its program"):
        function(X)


def test_every_kind_of_array_passes_through_compiled_code():
    def function(*xs):
        moved = lax.all_gather(xs, "i"), lax.all_to_all(xs, "i", 0, 0), lax.ppermute(xs, "i", [(0, 3), (3, 1)])
        return keel.tree.leaves((moved, lax.psum(xs[1:], "i"), lax.pmax(xs[1:], "i"), lax.psum_scatter(xs[1:], "i")))

    whole = np.round(X * 4)
    kinds = X > 0, whole.astype(np.int8), knp.asarray(whole, "bfloat16"), whole + 1j * whole[::-1], X[..., :0]
    agree(function, keel.random.split(keel.random.key(0), (4, 4)), *kinds)


def test_ties_share_the_gradient_of_an_extreme():
    found = keel.pmap(keel.grad(lambda x: lax.pmax(x, "i") + 2 * lax.pmin(x, "i")), "i")(knp.array([5.0, 1, 5, 3]))
    assert found.tolist() == [2, 8, 2, 0]


def test_an_exchange_copies_neither_its_operand_nor_its_result():
    function = keel.pmap(lambda x: lax.psum(knp.tile(x.ravel(), 100_000), "i").sum(), "i")
    function(X)
    tracemalloc.start()
    function(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X[0].nbytes * 100_000 / 10


def test_only_counted_rows_travel():
    counts = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [1, 1, 1, 1], [0, 3, 0, 0]], np.int32)

    def function(rows, sent):
        arrived, received = exchange_rows(rows, sent, "i", capacity=5)
        return (arrived**2).sum(), (arrived, received)

    before = keel.distributed.bytes_sent()
    _, (arrived, received) = keel.pmap(function, "i")(X, counts)
    assert keel.distributed.bytes_sent() - before == 8 * X[0, 0].nbytes + 12 * counts.itemsize
    assert received.tolist() == counts.T.tolist()
    np.testing.assert_array_equal(arrived[1], [X[2, 1], *X[3, :3], [0, 0, 0]])
    agree(keel.grad(function, has_aux=True), X, counts)
    agree(keel.vmap(function, (1, None)), X, counts)
    agree(keel.vmap(function, 1), X[..., :2], np.stack([counts, counts[::-1]], 2))


GROUPS = [[3, 0, 4], [1, 2, 5]]
IN_GROUPS = {
    "psum": lambda lax, x, **groups: lax.psum(x, "i", **groups),
    "pmean": lambda lax, x, **groups: lax.pmean(x[0], "i", **groups),
    "pmin": lambda lax, x, **groups: lax.pmin(x[0, 0], "i", **groups),
    "all_gather": lambda lax, x, **groups: lax.all_gather(x, "i", axis=1, **groups),
    "psum_scatter": lambda lax, x, **groups: lax.psum_scatter(x, "i", **groups),
    "all_to_all": lambda lax, x, **groups: lax.all_to_all(x, "i", 0, 1, tiled=True, **groups),
}


def test_each_group_gets_what_it_would_alone():
    def function(lax, x, **groups):
        return {name: collective(lax, x, **groups) for name, collective in IN_GROUPS.items()}

    xs = np.random.default_rng(1).normal(size=(6, 3, 2)).astype(np.float32)
    with keel.config.overriding("num_cpu_devices", 6):
        found = keel.pmap(lambda x: function(lax, x, axis_index_groups=GROUPS), "i")(xs)
    alone = jax.jit(jax.vmap(lambda x: function(jax.lax, x), axis_name="i"))
    for group in GROUPS:
        assert_same({name: np.asarray(y)[group] for name, y in found.items()}, alone(xs[group]), 1e-5)


@pytest.mark.parametrize("groups", [[[0, 1], [2]], [[0, 1], [1, 2]], [[0], [1, 2, 3]], []])
def test_groups_must_divide_the_axis_equally(groups):
    with pytest.raises(ValueError, match=r"must divide range\(4\) into groups of one size"):
        keel.pmap(lambda x: lax.psum(x, "i", axis_index_groups=groups), "i")(X)


def test_several_axes_count_as_one():
    def function(x, name):
        pairs = [(0, 3), (3, 2)]
        return lax.all_to_all(x, name, 0, 1), lax.psum_scatter(x, name), lax.pmax(x, name), lax.ppermute(x, name, pairs)

    nested = keel.pmap(keel.vmap(lambda x: function(x, ("i", "j")), axis_name="j"), "i")(X.reshape(2, 2, 4, 3))
    expected = keel.vmap(lambda x: function(x, "k"), axis_name="k")(X)
    assert_same([y.reshape(4, *y.shape[2:]) for y in nested], list(expected), 1e-5)
