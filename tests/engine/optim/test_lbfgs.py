import jax
import numpy as np
import optax
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import keel
from keel import nn, optim
from keel import numpy as knp
from tests.engine.checks import assert_same

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(300, 8)) @ (np.eye(8) + 0.4 * RNG.normal(size=(8, 8)))
SCORES = FEATURES @ RNG.normal(size=(8, 3)) + 2 * RNG.normal(size=(300, 3)) + [1, 0, -1]
START = np.array([-1.2, 1.0] * 3)


def rosenbrock(x):
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def convex(params):
    residual = FEATURES @ params["weight"] + params["bias"] - SCORES[:, 0]
    return (residual**2 + 0.1 * residual**4).mean()


def history(top, library, optimizer, objective, start):
    """The parameters, value, gradient, update and state of each of 20 steps."""

    def step(carry, _):
        params, state = carry
        value, grad = top.value_and_grad(objective)(params)
        updates, state = optimizer.update(grad, state, params, value=value, grad=grad, value_fn=objective)
        return (library.apply_updates(params, updates), state), (params, value, grad, updates, state)

    return top.jit(lambda params: top.lax.scan(step, (params, optimizer.init(params)), None, 20)[1])(start)


@pytest.mark.parametrize("options", [(0.5, 10, True), pytest.param((0.002, 3, False), marks=pytest.mark.slow)])
def test_20_steps_of_a_fixed_size_are_those_of_optax(options, x64):
    start = {"weight": np.zeros(8), "bias": np.ones(())}
    ours, theirs = (
        history(top, library, library.lbfgs(*options, linesearch=None), convex, start)[:4]
        for top, library in [(keel, optim), (jax, optax)]
    )
    assert_same(ours, theirs, 1e-8)


@pytest.mark.parametrize("curvature", [0.9, 0.1])
@pytest.mark.slow
def test_each_searched_step_meets_the_strong_wolfe_conditions_along_the_direction_of_optax(curvature, x64):
    optimizer = optim.lbfgs(linesearch=optim.scale_by_zoom_linesearch(20, curv_rtol=curvature))
    params, values, grads, updates, states = keel.tree.map(
        np.asarray, history(keel, optim, optimizer, rosenbrock, START)
    )
    before, after = (grads * updates).sum(1)[:-1], (grads[1:] * updates[:-1]).sum(1)
    assert (before < 0).all() and (values[1:] <= values[:-1] + 1e-4 * before).all()
    assert (abs(after) <= curvature * abs(before)).all()
    assert_same((states[-1].value[:-1], states[-1].grad[:-1]), (values[1:], grads[1:]), 1e-9)
    assert not states[-1].info.decrease_error.any() and not states[-1].info.curvature_error.any()
    reference = optax.scale_by_lbfgs()
    _, directions = jax.lax.scan(
        lambda s, x: reference.update(x[0], s, x[1])[::-1], reference.init(START), (grads, params)
    )
    assert_same(updates, -states[-1].learning_rate[:, None] * np.asarray(directions), 1e-8)


@pytest.mark.parametrize("wide", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["float32", "float64"])
def test_minimize_reaches_scikit_learns_coefficients_and_rosenbrocks_minimum(wide, request):
    if wide:
        request.getfixturevalue("x64")
    labels, tolerance, close = SCORES.argmax(1), 1e-9 if wide else 1e-6, 1e-6 if wide else 3e-4

    def fitted(loss, shape):
        def objective(params):
            return (loss(FEATURES @ params[0] + params[1]).sum() + (params[0] ** 2).sum() / 2) / 300

        result = optim.minimize(objective, (knp.zeros((8, *shape)), knp.zeros(shape)), tolerance=tolerance)
        assert result.converged and result.steps < 200
        assert_same(result.value, objective(result.params))
        return np.vstack([np.reshape(result.params[0], (8, -1)), result.params[1]])

    for loss, shape, model, targets in [
        (lambda y: nn.losses.cross_entropy(y, labels), (3,), LogisticRegression(solver="newton-cg", tol=1e-12), labels),
        (lambda y: (y - SCORES[:, 0]) ** 2 / 2, (), Ridge(), SCORES[:, 0]),
    ]:
        model.fit(FEATURES, targets)
        expected = np.vstack([model.coef_.T.reshape(8, -1), model.intercept_])
        np.testing.assert_allclose(fitted(loss, shape), expected, atol=close)
    result = optim.minimize(rosenbrock, START[:2], tolerance=100 * tolerance)
    assert result.converged and result.steps < 60
    np.testing.assert_allclose(result.params, 1, atol=close)


