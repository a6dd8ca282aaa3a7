"""Answers for a long queue at little cost.

Hardware only gets scarcer during a pass. So work that asks the same as some that was refused gets the same answer, and
work that asks for more is refused too. The first refusals are each explained in full, and later ones by reference.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from modelyard.cluster.scheduler import reasons
from modelyard.cluster.scheduler.views import Ask, Size, Work

EXPLAINED_IN_FULL = 100


class Refusals:
    def __init__(self) -> None:
        self._same: dict[tuple[Ask, bool, timedelta | None], str] = {}
        # By team, user, whether it is preemptible, and model. No user means any.
        self._smallest: dict[tuple[str, str, bool, str], list[tuple[Size, timedelta, str]]] = defaultdict(list)
        self._count = 0

    def answer(self, work: Work, ask: Ask, models: Sequence[str]) -> str:
        """Empty unless it is sure to be refused."""
        if self._count < EXPLAINED_IN_FULL:
            return self._same.get((ask, work.serves, work.time_limit), "")
        length, reason = work.time_limit or timedelta.max, ""
        for model in models:
            reason = self._beyond(ask, "", model, length) or (ask.user and self._beyond(ask, ask.user, model, length))
            if not reason:
                break
        return reason

    def note(self, work: Work, ask: Ask, reason: str) -> None:
        self._same[ask, work.serves, work.time_limit] = reason
        self._count += 1

    def rule_out(self, least: Ask, model: str, shortest: timedelta, reason: str) -> None:
        """Nothing that asks for at least this much of this model, for at least this long, can have it."""
        known = self._smallest[least.team, least.user, least.preemptible, model]
        known[:] = [entry for entry in known if not (entry[0].covers(least.size) and entry[1] >= shortest)]
        known.append((least.size, shortest, reasons.behind(reason)))

    def _beyond(self, ask: Ask, user: str, model: str, length: timedelta) -> str:
        for size, shortest, reason in self._smallest.get((ask.team, user, ask.preemptible, model), ()):
            if length >= shortest and ask.size.covers(size):
                return reason
        return ""
