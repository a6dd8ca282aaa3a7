"""The devices that hold arrays and run programs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Device:
    platform: str
    id: int
    device_kind: str

    def __repr__(self) -> str:
        return f"{self.platform.title()}Device(id={self.id})"

    def __str__(self) -> str:
        return f"{self.platform}:{self.id}"


CPU = Device("cpu", 0, "cpu")


def devices(backend: str | None = None) -> list[Device]:
    """The devices of a platform. The first of the default platform is where arrays are made."""
    if backend not in (None, CPU.platform):
        raise RuntimeError(f"keel has no devices of the platform {backend!r}. Its only platform is 'cpu'.")
    return [CPU]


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
