"""Amounts, as the scheduler's sentences give them."""

from collections.abc import Iterable

from modelyard.cluster.scheduler.views import WHOLE, Size

_FRACTIONS = {0.25: "¼", 0.5: "½"}


def number(amount: float) -> str:
    return f"{amount:,.3f}".rstrip("0").rstrip(".")


def count(amount: float, unit: str) -> str:
    return f"{number(amount)} {unit}{'' if amount == 1 else 's'}"


def gpus(amount: float, model: str = "") -> str:
    unit = f"{model} GPU".lstrip()
    return f"{_FRACTIONS[amount]} {unit}" if amount in _FRACTIONS else count(amount, unit)


def cpus(millicpus: float) -> str:
    return count(millicpus / 1000, "CPU")


def memory(megabytes: float) -> str:
    return f"{number(round(megabytes / 1024, 2))} GB of memory"


def worker(size: Size) -> str:
    parts = [gpus(size.gpus * size.gpu_quarters / WHOLE, size.gpu_model)] if size.gpus else []
    return listing([*parts, cpus(size.millicpus), *([memory(size.memory_mb)] if size.memory_mb else [])])


def listing(parts: Iterable[str]) -> str:
    *most, last = parts
    return f"{', '.join(most)} and {last}" if most else last
