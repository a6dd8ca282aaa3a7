"""Collectives among the devices of one process."""

import threading

import numpy as np
import pytest

from keel._parallel import buffers, threads
from keel._parallel.member import Aborted
from tests.distributed.member_checks import LARGE, check_group, on_each


@pytest.mark.parametrize("size", [1, 2, 3])
def test_every_collective_gives_what_numpy_does(size):
    assert check_group(threads.group(size)) == check_group(threads.group(size))


def summed(member, shape=(3,)):
    member.all_reduce(np.ones(shape, np.float32), total := np.empty(shape, np.float32))
    return total.tolist()


def reported(outcomes):
    """The one error that is not the consequence of another."""
    (error,) = [x for x in outcomes if isinstance(x, Exception) and not isinstance(x, Aborted)]
    return str(error)


def test_an_exception_on_one_device_frees_the_others_and_the_group_can_go_on():
    group = threads.group(3)
    outcomes = on_each(group, lambda member: 1 / 0 if member.index == 1 else summed(member))
    assert list(map(type, outcomes)) == [Aborted, ZeroDivisionError, Aborted]
    assert on_each(group, summed) == [[3, 3, 3]] * 3


def test_devices_that_differ_get_an_error():
    outcomes = on_each(threads.group(2), lambda member: summed(member, (3 + member.index,)))
    assert "device 0 is at psum of f32[3], but device 1 is at psum of f32[4]" in reported(outcomes)
    outcomes = on_each(threads.group(2), lambda member: member.index or summed(member))
    assert "device 0 is at psum of f32[3], but device 1 is at the end of its program" in reported(outcomes)


def test_counts_that_do_not_fit_are_an_error():
    def exchange(sent, expected):
        return lambda member: member.ragged_all_to_all(np.ones(4), sent, np.empty(4), expected)

    assert "cannot send [3, 2] rows with room for 4" in reported(
        on_each(threads.group(2), exchange([3, 2], [2, 2]))[:1]
    )
    outcomes = on_each(threads.group(2), exchange([1, 1], [2, 1]))
    assert any("Device 0 sends 1 rows to device" in str(outcome) for outcome in outcomes)


def test_an_aborted_device_stays_while_another_reads_its_buffers(monkeypatch):
    group, fold, events = threads.group(2), buffers.fold, []
    both_working, left = threading.Barrier(2), threading.Event()

    def slow_fold(*arguments):
        if both_working.wait():
            group[0].abort()
            left.wait(0.1)
            events.append("read")
        fold(*arguments)

    def run(member):
        try:
            summed(member, LARGE)
        finally:
            events.append("left")
            left.set()

    monkeypatch.setattr(buffers, "fold", slow_fold)
    on_each(group, run)
    assert events == ["read", "left", "left"]
