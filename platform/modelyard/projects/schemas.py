from datetime import datetime

from ninja import Schema

from modelyard.core.schemas import Input, Name
from modelyard.projects.models import Membership, Project


class ProjectIn(Input):
    name: Name


class ProjectOut(Schema):
    id: str
    name: str
    personal: bool
    owner: str
    created_at: datetime

    @staticmethod
    def resolve_owner(project: Project) -> str:
        return project.owner.username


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
