"""What the entry points in fake_nccl.c do. Ranks pass their bytes in files, so they may be threads or processes.

Where the real library would hang or give garbage, this one fails: for ranks that disagree on a count or a type, for two
ranks on one card, and for a collective that only some of a process's GPUs start. Like the real one, it has no 16-bit
integers, and its maximum ignores NaN.
"""

import ctypes
import functools
import os
import shutil
import tempfile
import threading
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keel._core import dtypes
from keel._cuda import discovery, driver
from tests.engine.gpu import fake_cuda as cuda
from tests.engine.gpu.fake_cuda import entry, require
from tests.engine.gpu.stand_ins import stand_in

_DTYPES = ("int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64", "bfloat16")
_OPERATIONS = {0: np.add, 1: np.multiply, 2: np.fmax, 3: np.fmin}
INVALID_USAGE, REMOTE_ERROR, IN_PROGRESS = 5, 6, 7
_POLL = 0.005

ranks = {}
"""The live communicators, by handle."""
is_blocking = True
unfinished = []
"""Unless `is_blocking`, the end of a group leaves its work here, until someone asks for a communicator's status."""
_posted = {}
"""For each message between two of this process's ranks, the point by which its sender has written it."""


class Operation(NamedTuple):
    rank: "Rank"
    queue: cuda.Queue
    signature: tuple
    """What the ranks must agree on."""
    source: np.ndarray | None
    to: range | list
    senders: range | list
    finish: object


class _Group(threading.local):
    operations = joining = None


_group = _Group()


class Rank:
    def __init__(self, folder, index, size):
        self.folder, self.index, self.size, self.device = folder, index, size, cuda.current()
        self.status, self.local, self.numbers = 0, set(), Counter()
        self.posted = self.collected = None

    def next_message(self, sender, receiver, role):
        self.numbers[sender, receiver, role] += 1
        return self.folder / f"{sender}-{receiver}-{self.numbers[sender, receiver, role]}"

    def leave(self):
        (self.folder / f"left-{self.index}").touch()
        if len(list(self.folder.glob("left-*"))) == self.size:
            shutil.rmtree(self.folder, ignore_errors=True)


def _write(file, data):
    draft = file.with_suffix(".draft")
    draft.write_bytes(data)
    draft.replace(file)


def _read(file):
    while not file.exists():
        time.sleep(_POLL)
    return file.read_bytes()


def unique_id(place):
    name = Path(tempfile.mkdtemp(prefix="keel-nccl-")).name.encode()
    # A zero first, which spoils an id that is handled as a string.
    ctypes.memmove(place, (b"\0" + name).ljust(128, b"\0"), 128)


def join(place, size, id, index):
    require(cuda.thread.has_context and 0 <= index < size, "no device is current, or the rank is out of range")
    rank = Rank(Path(tempfile.gettempdir(), ctypes.string_at(id + 1).decode()), index, size)
    card = discovery.identity(rank.device.id).hex()
    _write(rank.folder / f"rank-{index}", f"{os.getpid()} {card}".encode())
    handle = ctypes.c_uint64.from_address(place).value = cuda.new_handle()
    _group.joining[handle] = rank


def _meet(handle, rank):
    places = [_read(rank.folder / f"rank-{peer}").split() for peer in range(rank.size)]
    require(len({card for _, card in places}) == rank.size, "Duplicate GPU detected")
    rank.local = {peer for peer, (pid, _) in enumerate(places) if int(pid) == os.getpid()}
    ranks[handle] = rank
    cuda.counts["communicators"] += 1


def status(handle, place):
    is_working = bool(unfinished) and threading.get_ident() == unfinished[0][0]
    if is_working:
        unfinished.pop()[1]()
    ctypes.c_int.from_address(place).value = IN_PROGRESS if is_working else ranks[handle].status


@entry
def destroy(handle):
    rank = ranks.pop(handle)
    require(rank.collected is None or rank.collected.is_past, "a communicator was destroyed while it had work")
    rank.leave()
    # Like the real one, the last of a process's ranks waits for the other processes.
    if len(rank.local) < rank.size and all(other.folder != rank.folder for other in ranks.values()):
        while rank.folder.exists():
            time.sleep(_POLL)


@entry
def abort(handle):
    rank = ranks.pop(handle)
    rank.status = REMOTE_ERROR
    cuda.counts["aborts"] += 1
    rank.leave()


def start_group():
    require(_group.operations is None, "the group before was never ended")
    _group.operations, _group.joining = [], {}


def end_group():
    work, _group.operations = functools.partial(_perform, _group.joining, _group.operations), None
    if is_blocking:
        return work()
    unfinished.append((threading.get_ident(), work))
    return IN_PROGRESS


