"""The thread, in each scheduler's process, that deletes what has been kept for long enough."""

import logging
import threading
import time
from datetime import datetime

from django.db import connection
from django.utils import timezone

from modelyard_serving.watching import captures, drift, intake, traffic

logger = logging.getLogger(__name__)

_INTERVAL = 300.0


def start() -> None:
    threading.Thread(target=_run, name="endpoint records", daemon=True).start()


def sweep(now: datetime) -> None:
    for prune in (intake.prune, traffic.prune, captures.prune, drift.prune):
        prune(now)


def _run() -> None:
    while True:
        try:
            sweep(timezone.now())
        except Exception as error:
            logger.warning("Endpoints' old records could not be deleted: %s", error)
        finally:
            connection.close()
        time.sleep(_INTERVAL)
