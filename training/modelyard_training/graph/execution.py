"""Running a pipeline."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, cast

from modelyard_training.graph.analysis import analyse
from modelyard_training.graph.cache import codec
from modelyard_training.graph.cache.results import Cache, Entry, signature_of
from modelyard_training.graph.cache.signature import Cause, Signature
from modelyard_training.graph.cache.store import Lost
from modelyard_training.graph.context import Context, NodeFailure
from modelyard_training.graph.datasets import dataset_uses
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.findings import DatasetInfo
from modelyard_training.graph.format import Graph
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.previews import preview_of
from modelyard_training.graph.results import RESULTS_FILE, Results, RunWarning
from modelyard_training.graph.stepping import Outlet, Watched, failing_as, needs, run_node
from modelyard_training.graph.wiring import WiredNode, wire


def execute(graph: Graph, context: Context, cache: Cache | None = None, gang: Gang | None = None) -> Results:
    """Run every node, then write `results.json`. The first node to fail is marked so and stops the run."""
    warnings = _check(graph, context)
    context.outputs.mkdir(parents=True, exist_ok=True)
    try:
        results = _Execution(graph, context, cache, gang or Gang(), warnings).run()
    finally:
        if cache:
            cache.store.trim()
            if trouble := cache.store.trouble:
                context.log(f"Some results could not be cached: {trouble.strerror}.")
    (context.outputs / RESULTS_FILE).write_text(results.model_dump_json(), encoding="utf-8")
    return results


def compute(graph: Graph, context: Context, outlet: Outlet) -> Any:
    """Run every node, and give the value of one output."""
    _check(graph, context)
    context.outputs.mkdir(parents=True, exist_ok=True)
    execution = _Execution(graph, context, None, Gang())
    execution.run(keep=[outlet])
    return execution.values[outlet]


class _Execution:
    """A value is in memory from when a node computes or first needs it, until the last node that reads it is done."""

    def __init__(
        self, graph: Graph, context: Context, cache: Cache | None, gang: Gang, foreseen: Sequence[RunWarning] = ()
    ) -> None:
        self._context, self._cache, self._gang, self._foreseen = context, cache, gang, foreseen
        self._nodes = {wired.node.id: wired for wired in wire(graph)[0]}
        self._reads, self._replays = needs(self._nodes)
        self.values: dict[Outlet, Any] = {}
        self._packed: dict[Outlet, codec.Packed] = {}
        self._entries: dict[str, Entry] = {}
        self._keys: dict[str, str] = {}
        self._lost: set[str] = set()

    def run(self, keep: Iterable[Outlet] = ()) -> Results:
        order = list(self._nodes)
        last_use = {outlet: place for place, id in enumerate(order) for outlet in self._reads[id]}
        last_use |= dict.fromkeys(keep, len(order))
        place = 0
        while place < len(order):
            with failing_as(order[place], self._context):
                lost = self._settle(self._nodes[order[place]])
            if lost:
                # Computed again, it may come out otherwise, so all that followed it is looked at again too.
                self._lost.add(lost)
                place = order.index(lost)
                continue
            for outlet in [outlet for outlet in self.values if last_use.get(outlet, -1) <= place]:
                self._free(outlet)
            place += 1
        return Results.joined([self._entries[id].results for id in order])

    def _settle(self, wired: WiredNode) -> str | None:
        """Takes the node from the cache or computes it, unless it needs a value that is lost: then gives its maker."""
        id, cache = wired.node.id, self._cache
        if cache is None:
            self._compute(wired, None, [])
            return None
        inputs = {port: self._entries[edge.source].values[edge.source_port] for port, edge in wired.inputs.items()}
        between = {other: self._keys[other] for other in self._replays[id]}
        signature = signature_of(wired, self._context, inputs, between, self._gang)
        if id not in self._lost:
            if self._keys.get(id) == signature.key:
                return None
            try:
                if entry := cache.find(signature, self._context.outputs):
                    self._repeat(wired, signature, entry)
                    return None
            except Lost:
                self._lost.add(id)
        if lost := self._load_inputs(id, cache):
            return lost
        causes = [Cause(kind="damaged")] if id in self._lost else cache.why_not(signature, wired, self._nodes)
        self._lost.discard(id)
        self._compute(wired, signature, causes)
        return None

    def _load_inputs(self, id: str, cache: Cache) -> str | None:
        for outlet in sorted(self._reads[id] - self.values.keys()):
            source, port = outlet
            digest = self._entries[source].values[port]
            try:
                loaded = codec.unpack(digest, cache.store, self._context.outputs, self._packed.values())
            except Lost:
                return source
            self.values[outlet], self._packed[outlet] = loaded
        return None

    def _repeat(self, wired: WiredNode, signature: Signature, entry: Entry) -> None:
        self._context.log(f"{wired.title}: taken from the cache.")
        for line in entry.lines:
            self._context.log(line)
        for point in entry.points:
            self._context.metric(*point)
        for port in entry.values:
            self._free((wired.node.id, port))
        self._end(wired, signature, entry, causes=None)

    def _compute(self, wired: WiredNode, signature: Signature | None, causes: list[Cause]) -> None:
        id, context, started = wired.node.id, self._context, time.monotonic()
        context.node_started(id, causes)
        watched = Watched(context)
        outputs, results = run_node(wired, self._nodes, self.values, cast(Context, watched), self._gang)
        self.values |= {(id, port): value for port, value in outputs.items()}
        entry = Entry(
            results=results,
            lines=watched.lines,
            points=watched.points,
            seconds=time.monotonic() - started,
            previews=[preview_of(port, outputs[port.name]) for port in wired.component.spec.outputs],
        )
        if self._cache and signature:
            inputs = [self._packed[outlet] for outlet in self._reads[id]]
            packed = self._cache.pack(outputs, context, wired.title, inputs)
            self._packed |= {(id, port): one for port, one in packed.items()}
            entry.values = {port: one.digest for port, one in packed.items()}
            entry.blobs = sorted({digest for one in packed.values() for digest in one.blobs})
            if watched.reached_outside and not wired.component.fingerprint:
                causes = [Cause(kind="always")]
            else:
                self._cache.keep(signature, entry, context.outputs)
        self._end(wired, signature, entry, causes)

    def _free(self, outlet: Outlet) -> None:
        self.values.pop(outlet, None)
        self._packed.pop(outlet, None)

    def _end(self, wired: WiredNode, signature: Signature | None, entry: Entry, causes: list[Cause] | None) -> None:
        id = wired.node.id
        # The canvas's warnings depend on the whole graph, so they are added here and never cached with a node.
        if unsaid := [one for one in self._foreseen if one.node == id and one not in entry.results.warnings]:
            results = entry.results.model_copy(update={"warnings": [*unsaid, *entry.results.warnings]})
            entry = entry.model_copy(update={"results": results})
            for warning in unsaid:
                self._context.log(f"{wired.title}: warning: {warning.message}")
        self._entries[id], self._keys[id] = entry, signature.key if signature else ""
        ending = Ending(
            cached=causes is None,
            causes=causes or [],
            seconds=entry.seconds,
            warnings=[warning.message for warning in entry.results.warnings],
            outputs=entry.previews,
            signature=signature,
        )
        self._context.node_ended(id, ending)


def _check(graph: Graph, context: Context) -> list[RunWarning]:
    """Components rely on their previews having passed, so the graph is analysed against the data that it will get."""
    known: dict[tuple[str, int | None], DatasetInfo] = {}
    for use in dataset_uses(graph):
        with failing_as(use.node.id, context):
            known[use.id, use.version] = context.describe_dataset(use.id, use.version)
    analysis = analyse(graph, lambda id, version: known.get((id, version)))
    if analysis.problems:
        first = analysis.problems[0]
        if first.node:
            context.node_state(first.node, "failed", first.message)
        raise NodeFailure(first.node or "", first.message)
    return [RunWarning(node=one.node, message=one.message) for one in analysis.warnings if one.node]
