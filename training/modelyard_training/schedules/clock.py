"""The thread that fires schedules, apart from the scheduler's loop, which checking a pipeline must not hold up."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from modelyard.cluster.models import ACTIVE, State
from modelyard_training.schedules import alerts, firing, outlook
from modelyard_training.schedules.models import Fate, Firing, Overlap, Schedule

logger = logging.getLogger(__name__)

_INTERVAL = 1.0
_OWNERS_CHECKED_EVERY = 30.0


def start() -> None:
    threading.Thread(target=_run, name="schedules", daemon=True).start()


def tick(now: datetime) -> None:
    _close_ended()
    _for_each(Schedule.objects.filter(next_due_at__lte=now), partial(firing.note_due, now=now))
    live = Firing.objects.filter(open=True)
    blocked = live.filter(workload__state__in=ACTIVE).exclude(schedule__overlap=Overlap.ALLOW).values("schedule")
    waiting = Schedule.objects.filter(pk__in=live.filter(fate=Fate.WAITING).values("schedule"))
    _for_each(waiting.exclude(pk__in=blocked), _start_waiting)


def check_owners() -> None:
    """Each due time checks too. This tells the project now, and not when next month's run is already due."""
    running = Schedule.objects.exclude(next_due_at=None)
    pairs = running.select_related("owner").only("owner", "project")
    unbacked = [each.pk for each in pairs if firing.lack_of(each.owner, each)]
    _for_each(
        running.filter(pk__in=unbacked), transaction.atomic(lambda id: firing.stop_if_unbacked(firing.locked(id)))
    )


def _start_waiting(schedule_id: str) -> None:
    # The first analysis of a kind of pipeline loads libraries for seconds, which must not be spent holding locks.
    outlook.problems(Schedule.objects.get(pk=schedule_id))
    firing.start_waiting(schedule_id)


def _close_ended() -> None:
    ended = Firing.objects.filter(open=True, fate=Fate.STARTED).exclude(workload__state__in=ACTIVE)
    for each in ended.select_related("workload", "schedule"):
        if each.workload and each.workload.state == State.FAILED:
            alerts.failed(each)
        Firing.objects.filter(pk=each.pk).update(open=False)


def _for_each(schedules: QuerySet[Schedule], action: Callable[[str], object]) -> None:
    """One schedule's trouble does not stop the others."""
    for id in list(schedules.order_by("next_due_at").values_list("pk", flat=True)):
        try:
            action(id)
        except Schedule.DoesNotExist:
            continue
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("The schedule %s could not be handled, which will be tried again", id)


def _run() -> None:
    check_at = 0.0
    while True:
        time.sleep(_INTERVAL)
        try:
            tick(timezone.now())
            if time.monotonic() >= check_at:
                check_owners()
                check_at = time.monotonic() + _OWNERS_CHECKED_EVERY
        except Exception as error:
            logger.warning("Schedules could not be fired, and will be when the database is back: %s", error)
            connection.close()
