"""The controller's thread, apart from the scheduler's loop, which sampling and checking a trial must not hold up."""

import logging
import threading
import time

from django.db import InterfaceError, OperationalError, connection

from modelyard_training.sweeps.control import following, steering
from modelyard_training.sweeps.control.turns import Overtaken
from modelyard_training.sweeps.models import Fate, Sweep, SweepState, Trial

logger = logging.getLogger(__name__)

_IDLE_INTERVAL = 1.0
_BUSY_INTERVAL = 0.3
_REST_AFTER_TROUBLE = 10.0

_troubled_until: dict[str, float] = {}


def start() -> None:
    threading.Thread(target=_run, name="sweeps", daemon=True).start()


def tick() -> bool:
    """True if there was a sweep to look at. One sweep's trouble does not stop the others."""
    running = Sweep.objects.filter(state=SweepState.RUNNING).values_list("pk", flat=True)
    stopping = Trial.objects.filter(state=Fate.RUNNING).values_list("sweep", flat=True)
    ids = sorted({*running, *stopping})
    for id in ids:
        if time.monotonic() < _troubled_until.get(id, 0):
            continue
        try:
            sweep = Sweep.objects.select_related("project", "owner").defer("subject").get(pk=id)
            following.follow(sweep)
            steering.steer(sweep)
        except (Overtaken, Sweep.DoesNotExist):
            continue
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("The sweep %s could not be moved on, which will be tried again", id)
            _troubled_until[id] = time.monotonic() + _REST_AFTER_TROUBLE
    return bool(ids)


def _run() -> None:
    busy = False
    while True:
        time.sleep(_BUSY_INTERVAL if busy else _IDLE_INTERVAL)
        try:
            busy = tick()
        except Exception as error:
            logger.warning("Sweeps could not be moved on, and will be when the database is back: %s", error)
            connection.close()
            busy = False
