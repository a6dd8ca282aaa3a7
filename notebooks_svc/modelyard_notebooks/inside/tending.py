"""The server's part between the node, which asks how it is used, and its pages, which show what the node says."""

import asyncio
import contextlib
import time
from typing import Any

from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from pydantic import ValidationError
from tornado import web, websocket

from modelyard_notebooks.inside import contract, git
from modelyard_notebooks.inside.activity import Kernels, Processors, Terminals
from modelyard_notebooks.inside.board import Board


class Tender:
    def __init__(self, board: Board, kernels: Kernels, terminals: Terminals) -> None:
        self.board = board
        self.pages: set[_Page] = set()
        self._kernels, self._terminals, self._processors = kernels, terminals, Processors()
        self._used_at = time.monotonic()

    def routes(self) -> list[Any]:
        return [(contract.TENDING_PATH, _Node, {"tender": self}), ("/modelyard/page", _Page, {"tender": self})]

    def note_use(self) -> None:
        self._used_at = time.monotonic()

    def status(self) -> contract.Status:
        parts = (self._kernels, self._terminals, self._processors)
        if busy := any([self.board.cloning, *(part.any_busy() for part in parts)]):
            self.note_use()
        return contract.Status(
            idle_seconds=0
            if busy
            else time.monotonic() - max(self._used_at, self._kernels.used_at, self._terminals.used_at),
            busy=busy,
            kernels=len(self._kernels),
            terminals=len(self._terminals.terminals),
            problem=self.board.messages.get(git.SUBJECT, ""),
        )

    def tell_pages(self) -> None:
        for page in list(self.pages):
            page.tell()

    async def let_pages_save(self) -> None:
        """Only the browser has what was typed since the last save. A page hangs up once it has saved."""
        self.board.stopping = True
        self.tell_pages()
        if self.pages:
            await asyncio.wait([page.gone for page in self.pages], timeout=self.board.plan.saving_seconds)


class _Node(APIHandler):
    def initialize(self, tender: Tender) -> None:
        self._tender = tender

    @web.authenticated
    def post(self) -> None:
        try:
            self._tender.board.notice = contract.Notice.model_validate_json(self.request.body)
        except ValidationError as error:
            raise web.HTTPError(400, "This takes a notice from the node.") from error
        self._tender.tell_pages()
        self.finish(self._tender.status().model_dump_json())


class _Page(WebSocketMixin, websocket.WebSocketHandler, JupyterHandler):
    """Each message from a page means that a person has used it."""

    def initialize(self, tender: Tender) -> None:
        self._tender = tender
        self._told: dict[str, Any] = {}
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def get(self) -> None:
        if self.current_user is None:
            raise web.HTTPError(403)
        await super().get()

    def open(self, *arguments: Any, **options: Any) -> None:
        super().open(*arguments, **options)
        self._tender.pages.add(self)
        self.tell()

    def tell(self) -> None:
        if (news := self._tender.board.for_pages()) != self._told:
            self._told = news
            with contextlib.suppress(websocket.WebSocketClosedError):
                self.write_message(news)

    def on_message(self, message: str | bytes) -> None:
        self._tender.note_use()

    def on_close(self) -> None:
        self._tender.pages.discard(self)
        if not self.gone.done():
            self.gone.set_result(None)
