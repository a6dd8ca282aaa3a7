"""Writing a network in Python: each layer is a method, whose arguments are its inputs and its parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from modelyard.tables.wording import quote, suggest
from modelyard_training.graph.builder import free_layer_id
from modelyard_training.graph.format import INPUT, Architecture, Edge, Graph, LayerBlock, LayerNode, Node, Position
from modelyard_training.graph.layout import arranged
from modelyard_training.graph.registry import layers


@dataclass(frozen=True)
class Flow:
    """What a layer gives, which can be passed to others of the same network or block."""

    owner: "Layers"
    id: str


class Layers:
    """A network or, given a name, a block that `net.block(x, block=…)` repeats. It ends at `output`, or its last layer.

    It has no public method of its own, so that none can hide a layer such as `add`.
    """

    def __init__(self, name: str = "") -> None:
        self.input = Flow(self, INPUT)
        self.output: Flow | None = None
        self._name = name
        self._layers: list[LayerNode] = []
        self._blocks: list[Layers] = []

    def __getattr__(self, layer: str) -> Callable[..., Flow]:
        if layer not in layers():
            raise AttributeError(f"There is no layer called {quote(layer)}.{suggest(layer, layers())}")
        return lambda *inputs, id="", **params: self._add(layer, inputs, id, params)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *layers()]

    def _add(self, layer: str, inputs: tuple[Flow, ...], id: str, params: dict[str, Any]) -> Flow:
        if not all(isinstance(given, Flow) and given.owner is self for given in inputs):
            raise TypeError(f"{layer} takes `input` or other layers of the same Layers. Give its parameters by name.")
        taken = {node.id for node in self._layers}
        if id in taken:
            raise ValueError(f"Two layers have the id {quote(id)}.")
        for name, block in params.items():
            if isinstance(block, Layers):
                if not block._name:
                    raise ValueError('A block needs a name, as in Layers("stage").')
                self._blocks.append(block)
                params[name] = block._name
        id, sources = id or free_layer_id(layer, taken), [given.id for given in inputs]
        self._layers.append(LayerNode(id=id, layer=layer, params=to_jsonable_python(params), inputs=sources))
        return Flow(self, id)

    def _parts(self) -> dict[str, Any]:
        last = self._layers[-1].id if self._layers else INPUT
        return {"layers": _placed(self._layers), "output": self.output.id if self.output else last}


def architecture_of(net: Layers) -> Architecture:
    blocks: dict[str, Layers] = {}
    pending = list(net._blocks)
    while pending:
        block = pending.pop(0)
        if block._name not in blocks:
            blocks[block._name] = block
            pending += block._blocks
        elif blocks[block._name] is not block:
            raise ValueError(f"Two blocks are called {quote(block._name)}.")
    return Architecture(
        **net._parts(), blocks=[LayerBlock(name=name, **block._parts()) for name, block in blocks.items()]
    )


def _placed(nodes: list[LayerNode]) -> list[LayerNode]:
    """The designer draws the card of "input" at the origin."""
    cards = [Node(id=id, component="") for id in dict.fromkeys([INPUT, *(node.id for node in nodes)])]
    wires = [Edge(source=id, source_port="", target=node.id, target_port="") for node in nodes for id in node.inputs]
    places = {card.id: card.position for card in arranged(Graph(nodes=cards, edges=wires)).nodes}
    moved = {id: Position(x=place.x - places[INPUT].x, y=place.y) for id, place in places.items()}
    return [node.model_copy(update={"position": moved[node.id]}) for node in nodes]
