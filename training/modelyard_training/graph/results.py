"""What a run leaves in `results.json`. File names are relative to the folder that holds it."""

from collections.abc import Sequence

from pydantic import BaseModel, FiniteFloat

from modelyard.bundle import Task
from modelyard_training.graph.exhibits import Exhibit

RESULTS_FILE = "results.json"


class Confusion(BaseModel):
    """`counts[i][j]` rows of class `i` were predicted as class `j`."""

    classes: list[str]
    counts: list[list[int]]


class Residuals(BaseModel):
    """A bounded sample of the evaluated rows."""

    actual: list[FiniteFloat]
    predicted: list[FiniteFloat]


class Report(BaseModel):
    """How one model did on one table. `baseline` scores a predictor that ignores its inputs."""

    node: str
    model_node: str
    task: Task
    target: str
    rows: int
    metrics: dict[str, FiniteFloat]
    baseline: dict[str, FiniteFloat]
    confusion: Confusion | None
    residuals: Residuals | None
    predictions_file: str


class Gate(BaseModel):
    """`score` must reach `threshold` or, without one, beat that of the version that holds the alias."""

    metric: str
    score: FiniteFloat
    lower_is_better: bool
    threshold: FiniteFloat | None


class ModelResult(BaseModel):
    """A bundle to register. `node` made it. Unless it has metrics, it takes those of the first node to evaluate it.

    `registrar` is the Register node that asks for it, whose word replaces the learner's own under the same name.
    """

    node: str
    name: str
    file: str
    metrics: dict[str, FiniteFloat]
    registrar: str | None = None
    alias: str | None = None
    gate: Gate | None = None


class TableResult(BaseModel):
    """Rows that a node leaves to be written. Where they go is read from the run's graph, never from here."""

    node: str
    file: str
    reading: str = ""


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

    @classmethod
    def joined(cls, parts: Sequence["Results"]) -> "Results":
        whole = cls(**{name: [item for part in parts for item in getattr(part, name)] for name in cls.model_fields})
        first_scores = {report.model_node: report.metrics for report in reversed(whole.reports)}
        asked_for = {(model.node, model.name) for model in whole.models if model.registrar}
        whole.models = [
            model.model_copy(update={"metrics": model.metrics or first_scores.get(model.node, {})})
            for model in whole.models
            if model.registrar or (model.node, model.name) not in asked_for
        ]
        return whole
