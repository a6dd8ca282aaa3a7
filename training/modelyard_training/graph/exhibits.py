"""What a node can put on a run's page besides a report. Scores are named as a report's metrics are."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

Scores = dict[str, FiniteFloat]


class Shown(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Standing(Shown):
    """One model on a leaderboard. `spread` is the standard deviation over folds, and `detail` a line of settings."""

    name: str
    scores: Scores
    spread: Scores = {}
    detail: str = ""
    seconds: FiniteFloat | None = None
    model_node: str | None = None
    chosen: bool = False


class Leaderboard(Shown):
    """Best first, by `metric`. `folds` is set where the scores are means over a cross-validation."""

    kind: Literal["leaderboard"] = "leaderboard"
    node: str
    metric: str
    entries: list[Standing]
    baseline: Scores = {}
    rows: int
    folds: int | None = None


class Fold(Shown):
    train_rows: int
    test_rows: int
    metrics: Scores
    baseline: Scores


class Folds(Shown):
    """A cross-validation. `mean`, `spread` (the standard deviation) and `baseline` summarise the folds."""

    kind: Literal["folds"] = "folds"
    node: str
    model_node: str
    method: Literal["random", "stratified", "group", "time"]
    folds: list[Fold]
    mean: Scores
    spread: Scores
    baseline: Scores


class Importance(Shown):
    """How much worse the score gets when one input is shuffled: the mean and standard deviation over the repeats."""

    name: str
    mean: FiniteFloat
    spread: FiniteFloat


class Importances(Shown):
    """Most important first. `score` is the model's with nothing shuffled."""

    kind: Literal["importances"] = "importances"
    node: str
    model_node: str
    metric: str
    score: FiniteFloat
    rows: int
    repeats: int
    inputs: list[Importance]


class Registration(Shown):
    """What came of a Register node. `version` is empty if the model fell short of `bar`.

    `bar` is the score that it had to reach, or that of the version `rival`, which it had to beat.
    """

    kind: Literal["registration"] = "registration"
    node: str
    name: str
    model_id: str | None = None
    version: int | None = None
    alias: str | None = None
    metric: str | None = None
    score: FiniteFloat | None = None
    bar: FiniteFloat | None = None
    rival: int | None = None


Exhibit = Annotated[Leaderboard | Folds | Importances | Registration, Field(discriminator="kind")]
