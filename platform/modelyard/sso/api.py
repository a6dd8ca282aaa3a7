from django.conf import settings
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme
from ninja import Router, Schema, Status
from pydantic import Field

from modelyard.accounts.auth import UserRequest, require_csrf
from modelyard.accounts.models import User
from modelyard.core.errors import Conflict, Invalid, Unauthenticated
from modelyard.core.schemas import Input
from modelyard.sso import accounts, flow

router = Router(tags=["accounts"])


class SsoIn(Input):
    next: str = Field("/", max_length=2000, description="The page to come back to.")
    connect: bool = Field(False, description="Ties the provider's account to the user who is logged in.")
    invitation: str = Field("", max_length=200, description="The token of an invitation to accept on the way.")


class SsoOut(Schema):
    url: str


@router.post("/sso/start", auth=None, response=SsoOut)
def start_sso(request: HttpRequest, body: SsoIn) -> dict[str, str]:
    """Where a browser goes to log in with the single sign-on provider."""
    require_csrf(request)
    if not settings.OIDC_ISSUER:
        raise Conflict("This site has no single sign-on. Its admin can set MODELYARD_OIDC_ISSUER.")
    if not (body.next.startswith("/") and body.next.isprintable() and url_has_allowed_host_and_scheme(body.next, None)):
        raise Invalid("next: it must be the path of a page on this site.")
    user = request.user if isinstance(request.user, User) else None
    if body.connect and user is None:
        raise Unauthenticated("Log in first, to connect single sign-on to your account.")
    connect = user if body.connect else None
    return {"url": flow.start(request, next_path=body.next, connect=connect, invitation=body.invitation)}


@router.delete("/me/sso", response={204: None})
def disconnect_sso(request: UserRequest) -> Status[None]:
    """The teams and roles that came from your groups go with it."""
    accounts.disconnect(request.auth)
    return Status(204, None)
