from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils import timezone
from ninja import Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.api.queue import entries
from modelyard.core.schemas import Page
from modelyard.teams.access import find_team, teams_of
from modelyard.teams.models import Team
from modelyard.usage import forecasts, history, idle, reports, running, schemas

router = Router(tags=["usage"])


@router.get("/usage", response=schemas.ReportOut)
def get_usage(request: UserRequest, query: Query[schemas.ReportQuery]) -> schemas.ReportOut:
    """What your teams held in a period, by team, user, kind, GPU model and day."""
    return reports.report(_teams(request, query), *reports.period(query, timezone.now().date()))


@router.get("/usage.csv")
def export_usage(request: UserRequest, query: Query[schemas.ExportQuery]) -> HttpResponse:
    since, until = reports.period(query, timezone.now().date())
    # Without the byte order mark, Excel misreads names that are not ASCII.
    text = "\ufeff" + reports.as_csv(_teams(request, query), since, until, query.by)
    name = "-".join(["usage", *(["by", query.by] if query.by else []), str(since), "to", str(until)])
    disposition = f'attachment; filename="{name}.csv"'
    return HttpResponse(text, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


@router.get("/usage/history", response=schemas.HistoryOut)
def get_usage_history(request: UserRequest, query: Query[schemas.HistoryQuery]) -> schemas.HistoryOut:
    """Allocation against real use over time."""
    whole_site = request.auth.is_superuser and query.team is None
    return history.history(query, _teams(request, query), timezone.now(), with_capacity=whole_site)


@router.get("/usage/forecasts", response=schemas.ForecastsOut)
def get_usage_forecasts(request: UserRequest, query: Query[schemas.TeamQuery]) -> schemas.ForecastsOut:
    """This month's GPU-hours against each budget, and where they will stand at its end."""
    return forecasts.forecasts(_teams(request, query), timezone.now())


@router.get("/usage/running", response=Page[schemas.RunningOut])
def list_running(request: UserRequest, query: Query[schemas.RunningQuery]) -> dict[str, Any]:
    """Your teams' workloads that hold hardware now, those with the most GPUs first."""
    page = query.page(running.among(entries(request).filter(team__in=_teams(request, query))), name_field="shown_name")
    stays = running.stays(page["items"], timezone.now())
    items = [workload for workload in page["items"] if workload.pk in stays]
    for workload in items:
        workload.current_stay = stays[workload.pk]
    return page | {"items": items}


@router.get("/usage/idle", response=schemas.IdleOut)
def list_idle_holders(request: UserRequest, query: Query[schemas.TeamQuery]) -> schemas.IdleOut:
    """Workloads that hold GPUs and do nothing with them, the most wasteful first."""
    holders = idle.holders(_teams(request, query), timezone.now())
    # What the caller may know about a workload, and do to it, is decided as in the queue.
    shown = entries(request).filter(pk__in=[holder.workload.pk for holder in holders]).in_bulk()
    items = [_describe(holder, shown[holder.workload.pk]) for holder in holders if holder.workload.pk in shown]
    return schemas.IdleOut(
        after_minutes=settings.IDLE_AFTER.total_seconds() / 60,
        gpus=sum(item.gpus for item in items),
        wasted_hours=sum(item.wasted_hours for item in items),
        items=items,
    )


@router.get("/usage/legend", response=schemas.LegendOut)
def get_team_legend(request: UserRequest) -> schemas.LegendOut:
    """Your teams, each with the number of the colour that it has in every chart."""
    places = {id: place for place, id in enumerate(Team.objects.order_by("created_at").values_list("pk", flat=True))}
    mine = teams_of(request.auth).values_list("pk", "name")
    return schemas.LegendOut(items=[schemas.TeamKey(id=id, name=name, colour=places.get(id, 0)) for id, name in mine])


def _teams(request: UserRequest, query: schemas.TeamQuery) -> QuerySet[Team]:
    if query.team is None:
        return teams_of(request.auth)
    return Team.objects.filter(pk=find_team(request.auth, query.team).pk)


def _describe(holder: idle.Holder, workload: Any) -> schemas.IdleHolder:
    return schemas.IdleHolder(
        id=workload.pk,
        kind=workload.kind,
        name=workload.shown_name,
        project_id=workload.project_id if workload.can_open else None,
        can_stop=workload.can_stop,
        owner=workload.owner.username,
        team_id=workload.team_id,
        team=workload.team.name,
        nodes=sorted(holder.nodes),
        gpus=holder.gpus,
        gpu_model=holder.gpu_model,
        idle_since=holder.since,
        wasted_hours=holder.wasted_hours,
        stopping=workload.cancel_requested,
    )
