from datetime import datetime

from ninja import Schema
from pydantic import Field

from modelyard.core.schemas import Input, Name
from modelyard.projects.access import standing_in
from modelyard.projects.models import Membership, Project, Visibility
from modelyard.teams.models import Role


class ProjectIn(Input):
    name: Name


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


class MemberIn(Input):
    username: Name


class MemberOut(Schema):
    user_id: str
    username: str
    is_owner: bool
    created_at: datetime

    @staticmethod
    def resolve_username(membership: Membership) -> str:
        return membership.user.username

    @staticmethod
    def resolve_is_owner(membership: Membership) -> bool:
        return membership.user_id == membership.project.owner_id
