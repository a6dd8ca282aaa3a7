import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import keel
from keel import numpy as knp
from keel.nn import losses
from tests.engine.checks import assert_same, check_derivatives

RNG = np.random.default_rng(0)
LOGITS, OTHERS = (3 * RNG.normal(size=(2, 2, 7, 4))).astype("float32")
LABELS, CHANCES = RNG.integers(0, 4, (2, 7)), RNG.dirichlet(np.ones(4), (2, 7)).astype("float32")
WEIGHTS, HOT = np.float32([0.5, 2, 0, 1]), np.eye(4, dtype="float32")[LABELS]
INF = np.inf

PAIRS = {
    "labels": (
        lambda x: losses.cross_entropy(x, LABELS),
        lambda x: optax.softmax_cross_entropy_with_integer_labels(x, LABELS),
    ),
    "probabilities": (lambda x: losses.cross_entropy(x, CHANCES), lambda x: optax.softmax_cross_entropy(x, CHANCES)),
    "class weights": (
        lambda x: losses.cross_entropy(x, LABELS, class_weights=WEIGHTS.tolist()),
        lambda x: optax.softmax_cross_entropy_with_integer_labels(x, LABELS) * WEIGHTS[LABELS],
    ),
    "weights and smoothing": (
        lambda x: losses.cross_entropy(x, LABELS, class_weights=WEIGHTS, label_smoothing=0.1),
        lambda x: optax.softmax_cross_entropy(x, optax.smooth_labels(jnp.asarray(HOT), 0.1) * WEIGHTS),
    ),
    "binary": (
        lambda x: losses.binary_cross_entropy(x, HOT == 1),
        lambda x: optax.sigmoid_binary_cross_entropy(x, HOT),
    ),
    "binary, smoothed": (
        lambda x: losses.binary_cross_entropy(x, CHANCES, label_smoothing=0.2),
        lambda x: optax.sigmoid_binary_cross_entropy(x, 0.8 * CHANCES + 0.1),
    ),
    "binary, weighted": (
        lambda x: losses.binary_cross_entropy(x, HOT, positive_weight=WEIGHTS),
        lambda x: optax.sigmoid_binary_cross_entropy(x, HOT) * np.where(HOT, WEIGHTS, 1),
    ),
    "squared": (lambda x: losses.squared_error(x, OTHERS), lambda x: optax.squared_error(x, OTHERS)),
    "absolute": (lambda x: losses.absolute_error(x, OTHERS), lambda x: abs(x - OTHERS)),
    "huber": (lambda x: losses.huber(x, OTHERS, delta=2.0), lambda x: optax.huber_loss(x, OTHERS, delta=2.0)),
}


def with_gradient(library, loss):
    return lambda x: (loss(x), library.grad(lambda x: loss(x).sum())(x))


@pytest.mark.parametrize("name", PAIRS)
def test_values_and_gradients_are_those_of_optax(name):
    ours, theirs = PAIRS[name]
    expected = jax.jit(with_gradient(jax, theirs))
    for logits in (LOGITS, LOGITS * 1e4, LOGITS * 0):
        assert_same(with_gradient(keel, ours)(logits), expected(logits))
    assert_same(keel.jit(with_gradient(keel, ours))(LOGITS), expected(LOGITS))


@pytest.mark.parametrize("name", PAIRS)
def test_derivatives_to_second_order_equal_finite_differences(name, x64):
    check_derivatives(PAIRS[name][0], [LOGITS.astype("float64")], order=2)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_inputs_are_computed_in_float32(dtype):
    logits = knp.asarray(LOGITS * 100).astype(dtype)
    for loss, _ in PAIRS.values():
        assert_same(loss(logits), loss(logits.astype("float32")), tolerance=0)


def test_infinite_logits_give_the_limits_and_no_nan(wrap):
    logits = np.float32([[INF, 0, -INF], [INF, 0, -INF], [0, 0, -INF], [INF, INF, 3e38]])
    labels = np.array([0, 1, 1, 0])
    for targets in (labels, np.eye(3)[labels]):
        loss, gradient = wrap(with_gradient(keel, lambda x, y=targets: losses.cross_entropy(x, y)))(logits)
        assert_same(loss, np.float32([0, INF, np.log(2), np.log(2)]))
        assert np.isfinite(gradient).all() and gradient[2].tolist() == [0.5, -0.5, 0]
    binary = with_gradient(keel, lambda x: losses.binary_cross_entropy(x, np.array([1, 0, 0, 1])))
    assert_same(wrap(binary)(np.float32([INF, -INF, INF, -INF])), tuple(np.float32([[0, 0, INF, INF], [0, 0, 1, -1]])))
    huber = with_gradient(keel, lambda x: losses.huber(x, np.zeros(2)))
    assert_same(wrap(huber)(np.float32([INF, -3e38])), tuple(np.float32([[INF, 3e38], [1, -1]])))


def test_a_label_out_of_range_gives_nan_and_unsigned_errors_do_not_wrap():
    assert np.isnan(losses.cross_entropy(np.zeros((2, 3)), np.array([-1, 3]), label_smoothing=0.1)).all()
    assert np.isnan(losses.binary_cross_entropy(np.zeros(2), np.array([-1, 2]))).all()
    assert losses.absolute_error(np.uint8([1]), np.uint8([3])).tolist() == [2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: losses.binary_cross_entropy(np.zeros((3, 1)), np.zeros(3)), "Reshape one"),
        (lambda: losses.huber(np.zeros((3, 1)), np.zeros(3)), "Reshape one"),
        (lambda: losses.absolute_error(np.zeros((3, 1)), np.zeros(3)), "Reshape one"),
        (lambda: losses.huber(1.0, 2.0, delta=0), "positive delta"),
        (lambda: losses.cross_entropy(LOGITS, LABELS, class_weights=[1, 2]), "one for each class"),
        (lambda: losses.cross_entropy(LOGITS, LABELS, label_smoothing=10), "between 0 and 1"),
        (lambda: losses.binary_cross_entropy(LOGITS, HOT, positive_weight=[1, 2]), "positive_weight needs shape"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
