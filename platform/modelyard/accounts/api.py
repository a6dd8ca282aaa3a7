from typing import Any

from allauth.account.adapter import get_adapter
from django.contrib.auth import login
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.middleware.csrf import get_token
from ninja import Query, Router, Status
from ninja.errors import HttpError

import modelyard
from modelyard.accounts import schemas, services
from modelyard.accounts.auth import UserRequest, require_admin, require_csrf
from modelyard.accounts.models import SetupLink, User
from modelyard.core.errors import NotFound, Unauthenticated
from modelyard.core.schemas import Listing, Page

router = Router(tags=["accounts"])


@router.get("/session", auth=None, response=schemas.SessionOut)
def get_session(request: HttpRequest) -> dict[str, Any]:
    """Who the browser is logged in as, if anyone. Sets the CSRF cookie."""
    get_token(request)
    user = request.user if request.user.is_authenticated else None
    return {"user": user, "setup_required": SetupLink.objects.exists(), "version": modelyard.__version__}


@router.post("/setup", auth=None, response=schemas.UserOut)
def complete_setup(request: HttpRequest, body: schemas.SetupIn) -> User:
    """Uses the one-time link to create the admin, and logs the browser in."""
    require_csrf(request)
    admin = services.complete_setup(body.token, body.username, body.password)
    login(request, admin)
    return admin


@router.post("/login", auth=None, response={201: schemas.NewTokenOut})
def log_in(request: HttpRequest, body: schemas.LoginIn) -> Status[dict[str, Any]]:
    """Trades a password for an API token. Failures are throttled together with those of the login page."""
    try:
        user = get_adapter().authenticate(request, username=body.username, password=body.password)
    except ValidationError as error:
        raise HttpError(429, " ".join(error.messages)) from error
    if user is None:
        raise Unauthenticated("The username or password is wrong.")
    return _new_token(user, body.token_name)


@router.get("/me", response=schemas.UserOut)
def get_me(request: UserRequest) -> User:
    return request.auth


@router.get("/tokens", response=Page[schemas.TokenOut])
def list_tokens(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(request.auth.tokens.all())


@router.post("/tokens", response={201: schemas.NewTokenOut})
def create_token(request: UserRequest, body: schemas.TokenIn) -> Status[dict[str, Any]]:
    return _new_token(request.auth, body.name)


@router.delete("/tokens/{token_id}", response={204: None})
def revoke_token(request: UserRequest, token_id: str) -> Status[None]:
    token = request.auth.tokens.filter(pk=token_id).first()
    if token is None:
        raise NotFound(f'You have no token "{token_id}".')
    services.revoke_token(token)
    return Status(204, None)


@router.get("/users", response=Page[schemas.UserOut])
def list_users(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    require_admin(request.auth)
    return listing.page(User.objects.all(), "username")


@router.post("/users", response={201: schemas.UserOut})
def create_user(request: UserRequest, body: schemas.UserIn) -> Status[User]:
    require_admin(request.auth)
    return Status(201, services.create_user(body.username, body.password, is_admin=body.is_admin))


def _new_token(user: User, name: str) -> Status[dict[str, Any]]:
    token, secret = services.create_token(user, name)
    return Status(201, {"token": token, "secret": secret})
