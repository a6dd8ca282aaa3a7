"""A replica's socket: frames in, batches through the model, frames out.

Small requests are read, run and answered on the loop's own thread, so one that finds the replica idle crosses no
thread. While a batch runs, the next gathers in the socket. Files, large bodies and large images go to other threads,
so that they hold nobody up. So do the batches of a user's own code, which may hang.
"""

import asyncio
import contextlib
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import cast

from modelyard.bundle import BATCH_SIZES
from modelyard_serving.protocols.intake import Question
from modelyard_serving.replica.answers import FAULTS, PREDICTIONS, Answerer, Reply, failure
from modelyard_serving.replica.batcher import Batcher
from modelyard_serving.replica.frames import CLOSING, WITHDRAWN, Call, Frame, Unpacker, pack

# The gateway's queue is bounded too, but a gateway that was restarted has forgotten what it sent.
MAX_HELD_REQUESTS = 16_384
MAX_HELD_BYTES = 256 * 2**20
LARGE_BYTES = 2**20
# For the requests that were already on their way when it began to stop.
_LINGER_SECONDS = 0.2
_FLUSH_SECONDS = 10.0

_STOPPING: Reply = CLOSING, 0, b"The replica is stopping."
_FULL: Reply = 429, 0, b"The replica's queue is full. Try again shortly."
_DROPPED: Reply = WITHDRAWN, 0, b"Nobody waited for the answer."

# Who asked, the request's id and call, the size of its body, and what it asks.
_Waiting = tuple["_Connection", int, int, int, Question]


