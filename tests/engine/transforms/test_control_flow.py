import jax
import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from tests.engine.cases.table import KEEL, jax_library
from tests.engine.checks import assert_same

JAX = jax_library()


def compiled(function, *args):
    return keel.jit(function).lower(*args).compile()


@pytest.mark.parametrize(
    "loop",
    [
        lambda n: lambda x: lax.scan(lambda c, _: (knp.sin(c), None), x, length=n)[0],
        lambda n: lambda x: lax.fori_loop(0, n, lambda i, c: c * 0.5 + i, x),
        lambda n: lambda x: lax.map(knp.sin, knp.full(n, x)).sum(),
        lambda n: keel.grad(lambda x: lax.fori_loop(0, n, lambda i, c: knp.sin(c), x)),
    ],
    ids=["scan", "fori_loop", "map", "gradient"],
)
def test_a_loop_is_not_unrolled(loop):
    short, long = (compiled(loop(n), 1.0).as_text() for n in (5, 500_000))
    assert short.count("sin(") == long.count("sin(")
    assert len(long.splitlines()) < 2 * len(short.splitlines())  # A long sum is taken in parts.
    assert "host" not in long


def test_only_the_chosen_branch_runs(wrap):
    def choose(flag):
        return lax.cond(flag, lambda: lax.while_loop(lambda x: x > 0, lambda x: x, 1), lambda: 7)

    assert wrap(choose)(False) == 7


@pytest.mark.parametrize("index", [np.int8(-128), np.uint32(2**32 - 1), np.int64(2**32), np.int64(1 - 2**32), 1])
def test_the_index_of_switch_is_clamped(index, wrap, x64):
    branches = [lambda: 0, lambda: 1, lambda: 2]
    assert wrap(lambda i: lax.switch(i, branches))(index) == min(max(int(index), 0), 2)


def test_a_carry_that_starts_as_a_python_scalar_takes_the_dtype_of_the_body(wrap):
    rows = np.ones(3, "float16")
    total, _ = wrap(lambda rows: lax.scan(lambda c, x: (c + x, None), 0, rows))(rows)
    assert_same(total, np.float16(3))
    assert_same(wrap(lambda: lax.while_loop(lambda x: x < 2, lambda x: x + 0.75, 0))(), np.float32(2.25))


@pytest.mark.parametrize(
    "step",
    [
        lambda a, b: (b, a),
        lambda a, b: (a, a),
        lambda a, b: (b, a + b),
        lambda a, b: (a[::-1], b.T),
        lambda a, b: (a - a.mean(0), b @ a / 9),
        lambda a, b: (a.at[0].set(a[1] + b[2]), b.at[1].add(a[0])),
        lambda a, b: (a.at[1:].set(a[:-1]), b + a),
        lambda a, b: (lax.fori_loop(0, 2, lambda i, c: c + a[i], a), a),
    ],
    ids=["swap", "twice", "fibonacci", "views", "reductions", "updates", "shift", "nested"],
)
def test_a_carry_is_never_overwritten_while_it_is_still_needed(step):
    first = tuple(knp.asarray(np.random.default_rng(seed).uniform(-1, 1, (9, 9))) for seed in range(2))
    copies = [np.array(part) for part in first]
    expected = first
    for _ in range(3):
        expected = step(*expected)
    assert_same(lax.fori_loop(0, 3, lambda _, carry: step(*carry), first), expected)
    assert_same(first, copies)


@pytest.mark.parametrize(
    "update",
    [
        lambda i, x: x.at[i].set(x[i - 1] + 1),
        lambda i, x: x.at[i].add(1.0).at[i + 1].multiply(2.0),
        lambda i, x: lax.dynamic_update_slice(x, lax.dynamic_slice(x, [i], [3]) + 1, [i + 1]),
        lambda i, x: lax.fori_loop(0, 2, lambda j, y: y.at[i + j].add(1.0), x),
    ],
    ids=["set", "two updates", "slices", "nested"],
)
def test_an_update_inside_a_loop_does_not_copy_the_array(update):
    x = np.zeros(100_000, "float32")
    loop = compiled(lambda x: lax.fori_loop(1, 20, update, x), x)
    assert loop.workspace_bytes < 1000
    assert loop.as_text().count("< 100000") == 1
    with keel.disable_jit():
        assert_same(loop(x), lax.fori_loop(1, 20, update, knp.asarray(x)))


def test_the_gradient_of_a_loop_does_not_stack_its_weights():
    def loss(weights, rows):
        cell = keel.jit(lambda h, x: knp.tanh(h @ (weights * 2).T + x))
        return lax.scan(lambda h, x: (cell(h, x), None), knp.zeros(64), rows)[0].sum()

    weights, rows = np.ones((64, 64), "float32"), np.ones((500, 64), "float32")
    assert compiled(keel.grad(loss), weights, rows).workspace_bytes < 4 * rows.nbytes


