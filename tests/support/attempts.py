"""Takes a workload through its states as a scheduler and an agent would, but with no process."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection
from django.utils import timezone

from modelyard.cluster.services import attempts


def start(workload_id, node):
    """Gives the running attempt and its token."""
    attempt = attempts.place(workload_id, node.pk, [], timezone.now())
    token = attempts.claim(attempt.pk, node.pk)
    attempts.mark_running(attempt.pk)
    return attempt, token


def at_once(*actions):
    """Runs each action in a thread with a database connection of its own, and gives the results."""
    barrier = Barrier(len(actions))

    def run(action):
        barrier.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))
