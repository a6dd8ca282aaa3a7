"""Running statistics, frozen parts and the other ways to take a model apart."""

import threading

import numpy as np
import pytest

import keel
from keel import lax, nn, random
from keel import numpy as knp
from tests.engine.checks import assert_same

X = np.random.default_rng(0).normal(2, 3, size=(6, 3)).astype("float32")
KEY = random.key(0)


def network():
    return nn.Sequential([nn.Dense(3, 3, key=KEY), nn.BatchNorm(3), nn.Dropout(0.25), nn.Dense(3, 2, key=KEY)])


def train(model, x=X):
    return nn.apply(model, x, key=KEY, training=True)


class Uses(nn.Module):
    part: nn.Module
    how: object = nn.field(static=True)

    def __call__(self, x, *, key=None, training=False):
        return self.how(self.part, x)


class Counter(nn.Module):
    calls: keel.Array = nn.field(trainable=False)

    def __call__(self, x, *, key=None, training=False):
        return x * nn.update_state(self, lambda latest: latest.replace(calls=latest.calls + 1)).calls


def test_apply_returns_new_statistics_and_leaves_the_model_alone(wrap):
    model = nn.Sequential([nn.BatchNorm(3)])
    y, updated = wrap(train)(model)
    assert_same(y, (X - X.mean(0)) / np.sqrt(X.var(0) + np.float32(1e-5)))
    assert_same((updated[0].mean, updated[0].variance), (X.mean(0) / 10, 0.9 + X.var(0) / 10))
    assert keel.tree.structure(updated) == keel.tree.structure(model)
    assert_same(model(X, training=True), y)
    assert_same(model, nn.Sequential([nn.BatchNorm(3)]))
    assert_same(nn.apply(model, X)[1], model)


@pytest.mark.parametrize("around", [lambda part: part, nn.Remat], ids=["plain", "remat"])
def test_a_layer_that_is_called_twice_is_updated_twice(wrap, around):
    model = Uses(around(nn.BatchNorm(3)), lambda part, x: part(x, training=True) + part(2 * x, training=True))
    mean = keel.tree.leaves(wrap(train)(model)[1])[2]
    assert_same(mean, np.float32(0.09 + 0.2) * X.mean(0))


def test_a_users_layer_keeps_state_and_one_object_at_two_places_is_two_layers(wrap):
    counter = Counter(knp.zeros((), int))
    y, updated = wrap(train)(nn.Sequential([Uses(counter, lambda part, x: part(part(x))), counter]))
    assert_same(y, 2 * X)
    assert [int(calls) for calls in keel.tree.leaves(updated)] == [2, 1]


def test_statistics_follow_a_copy_that_the_model_makes():
    model = Uses(nn.BatchNorm(3), lambda part, x: nn.cast(part, "float16")(x, training=True))
    assert_same(train(model)[1].part, train(model.part)[1])


@keel.jit
def compiled(part, x):
    return part(x, training=True)


@pytest.mark.parametrize(
    "how",
    [
        compiled,
        lambda part, x: keel.vmap(lambda x: part(x, training=True))(x[None]),
        lambda part, x: keel.checkpoint(lambda x: part(x, training=True))(x),
        lambda part, x: lax.scan(lambda x, _: (part(x, training=True), None), x, length=2)[0],
    ],
    ids=["jit", "vmap", "checkpoint", "scan"],
)
def test_statistics_are_not_lost_inside_a_transformation_even_one_that_is_cached(how):
    model = Uses(nn.BatchNorm(3), how)
    model(X)
    with pytest.raises(RuntimeError, match=r"BatchNorm has new state inside .*nn\.Remat"):
        train(model)


def test_the_remedy_carries_statistics_out_of_a_scan_over_stacked_layers(wrap):
    def scanned(stack, x):
        y, updated = lax.scan(lambda x, layer: nn.apply(layer, x, training=True), x, stack)
        nn.update_state(stack, lambda _: updated)
        return y

    stacked = lambda layers: keel.tree.map(lambda *leaves: knp.stack(leaves), *layers)  # noqa: E731
    layers = [nn.BatchNorm(3), nn.BatchNorm(3)]
    y, updated = wrap(train)(Uses(stacked(layers), scanned))
    expected, one_by_one = train(nn.Sequential(layers))
    assert_same((y, updated.part), (expected, stacked(one_by_one)))


