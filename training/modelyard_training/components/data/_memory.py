"""Refusing a result that would not fit, before any of it is made."""

import os

import psutil

from modelyard.tables.wording import size
from modelyard.workspace import MEMORY_VARIABLE
from modelyard_training.graph.params import Fault


def require_memory(needed: int, what: str, remedy: str) -> None:
    free = psutil.virtual_memory().available
    if limit_mb := int(os.environ.get(MEMORY_VARIABLE) or 0):
        free = min(free, max(limit_mb * 2**20 - psutil.Process().memory_info().rss, 0))
    if needed > free:
        raise Fault(f"{what} would take {size(needed)} of memory, and this run has {size(free)} left. {remedy}")
