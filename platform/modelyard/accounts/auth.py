"""Who is asking: the holder of an API token, or of a browser session."""

from django.http import HttpRequest
from ninja.security import HttpBearer, SessionAuth
from ninja.utils import check_csrf

from modelyard.accounts import services
from modelyard.accounts.models import User
from modelyard.core.errors import Forbidden


class UserRequest(HttpRequest):
    """A request that has passed `USER_AUTH`."""

    auth: User


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User:
        found = services.use_token(token)
        request.api_token = found  # type: ignore[attr-defined]
        return found.user


class BrowserAuth(SessionAuth):
    """Checks CSRF only for a real session, so that a caller with no credentials is told just that."""

    def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        if not isinstance(request.user, User):
            return None
        require_csrf(request)
        return request.user


USER_AUTH = [TokenAuth(), BrowserAuth(csrf=False)]


def require_csrf(request: HttpRequest) -> None:
    if check_csrf(request) is not None:
        raise Forbidden("The request's CSRF token or origin is wrong. Reload the page and try again.")


def require_admin(user: User) -> None:
    if not user.is_superuser:
        raise Forbidden("Only a site admin may do this.")
