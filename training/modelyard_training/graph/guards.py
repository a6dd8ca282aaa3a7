"""Guard rails that need only the graph: mistakes that would run, and give scores or a model that mislead.

Those that need the rows are in `components.guards`.
"""

from collections.abc import Mapping
from typing import Any

from modelyard.tables.wording import listed, quote, quote_all
from modelyard_training.graph.findings import Problem
from modelyard_training.graph.format import Edge
from modelyard_training.graph.provenance import Provenances, row_inputs
from modelyard_training.graph.rows import TableSketch
from modelyard_training.graph.wiring import WiredNode

_SCORERS = ("evaluate", "importance")
# With these methods the user gives the values, and the step learns nothing from the rows.
_GIVEN = {"fill": "constant", "clip": "limits", "bin": "edges"}


def check(
    nodes: Mapping[str, WiredNode], sketches: Mapping[str, Mapping[str, Any]]
) -> tuple[list[Problem], list[Problem]]:
    """Problems, which stop a run, and warnings. `nodes` are in running order, and `sketches` are by node and port."""
    guards = _Guards(nodes, sketches)
    for wired in nodes.values():
        guards.visit(wired)
    return list(guards.problems.values()), list(guards.warnings.values())


def changed_target(name: str, step: str) -> str:
    return (
        f"{step} changes the target {quote(name)}, so the model would predict something else. "
        f"Leave {quote(name)} out of that step, or change it with a Formula before the split."
    )


def _learns(wired: WiredNode) -> bool:
    spec = wired.component.spec
    is_given = spec.name in _GIVEN and wired.node.params.get("method") == _GIVEN[spec.name]
    return (spec.role == "fitted" and not is_given) or _balances(wired)


def _balances(wired: WiredNode) -> bool:
    return wired.component.spec.name == "balance"


def _summarises(wired: WiredNode, name: str) -> bool:
    measures = wired.node.params.get("measures") if wired.component.spec.name == "aggregate" else None
    return isinstance(measures, list) and any(
        isinstance(one, dict) and one.get("column") == name and one.get("function", "count") != "count"
        for one in measures
    )


def _titles(nodes: list[WiredNode]) -> str:
    titles = list(dict.fromkeys(wired.title for wired in nodes))
    return listed(titles[:4], len(titles))


