"""What NVIDIA's management library says about the machine's GPUs. Free of Django."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pynvml


class NvmlError(Exception):
    pass


@dataclass(frozen=True)
class Card:
    """`minor` is the N of its /dev/nvidiaN, which need not be its number in CUDA. Under WSL there is none."""

    uuid: str
    model: str
    memory_mb: int
    minor: int | None


@dataclass(frozen=True)
class CardReading:
    """Each field is the `Gpu` field of its name, and is None if the card does not tell."""

    utilisation: float | None = None
    memory_used_mb: int | None = None
    temperature: float | None = None


def cards() -> list[Card | None]:
    """In the order of the PCI bus, as `nvidia-smi` numbers them. One that does not answer keeps its place."""
    try:
        pynvml.nvmlInit()
        return [_card(index) for index in range(pynvml.nvmlDeviceGetCount())]
    except pynvml.NVMLError as error:
        raise NvmlError(f"NVML, which comes with NVIDIA's driver, cannot be used: {error}.") from error


def read(card: Card) -> CardReading:
    if (handle := _ask(pynvml.nvmlDeviceGetHandleByUUID, card.uuid)) is None:
        return CardReading()
    rates, memory = _ask(pynvml.nvmlDeviceGetUtilizationRates, handle), _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    return CardReading(
        None if rates is None else rates.gpu / 100,
        None if memory is None else memory.used // 2**20,
        _ask(pynvml.nvmlDeviceGetTemperature, handle, pynvml.NVML_TEMPERATURE_GPU),
    )


def _card(index: int) -> Card | None:
    handle = _ask(pynvml.nvmlDeviceGetHandleByIndex, index)
    if handle is None or (uuid := _ask(pynvml.nvmlDeviceGetUUID, handle)) is None:
        return None
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    return Card(
        uuid,
        _ask(pynvml.nvmlDeviceGetName, handle) or "Unknown",
        0 if memory is None else memory.total // 2**20,
        _ask(pynvml.nvmlDeviceGetMinorNumber, handle),
    )


def _ask(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except pynvml.NVMLError:
        return None
