from datetime import datetime
from typing import Annotated, Literal

from ninja import Schema
from pydantic import Field, StringConstraints

from modelyard.cluster.schemas.workloads import StateName
from modelyard.core.schemas import Input, Name
from modelyard.environments.models import Build

RequirementLines = Annotated[
    list[Annotated[str, StringConstraints(max_length=5000)]],
    Field(max_length=10_000, description="The lines of a requirements.txt, without options, paths or addresses."),
]


class EnvironmentIn(Input):
    name: Name
    requirements: RequirementLines


class LockOut(Schema):
    id: str
    name: str = Field(description="Its environment's at the time, or `requirements.txt`.")
    requirements: list[str]
    versions: list[str] | None = Field(description="Each package as `name==version`, once it has been built.")
    python: str = Field(description="The interpreter and the machine of its first build.")
    locked_at: datetime | None
    problem: str = Field(description="Why its latest build failed, if it did.")


class EnvironmentBuildIn(Input):
    upgrade: bool = Field(False, description="Moves to the newest versions that the requirements allow.")


class EnvironmentBuildOut(Schema):
    id: str = Field(description="Also its workload's, for the log and for cancelling.")
    state: StateName
    reason: str
    lock_id: str
    created_at: datetime

    @staticmethod
    def resolve_state(build: Build) -> str:
        return build.workload.state

    @staticmethod
    def resolve_reason(build: Build) -> str:
        return build.workload.reason


class EnvironmentOut(Schema):
    id: str = Field(description="A preset's is its name.")
    project_id: str
    name: str
    preset: bool
    requirements: list[str]
    state: Literal["new", "building", "locked", "failed"]
    lock: LockOut | None = Field(description="What new work gets. Empty until work or a build asks for it.")
    build: EnvironmentBuildOut | None = Field(description="The latest that was asked for by itself.")
    created_by: str | None
    updated_at: datetime | None