def test_state_that_apply_cannot_return_is_an_error():
    outsider = nn.BatchNorm(3)
    with pytest.raises(ValueError, match="no part of the model"):
        train(Uses(nn.BatchNorm(3), lambda part, x: outsider(x, training=True)))
    with pytest.raises(ValueError, match=r"Counter.calls must keep its shape \(\)"):
        train(Uses(Counter(0.0), lambda part, x: nn.update_state(part, lambda old: old.replace(calls=x))))
    with pytest.raises(TypeError, match="Dense has no state"):
        nn.update_state(nn.Dense(1, 1, key=KEY), lambda old: old)


def test_another_thread_neither_reports_to_this_apply_nor_loses_its_state():
    seen = []

    def work(part):
        seen.append(nn.BatchNorm(3)(X, training=True).shape)
        with pytest.raises(RuntimeError, match="another thread") as caught:
            part(X, training=True)
        seen.append(caught.type)

    def in_a_thread(part, x):
        thread = threading.Thread(target=work, args=(part,))
        thread.start()
        thread.join()

    train(Uses(nn.BatchNorm(3), in_a_thread))
    assert seen == [X.shape, RuntimeError]


def test_remat_changes_neither_gradients_nor_statistics(wrap):
    def loss(model):
        y, updated = train(model)
        return knp.sum(y**2), updated

    step = wrap(keel.grad(loss, has_aux=True))
    assert_same(step(nn.Remat(network())), step(network()))
    assert "checkpoint" in str(keel.make_jaxpr(loss)(nn.Remat(network())))
    assert_same(nn.Remat(network())(X), network()(X))


def test_partition_fixes_state_frozen_parts_and_what_is_no_float():
    model = network()
    tree = {"model": nn.replace(model, lambda m: m[0], nn.freeze(model[0])), "w": X, "n": np.arange(2), "key": KEY}
    trainable, fixed = nn.partition(tree)
    paths = lambda tree: [keel.tree_util.keystr(path) for path, _ in keel.tree.leaves_with_path(tree)]  # noqa: E731
    layers = "['model'].layers"
    assert paths(trainable) == [f"{layers}{p}" for p in ("[1].scale", "[1].bias", "[3].weight", "[3].bias")] + ["['w']"]
    assert len(paths(fixed)) == 6
    combined = nn.combine(trainable, fixed)
    assert keel.tree.structure(combined) == keel.tree.structure(tree)
    assert list(map(id, keel.tree.leaves(combined))) == list(map(id, keel.tree.leaves(tree)))


def test_a_frozen_part_has_no_gradient_and_keeps_its_statistics(wrap):
    model = network()
    tuned = nn.replace(nn.freeze(model), lambda m: m[-1], model[-1])
    gradient, updated = wrap(keel.grad(lambda m: (train(m)[0].sum() + m[0].weight.sum(), train(m)[1]), has_aux=True))(
        tuned
    )
    assert [bool(knp.any(leaf != 0)) for leaf in keel.tree.leaves(gradient)] == [False] * 6 + [True] * 2
    assert_same(updated, model)
    assert_same(tuned[:2](X, training=True), model[:2](X))
    assert isinstance(tuned[0], nn.Dense) and nn.is_frozen(tuned[0]) and tuned[0].weight is model[0].weight
    assert keel.tree.structure(nn.unfreeze(tuned)) == keel.tree.structure(model)


def test_cast_changes_weights_but_not_statistics_and_is_differentiable():
    model = network()
    half = nn.cast(nn.freeze(model), "bfloat16")
    assert [str(leaf.dtype) for leaf in keel.tree.leaves(half[1])] == ["bfloat16"] * 2 + ["float32"] * 2
    gradient = keel.grad(lambda m: nn.cast(m, "bfloat16")(X.astype(knp.bfloat16)).astype("float32").sum())(model)
    assert_same(gradient[3].bias, np.full(2, 6, "float32"))
    with pytest.raises(TypeError, match="float dtype"):
        nn.cast(model, "int8")


def test_replace_picks_one_place_even_among_equal_ones():
    dense = nn.Dense(3, 3, key=KEY, use_bias=False)
    model = nn.replace(nn.Sequential([dense, dense]), lambda m: m[1].bias, knp.ones(3))
    assert model[0].bias is None and model[1].bias.tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="picks one part"):
        nn.replace(model, lambda m: m[0].in_features, 2)
    with pytest.raises(TypeError, match="Dense has no field 'kernel'"):
        dense.replace(kernel=X)
    with pytest.raises(TypeError, match="freeze takes modules"):
        nn.freeze(X)
