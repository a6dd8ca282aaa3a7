"""Each layer of the palette against Equinox or plain JAX, with settings that are not its defaults."""

import functools
import inspect
import math
import typing

import equinox as eqx
import jax
import numpy as np
import pytest

import keel
from keel import nn
from modelyard_training.components.networks.layers.basic import Function
from modelyard_training.graph.registry import layers
from tests.engine.nn import references as ref
from tests.training.components.networks.drawing import at, drawn, planned, scrambled

FLAT, STEPS, IMAGE = (4,), (7, 4), (6, 5, 4)
THIRD = {"window": 3, "stride": 2}

# The layer's settings, the shape that it is given, its reference, and its weights as counted on paper.
CASES = {
    "dense": ({"units": 3, "each_position": True}, STEPS, ref.linear, 4 * 3 + 3),
    "activation": ({"function": "mish"}, FLAT, lambda _, x: jax.nn.mish(x), 0),
    "dropout": ({"rate": 0.5}, FLAT, lambda _, x: x, 0),
    "conv_1d": (
        {"filters": 6, "padding": "causal", "dilation": 2},
        STEPS,
        ref.conv(3, padding=[(4, 0)], dilation=2),
        3 * 4 * 6 + 6,
    ),
    "conv_2d": (
        {"filters": 6, "window": 2, "stride": 2, "groups": 2, "bias": False},
        IMAGE,
        ref.conv(2, stride=2, padding="SAME", groups=2),
        2 * 2 * 2 * 6,
    ),
    "conv_transpose_1d": ({"filters": 2, "padding": "valid"}, STEPS, ref.conv_transpose(3, stride=2), 3 * 4 * 2 + 2),
    "conv_transpose_2d": (
        {"filters": 2, "window": 4},
        IMAGE,
        ref.conv_transpose(4, stride=2, padding="SAME"),
        4 * 4 * 4 * 2 + 2,
    ),
    "resnet_block": (
        {"filters": 6, "stride": 2},
        IMAGE,
        functools.partial(ref.residual_block, stride=2),
        9 * 4 * 6 + 9 * 6 * 6 + 4 * 6 + 3 * 4 * 6,
    ),
    "max_pool_1d": (THIRD, STEPS, ref.pool(eqx.nn.MaxPool1d(3, 2)), 0),
    "max_pool_2d": ({}, IMAGE, ref.pool(eqx.nn.MaxPool2d(2, 2)), 0),
    "avg_pool_1d": (THIRD, STEPS, ref.pool(eqx.nn.AvgPool1d(3, 2)), 0),
    "avg_pool_2d": (
        {"window": 3, "stride": 1, "padding": "same"},
        IMAGE,
        ref.mean_without_padding(eqx.nn.AvgPool2d(3, 1, 1)),
        0,
    ),
    "global_avg_pool_1d": ({}, STEPS, lambda _, x: x.mean(0), 0),
    "global_avg_pool_2d": ({}, IMAGE, lambda _, x: x.mean((0, 1)), 0),
    "global_max_pool_1d": ({}, STEPS, lambda _, x: x.max(0), 0),
    "global_max_pool_2d": ({}, IMAGE, lambda _, x: x.max((0, 1)), 0),
    "batch_norm": ({}, IMAGE, ref.batch_norm, 4 * 4),
    "layer_norm": ({}, STEPS, ref.layer_norm, 2 * 4),
    "rms_norm": ({}, STEPS, ref.rms_norm, 4),
    "group_norm": ({"groups": 2}, IMAGE, ref.group_norm, 2 * 4),
    "lstm": ({"units": 3, "every_step": True}, STEPS, ref.recurrent, (4 + 3 + 1) * 4 * 3),
    "gru": ({"units": 3}, STEPS, ref.recurrent, (4 + 3 + 1) * 3 * 3 + 3),
    "bidirectional": ({"units": 2, "cell": "gru"}, STEPS, ref.bidirectional, 2 * ((4 + 2 + 1) * 3 * 2 + 2)),
    "positional_encoding": ({}, STEPS, ref.sinusoids, 0),
    "attention": ({"heads": 2, "causal": True}, STEPS, lambda layer, x: ref.attention(layer.attention, x), 4 * 20),
    "transformer_block": ({"heads": 2, "hidden": 5}, STEPS, ref.transformer, 4 * 20 + 2 * 8 + 25 + 24),
    "flatten": ({}, IMAGE, lambda _, x: x.ravel(), 0),
    "reshape": ({"shape": "-1 × 4"}, IMAGE, lambda _, x: x.reshape(30, 4), 0),
}
# These need columns or several wires, so test_graphs.py has them.
IN_GRAPHS = {"add", "multiply", "concatenate", "block", "embedding"}
QUICK = {"dense", "conv_2d", "max_pool_2d", "group_norm", "reshape"}


