import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import keel
from keel import nn, optim, random
from tests.engine.checks import assert_same

STEPS, RATE = 20, 0.01
FEATURES = np.random.default_rng(0).normal(size=(37, 11)).astype("float32")
LABELS = FEATURES[:, :3].argmax(1).astype("int32")


def network():
    first, second = random.split(random.key(0))
    return nn.Sequential(
        [nn.Dense(11, 29, key=first), nn.Activation("gelu"), nn.Dropout(0.25), nn.Dense(29, 3, key=second)]
    )


def reference_training(weights):
    """The same network, loss, schedule and Adam, written out in JAX and NumPy."""

    @jax.jit
    @jax.value_and_grad
    def loss(weights, step):
        key = jax.random.split(jax.random.fold_in(jax.random.key(1), step), 4)[2]
        hidden = jax.nn.gelu(FEATURES @ weights[0] + weights[1])
        hidden = jnp.where(jax.random.bernoulli(key, 0.75, hidden.shape), hidden / 0.75, 0)
        return -jax.nn.log_softmax(hidden @ weights[2] + weights[3])[np.arange(37), LABELS].mean()

    losses, first, second = [], [0] * 4, [0] * 4
    for step in range(STEPS):
        value, gradients = loss(weights, step)
        losses.append(value)
        rate = RATE * (1 + float(np.cos(np.pi * min(step, 15) / 15))) / 2
        for n, gradient in enumerate(map(np.asarray, gradients)):
            first[n], second[n] = 0.9 * first[n] + 0.1 * gradient, 0.999 * second[n] + 0.001 * gradient**2
            mean, square = first[n] / (1 - 0.9 ** (step + 1)), second[n] / (1 - 0.999 ** (step + 1))
            weights[n] = weights[n] - rate * mean / (np.sqrt(square) + 1e-8)
    return losses, weights


def test_a_compiled_training_step_follows_jax_and_is_traced_once():
    optimizer, traces = optim.adam(optim.cosine_decay_schedule(RATE, 15)), []

    @keel.jit
    def train(model, state, step):
        def loss(model):
            logits = model(FEATURES, key=random.fold_in(random.key(1), step), training=True)
            return nn.losses.cross_entropy(logits, LABELS).mean()

        traces.append(step)
        value, gradients = keel.value_and_grad(loss)(model)
        updates, state = optimizer.update(gradients, state, model)
        return optim.apply_updates(model, updates), state, value

    model, losses = network(), []
    state = optimizer.init(model)
    expected = reference_training(list(map(np.asarray, keel.tree.leaves(model))))
    for step in range(STEPS):
        model, state, value = train(model, state, step)
        losses.append(value)
    assert_same((losses, model), expected)
    assert len(traces) == 1


def test_adams_first_step_has_the_size_of_the_learning_rate():
    optimizer, params = optim.adam(0.5), {"w": keel.numpy.zeros(2)}
    updates, _ = optimizer.update({"w": np.array([100.0, -0.01])}, optimizer.init(params))
    assert_same(updates, np.array([-0.5, 0.5], "float32"))


def test_a_module_is_a_frozen_pytree_whose_leaves_are_its_weights():
    model = network()
    assert [leaf.shape for leaf in keel.tree.leaves(model)] == [(11, 29), (29,), (29, 3), (3,)]
    assert len(keel.tree.leaves(nn.Dense(2, 2, key=random.key(0), use_bias=False))) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.layers[0].weight = None


def test_a_subclass_keeps_a_written_init_and_extends_a_generated_one():
    class Wide(nn.Dense):
        pass

    class Named(nn.Dropout):
        label: str = nn.field(static=True, default="noise")

    assert Wide(2, 3, key=random.key(0)).weight.shape == (2, 3)
    assert keel.tree.map(abs, Named(0.5, "input")).label == "input"


def test_vmap_builds_and_runs_an_ensemble():
    keys = random.split(random.key(0), 3)
    ensemble = keel.vmap(lambda key: nn.Dense(11, 2, key=key))(keys)
    expected = np.stack([nn.Dense(11, 2, key=key)(FEATURES) for key in keys])
    assert_same(keel.vmap(lambda layer: layer(FEATURES))(ensemble), expected)


def test_dropout_acts_only_in_training_and_keeps_the_mean():
    x, dropout = np.ones(20_000, "float32"), nn.Dropout(0.2)
    dropped = np.asarray(dropout(x, key=random.key(0), training=True))
    assert set(dropped) == {0, 1.25} and abs(dropped.mean() - 1) < 0.02
    assert_same(dropout(x), x)


def test_losses_are_per_example_and_stable():
    logits = np.array([[1000.0, 0.0], [1000.0, 0.0], [0.0, 0.0], [0.0, 0.0]])
    expected = np.array([0, 1000, np.log(2), np.nan], "float32")
    assert_same(nn.losses.cross_entropy(logits, np.array([0, 1, 1, 2])), expected)
    assert nn.losses.squared_error(np.array([1.0, 5.0]), np.array([2.0, 2.0])).tolist() == [1, 9]
