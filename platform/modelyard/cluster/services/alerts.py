"""The notices that the cluster sends."""

from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils.module_loading import import_string

from modelyard.accounts.models import User
from modelyard.cluster.durations import spell
from modelyard.cluster.models import GpuQuota, Workload
from modelyard.cluster.services import ledger
from modelyard.notices.models import Notice
from modelyard.notices.services import notify
from modelyard.teams.models import Role

WARN_AT = 0.8


def failed(workload: Workload) -> None:
    if not any(import_string(name)(workload) for name in settings.WORKLOAD_PARTS):
        _tell_owner(workload, Notice.Kind.FAILURE, "failed")


def preempted(workload: Workload) -> None:
    _tell_owner(workload, Notice.Kind.PREEMPTION, "was preempted")


def stopped(workload: Workload) -> None:
    _tell_owner(workload, Notice.Kind.PREEMPTION, "was stopped by an admin")


def hung(workload: Workload, still_for: timedelta) -> None:
    seconds = max(1, int(still_for.total_seconds()))
    span = spell(timedelta(seconds=seconds if seconds < 60 else seconds - seconds % 60))
    text = f"It has printed nothing, and used no CPU or GPU, for {span}. It keeps its hardware until it is cancelled."
    _tell_owner(workload, Notice.Kind.HANG, "seems to be hung", text)


def check_budgets(now: datetime) -> None:
    """Tells a team's members and the site's admins, once for each threshold, month and size of budget."""
    quotas = list(GpuQuota.objects.filter(monthly_hours__gt=0).select_related("team"))
    spent = ledger.gpu_hours_this_month(now) if quotas else {}
    for quota in quotas:
        hours, budget = spent.get((quota.team_id, quota.gpu_model), 0), quota.monthly_hours or 0
        if hours < WARN_AT * budget:
            continue
        percent = 100 if hours >= budget else round(100 * WARN_AT)
        members = quota.team.members.filter(role__in=Role.MEMBER.and_above()).values("user")
        people = User.objects.filter(Q(pk__in=members) | Q(is_superuser=True), is_active=True)
        effect = "No more of its work starts" if percent == 100 else "At 100%, no more of its work will start"
        notify(
            people.values_list("pk", flat=True),
            Notice.Kind.BUDGET,
            key=f"budget {quota.team_id} {quota.gpu_model} {now.astimezone(UTC):%Y-%m} {budget!r} {percent}",
            title=f"Team {quota.team.name} has used {percent}% of its {quota.gpu_model} budget",
            text=f"It has used {hours:,.1f} of this month's {budget:,g} GPU-hours. {effect} on these GPUs until next "
            "month, unless a site admin raises the budget. Work that is running goes on.",
            link=f"/usage?team={quota.team_id}",
        )


def _tell_owner(workload: Workload, kind: Notice.Kind, event: str, text: str = "") -> None:
    notify(
        [workload.owner_id],
        kind,
        key=f"{workload.pk} {workload.attempt} {event}",
        title=f"{workload.name} {event}",
        text=text or workload.reason,
        link=f"/projects/{workload.project_id}/jobs/{workload.pk}",
    )
