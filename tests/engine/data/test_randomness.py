import collections
import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from keel import data


def numbers(count):
    return data.from_arrays(np.arange(count))


def order(dataset, number=0):
    return np.concatenate(list(dataset.batch(5000).epoch(number)))


def orders(length, count):
    return order(numbers(length).shuffle(7).repeat(count)).reshape(count, length)


@pytest.mark.parametrize("length", [1, 2, 64, 65, 101, 4097, 40_001])
def test_a_shuffle_holds_every_element_once(length):
    np.testing.assert_array_equal(np.sort(order(numbers(length).shuffle(1))), np.arange(length))


def test_each_seed_epoch_and_repeat_has_an_order_of_its_own():
    found = [order(numbers(100).shuffle(seed), number) for seed in range(4) for number in range(4)]
    assert len({tuple(each) for each in [*found, *orders(100, 4)]}) == 20
    np.testing.assert_array_equal(order(numbers(100).shuffle(0), 1), found[1])


def test_every_order_of_four_is_equally_likely():
    counts = collections.Counter(map(tuple, orders(4, 6000).tolist()))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.parametrize("length", [30, 65, 90])
def test_every_element_is_equally_likely_in_every_place_and_after_every_other(length):
    found = orders(length, 3000)
    places = np.bincount((found * length + np.arange(length)).ravel())
    pairs = np.bincount((found[:, :-1] * length + found[:, 1:]).ravel(), minlength=length**2)
    assert stats.chisquare(places).pvalue > 1e-3
    assert stats.chisquare(pairs[~np.eye(length, dtype=bool).ravel()]).pvalue > 1e-3


def test_a_long_shuffle_shows_no_trace_of_the_order_before():
    found = order(numbers(100_000).shuffle(0))
    for first, second in [(np.arange(100_000), found), (found[:-1], found[1:]), (found[:-316], found[316:])]:
        assert stats.chisquare(np.histogram2d(first, second, 30)[0].ravel()).pvalue > 1e-3


@pytest.mark.parametrize("size", [1, 7, 100, 125, 1000])
def test_a_buffer_shuffles_each_run_alike_for_arrays_and_streams(size):
    found = order(numbers(250).shuffle(2, size))
    np.testing.assert_array_equal(found, order(data.from_generator(lambda: range(250)).shuffle(2, size)))
    assert sorted(found) == list(range(250))
    np.testing.assert_array_equal(found // size, np.arange(250) // size)
    assert (found != np.arange(250)).any() == (size > 1)


def test_a_shuffle_of_a_trillion_rows_holds_no_table():
    dataset = data.from_sequence(range(10**12)).shuffle(0).batch(100)
    tracemalloc.start()
    try:
        batch = next(iter(dataset))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4 << 20
    assert stats.kstest(batch / 10**12, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("first", [True, False])
def test_shards_are_disjoint_and_complete(first):
    source = numbers(103)
    shards = [source.shard(4, i).shuffle(i) if first else source.shuffle(5).shard(4, i) for i in range(4)]
    assert list(map(len, shards)) == [26, 26, 26, 25]
    assert sorted(itertools.chain(*(shard.epoch(2) for shard in shards))) == list(range(103))


def test_random_numbers_follow_the_seed_the_epoch_and_the_element_alone():
    def draws(dataset, seed=0, number=0, workers=1):
        return dict(dataset.random_map(lambda x, rng: (int(x), rng.random()), seed, workers).epoch(number))

    source = numbers(40)
    expected = draws(source)
    assert draws(source, workers=3) == draws(source.shuffle(1).prefetch(2)) == expected
    assert draws(source.shard(2, 0)) | draws(source.filter(lambda x: x % 2)) == expected
    others = [*draws(source, seed=1).values(), *draws(source, number=1).values()]
    repeated = source.repeat(2).random_map(lambda x, rng: rng.random(), 0)
    assert len({*expected.values(), *others, *repeated}) == 200
