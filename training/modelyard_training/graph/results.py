"""What a run leaves in `results.json`. File names are relative to the folder that holds it."""

from pydantic import BaseModel, FiniteFloat

from modelyard.bundle import Task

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


class ModelResult(BaseModel):
    """A saved bundle, with the metrics of the first node that evaluated it."""

    node: str
    name: str
    file: str
    metrics: dict[str, FiniteFloat]


class Results(BaseModel):
    models: list[ModelResult]
    reports: list[Report]
