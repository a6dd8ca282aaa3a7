"""Reads the cluster, asks `decide`, and writes the plan back."""

import gc
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NoReturn

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from modelyard.cluster import tasks
from modelyard.cluster.kinds import kind_named
from modelyard.cluster.scheduler import reading
from modelyard.cluster.scheduler.decide import decide
from modelyard.cluster.scheduler.plan import Nudge
from modelyard.cluster.services import alerts, attempts, doorbell, ledger, placing, preempting, workloads
from modelyard.cluster.services.bulletin import Bulletin

logger = logging.getLogger(__name__)

_LISTEN_EVERY = 0.05
_ROUTINE_PASS_EVERY = 1.0
_AFTER_AN_ERROR = 2.0
_CHARGE_EVERY = timedelta(seconds=10)


@contextmanager
def _collection_deferred() -> Iterator[None]:
    """A pass makes many objects that all live until its end, so looking for garbage meanwhile only slows it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Scheduler:
    """Any number may run at once."""

    def __init__(self, nudge: Callable[[str, str], None] = tasks.nudge) -> None:
        # Importing them takes half a second, which the first pass would otherwise spend.
        self._kinds = [kind_named(name) for name in settings.WORKLOAD_KINDS]
        self._nudge = nudge
        self._bulletin = Bulletin()
        self._last_pass: datetime | None = None
        self._last_charge: datetime | None = None
        self._expire_nothing_before = timezone.now()

    def run(self) -> NoReturn:
        while True:
            try:
                rings, began = doorbell.rings(), time.monotonic()
                self.run_pass(timezone.now())
                self._rest(rings, time.monotonic() - began)
            except (DatabaseError, BrokerError) as error:
                logger.warning("A scheduling pass failed and will be repeated: %s", error)
                connection.close()
                time.sleep(_AFTER_AN_ERROR)

    @_collection_deferred()
    def run_pass(self, now: datetime) -> None:
        if self._last_pass is None or now - self._last_pass > settings.LEASE / 2:
            self._expire_nothing_before = now + settings.LEASE
        self._keep_house(now)
        snapshot, told = reading.snapshot(now, self._expire_nothing_before)
        plan = decide(snapshot, now)
        self._last_pass = now

        # Each write is conditional, so one that the snapshot's age has spoilt does nothing.
        for expiry in plan.expiries:
            attempts.expire(expiry.attempt_id, expiry.reason, now)
        preempting.preempt(plan.stops, plan.reclaims, now)
        placed = placing.start(plan.starts, now, plan.shrunk)
        attempts.note_nudges([nudge.attempt_id for nudge in plan.nudges], now)
        try:
            for nudge in [*(Nudge(attempt.pk, attempt.node_id) for attempt in placed), *plan.nudges]:
                self._nudge(nudge.attempt_id, nudge.node_id)
        except BrokerError:
            attempts.explain_unclaimed("Waiting for the site's message broker, which does not answer.")
            raise
        finally:
            self._bulletin.post(snapshot, plan, told, now)

    def _keep_house(self, now: datetime) -> None:
        workloads.end_sessions_of_deactivated_users()
        for kind in self._kinds:
            kind.tend(now)
        if self._last_charge is None or now - self._last_charge >= _CHARGE_EVERY:
            ledger.charge_live(now)
            alerts.check_budgets(now)
            self._last_charge = now

    def _rest(self, rings: int, pass_seconds: float) -> None:
        """Until the bell rings. Routine passes, which notice leases and time, take about a twentieth of a core."""
        routine = min(max(_ROUTINE_PASS_EVERY, 20 * pass_seconds), settings.LEASE.total_seconds() / 4)
        due = time.monotonic() + routine
        time.sleep(_LISTEN_EVERY)
        while time.monotonic() < due and doorbell.rings() == rings:
            time.sleep(_LISTEN_EVERY)
