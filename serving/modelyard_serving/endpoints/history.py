"""What has happened to an endpoint, and why."""

from datetime import datetime

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.notices.models import Notice
from modelyard.notices.services import notify
from modelyard_serving.endpoints.control.views import Note
from modelyard_serving.endpoints.models import Endpoint

# Of each kind, so that a day of scaling does not push out the last rollback.
_KEPT = 500


def record(endpoint: Endpoint, note: Note, now: datetime, by: User | None = None) -> None:
    event = endpoint.events.create(at=now, kind=note.kind, text=note.text, user=by)
    alike = endpoint.events.filter(kind=note.kind)
    if surplus := list(alike.values_list("pk", flat=True)[_KEPT:]):
        alike.filter(pk__in=surplus).delete()
    if by is None and note.kind == "rolled_back":
        audit.record(None, "endpoint.rollback", endpoint, team_id=endpoint.project.team_id, reason=note.text)
        notify(
            [endpoint.owner_id] if endpoint.owner_id else [],
            Notice.Kind.ROLLBACK,
            key=f"rollback {endpoint.pk} {event.pk}",
            title=f"{endpoint.name} was rolled back",
            text=note.text,
            link=f"/projects/{endpoint.project_id}/endpoints/{endpoint.pk}/rollout",
        )
