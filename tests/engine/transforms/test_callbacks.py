from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import keel
from keel import debug, lax
from keel import numpy as knp
from tests.engine.checks import assert_same

X = knp.arange(6.0).reshape(2, 3)


def host_sine(x, **options):
    return keel.pure_callback(lambda v: np.sin(np.asarray(v, "float64")), x, x, **options)


def test_a_callback_takes_and_gives_pytrees(wrap):
    def split(pair, *, scale):
        return {"sum": np.asarray(pair[0] + pair[1]) * scale, "count": np.int32(pair[0].size)}

    specs = {"sum": X, "count": keel.ShapeDtypeStruct((), "int32")}
    result = wrap(lambda x: keel.pure_callback(split, specs, (x, x + 1), scale=2))(X)
    assert_same(result, {"sum": (2 * X + 1) * 2, "count": np.int32(6)})


@pytest.mark.parametrize(
    ("method", "shapes"),
    [("sequential", [((3,), ())] * 2), ("broadcast_all", [((2, 3), (2,))]), ("expand_dims", [((2, 3), (1,))])],
)
def test_each_vmap_method_gives_the_callback_its_shapes(method, shapes, wrap):
    seen = []

    def add(x, y):
        seen.append((x.shape, y.shape))
        return x + y[..., None]

    mapped = keel.vmap(lambda x: keel.pure_callback(add, x, x, 1.0, vmap_method=method), 1)
    assert_same(wrap(mapped)(X.T), X + 1)
    assert seen == shapes


def test_a_callback_with_a_custom_derivative_works_in_loops_and_under_grad(wrap):
    sine = keel.custom_jvp(lambda x: host_sine(x, vmap_method="sequential"))
    sine.defjvps(lambda t, y, x: t * sine(x + np.pi / 2))

    def second(function):
        return keel.vmap(keel.grad(keel.grad(lambda x: lax.fori_loop(0, 3, lambda i, c: function(c), x))))

    assert_same(wrap(second(sine))(X[0]), second(knp.sin)(X[0]))


def test_an_error_in_a_callback_ends_the_call_and_reaches_the_caller():
    seen = []

    def check(i):
        seen.append(int(i))
        if i == 2:
            raise LookupError("the third")

    @keel.jit
    def count(limit):
        def step(i):
            lax.cond(i >= 0, lambda: debug.callback(check, i), lambda: None)
            return i + 1

        return lax.while_loop(lambda i: i < limit, step, 0)

    with pytest.raises(LookupError, match="the third"):
        count(1_000_000)
    assert count(2) == 2
    assert seen == [0, 1, 2, 0, 1]


def test_each_thread_gets_the_error_of_its_own_call():
    def fail_if_odd(n):
        if n % 2:
            raise ValueError(int(n))
        return keel.jit(knp.negative)(n)

    function = keel.jit(lambda n: keel.pure_callback(fail_if_odd, n, n) * 2)

    def outcome(n):
        try:
            return int(function(n))
        except ValueError as error:
            return error.args[0]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(outcome, range(300))) == [n if n % 2 else -2 * n for n in range(300)]


def test_a_callback_may_keep_its_arguments_and_reuse_its_result(wrap):
    kept, own = [], np.zeros(3, "float32")

    def remember(x):
        kept.append(x)
        own[:] = x
        return own

    function = wrap(lambda x: keel.pure_callback(remember, x, x + 1))
    results = [function(row) for row in X]
    assert_same([*kept, *results], [*(X + 1), *(X + 1)])


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: keel.pure_callback(lambda v: v[0], x, x), RuntimeError, r"to return f32\[2,3\].*shape \(3,\)"),
        (lambda x: keel.pure_callback(lambda v: v > 0, x, x), RuntimeError, "returned bool"),
        (lambda x: keel.pure_callback(lambda v: (v, v), x, x), RuntimeError, "not 2 arrays"),
        (keel.vmap(host_sine), NotImplementedError, "Give pure_callback a vmap_method"),
        (keel.jacrev(host_sine), ValueError, "no derivative. Wrap the pure_callback in custom_jvp"),
        (lambda x: debug.print("{} {}", x), ValueError, "a field has no argument"),
        (lambda x: debug.print("x = 1", x), ValueError, r"no field for the arguments \[0\]"),
    ],
)
def test_a_mistake_with_a_callback_names_its_line(mistake, error, message, wrap):
    with pytest.raises(error, match=rf"test_callbacks.py:\d+: .*{message}"):
        wrap(mistake)(X)


def chatty(x):
    debug.print("same")
    debug.print("same")
    debug.print("{label} = {:.1f}", x, label="x")
    return x * x


@pytest.mark.parametrize(
    ("transform", "values"),
    [
        (lambda f: f, [2]),
        (keel.grad, [2]),
        (lambda f: keel.grad(keel.grad(keel.jit(f))), [2]),
        (lambda f: keel.grad(keel.checkpoint(f)), [2]),
        (lambda f: lambda x: keel.jit(f)(x) is None, [2]),
        (lambda f: keel.grad(lambda x: lax.fori_loop(0, 2, lambda i, c: f(c), x)), [2, 4]),
        (lambda f: lambda x: lax.fori_loop(0, 2, lambda i, c: f(x), x) is None, [2, 2]),
        (lambda f: lambda x: lax.cond(x > 5, f, lambda x: f(-x), x), [-2]),
        (lambda f: lambda x: lax.while_loop(lambda c: c < 9, f, x), [2, 4]),
    ],
)
def test_print_runs_once_for_each_pass_in_order(transform, values, wrap, capsys):
    function = wrap(transform(chatty))
    function(2.0)
    function(2.0)
    assert capsys.readouterr().out == "".join(f"same\nsame\nx = {value:.1f}\n" for value in values) * 2


def test_print_shows_each_example_under_vmap(wrap, capsys):
    wrap(keel.vmap(keel.vmap(lambda x: debug.print("{}", x))))(X[:, :2].astype(int))
    assert capsys.readouterr().out.split() == ["0", "1", "3", "4"]


def test_print_in_a_backward_rule_shows_the_cotangent(wrap, capsys):
    watch = keel.custom_vjp(lambda x: x)
    watch.defvjp(lambda x: (x, None), lambda _, g: (debug.print("{}", g) or g,))
    wrap(keel.grad(keel.jit(lambda x: watch(x) * 3)))(1.0)
    assert capsys.readouterr().out == "3.0\n"
