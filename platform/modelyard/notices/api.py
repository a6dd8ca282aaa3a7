from typing import Any

from ninja import Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.notices import schemas, services

router = Router(tags=["notices"])


def _unread(request: UserRequest) -> dict[str, int]:
    return {"unread": request.auth.notices.filter(read_at=None).count()}


@router.get("/notices", response=schemas.NoticePage)
def list_notices(request: UserRequest, listing: Query[schemas.NoticeListing]) -> dict[str, Any]:
    """Your own, the newest first."""
    notices = request.auth.notices.all()
    return listing.page(notices.filter(read_at=None) if listing.unread else notices, "title") | _unread(request)


@router.post("/notices/read", response=schemas.UnreadOut)
def mark_notices_read(request: UserRequest, body: schemas.ReadIn) -> dict[str, int]:
    services.mark_read(request.auth, body.ids)
    return _unread(request)