def test_nan_and_infinite_trials_only_shorten_the_step():
    def solve(beyond, start):
        def barrier(x):
            return knp.where(x > 0, 1000 * x - knp.log(x), beyond)

        return optim.minimize(barrier, start, tolerance=0.01)

    result = keel.vmap(solve)(np.float32([np.nan, np.inf, -np.inf]), np.float32([0.5, 30, 2]))
    assert result.converged.all()
    np.testing.assert_allclose(result.params, 0.001, rtol=1e-4)


@pytest.mark.slow
def test_the_scale_of_the_objective_does_not_matter():
    def solve(scale):
        return optim.minimize(lambda x: scale * rosenbrock(x), START[:2], tolerance=scale * 1e-3).params

    np.testing.assert_allclose(keel.vmap(solve)(np.float32([1e-12, 1, 1e25])), 1, atol=5e-3)


@pytest.mark.slow
def test_minimize_says_when_it_has_not_converged_and_stops_when_nothing_helps():
    solve = keel.jit(lambda x, most, tolerance: optim.minimize(rosenbrock, x, max_steps=most, tolerance=tolerance))
    results = [solve(x, 3, 1e-5) for x in (START, np.ones(6), START * np.nan)]
    assert [(int(result.steps), bool(result.converged)) for result in results] == [(3, False), (0, True), (0, False)]
    stalled = solve(START, 100_000, -1.0)
    assert stalled.steps < 300 and not stalled.converged and stalled.value < 1e-8


def test_a_donated_step_is_traced_once_reuses_the_search_and_rests_at_a_zero_gradient():
    optimizer, traces, calls = optim.lbfgs(), [], []

    def objective(params, *, target):
        keel.debug.callback(lambda: calls.append(1))
        return ((params["free"] + params["fixed"] - target) ** 2).sum()

    def step(params, state):
        traces.append(1)
        value, grad = optim.value_and_grad_from_state(objective)(params, state=state, target=5.0)
        updates, state = optimizer.update(
            grad, state, params, value=value, grad=grad, value_fn=objective, target=5.0, unused=0
        )
        return optim.apply_updates(params, updates), state

    params, step, trials = (
        {"free": knp.zeros(4, "float32"), "fixed": knp.ones(4, "float32")},
        keel.jit(step, donate_argnums=(0, 1)),
        [],
    )
    state = optimizer.init({**params, "fixed": None})
    for _ in range(6):
        params, state = step(params, state)
        trials.append(int(state[-1].info.num_linesearch_steps))
    assert (params["free"].tolist(), params["fixed"].tolist()) == ([4] * 4, [1] * 4)
    assert (len(traces), len(calls), trials[-1]) == (1, 1 + sum(trials), 0)


def test_a_search_stops_at_the_longest_step_and_does_not_go_uphill():
    search, x = optim.scale_by_zoom_linesearch(20, max_learning_rate=5.0), knp.zeros(())
    steps = [
        search.update(u, search.init(x), x, value=0.0, grad=1.0, value_fn=lambda x: x)[0] for u in (-1.0, 1.0, np.nan)
    ]
    assert steps == [-5, 0, 0]


def test_a_mistake_is_named():
    optimizer = optim.lbfgs()
    with pytest.raises(TypeError, match="value_fn=loss"):
        optimizer.update(1.0, optimizer.init(1.0), 1.0)
    with pytest.raises(ValueError, match="None for the parts that are not trained"):
        optimizer.update([1.0, None], optimizer.init([1.0, 1.0]), [1.0, 1.0])
    with pytest.raises(TypeError, match="floating-point parameters, but got int32"):
        optim.minimize(rosenbrock, np.array([0, 0]))
    with pytest.raises(ValueError, match="one line search"):
        optim.value_and_grad_from_state(abs)(1.0, state=optim.adam(0.1).init(1.0))
