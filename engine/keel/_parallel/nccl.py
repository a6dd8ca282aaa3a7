"""Collectives among GPUs, which NCCL carries out on their streams while the host runs ahead.

A GPU has an ordinary `Member`, and its `Endpoint` is made at the first collective. The members agree on each one
before it is queued, since NCCL compares nothing, and would hang or give garbage where ranks differ. That is a meeting
of the hosts alone, and waits for no GPU. One thread then starts the collective on all the process's GPUs at once, so a
device that fails earlier never leaves a kernel waiting for it.
"""

import atexit
import functools
import logging
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from keel._cuda import discovery, driver, nccl, watchdog
from keel._cuda.context import Context
from keel._parallel.member import Member, Request

Calls: TypeAlias = Callable[[nccl.Communicator], None]

_log = logging.getLogger("keel")


class Endpoint:
    def __init__(self, member: Member, context: Context, library: nccl.Library) -> None:
        self.member, self.context, self.library = member, context, library
        self.communicator = nccl.Communicator(library, context.main)
        self.name = f"device {member.index} (GPU {context.gpu.id})"
        self.spans_processes = False

    def queue(self, request: Request, calls: Calls) -> None:
        """Put a collective on the GPU's main stream. Another device's thread may be the one to make the `calls`."""
        self.member.together(request, (self, calls), functools.partial(_launch, request))

    def is_past(self, event: driver.Event) -> bool:
        with self.context.card.current():
            return bool(event.done)


endpoints: dict[Member, Endpoint | str] = {}
"""A text is the reason why that member's group goes through the host."""

# A forked child has no GPU, and must not tell its parent's peers that it leaves.
os.register_at_fork(after_in_child=endpoints.clear)


def endpoint_of(member: Member, context: Context) -> Endpoint | None:
    """None if NCCL cannot serve the group, which is then so for all its members. The first call waits for them."""
    if member not in endpoints:
        _connect(member, context)
    found = endpoints[member]
    return found if isinstance(found, Endpoint) else None


def _connect(member: Member, context: Context) -> None:
    try:
        library, missing = nccl.load(), ""
    except nccl.Unavailable as error:
        library, missing = None, str(error)
    mine = np.frombuffer(bytes([library is not None]) + discovery.identity(context.gpu.id), np.uint8)
    everyones = np.empty((member.size, mine.size), np.uint8)
    member.all_gather(mine, everyones)
    obstacle = missing or _obstacle([row.tobytes() for row in everyones])
    if library is None or obstacle:
        if member.size > 1 and member.index == 0:
            _warn(obstacle)
        endpoints[member] = obstacle
        return
    id = np.frombuffer(bytearray(nccl.ID_BYTES if member.index else library.unique_id()), np.uint8)
    member.broadcast(id)
    # NCCL's own buffers come from outside keel's pool.
    context.card.release_unused()
    request = Request("the start of NCCL")
    member.together(request, Endpoint(member, context, library), functools.partial(_join, request, id.tobytes()))


def _obstacle(facts: Sequence[bytes]) -> str:
    """For each member, a byte that says if it has NCCL, and then its card."""
    for index, fact in enumerate(facts):
        if not fact[0]:
            return f"NCCL does not load in the process of device {index}"
        if (first := facts.index(fact)) != index:
            return f"devices {first} and {index} are one card, which NCCL does not allow"
    return ""


@functools.cache
def _warn(obstacle: str) -> None:
    _log.warning("Collectives between these GPUs go through the host, which is far slower, because %s.", obstacle)


def _join(request: Request, id: bytes, local: Sequence[Endpoint]) -> None:
    first, communicators = local[0], [each.communicator for each in local]
    # NCCL allocates here, and another line of a grid may be starting a collective.
    with watchdog.watching(first.name, request), driver.settled, first.library.group(communicators):
        for each in local:
            with each.context.card.current():
                each.communicator.join(id, each.member.index, each.member.size)
    for each in local:
        each.context.has_peers, each.spans_processes = True, len(local) < each.member.size
        endpoints[each.member] = each
    # Last in, first out: so it comes before the end of MPI.
    atexit.unregister(_at_exit)
    atexit.register(_at_exit)


def _launch(request: Request, brought: Sequence[tuple[Endpoint, Calls]]) -> None:
    local = [endpoint for endpoint, _ in brought]
    first, communicators = local[0], [each.communicator for each in local]
    try:
        # The first collective of a kind connects to the peers that it needs, and waits for them.
        with watchdog.watching(first.name, request), driver.settled, first.library.group(communicators):
            for endpoint, calls in brought:
                with endpoint.context.card.current():
                    calls(endpoint.communicator)
    except BaseException:
        # Some of the GPUs may have started it. Earlier results are in the program's hands, and must be whole first.
        watchdog.drain()
        for each in local:
            del endpoints[each.member]
            with watchdog.watching(each.name, "the abort of NCCL"):  # It may wait for the other processes.
                each.communicator.abort()
        raise
    for each in local:
        with each.context.card.current():
            is_done = functools.partial(each.is_past, each.context.card.mark(each.context.main))
        watchdog.watch(watchdog.Pending(each.name, request, is_done, each.communicator.fault))


def _at_exit() -> None:
    """A process that ends in an exception waits for nobody.

    To destroy a communicator waits for all its ranks. So one that spans processes is left to `distributed.shutdown`,
    which comes to it only once all of them are at their end.
    """
    if hasattr(sys, "last_value"):
        return
    if any(each.spans_processes for each in _connected()):
        _finish()
    else:
        disconnect()


def _connected() -> list[Endpoint]:
    return [found for found in endpoints.values() if isinstance(found, Endpoint)]


def _finish() -> None:
    """The peers need what this process has queued, even if it never reads the results itself."""
    for each in _connected():
        with each.context.card.current():
            each.context.wait(each.context.card.mark(each.context.main))
    watchdog.drain()


def disconnect() -> None:
    _finish()
    connected = _connected()
    endpoints.clear()
    for each in connected:
        each.context.has_peers = False
        with watchdog.watching(each.name, "the end of NCCL"):
            each.communicator.destroy()