class _Guards:
    """Findings are kept by node and kind, so that a mistake which reaches several nodes is told once."""

    def __init__(self, nodes: Mapping[str, WiredNode], sketches: Mapping[str, Mapping[str, Any]]) -> None:
        self._nodes, self._sketches, self._provenances = nodes, sketches, Provenances(nodes)
        self.problems: dict[tuple[str, str], Problem] = {}
        self.warnings: dict[tuple[str, str], Problem] = {}

    def visit(self, wired: WiredNode) -> None:
        spec = wired.component.spec
        self._dropped_columns(wired)
        if spec.role == "split":
            self._before_split(wired)
        elif spec.name == "cross_validate":
            self._before_folds(wired)
        elif spec.name in _SCORERS:
            self._scored_rows(wired)
        elif spec.name == "target_encode":
            self._copies_across_folds(wired)
        elif row_inputs(wired) and any(port.type in ("features", "model") for port in spec.outputs):
            self._unservable_steps(wired)
            self._changed_target(wired)
            self._joined_labels(wired)

    def _before(self, wired: WiredNode) -> list[WiredNode]:
        return [self._nodes[id] for id in self._provenances.of(row_inputs(wired)).steps]

    def _sketch(self, edge: Edge) -> Any:
        return self._sketches.get(edge.source, {}).get(edge.source_port)

    def _refuse(self, kind: str, wired: WiredNode, message: str, **place: Any) -> None:
        self.problems.setdefault((wired.node.id, kind), Problem(message=message, node=wired.node.id, **place))

    def _warn(self, kind: str, wired: WiredNode, message: str, **place: Any) -> None:
        self.warnings.setdefault((wired.node.id, kind), Problem(message=message, node=wired.node.id, **place))

    def _before_split(self, split: WiredNode) -> None:
        for step in filter(_learns, self._before(split)):
            harm = (
                "the test rows would be balanced too, and could be copies of training rows"
                if _balances(step)
                else "it would learn from the test rows, and the scores would be too good"
            )
            message = f"{step.title} comes before {split.title}, so {harm}. Move it to that step's train output."
            self._refuse("order", step, message)

    def _before_folds(self, wired: WiredNode) -> None:
        if early := list(filter(_learns, self._before(wired))):
            message = (
                f"These rows have been through {_titles(early)}, which would see the test rows of every fold. Connect "
                f"the table that goes into {early[0].title}: each fold then repeats the steps from there on."
            )
            self._refuse("order", wired, message, port="table")

    def _scored_rows(self, wired: WiredNode) -> None:
        before = self._before(wired)
        model = wired.inputs.get("model")
        # Clusters and anomalies have no label to memorise, and are rightly described on the rows that gave them.
        supervised = [model] if model and getattr(self._sketch(model), "target", None) else []
        if self._provenances.of(supervised).overlaps(self._provenances.of(row_inputs(wired))):
            message = (
                "The model learns from some of these rows, so its results here will be better than on new rows. "
                "Connect the test output of the Split that feeds the model."
            )
            self._warn("training rows", wired, message, port="table")
            return
        if balancing := list(filter(_balances, before)):
            message = (
                f"These rows have been through {_titles(balancing)}, so the scores will not hold where the classes "
                "have their real sizes. Balance only the training rows."
            )
            self._warn("balanced", wired, message, port="table")
        if fitted := [step for step in before if _learns(step) and not _balances(step)]:
            message = (
                f"These rows go through their own {_titles(fitted)}, but the model takes raw rows and applies what it "
                "learnt in training. Connect the test rows directly."
            )
            self._warn("fitted", wired, message, port="table")

    def _dropped_columns(self, wired: WiredNode) -> None:
        for edge in row_inputs(wired)[:1]:
            droppable = getattr(self._sketch(edge), "droppable", ())
            for param in wired.component.spec.params if droppable else ():
                value = wired.node.params.get(param.name) if param.kind in ("column", "columns") else None
                names = value if isinstance(value, list) else [value]
                if named := [name for name in names if isinstance(name, str) and name in droppable]:
                    message = (
                        f"Select features may drop {quote_all(named)}, and the run would then stop here. Add to that "
                        'step\'s "Columns to leave alone", or put it later.'
                    )
                    self._warn("dropped", wired, message, param=param.name)

    def _copies_across_folds(self, wired: WiredNode) -> None:
        copying = [s for s in self._before(wired) if _balances(s) and s.node.params.get("method") != "undersample"]
        if copying:
            message = (
                f"{_titles(copying)} repeats rows, so a row would be encoded from the labels of its own copies. "
                f"Put {wired.title} first."
            )
            self._warn("copies", wired, message)

    def _unservable_steps(self, learner: WiredNode) -> None:
        for step in self._before(learner):
            if step.component.spec.role != "opaque" or not step.inputs:
                continue
            earlier = self._before(step)
            fitted = [other for other in earlier if other.component.spec.role == "fitted"]
            served = [other for other in earlier if other.component.spec.role in ("fitted", "columns")]
            message = f"A served model cannot repeat {step.title}"
            message += f", or {_titles(served)} before it. " if served else ". "
            message += f"Requests must bring the columns as {step.title} gives them{self._made_by(step)}."
            if fitted:
                message += (
                    f" What {_titles(fitted)} learnt is lost: it is applied neither to test rows nor to requests. "
                    f"Move {step.title} before {fitted[0].title}."
                )
            self._warn("unservable", step, message)

    def _made_by(self, wired: WiredNode) -> str:
        given = {c.name for edge in row_inputs(wired) if (table := self._sketch(edge)) for c in table.columns}
        outputs = [one for one in self._sketches.get(wired.node.id, {}).values() if isinstance(one, TableSketch)]
        new = [column.name for table in outputs for column in table.columns if column.name not in given]
        return f", such as {quote_all(new[:4])}" if new and given else ""

    def _joined_labels(self, learner: WiredNode) -> None:
        target = learner.node.params.get("target")
        for join in self._before(learner):
            if not isinstance(target, str) or join.component.spec.name != "join" or "lookup" not in join.inputs:
                continue
            lookup = self._provenances.of([join.inputs["lookup"]])
            summaries = [self._nodes[id] for id in lookup.steps if _summarises(self._nodes[id], target)]
            if summaries and lookup.overlaps(self._provenances.of(row_inputs(join))):
                message = (
                    f"{_titles(summaries)} summarises the target {quote(target)} over these same rows, so each row's "
                    "label leaks into what is joined to it. Use Target encoding, which leaves a row's own label out."
                )
                self._warn("labels", join, message, port="lookup")

    def _changed_target(self, learner: WiredNode) -> None:
        name, edge = learner.node.params.get("target"), row_inputs(learner)[0]
        # Of a target that has become a block, the learner's own preview tells.
        if not isinstance(name, str) or name in getattr(self._sketch(edge), "blocks", ()):
            return
        if step := self._fitted_maker(edge, name):
            self._refuse("target", learner, changed_target(name, step.title), param="target")

    def _fitted_maker(self, edge: Edge, name: str) -> WiredNode | None:
        """The fitted step that a column comes from. Where it may have come some other way, the run decides."""
        pending, seen, maker = [(edge, name)], set(), None
        while pending:
            edge, name = pending.pop()
            if (edge.source, name) in seen:
                continue
            seen.add((edge.source, name))
            wired, table = self._nodes[edge.source], self._sketch(edge)
            column = next((column for column in table.columns if column.name == name), None) if table else None
            inputs = [(before, self._sketch(before)) for before in row_inputs(wired)]
            if column is None or not inputs or not all(given for _, given in inputs):
                return None
            # A step hands on the very descriptions of the columns that it leaves alone.
            sources = [(before, name) for before, given in inputs if any(other is column for other in given.columns)]
            if not sources and wired.component.spec.role == "fitted":
                maker = maker or wired
                continue
            origins = table.origins_of(name)
            sources = sources or [
                (before, other.name)
                for before, given in inputs
                for other in given.columns
                if given.origins_of(other.name) & origins
            ]
            if not sources:
                return None
            pending += sources
        return maker
