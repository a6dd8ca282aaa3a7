"""How allauth treats this site's accounts."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.db import transaction
from django.http import HttpRequest

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit.trail import Target


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Accounts come from the setup link, an admin, an invitation or single sign-on."""
        return False

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's own key holds the Host header, which a guesser could vary for a fresh allowance."""
        return throttle_key(credentials.get("username", ""))

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        """allauth hands back a deactivated user whose password is right."""
        user: User | None = super().authenticate(request, **credentials)
        if user and not user.is_active:
            self.authentication_failed(request, **credentials)
            return None
        return user

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        # A name that matches nobody is left out, since it is often a password in the wrong field.
        user = User.objects.filter(username__iexact=credentials.get("username", "")).first()
        audit.record_repeatable(None, "login.fail", Target.of(user) if user else Target("", "(unknown user)"))

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        audit.record(user, "login.password", user)

    def logout(self, request: HttpRequest) -> None:
        if isinstance(request.user, User):
            audit.record(request.user, "login.end", request.user)
        super().logout(request)

    @transaction.atomic
    def set_password(self, user: User, password: str) -> None:
        # Saving the whole row would undo a deactivation that came while the password was being hashed.
        user.set_password(password)
        user.save(update_fields=["password"])
        audit.record(user, "password.change", user)


def throttle_key(username: str) -> str:
    """The same for every spelling that finds one account. PostgreSQL compares names by their upper case."""
    return User.normalize_username(username).upper().casefold()
