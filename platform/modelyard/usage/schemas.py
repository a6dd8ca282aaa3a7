from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from modelyard.cluster.models import Workload
from modelyard.cluster.schemas.workloads import EntryOut
from modelyard.core.schemas import Listing

Grouping = Literal["day", "team", "user", "kind", "gpu_model"]


class TeamQuery(BaseModel):
    team: str | None = Field(None, max_length=200, description="A team's id. By default, all that you can see.")


class ReportQuery(TeamQuery):
    since: date | None = Field(None, description="The first day, in UTC. By default, the first of the last's month.")
    until: date | None = Field(None, description="The last day. By default, today.")


class ExportQuery(ReportQuery):
    by: Grouping | None = Field(None, description="By default, a row for each entry of the ledger.")


class HistoryQuery(TeamQuery):
    resource: Literal["gpu", "cpu", "memory"] = "gpu"
    span: Literal["hour", "day", "week", "month", "year"] = Field("day", description="It ends now.")
    gpu_model: str = Field("", max_length=100, description="By default, all.")


class RunningQuery(TeamQuery, Listing):
    pass


class TeamKey(BaseModel):
    id: str
    name: str
    colour: int = Field(description="Its place among the site's teams by age, which is the same for every viewer.")


class LegendOut(BaseModel):
    items: list[TeamKey]


class Hours(BaseModel):
    """What was held, busy or not."""

    gpu_hours: float
    cpu_hours: float
    memory_gb_hours: float


class Share(Hours):
    id: str
    name: str


class DailySeries(BaseModel):
    """A team's hours on each of the report's days."""

    id: str
    name: str
    gpu_hours: list[float]
    cpu_hours: list[float]
    memory_gb_hours: list[float]


class ReportOut(BaseModel):
    since: date
    until: date
    total: Hours
    by_team: list[Share]
    by_user: list[Share]
    by_kind: list[Share]
    by_gpu_model: list[Share]
    days: list[date]
    daily: list[DailySeries]


class TeamSeries(BaseModel):
    id: str
    name: str
    allocated: list[float | None]


class HistoryOut(BaseModel):
    """Means in GPUs, CPUs or GB. They are null where no scheduler ran, and `used` also where nothing gave a reading."""

    step: int = Field(description="An interval's length in seconds.")
    times: list[datetime] = Field(description="The start of each interval.")
    until: datetime = Field(description="Now, which lies within the last interval.")
    observed: list[bool]
    capacity: list[float | None] | None = Field(description="For a site admin who asks about all teams.")
    teams: list[TeamSeries]
    used: list[float | None]
    capacity_hours: float | None
    allocated_hours: float
    used_hours: float | None


class Forecast(BaseModel):
    team_id: str
    team: str
    gpu_model: str
    used_hours: float
    by_day: list[float] = Field(description="The GPU-hours of each day so far.")
    budget_hours: float | None
    daily_hours: float = Field(description="The mean over the last seven days and today.")
    forecast_hours: float = Field(description="What is used, and `daily_hours` for the rest of the month.")
    runs_out_on: date | None = Field(description="When a budget that is not yet spent will be, if in this month.")


class ForecastsOut(BaseModel):
    since: date
    until: date
    days: int
    days_elapsed: float
    items: list[Forecast]


class IdleHolder(BaseModel):
    id: str
    kind: str
    name: str | None = Field(description="Null unless the caller can open its project or oversees its team.")
    project_id: str | None = Field(description="Null unless the caller can open it.")
    can_stop: bool
    owner: str
    team_id: str
    team: str
    nodes: list[str]
    gpus: float
    gpu_model: str
    idle_since: datetime
    wasted_hours: float = Field(description="GPU-hours since then.")
    stopping: bool


class IdleOut(BaseModel):
    after_minutes: float = Field(description="A GPU counts as idle once it has done nothing for this long.")
    gpus: float
    wasted_hours: float
    items: list[IdleHolder]


class Stay(BaseModel):
    """What all of a workload's workers hold together."""

    workers: int
    nodes: list[str]
    gpus: float
    gpu_model: str
    gpu_utilisation: float | None = Field(description="From 0 to 1. Null without GPUs, or without a reading.")
    borrowing: bool
    since: datetime
    ends_by: datetime | None = Field(description="The end of its time limit or, if sooner, of its grace period.")
    stopping: bool


class RunningOut(EntryOut):
    stay: Stay

    @staticmethod
    def resolve_stay(workload: Workload) -> Stay:
        """`Workload.stay` is taken by the notebooks' relation of that name."""
        return workload.current_stay  # type: ignore[attr-defined,no-any-return]
