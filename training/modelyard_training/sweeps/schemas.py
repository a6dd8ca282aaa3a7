from datetime import datetime
from typing import Annotated, Any, Literal, Self

from ninja import Schema
from pydantic import AfterValidator, BaseModel, Field, model_validator

from modelyard.bundle.names import NAME_RULE, is_model_name
from modelyard.cluster.schemas import HardwareIn
from modelyard.core.schemas import MAX_OFFSET, Input, Listing, Name
from modelyard_training.graph.format import Scalars
from modelyard_training.jobs.schemas import JobIn
from modelyard_training.sweeps.models import Fate, Sweep, Trial
from modelyard_training.sweeps.plan import MOST_TRIALS, Goal, Objective, Pruning, Sampler
from modelyard_training.sweeps.space import Dimension, Point, Space
from modelyard_training.sweeps.subjects.knobs import Knob

MOST_PARALLEL = 64

Id = Annotated[str, Field(min_length=1, max_length=100)]
TrialNumber = Annotated[int, Field(ge=1, le=MAX_OFFSET)]
TrialStateName = Literal["queued", "starting", "running", "succeeded", "pruned", "failed", "cancelled", "skipped"]


class SweepIn(Input):
    """What the trials run is one of `job`, `job_id` and `pipeline_id`."""

    name: Name | None = Field(None, description="By default made from the job's or the pipeline's.")
    job: JobIn | None = None
    job_id: Id | None = Field(None, description="A job whose code, environment, data and arguments to start from.")
    pipeline_id: Id | None = None
    parameters: Scalars = Field(default_factory=dict, description="Fixed values for a pipeline's run parameters.")
    hardware: HardwareIn | None = Field(None, description="For each trial. What is left out is the job's, or a run's.")
    space: Space
    objective: Objective
    sampler: Sampler = "tpe"
    pruning: Pruning | None = Field(None, description="By default, by the median rule.")
    trials: int | None = Field(None, ge=1, le=MOST_TRIALS, description="By default 20, or the whole of a grid.")
    parallel: int = Field(2, ge=1, le=MOST_PARALLEL, description="The most trials that wait or run at once.")
    seed: int | None = Field(None, ge=0, le=2**31 - 1, description="By default a new one.")

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if sum(each is not None for each in (self.job, self.job_id, self.pipeline_id)) != 1:
            raise ValueError("give one of job, job_id and pipeline_id")
        if self.parameters and self.pipeline_id is None:
            raise ValueError("parameters are a pipeline's; a job takes arguments")
        if self.hardware and self.job:
            raise ValueError("give a new job's hardware within job")
        return self


class MoreTrialsIn(Input):
    trials: int = Field(ge=1, le=MOST_TRIALS)
    parallel: int | None = Field(None, ge=1, le=MOST_PARALLEL, description="By default as before.")


def _model_name(name: str) -> str:
    if not is_model_name(name):
        raise ValueError(NAME_RULE)
    return name


class RegisterTrialIn(Input):
    name: Annotated[str, AfterValidator(_model_name)] | None = Field(
        None, description="The model's. By default the one on the canvas, or one made from the job's."
    )
    trial: TrialNumber | None = Field(None, description="By default the best.")
    path: str | None = Field(
        None, max_length=1000, description="Where the trial has several models: a job's output, or a learner's node."
    )


class TrialPipelineIn(Input):
    name: Name | None = None
    trial: TrialNumber | None = Field(None, description="By default the best.")


class TrialListing(Listing):
    """`search` looks in why a trial ended."""

    state: Fate | None = None
    order: Literal["number", "best"] = Field("number", description="`best` puts those that succeeded first.")
    limit: int = Field(50, ge=1, le=2 * MOST_TRIALS)


class SweepTrialOut(Schema):
    id: str
    number: int
    state: TrialStateName = Field(description="A `skipped` one has values that cannot run together.")
    reason: str
    params: Point
    value: float | None = Field(description="The objective. Only that of a trial that succeeded is final.")
    workload_id: str | None = Field(description="Its job or its run.")
    tracked_run_id: str | None
    started_at: datetime | None = Field(None, alias="workload.started_at")
    finished_at: datetime | None

    @staticmethod
    def resolve_state(trial: Trial) -> str:
        waits = trial.state == Fate.RUNNING and trial.workload and trial.workload.state in ("queued", "starting")
        return trial.workload.state if waits and trial.workload else trial.state

    @staticmethod
    def resolve_reason(trial: Trial) -> str:
        return trial.workload.reason if trial.state == Fate.RUNNING and trial.workload else trial.reason

    @staticmethod
    def resolve_params(trial: Trial) -> Any:
        return dict(sorted(trial.point.items()))


class TrialCounts(Schema):
    running: int = Field(description="With those that wait for hardware.")
    succeeded: int
    pruned: int
    failed: int
    cancelled: int
    skipped: int = Field(description="They do not count towards `trials`.")


class SweepOut(Schema):
    id: str
    name: str
    project_id: str
    owner: str = Field(alias="owner.username")
    kind: Literal["job", "run"] = Field(description="What its trials are.")
    source_name: str
    job_id: str | None
    pipeline_id: str | None
    experiment_id: str | None = Field(None, alias="tracked_run.experiment_id")
    state: Literal["running", "succeeded", "failed", "cancelled"]
    reason: str
    space: list[Dimension] = Field(alias="plan.space")
    objective: Objective = Field(alias="plan.objective")
    sampler: Sampler = Field(alias="plan.sampler")
    pruning: Pruning = Field(alias="plan.pruning")
    seed: int = Field(alias="plan.seed")
    trials: int = Field(alias="budget")
    parallel: int
    counts: TrialCounts
    best: SweepTrialOut | None
    created_at: datetime
    finished_at: datetime | None

    @staticmethod
    def resolve_counts(sweep: Sweep) -> dict[str, int]:
        return {state: getattr(sweep, f"{state}_trials") for state in Fate.values}


class TrialModelOut(Schema):
    """A trial's way into the registry. A job's model is imported first, and a run's is there at once."""

    trial: int
    name: str
    state: Literal["queued", "starting", "running", "succeeded", "failed", "cancelled"]
    reason: str = ""
    import_id: str | None = None
    model_id: str | None = None
    version: int | None = None


class SweepDetail(SweepOut):
    untried: int | None = Field(description="How many more trials can be added. Null for no end.")
    registration: TrialModelOut | None = Field(description="The latest of the best trial.")


class ImportanceOut(Schema):
    name: str
    share: float


class MetricOption(BaseModel):
    name: str
    goal: Goal | None = Field(description="A guess from its name.")
    is_curve: bool


class SweepOptions(BaseModel):
    """What a job or a pipeline offers to a sweep."""

    name: str
    knobs: list[Knob]
    metrics: list[MetricOption]
