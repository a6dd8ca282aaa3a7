"""Deleting what has been kept for long enough. Old runs go to the trash first, so a wrong setting can be undone."""

import logging
import threading
import time
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils import timezone
from django.utils.module_loading import import_string

from modelyard.audit import services as audit
from modelyard.cluster.models import ACTIVE
from modelyard_training.tracking import instants
from modelyard_training.tracking.models import SYSTEM, Experiment, Receipt, Series, TrackedRun
from modelyard_training.tracking.services import deleting

logger = logging.getLogger(__name__)

_INTERVAL = 3600.0
_RECEIPTS_LAST = timedelta(days=1)
_LONGEST_DAYS = 100_000  # Much more would reach back past the first date.


def start() -> None:
    """In each scheduler's process. Several may sweep at once."""
    threading.Thread(target=_repeat, name="tracking retention", daemon=True).start()


def sweep(now: datetime) -> None:
    _expire_runs(now)
    _expire_system_metrics(now)
    _empty_trash(now)
    Receipt.objects.filter(created_at__lt=now - _RECEIPTS_LAST).delete()


def _expire_runs(now: datetime) -> None:
    for own in set(Experiment.objects.order_by().values_list("retention_days", flat=True).distinct()):
        if not (days := settings.TRACKING_DAYS if own is None else own):
            continue
        due = _unprotected(_before(now, days)).filter(experiment__retention_days=own, deleted_at=None)
        for experiment in Experiment.objects.filter(pk__in=due.values("experiment")).select_related("project"):
            with transaction.atomic():
                if count := due.filter(experiment=experiment).update(deleted_at=now):
                    team_id = experiment.project.team_id
                    audit.record(None, "experiment.expire_runs", experiment, team_id=team_id, runs=count, days=days)


def _expire_system_metrics(now: datetime) -> None:
    if days := settings.TRACKING_SYSTEM_DAYS:
        before = _before(now, days)
        runs = _unprotected(before).exclude(experiment__retention_days=0)
        old = Series.objects.alias(start=Left("name", len(SYSTEM))).filter(start=SYSTEM, run__in=runs)
        for run_id in set(old.filter(last_time__lt=instants.ms(before)).values_list("run", flat=True)):
            old.filter(run=run_id).delete()


def _empty_trash(now: datetime) -> None:
    if days := settings.TRACKING_TRASH_DAYS:
        runs = TrackedRun.objects.filter(deleted_at__lt=_before(now, days)).only("project")
        # One at a time, since any may be restored meanwhile.
        while run := runs.order_by("deleted_at").first():
            deleting.delete_run(run)
        for experiment in Experiment.objects.filter(deleted_at__lt=_before(now, days), runs=None):
            deleting.delete_if_empty(experiment)


def _unprotected(untouched_since: datetime) -> QuerySet[TrackedRun]:
    runs = TrackedRun.objects.filter(updated_at__lt=untouched_since, kept=False).exclude(workload__state__in=ACTIVE)
    for name in settings.TRACKED_RUN_USES:
        runs = runs.exclude(import_string(name)())
    return runs


def _before(now: datetime, days: float) -> datetime:
    return now - timedelta(days=min(days, _LONGEST_DAYS))


def _repeat() -> None:
    while True:
        try:
            sweep(timezone.now())
        except Exception as error:
            logger.warning("Old tracked runs could not be deleted, which will be tried again: %s", error)
        finally:
            connection.close()
        time.sleep(_INTERVAL)
