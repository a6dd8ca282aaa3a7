from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest


class ClosedSignups(DefaultAccountAdapter):  # type: ignore[misc]
    """Accounts come from the setup link or from an admin."""

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False
