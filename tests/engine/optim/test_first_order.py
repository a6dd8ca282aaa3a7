import functools
import inspect

import jax
import numpy as np
import optax
import pytest

import keel
from keel import nn, optim
from keel import numpy as knp
from tests.engine.checks import assert_same

STEPS, RNG = 20, np.random.default_rng(0)


def draw(*lead):
    weight, bias, gain = (RNG.normal(size=(*lead, *shape)).astype("float32") for shape in [(3, 4), (4,), ()])
    return {"dense": {"weight": weight, "bias": bias}, "gain": gain, "frozen": None}


PARAMS, GRADIENTS = draw(), draw(STEPS)
BROKEN = draw(STEPS)
BROKEN["gain"][[2, 5, 6, 17, 18, 19]] = [np.nan, np.inf, np.nan, np.nan, np.nan, np.nan]
PREFIX = {"dense": True, "gain": False, "frozen": None}
LABELS = {"dense": {"weight": "slow", "bias": "fast"}, "gain": "still", "frozen": None}


def matrices(tree):
    return keel.tree.map(lambda leaf: np.ndim(leaf) > 1, tree)


def skip_large(gradients, step, params):
    return abs(gradients["gain"]) > 1, {"gain": gradients["gain"]}


OPTIMIZERS = [
    "o.sgd(0.1)",
    "o.sgd(o.linear_schedule(0.1, 0.01, 10), 0.9)",
    "o.sgd(0.1, 0.9, nesterov=True)",
    "o.adam(0.1)",
    "o.adam(0.1, 0.8, 0.9, 1e-3, 1e-2, nesterov=True)",
    "o.adamw(0.1, weight_decay=0.3)",
    "o.adamw(o.cosine_decay_schedule(0.1, 15), weight_decay=0.3, mask=matrices)",
    "o.rmsprop(0.1)",
    "o.rmsprop(o.linear_schedule(0.1, 0.01, 10), centered=True, momentum=0.8, nesterov=True)",
    "o.rmsprop(0.1, 0.8, 0.01, 1.0, eps_in_sqrt=False, bias_correction=True)",
    "o.chain(o.scale_by_stddev(initial_scale=0.5, bias_correction=True), o.scale_by_rms(), o.scale(-0.1))",
    "o.adagrad(0.1)",
    "o.chain(o.scale_by_rss(0.0), o.scale_by_schedule(lambda n: 1 / (n + 1)), o.identity())",
    "o.chain(o.ema(0.9), o.ema(0.5, debias=False), o.scale_by_learning_rate(0.1, flip_sign=False))",
    "o.chain(o.clip(0.5), o.add_decayed_weights(lambda n: 0.01 * n), o.scale_by_learning_rate())",
    "o.chain(o.clip_by_global_norm(4.0), o.sgd(0.1))",
    "o.masked(o.adam(0.1), PREFIX)",
    "o.partition({'slow': o.adamw(0.01), 'fast': o.sgd(0.1, 0.9), 'still': o.set_to_zero()}, LABELS)",
    "o.MultiSteps(o.adamw(0.1), 3)",
    "o.MultiSteps(o.sgd(0.1, 0.9), lambda n: n + 1, use_grad_mean=False)",
    "o.MultiSteps(o.sgd(0.1, 0.9), 2, should_skip_update_fn=skip_large).gradient_transformation()",
    "o.apply_if_finite(o.adam(0.1), 2)",
]
every_optimizer = pytest.mark.parametrize("source", OPTIMIZERS)


def build(source, library=optim):
    return eval(source, {**globals(), "o": library})


def stepper(library, optimizer):
    def step(carry, gradients):
        params, state = carry
        updates, state = optimizer.update(gradients, state, params)
        params = library.apply_updates(params, updates)
        return (params, state), updates

    return step


def at(gradients, n):
    return keel.tree.map(lambda leaf: leaf[n, ...], gradients)


