from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Router, Status

from modelyard.accounts import schemas, services
from modelyard.accounts.auth import UserRequest
from modelyard.accounts.models import User
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page

router = Router()


@router.get("/tokens", response=Page[schemas.TokenOut])
def list_tokens(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(request.auth.tokens.all())


@router.post("/tokens", response={201: schemas.NewTokenOut})
def create_token(request: UserRequest, body: schemas.TokenIn) -> Status[dict[str, Any]]:
    """A token that is made with another ends no later than that one."""
    return new_token(request, request.auth, body.name, body.expires_in_days)


@router.delete("/tokens/{token_id}", response={204: None})
def revoke_token(request: UserRequest, token_id: str) -> Status[None]:
    token = request.auth.tokens.filter(pk=token_id).first()
    if token is None:
        raise NotFound(f'You have no token "{token_id}".')
    services.revoke_token(token, by=request.auth)
    return Status(204, None)


def new_token(request: HttpRequest, user: User, name: str, days: int | None) -> Status[dict[str, Any]]:
    parent = getattr(request, "api_token", None)
    ends = [timezone.now() + timedelta(days=days) if days else None, parent.expires_at if parent else None]
    token, secret = services.create_token(user, name, min(filter(None, ends), default=None))
    return Status(201, {"token": token, "secret": secret})
