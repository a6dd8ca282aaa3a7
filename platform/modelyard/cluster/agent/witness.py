"""What an attempt's processes say and how they end, with no secret in it. Any write that fails can be repeated."""

import math
import time
from collections.abc import Iterable
from datetime import timedelta
from typing import IO

from django.conf import settings
from django.utils import timezone

from modelyard.cluster import failures
from modelyard.cluster.agent import diagnosis
from modelyard.cluster.agent.log import Log
from modelyard.cluster.agent.masking import masked
from modelyard.cluster.agent.output import Output
from modelyard.cluster.agent.stopping import Verdict
from modelyard.cluster.log.text import storable
from modelyard.cluster.services import attempts
from modelyard.workspace import Workspace

_KILLS_INTERVAL = 5.0


class Witness:
    """It follows one process at a time: each step, and then the attempt's own."""

    def __init__(self, attempt_id: str, token: str) -> None:
        self._attempt_id = attempt_id
        self._secrets = {token}
        self._last_lines: list[str] = []
        self._flagged = False
        self._kills = self._later_kills = diagnosis.kernel_kills()
        self._kills_counted_at = -math.inf

    def hide(self, secrets: Iterable[str]) -> None:
        self._secrets.update(secrets)

    def masked(self, text: str) -> str:
        return masked(text, self._secrets)

    def listen(self, pipe: IO[bytes]) -> Output:
        return Output(pipe, self._secrets)

    def count_kills(self) -> None:
        """A large process takes a while to die, so its death is compared with the count before last."""
        if time.monotonic() - self._kills_counted_at >= _KILLS_INTERVAL:
            self._kills, self._later_kills = self._later_kills, diagnosis.kernel_kills()
            self._kills_counted_at = time.monotonic()

    def look_for_life(self, active_at: float) -> None:
        """`active_at` is when the process last printed or computed, by the monotonic clock."""
        still_for = time.monotonic() - active_at
        if (is_still := still_for >= settings.HUNG_SECONDS) != self._flagged:
            attempts.mark_still(self._attempt_id, timezone.now() - timedelta(seconds=still_for) if is_still else None)
            self._flagged = is_still

    def take_the_rest(self, output: Output, log: Log) -> None:
        """Of a process that has ended."""
        self._last_lines = output.last_lines
        output.deliver(log)
        log.flush()
        self.look_for_life(time.monotonic())

    def acquit(self) -> None:
        """The process has succeeded, so its last lines explain nothing that fails later."""
        self._last_lines = []

    def diagnose(self, workspace: Workspace, status: int) -> Verdict:
        return diagnosis.diagnose(workspace, status, self._last_lines, self._kills)

    def for_the_record(self, verdict: Verdict) -> Verdict:
        reason = storable(self.masked(verdict.reason)[: diagnosis.LONGEST_REASON])
        failure = verdict.failure or failures.implied_by(verdict.outcome)
        return Verdict(verdict.outcome, reason, failure._replace(last_lines="\n".join(self._last_lines)))
