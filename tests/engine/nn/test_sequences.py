"""Padding masks, recurrent state and attention."""

import jax
import numpy as np
import pytest

import keel
from keel import nn, random
from keel import numpy as knp
from keel.export import export
from tests.engine.checks import assert_same
from tests.engine.nn import references as ref

KEY = random.key(0)
RNG = np.random.default_rng(0)
X, CONTEXT = RNG.normal(size=(2, 6, 4)).astype("float32"), RNG.normal(size=(2, 5, 3)).astype("float32")
SENTENCES = [[3, 1, 4, 1, 5, 8, 2, 6, 5], [2, 7, 1, 8, 2, 8], [1, 6, 1, 8, 3]]


class Doubled(nn.Module):
    """A layer that knows nothing of masks."""

    def __call__(self, x, *, key=None, training=False):
        return 2 * x


def lstm(**options):
    return nn.LSTM(4, 2, key=KEY, **options)


ANY_SIDE = {
    "transformer": lambda: [nn.PositionalEncoding(4), nn.TransformerBlock(4, 2, key=KEY), nn.GlobalAvgPool1D()],
    "learned": lambda: [nn.PositionalEncoding(4, 12, learned=True, key=KEY), Doubled(), nn.GlobalMaxPool1D()],
    "bidirectional": lambda: [nn.Bidirectional(lstm())],
    "stacked": lambda: [nn.Bidirectional(lstm(return_sequences=True)), nn.GRU(4, 4, key=KEY)],
    "nested": lambda: [nn.Residual(nn.Remat(nn.MultiHeadAttention(4, 2, key=KEY))), nn.GlobalMaxPool1D()],
    "same convolution": lambda: [nn.LayerNorm(4), nn.Conv1D(4, 4, 3, key=KEY, padding="same"), nn.GlobalAvgPool1D()],
}
AT_THE_END = {
    "valid convolution": lambda: [nn.Conv1D(4, 4, 2, key=KEY, stride=2, dilation=2), nn.GlobalAvgPool1D()],
    "causal convolution": lambda: [nn.Conv1D(4, 4, 3, key=KEY, stride=2, padding="causal"), nn.GlobalAvgPool1D()],
    "transposed": lambda: [Doubled(), nn.ConvTranspose1D(4, 4, 5, key=KEY, stride=2, padding=1), nn.GlobalAvgPool1D()],
    "pools": lambda: [nn.MaxPool1D(3, stride=2, padding=1), nn.AvgPool1D(2, padding=1), nn.GlobalAvgPool1D()],
}


def classifier(name):
    embedding = nn.Sequential([nn.Embedding(9, 4, key=KEY, padding_id=0)])
    layers = (ANY_SIDE | AT_THE_END)[name]()
    return nn.Sequential([embedding, *layers, nn.Dense(4, 2, key=KEY), nn.BatchNorm(2)])


def padded(side):
    return np.array([s + [0] * (11 - len(s)) if side == "end" else [0] * (11 - len(s)) + s for s in SENTENCES], "int32")


@pytest.mark.parametrize(
    ("name", "side"),
    [
        *((name, "end") for name in ANY_SIDE | AT_THE_END),
        *(pytest.param(name, "start", marks=pytest.mark.slow) for name in ANY_SIDE),
    ],
)
def test_padding_changes_neither_outputs_nor_gradients(name, side):
    def together(model):
        return knp.sum(y := model(padded(side))), y

    def apart(model):
        return knp.sum(y := knp.stack([model(np.array(sentence)) for sentence in SENTENCES])), y

    model = classifier(name)
    assert_same(keel.grad(together, has_aux=True)(model), keel.grad(apart, has_aux=True)(model), 1e-4)


