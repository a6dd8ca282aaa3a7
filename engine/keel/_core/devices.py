"""The devices that hold arrays and run programs, in this process and in the others of its group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from keel._core.config import config
from keel._cuda import runtime

T = TypeVar("T")

_GPU_NAMES = ("gpu", "cuda")


@dataclass(frozen=True, eq=False)
class Device:
    """There is one object for each device, so they compare by identity."""

    platform: str
    id: int
    """Its number among the devices of its platform in its own process."""
    device_kind: str
    _gpu: runtime.Gpu | None = None
    _other_process: int | None = None

    @property
    def process_index(self) -> int:
        return _group.own if self._other_process is None else self._other_process

    @property
    def is_local(self) -> bool:
        return self._other_process is None

    @property
    def is_cpu(self) -> bool:
        return self.platform == "cpu"

    @property
    def gpu(self) -> runtime.Gpu:
        if self._gpu is None:
            raise AttributeError(f"{self} is not a GPU{'' if self.is_local else ' of this process'}.")
        return self._gpu

    def memory_stats(self) -> dict[str, int] | None:
        """How much of a GPU's memory this process uses, and may use. The CPU keeps no such account."""
        return None if self._gpu is None else self._gpu.memory_stats()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.is_local:
            return _device, (self.platform, self.id)
        return _remote, (self.platform, self.id, self.device_kind, self._other_process)

    def __repr__(self) -> str:
        where = "" if self.is_local else f", process_index={self._other_process}"
        return f"{'Cpu' if self.is_cpu else 'Cuda'}Device(id={self.id}{where})"

    def __str__(self) -> str:
        where = "" if self.is_local else f" of process {self._other_process}"
        return f"{'cpu' if self.is_cpu else 'cuda'}:{self.id}{where}"


class _Group(NamedTuple):
    own: int
    gpu_kinds: tuple[tuple[str, ...], ...]
    """Of each process's GPUs."""


CPU = Device("cpu", 0, "cpu")
_DEVICES: dict[object, Device] = {0: CPU}
_group = _Group(0, ((),))


def set_processes(index: int, gpu_kinds: Sequence[Sequence[str]]) -> None:
    """Make this process number `index` of as many as `gpu_kinds` lists. `set_processes(0, [[]])` leaves it alone."""
    global _group
    _group = _Group(index, tuple(map(tuple, gpu_kinds)))


def device_of(gpu: runtime.Gpu) -> Device:
    return _DEVICES.get(gpu) or _DEVICES.setdefault(gpu, Device("gpu", gpu.id, gpu.kind, gpu))


def _cpu(id: int) -> Device:
    return _DEVICES.get(id) or _DEVICES.setdefault(id, Device("cpu", id, "cpu"))


def _remote(platform: str, id: int, kind: str, process: int) -> Device:
    key = platform, id, kind, process
    return _DEVICES.get(key) or _DEVICES.setdefault(key, Device(platform, id, kind, None, process))


def _device(platform: str, id: int) -> Device:
    found = {device.id: device for device in _local(platform)}
    if id not in found:
        name = "CPU device" if platform == CPU.platform else "GPU"
        raise RuntimeError(f"There is no {name} number {id} here: keel has {', '.join(map(str, found.values()))}.")
    return found[id]


def _local(backend: str | None) -> list[Device]:
    if backend not in (None, CPU.platform, *_GPU_NAMES):
        raise RuntimeError(f"keel has no devices of the platform {backend!r}. Its platforms are 'cpu' and 'gpu'.")
    if backend != CPU.platform and (found := runtime.gpus()):
        return list(map(device_of, found))
    if backend == CPU.platform or (backend is None and config.platforms not in _GPU_NAMES):
        return [CPU] if config.num_cpu_devices == 1 else list(map(_cpu, range(config.num_cpu_devices)))
    cause = (
        "the setting platforms (KEEL_PLATFORMS) is 'cpu'"
        if config.platforms == CPU.platform
        else "it sees no NVIDIA GPU that it can use. Check nvidia-smi and CUDA_VISIBLE_DEVICES, and install CuPy"
    )
    raise RuntimeError(f"keel has no devices of the platform {backend or config.platforms!r}: {cause}.")


def local_devices(process_index: int | None = None, backend: str | None = None) -> list[Device]:
    """The devices of one process, by default this one. Every process splits its CPU into as many as this one does."""
    own, count = _local(backend), process_count()
    if process_index is None or process_index == _group.own:
        return own
    if process_index not in range(count):
        known = "keel runs in one process, number 0" if count == 1 else f"their numbers are 0 to {count - 1}"
        raise ValueError(f"There is no process {process_index}: {known}.")
    kinds = [CPU.device_kind] * len(own) if own[0].is_cpu else _group.gpu_kinds[process_index]
    return [_remote(own[0].platform, id, kind, process_index) for id, kind in enumerate(kinds)]


def devices(backend: str | None = None) -> list[Device]:
    """The devices of a platform, "cpu" or "gpu", in all processes. By default those are the GPUs, if there are any."""
    return [device for process in range(process_count()) for device in local_devices(process, backend)]


def several() -> bool:
    """Whether this process has a choice of devices. If not, no array is committed and nothing is moved."""
    return config.num_cpu_devices > 1 or bool(runtime.gpus())


def default() -> Device:
    """Where arrays are made, and where work runs if none of its arrays is committed to a device."""
    chosen = config.default_device
    if isinstance(chosen, Device):
        return chosen
    if chosen is None and (found := runtime.gpus()):
        return device_of(found[0])
    return _local(chosen)[0]


def with_default(device: Device, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Call a function while `device` is this thread's default one."""
    if not runtime.gpus():
        return function(*args, **kwargs)
    with config.overriding("default_device", device):
        return function(*args, **kwargs)


def device_count(backend: str | None = None) -> int:
    return len(devices(backend))


def local_device_count(backend: str | None = None) -> int:
    return len(_local(backend))


def process_index(backend: str | None = None) -> int:
    return _group.own


def process_count(backend: str | None = None) -> int:
    return len(_group.gpu_kinds)


def default_backend() -> str:
    return _local(None)[0].platform
