import jax
import numpy as np
import pytest

import keel
from keel import lax, nn
from keel import numpy as knp
from keel._compiler import repetition
from tests.engine.checks import assert_same
from tests.engine.passes.programs import loops, names, normal, simplified

W, ROWS, H = normal(6, 6), normal(5, 3, 6), normal(3, 6)


def inside(program):
    (loop,) = loops(program)
    return loop.params["body"]


def stack_count(loop):
    return len(loop.results) - loop.params["carried"]


def agrees_with_jax(write, *args):
    """`write(library)` gives the function. Returns keel's simplified program."""
    assert_same(keel.jit(write(keel))(*args), jax.jit(write(jax))(*args), 1e-4)
    return simplified(write(keel), *args)


def test_invariant_work_leaves_a_scan_but_views_stay():
    def write(m):
        def step(w, h, x):
            mask = m.numpy.arange(3)[:, None] < m.numpy.arange(6)
            return m.numpy.tanh(h @ m.numpy.exp(w @ w).T + x * mask + m.numpy.sin(w[0])), None

        return lambda w, rows, h: m.lax.scan(lambda h, x: step(w, h, x), h, rows)[0]

    program = agrees_with_jax(write, W, ROWS, H)
    assert names(program).keys() >= {"dot_general", "exp", "sin"}
    assert names(program).keys().isdisjoint({"transpose", "broadcast", "lt"})
    assert names(inside(program))["dot_general"] == 1
    assert names(inside(program)).keys().isdisjoint({"exp", "sin"})


def test_work_leaves_nested_loops_level_by_level():
    def write(m):
        def function(w, rows, h):
            def outer(h, x):
                inner = m.jit(lambda h: m.numpy.tanh(h @ m.numpy.exp(w) + m.numpy.sin(x) + np.arange(6.0)))
                return m.lax.fori_loop(0, 3, lambda _, h: inner(h), h), None

            return m.lax.scan(outer, h, rows)[0]

        return function

    program = agrees_with_jax(write, W, ROWS, H)
    levels = [program, inside(program), inside(inside(program))]
    assert [names(level).keys() & {"exp", "sin", "tanh"} for level in levels] == [{"exp"}, {"sin"}, {"tanh"}]


def test_each_nested_loop_is_rebuilt_once(monkeypatch):
    rebuilt, original = [], repetition.hoist
    monkeypatch.setattr(repetition, "hoist", lambda *args: rebuilt.append(1) or original(*args))

    def nest(x, depth):
        return lax.scan(lambda x, _: (nest(x, depth - 1), None), x, length=2)[0] if depth else x + 1

    assert keel.jit(lambda x: nest(x, 7))(0.0) == 2**7
    assert len(rebuilt) == 7


@pytest.mark.parametrize("limit", [0, 4])
def test_invariant_work_leaves_a_while_loop_even_if_it_is_carried(limit):
    def write(m):
        def function(w, h, limit):
            def step(state):
                n, h, w = state
                return n + 1, m.numpy.tanh(h @ m.numpy.exp(w)) + np.arange(6.0), w

            def test(state):
                return state[0] < m.numpy.floor(limit * np.ones(2)).max()

            return m.lax.while_loop(test, step, (0, h, w))

        return function

    program = agrees_with_jax(write, W, H, limit)
    (loop,) = loops(program)
    assert len(loop.results) == 2
    assert names(program).keys() >= {"exp", "floor"}
    assert "exp" not in names(loop.params["body"]) and "floor" not in names(loop.params["test"])


def test_a_loop_that_makes_no_pass_calls_nothing():
    def refuse(x):
        raise AssertionError("called")

    def function(x, count):
        def step(total):
            endless = lax.while_loop(lambda y: y > 0, lambda y: y + 1, x)
            return total + keel.pure_callback(refuse, keel.ShapeDtypeStruct((), "float32"), x) + endless

        first = lax.fori_loop(0, count, lambda _, total: step(total), x)
        return first + lax.scan(lambda total, _: (step(total), None), x, length=0)[0]

    assert keel.jit(function)(np.float32(1), 0) == 2


def test_an_invariant_effect_happens_in_every_pass():
    seen = []
    keel.jit(lambda x: lax.scan(lambda c, _: (c, keel.debug.callback(seen.append, x * 2)), x, length=3))(1.5)
    assert list(map(float, seen)) == [3.0] * 3


def test_stacks_that_repeat_something_are_not_written():
    def write(m):
        def step(w, h, xs):
            h = m.numpy.sin(h + xs[0] * xs[1])
            return h, (h, h * 1, xs[0], w * 2, 3.0)

        return lambda w, rows, h: m.lax.scan(lambda h, xs: step(w, h, xs), h, (rows, rows), reverse=True)

    (loop,) = loops(agrees_with_jax(write, W, ROWS, H))
    assert (len(loop.operands), stack_count(loop)) == (2, 1)


