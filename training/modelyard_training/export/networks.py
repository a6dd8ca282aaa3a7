"""An architecture as calls on `Layers`."""

from collections import Counter

from modelyard.tables.wording import quote
from modelyard_training.export.source import Code, Variables, call
from modelyard_training.graph.builder import free_layer_id
from modelyard_training.graph.essence import chosen_of_layer
from modelyard_training.graph.format import INPUT, Architecture, LayerBlock
from modelyard_training.graph.ordering import in_order
from modelyard_training.graph.params import Fault
from modelyard_training.graph.registry import layers

# The variable of a layer that only the next one reads.
PASSING = "x"


def write_network(architecture: Architecture, variables: Variables) -> tuple[list[str], str]:
    """A paragraph for each block and one for the network, and the network's variable."""
    blocks = {block.name: block for block in architecture.blocks}
    order, cycle = in_order({name: _blocks_in(block) for name, block in blocks.items()})
    if cycle:
        raise Fault(f"The block {quote(cycle[0])} contains itself.")
    known: dict[str, str] = {}
    paragraphs = []
    for name in order:
        own = variables.fresh(name, f"{name} block")
        paragraphs.append(
            "\n".join([call(f"{own} = Layers", [name], {}), *_lines(blocks[name], own, known, variables)])
        )
        known[name] = own
    net = variables.fresh("net")
    return [*paragraphs, "\n".join([f"{net} = Layers()", *_lines(architecture, net, known, variables)])], net


def _blocks_in(block: LayerBlock) -> list[str]:
    return [str(layer.params.get("block")) for layer in block.layers if layer.layer == "block"]


def _lines(part: Architecture | LayerBlock, owner: str, blocks: dict[str, str], variables: Variables) -> list[str]:
    by_id = {layer.id: layer for layer in part.layers}
    order, _ = in_order({layer.id: layer.inputs for layer in part.layers})
    reads = Counter(source for layer in part.layers for source in layer.inputs)
    kinds_are_known = all(layer.layer in layers() for layer in part.layers)
    if len(order) < len(part.layers) or not kinds_are_known or not {*reads, part.output} <= {*by_id, INPUT}:
        raise Fault("The network's layers are not all wired. Open them, and mend what is marked.")

    names, lines = {INPUT: f"{owner}.input"}, []
    ends_early = part.output != (order[-1] if order else INPUT)
    for place, id in enumerate(order):
        layer, params = by_id[id], chosen_of_layer(by_id[id])
        if layer.layer == "block" and str(params.get("block")) in blocks:
            params["block"] = Code(blocks[params["block"]])
        if id != free_layer_id(layer.layer, order[:place]):
            params["id"] = id
        following = by_id[order[place + 1]].inputs if place + 1 < len(order) else []
        lasts = reads[id] > following.count(id) or (ends_early and id == part.output)
        inputs = [Code(names[source]) for source in layer.inputs]
        names[id] = variables.fresh(id, f"{id} layer") if lasts else PASSING
        assignment = f"{names[id]} = " if lasts or reads[id] else ""
        lines.append(call(f"{assignment}{owner}.{layer.layer}", inputs, params))
    return lines + ([f"{owner}.output = {names[part.output or INPUT]}"] if ends_early else [])
