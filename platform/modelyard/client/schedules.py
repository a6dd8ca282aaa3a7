"""Pipelines that run by the clock."""

import builtins
from collections.abc import Mapping
from datetime import date, datetime
from typing import Literal, Unpack, cast

from pydantic_core import to_jsonable_python

from modelyard.client import waiting
from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.client.hardware import Hardware, HardwareOptions, to_fields
from modelyard.client.resource import Listing, Resource, Result

Overlap = Literal["skip", "queue", "replace", "allow"]
CatchUp = Literal["latest", "all", "none"]
Audience = Literal["owner", "members"]


class ScheduleOptions(HardwareOptions, total=False):
    """None is the same as leaving one out. `pin` keeps the pipeline as it is now, where False follows its edits."""

    time_zone: str | None
    parameters: Mapping[str, bool | int | float | str | date | None] | None
    overlap: Overlap | None
    catch_up: CatchUp | None
    notify: Audience | None
    pin: bool | None


class Firing(Result):
    """One due time. `state` is its run's, or else "waiting", "skipped", "missed" or "could_not_start"."""

    id: str
    due_at: datetime
    asked_by: str | None
    state: str
    reason: str
    run_id: str | None


class Schedule(Result):
    id: str
    name: str
    pipeline_id: str
    pipeline_name: str
    revision: int | None
    owner: str
    cron: str
    time_zone: str
    description: str
    parameters: dict[str, bool | int | float | str]
    hardware: Hardware
    overlap: str
    catch_up: str
    notify: str
    paused: bool
    pause_reason: str
    next_due_at: datetime | None
    last: Firing | None


class ScheduleDetail(Schedule):
    next_times: list[datetime]
    problems: list[str]


class Schedules(Resource):
    def create(
        self, name: str, pipeline: str, cron: str, *, paused: bool = False, **options: Unpack[ScheduleOptions]
    ) -> ScheduleDetail:
        """`pipeline` is a name or an id. The time zone is UTC unless one is given."""
        found = self._api.find(f"{self._home}/pipelines", "pipeline", pipeline)
        body = _body(options, {"pipeline_revision": found["revision"], "parameters": {}, "hardware": {}})
        made = self._api.post(
            f"{self._home}/schedules", name=name, pipeline_id=found["id"], cron=cron, paused=paused, **body
        )
        return ScheduleDetail.model_validate(made)

    def get(self, name_or_id: str) -> ScheduleDetail:
        return ScheduleDetail.model_validate(self._api.get(self._path(name_or_id)))

    def list(self) -> Listing[Schedule]:
        return Listing(Schedule.model_validate(item) for item in self._api.items(f"{self._home}/schedules"))

    def update(
        self, name_or_id: str, *, name: str | None = None, cron: str | None = None, **options: Unpack[ScheduleOptions]
    ) -> ScheduleDetail:
        """Changes what is given, and makes you its owner. A parameter that is set to None takes its default again."""
        old = self._find(name_or_id)
        named = {key: value for key, value in (("name", name), ("cron", cron)) if value is not None}
        return ScheduleDetail.model_validate(self._api.patch(f"/schedules/{old['id']}", **named, **_body(options, old)))

    def pause(self, name_or_id: str) -> ScheduleDetail:
        return ScheduleDetail.model_validate(self._api.post(f"{self._path(name_or_id)}/pause"))

    def resume(self, name_or_id: str) -> ScheduleDetail:
        return ScheduleDetail.model_validate(self._api.post(f"{self._path(name_or_id)}/resume"))

    def run(self, name_or_id: str, *, at: datetime | str | None = None, wait: bool = True) -> Firing:
        """Runs it now, as if it were due `at`. With `wait`, it returns once the run has started, and not before."""
        firing = self._api.post(f"{self._path(name_or_id)}/firings", at=to_jsonable_python(at))
        if wait and firing["state"] == "waiting":
            firing = waiting.wait(self._api, f"/firings/{firing['id']}", lambda now: now["state"] != "waiting", None)
        if firing["state"] != "waiting" and firing["run_id"] is None:
            raise ModelyardError(firing["reason"])
        return Firing.model_validate(firing)

    def history(self, name_or_id: str, *, limit: int | None = 50) -> builtins.list[Firing]:
        """Newest first."""
        return list(map(Firing.model_validate, self._api.items(f"{self._path(name_or_id)}/firings", limit=limit)))

    def delete(self, name_or_id: str) -> None:
        self._api.delete(self._path(name_or_id))

    def _find(self, name_or_id: str) -> Json:
        return self._api.find(f"{self._home}/schedules", "schedule", name_or_id)

    def _path(self, name_or_id: str) -> str:
        return f"/schedules/{self._find(name_or_id)['id']}"


def _body(options: ScheduleOptions, old: Json) -> Json:
    given: Json = {name: value for name, value in options.items() if value is not None}
    body: Json = {name: given.pop(name) for name in ("time_zone", "overlap", "catch_up", "notify") if name in given}
    if "pin" in given:
        body["revision"] = old["pipeline_revision"] if given.pop("pin") else None
    if "parameters" in given:
        merged = old["parameters"] | to_jsonable_python(dict(given.pop("parameters")))
        body["parameters"] = {name: value for name, value in merged.items() if value is not None}
    if given:
        body["hardware"] = old["hardware"] | to_fields(cast(HardwareOptions, given))
    return body
