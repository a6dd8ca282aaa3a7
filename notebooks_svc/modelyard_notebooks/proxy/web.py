"""The proxy's questions to the web app."""

import asyncio
import http.client
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from modelyard_notebooks.proxy import contract, refusals
from modelyard_notebooks.proxy.contract import Config, Entry
from modelyard_notebooks.proxy.refusals import Refused

_PATIENCE = 20.0


class Away(Exception):
    """The web app, or its database, gave no answer."""


class Web:
    def __init__(self, config: Config, most_at_once: int) -> None:
        self._config = config
        self._threads = ThreadPoolExecutor(most_at_once, "web")

    async def redeem(self, ticket: str, door: str, cookie_digest: str, logins: list[str]) -> tuple[Entry, str]:
        """The entry, and the path that it leads to."""
        found = await self._ask(
            contract.REDEMPTIONS_PATH, ticket=ticket, door=door, cookie_digest=cookie_digest, logins=logins
        )
        if not found["entry"]:
            raise Refused(refusals.OTHER_USER if found.get("other_user") else refusals.SPENT_TICKET)
        return Entry(**found["entry"]), found["path"]

    async def entries(self, digests: Iterable[str]) -> list[Entry]:
        """Those that still hold."""
        return [Entry(**entry) for entry in await self._ask(contract.ENTRIES_PATH, digests=list(digests))]

    async def way_back(self, door: str) -> str:
        """The platform's page that opens this door, if any does."""
        return str((await self._ask(contract.DOORS_PATH, door=door))["url"])

    async def _ask(self, path: str, **body: object) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._post, path, json.dumps(body))

    def _post(self, path: str, body: str) -> Any:
        config = self._config
        headers = {"Authorization": f"Bearer {config.secret}", "Content-Type": "application/json"}
        try:
            with closing(http.client.HTTPConnection(config.web_host, config.web_port, timeout=_PATIENCE)) as web:
                web.request("POST", f"/api/v1{path}", body, headers)
                if (answer := web.getresponse()).status != 200:
                    raise Away(f"{path} answered {answer.status}")
                return json.load(answer)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise Away(repr(error)) from error
