"""How one model did on one table. Every part is bounded, whatever the number of rows."""

from pydantic import BaseModel, FiniteFloat

from modelyard.bundle import Task
from modelyard_training.graph.exhibits import Scores, Shown


class Confusion(BaseModel):
    """`counts[i][j]` rows of class `i` were predicted as class `j`."""

    classes: list[str]
    counts: list[list[int]]


class Residuals(BaseModel):
    """A bounded sample of the evaluated rows."""

    actual: list[FiniteFloat]
    predicted: list[FiniteFloat]


class Spread(Shown):
    """A histogram of all the rows: `counts[i]` lie from `edges[i]` up to `edges[i + 1]`."""

    edges: list[FiniteFloat]
    counts: list[int]


class ClassScores(Shown):
    name: str
    rows: int
    precision: FiniteFloat
    recall: FiniteFloat
    f1: FiniteFloat


class CalibrationBin(Shown):
    """The mean probability of some rows, and the share of them that are of the class."""

    predicted: FiniteFloat
    observed: FiniteFloat
    rows: int


class ClassCurve(Shown):
    """One class against the rest, from which ROC, precision-recall, KS and lift are drawn.

    The thresholds fall. At each, the counts are exactly those of the rows that score at least as much.
    """

    name: str
    positives: int
    negatives: int
    thresholds: list[FiniteFloat]
    true_positives: list[int]
    false_positives: list[int]
    auc: FiniteFloat
    average_precision: FiniteFloat
    ks: FiniteFloat
    calibration: list[CalibrationBin]


class Trait(Shown):
    """An input's mean in a cluster and over all rows or, given a `value`, the share of the rows that have it.

    `deviation` is their difference, in standard deviations of all the rows.
    """

    column: str
    value: str | None
    within: FiniteFloat
    overall: FiniteFloat
    deviation: FiniteFloat


class Cluster(Shown):
    name: str
    rows: int
    silhouette: FiniteFloat | None
    traits: list[Trait]


class Anomalies(Shown):
    threshold: FiniteFloat
    flagged: int
    scores: Spread


class Report(BaseModel):
    """`baseline` scores a predictor that ignores its inputs. `positive` is the class that two-class scores are of.

    `examples_file` orders the rows of `predictions_file`, the most surprising first.
    """

    node: str
    model_node: str
    task: Task
    target: str
    rows: int
    metrics: Scores
    baseline: Scores
    confusion: Confusion | None
    residuals: Residuals | None
    predictions_file: str
    examples_file: str | None = None
    positive: str | None = None
    classes: list[ClassScores] = []
    curves: list[ClassCurve] = []
    errors: Spread | None = None
    clusters: list[Cluster] = []
    anomalies: Anomalies | None = None
