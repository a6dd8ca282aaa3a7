"""Where results, workspaces and copies lie in memory."""

import mmap
import re
from pathlib import Path

import numpy as np
import pytest

import keel
from keel import numpy as knp
from keel._compiler.cpu import native
from keel._core import blocks


def address(x):
    return np.asarray(x).ctypes.data


@pytest.fixture
def empty_pool():
    with keel.config.overriding("buffer_pool_bytes", 0):
        blocks.give_back(blocks.take(4096))
    assert blocks.idle_bytes() == 0


def test_results_of_every_size_start_on_a_cache_line():
    sizes = [1, 3, 17, 1000, 9001, 40_000]
    function = keel.jit(lambda x: [x[:size] + 1 for size in sizes])
    for results in [function(np.zeros(40_000, "float32")) for _ in range(3)]:
        assert [address(result) % 64 for result in results] == [0] * len(sizes)
        assert [result.sum() for result in results] == sizes


@pytest.mark.parametrize("size", [3001, 50_001, 9_000_001])
@pytest.mark.parametrize("put", [knp.array, keel.device_put])
def test_a_copy_of_a_numpy_array_starts_on_a_cache_line(put, size):
    values = np.arange(size, dtype="int64")[::-1]
    copy = put(values)
    assert (address(copy) % 64, copy.dtype) == (0, "int32")
    np.testing.assert_array_equal(copy, values)


def test_a_donated_array_moves_to_a_cache_line_once():
    negate = keel.jit(knp.negative, donate_argnums=0)
    moved = negate(knp.asarray(np.ones(5001, "float32")[1:], copy=False))
    before = address(moved)
    assert (before % 64, address(negate(moved))) == (0, before)


def test_numpy_can_clear_and_resize_memory_from_the_aligned_allocator():
    array = native.bridge().aligned.copy().run(np.zeros, 100)
    assert not array.any()
    array[:] = range(100)
    for size in (100_000, 50):
        array.resize(size, refcheck=False)
        assert (address(array) % 64, array[:50].tolist()) == (0, list(range(50)))


@pytest.mark.skipif(
    not hasattr(mmap, "MADV_HUGEPAGE") or not Path("/sys/kernel/mm/transparent_hugepage").exists(),
    reason="needs transparent huge pages",
)
def test_a_large_result_asks_for_whole_huge_pages():
    result = keel.jit(lambda: knp.arange(1_100_000.0))()
    pattern = rf"^{address(result):x}-([0-9a-f]+) (?:.*\n)+?VmFlags:(.*)"
    mapping = re.search(pattern, Path("/proc/self/smaps").read_text(), re.MULTILINE)
    assert address(result) % blocks.HUGE_PAGE == 0
    assert int(mapping[1], 16) - address(result) == 2 * blocks.HUGE_PAGE
    assert "hg" in mapping[2].split()


def test_a_block_wastes_little():
    for needed in np.geomspace(blocks.POOLED_FROM, 2**40, 5000).astype(int).tolist():
        assert needed <= blocks.block_size(needed) <= needed * 4 / 3


def test_idle_functions_share_one_workspace(empty_pool):
    x = np.ones(100_000, "float32")
    functions = [keel.jit(lambda x, n=n: knp.cumsum(x)[::-1][n]) for n in range(4)]
    assert [function(x) for function in functions] == [100_000 - n for n in range(4)]
    needed = functions[0].lower(x).compile().workspace_bytes
    assert needed <= blocks.idle_bytes() < 2 * needed


def test_the_pool_drops_what_was_freed_longest_ago(empty_pool, setting):
    setting("buffer_pool_bytes", 1 << 20)
    old, middle, new = (blocks.take(size << 10) for size in (256, 512, 384))
    for block in (old, middle, new):
        blocks.give_back(block)
    assert [blocks.take(block.size) is block for block in (old, middle, new)] == [False, True, True]


def test_a_result_that_cannot_be_allocated_is_a_memory_error():
    with pytest.raises(MemoryError, match=r"Cannot allocate 1,048,576\.00 GiB"):
        keel.jit(lambda x: knp.broadcast_to(x, (2**24, 2**24)))(1.0)
