from django.contrib.auth.base_user import AbstractBaseUser
from django.db.models import Model

from modelyard.audit.models import Entry


def record(actor: AbstractBaseUser | None, action: str, target: Model, *, team_id: str = "", **details: object) -> None:
    """Call it in the transaction that makes the change. `action` is `noun.verb`; no actor means the site itself."""
    Entry.objects.create(
        actor_id=actor.pk if actor else None,
        actor_name=actor.get_username() if actor else "",
        action=action,
        target_id=str(target.pk),
        target_name=str(target)[:300],
        team_id=team_id,
        details=details,
    )
