"""For site admins."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from ninja import Query, Router, Status

from modelyard.accounts import links, schemas, services
from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.accounts.models import User
from modelyard.accounts.services import resets
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page

router = Router()


@router.get("/users", response=Page[schemas.UserOut])
def list_users(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    """`search` looks at email addresses too."""
    require_admin(request.auth)
    users = User.objects.filter(Q(username__icontains=listing.search) | Q(email__icontains=listing.search))
    return listing.model_copy(update={"search": ""}).page(users.prefetch_related("identities"), "username")


@router.post("/users", response={201: schemas.UserOut})
def create_user(request: UserRequest, body: schemas.UserIn) -> Status[User]:
    require_admin(request.auth)
    return Status(201, services.create_user(**body.model_dump(), by=request.auth))


@router.patch("/users/{user_id}", response=schemas.UserOut)
def update_user(request: UserRequest, user_id: str, body: schemas.UserEdit) -> User:
    """Deactivating a user ends their tokens, sessions and notebooks. The site always keeps one active admin."""
    return services.update_user(_find(request, user_id), by=request.auth, **body.model_dump())


@router.post("/users/{user_id}/password-link", response={201: schemas.LinkOut})
def make_password_link(request: UserRequest, user_id: str) -> Status[dict[str, Any]]:
    """A link with which the user sets a new password, for a site that sends no email."""
    url = resets.issue_link(_find(request, user_id), links.site_url(request), by=request.auth)
    return Status(201, {"url": url, "expires_at": timezone.now() + timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)})


def _find(request: UserRequest, user_id: str) -> User:
    require_admin(request.auth)
    user = User.objects.filter(pk=user_id).first()
    if user is None:
        raise NotFound(f'There is no user "{user_id}".')
    return user
