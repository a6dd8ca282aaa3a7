"""Ready architectures. A column that is left out means every one, or the only one, that suits."""

from collections.abc import Sequence
from typing import Any

from modelyard_training.graph.format import INPUT, Architecture, LayerBlock, LayerNode, Position

_COLUMN_PITCH = 240


class _Drawing:
    def __init__(self) -> None:
        self.layers: list[LayerNode] = []

    def add(self, id: str, layer: str, *inputs: str, **params: Any) -> str:
        self.layers.append(LayerNode(id=id, layer=layer, params=params, inputs=list(inputs)))
        return id

    def architecture(self, *blocks: LayerBlock) -> Architecture:
        return Architecture(layers=self.layers, output=self.layers[-1].id, blocks=list(blocks))

    def block(self, name: str) -> LayerBlock:
        return LayerBlock(name=name, layers=self.layers, output=self.layers[-1].id)


def small_mlp() -> Architecture:
    """Two hidden layers with light dropout between them, in a row, leaving the first place for the input's card."""
    chain: list[tuple[str, str, dict[str, Any]]] = [
        ("dense_1", "dense", {"units": 128}),
        ("activation_1", "activation", {"function": "relu"}),
        ("dropout_1", "dropout", {"rate": 0.1}),
        ("dense_2", "dense", {"units": 64}),
        ("activation_2", "activation", {"function": "relu"}),
    ]
    layers: list[LayerNode] = []
    for place, (id, layer, params) in enumerate(chain, 1):
        source = layers[-1].id if layers else INPUT
        position = Position(x=place * _COLUMN_PITCH)
        layers.append(LayerNode(id=id, layer=layer, params=params, inputs=[source], position=position))
    return Architecture(layers=layers, output=layers[-1].id)


def cnn(column: str | None = None) -> Architecture:
    """Two stages that each halve the image, the second with a skip connection. It takes images of any size."""
    unit = _Drawing()
    x = unit.add("conv", "conv_2d", INPUT, filters=32, bias=False)
    unit.add("relu", "activation", unit.add("norm", "batch_norm", x))

    net = _Drawing()
    x = net.add("image", "image_input", column=column)
    x = net.add("stem", "block", x, block="conv_unit")
    pooled = net.add("pool_1", "max_pool_2d", x, padding="same")
    x = net.add("body", "block", pooled, block="conv_unit", repeat=2)
    x = net.add("skip", "add", pooled, x)
    x = net.add("pool_2", "max_pool_2d", x, padding="same")
    net.add("dropout", "dropout", net.add("flatten", "flatten", x), rate=0.25)
    return net.architecture(unit.block("conv_unit"))


def text(column: str | None = None) -> Architecture:
    """Filters over three neighbouring tokens, of which each reports its best match (Kim, 2014)."""
    net = _Drawing()
    x = net.add("tokens", "tokens_input", column=column)
    x = net.add("embedding", "embedding", x, features=32)
    x = net.add("relu", "activation", net.add("conv", "conv_1d", x, filters=64, window=3))
    net.add("dropout", "dropout", net.add("pool", "global_max_pool_1d", x), rate=0.3)
    return net.architecture()


def wide_and_deep(categories: Sequence[str] = (), numbers: Sequence[str] | None = ()) -> Architecture:
    """All features go straight to the output, beside a network over embeddings and numbers (Cheng et al., 2016).

    `numbers` is None for a table that has none.
    """
    net = _Drawing()
    x = net.add("categories", "categories_input", columns=list(categories))
    x = net.add("flatten", "flatten", net.add("embedding", "embedding", x, features=8))
    if numbers is not None:
        x = net.add("features", "concatenate", x, net.add("numbers", "numbers_input", columns=list(numbers)))
    x = net.add("relu_1", "activation", net.add("dense_1", "dense", x, units=128))
    x = net.add("dense_2", "dense", net.add("dropout", "dropout", x, rate=0.1), units=64)
    net.add("wide_and_deep", "concatenate", INPUT, net.add("relu_2", "activation", x))
    return net.architecture()
