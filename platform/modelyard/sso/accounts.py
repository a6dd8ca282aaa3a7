"""Which account a person from the provider gets, and with which teams."""

from contextlib import suppress
from itertools import count

from django.conf import settings
from django.db import IntegrityError, transaction

from modelyard.accounts import services as accounts
from modelyard.accounts.models import Identity, User
from modelyard.audit import services as audit
from modelyard.core.errors import Conflict, Forbidden
from modelyard.sso.claims import Claims, Turned
from modelyard.teams import groups, invitations


class TurnedAway(Exception):
    def __init__(self, reason: Turned) -> None:
        super().__init__(reason)
        self.reason = reason


@transaction.atomic
def admit(claims: Claims, *, connect: User | None, invitation: str) -> User:
    """`connect` is a user who is logged in, and has asked to log in this way from now on."""
    roles = groups.roles_for(claims.groups)
    is_admin = bool(settings.OIDC_ADMIN_GROUP) and settings.OIDC_ADMIN_GROUP in claims.groups
    identity = Identity.objects.filter(issuer=settings.OIDC_ISSUER, subject=claims.subject).first()
    if identity is None:
        if not (connect or roles or invitation or is_admin or settings.OIDC_ADMIT_ALL):
            raise TurnedAway(Turned.NO_TEAM)
        newcomer = connect or accounts.create_user(_free_name(claims), None, enrol=not (roles or invitation))
        identity = _connect(newcomer, claims)
    elif connect and identity.user != connect:
        raise TurnedAway(Turned.CONNECTED)

    user = identity.user
    if not user.is_active:
        raise TurnedAway(Turned.DEACTIVATED)
    # For an account with a password the address can reset it, and so is the user's own to choose.
    if claims.email and claims.email != user.email and not user.has_usable_password():
        user = accounts.update_user(user, by=None, email=claims.email)
    user = _follow_admin_group(user, identity, is_admin)
    groups.synchronise(user, roles)
    if invitation:
        try:
            with suppress(Conflict):  # Their groups have given them that role already.
                invitations.accept(invitation, user)
        except Forbidden as error:
            raise TurnedAway(Turned.INVITATION) from error
    audit.record(user, "login.sso", user)
    return user


@transaction.atomic
def disconnect(user: User) -> None:
    if not user.has_usable_password():
        raise Conflict("You have no password, so you could not log in afterwards.")
    identity = user.identities.filter(issuer=settings.OIDC_ISSUER).first()
    if identity is None:
        raise Conflict("Your account is not connected to single sign-on.")
    # Otherwise what the groups gave would be kept for ever.
    if identity.made_admin:
        user = accounts.update_user(user, by=user, is_admin=False)
    groups.synchronise(user, {})
    audit.record(user, "sso.disconnect", user)
    identity.delete()


def _free_name(claims: Claims) -> str:
    holder = User.objects.filter(username__iexact=claims.username).first()
    if holder is None:
        return claims.username
    # It may be this person's older account, and a second one would keep them from connecting it.
    if not holder.identities.filter(issuer=settings.OIDC_ISSUER).exists():
        raise TurnedAway(Turned.NAME_TAKEN)
    names = (f"{claims.username}-{number}" for number in count(2))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())


def _connect(user: User, claims: Claims) -> Identity:
    audit.record(user, "sso.connect", user, subject=claims.subject)
    try:
        return user.identities.create(issuer=settings.OIDC_ISSUER, subject=claims.subject)
    except IntegrityError as error:
        raise TurnedAway(Turned.CONNECTED) from error


def _follow_admin_group(user: User, identity: Identity, is_admin: bool) -> User:
    if is_admin and not user.is_superuser:
        user = accounts.update_user(user, by=None, is_admin=True)
        Identity.objects.filter(pk=identity.pk).update(made_admin=True)
    elif identity.made_admin and not is_admin:
        with suppress(Conflict):  # The site keeps its last admin.
            user = accounts.update_user(user, by=None, is_admin=False)
    return user
