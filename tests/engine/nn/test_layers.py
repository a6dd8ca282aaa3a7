"""Every layer against an independent reference, under each transformation, in 16 bits and exported."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import numpy as np
import pytest

import keel
from keel import nn, random
from keel import numpy as knp
from keel.export import deserialize, export
from tests.engine.checks import assert_same
from tests.engine.nn import references as ref

KEY = random.key(0)
STEPS, IMAGE = (7, 4), (6, 5, 4)
slow = pytest.mark.slow


class Case(NamedTuple):
    layer: Callable
    reference: Callable
    shape: tuple[int, ...]
    training: bool = False


def drawn(cls, *args, **options):
    return lambda: cls(*args, key=KEY, **options)


def conv(cls, reference, shape, size, **options):
    theirs = {name: value.upper() if isinstance(value, str) else value for name, value in options.items()}
    theirs.pop("use_bias", None)
    return Case(drawn(cls, 4, 6, size, **options), reference(size, **theirs), shape)


CASES = {
    "Dense": Case(drawn(nn.Dense, 4, 3), ref.linear, (4,)),
    "Conv1D": Case(
        drawn(nn.Conv1D, 4, 6, 3, padding="causal", dilation=2), ref.conv(3, padding=[(4, 0)], dilation=2), STEPS
    ),
    "Conv2D": conv(nn.Conv2D, ref.conv, IMAGE, (3, 2), stride=2, padding="same", groups=2),
    "ConvTranspose1D": conv(nn.ConvTranspose1D, ref.conv_transpose, STEPS, 3, stride=2, padding=1, output_padding=1),
    "ConvTranspose2D": conv(nn.ConvTranspose2D, ref.conv_transpose, IMAGE, (3, 2), stride=2, groups=2),
    "MaxPool1D": Case(lambda: nn.MaxPool1D(3, stride=2, padding=1), ref.pool(eqx.nn.MaxPool1d(3, 2, 1)), STEPS),
    "MaxPool2D": Case(nn.MaxPool2D, ref.pool(eqx.nn.MaxPool2d(2, 2)), IMAGE),
    "AvgPool1D": Case(lambda: nn.AvgPool1D(3, stride=1), ref.pool(eqx.nn.AvgPool1d(3, 1)), STEPS),
    "AvgPool2D": Case(
        lambda: nn.AvgPool2D(3, stride=1, padding="same"), ref.mean_without_padding(eqx.nn.AvgPool2d(3, 1, 1)), IMAGE
    ),
    "GlobalAvgPool1D": Case(nn.GlobalAvgPool1D, lambda _, x: x.mean(0), STEPS),
    "GlobalAvgPool2D": Case(nn.GlobalAvgPool2D, lambda _, x: x.mean((0, 1)), IMAGE),
    "GlobalMaxPool1D": Case(nn.GlobalMaxPool1D, lambda _, x: x.max(0), STEPS),
    "GlobalMaxPool2D": Case(nn.GlobalMaxPool2D, lambda _, x: x.max((0, 1)), IMAGE),
    "Flatten": Case(nn.Flatten, lambda _, x: x.ravel(), IMAGE),
    "BatchNorm": Case(lambda: nn.BatchNorm(4), functools.partial(ref.batch_norm, training=True), IMAGE, training=True),
    "LayerNorm": Case(lambda: nn.LayerNorm(4), ref.layer_norm, STEPS),
    "RMSNorm": Case(lambda: nn.RMSNorm(4), ref.rms_norm, STEPS),
    "GroupNorm": Case(lambda: nn.GroupNorm(2, 4), ref.group_norm, IMAGE),
    "Embedding": Case(drawn(nn.Embedding, 5, 3), ref.embedding, (7,)),
    "PositionalEncoding": Case(lambda: nn.PositionalEncoding(5), ref.sinusoids, (7, 5)),
    "LSTM": Case(drawn(nn.LSTM, 4, 3, return_sequences=True), ref.recurrent, STEPS),
    "GRU": Case(drawn(nn.GRU, 4, 3), ref.recurrent, STEPS),
    "MultiHeadAttention": Case(drawn(nn.MultiHeadAttention, 4, 2, head_features=3, causal=True), ref.attention, STEPS),
    "Residual": Case(
        lambda: nn.Residual(nn.Dense(4, 3, key=KEY), nn.Dense(4, 3, key=KEY)),
        lambda layer, x: ref.linear(layer.body, x) + ref.linear(layer.shortcut, x),
        (4,),
    ),
    "Conv1D strided": conv(nn.Conv1D, ref.conv, STEPS, 2, stride=3, groups=2, use_bias=False),
    "Conv2D dilated": conv(nn.Conv2D, ref.conv, IMAGE, 2, dilation=(2, 1), padding=((0, 1), (2, 1))),
    "ConvTranspose1D dilated": conv(nn.ConvTranspose1D, ref.conv_transpose, STEPS, 2, stride=3, dilation=2),
    "ConvTranspose2D same": conv(nn.ConvTranspose2D, ref.conv_transpose, IMAGE, 4, stride=2, padding="same"),
    "BatchNorm in inference": Case(lambda: nn.BatchNorm(4), ref.batch_norm, (4,)),
    "GroupNorm of sequences": Case(lambda: nn.GroupNorm(2, 4, spatial_axes=1), ref.group_norm, STEPS),
    "PositionalEncoding learned": Case(
        drawn(nn.PositionalEncoding, 4, 9, learned=True), lambda layer, x: x + layer.weight[:7], STEPS
    ),
    "LSTM without bias": Case(drawn(nn.LSTM, 4, 3, use_bias=False), ref.recurrent, STEPS),
    "Bidirectional": Case(lambda: nn.Bidirectional(nn.LSTM(4, 3, key=KEY)), ref.bidirectional, STEPS),
    "Bidirectional sequences": Case(
        lambda: nn.Bidirectional(nn.GRU(4, 3, key=KEY, return_sequences=True)), ref.bidirectional, STEPS
    ),
    "TransformerBlock": Case(drawn(nn.TransformerBlock, 4, 2), ref.transformer, STEPS),
    "TransformerBlock post-norm": Case(drawn(nn.TransformerBlock, 4, 2, 5, pre_norm=False), ref.transformer, STEPS),
    "ResidualBlock": Case(drawn(nn.ResidualBlock, 4, 4), functools.partial(ref.residual_block, stride=1), IMAGE),
    "ResidualBlock strided": Case(
        drawn(nn.ResidualBlock, 4, 6, stride=2),
        functools.partial(ref.residual_block, stride=2, training=True),
        IMAGE,
        training=True,
    ),
    "Remat": Case(lambda: nn.Remat(nn.GRU(4, 3, key=KEY)), lambda layer, x: ref.recurrent(layer.layer, x), STEPS),
}
# One of each family is in the quick suite, and the others are in the slow one.
QUICK = {"Dense", "Conv2D", "ConvTranspose1D", "MaxPool2D", "BatchNorm", "Embedding", "LSTM", "MultiHeadAttention"}
every_layer = pytest.mark.parametrize("name", [n if n in QUICK else pytest.param(n, marks=slow) for n in CASES])


def sample(name, seed=0, batch=(3,)):
    """The layer with random values in every leaf, since biases start at zero, and a batch for it."""
    rng = np.random.default_rng(seed)

    def draw(path, leaf):
        low = 0.5 if "variance" in keel.tree_util.keystr(path) else -1
        return knp.asarray(rng.uniform(low, 1, leaf.shape), "float32")

    shape = (*batch, *CASES[name].shape)
    x = rng.integers(0, 5, shape, "int32") if name == "Embedding" else rng.normal(size=shape).astype("float32")
    return keel.tree.map_with_path(draw, CASES[name].layer()), x


def value_and_gradients(library, function, leaves, x):
    """The output, and the gradients of a weighted sum of it by the weights and, unless it holds ids, by `x`."""
    floats = x.dtype.kind == "f"
    y, pull = library.vjp(lambda leaves, given: function(leaves, given if floats else x), leaves, x if floats else None)
    return y, pull(np.cos(np.arange(y.size, dtype="float32")).reshape(y.shape))


def test_every_layer_has_a_case():
    classes = {name for name in nn.__all__ if isinstance(getattr(nn, name), type)}
    layers = {name for name in classes if issubclass(getattr(nn, name), nn.Module)}
    # test_training.py compares these with JAX.
    assert layers - set(CASES) == {"Activation", "Dropout", "Module", "Sequential"}


@every_layer
def test_outputs_and_gradients_agree_with_the_reference(name):
    case, (layer, x) = CASES[name], sample(name)
    leaves, tree = keel.tree.flatten(layer)

    def ours(leaves, x):
        return tree.unflatten(leaves)(x, training=case.training)

    def theirs(leaves, x):
        return jax.vmap(functools.partial(case.reference, tree.unflatten(leaves)), axis_name="batch")(x)

    expected = jax.jit(functools.partial(value_and_gradients, jax, theirs))(list(map(np.asarray, leaves)), x)
    assert_same(value_and_gradients(keel, ours, leaves, x), expected, 2e-4)


@slow
@every_layer
def test_compiled_outputs_and_gradients_are_the_eager_ones(name):
    layer, x = sample(name)
    step = functools.partial(value_and_gradients, keel, lambda layer, x: layer(x, training=CASES[name].training))
    assert_same(keel.jit(step)(layer, x), step(layer, x), 2e-4)


@every_layer
def test_one_example_a_batch_and_a_map_over_inputs_or_models_agree(name):
    (layer, x), (other, _) = sample(name, batch=(2, 3)), sample(name, seed=1)
    y = layer(x)
    assert_same(layer(x[1, 2]), y[1, 2], 1e-4)
    assert_same(keel.vmap(keel.vmap(layer))(x), y, 1e-4)
    stacked = keel.tree.map(lambda *leaves: knp.stack(leaves), layer, other)
    assert_same(keel.vmap(lambda layer: layer(x), axis_size=2)(stacked), knp.stack([y, other(x)]), 1e-4)
    assert layer(x[:0]).shape == (0, *y.shape[1:])


@slow
@every_layer
def test_an_exported_layer_gives_the_same_outputs(name):
    layer, x = sample(name)
    loaded = deserialize(*export(layer, keel.ShapeDtypeStruct(x.shape[1:], x.dtype)).serialize())
    assert_same(loaded(x), layer(x), 1e-4)


@every_layer
def test_16_bit_inputs_and_weights_give_16_bit_outputs(name):
    (layer, x), training = sample(name), CASES[name].training
    for dtype in (knp.bfloat16, knp.float16):
        half, given = nn.cast(layer, dtype), x if name == "Embedding" else knp.asarray(x, dtype)
        y, updated = nn.apply(half, given, training=training)
        assert y.dtype == dtype
        assert [leaf.dtype for leaf in keel.tree.leaves(updated)] == [leaf.dtype for leaf in keel.tree.leaves(half)]
    assert_same(y.astype("float32"), layer(x, training=training), 0.03)


@pytest.mark.parametrize(
    "layer",
    [nn.BatchNorm(4), nn.LayerNorm(4), nn.RMSNorm(4), nn.GroupNorm(2, 4)],
    ids=["batch", "layer", "rms", "group"],
)
def test_statistics_do_not_overflow_in_float16(layer):
    x = (np.random.default_rng(0).normal(size=(3, *IMAGE)) * 5000).astype("float16")
    y = nn.cast(layer, "float16")(x, training=True)
    assert_same(y.astype("float32"), layer(x.astype("float32"), training=True), 2e-3)


def test_batch_norm_takes_statistics_over_a_named_axis_and_leaves_out_masked_rows():
    x, real = sample("Dense", batch=(6,))[1], np.arange(6) < 4
    expected, updated = nn.apply(nn.BatchNorm(4), x[:4], training=True)
    y, masked = nn.apply(nn.BatchNorm(4), x, training=True, mask=real)
    assert_same((y[:4], masked), (expected, updated))
    named = functools.partial(nn.apply, nn.BatchNorm(4, axis_name="rows"), training=True)
    assert_same(keel.vmap(named, axis_name="rows", out_axes=(0, None))(x[:4]), (expected, updated))
    assert_same(nn.apply(updated, x, training=True, mask=np.zeros(6, bool))[1], updated)


def test_activation_takes_every_element_wise_function():
    x, names = np.linspace(0.1, 3, 5, dtype="float32"), ["elu", "hard_swish", "leaky_relu", "mish", "selu", "softplus"]
    expected = jax.jit(lambda x: [getattr(jax.nn, name)(-x) for name in names])(x)
    assert_same([nn.Activation(name)(-x) for name in names], expected)


def test_initialisers_are_used():
    ones, twos = nn.initializers.ones, nn.initializers.constant(2)
    for cls, sizes in [(nn.Dense, (2, 3)), (nn.Conv2D, (2, 3, 1)), (nn.ConvTranspose1D, (2, 3, 1)), (nn.LSTM, (2, 3))]:
        layer = cls(*sizes, key=KEY, weight_init=ones, bias_init=twos)
        assert knp.all(layer.weight == 1) and knp.all(layer.bias == 2)
    assert nn.LSTM(1, 2, key=KEY).bias.tolist() == [0, 0, 1, 1, 0, 0, 0, 0]


def test_an_id_out_of_range_is_an_error_or_nan():
    layer = nn.Embedding(5, 2, key=KEY)
    for wrong in (5, -1):
        with pytest.raises(IndexError, match=f"ids from 0 to 4, but got {wrong}"):
            layer(np.array([0, wrong]))
    assert np.isnan(keel.jit(layer)(np.array([0, 5, -1, 4]))).all(1).tolist() == [False, True, True, False]


def test_ids_may_be_narrower_than_the_vocabulary():
    model = nn.Sequential([nn.Embedding(1000, 2, key=KEY, padding_id=999)])
    assert_same(model(np.uint8([1, 231])), model[0].weight[np.array([1, 231])])


ONES = np.ones((2, 5, 3), "float32")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: nn.Dense(4, 2, key=KEY)(ONES), r"Dense needs 4 features .* \(2, 5, 3\).* Flatten"),
        (lambda: nn.Dense(4, 0, key=KEY), "Dense needs out_features of at least 1"),
        (lambda: nn.Dense(4, 2.5, key=KEY), "Dense needs a whole number as out_features"),
        (lambda: nn.Dense(4, 2, key=KEY, weight_init="he"), "Dense needs an initialiser"),
        (lambda: nn.Dense(4, 2, key=KEY, weight_init=nn.initializers.normal), "Dense needs an initialiser"),
        (lambda: nn.Conv2D(1, 2, 3, key=KEY)(ONES), r"Conv2D .* \(\.\.\., height, width, 1\).* x\[\.\.\., None\]"),
        (lambda: nn.Conv2D(3, 2, 3, key=KEY)(ONES), r'Conv2D has a window of \(3, 3\).* padding="same"'),
        (lambda: nn.Conv2D(3, 2, 3, key=KEY, padding="causal"), "Conv2D takes as padding 'valid', 'same', an"),
        (lambda: nn.Conv2D(3, 2, (3,), key=KEY), "Conv2D needs one number, or 2 in a tuple, as kernel_size"),
        (lambda: nn.Conv1D(3, 2, 3, key=KEY, groups=2), "Conv1D cannot divide 3 input and 2 output"),
        (lambda: nn.ConvTranspose1D(3, 2, 3, key=KEY, output_padding=1), "below the stride"),
        (lambda: nn.MaxPool1D(2, padding=2), "MaxPool1D needs less padding"),
        (lambda: nn.GlobalAvgPool1D()(ONES, mask=np.ones(5, bool)), r"GlobalAvgPool1D needs a mask of shape \(2, 5\)"),
        (lambda: nn.Flatten()(ONES[0]), r"Flatten joins the last 3 axes, but got shape \(5, 3\)"),
        (lambda: nn.BatchNorm(3)(ONES[0, 0], training=True), "BatchNorm needs a batch in training"),
        (lambda: nn.LayerNorm(4)(ONES), "LayerNorm .* build the layer for 3"),
        (lambda: nn.GroupNorm(2, 3), "GroupNorm cannot divide 3 features"),
        (lambda: nn.Embedding(5, 2, key=KEY)(ONES), "Embedding needs integer ids"),
        (lambda: nn.Embedding(5, 2, key=KEY, padding_id=5), "padding_id from 0 to 4"),
        (lambda: nn.PositionalEncoding(3, learned=True), "needs max_length and key"),
        (lambda: nn.PositionalEncoding(3, 4)(ONES), "has 4 positions, but got 5 steps"),
        (lambda: nn.LSTM(3, 2, key=KEY)(ONES, state=np.ones((2, 2))), r"LSTM needs as its state a pair"),
        (lambda: nn.Bidirectional(nn.Dropout(0)), "takes an LSTM or a GRU, but got a Dropout"),
        (lambda: nn.MultiHeadAttention(3, 2, key=KEY), "cannot divide 3 features among 2 heads"),
        (lambda: nn.MultiHeadAttention(3, 1, key=KEY)(ONES, attention_mask=np.ones((2, 5, 5), bool)), "broadcasts to"),
        (lambda: nn.MultiHeadAttention(3, 1, key=KEY)(ONES, attention_mask=np.ones((5, 5))), "needs booleans"),
        (lambda: nn.Residual(nn.Dense(3, 1, key=KEY))(ONES), r"Residual cannot add .* Give it a shortcut"),
        (lambda: nn.Residual(nn.relu), "Residual takes modules"),
        (lambda: nn.Activation("glu"), "no activation 'glu'"),
    ],
)
def test_a_mistake_names_the_layer_and_the_remedy(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()