def test_what_a_loop_or_a_branch_computes_in_vain_is_dropped():
    def function(x):
        (kept, _), _ = lax.scan(lambda c, _: ((c[0] + 1, knp.sin(c[1])), knp.exp(c[0])), (x, x), length=9)
        return lax.cond(x > 0, lambda: (kept, knp.tanh(x)), lambda: (x, x))[0]

    text = compiled(function, 1.0).as_text()
    assert not any(name in text for name in ("sin", "exp", "tanh"))
    assert keel.jit(function)(1.0) == 10


def square_root(m, x):
    def improve(carry):
        return (carry[0] + x / carry[0]) / 2, carry[1] + 1

    return m.lax.while_loop(lambda c: m.np.abs(c[0] ** 2 - x) > 1e-4 * x, improve, (1.0, 0))[0]


@pytest.mark.parametrize(
    "transform",
    [
        lambda m, f: m.vmap(m.jacfwd(f)),
        lambda m, f: m.vmap(m.jacfwd(m.jacfwd(f))),
        lambda m, f: m.jacfwd(m.vmap(f)),
        lambda m, f: lambda x: m.linearize(m.vmap(f), x)[1](x),
        lambda m, f: m.grad(lambda x: (m.lax.stop_gradient(m.vmap(f)(x)) * x).sum()),
    ],
)
def test_while_loop_differentiates_forwards(transform, wrap):
    x = np.array([0.3, 2, 900], "float32")
    expected = jax.jit(transform(JAX, lambda x: square_root(JAX, x)))(x)
    assert_same(wrap(transform(KEEL, lambda x: square_root(KEEL, x)))(knp.asarray(x)), expected, 1e-4)


def test_an_empty_carry_passes_through_a_loop_and_a_branch():
    def step(i, x):
        return lax.cond(i < 1, lambda: x + 1, lambda: x)

    assert lax.fori_loop(0, 3, step, knp.ones((0, 2))).shape == (0, 2)


def test_a_mapped_loop_over_no_examples_ends():
    assert keel.vmap(lambda x: square_root(KEEL, x))(knp.zeros(0)).shape == (0,)


def test_a_loop_outside_jit_is_compiled_once_and_sees_what_it_closes_over(caplog):
    def total(scale):
        return lax.fori_loop(0, 11, lambda i, c: c + scale.sum() * i, 0.0)

    keel.clear_caches()
    with keel.log_compiles():
        assert [total(knp.full(2, value)) for value in (1.0, 2.0)] == [110, 220]
    assert len(caplog.records) == 1
    assert [lax.fori_loop(0, 3, lambda i, c, step=step: c + step, 0.0) for step in (1.0, 2.0)] == [3, 6]


def test_disable_jit_lets_python_see_every_value():
    seen = []

    @keel.jit
    def function(x):
        last, _ = lax.scan(lambda c, row: (seen.append(float(row)) or c + row, c), 0.0, x, reverse=True)
        return lax.cond(last > 0, lambda: lax.while_loop(lambda v: int(v) < 9, lambda v: v * 2, last), lambda: 1 / 0)

    with keel.disable_jit():
        assert function(knp.arange(3.0)) == 12
    assert seen == [2, 1, 0]


def test_a_collective_reaches_its_axis_through_every_other_transformation():
    def function(m, x):
        def centred(row):
            def step(carry, item):
                mean = m.lax.cond(True, lambda: m.lax.pmean(item * carry, "rows"), lambda: item)
                return carry + m.checkpoint(lambda v: m.lax.psum(v, ("rows", "outer")))(mean) / 9, m.lax.psum(1, "rows")

            total, sizes = m.lax.scan(step, 1.0, row)
            return total + sizes.sum() + (m.lax.all_gather(row, "rows") ** 2).sum()

        inner = m.vmap(m.value_and_grad(m.jit(centred)), axis_name="rows")
        return m.vmap(inner, axis_name="outer")(x)

    x = np.random.default_rng(0).uniform(size=(2, 3, 4)).astype("float32")
    assert_same(function(KEEL, x), jax.jit(lambda x: function(JAX, x))(x), 1e-4)


def test_a_jitted_collective_follows_the_size_of_its_axis():
    count = keel.jit(lambda: lax.psum(knp.ones(()), "i") + lax.axis_size("i"))
    assert [keel.vmap(count, axis_name="i", axis_size=size)().tolist() for size in (1, 2)] == [[2], [4, 4]]
