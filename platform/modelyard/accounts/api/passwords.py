from allauth.account.adapter import get_adapter
from allauth.core import ratelimit
from django.conf import settings
from django.contrib.auth import login
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from ninja import Router, Status

from modelyard.accounts import schemas
from modelyard.accounts.adapter import throttle_key
from modelyard.accounts.auth import require_csrf
from modelyard.accounts.models import User
from modelyard.accounts.services import resets
from modelyard.core.errors import Conflict, Throttled

router = Router()


def check_password(request: HttpRequest, username: str, password: str) -> User | None:
    try:
        user: User | None = get_adapter().authenticate(request, username=username, password=password)
    except ValidationError as error:
        raise Throttled(" ".join(error.messages)) from error
    return user


@router.post("/password/forgotten", auth=None, response={202: None})
def request_reset(request: HttpRequest, body: schemas.ResetRequestIn) -> Status[None]:
    """Mails a link. The answer is the same whether or not there is such an account."""
    if not settings.EMAIL_HOST:
        raise Conflict("This site sends no email. A site admin can make you a link that sets a new password.")
    if not ratelimit.consume(request, action="reset_password", key=throttle_key(body.login)):
        raise Throttled("Too many links have been asked for. Look in your mail, or try again later.")
    resets.mail_links(body.login)
    return Status(202, None)


@router.post("/password/link", auth=None, response=schemas.ResetOut)
def inspect_reset(request: HttpRequest, body: schemas.LinkIn) -> User:
    """Whose password a link would set."""
    return resets.holder_of(body.token)


@router.post("/password/reset", auth=None, response=schemas.UserOut)
def reset_password(request: HttpRequest, body: schemas.ResetIn) -> User:
    """Sets the password, ends the user's sessions, and logs this browser in."""
    require_csrf(request)
    user = resets.complete(body.token, body.password)
    ratelimit.clear(request, action="login_failed", key=throttle_key(user.username))
    login(request, user)
    return user
