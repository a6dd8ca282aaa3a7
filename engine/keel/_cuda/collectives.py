"""The collectives of a plan, as calls into NCCL on the main stream. Where NCCL cannot serve, the host carries them."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from keel._core import dtypes
from keel._core.plans import Host
from keel._cuda import transfers
from keel._cuda.context import Context
from keel._cuda.memory import bytes_of
from keel._cuda.nccl import Communicator, Piece
from keel._parallel import buffers, nccl
from keel._parallel.member import Request
from keel._parallel.nccl import Endpoint
from keel._primitives.collectives import exchange, member_of

_Rule: TypeAlias = Callable[[Endpoint, Host, Sequence[int]], None]


def queue(context: Context, call: Host, addresses: Sequence[int]) -> None:
    """`addresses` are those of the operands and then the result. The member is that of the calling thread."""
    rule = RULES.get(call.primitive.name)
    endpoint = rule and nccl.endpoint_of(member_of(call.params["axis_name"]), context)
    if rule and endpoint:
        rule(endpoint, call, addresses)
        return
    # This waits for the GPU only if there are operands, so `axis_index` does not.
    operands = [transfers.read(context, at, t, context.main) for at, t in zip(addresses, call.operands, strict=False)]
    result = np.empty(call.results[0].shape, call.results[0].dtype)
    exchange(call, [*operands, result])
    transfers.write(context, addresses[-1], result, context.main)


def _start(endpoint: Endpoint, call: Host, sent: int, calls: nccl.Calls) -> None:
    """`sent` is the bytes that go to others, as a member on the CPU counts them."""
    x = call.operands[0]
    request = Request(call.primitive.name, x.dtype, x.shape, call.params.get("pairs"))
    endpoint.queue(request, calls if x.size else lambda _: None)
    endpoint.member.count_sent(sent)


def _numbers(call: Host) -> tuple[int, dtypes.DType]:
    """The result as NCCL reduces it: a complex number is two reals, and a truth value is a byte."""
    size, dtype = call.results[0].size, call.results[0].dtype
    if dtypes.kind(dtype) == "c":
        return 2 * size, dtypes.real_of(dtype)
    return size, np.dtype(np.uint8) if dtype == dtypes.BOOL else dtype


def _all_reduce(endpoint: Endpoint, call: Host, addresses: Sequence[int]) -> None:
    (source, target), size, operation = addresses, endpoint.member.size, call.primitive.name.removeprefix("p")
    sent = 2 * bytes_of(call.results[0]) * (size - 1) // size
    _start(endpoint, call, sent, lambda group: group.all_reduce(source, target, *_numbers(call), operation))


def _reduce_scatter(endpoint: Endpoint, call: Host, addresses: Sequence[int]) -> None:
    (source, target), sent = addresses, bytes_of(call.results[0]) * (endpoint.member.size - 1)
    _start(endpoint, call, sent, lambda group: group.reduce_scatter(source, target, *_numbers(call), "sum"))


def _all_gather(endpoint: Endpoint, call: Host, addresses: Sequence[int]) -> None:
    (source, target), nbytes = addresses, bytes_of(call.operands[0])
    _start(endpoint, call, nbytes * (endpoint.member.size - 1), lambda group: group.all_gather(source, target, nbytes))


def _packed(address: int, sizes: Sequence[int]) -> list[Piece]:
    starts = itertools.accumulate(sizes, initial=address)
    return [Piece(peer, start, nbytes) for peer, (nbytes, start) in enumerate(zip(sizes, starts, strict=False))]


def _to_others(endpoint: Endpoint, pieces: Sequence[Piece]) -> int:
    return sum(piece.nbytes for piece in pieces if piece.peer != endpoint.member.index)


def _all_to_all(endpoint: Endpoint, call: Host, addresses: Sequence[int]) -> None:
    size = endpoint.member.size
    sent, received = (_packed(address, [bytes_of(call.results[0]) // size] * size) for address in addresses)
    _start(endpoint, call, _to_others(endpoint, sent), lambda group: group.exchange(sent, received))


def _permute(endpoint: Endpoint, call: Host, addresses: Sequence[int]) -> None:
    (source, target), nbytes, index = addresses, bytes_of(call.results[0]), endpoint.member.index
    sent = [Piece(receiver, source, nbytes) for sender, receiver in call.params["pairs"] if sender == index]
    received = [Piece(sender, target, nbytes) for sender, receiver in call.params["pairs"] if receiver == index]
    _start(endpoint, call, _to_others(endpoint, sent), lambda group: group.exchange(sent, received))
    if nbytes and not received:
        endpoint.context.card.clear(target, nbytes, endpoint.context.main)


def _ragged_all_to_all(endpoint: Endpoint, call: Host, addresses: Sequence[int]) -> None:
    """NCCL takes its counts from the host, so this waits for them. The rows stay on the GPUs."""
    context, member, (source, *places, target) = endpoint.context, endpoint.member, addresses
    rows, result = call.operands[0], call.results[0]
    sends, receives = (transfers.read(context, at, call.operands[1], context.main) for at in places)
    # Only the number of rows matters to the check.
    room = [np.empty((type.shape[0], 0)) for type in (rows, result)]
    buffers.check_counts(room[0], sends.tolist(), room[1], receives.tolist())
    coming = np.empty_like(sends)
    member.all_to_all(sends, coming)
    if (coming != receives).any():
        raise ValueError(f"Device {member.index} is sent {coming.tolist()} rows, but expects {receives.tolist()}.")
    unit = bytes_of(rows.with_shape(rows.shape[1:]))
    sent, received = (_packed(at, [n * unit for n in x.tolist()]) for at, x in ((source, sends), (target, receives)))

    def calls(group: Communicator) -> None:
        group.exchange(sent, received)

    endpoint.queue(Request("ragged all_to_all", rows.dtype, rows.shape[1:]), calls)
    member.count_sent(_to_others(endpoint, sent))
    filled = sum(piece.nbytes for piece in received)
    if rest := bytes_of(result) - filled:
        context.card.clear(target + filled, rest, context.main)


RULES: dict[str, _Rule] = {
    "psum": _all_reduce,
    "pmax": _all_reduce,
    "pmin": _all_reduce,
    "psum_scatter": _reduce_scatter,
    "all_gather": _all_gather,
    "all_to_all": _all_to_all,
    "ppermute": _permute,
    "ragged_all_to_all": _ragged_all_to_all,
}
