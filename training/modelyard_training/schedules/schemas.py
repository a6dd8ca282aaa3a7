from datetime import datetime
from itertools import islice
from typing import Annotated, Literal

from ninja import Schema
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from modelyard.cluster.schemas import HardwareOut
from modelyard.core.schemas import Input, Listing, Name
from modelyard_training.graph.format import Parameter, Scalar, Scalars
from modelyard_training.runs.schemas import RunHardwareIn
from modelyard_training.schedules import outlook
from modelyard_training.schedules.models import Audience, CatchUp, Fate, Firing, Overlap, Schedule

TIMES_SHOWN = 5


def _is_of_our_age(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 3000:
        raise ValueError("the year must be from 1970 to 2999")
    return moment


Cron = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=200),
    Field(description="Minute, hour, day of the month, month and day of the week; or such as `@daily`."),
]
TimeZone = Annotated[str, Field(max_length=64, description="Such as `Europe/Oslo`.")]
Revision = Annotated[
    int | None,
    Field(ge=1, lt=2**31, description="The pipeline's present revision, to keep running that. Null follows its edits."),
]


class ScheduleEdit(Input):
    """What is left out stays as it is."""

    name: Name = Field(default_factory=str)
    cron: Cron = Field(default_factory=str)
    time_zone: TimeZone = Field(default_factory=lambda: "UTC")
    revision: Revision = None
    parameters: Scalars = Field(default_factory=dict)
    hardware: RunHardwareIn = Field(default_factory=lambda: RunHardwareIn.model_validate({}))
    overlap: Overlap = Field(default_factory=lambda: Overlap.SKIP)
    catch_up: CatchUp = Field(default_factory=lambda: CatchUp.LATEST)
    notify: Audience = Field(default_factory=lambda: Audience.OWNER)


class ScheduleIn(ScheduleEdit):
    """By default it is in UTC, skips overlaps, catches up on the latest time, and tells its owner of failures."""

    pipeline_id: Name
    name: Name
    cron: Cron
    paused: bool = False


class RunNowIn(Input):
    at: Annotated[datetime, AfterValidator(_is_of_our_age)] | None = Field(
        None, description="The run's `run_time`, to make up for a past day. Without an offset, in the schedule's zone."
    )


class ScheduleListing(Listing):
    pipeline_id: str | None = None


class TimesQuery(BaseModel):
    cron: Cron
    time_zone: TimeZone = "UTC"


class TimesOut(Schema):
    description: str
    times: list[datetime]


class FiringOut(Schema):
    id: str
    due_at: datetime
    created_at: datetime
    asked_by: str | None = Field(description='Who pressed "Run now".')
    state: Literal[
        "waiting",
        "skipped",
        "missed",
        "could_not_start",
        "queued",
        "starting",
        "running",
        "succeeded",
        "failed",
        "cancelled",
    ]
    reason: str
    run_id: str | None = Field(alias="workload_id")
    started_at: datetime | None
    finished_at: datetime | None

    @staticmethod
    def resolve_asked_by(firing: Firing) -> str | None:
        return firing.asked_by.username if firing.asked_by else None

    @staticmethod
    def resolve_state(firing: Firing) -> str:
        return firing.workload.state if firing.workload else firing.fate

    @staticmethod
    def resolve_reason(firing: Firing) -> str:
        if firing.fate == Fate.WAITING:
            return "It starts when the run before it has ended."
        return firing.workload.reason if firing.workload else firing.reason

    @staticmethod
    def resolve_started_at(firing: Firing) -> datetime | None:
        return firing.workload.started_at if firing.workload else None

    @staticmethod
    def resolve_finished_at(firing: Firing) -> datetime | None:
        return firing.workload.finished_at if firing.workload else None


class ScheduleOut(Schema):
    id: str
    project_id: str
    name: str
    pipeline_id: str
    pipeline_name: str = Field(alias="pipeline.name")
    pipeline_revision: int = Field(alias="pipeline.revision")
    revision: int | None
    owner: str = Field(alias="owner.username", description="Its runs are this user's.")
    cron: str
    time_zone: str
    description: str
    parameters: dict[str, Scalar]
    hardware: HardwareOut
    overlap: Overlap
    catch_up: CatchUp
    notify: Audience
    paused: bool
    pause_reason: str
    next_due_at: datetime | None
    last: FiringOut | None
    created_at: datetime

    @staticmethod
    def resolve_description(schedule: Schedule) -> str:
        return schedule.timetable.explain()

    @staticmethod
    def resolve_last(schedule: Schedule) -> Firing | None:
        return next(iter(schedule.newest), None)  # type: ignore[attr-defined]


class ScheduleDetail(ScheduleOut):
    next_times: list[datetime]
    declared: list[Parameter] = Field(description="The parameters of the revision that it runs.")
    problems: list[str] = Field(description="What would keep a run from starting now.")

    @staticmethod
    def resolve_next_times(schedule: Schedule) -> list[datetime]:
        first = schedule.next_due_at
        return [first, *islice(schedule.timetable.after(first), TIMES_SHOWN - 1)] if first else []

    @staticmethod
    def resolve_declared(schedule: Schedule) -> list[Parameter]:
        return outlook.graph_of(schedule).parameters

    @staticmethod
    def resolve_problems(schedule: Schedule) -> list[str]:
        return outlook.problems(schedule)
