"""What site admins decide about notebooks."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.durations import spell
from modelyard.core.errors import Invalid
from modelyard_notebooks.notebooks.models import Notebook, Policy, Stay
from modelyard_notebooks.notebooks.schemas.policy import NotebookPolicyIn


@transaction.atomic
def change(body: NotebookPolicyIn, *, by: User) -> Policy:
    policy, _ = Policy.objects.select_for_update().get_or_create(pk=1)
    if body.longest_idle_seconds:
        policy.longest_idle_time = timedelta(seconds=body.longest_idle_seconds)
        policy.default_idle_time = min(policy.default_idle_time, policy.longest_idle_time)
    if body.default_idle_seconds:
        policy.default_idle_time = timedelta(seconds=body.default_idle_seconds)
    if policy.default_idle_time > policy.longest_idle_time:
        default, longest = spell(policy.default_idle_time), spell(policy.longest_idle_time)
        raise Invalid(f"The default idle time, {default}, cannot be over the longest, {longest}.")
    if "lifetime_seconds" in body.model_fields_set:
        policy.lifetime = timedelta(seconds=body.lifetime_seconds) if body.lifetime_seconds else None
    if body.network is not None:
        policy.network = body.network
    policy.save()
    latest = timezone.now() + policy.longest_idle_time
    Stay.objects.filter(kept_until__gt=latest).update(kept_until=latest)
    audit.record(by, "notebook_policy.update", policy, **body.model_dump(exclude_unset=True))
    return policy


@transaction.atomic
def set_network(notebook: Notebook, network: bool | None, *, by: User) -> None:
    Notebook.objects.filter(pk=notebook.pk).update(network=network)
    audit.record(by, "notebook.set_network", notebook, team_id=notebook.project.team_id, network=network)


def allowed(idle_time: timedelta) -> timedelta:
    """Refuses one that is longer than users may choose."""
    if idle_time > (longest := Policy.current().longest_idle_time):
        raise Invalid(
            f"On this site a notebook may be idle for at most {spell(longest)}, not {spell(idle_time)}. "
            "One that is busy is never idle."
        )
    return idle_time