class Server:
    def __init__(self, answerer: Answerer) -> None:
        self._answerer, self._loop = answerer, asyncio.get_running_loop()
        self._batcher: Batcher[_Waiting] = Batcher()
        # One large request at a time bounds the memory that they unpack to.
        self._for_large, self._for_files = ThreadPoolExecutor(1, "large"), ThreadPoolExecutor(1, "files")
        self._for_batches = ThreadPoolExecutor(1, "batches")
        self.connections: set[_Connection] = set()
        self._held = self._held_bytes = 0
        self._has_turn = False
        self._stopping, self._drained = asyncio.Event(), asyncio.Event()

    async def serve(self, path: Path) -> None:
        """Returns after `stop`, once every request that it had taken is answered."""
        path.unlink(missing_ok=True)
        listener = await self._loop.create_unix_server(lambda: _Connection(self), path)
        await self._stopping.wait()
        listener.close()
        if self._held:
            await self._drained.wait()
        if self.connections:
            await asyncio.sleep(_LINGER_SECONDS)
        for connection in list(self.connections):
            connection.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_SECONDS):
                await asyncio.gather(*(connection.closed for connection in self.connections))
        for lane in (self._for_large, self._for_files, self._for_batches):
            lane.shutdown()

    def stop(self) -> None:
        self._stopping.set()

    def receive(self, connection: "_Connection", frames: list[Frame]) -> None:
        stopping, withdrawn = self._stopping.is_set(), set[int]()
        for id, call, json_length, body in frames:
            size = len(body)
            if call not in PREDICTIONS:
                if call == Call.WITHDRAW:
                    withdrawn.add(id)
                else:
                    connection.send(id, self._answerer.answer(call, json_length, body))
            elif stopping:
                connection.send(id, _STOPPING)
            elif self._held and (self._held >= MAX_HELD_REQUESTS or self._held_bytes + size > MAX_HELD_BYTES):
                connection.send(id, _FULL)
            else:
                self._held += 1
                self._held_bytes += size
                self._admit(connection, id, call, json_length, body)
        if withdrawn:
            self._withdraw(connection, withdrawn)
        connection.flush()
        self._take_turn_soon()

    def _withdraw(self, connection: "_Connection", ids: set[int]) -> None:
        connection.aside -= ids
        for _, id, _, size, _ in self._batcher.remove(lambda one: one[1] in ids and one[0] is connection):
            self._finish(connection, id, size, _DROPPED)

    def _admit(self, connection: "_Connection", id: int, call: int, json_length: int, body: bytes) -> None:
        size, answerer = len(body), self._answerer
        if size > LARGE_BYTES or call == Call.FILE:
            lane = self._for_large if size > LARGE_BYTES else self._for_files
            self._aside(lane, connection, id, size, partial(answerer.answer, call, json_length, body))
            return
        try:
            question = answerer.read(call, json_length, body)
        except FAULTS as error:
            self._finish(connection, id, size, failure(call, error))
            return
        rows, joins, _ = question[0]
        is_large = answerer.takes_images and answerer.has_large_images(question)
        if is_large or rows > BATCH_SIZES[-1]:
            lane = self._for_large if is_large else self._for_files
            self._aside(lane, connection, id, size, lambda: answerer.run([call], [question])[0])
        else:
            self._batcher.add((connection, id, call, size, question), rows, size, joins)

    def _aside(
        self, lane: ThreadPoolExecutor, connection: "_Connection", id: int, size: int, work: Callable[[], Reply]
    ) -> None:
        def done(result: asyncio.Future[Reply]) -> None:
            connection.aside.discard(id)
            self._finish(connection, id, size, result.result())
            connection.flush()

        connection.aside.add(id)
        future = self._loop.run_in_executor(lane, lambda: work() if id in connection.aside else _DROPPED)
        future.add_done_callback(done)

    def _take_turn_soon(self) -> None:
        """One batch a turn, so that the socket is read between batches."""
        if not self._has_turn and len(self._batcher):
            self._has_turn = True
            self._loop.call_soon(self._turn)

    def _turn(self) -> None:
        self._has_turn = False
        if not len(self._batcher):
            return
        batch, rows = self._batcher.take()
        if self.connections.isdisjoint([connection for connection, *_ in batch]):
            self._deliver(batch, [_DROPPED] * len(batch))
        elif self._answerer.may_stall:
            self._has_turn = True
            future = self._loop.run_in_executor(self._for_batches, self._run, batch, rows)
            future.add_done_callback(lambda done: self._deliver(batch, done.result()))
        else:
            self._deliver(batch, self._run(batch, rows))

    def _run(self, batch: list[_Waiting], rows: int) -> list[Reply]:
        _, _, calls, _, questions = zip(*batch, strict=True)
        start = time.perf_counter()
        replies = self._answerer.run(calls, questions)
        self._batcher.ran(rows, time.perf_counter() - start)
        return replies

    def _deliver(self, batch: list[_Waiting], replies: list[Reply]) -> None:
        askers = set()
        for (connection, id, _, size, _), reply in zip(batch, replies, strict=True):
            self._finish(connection, id, size, reply)
            askers.add(connection)
        for connection in askers:
            connection.flush()
        self._has_turn = False
        self._take_turn_soon()

    def _finish(self, connection: "_Connection", id: int, size: int, reply: Reply) -> None:
        connection.send(id, reply)
        self._held -= 1
        self._held_bytes -= size
        if not self._held and self._stopping.is_set():
            self._drained.set()


class _Connection(asyncio.Protocol):
    def __init__(self, server: Server) -> None:
        self._server, self._unpacker = server, Unpacker()
        self._unsent: list[bytes] = []
        # The requests that other threads have, and that someone still waits for.
        self.aside: set[int] = set()
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(16 * LARGE_BYTES)
        self._server.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.connections.discard(self)
        self.aside.clear()
        if not self.closed.done():
            self.closed.set_result(None)

    def data_received(self, data: bytes) -> None:
        self._server.receive(self, self._unpacker.feed(data))

    def pause_writing(self) -> None:
        """A gateway that does not read its replies gets no more of them made."""
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._transport.resume_reading()

    def send(self, id: int, reply: Reply) -> None:
        self._unsent.append(pack(id, *reply))

    def flush(self) -> None:
        if self._unsent:
            unsent, self._unsent = self._unsent, []
            if not self._transport.is_closing():
                self._transport.write(b"".join(unsent))

    def close(self) -> None:
        self._transport.close()


async def serve(answerer: Answerer, path: Path) -> None:
    """Until SIGTERM."""
    server = Server(answerer)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, server.stop)
    await server.serve(path)
