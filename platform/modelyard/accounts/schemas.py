from datetime import datetime
from typing import Annotated

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from ninja import Schema
from pydantic import AfterValidator, Field, StringConstraints

from modelyard.accounts.models import User
from modelyard.core.schemas import Input, Name


def _address(text: str) -> str:
    try:
        if text:
            validate_email(text)
    except ValidationError as error:
        raise ValueError("this is not an email address") from error
    return text


Email = Annotated[str, StringConstraints(strip_whitespace=True, max_length=254), AfterValidator(_address)]
Password = Annotated[str, Field(min_length=1, max_length=1000)]
Days = Annotated[int, Field(ge=1, le=3650)]


class UserOut(Schema):
    id: str
    username: str
    email: str
    is_admin: bool
    is_active: bool
    has_password: bool
    has_sso: bool
    date_joined: datetime
    last_login: datetime | None

    @staticmethod
    def resolve_is_admin(user: User) -> bool:
        return user.is_superuser

    @staticmethod
    def resolve_has_password(user: User) -> bool:
        return user.has_usable_password()

    @staticmethod
    def resolve_has_sso(user: User) -> bool:
        return any(identity.issuer == settings.OIDC_ISSUER for identity in user.identities.all())


class SessionOut(Schema):
    user: UserOut | None
    setup_required: bool
    version: str
    sso: str | None = Field(description="The name of the single sign-on provider, if there is one.")
    sends_mail: bool


class Credentials(Input):
    username: Name
    password: Password


class SetupIn(Credentials):
    token: str


class LoginIn(Credentials):
    token_name: Name = "Command line"
    expires_in_days: Days | None = None


class UserIn(Credentials):
    is_admin: bool = False
    email: Email = ""


class UserEdit(Input):
    username: Name | None = None
    email: Email | None = None
    is_admin: bool | None = None
    is_active: bool | None = None


class ProfileEdit(Input):
    email: Email
    password: Password | None = Field(None, description="The current one, for an account that has one.")


class TokenIn(Input):
    name: Name
    expires_in_days: Days | None = None


class TokenOut(Schema):
    id: str
    name: str
    created_at: datetime
    last_used_at: datetime | None
    expires_at: datetime | None


class NewTokenOut(Schema):
    token: TokenOut
    secret: str = Field(description="Shown this once; only its digest is stored.")


class ResetRequestIn(Input):
    login: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=254)] = Field(
        description="A username or an email address."
    )


class LinkIn(Input):
    token: str = Field(max_length=200, description="What follows `#token=` in the link.")


class ResetIn(LinkIn):
    password: Password


class ResetOut(Schema):
    username: str


class LinkOut(Schema):
    url: str
    expires_at: datetime
