"""What every kind of member must do, against NumPy. Each member can work out what all the others hold."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from keel._core import dtypes
from keel._parallel.member import joined

DTYPES = [dtypes.as_dtype(name) for name in dtypes.NAMES]
LARGE = (70_001,)
"""Devices share out the work on this much, and it does not divide evenly."""


def on_each(group, function):
    """Each member's result, or its exception."""

    def run(member):
        with joined({"i": member}):
            return function(member)

    group[0].reset()
    with ThreadPoolExecutor(len(group)) as pool:
        futures = [pool.submit(run, member) for member in group]
    return [future.exception() or future.result() for future in futures]


def everyones(member, shape, dtype):
    """Small whole numbers, whose sums are exact in every dtype and in any order."""
    rng = np.random.default_rng(0)
    values = rng.integers(0 if dtype.kind in "bu" else -9, 2 if dtype.kind == "b" else 10, (member.size, *shape))
    return (values + 1j * values[::-1] if dtype.kind == "c" else values).astype(dtype)


def expect(expected, operation, source, *arguments):
    source, target = np.array(source), np.ones(np.shape(expected), source.dtype)
    source.flags.writeable = False
    operation(source, target, *arguments)
    assert target.tobytes() == np.asarray(expected).astype(source.dtype).tobytes(), (operation, source, target)


def check_values(member, shape, dtype):
    me, size = member.index, member.size
    xs, parts = everyones(member, shape, dtype), everyones(member, (size, *shape), dtype)
    expect(xs, member.all_gather, xs[me])
    expect(parts[:, me], member.all_to_all, parts[me])
    if dtype.kind != "b":
        expect(xs.sum(0), member.all_reduce, xs[me])
        expect(parts.sum(0)[me], member.reduce_scatter, parts[me])
    if dtype.kind != "c":
        expect(xs.max(0), member.all_reduce, xs[me], "max")
        expect(xs.min(0), member.all_reduce, xs[me], "min")
    expect(xs[me - 1], member.permute, xs[me], tuple((n, (n + 1) % size) for n in range(size)))
    expect(xs[-1] if me == 0 else np.zeros_like(xs[0]), member.permute, xs[me], ((size - 1, 0),))
    member.broadcast(buffer := np.array(xs[me]), size - 1)
    assert buffer.tobytes() == xs[-1].tobytes()


def check_ragged(member):
    me, size = member.index, member.size
    for counts in (np.random.default_rng(1).integers(0, 4, (size, size)), np.zeros((size, size), int)):
        rows = [(me, to, n) for to in range(size) for n in range(counts[me, to])]
        arriving = [(sender, me, n) for sender in range(size) for n in range(counts[sender, me])]
        target, before = np.full((len(arriving) + 1, 3), -1, np.int16), member.bytes_sent
        source = np.array([*rows, (7, 7, 7)], np.int16)
        member.ragged_all_to_all(source, counts[me].tolist(), target, counts[:, me].tolist())
        assert target.tolist() == [*map(list, arriving), [-1] * 3]
        assert counts.any() or member.bytes_sent == before


def check_floats(member):
    """NaN wins wherever it is, and 16-bit floats are added in 32 bits."""
    for name in ("float16", "bfloat16", "float32", "float64"):
        mine = np.where(np.arange(member.size + 1) == member.index, np.nan, member.index).astype(dtypes.as_dtype(name))
        for reduction, last in (("max", member.size - 1), ("min", 0)):
            member.all_reduce(mine, target := np.zeros_like(mine), reduction)
            np.testing.assert_array_equal(target.astype(float), [np.nan] * member.size + [last])
    if member.size == 3:
        expect(np.float16(60_000), member.all_reduce, np.float16([60_000, 60_000, -60_000][member.index]))


def check_member(member):
    """Returns a digest of a sum that is rounded, which must be the same for all members."""
    for dtype in DTYPES:
        check_values(member, (2, 5), dtype)
    for shape in ((), (0, 3), LARGE):
        check_values(member, shape, np.dtype("float32"))
        check_values(member, shape, np.dtype("float16"))
    check_ragged(member)
    check_floats(member)
    member.barrier()
    digest = hashlib.sha256()
    for shape in ((7,), LARGE):
        xs = np.random.default_rng(2).normal(size=(member.size, *shape)).astype(np.float32)
        member.all_reduce(xs[member.index], total := np.empty(shape, np.float32))
        np.testing.assert_allclose(total, xs.sum(0, float), atol=1e-5)
        digest.update(total.tobytes())
    return digest.hexdigest()


def check_group(group):
    digests = on_each(group, check_member)
    for failure in sorted((x for x in digests if isinstance(x, BaseException)), key=lambda x: "gave up" in str(x)):
        raise failure
    (digest,) = set(digests)
    return digest
