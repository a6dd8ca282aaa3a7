from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from ninja import Schema
from pydantic import AwareDatetime, BaseModel, Field

from modelyard.audit.models import Entry
from modelyard.core.schemas import MAX_OFFSET

_SEARCHED = ("actor_name", "action", "target_id", "target_name", "team_name", "project_name", "details")
_MOST_WORDS = 10


class AuditEntryOut(Schema):
    id: int
    created_at: datetime
    actor_name: str = Field(description="Empty where the site itself acted, or nobody was logged in.")
    address: str = Field(description="Given to site admins only.")
    action: str
    target_id: str
    target_name: str
    team_id: str
    team_name: str
    project_name: str
    details: dict[str, Any]
    times: int


class EntryListing(BaseModel):
    search: str = Field("", max_length=200, description="Words, each of which is part of a name, an id or a detail.")
    team_id: str | None = Field(None, max_length=200)
    actor: str | None = Field(None, max_length=200, description="A username.")
    action: str | None = Field(None, max_length=200, description="An action, or the noun before its dot.")
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)

    def page(self, entries: QuerySet[Entry]) -> dict[str, Any]:
        for word in self.search.split()[:_MOST_WORDS]:
            entries = entries.filter(Q(*((f"{field}__icontains", word) for field in _SEARCHED), _connector=Q.OR))
        if self.action:
            entries = entries.filter(Q(action=self.action) | Q(action__startswith=f"{self.action}."))
        filters = {
            "team_id": self.team_id,
            "actor_name__iexact": self.actor,
            "created_at__gte": self.since,
            "created_at__lt": self.until,
        }
        entries = entries.filter(**{lookup: value for lookup, value in filters.items() if value})
        return {"items": list(entries[self.offset : self.offset + self.limit]), "count": entries.count()}
