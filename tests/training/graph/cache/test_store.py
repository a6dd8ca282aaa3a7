import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from modelyard_training.graph.cache.store import Lost, Store

PAGE = 4096


def page(number):
    return bytes([number]) * PAGE


def test_the_least_recently_used_go_first(tmp_path):
    store = Store(tmp_path, 3 * PAGE)
    first, second, third = (store.put(page(number)) for number in range(3))
    store.touch(first)
    fourth = store.put(page(3))
    assert [store.touch(digest) for digest in (first, second, third, fourth)] == [True, False, True, True]


def test_what_is_larger_than_the_store_pushes_nothing_out(tmp_path):
    store = Store(tmp_path, 3 * PAGE)
    small, large = store.put(page(0)), store.put(page(1) * 4)
    assert (store.touch(small), store.touch(large)) == (True, False)


def test_a_damaged_blob_is_noticed_and_can_be_stored_again(tmp_path):
    store = Store(tmp_path, 2**20)
    digest = store.put(b"right")
    next(tmp_path.iterdir()).write_bytes(b"wrong")
    with pytest.raises(Lost):
        store.get(digest)
    assert store.get(store.put(b"right")) == b"right"


def test_stores_that_write_and_trim_at_once_never_give_wrong_bytes(tmp_path):
    def work(seed):
        store, read = Store(tmp_path, 8 * PAGE), []
        for turn in range(100):
            content = page((seed + turn) % 16)
            with contextlib.suppress(Lost):
                read.append(store.get(store.put(content)) == content)
        return read

    with ThreadPoolExecutor(4) as pool:
        assert {right for read in pool.map(work, range(4)) for right in read} == {True}
    assert len(list(tmp_path.iterdir())) <= 8
