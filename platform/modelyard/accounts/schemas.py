from datetime import datetime
from typing import Annotated

from ninja import Schema
from pydantic import Field

from modelyard.accounts.models import User
from modelyard.core.schemas import Input, Name


class UserOut(Schema):
    id: str
    username: str
    is_admin: bool
    date_joined: datetime

    @staticmethod
    def resolve_is_admin(user: User) -> bool:
        return user.is_superuser


class SessionOut(Schema):
    user: UserOut | None
    setup_required: bool
    version: str


class Credentials(Input):
    username: Name
    password: Annotated[str, Field(min_length=1, max_length=1000)]


class SetupIn(Credentials):
    token: str


class LoginIn(Credentials):
    token_name: Name = "Command line"


class UserIn(Credentials):
    is_admin: bool = False


class TokenIn(Input):
    name: Name


class TokenOut(Schema):
    id: str
    name: str
    created_at: datetime
    last_used_at: datetime | None


class NewTokenOut(Schema):
    token: TokenOut
    secret: str = Field(description="Shown this once; only its digest is stored.")
