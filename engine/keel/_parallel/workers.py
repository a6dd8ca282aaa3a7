"""One lasting thread for each device, and running a job on each of them at the same time."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from keel._core.config import config
from keel._core.devices import Device

T = TypeVar("T")

_WAKE_SECONDS = 0.1


class _Outcome(NamedTuple):
    position: int
    value: Any
    error: BaseException | None


class _Order(NamedTuple):
    position: int
    job: Callable[[], Any]
    settings: dict[str, Any]
    outcomes: "queue.SimpleQueue[_Outcome]"


class _Worker(threading.Thread):
    """It is a daemon, and idle whenever nobody waits for it, so the process may end at any time."""

    def __init__(self, device: Device) -> None:
        super().__init__(name=f"keel {device}", daemon=True)
        self.device = device
        self.orders: queue.SimpleQueue[_Order] = queue.SimpleQueue()

    def run(self) -> None:
        while True:
            position, job, settings, outcomes = self.orders.get()
            vars(config).clear()
            vars(config).update(settings)
            try:
                outcome = _Outcome(position, job(), None)
            except BaseException as error:
                outcome = _Outcome(position, None, error)
            # A result that this thread still held could not be donated to the next call without a copy.
            del job
            handed = [outcome]
            del outcome
            outcomes.put(handed.pop())


_workers: dict[Device, _Worker] = {}
os.register_at_fork(after_in_child=_workers.clear)


def current_device() -> Device | None:
    """The device whose thread this is."""
    thread = threading.current_thread()
    return thread.device if isinstance(thread, _Worker) and _workers.get(thread.device) is thread else None


def _worker(device: Device) -> _Worker:
    if device not in _workers:
        worker = _Worker(device)
        if device.is_cpu:
            from keel._compiler.cpu import own_pool

            worker.orders.put(_Order(0, own_pool.claim, {}, queue.SimpleQueue()))
        worker.start()
        _workers[device] = worker
    return _workers[device]


def _next(outcomes: "queue.SimpleQueue[_Outcome]") -> _Outcome:
    """A signal that comes just before a wait, or to another thread, is handled only when this one wakes."""
    while True:
        with contextlib.suppress(queue.Empty):
            return outcomes.get(timeout=_WAKE_SECONDS)


def run_each(devices: Sequence[Device], jobs: Sequence[Callable[[], T]], on_failure: Callable[[], None]) -> list[T]:
    """Run each job on its device's thread, under this thread's settings. Callers must take turns.

    At the first exception, or if the caller is interrupted, `on_failure` must make the other jobs end. That
    exception is raised once they have, or at a second interruption.
    """
    workers, settings = list(map(_worker, devices)), dict(vars(config))
    outcomes: queue.SimpleQueue[_Outcome] = queue.SimpleQueue()
    values: list[Any] = [None] * len(jobs)
    try:
        for position, (worker, job) in enumerate(zip(workers, jobs, strict=True)):
            worker.orders.put(_Order(position, job, settings, outcomes))
        for _ in jobs:
            position, value, error = _next(outcomes)
            if error is not None:
                error.add_note(f"It was raised on {devices[position]}.")
                raise error
            values[position] = value
    except BaseException:
        on_failure()
        wait_until_idle(devices)
        raise
    return values


def wait_until_idle(devices: Sequence[Device]) -> None:
    outcomes: queue.SimpleQueue[_Outcome] = queue.SimpleQueue()
    workers = [_workers[device] for device in devices if device in _workers]
    for worker in workers:
        worker.orders.put(_Order(0, lambda: None, {}, outcomes))
    for _ in workers:
        _next(outcomes)