def types(tree):
    return keel.tree.structure(tree), [leaf.type for leaf in keel.tree.leaves(tree)]


QUICK = {OPTIMIZERS[n] for n in (2, 6, 18)}


@pytest.mark.parametrize("source", [pytest.param(s, marks=[pytest.mark.slow] * (s not in QUICK)) for s in OPTIMIZERS])
def test_20_donated_steps_are_those_of_optax_and_are_traced_once(source):
    ours, theirs, gradients = build(source), build(source, optax), BROKEN if "finite" in source else GRADIENTS
    (params, state), expected = jax.jit(lambda p: jax.lax.scan(stepper(optax, theirs), (p, theirs.init(p)), gradients))(
        PARAMS
    )
    traces = []
    step = keel.jit(lambda *args: traces.append(1) or stepper(optim, ours)(*args), donate_argnums=0)
    carry = keel.tree.map(knp.array, PARAMS), ours.init(PARAMS)
    assert len(set(map(id, keel.tree.leaves(carry)))) == len(keel.tree.leaves(carry))
    for n in range(STEPS):
        carry, updates = step(carry, at(gradients, n))
        assert_same(updates, at(expected, n))
    assert_same(carry, (params, jax.tree.leaves(state)))
    assert len(traces) == 1


@every_optimizer
def test_the_state_keeps_its_types_whatever_the_gradients_are(source, x64):
    optimizer = build(source)
    params = {
        "dense": {"weight": knp.ones((3, 4), "bfloat16"), "bias": knp.ones(4, "float32")},
        "gain": 1.0,
        "frozen": None,
    }
    state = optimizer.init(params)
    for gradients in (params, keel.tree.map(np.float64, at(GRADIENTS, 0))):
        assert types(optimizer.update(gradients, state, params)[1]) == types(state)


@every_optimizer
def test_a_part_whose_gradient_is_none_stays_as_it_is(source):
    optimizer, gradients = build(source), at(GRADIENTS, 0)
    without = {**PARAMS, "dense": {**PARAMS["dense"], "bias": None}}
    gradients["dense"]["bias"] = None
    step = stepper(optim, optimizer)
    expected = step((without, optimizer.init(without)), gradients)[0][0]
    expected["dense"]["bias"] = PARAMS["dense"]["bias"]
    for state in (optimizer.init(without), optimizer.init(PARAMS)):
        (params, after), _ = step((PARAMS, state), gradients)
        assert_same(params, expected)
        assert types(after) == types(state)


SCHEDULES = [
    "o.constant_schedule(0.5)",
    "o.linear_schedule(1.0, 0.1, 10, 3)",
    "o.linear_schedule(1.0, 0.1, 0)",
    "o.polynomial_schedule(1.0, 0.1, 2.5, 16, -1)",
    "o.cosine_decay_schedule(1.0, 15, 0.1, 2.0)",
    "o.warmup_cosine_decay_schedule(0.1, 1.0, 4, 16, 0.2, 1.5)",
    "o.warmup_cosine_decay_schedule(0.0, 1.0, 0, 16)",
    "o.warmup_constant_schedule(0.0, 1.0, 7)",
    "o.exponential_decay(1.0, 4, 0.5, 3, end_value=0.1)",
    "o.exponential_decay(1, 3, 2, staircase=True, end_value=20.0)",
    "o.piecewise_constant_schedule(1.0, {12: 0.1, 5: 0.5})",
    "o.piecewise_constant_schedule(1.0)",
    "o.join_schedules([o.constant_schedule(1.0), o.linear_schedule(1, 0, 5), o.exponential_decay(1, 2, 0.5)], [3, 9])",
]


@functools.cache
def scheduled_by_optax():
    return jax.jit(jax.vmap(lambda n: {source: build(source, optax)(n) for source in SCHEDULES}))(np.arange(STEPS))