@entry
def _perform(joining, operations):
    for handle, rank in joining.items():
        _meet(handle, rank)
    require(not operations or driver.settled._is_owned(), "another thread's cudaFree could come between the launches")
    everyone = dict.fromkeys(each.rank for each in operations)
    awaited = [file for rank in everyone for file in _launch([each for each in operations if each.rank is rank])]
    require(all(file in _posted for file in awaited), "a GPU would wait for ever for another of this process")
    for rank in everyone:
        if len(rank.local) < rank.size:
            # Another process cannot make this one's queues run.
            rank.posted.stream.run_to(rank.posted.position)


def _launch(operations):
    """Queues one rank's part of a group, and gives the messages that it awaits from this process."""
    rank, queue = operations[0][:2]
    require(all(each.queue is queue for each in operations), "a group mixes streams")
    outgoing = [(each, peer, rank.next_message(rank.index, peer, "out")) for each in operations for peer in each.to]
    incoming = [[(peer, rank.next_message(peer, rank.index, "in")) for peer in each.senders] for each in operations]

    def post():
        for each, _, file in outgoing:
            if not rank.status:
                _write(file, repr(each.signature).encode() + b"\n" + each.source.tobytes())

    def collect():
        for each, files in zip(operations, incoming, strict=True):
            if files and not rank.status:
                each.finish([_take(each, peer, file) for peer, file in files])

    queue.add(post)
    rank.posted = queue.end()
    queue.add(collect)
    rank.collected = queue.end()
    _posted.update({file: rank.posted for _, peer, file in outgoing if peer in rank.local})
    cuda.counts["collectives"] += 1
    return [file for files in incoming for peer, file in files if peer in rank.local]


def _take(operation, peer, file):
    if peer in operation.rank.local:
        point = _posted.pop(file)
        point.stream.run_to(point.position)
    signature, _, data = _read(file).partition(b"\n")
    file.unlink()
    require(signature.decode() == repr(operation.signature), f"{operation.signature} met {signature.decode()}")
    return data


def _array(address, count, type):
    dtype = dtypes.as_dtype(_DTYPES[type])
    require(count > 0 and not address % dtype.itemsize, "a count or an address is illegal")
    cuda.check_range(address, count * dtype.itemsize, cuda.current())
    return cuda.view(address, (count,), dtype)


def _add(handle, stream, signature, source, to, senders, finish):
    rank, queue = ranks[handle], cuda.stream(stream)
    require(_group.operations is not None, "keel makes every call in a group")
    require(rank.device is cuda.current(), "the communicator is another device's")
    require(all(0 <= peer < rank.size for peer in (*to, *senders)), "there is no such peer")
    # All ranks would have to capture together, and a communicator cannot be aborted while such a graph lives.
    queue.refuse_in_capture()
    _group.operations.append(Operation(rank, queue, signature, source, to, senders, finish))


def _collective(name, source, target, in_place_at, combine, handle, stream, *settings):
    is_in_place = target.ctypes.data - source.ctypes.data == in_place_at * source.itemsize
    require(is_in_place or not np.shares_memory(source, target), "the buffers overlap")

    def finish(messages):
        with np.errstate(all="ignore"):
            target[...] = combine([np.frombuffer(data, source.dtype) for data in messages])

    everyone = range(ranks[handle].size)
    _add(handle, stream, (name, source.size, *settings), source, everyone, everyone, finish)


@entry
def all_reduce(source, target, count, type, op, *queue):
    combine = functools.partial(functools.reduce, _OPERATIONS[op])
    _collective("all_reduce", _array(source, count, type), _array(target, count, type), 0, combine, *queue, type, op)


@entry
def reduce_scatter(source, target, count, type, op, *queue):
    rank = ranks[queue[0]]
    whole, own, start = _array(source, count * rank.size, type), _array(target, count, type), count * rank.index

    def combine(parts):
        return functools.reduce(_OPERATIONS[op], parts)[start : start + count]

    _collective("reduce_scatter", whole, own, start, combine, *queue, type, op)


@entry
def all_gather(source, target, count, type, *queue):
    rank = ranks[queue[0]]
    own, whole = _array(source, count, type), _array(target, count * rank.size, type)
    _collective("all_gather", own, whole, -count * rank.index, np.concatenate, *queue, type)


@entry
def send(source, count, type, peer, *queue):
    _add(*queue, ("send", count, type), _array(source, count, type), [peer], [], None)


@entry
def receive(target, count, type, peer, *queue):
    array = _array(target, count, type)
    _add(*queue, ("send", count, type), None, [], [peer], lambda got: ctypes.memmove(target, got[0], array.nbytes))


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int64), ctypes.c_int)
def _forward(name, arguments, count):
    try:
        return globals()[name.decode()](*arguments[:count]) or 0
    except Exception as error:
        traceback.print_exc()
        if _group.operations:
            _group.operations.clear()  # A call that fails inside a group keeps all of it from starting.
        (ctypes.c_char * 512).in_dll(ctypes.CDLL(library()), "last_error").value = str(error).encode()[:511]
        return INVALID_USAGE


def library():
    return stand_in("fake_nccl.c", _forward)
