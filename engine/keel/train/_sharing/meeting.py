"""How the processes of a training come to the same decisions.

They meet after their callbacks have run, in one small collective between the hosts, which does not wait for a GPU. A
callback that needs the others, as for a model that is cut, joins the same meeting early with its wish. The others grant
it and meet again, so a callback may run on one process alone.
"""

from collections.abc import Callable
from typing import NamedTuple

from keel._core.devices import process_count, process_index
from keel.train._sharing import processes


class Ballot(NamedTuple):
    """The outcome has the highest of each. A process names itself by `mine`, so the first of several is chosen."""

    stops: int = 0
    offers_model: int = 0
    reshaped: int = False
    checkpoint_is_due: int = False
    autosave_is_due: int = False
    signalled: int = False
    survived: int = False
    wants_whole: int = False
    wants_totals: int = False
    wants_gradients: int = False


def mine(claim: object) -> int:
    return process_count() - process_index() if claim else 0


def process_of(claim: int) -> int:
    return process_count() - claim


class Meetings(NamedTuple):
    join_state: Callable[[], object]
    join_totals: Callable[[], object]
    find_gradients: Callable[[], object]

    def ask(self, ballot: Ballot) -> Ballot:
        """One meeting, whose wishes are granted."""
        outcome = Ballot(*processes.highest(ballot))
        if outcome.wants_whole:
            self.join_state()
        if outcome.wants_totals:
            self.join_totals()
        if outcome.wants_gradients:
            self.find_gradients()
        return outcome

    def decide(self, ballot: Ballot) -> Ballot:
        """A meeting without a wish is one to which every process has come from the end of its callbacks."""
        while (outcome := self.ask(ballot)).wants_whole or outcome.wants_totals or outcome.wants_gradients:
            pass
        return outcome
