import re
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.contrib.auth.base_user import AbstractBaseUser
from django.db.models import F, Model
from django.utils import timezone

from modelyard.audit import trail
from modelyard.audit.models import Entry
from modelyard.audit.trail import Target

_REPEATS_WITHIN = timedelta(minutes=15)
_SECRET = re.compile(r"(^|_)(password|secret|token|credentials?|(api|access|private|secret)_key)$", re.IGNORECASE)


def record(actor: AbstractBaseUser | None, action: str, target: Model, *, team_id: str = "", **details: object) -> None:
    """Call it in the transaction that makes the change. `action` is `noun.verb`; no actor means the site itself."""
    _entry(actor, action, Target.of(target), team_id, details).save()


def record_repeatable(actor: AbstractBaseUser | None, action: str, target: Target, *, team_id: str = "") -> None:
    """For what may come in a stream, such as autosave. A repeat is counted, if nothing happened to the target since."""
    entry = _entry(actor, action, target, team_id, {})
    last = Entry.objects.filter(target_id=target.id, created_at__gte=timezone.now() - _REPEATS_WITHIN).first()
    alike = ("actor_id", "action", "target_name", "address", "details")
    if last and all(getattr(last, field) == getattr(entry, field) for field in alike):
        Entry.objects.filter(pk=last.pk).update(times=F("times") + 1)
    else:
        entry.save()


def _entry(actor: AbstractBaseUser | None, action: str, target: Target, team_id: str, details: dict[str, Any]) -> Entry:
    context = trail.current()
    context.settled = True
    team_id = team_id or context.team_id
    if hasattr(context.request, "project_scope"):
        details = details | {"through": "a workload"}
    # Teams lie above this app, which therefore knows them only by name.
    names = apps.get_model("teams", "Team").objects.filter(pk=team_id).values_list("name", flat=True)
    return Entry(
        actor_id=actor.pk if actor else None,
        actor_name=actor.get_username() if actor else "",
        address=context.address,
        action=action[:60],
        target_id=target.id,
        target_name=target.name,
        team_id=team_id,
        team_name=(team_id and names.first()) or "",
        project_name=context.project_name,
        details=_without_secrets(details),
    )


def _without_secrets(value: Any) -> Any:
    """Callers are not to pass any. This catches the one who passes a whole form."""
    if isinstance(value, dict):
        return {key: "(hidden)" if _SECRET.search(str(key)) else _without_secrets(item) for key, item in value.items()}
    return [_without_secrets(item) for item in value] if isinstance(value, list | tuple) else value
