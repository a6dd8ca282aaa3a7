"""The first admin."""

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction
from django.db.models import Q

from modelyard.accounts.models import ApiToken, SetupLink, User
from modelyard.accounts.services import users
from modelyard.audit import services as audit
from modelyard.core import hooks
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Forbidden

_ADMINS = User.objects.filter(is_superuser=True, is_active=True)
_NO_PASSWORD = Q(password__startswith=UNUSABLE_PASSWORD_PREFIX)


@transaction.atomic
def create_first_admin(secret: str) -> bool:
    """On a site without users, makes an admin who has `secret` as an API token and no password yet."""
    if User.objects.exists():
        return False
    admin = users.create_user("admin", None, is_admin=True)
    ApiToken.objects.create(user=admin, name="MODELYARD_ADMIN_TOKEN", digest=digest(secret))
    return True


@transaction.atomic
def issue_setup_link() -> str | None:
    """Ends any earlier link, and gives the secret of a new one unless an admin can already log in."""
    SetupLink.objects.all().delete()
    if _ADMINS.filter(~_NO_PASSWORD | Q(identities__issuer=settings.OIDC_ISSUER)).exists():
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
    waiting = _ADMINS.filter(_NO_PASSWORD, identities=None).order_by("date_joined").first()
    admin = users.save_login(waiting or User(is_superuser=True), username, password)
    audit.record(admin, "user.set_up", admin)
    if waiting is None:
        hooks.run("user_created", admin)
    return admin
