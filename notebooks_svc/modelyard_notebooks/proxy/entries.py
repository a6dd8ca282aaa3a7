"""Who has been let in. The web app is asked again and again, and while it is away its last answers stand."""

import asyncio
import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NoReturn

from modelyard.core.credentials import digest, new_secret
from modelyard_notebooks.proxy.addressing import Door
from modelyard_notebooks.proxy.contract import Config, Entry
from modelyard_notebooks.proxy.refusals import SPENT_TICKET, Refused
from modelyard_notebooks.proxy.web import Away, Web

CHECK_INTERVAL = 2.0

_SECRET = re.compile(r"my[a-z]_[\w-]{43}", re.ASCII)
_MOST_CANDIDATES = 20


class Entries:
    def __init__(self, config: Config) -> None:
        # Anyone can cause questions of the first kind, and they must not hold up the checks.
        self.web, self._checker = Web(config, 8), Web(config, 1)
        self._known: dict[str, Entry] = {}
        self._users: defaultdict[str, set[asyncio.Task[Any]]] = defaultdict(set)

    async def redeem(self, ticket: str, door: Door, logins: list[str]) -> tuple[str, str]:
        """The secret for the browser's cookie, and the path that the ticket leads to."""
        if not _SECRET.fullmatch(ticket):
            raise Refused(SPENT_TICKET)
        secret = new_secret("mye")
        entry, path = await self.web.redeem(ticket, door.name, digest(secret), logins)
        self._known[entry.digest] = entry
        return secret, path

    async def find(self, secrets: list[str], door: Door) -> Entry | None:
        """A browser may show several cookies of one name, since a neighbour can plant them."""
        digests = [digest(secret) for secret in secrets if _SECRET.fullmatch(secret)]
        if entry := self._at(door, digests):
            return entry
        if unknown := [one for one in digests if one not in self._known]:
            self._known |= {entry.digest: entry for entry in await self.web.entries(unknown[-_MOST_CANDIDATES:])}
        return self._at(door, digests)

    @contextlib.contextmanager
    def in_use(self, entry: Entry) -> Iterator[None]:
        """The current task is cancelled if the entry ends."""
        task = asyncio.current_task()
        assert task is not None
        self._users[entry.digest].add(task)
        try:
            yield
        finally:
            self._users[entry.digest].discard(task)
            if not self._users[entry.digest]:
                del self._users[entry.digest]

    async def follow(self) -> NoReturn:
        while True:
            await asyncio.sleep(CHECK_INTERVAL)
            if asked := set(self._known):
                with contextlib.suppress(Away):
                    self._settle(asked, await self._checker.entries(asked))

    def _settle(self, asked: set[str], holding: list[Entry]) -> None:
        self._known |= {entry.digest: entry for entry in holding}
        for ended in asked - {entry.digest for entry in holding}:
            del self._known[ended]
            for task in self._users.get(ended, ()):
                task.cancel()

    def _at(self, door: Door, digests: list[str]) -> Entry | None:
        entries = (self._known[one] for one in digests if one in self._known)
        return next((entry for entry in entries if entry.door == door.name), None)
