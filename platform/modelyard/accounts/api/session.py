from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest
from django.middleware.csrf import get_token
from ninja import Router, Status

import modelyard
from modelyard.accounts import schemas, services
from modelyard.accounts.api.passwords import check_password
from modelyard.accounts.api.tokens import new_token
from modelyard.accounts.auth import UserRequest, require_csrf
from modelyard.accounts.models import SetupLink, User
from modelyard.audit import services as audit
from modelyard.core.errors import Forbidden, Unauthenticated

router = Router()


@router.get("/session", auth=None, response=schemas.SessionOut)
def get_session(request: HttpRequest) -> dict[str, Any]:
    """Who the browser is logged in as, if anyone, and the ways to log in. Sets the CSRF cookie."""
    get_token(request)
    return {
        "user": request.user if request.user.is_authenticated else None,
        "setup_required": SetupLink.objects.exists(),
        "version": modelyard.__version__,
        "sso": settings.OIDC_NAME if settings.OIDC_ISSUER else None,
        "sends_mail": bool(settings.EMAIL_HOST),
    }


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
    user = check_password(request, body.username, body.password)
    if user is None:
        raise Unauthenticated("The username or password is wrong.")
    audit.record(user, "login.password", user)
    return new_token(request, user, body.token_name, body.expires_in_days)


@router.get("/me", response=schemas.UserOut)
def get_me(request: UserRequest) -> User:
    return request.auth


@router.patch("/me", response=schemas.UserOut)
def update_me(request: UserRequest, body: schemas.ProfileEdit) -> User:
    """Whoever sets the address can reset the password, so a token or a session is not enough."""
    user = request.auth
    if user.has_usable_password() and not (body.password and check_password(request, user.username, body.password)):
        raise Forbidden("Changing the email address needs your current password, and that is not it.")
    return services.update_user(user, by=user, email=body.email)
