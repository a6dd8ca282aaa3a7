"""From a graph of layers to a keel module. Analysis and training follow the same plan."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from keel import nn, random
from keel.random import Key
from modelyard.tables.wording import quote, suggest
from modelyard_training.components.networks._feed import Feed, Reading
from modelyard_training.components.networks._modules import wired
from modelyard_training.components.networks._signal import Mismatch, Signal, need_flat
from modelyard_training.components.networks._tracing import Cost, module_of, trace
from modelyard_training.components.networks._wiring import Link, Wiring, fault_at, wiring_of
from modelyard_training.components.networks.layers.basic import DenseParams
from modelyard_training.components.networks.layers.blocks import BlockParams
from modelyard_training.graph import registry
from modelyard_training.graph.findings import LayerShape, Remedy
from modelyard_training.graph.format import INPUT, OUTPUT, Architecture
from modelyard_training.graph.params import Fault

# With every repetition of every block written out.
MAX_UNROLLED = 2000
_FLOAT_BYTES = 4


@dataclass(frozen=True)
class Part:
    """A layer, a block or a whole network that is known to take its input. `build` draws its weights."""

    output: Signal
    cost: Cost
    build: Callable[[Key], nn.Module]


@dataclass
class Plan:
    """`whole` is None unless the output is reached. `cost` is that of the layers that are."""

    whole: Part | None = None
    cost: Cost = field(default_factory=Cost)
    shapes: list[LayerShape] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    remedies: list[Remedy] = field(default_factory=list)


def plan(architecture: Architecture, feed: Feed, outputs: int) -> Plan:
    """Follows the layers as far as they are sound, and gives what they read its place in `feed`."""
    planner = _Planner(architecture, feed)
    try:
        planner.network(outputs)
    except Fault as fault:
        planner.plan.faults.append(fault)
    return planner.plan


class _Planner:
    def __init__(self, architecture: Architecture, feed: Feed) -> None:
        self.plan, self._feed = Plan(), feed
        self._wiring = wiring_of(architecture)
        self._blocks = {block.name: wiring_of(block) for block in architecture.blocks}
        self._repeated_names = len(self._blocks) < len(architecture.blocks)
        self._open: list[str] = []
        self._unrolled = 0
        # Within a block's later repetitions, which are not on show. A fault there is reported on the block.
        self._again = False

    def network(self, outputs: int) -> None:
        wiring, feed = self._wiring, self._feed
        if self._repeated_names:
            raise Fault("Two blocks have the same name. Rename one of them.", param="architecture")
        links = list(wiring.links)
        if wiring.output is not None:
            links.append(
                Link(OUTPUT, "The output", "dense", DenseParams(units=outputs, each_position=False), (wiring.output,))
            )
        everything = Signal((sum(feed.widths.values()),))
        if any(INPUT in link.sources for link in links):
            feed.take(list(feed.widths))
        self.plan.whole = self._graph(Wiring(links, OUTPUT, wiring.faults), everything, "")

    def _graph(self, wiring: Wiring, given: Signal, path: str) -> Part | None:
        for fault in wiring.faults:
            self._fault(path + (fault.layer or ""), fault.message)
        parts: dict[str, Part] = {}
        links: list[Link] = []
        signals, cost = {INPUT: given}, Cost()
        self._show(path + INPUT, given, Cost())
        for link in wiring.links:
            if not all(source in signals for source in link.sources):
                continue
            if part := self._layer(link, tuple(signals[source] for source in link.sources), path):
                parts[link.id], signals[link.id], cost = part, part.output, cost + part.cost
                links.append(link)
                self._show(path + link.id, part.output, part.cost)
        if not path:
            self.plan.cost = cost
        if wiring.faults or wiring.output not in signals:
            return None
        if path:
            self._show(path + OUTPUT, signals[wiring.output], Cost())
        return Part(signals[wiring.output], cost, partial(self._assemble, links, parts, None if path else given))

    def _assemble(self, links: list[Link], parts: dict[str, Part], everything: Signal | None, key: Key) -> nn.Module:
        """A layer's weights are drawn by its place in the order, as they have been in every release."""
        modules = [parts[link.id].build(random.fold_in(key, place)) for place, link in enumerate(links)]
        # Where the program's vector holds more than "input" does, that is a slice of it like any input layer.
        feed = self._feed
        sliced = everything and feed.width > everything.size and any(INPUT in link.sources for link in links)
        first = [feed.numbers(list(feed.widths)).module] if sliced else []
        places = {id: place for place, id in enumerate([INPUT, *parts], len(first))}
        sources = [tuple(places[source] for source in link.sources) or (0,) for link in links]
        return wired([*first, *modules], [(0,)] * len(first) + sources)

    def _layer(self, link: Link, given: tuple[Signal, ...], path: str) -> Part | None:
        id = path + link.id
        self._count(id)
        try:
            if isinstance(link.params, BlockParams):
                return self._repeated(link, link.params, given[0], id)
            if not given:
                return self._input(link, id)
            if link.id == OUTPUT:
                need_flat(given[0])
            return Part(*trace(link.layer, link.params, given), partial(module_of, link.layer, link.params, given))
        except Mismatch as mismatch:
            gets = " and ".join(f"{signal} from {quote(s)}" for signal, s in zip(given, link.sources, strict=True))
            self._fault(id, f"{link.name} needs {mismatch.needs} but gets {gets}. {mismatch.remedy}")
            if mismatch.insert and not self._again:
                self.plan.remedies.append(Remedy(layer=id, source=link.sources[mismatch.place], insert=mismatch.insert))
        except (ValueError, TypeError) as error:
            self._fault(id, f"{link.name} cannot take {' and '.join(map(str, given))}. {error}")
        return None

    def _input(self, link: Link, id: str) -> Part | None:
        try:
            reading: Reading = registry.layers()[link.layer].build(link.params, self._feed)
        except Fault as fault:
            self._fault(id, f"{link.name} {fault.message}")
            return None
        return Part(reading.signal, Cost(), lambda key: reading.module)

    def _repeated(self, link: Link, params: BlockParams, given: Signal, id: str) -> Part | None:
        name = params.block
        if name not in self._blocks:
            self._fault(id, f"There is no block called {quote(name)}.{suggest(name, self._blocks)}")
            return None
        if name in self._open:
            self._fault(id, f"The block {quote(name)} is used inside itself. Delete {link.name}.")
            return None
        parts: list[Part] = []
        for number in range(1, params.repeat + 1):
            self._open.append(name)
            before, self._again = self._again, self._again or number > 1
            part = self._graph(self._blocks[name], given, f"{id}/")
            self._again = before
            self._open.pop()
            if part is None:
                if number > 1:
                    self._fault(
                        id,
                        f"{link.name} cannot run {params.repeat} times: repetition {number} gets {given}, "
                        f"which does not suit its layers. Repeat it at most {number - 1} time{'s' * (number > 2)}.",
                    )
                return None
            parts.append(_wrapped(part, params, given))
            given = parts[-1].output
        cost = sum((part.cost for part in parts), Cost())
        build = registry.layers()[link.layer].build
        return Part(
            given, cost, lambda key: build(params, [p.build(random.fold_in(key, n)) for n, p in enumerate(parts)])
        )

    def _count(self, id: str) -> None:
        self._unrolled += 1
        if self._unrolled > MAX_UNROLLED:
            message = f"The network is too deep: its blocks repeat to more than {MAX_UNROLLED:,} layers. Repeat less."
            raise fault_at(id.partition("/")[0], message)

    def _show(self, id: str, output: Signal, cost: Cost) -> None:
        if not self._again:
            shape = LayerShape(id=id, shape=list(output.shape), parameters=cost.parameters, flops=cost.flops)
            self.plan.shapes.append(shape)

    def _fault(self, id: str, message: str) -> None:
        if not self._again:
            self.plan.faults.append(fault_at(id, message))


def _wrapped(part: Part, params: BlockParams, given: Signal) -> Part:
    """One repetition, with the cost of its skip connection and the saving of recomputing it."""
    cost = part.cost
    if params.skip:
        if given.vocabulary or part.output.shape != given.shape:
            raise Mismatch(
                f"an input shaped like its output ({part.output})",
                'Make its layers keep the shape, or turn off "Skip connection".',
            )
        cost += Cost(flops=given.size)
    if params.recompute:
        cost = replace(cost, kept_bytes=given.size * _FLOAT_BYTES + cost.kept_bytes // params.repeat)
    return replace(part, cost=cost)
