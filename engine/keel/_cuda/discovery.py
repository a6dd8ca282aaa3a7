"""Which GPUs there are. NVIDIA's driver library says so, and a machine without it never imports CuPy."""

import ctypes
import importlib.util
import logging
import os

_LIBRARY = "libcuda.so.1"
_STUB_LIBRARY, _NO_DEVICE = 34, 100
_log = logging.getLogger("keel")


def identity(ordinal: int) -> bytes:
    """A card's UUID, which no other card has. The parts that MIG cuts it into share it."""
    cuda, device, uuid = ctypes.CDLL(_LIBRARY), ctypes.c_int(), ctypes.create_string_buffer(16)
    if status := cuda.cuDeviceGet(ctypes.byref(device), ordinal) or cuda.cuDeviceGetUuid(uuid, device):
        raise RuntimeError(f"NVIDIA's driver does not say which card GPU {ordinal} is: CUDA error {status}.")
    return uuid.raw


def visible() -> list[str]:
    """The name of each GPU that keel can use, in CUDA's order. The driver applies CUDA_VISIBLE_DEVICES."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return []
    try:
        cuda = ctypes.CDLL(_LIBRARY)
    except OSError:
        return []
    count, version, device = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    status = cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count))
    status = status or cuda.cuDriverGetVersion(ctypes.byref(version))
    names = []
    for ordinal in range(count.value):
        name = ctypes.create_string_buffer(256)
        status = status or cuda.cuDeviceGet(ctypes.byref(device), ordinal)
        status = status or cuda.cuDeviceGetName(name, len(name), device)
        names.append(name.value.decode(errors="replace"))
    if status not in (0, _STUB_LIBRARY, _NO_DEVICE):
        _log.warning("keel runs on the CPU, because NVIDIA's driver did not start: CUDA error %d.", status)
    if status or not names:
        return []
    major = version.value // 1000
    if major < 12:
        _log.warning("keel runs on the CPU, because NVIDIA's driver offers CUDA %d and keel needs 12 or later.", major)
        return []
    if importlib.util.find_spec("cupy") is None:
        _log.warning(
            "keel runs on the CPU, because CuPy is not installed. To use the %s, install 'modelyard[cuda%d]'. "
            "To stay on the CPU without this warning, set KEEL_PLATFORMS=cpu.",
            names[0],
            min(major, 13),
        )
        return []
    return names
