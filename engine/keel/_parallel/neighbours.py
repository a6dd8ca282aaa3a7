"""Sharing a machine's processors and GPUs among the processes that run on it."""

import os
import socket
from collections.abc import Sequence
from typing import TypedDict

from keel._compiler.cpu.processors import available


class Resources(TypedDict):
    machine: str
    processors: list[int]
    gpus: str | None
    """What CUDA_VISIBLE_DEVICES says. Without that variable, a process sees every card."""


def resources() -> Resources:
    processors = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES")
    return {"machine": socket.gethostname(), "processors": sorted(processors), "gpus": gpus}


def threads(everyone: Sequence[Resources], index: int) -> int:
    """A process's share of the processors that it may run on."""
    mine = everyone[index]
    processors = set(mine["processors"])
    rivals = [x for x in everyone if x["machine"] == mine["machine"] and processors.intersection(x["processors"])]
    return max(available() // len(rivals), 1)


def gpu(everyone: Sequence[Resources], index: int) -> int | None:
    """Which of the cards that it sees a process takes, or None if no other process sees the same ones."""
    mine = everyone[index]
    alike = [n for n, x in enumerate(everyone) if (x["machine"], x["gpus"]) == (mine["machine"], mine["gpus"])]
    return alike.index(index) if len(alike) > 1 else None
