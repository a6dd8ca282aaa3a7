"""The environment of the processes that a node starts. Free of Django."""

import os
from collections.abc import Sequence
from pathlib import Path

# All that they inherit. The worker's own variables hold the database's and the broker's passwords.
_INHERITED = (
    *("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "TZ", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH"),
)


def process_variables(folder: Path) -> dict[str, str]:
    """keel, CuPy and CUDA keep machine code under HOME. With one of its own, no process runs what another wrote."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"HOME": str(folder), "TMPDIR": str(folder / "tmp"), "PYTHONUTF8": "1"}


def gpu_variables(devices: Sequence[str]) -> dict[str, str]:
    """Shows a process these GPUs and no others. If keel cannot reach them it fails, and does not hold them idle."""
    return {"CUDA_VISIBLE_DEVICES": ",".join(devices), "KEEL_PLATFORMS": "cuda" if devices else "cpu"}
