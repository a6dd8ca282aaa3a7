"""The devices that hold arrays and run programs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from keel._core.config import config
from keel._cuda import runtime

T = TypeVar("T")

_GPU_NAMES = ("gpu", "cuda")


@dataclass(frozen=True, eq=False)
class Device:
    """There is one object for each device, so they compare by identity."""

    platform: str
    id: int
    device_kind: str
    _gpu: runtime.Gpu | None = None

    process_index = 0

    @property
    def gpu(self) -> runtime.Gpu:
        if self._gpu is None:
            raise AttributeError(f"{self} is not a GPU.")
        return self._gpu

    def memory_stats(self) -> dict[str, int] | None:
        """How much of a GPU's memory this process uses, and may use. The CPU keeps no such account."""
        return None if self._gpu is None else self._gpu.memory_stats()

    def __reduce__(self) -> tuple[Any, ...]:
        return _device, (self.platform, self.id)

    def __repr__(self) -> str:
        return f"{'Cpu' if self._gpu is None else 'Cuda'}Device(id={self.id})"

    def __str__(self) -> str:
        return f"{'cpu' if self._gpu is None else 'cuda'}:{self.id}"


CPU = Device("cpu", 0, "cpu")
_DEVICES: dict[runtime.Gpu, Device] = {}


def device_of(gpu: runtime.Gpu) -> Device:
    return _DEVICES.get(gpu) or _DEVICES.setdefault(gpu, Device("gpu", gpu.id, gpu.kind, gpu))


def _device(platform: str, id: int) -> Device:
    found = devices(platform)
    if id >= len(found):
        raise RuntimeError(f"There is no GPU number {id} here: keel has {', '.join(map(str, found))}.")
    return found[id]


def devices(backend: str | None = None) -> list[Device]:
    """The devices of a platform, "cpu" or "gpu". By default those are the GPUs, if there are any."""
    if backend not in (None, CPU.platform, *_GPU_NAMES):
        raise RuntimeError(f"keel has no devices of the platform {backend!r}. Its platforms are 'cpu' and 'gpu'.")
    if backend == CPU.platform:
        return [CPU]
    if found := runtime.gpus():
        return list(map(device_of, found))
    if backend is None and config.platforms not in _GPU_NAMES:
        return [CPU]
    cause = (
        "the setting platforms (KEEL_PLATFORMS) is 'cpu'"
        if config.platforms == CPU.platform
        else "it sees no NVIDIA GPU that it can use. Check nvidia-smi and CUDA_VISIBLE_DEVICES, and install CuPy"
    )
    raise RuntimeError(f"keel has no devices of the platform {backend or config.platforms!r}: {cause}.")


def default() -> Device:
    """Where arrays are made, and where work runs if none of its arrays is committed to a device."""
    chosen = config.default_device
    if isinstance(chosen, Device):
        return chosen
    if chosen is None and (found := runtime.gpus()):
        return device_of(found[0])
    return devices(chosen)[0]


def with_default(device: Device, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Call a function while `device` is this thread's default one."""
    if not runtime.gpus():
        return function(*args, **kwargs)
    with config.overriding("default_device", device):
        return function(*args, **kwargs)


def local_devices(process_index: int | None = None, backend: str | None = None) -> list[Device]:
    if process_index not in (None, 0):
        raise ValueError(f"There is no process {process_index}: keel runs in one process, number 0.")
    return devices(backend)


def device_count(backend: str | None = None) -> int:
    return len(devices(backend))


def local_device_count(backend: str | None = None) -> int:
    return len(local_devices(None, backend))


def process_index(backend: str | None = None) -> int:
    return 0


def process_count(backend: str | None = None) -> int:
    return 1


def default_backend() -> str:
    return devices()[0].platform
