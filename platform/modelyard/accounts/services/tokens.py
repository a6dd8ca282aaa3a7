from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import ApiToken, User
from modelyard.audit import services as audit
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Unauthenticated
from modelyard.core.prepared import prepared

_LAST_USED_PRECISION = timedelta(minutes=1)


@transaction.atomic
def create_token(user: User, name: str, expires_at: datetime | None = None) -> tuple[ApiToken, str]:
    secret = new_secret("myt")
    token = ApiToken.objects.create(user=user, name=name, digest=digest(secret), expires_at=expires_at)
    audit.record(user, "token.create", token, expires_at=expires_at)
    return token, secret


@transaction.atomic
def revoke_token(token: ApiToken, *, by: User | None = None) -> None:
    audit.record(by, "token.revoke", token, user=token.user.username)
    token.delete()


_tokens = prepared(lambda digest: ApiToken.objects.filter(digest=digest, user__is_active=True))
_users = prepared(lambda id: User.objects.filter(pk=id))


def with_id(user_id: str) -> User:
    """For checking a credential, which every request does."""
    return _users(user_id)[0]


def use_token(secret: str) -> ApiToken:
    token = next(iter(_tokens(digest(secret))), None)
    if token is None:
        raise Unauthenticated("This API token is wrong or has been revoked. `modelyard login` makes a new one.")
    token.user, now = with_id(token.user_id), timezone.now()
    if token.expires_at and token.expires_at <= now:
        ended = f"{token.expires_at:%Y-%m-%d at %H:%M} UTC"
        raise Unauthenticated(f"This API token expired on {ended}. `modelyard login` makes a new one.")
    # A client that polls should not turn each read into a write.
    if token.last_used_at is None or now - token.last_used_at > _LAST_USED_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token
