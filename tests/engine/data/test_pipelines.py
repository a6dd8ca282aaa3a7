"""Random combinations of stages, against lists and against themselves when resumed."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keel
from keel import data

SOURCES = {
    "arrays": lambda count: data.from_arrays(np.arange(count)),
    "sequence": lambda count: data.from_sequence(range(count)),
    "generator": lambda count: data.from_generator(lambda: range(count)),
}


def plain(elements):
    return [keel.tree.map(lambda leaf: np.asarray(leaf).tolist(), element) for element in elements]


def triple(element):
    return 3 * element + 1


def kept(element):
    return np.sum(element) % 4 != 1


def jitter(element, rng):
    return element + 1000 * rng.integers(1000)


def batches(values, size, drop):
    return [np.array(values[i : i + size]) for i in range(0, len(values), size) if not drop or i + size <= len(values)]


def stage(name, *arguments):
    return st.tuples(st.just(name), st.tuples(*arguments))


ON_LISTS = {
    "map": lambda values, fn, workers: list(map(fn, values)),
    "filter": lambda values, predicate: list(filter(predicate, values)),
    "shard": lambda values, count, index: values[index::count],
    "take": lambda values, count: values[:count],
    "skip": lambda values, count: values[count:],
    "repeat": lambda values, count: values * count,
    "prefetch": lambda values, count: values,
    "batch": batches,
}
FIXED = st.one_of(
    stage("map", st.just(triple), st.integers(1, 2)),
    stage("filter", st.just(kept)),
    stage("shard", st.integers(2, 3), st.integers(0, 1)),
    stage("take", st.sampled_from([20, 7, 3, 0])),
    stage("skip", st.integers(0, 3)),
    stage("repeat", st.sampled_from([2, 3, 1, 0])),
    stage("prefetch", st.integers(0, 3)),
    stage("batch", st.integers(1, 4), st.booleans()),
)
ANY = st.one_of(
    FIXED,
    stage("shuffle", st.integers(0, 3), st.none()),
    stage("shuffle", st.integers(0, 3), st.integers(1, 6)),
    stage("random_map", st.just(jitter), st.integers(0, 3), st.integers(1, 2)),
    stage("repeat", st.none()),
    stage("padded_batch", st.integers(1, 3)),
)
COUNTS = st.sampled_from([11, 16, 5, 1, 0])


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.sampled_from(list(SOURCES)), COUNTS, st.lists(FIXED, max_size=6))
def test_stages_do_what_they_would_do_to_a_list(source, count, stages):
    dataset, expected = SOURCES[source](count), list(range(count))
    for name, arguments in stages:
        if name != "batch" or not dataset.is_batched:
            dataset, expected = getattr(dataset, name)(*arguments), ON_LISTS[name](expected, *arguments)
    assert plain(dataset) == plain(expected)
    known = source != "generator" and all(name != "filter" for name, _ in stages)
    assert dataset.length == (len(expected) if known else None)
    assert dataset.is_batched == any(name == "batch" for name, _ in stages)


def check_resumption(source, count, stages, number):
    dataset = SOURCES[source](count)
    for name, arguments in stages:
        if name == "shuffle" and dataset.length is None:
            arguments = (arguments[0], arguments[1] or 4)
        if name == "batch" and dataset.is_batched:
            name = "padded_batch"
        dataset = getattr(dataset, name)(*arguments)
        if (name, arguments) == ("repeat", (None,)):
            dataset = dataset.take(25)
    with dataset.epoch(number) as epoch:
        positions, elements = [epoch.position], []
        for element in epoch:
            elements += plain([element])
            positions.append(epoch.position)
    assert dataset.length in (None, len(elements))
    assert epoch.position == positions[-1]
    for start, position in enumerate(positions):
        resumed = dataset.epoch(number, json.loads(json.dumps(position)))
        assert resumed.position == position
        found = [(plain([element])[0], resumed.position) for element in resumed]
        assert found == list(zip(elements[start:], positions[start + 1 :], strict=True))


PIPELINES = given(st.sampled_from(list(SOURCES)), COUNTS, st.lists(ANY, min_size=2, max_size=6), st.integers(0, 2))


@settings(derandomize=True, deadline=None, database=None, max_examples=120)
@PIPELINES
def test_a_pipeline_resumes_at_every_position(source, count, stages, number):
    check_resumption(source, count, stages, number)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None, max_examples=1500)
@PIPELINES
def test_many_more_pipelines_resume_at_every_position(source, count, stages, number):
    check_resumption(source, count, stages, number)


def test_a_new_process_continues_with_the_same_elements():
    pipeline = (
        "data.from_arrays(np.arange(500.0)).shuffle(3).random_map(lambda x, rng: x + rng.normal(), 1, workers=2)"
        ".filter(lambda x: x > 50).shuffle(4, 100).batch(32).prefetch(2)"
    )
    epoch = eval(pipeline).epoch(5)
    list(itertools.islice(epoch, 4))
    script = (
        "import json, sys, numpy as np; from keel import data;"
        f"print(np.concatenate(list({pipeline}.epoch(5, json.loads(sys.argv[1])))).tobytes().hex())"
    )
    command = [sys.executable, "-c", script, json.dumps(epoch.position)]
    output = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert output.strip() == np.concatenate(list(epoch)).tobytes().hex()


class Recorded:
    def __init__(self, length):
        self.length, self.reads = length, []

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        self.reads.append(index)
        return index


@pytest.mark.parametrize(
    ("build", "most"),
    [
        (lambda d: d.shuffle(0).shard(2, 1).batch(4), 4),
        (lambda d: d.map(triple).shuffle(0, 100).repeat().skip(10**15).batch(4), 4),
        (lambda d: d.shuffle(0).filter(lambda x: True).batch(4), 4),
        (lambda d: d.filter(lambda x: True).shuffle(0, 16).batch(4), 16),
    ],
)
def test_resuming_a_random_access_source_reads_nothing_from_before(build, most):
    source = Recorded(10**12)
    dataset = build(data.from_sequence(source))
    epoch = dataset.epoch()
    list(itertools.islice(epoch, 50))
    position, expected = epoch.position, next(epoch)
    source.reads.clear()
    assert next(dataset.epoch(0, position)).tolist() == expected.tolist()
    assert len(source.reads) == most


def test_replaying_a_generator_does_not_run_later_stages_again():
    seen = []
    dataset = SOURCES["generator"](10).map(lambda x: seen.append(x) or x)
    epoch = iter(dataset)
    list(itertools.islice(epoch, 7))
    seen.clear()
    assert list(dataset.epoch(0, epoch.position)) == seen == [7, 8, 9]
    with pytest.raises(ValueError, match="after element 7 of the generator, which now ends after 5"):
        list(SOURCES["generator"](5).map(triple).epoch(0, epoch.position))


def test_a_position_is_refused_where_it_does_not_belong():
    dataset = SOURCES["arrays"](10).shuffle(0).batch(2)
    position = dataset.epoch(1).position
    for other in (
        SOURCES["arrays"](11).shuffle(0).batch(2),
        SOURCES["arrays"](10).shuffle(1).batch(2),
        dataset.take(2),
    ):
        with pytest.raises(ValueError, match=r"belongs to from_arrays\(10 rows\).shuffle\(0\).batch\(2\), but"):
            other.epoch(1, position)
    with pytest.raises(ValueError, match="lies in epoch 1, not in epoch 2"):
        dataset.epoch(2, position)
    changes = [{"state": [-1]}, {"state": [0, 0]}, {"state": 0}, {"given": "0"}, {"given": 6, "state": [6]}]
    for damaged in [3, {}, *(position | change for change in changes)]:
        with pytest.raises(ValueError, match="is not a position"):
            dataset.epoch(1, damaged)
    assert plain(dataset.prefetch(3).epoch(1, position)) == plain(dataset.epoch(1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda d: d.batch(0), ValueError, "size must be at least 1"),
        (lambda d: d.batch(2.0), TypeError, "size must be a whole number"),
        (lambda d: d.shuffle(None), TypeError, "seed must be a whole number"),
        (lambda d: d.shuffle(0, 0), ValueError, "buffer_size must be at least 1"),
        (lambda d: d.filter(kept).shuffle(0), ValueError, "Give a buffer_size"),
        (lambda d: d.repeat().shuffle(0), ValueError, "Give a buffer_size"),
        (lambda d: d.repeat(2**62), ValueError, r"Use repeat\(\)"),
        (lambda d: d.shard(1, 4), ValueError, "no shard 4 of 1"),
        (lambda d: d.map(3), TypeError, "map needs a function"),
        (lambda d: d.map(triple, workers=0), ValueError, "workers must be at least 1"),
        (lambda d: d.take(-1), ValueError, "at least 0"),
        (lambda d: d.epoch(-1), ValueError, "at least 0"),
        (lambda d: len(d.repeat()), TypeError, "is unknown"),
        (lambda d: list(d.batch(2).filter(lambda x: x > 0)), TypeError, "filter before batch"),
        (lambda d: list(d.filter(lambda x: None)), TypeError, "returned None"),
        (lambda d: data.Dataset([1]), TypeError, "Use from_arrays"),
        (lambda d: data.from_arrays({"x": np.ones(3), "y": np.ones(4)}), ValueError, r"3 rows and tree\['y'\] has 4"),
        (lambda d: data.from_arrays([1, 2]), ValueError, "numpy.asarray"),
        (lambda d: data.from_arrays(()), ValueError, "holds no array"),
        (lambda d: data.from_sequence({1}), TypeError, "from_generator"),
        (lambda d: data.from_generator(x for x in "ab"), TypeError, "needs a function"),
        (lambda d: list(data.from_generator(lambda: 1)), TypeError, "should yield"),
    ],
)
def test_bad_arguments_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call(SOURCES["arrays"](10))
