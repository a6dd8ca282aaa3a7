"""The thread that mails and prunes notices, apart from the scheduler's loop, which a slow server must not hold up."""

import logging
import threading
import time
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from modelyard.notices import mail, services

logger = logging.getLogger(__name__)

_INTERVAL = 5.0
_PRUNED_EVERY = timedelta(hours=1)


def start() -> None:
    threading.Thread(target=_run, name="notices", daemon=True).start()


def _run() -> None:
    prune_at = timezone.now()
    while True:
        time.sleep(_INTERVAL)
        try:
            mail.send_due(now := timezone.now())
            if now >= prune_at:
                services.prune(now)
                prune_at = now + _PRUNED_EVERY
        except Exception as error:
            # The database may be away, and the notices keep until it is back.
            logger.warning("Notices could not be mailed: %s", error)
        finally:
            connection.close()
