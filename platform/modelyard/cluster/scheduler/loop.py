"""Reads the cluster, asks `decide`, and writes the decisions back."""

import logging
import time
from collections.abc import Callable
from datetime import datetime
from typing import NoReturn

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from modelyard.cluster import tasks
from modelyard.cluster.models import Attempt, Node, State, Workload
from modelyard.cluster.scheduler import decide
from modelyard.cluster.services import attempts

logger = logging.getLogger(__name__)

_INTERVAL = 0.25
_AFTER_AN_ERROR = 2.0


class Scheduler:
    def __init__(self, nudge: Callable[[str, str], None] = tasks.nudge) -> None:
        self._nudge = nudge
        self._last_pass: datetime | None = None
        self._expire_nothing_before = timezone.now()

    def run(self) -> NoReturn:
        while True:
            try:
                self.run_pass(timezone.now())
            except (DatabaseError, BrokerError) as error:
                logger.warning("A scheduling pass failed and will be repeated: %s", error)
                connection.close()
                time.sleep(_AFTER_AN_ERROR)
            time.sleep(_INTERVAL)

    def run_pass(self, now: datetime) -> None:
        if self._last_pass is None or now - self._last_pass > settings.LEASE / 2:
            self._expire_nothing_before = now + settings.LEASE
        decisions = decide.decide(self._snapshot(), now)
        self._last_pass = now
        # Each decision is a conditional write of its own, so one that the snapshot's age has spoilt does nothing.
        nudges = [nudge for decision in decisions if (nudge := _apply(decision, now))]
        try:
            for nudge in nudges:
                self._nudge(nudge.attempt_id, nudge.node_id)
        except BrokerError:
            attempts.explain_unclaimed("Waiting for the site's message broker, which does not answer.")
            raise

    def _snapshot(self) -> decide.Snapshot:
        live = Attempt.objects.filter(ended_at=None).values_list(
            "pk", "node", "workload__millicpus", "gpu_indices", "claimed_at", "nudged_at", "lease_expires_at"
        )
        held = [
            decide.AttemptView(id, node, millicpus, gpus, claimed_at is not None, nudged_at, lease)
            for id, node, millicpus, gpus, claimed_at, nudged_at, lease in live
        ]
        # Nodes are read after attempts, so that every attempt's node is among them.
        nodes = Node.objects.values_list("pk", "name", "millicpus", "gpus", "lease_expires_at")
        queue = Workload.objects.filter(state=State.QUEUED).order_by("created_at")
        return decide.Snapshot(
            nodes=[decide.NodeView(*node) for node in nodes],
            attempts=held,
            queue=[decide.QueuedView(*row) for row in queue.values_list("pk", "millicpus", "gpus", "reason")],
            expire_nothing_before=self._expire_nothing_before,
        )


def _apply(decision: decide.Decision, now: datetime) -> decide.Nudge | None:
    """Gives the message to send once the write has been committed."""
    match decision:
        case decide.Expire(attempt_id, reason):
            attempts.expire(attempt_id, reason, now)
        case decide.Wait(workload_id, reason):
            attempts.explain_wait(workload_id, reason)
        case decide.Nudge(attempt_id):
            attempts.note_nudge(attempt_id, now)
            return decision
        case decide.Place(workload_id, node_id, gpu_indices):
            if attempt := attempts.place(workload_id, node_id, gpu_indices, now):
                return decide.Nudge(attempt.pk, node_id)
    return None
