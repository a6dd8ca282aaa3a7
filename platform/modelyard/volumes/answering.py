"""A node's end of `wire`. It needs no database: the web app has decided who may ask, and signs the question."""

import contextlib
import io
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from django.conf import settings

from modelyard.core.credentials import matches
from modelyard.core.errors import Refusal, Unavailable
from modelyard.volumes import stores, tree, wire

_QUESTION_PATIENCE = 10.0
# A download goes at the pace of whoever asked for it.
_READER_PATIENCE = 600.0
_TURN_PATIENCE = 20.0

# Each answer takes memory of the agent, on which all of the node's workloads depend.
_turns = {action: threading.BoundedSemaphore(most) for action, most in (("list", 4), ("read", 128), ("zip", 8))}


def answer(caller: socket.socket) -> None:
    with caller, contextlib.suppress(OSError):
        caller.settimeout(_QUESTION_PATIENCE)
        wire.send(caller, challenge := secrets.token_bytes(16))
        asked, signed = wire.receive(caller), wire.receive(caller)
        if not matches(signed.decode(errors="replace"), wire.signature(challenge, asked)):
            return
        caller.settimeout(_READER_PATIENCE)
        try:
            question = wire.Question.model_validate_json(asked)
            with _turn(question.action):
                _answer(caller, question)
        except Refusal as refusal:
            wire.send_json(caller, {"refusal": str(refusal), "status": refusal.status})
        wire.send(caller, b"")


@contextlib.contextmanager
def _turn(action: str) -> Iterator[None]:
    if not _turns[action].acquire(timeout=_TURN_PATIENCE):
        raise Unavailable(f'The node "{settings.NODE_NAME}" is busy sending other files. Try again shortly.')
    try:
        yield
    finally:
        _turns[action].release()


def _answer(caller: socket.socket, question: wire.Question) -> None:
    root = _folder(question)
    if question.action == "list":
        terms = question.model_dump(include={"search", "hidden", "offset", "limit"})
        wire.send_json(caller, tree.listing(root, question.path, **terms))
    elif question.action == "read":
        with tree.open_file(root, question.path) as file:
            wire.send_json(caller, {"size": (size := os.fstat(file.fileno()).st_size)})
            for block in tree.blocks(file, size):
                wire.send(caller, block)
            if file.tell() < size:
                raise ConnectionAbortedError("the file became shorter while it was read")
    else:
        with tree.open_folder(root, question.path) as folder:
            tree.require_packable(folder, question.left_out)
            wire.send_json(caller, {})
            with io.BufferedWriter(cast(io.RawIOBase, _Frames(caller)), tree.BLOCK) as sink:
                tree.pack(folder, cast(IO[bytes], sink), question.left_out)


def _folder(question: wire.Question) -> Path:
    if not question.on_site_volume:
        return stores.own().folder(question.volume_id)
    if settings.VOLUME_DIR is None or not (settings.VOLUME_DIR / stores.MARKER).exists():
        raise Unavailable(f'The site\'s volume is not mounted on the node "{settings.NODE_NAME}". Try again shortly.')
    return stores.Store(settings.VOLUME_DIR).folder(question.volume_id)


class _Frames(io.RawIOBase):
    def __init__(self, peer: socket.socket) -> None:
        self._peer = peer

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        if frame := bytes(data[: tree.BLOCK]):
            wire.send(self._peer, frame)
        return len(frame)
