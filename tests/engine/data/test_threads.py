import itertools
import subprocess
import sys
import threading
import time
import traceback

import numpy as np
import pytest

from keel import data

NUMBERS = data.from_arrays(np.arange(100))


def running():
    return [thread for thread in threading.enumerate() if thread.name.startswith("keel.data")]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
    return condition()


def test_workers_run_side_by_side_and_the_order_is_kept():
    done = [threading.Event() for _ in range(4)]

    def last_first(x):
        assert x == 3 or done[x + 1].wait(30)
        done[x].set()
        return x

    assert list(NUMBERS.take(4).map(last_first, workers=4)) == [0, 1, 2, 3]


@pytest.mark.parametrize(("build", "made"), [(lambda d, f: d.map(f).prefetch(3), 4), (lambda d, f: d.map(f, 3), 6)])
def test_work_ahead_is_bounded_and_not_counted_in_the_position(build, made):
    seen = []
    with build(NUMBERS, seen.append).epoch() as epoch:
        next(epoch)
        assert eventually(lambda: len(seen) >= made)
        time.sleep(0.05)
        assert (len(seen), epoch.position["given"]) == (made, 1)


def fails_at_seven(x):
    if x == 7:
        raise KeyError("seven")
    return True


def generate():
    yield from map(fails_at_seven, range(100))


FAILING = {
    "map": NUMBERS.map(fails_at_seven),
    "workers": NUMBERS.map(fails_at_seven, workers=3),
    "filter": NUMBERS.prefetch(2).filter(fails_at_seven),
    "generator": data.from_generator(generate),
}


@pytest.mark.parametrize("source", FAILING)
@pytest.mark.parametrize("later", [lambda d: d, lambda d: d.map(int, workers=2).prefetch(4)], ids=["alone", "threads"])
def test_an_error_arrives_at_its_element_with_its_traceback_and_ends_the_threads(source, later):
    epoch = later(FAILING[source]).skip(2).epoch(3)
    assert len(list(itertools.islice(epoch, 5))) == 5
    with pytest.raises(KeyError, match="seven") as caught:
        next(epoch)
    report = "".join(traceback.format_exception(caught.value))
    assert "in fails_at_seven" in report and "element 7 of the source" in report and "element 5 of epoch 3" in report
    assert epoch.position["given"] == 5
    assert eventually(lambda: not running())


def test_stop_iteration_in_a_map_does_not_end_the_epoch_quietly():
    for workers in (1, 2):
        with pytest.raises(RuntimeError, match="StopIteration"):
            list(NUMBERS.map(lambda x: next(iter(())), workers))


@pytest.mark.parametrize("ending", ["close", "drop", "finish"])
def test_threads_and_generators_end_with_the_iterator(ending):
    closed = []

    def endless():
        try:
            yield from itertools.count()
        finally:
            closed.append(True)

    epoch = iter(data.from_generator(endless).prefetch(2).map(int, workers=2).batch(2).prefetch(2).take(5))
    next(epoch)
    assert len(running()) == 4
    if ending == "drop":
        del epoch
    elif ending == "close":
        epoch.close()
    else:
        list(epoch)
    assert eventually(lambda: not running()) and closed == [True]


def test_closing_interrupts_a_search_that_would_never_end():
    calls = itertools.count()
    with NUMBERS.repeat().filter(lambda x: next(calls) == 0).prefetch(1).prefetch(1).epoch() as epoch:
        assert next(epoch) == 0
    assert eventually(lambda: not running())


def test_an_iterator_that_feeds_another_pipeline_outlives_it():
    with NUMBERS.map(int).prefetch(1).epoch() as inner:
        outer = data.from_generator(lambda: itertools.islice(inner, 5)).prefetch(1)
        assert [*outer, *outer] == list(range(10))


def test_threads_that_are_stuck_do_not_hold_up_the_exit():
    script = (
        "import time; from keel import data;"
        "epoch = iter(data.from_sequence([0, 999, 999]).map(time.sleep, workers=2).prefetch(2)); next(epoch)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
