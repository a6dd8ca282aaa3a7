from datetime import datetime
from typing import Annotated

from ninja import Schema
from pydantic import Field, StringConstraints

from modelyard.accounts.schemas import Credentials, Email, LinkIn
from modelyard.core.schemas import Input, Listing, Name
from modelyard.teams.models import Role


class TeamListing(Listing):
    role: Role = Field(Role.VIEWER, description="Only teams in which the caller has at least this role.")


class TeamIn(Input):
    name: Name


class TeamEdit(Input):
    name: Name | None = None
    takes_new_users: bool | None = Field(None, description="For the default team, and for site admins.")


class TeamOut(Schema):
    id: str
    name: str
    is_default: bool
    takes_new_users: bool = Field(description="It matters only for the default team.")
    role: Role | None = Field(description="The caller's. A site admin may have none, and is an admin all the same.")
    can_manage: bool
    member_count: int
    created_at: datetime


class TeamMemberIn(Input):
    username: Name
    role: Role = Role.MEMBER


class RoleIn(Input):
    role: Role


class TeamMemberOut(Schema):
    user_id: str
    username: str = Field(alias="user.username")
    is_active: bool = Field(alias="user.is_active")
    role: Role
    from_sso: bool
    created_at: datetime


class InvitationIn(Input):
    role: Role = Role.MEMBER
    email: Email = Field("", description="Where the link is mailed, if the site sends email.")
    expires_in_days: int = Field(7, ge=1, le=90)


class InvitationOut(Schema):
    id: str
    team_id: str
    team_name: str = Field(alias="team.name")
    role: Role
    email: str
    invited_by: str = Field(alias="created_by.username")
    created_at: datetime
    expires_at: datetime


class NewInvitationOut(Schema):
    invitation: InvitationOut
    url: str = Field(description="Shown this once; only its digest is stored.")


class SignUpIn(Credentials, LinkIn):
    email: Email = ""


class GroupRuleIn(Input):
    group: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
    role: Role = Role.MEMBER


class GroupRuleOut(Schema):
    id: str
    group: str
    role: Role