def lstm_gradient(m, wrap=lambda step: step):
    def loss(weights, rows):
        def step(state, x):
            i, f, g, o = m.numpy.split(x @ weights[0] + state[0] @ weights[1] + weights[2], 4, -1)
            cell = m.nn.sigmoid(f) * state[1] + m.nn.sigmoid(i) * m.numpy.tanh(g)
            hidden = m.nn.sigmoid(o) * m.numpy.tanh(cell)
            return (hidden, cell), None

        zeros = m.numpy.zeros((rows.shape[1], len(weights[1])))
        return (m.lax.scan(wrap(step), (zeros, zeros), rows)[0][0] ** 2).sum()

    return m.grad(loss, (0, 1))


LSTM = (normal(6, 28), normal(7, 28), normal(28))


def test_the_backward_loop_of_an_lstm_keeps_only_the_recurrence():
    forward, backward = loops(agrees_with_jax(lstm_gradient, LSTM, ROWS))
    assert stack_count(forward) == 7  # Both parts of the state, four gates, and tanh of the cell.
    assert (backward.params["carried"], stack_count(backward)) == (2, 1)
    counts = names(backward.params["body"])
    assert [counts[name] for name in ("dot_general", "concatenate", "pad", "reduce_sum")] == [1, 1, 0, 0]


@pytest.mark.parametrize(("layer", "stacks"), [(nn.LSTM, 7), (nn.GRU, 5)])
def test_recurrent_layers_stack_few_values(layer, stacks):
    model = layer(6, 7, key=keel.random.key(0))
    forward, backward = loops(simplified(keel.grad(lambda model, x: model(x).sum()), model, ROWS))
    assert stack_count(forward) == stacks
    assert names(backward.params["body"])["dot_general"] == 1


def test_a_checkpointed_loop_stacks_only_its_carry():
    program = simplified(lambda *args: lstm_gradient(keel, keel.checkpoint)(*args)[0], LSTM, ROWS)
    assert list(map(stack_count, loops(program))) == [2, 0]


def test_a_result_that_the_derivative_needs_is_stacked_once():
    def write(m):
        return m.value_and_grad(lambda h, rows: m.lax.scan(lambda h, x: (m.numpy.exp(h * x),) * 2, h, rows)[1].sum())

    assert stack_count(loops(agrees_with_jax(write, H, ROWS / 4))[0]) == 1


def test_a_mask_is_stacked_in_place_of_its_wider_source():
    def function(h, rows):
        return lax.scan(lambda h, x: (knp.where(h @ W > x, h, -h), None), h, rows)[0].sum()

    forward, _ = loops(simplified(keel.grad(function), H, ROWS))
    assert [str(result.type) for result in forward.results] == ["f32[3,6]", "bool[5,3,6]"]


def test_second_derivatives_go_through_recomputed_residuals():
    def write(m):
        return m.grad(lambda weights, rows: (lstm_gradient(m)(weights, rows)[0][1] ** 2).sum())

    agrees_with_jax(write, LSTM, ROWS)


TERMS = {
    "transposed": lambda m, x, h: (x.T @ h).T,
    "two products": lambda m, x, h: x.T @ h + h.T @ h,
    "of parts": lambda m, x, h: x[1:].T @ h[:2],
    "batched": lambda m, x, h: m.numpy.einsum("kbi,kbj->bij", x.reshape(3, 2, 3), h.reshape(3, 2, 3)).reshape(6, 3),
    "sum of rows": lambda m, x, h: x.sum(0),
}


@pytest.mark.parametrize("start", [0.0, 2.5])
@pytest.mark.parametrize("term", TERMS.values(), ids=TERMS)
def test_a_total_of_products_is_taken_after_the_loop(term, start):
    def write(m):
        def step(state, x):
            return (state[0] + term(m, x, state[1]), m.numpy.sin(state[1] + x)), None

        return lambda rows, h: m.lax.scan(step, (m.numpy.full(term(m, h, h).shape, start), h), rows)[0]

    program = agrees_with_jax(write, ROWS, H)
    assert names(inside(program)).keys() - {"slice"} == {"sin", "add"}
    assert names(program)["add"] == bool(start) + (term is TERMS["two products"])


def test_a_total_that_the_loop_reads_stays_in_it():
    def write(m):
        return lambda w, rows: [
            m.lax.scan(lambda total, x: (total + x.T @ (x @ total), None), w, rows)[0],
            *m.lax.scan(lambda total, x: (total + x.T @ x,) * 2, w, rows),
            m.lax.scan(lambda total, x: (total + total + x.T @ x, None), w, rows)[0],
        ]

    assert "dot_general" not in names(agrees_with_jax(write, W, ROWS))


def test_a_long_loop_without_rows_gains_no_stack():
    def function(total, h):
        return lax.scan(lambda s, _: ((s[0] + s[1].T @ s[1], knp.sin(s[1])), None), (total, h), length=10**6)[0]

    assert keel.jit(function).lower(W, H).compile().workspace_bytes < 1000


def test_nan_and_infinity_reach_a_total_taken_after_the_loop():
    rows = ROWS.copy()
    rows[1, 0, 0], rows[3, 2, 4] = np.inf, np.nan
    total = keel.jit(lambda rows: lax.scan(lambda t, x: (t + x.T @ x, None), knp.zeros((6, 6)), rows)[0])(rows)
    with np.errstate(invalid="ignore"):
        assert_same(total, np.einsum("tbi,tbj->ij", rows, rows))