def around(layer, params, shape):
    return drawn(
        at("in", "reshape", "input", shape=", ".join(map(str, shape))),
        at("it", layer, "in", **params),
        at("flat", "flatten", "it"),
    )


def test_every_layer_of_keel_is_offered():
    classes = {name: value for name, value in vars(nn).items() if inspect.isclass(value)}
    in_keel = {name for name, value in classes.items() if issubclass(value, nn.Module) and value is not nn.Module}
    assert {module for layer in layers().values() for module in layer.spec.modules} == in_keel


def test_every_layer_that_takes_a_wire_has_a_reference():
    assert {name for name, layer in layers().items() if layer.spec.max_inputs} == CASES.keys() | IN_GRAPHS


@pytest.mark.parametrize("name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in CASES])
def test_a_layer_gives_its_references_values_in_the_shape_that_the_canvas_shows(name):
    params, shape, reference, weights = CASES[name]
    plan = planned(around(name, params, shape), math.prod(shape))
    layer = scrambled(keel.eval_shape(plan.whole.build, keel.random.key(0))[1])
    x = np.random.default_rng(1).normal(size=shape).astype(np.float32)
    expected = jax.jit(lambda x: reference(keel.tree.map(jax.numpy.asarray, layer), x))(x)

    def forward(layer, x):
        return layer.join([(x, None)], None, False)[0] if name == "attention" else layer(x)

    np.testing.assert_allclose(keel.jit(forward)(layer, x), expected, rtol=1e-4, atol=1e-4)
    shown = next(entry for entry in plan.shapes if entry.id == "it")
    assert (tuple(shown.shape), shown.parameters) == (expected.shape, weights)
    assert set(layers()[name].spec.modules) <= {type(getattr(layer, "attention", None)).__name__, type(layer).__name__}


def test_every_activation_on_offer_is_one_of_keels():
    for function in typing.get_args(Function):
        assert planned(around("activation", {"function": function}, FLAT), 4).cost.parameters == 4 * 2 + 2


@pytest.mark.parametrize(
    ("layer", "params", "shape", "flops"),
    [
        ("dense", {"units": 3}, FLAT, 2 * 4 * 3 + 3),
        ("dense", {"units": 3, "each_position": True, "bias": False}, STEPS, 7 * 2 * 4 * 3),
        ("conv_2d", {"filters": 8, "padding": "valid"}, IMAGE, 4 * 3 * 8 * (2 * 9 * 4 + 1)),
        ("flatten", {}, IMAGE, 0),
    ],
)
def test_operations_are_those_worked_out_on_paper(layer, params, shape, flops):
    plan = planned(around(layer, params, shape), math.prod(shape))
    assert next(entry.flops for entry in plan.shapes if entry.id == "it") == flops
    assert plan.cost.flops == sum(entry.flops for entry in plan.shapes)


def test_a_dense_layer_keeps_its_input_for_training_and_a_recomputed_block_keeps_less():
    plain = planned(drawn(at("a", "dense", "input", units=50), at("b", "dense", "a", units=7)), 10)
    assert plain.cost.kept_bytes == 4 * (10 + 50 + 7)

    def kept(recompute):
        body = [at("a", "dense", "input", units=50), at("b", "dense", "a", units=10)]
        use = at("use", "block", "input", block="body", repeat=5, recompute=recompute)
        return planned(drawn(use, body=body), 10).cost.kept_bytes

    assert kept(False) == 4 * (5 * 60 + 10)
    assert kept(True) == 4 * (5 * 10 + 60 + 10)