@pytest.mark.parametrize("source", SCHEDULES)
def test_20_steps_of_a_schedule_are_those_of_optax(source):
    expected = scheduled_by_optax()[source]
    np.testing.assert_allclose([float(build(source)(n)) for n in range(STEPS)], expected, atol=1e-6)
    np.testing.assert_allclose(keel.vmap(build(source))(np.arange(STEPS)), expected, atol=1e-6)


def test_a_warm_up_of_no_steps_starts_at_the_peak():
    assert optim.warmup_constant_schedule(0.0, 0.5, 0)(0) == 0.5


def test_signatures_are_those_of_optax():
    for name in set(optim.__all__) - {"minimize"}:
        if inspect.isfunction(getattr(optim, name)):
            ours, theirs = (
                [
                    (p.name, p.kind, p.name == "linesearch" or p.default)
                    for p in inspect.signature(getattr(o, name)).parameters.values()
                ]
                for o in (optim, optax)
            )
            assert ours == [parameter for parameter in theirs if parameter[0] != "verbose"], name


def test_keywords_reach_the_parts_that_take_them_through_every_wrapper():
    plain = optim.GradientTransformation(lambda params: (), lambda updates, state, params: (updates + 1, state))
    keyed = optim.GradientTransformationExtraArgs(
        lambda params: (), lambda updates, state, params, *, value, **rest: (updates * value, state)
    )
    inner = optim.partition({"all": optim.chain(plain, keyed)}, "all")
    optimizer = optim.chain(optim.apply_if_finite(optim.MultiSteps(inner, 1), 1), plain)
    assert optimizer.update(2.0, optimizer.init(0.0), value=10.0, unused=None)[0] == 31


def test_a_model_of_flags_is_a_mask_though_it_is_callable():
    model = nn.Dense(2, 2, key=keel.random.key(0))
    optimizer, ones = optim.masked(optim.set_to_zero(), matrices(model)), keel.tree.map(knp.ones_like, model)
    updates, _ = optimizer.update(ones, optimizer.init(model))
    assert (updates.weight.sum(), updates.bias.sum()) == (0, 2)


def test_accumulation_recovers_from_nan_and_says_when_it_has_stepped():
    optimizer, seen = optim.MultiSteps(optim.sgd(1.0), 2), []
    state = optimizer.init(0.0)
    for gradient in (np.nan, 1.0, 1.0, 3.0):
        update, state = optimizer.update(gradient, state)
        seen.append((float(update), bool(optimizer.has_updated(state))))
    np.testing.assert_equal(seen, [(0, False), (np.nan, True), (0, False), (-2, True)])


def test_clipping_survives_float16_and_zeros():
    gradients, clip = [knp.full(4, 30_000, "float16")], optim.clip_by_global_norm(1.0)
    assert optim.global_norm(gradients) == 60_000 and optim.global_norm([3j, None, 4]) == 5
    assert_same(clip.update(gradients, ())[0], np.full(4, 0.5, "float16"))
    assert_same(clip.update(knp.zeros(2), ())[0], np.zeros(2, "float32"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("o.adamw(0.1).update(1.0, o.adamw(0.1).init(1.0))", "needs the parameters"),
        ("o.adam(0.1).update([1.0], o.adam(0.1).init([None]))", "Put None in the gradients"),
        ("o.adamw(0.1).update(1.0, o.adam(0.1).init(1.0))", "has 3 parts"),
        ("o.chain(o.adam)", "with `init` and `update`"),
        ("o.masked(o.sgd(0.1), [True]).init(PARAMS)", "or a prefix"),
        ("o.partition({'slow': o.sgd(0.1)}, LABELS).init(PARAMS)", "'fast' has no transformation"),
        ("o.MultiSteps(o.sgd(0.1), 0)", "positive whole number"),
        ("o.clip_by_global_norm(-1)", "cannot be negative"),
        ("o.warmup_cosine_decay_schedule(0, 1, 10, 10)", "includes the warm-up"),
        ("o.join_schedules([abs, abs], [])", "one rising boundary"),
    ],
)
def test_a_mistake_is_named(source, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build(source)
