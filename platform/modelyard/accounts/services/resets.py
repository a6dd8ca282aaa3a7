"""Links that set a new password. One ends with its use, the user's next login, or a change of address."""

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import Q

from modelyard.accounts import links
from modelyard.accounts.models import User
from modelyard.accounts.services import users
from modelyard.audit import services as audit
from modelyard.core.errors import Conflict, Forbidden

_MOST_ACCOUNTS_FOR_AN_ADDRESS = 5


class _Tokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}:{user.deactivations}"


def issue_link(user: User, site_url: str, *, by: User) -> str:
    if not user.is_active:
        raise Conflict(f"{user.username} is deactivated. Reactivate them first.")
    audit.record(by, "password.make_link", user)
    return _link(user, site_url)


@transaction.atomic
def mail_links(login: str) -> None:
    """Does nothing, silently, unless `login` is the name or the address of someone who can be mailed."""
    named = User.objects.filter(Q(username__iexact=login) | Q(email__iexact=login), is_active=True).exclude(email="")
    for user in named.order_by("date_joined")[:_MOST_ACCOUNTS_FOR_AN_ADDRESS]:
        # A password would let someone whom the single sign-on provider has shut out back in.
        if not user.has_usable_password():
            continue
        audit.record(None, "password.mail_link", user)
        text = (
            f'Someone asked to reset the password of the Modelyard account "{user.username}". To choose a new one, '
            f"open this link within {settings.PASSWORD_RESET_TIMEOUT // 3600} hours:\n\n"
            f"{_link(user, links.mailed_url())}\n\nIf it was not you, ignore this message. Nothing has changed.\n"
        )
        links.mail(user.email, "Reset your password", text)


def holder_of(secret: str) -> User:
    user_id, _, token = secret.partition(".")
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or not _Tokens().check_token(user, token):
        raise Forbidden("This link has expired or has been used. Ask for a new one.")
    return user


@transaction.atomic
def complete(secret: str, password: str) -> User:
    """The user's sessions end, since each is tied to the password."""
    # The second of two requests waits here, and then finds that the password is no longer the one in the link.
    list(User.objects.select_for_update(no_key=True).filter(pk=secret.partition(".")[0]))
    user = holder_of(secret)
    users.set_password(user, password)
    user.save(update_fields=["password"])
    audit.record(user, "password.reset", user)
    return user


def _link(user: User, site_url: str) -> str:
    return f"{site_url}/reset#token={user.pk}.{_Tokens().make_token(user)}"
