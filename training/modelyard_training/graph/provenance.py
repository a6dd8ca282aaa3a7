"""Where the rows on each wire come from, and what has been done to them, as far as the graph alone can tell."""

import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, islice

from modelyard_training.graph.format import Edge
from modelyard_training.graph.wiring import WiredNode

# A join reads columns from this input, and none of its rows.
_LOOKUP = "lookup"
_MAX_STRANDS = 16


@dataclass(frozen=True)
class Strand:
    """Rows of one source. Nodes are known by number, and two that must give the same rows share one.

    `sides` are the parts of splits that the rows are in. `cuts` are the filters and queries that they passed, which
    may have been written to keep two tables apart.
    """

    source: int
    sides: frozenset[tuple[int, str]] = frozenset()
    cuts: frozenset[int] = frozenset()

    def overlaps(self, other: "Strand") -> bool:
        sides = dict(self.sides)
        apart = any(sides.get(split, side) != side for split, side in other.sides)
        return self.source == other.source and not apart and (self.cuts <= other.cuts or other.cuts <= self.cuts)


@dataclass(frozen=True)
class Provenance:
    """Of a table; or, for features or a model, of the rows that it learns from. `steps` are the nodes passed."""

    strands: tuple[Strand, ...] = ()
    steps: tuple[str, ...] = ()

    def overlaps(self, other: "Provenance") -> bool:
        return any(mine.overlaps(theirs) for mine in self.strands for theirs in other.strands)


class Provenances:
    def __init__(self, nodes: Mapping[str, WiredNode]) -> None:
        """`nodes` are in running order."""
        self._by_outlet: dict[tuple[str, str], Provenance] = {}
        self._numbers: dict[Hashable, int] = {}
        self._of_nodes: dict[str, int] = {}
        for wired in nodes.values():
            self._add(wired)

    def of(self, edges: Iterable[Edge]) -> Provenance:
        found = [self._by_outlet.get((edge.source, edge.source_port), Provenance()) for edge in edges]
        if len(found) == 1:
            return found[0]
        strands = dict.fromkeys(chain.from_iterable(one.strands for one in found))
        steps = dict.fromkeys(chain.from_iterable(one.steps for one in found))
        return Provenance(tuple(islice(strands, _MAX_STRANDS)), tuple(steps))

    def _add(self, wired: WiredNode) -> None:
        id, spec = wired.node.id, wired.component.spec
        inputs = tuple((port, self._of_nodes.get(e.source), e.source_port) for port, e in wired.inputs.items())
        defaults = {param.name: param.default for param in spec.params}
        key = (spec.name, json.dumps(defaults | wired.node.params, sort_keys=True, default=str), inputs)
        number = self._of_nodes[id] = self._numbers.setdefault(key, len(self._numbers))
        for port in spec.outputs:
            given = self.of(_sources(wired, port.type))
            strands = given.strands if wired.inputs else (Strand(number),)
            if spec.role == "split":
                strands = tuple(Strand(s.source, s.sides | {(number, port.name)}, s.cuts) for s in strands)
            elif spec.name == "filter" or (spec.role == "opaque" and spec.name != "predict" and wired.inputs):
                strands = tuple(Strand(s.source, s.sides, s.cuts | {number}) for s in strands)
            self._by_outlet[id, port.name] = Provenance(strands, (*given.steps, id))


def row_inputs(wired: WiredNode) -> list[Edge]:
    """The wires that bring it rows."""
    ports = [port.name for port in wired.component.spec.inputs if port.type == "table" and port.name != _LOOKUP]
    return [wired.inputs[port] for port in ports if port in wired.inputs]


def _sources(wired: WiredNode, output: str) -> list[Edge]:
    if output == "table":
        return row_inputs(wired)
    # A report carries its model on, which has not learnt from the rows that it was judged by.
    judged = row_inputs(wired) if output == "report" else []
    return [edge for edge in wired.inputs.values() if edge not in judged]
