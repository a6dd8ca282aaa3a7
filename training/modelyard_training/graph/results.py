"""What a run leaves in `results.json`. File names are relative to the folder that holds it."""

from collections.abc import Sequence

from pydantic import BaseModel, FiniteFloat

from modelyard_training.graph.exhibits import Exhibit
from modelyard_training.graph.format import Graph
from modelyard_training.graph.reports import Report

RESULTS_FILE = "results.json"


class Gate(BaseModel):
    """`score` must reach `threshold` or, without one, beat that of the version that holds the alias."""

    metric: str
    score: FiniteFloat
    lower_is_better: bool
    threshold: FiniteFloat | None


class ModelResult(BaseModel):
    """A bundle to register, which `node` made.

    Unless it has metrics, it takes those of the first node to evaluate it, or else those that its learner measured.
    `registrar` is the Register node that asks for it, whose word replaces the learner's own under the same name.
    """

    node: str
    name: str
    file: str
    metrics: dict[str, FiniteFloat]
    learner_metrics: dict[str, FiniteFloat] = {}
    registrar: str | None = None
    alias: str | None = None
    gate: Gate | None = None


class TableResult(BaseModel):
    """Rows that a node leaves to be written. Where they go is read from the run's graph, never from here."""

    node: str
    file: str
    reading: str = ""


class MadePipeline(BaseModel):
    """The nodes that `node` chose and ran, of which `outlet` gave its output. The site saves them as `pipeline_id`."""

    node: str
    graph: Graph
    outlet: str
    pipeline_id: str | None = None


class RunWarning(BaseModel):
    node: str
    message: str


class Results(BaseModel):
    """Every field is a list, so a run's results are its nodes' results, joined."""

    models: list[ModelResult] = []
    reports: list[Report] = []
    exhibits: list[Exhibit] = []
    warnings: list[RunWarning] = []
    tables: list[TableResult] = []
    pipelines: list[MadePipeline] = []

    @classmethod
    def joined(cls, parts: Sequence["Results"]) -> "Results":
        whole = cls(**{name: [item for part in parts for item in getattr(part, name)] for name in cls.model_fields})
        first_scores = {report.model_node: report.metrics for report in reversed(whole.reports)}
        asked_for = {(model.node, model.name) for model in whole.models if model.registrar}
        whole.models = [
            model.model_copy(update={"metrics": model.metrics or first_scores.get(model.node, model.learner_metrics)})
            for model in whole.models
            if model.registrar or (model.node, model.name) not in asked_for
        ]
        return whole
