"""Clearing away what has expired, failed or been interrupted. Every web process does, since repeats are harmless."""

import logging
import threading
import time

from django.db import connection

from modelyard.datasets.services import imports, uploads
from modelyard.storage import holds

logger = logging.getLogger(__name__)

_INTERVAL = 60


def tidy() -> None:
    uploads.discard_expired()
    imports.settle_ended()
    holds.sweep()


def start() -> None:
    threading.Thread(target=_repeat, name="upkeep", daemon=True).start()


def _repeat() -> None:
    while True:
        time.sleep(_INTERVAL)
        try:
            tidy()
        except Exception:
            logger.exception("Old uploads and files could not be cleared away, which will be tried again")
        finally:
            connection.close()
