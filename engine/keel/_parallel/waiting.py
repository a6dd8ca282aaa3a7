"""How long a member waits for the others, and how the process ends when they do not come."""

import contextlib
import os
import sys
import time
from typing import NoReturn

from keel._core import termination
from keel._core.config import config

HUNG = 75
"""The exit status after a timeout. It is EX_TEMPFAIL: starting again may well succeed."""

TERMINATION_SECONDS = 15.0
"""A training holds SIGTERM back until it has saved, which it can do only if the other processes still answer."""


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError, RuntimeError):
            stream.flush()


def end_process(status: int, message: str) -> NoReturn:
    """An exception would not do: cleaning up may wait for the very threads and processes that are stuck."""
    try:
        flush()
        os.write(2, f"keel: {message}\n".encode())
    finally:
        os._exit(status)


class Patience:
    """One wait. `who` waits in `what` for `whom`."""

    def __init__(self, who: str, what: object, whom: str) -> None:
        self._who, self._what, self._whom = who, what, whom
        self._start = time.monotonic()
        self._terminated: float | None = None
        self._own_limit = vars(config).get("collective_timeout")
        """This thread's override of the setting, since another thread may be the one to check."""

    def waited(self) -> float:
        return time.monotonic() - self._start

    def check_timeout(self) -> None:
        limit = config.collective_timeout if self._own_limit is None else self._own_limit
        if limit and self.waited() > limit:
            end_process(
                HUNG,
                f"{self._who} has waited {limit:g} s at {self._what} for {self._whom}, and gives up. One of them is "
                "stuck or out of reach. If it is only slow, raise the setting collective_timeout "
                "(KEEL_COLLECTIVE_TIMEOUT); 0 waits for ever.",
            )

    def check_termination(self) -> None:
        if not termination.is_under_way():
            return
        if self._terminated is None:
            self._terminated = time.monotonic()
        elif time.monotonic() - self._terminated > TERMINATION_SECONDS:
            end_process(
                termination.EXIT_STATUS,
                f"{self._who} was told to stop, and stops without {self._whom}, which have not come to {self._what}.",
            )
