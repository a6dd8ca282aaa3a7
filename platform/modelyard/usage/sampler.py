"""The thread, in each scheduler's process, that takes the samples."""

import logging
import threading

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from modelyard.usage import samples

logger = logging.getLogger(__name__)


def start() -> None:
    threading.Thread(target=run, args=[threading.Event()], name="sampler", daemon=True).start()


def run(stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            samples.take(timezone.now())
        except DatabaseError as error:
            logger.warning("A sample of use could not be stored: %s", error)
        except Exception:
            logger.exception("A sample of use could not be taken.")
        finally:
            connection.close()
        stop.wait(settings.SAMPLE_PERIOD.total_seconds())
