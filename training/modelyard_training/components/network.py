from typing import Any

from pydantic import Field

from modelyard.tables.wording import count
from modelyard_training.components._architecture import inspect_layers, layer_shapes
from modelyard_training.components._ports import Features, LearningSketch, Network
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.format import INPUT, Architecture, LayerNode, Position
from modelyard_training.graph.params import Fault, Params

MAX_PARAMETERS = 50_000_000
_CARD_PITCH = 240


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
        position = Position(x=place * _CARD_PITCH)
        layers.append(LayerNode(id=id, layer=layer, params=params, inputs=[source], position=position))
    return Architecture(layers=layers, output=layers[-1].id)


class NetworkParams(Params):
    architecture: Architecture = Field(
        default_factory=small_mlp, title="Layers", description="The layers between the features and the output."
    )


def _preview(draft: Draft, params: NetworkParams, features: LearningSketch | None) -> LearningSketch | None:
    draft.summary = count(len(params.architecture.layers), "layer")
    draft.faults += inspect_layers(params.architecture)[1]
    if features is None:
        return None
    draft.shapes = layer_shapes(params.architecture, features.width, features.outputs)
    total = sum(shape.parameters for shape in draft.shapes)
    draft.summary += f" · {count(total, 'weight')}"
    if total > MAX_PARAMETERS:
        raise Fault(
            f"The network is too large: it has {total:,} weights; the limit is {MAX_PARAMETERS:,}. Use fewer units.",
            param="architecture",
            layer=max(draft.shapes, key=lambda shape: shape.parameters).id,
        )
    return features


@component("Network", "Models", preview=_preview)
def network(step: Step, params: NetworkParams, features: Features) -> Network:
    """A neural network, built from layers. A last Dense layer, sized for the target, is added for you."""
    shapes = layer_shapes(params.architecture, features.preprocessing.width, features.outputs)
    widths = " → ".join("×".join(map(str, entry.shape)) for entry in shapes if entry.parameters or entry.id == INPUT)
    step.log(f"{widths}, with {count(sum(entry.parameters for entry in shapes), 'weight')}.")
    return Network(features, params.architecture)
