from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from modelyard.accounts.models import ApiToken, SetupLink, User
from modelyard.core import hooks
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Conflict, Forbidden, Invalid

_LAST_USED_PRECISION = timedelta(minutes=1)


@transaction.atomic
def create_user(username: str, password: str, *, is_admin: bool = False) -> User:
    user = _save_login(User(is_superuser=is_admin), username, password)
    hooks.run("user_created", user)
    return user


def _save_login(user: User, username: str, password: str) -> User:
    user.username = User.normalize_username(username)
    try:
        user.clean_fields(exclude=["password"])
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from error
    taken = Conflict(f'The username "{username}" is taken.')
    # Logging in ignores case, so two names may not differ by case alone.
    if User.objects.filter(username__iexact=user.username).exclude(pk=user.pk).exists():
        raise taken
    user.set_password(password)
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError as error:
        raise taken from error
    return user


def create_token(user: User, name: str) -> tuple[ApiToken, str]:
    secret = new_secret("myt")
    return ApiToken.objects.create(user=user, name=name, digest=digest(secret)), secret


def revoke_token(token: ApiToken) -> None:
    token.delete()


def use_token(secret: str) -> User | None:
    token = ApiToken.objects.select_related("user").filter(digest=digest(secret), user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    # A client that polls should not turn each read into a write.
    if token.last_used_at is None or now - token.last_used_at > _LAST_USED_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


@transaction.atomic
def create_first_admin(secret: str) -> bool:
    """On a site without users, makes an admin who has `secret` as an API token and no password yet."""
    if User.objects.exists():
        return False
    admin = User.objects.create_superuser("admin", password=None)
    ApiToken.objects.create(user=admin, name="MODELYARD_ADMIN_TOKEN", digest=digest(secret))
    return True


@transaction.atomic
def issue_setup_link() -> str | None:
    """Ends any earlier link, and gives the secret of a new one unless an admin can already log in."""
    SetupLink.objects.all().delete()
    if User.objects.filter(is_superuser=True).exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
        return None
    secret = new_secret("mys")
    SetupLink.objects.create(digest=digest(secret))
    return secret


@transaction.atomic
def complete_setup(secret: str, username: str, password: str) -> User:
    # Of two requests only one deletes the row; a refused password rolls the deletion back, so the link survives it.
    deleted, _ = SetupLink.objects.filter(digest=digest(secret)).delete()
    if not deleted:
        raise Forbidden("This setup link has been used or replaced. Log in, or use the last link that was printed.")
    # An admin made from MODELYARD_ADMIN_TOKEN gets the name and password, and so keeps what the token created.
    admin = User.objects.filter(is_superuser=True).order_by("date_joined").first() or User(is_superuser=True)
    return _save_login(admin, username, password)