@pytest.mark.parametrize("name", ANY_SIDE | AT_THE_END)
def test_a_sequence_of_nothing_but_padding_gives_no_nan(name):
    value, gradient = keel.value_and_grad(lambda model: model(np.zeros((1, 7), "int32")).sum())(classifier(name))
    assert all(np.isfinite(leaf).all() for leaf in keel.tree.leaves((value, gradient)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ANY_SIDE | AT_THE_END)
def test_an_exported_model_ignores_padding_too(name):
    model, tokens = classifier(name), padded("end")
    assert_same(export(model, keel.ShapeDtypeStruct((11,), "int32"))(tokens), model(tokens), 1e-4)


def test_a_mask_may_be_given_to_a_sequential():
    model, mask = nn.Sequential([Doubled(), lstm()]), np.arange(6) < np.array([[6], [2]])
    assert_same(model(X, mask=mask), knp.stack([model(X[0]), model(X[1, :2])]))


@pytest.mark.parametrize("cls", [nn.LSTM, nn.GRU])
def test_a_sequence_can_be_read_in_two_parts(cls):
    layer = cls(4, 3, key=KEY, return_sequences=True)
    (whole, final), (first, state) = layer.run(X), layer.run(X[:, :2])
    assert_same(layer.run(X[:, 2:], state=state), (whole[:, 2:], final))
    assert_same(keel.tree.leaves(state)[0], first[:, -1])
    outputs, held = layer.run(X, mask=np.broadcast_to(np.arange(6) < 2, (2, 6)))
    assert_same((outputs, held), (knp.pad(first, [(0, 0), (0, 4), (0, 0)]), state))


def test_bidirectional_takes_and_returns_both_states():
    layer = nn.Bidirectional(lstm(), nn.GRU(4, 3, key=KEY))
    _, state = layer.run(X)
    expected = [layer.forward(X, state=state[0]), layer.backward.replace(reverse=False)(X[:, ::-1], state=state[1])]
    assert_same(layer(X, state=state), knp.concatenate(expected, -1))


@pytest.mark.slow
def test_cross_attention_with_masks_agrees_with_equinox():
    leaves, tree = keel.tree.flatten(nn.MultiHeadAttention(4, 2, key=KEY, context_features=3))
    real, explicit = np.arange(5) < np.array([[5], [3]]), np.tri(6, 5, 1, dtype=bool)

    def ours(leaves, x, context):
        return knp.sum(y := tree.unflatten(leaves)(x, context, context_mask=real, attention_mask=explicit)), y

    def theirs(leaves, x, context):
        y = jax.vmap(lambda x, c, real: ref.attention(tree.unflatten(leaves), x, c, real & explicit))(x, context, real)
        return y.sum(), y

    expected = jax.jit(jax.grad(theirs, (0, 1, 2), has_aux=True))(list(map(np.asarray, leaves)), X, CONTEXT)
    assert_same(keel.grad(ours, (0, 1, 2), has_aux=True)(leaves, X, CONTEXT), expected, 1e-4)


def test_a_query_that_sees_no_key_gathers_nothing():
    layer, allowed = nn.MultiHeadAttention(4, 2, key=KEY), np.tri(6, 6, -1, dtype=bool)
    assert_same(layer(X, attention_mask=allowed)[:, 0], np.zeros((2, 4), "float32"))


def test_attention_drops_weights_only_in_training_and_keeps_their_mean():
    layer = nn.MultiHeadAttention(4, 2, key=KEY, dropout=0.5)
    draws = keel.vmap(lambda key: layer(X[0], key=key, training=True))(random.split(KEY, 4000))
    assert_same(draws.mean(0), layer(X[0]), 0.04)
    assert draws.std(0).min() > 0.05
    block = nn.TransformerBlock(4, 2, key=KEY, dropout=0.5)
    assert_same(block(X), nn.TransformerBlock(4, 2, key=KEY)(X))
    assert not knp.allclose(block(X, key=KEY, training=True), block(X), atol=0.1)


def test_scores_beyond_float16_do_not_overflow():
    x = knp.full((3, 1, 4), 300, "float16")
    assert_same(nn.dot_product_attention(x, x, x), x, 1e-3)
