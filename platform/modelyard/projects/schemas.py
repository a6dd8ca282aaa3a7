from datetime import datetime
from typing import Any

from ninja import Schema
from pydantic import Field

from modelyard.core.schemas import Input, Name
from modelyard.projects.access import standing_in
from modelyard.projects.models import Membership, Project, Visibility
from modelyard.teams.models import Role


class ProjectIn(Input):
    name: Name
    team_id: str | None = None
    visibility: Visibility | None = Field(None, description="By default `team` if a team is given, or else `private`.")


class ProjectEdit(Input):
    name: Name | None = None
    team_id: str | None = None
    visibility: Visibility | None = None
    owner: Name | None = Field(None, description="The username of a listed member.")


class ProjectOut(Schema):
    id: str
    name: str
    personal: bool
    owner: str
    team_id: str
    team_name: str = Field(alias="team.name")
    visibility: Visibility
    role: Role = Field(description="The caller's. Only members of the project's team are more than viewers.")
    can_manage: bool = Field(description="Whether the caller may change its settings and its members.")
    created_at: datetime

    @staticmethod
    def resolve_owner(project: Project) -> str:
        return project.owner.username

    @staticmethod
    def resolve_role(project: Project) -> Role:
        return standing_in(project).role

    @staticmethod
    def resolve_can_manage(project: Project) -> bool:
        return standing_in(project).manages


class TeamProjectOut(Schema):
    id: str
    name: str
    personal: bool
    owner_name: str = Field(alias="owner.username")
    visibility: Visibility
    can_open: bool
    created_at: datetime


class OwnerIn(Input):
    username: Name


class MemberIn(Input):
    username: Name
    role: Role | None = Field(None, description="By default a new one is a member.")


class MemberOut(Schema):
    user_id: str
    username: str
    is_owner: bool
    role: Role
    read_only: bool = Field(description="They are not a member of the project's team, so the role does not apply.")
    created_at: datetime

    @staticmethod
    def resolve_username(membership: Membership) -> str:
        return membership.user.username

    @staticmethod
    def resolve_is_owner(membership: Membership) -> bool:
        return membership.user_id == membership.project.owner_id

    @staticmethod
    def resolve_role(membership: Membership) -> str:
        return Role.ADMIN if membership.user_id == membership.project.owner_id else membership.role

    @staticmethod
    def resolve_read_only(membership: Any) -> bool:
        return not (membership.in_team or membership.user.is_superuser)
