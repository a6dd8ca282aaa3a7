from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.core import hooks
from modelyard.core.errors import Conflict, Invalid


@transaction.atomic
def create_user(
    username: str,
    password: str | None,
    *,
    is_admin: bool = False,
    email: str = "",
    by: User | None = None,
    enrol: bool = True,
) -> User:
    """Without a password, the user logs in by single sign-on. `enrol` is off for one who is about to join a team."""
    user = save_login(User(is_superuser=is_admin, email=email), username, password)
    audit.record(by, "user.create", user, is_admin=is_admin)
    if enrol:
        hooks.run("user_created", user)
    return user


def find_active(username: str) -> User:
    user = User.objects.filter(username__iexact=username, is_active=True).first()
    if user is None:
        raise Invalid(f'There is no user called "{username}". A team\'s admin can invite them.')
    return user


def save_login(user: User, username: str, password: str | None) -> User:
    user.username = User.normalize_username(username)
    _check_fields(user)
    set_password(user, password)
    return _save(user)


def set_password(user: User, password: str | None) -> None:
    try:
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from error
    user.set_password(password)


@transaction.atomic
def update_user(
    user: User,
    *,
    by: User | None,
    username: str | None = None,
    email: str | None = None,
    is_admin: bool | None = None,
    is_active: bool | None = None,
) -> User:
    """Changes what is given. Deactivating ends the user's tokens and sessions for good."""
    # With every admin locked, two who remove each other at once cannot both see the other remain.
    admins = list(User.objects.select_for_update(no_key=True).filter(is_superuser=True, is_active=True).order_by("pk"))
    user = User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if admins == [user] and False in (is_admin, is_active):
        raise Conflict(f"{user.username} is the only site admin. Make another first.")
    trail.needs_no_entry()

    if username is not None and (name := User.normalize_username(username)) != user.username:
        audit.record(by, "user.rename", user, to=name)
        user.username = name
    if email is not None and email != user.email:
        audit.record(by, "user.set_email", user, to=email)
        user.email = email
    standing = (user.is_superuser, user.is_active)
    if is_admin is not None and is_admin != user.is_superuser:
        audit.record(by, "user.make_admin" if is_admin else "user.unmake_admin", user)
        user.is_superuser = is_admin
        user.identities.update(made_admin=False)
    if is_active is not None and is_active != user.is_active:
        audit.record(by, "user.reactivate" if is_active else "user.deactivate", user)
        user.is_active = is_active
        user.deactivations += not is_active
        # On reactivation too, for a token that was being made just as the user was deactivated.
        user.tokens.all().delete()
    _check_fields(user)
    _save(user)
    if standing != (user.is_superuser, user.is_active):
        hooks.run("standing_changed", user)
    return user


def _check_fields(user: User) -> None:
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from error


def _save(user: User) -> User:
    taken = Conflict(f'The username "{user.username}" is taken.')
    # Logging in ignores case, so two names may not differ by case alone.
    if User.objects.filter(username__iexact=user.username).exclude(pk=user.pk).exists():
        raise taken
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError as error:
        raise taken from error
    return user
