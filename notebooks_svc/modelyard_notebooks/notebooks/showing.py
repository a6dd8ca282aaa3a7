"""Notebooks as the API gives them, in a fixed number of queries."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import Attempt
from modelyard.cluster.schemas import HardwareOut
from modelyard.cluster.services import workloads
from modelyard.core.errors import NotFound
from modelyard_notebooks.notebooks import access, idleness
from modelyard_notebooks.notebooks.models import Notebook, Policy, Stay

_POROUS = "Its network is switched off, but its node has no sandbox, so code that ignores the proxy still reaches out."


def rows() -> QuerySet[Notebook]:
    latest = Prefetch("workload", workloads.shown().select_related("stay"))
    return Notebook.objects.select_related("project", "owner", "home__node").prefetch_related(latest)


def one(request: UserRequest, notebook: Notebook) -> dict[str, Any]:
    """As it is now, after whatever the request has changed."""
    if (fresh := rows().filter(pk=notebook.pk).first()) is None:
        raise NotFound(f'"{notebook.name}" has just been deleted.')
    return several(request, [fresh])[0]


def several(request: UserRequest, notebooks: Sequence[Notebook]) -> list[dict[str, Any]]:
    """They come from `rows`."""
    policy, now = Policy.current(), timezone.now()
    managed = access.managed_projects(request, {notebook.project_id for notebook in notebooks})
    shown = []
    for notebook in notebooks:
        mine = notebook.owner_id == request.auth.pk
        rights = {"mine": mine, "can_manage": mine or notebook.project_id in managed}
        shown.append(_settings(notebook, policy) | rights | _latest_stay(notebook, policy, now, mine=mine))
    return shown


def _settings(notebook: Notebook, policy: Policy) -> dict[str, Any]:
    as_they_are = ("id", "project_id", "name", "owner_id", "state", "repository", "ref", "home")
    return {name: getattr(notebook, name) for name in (*as_they_are, "created_at", "used_at")} | {
        "project": notebook.project.name,
        "owner": notebook.owner.username,
        "hardware": notebook.size,
        "environment": notebook.environment or None,
        "secrets": dict(sorted(notebook.secrets.items())),
        "idle_seconds": round(policy.idle_time_of(notebook).total_seconds()),
        "own_idle_seconds": round(notebook.idle_time.total_seconds()) if notebook.idle_time else None,
        "network": policy.gives_network_to(notebook),
        "network_override": notebook.network,
    }


def _latest_stay(notebook: Notebook, policy: Policy, now: datetime, *, mine: bool) -> dict[str, Any]:
    workload = notebook.workload
    # The workload is read after the notebook, which may have been deleted in between.
    stay = getattr(workload, "stay", None) or Stay()
    stay.notebook, live = notebook, None
    if workload:
        # A failure quotes the log, which only its owner may read.
        workload.can_open = mine  # type: ignore[attr-defined]
        live = next((attempt for attempt in workload.attempts.all() if attempt.ended_at is None), None)
    is_porous = live is not None and live.node.sandbox_problem and not policy.gives_network_to(notebook)
    problems = (stay.problem, stay.shared_absent, _POROUS if is_porous else "")
    return {
        "reason": workload.reason if workload else "",
        "stopped_for": stay.stopped_for or None,
        "restart_needed": notebook.is_active and _differs(notebook, stay),
        "node": live.node.name if live else None,
        "workload": workload,
        "activity": _activity(stay, live, policy, now) if live and notebook.state == "running" else None,
        "memory_kills": stay.memory_kills,
        "memory_killed_at": stay.memory_killed_at,
        "problems": [text for text in problems if text and mine and notebook.is_active],
    }


def _differs(notebook: Notebook, stay: Stay) -> bool:
    held = HardwareOut.of(stay.workload).model_dump(include=set(notebook.size))
    return held != notebook.size or (stay.environment, stay.secrets) != (notebook.environment, notebook.secrets)


def _activity(stay: Stay, attempt: Attempt, policy: Policy, now: datetime) -> dict[str, Any]:
    facts = policy.facts_of(stay)
    near = idleness.decide(facts, now).ending
    end = near or idleness.ending(facts)
    return {
        "busy": stay.busy,
        "answering": stay.silent_since is None,
        "kernels": stay.kernels,
        "terminals": stay.terminals,
        "active_at": facts.active_at,
        "stops_at": end.at if end else None,
        "stops_in_seconds": max((end.at - now).total_seconds(), 0) if end else None,
        "stops_for": end.cause if end else None,
        "warning": near is not None,
        "lifetime_ends_at": facts.started_at + facts.lifetime if facts.lifetime else None,
        "cpus": attempt.cores_busy,
        "memory_mb": attempt.memory_used_mb,
        "gpu_utilisation": attempt.gpu_utilisation,
    }
