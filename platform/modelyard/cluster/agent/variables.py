"""The environment of the processes that a node starts. Free of Django."""

import os
import site
import sys
from collections.abc import Sequence
from pathlib import Path

# All that they inherit. The worker's own variables hold the database's and the broker's passwords.
_INHERITED = (
    *("PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "TZ", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("CUDA_HOME", "CUDA_PATH"),
)
_THREAD_COUNTS = (
    *("KEEL_CPU_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS"),
    *("NUMBA_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)
_CACHES = {
    "KEEL_COMPILATION_CACHE_DIR": "keel",
    "CUPY_CACHE_DIR": "cupy",
    "CUDA_CACHE_PATH": "cuda",
    "TRITON_CACHE_DIR": "triton",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
}


def process_variables(home: Path, tmp: Path) -> dict[str, str]:
    """keel, CuPy and CUDA keep machine code under HOME. With one of its own, no process runs what another wrote."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if site.USER_SITE in sys.path:
        # Python looks for what `pip install --user` installed under HOME.
        inherited["PYTHONPATH"] = os.pathsep.join(filter(None, [inherited.get("PYTHONPATH"), site.USER_SITE]))
    return inherited | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]),
        "HOME": str(home),
        "TMPDIR": str(tmp),
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",  # As NVML numbers them.
    }


def gpu_variables(devices: Sequence[str], share: float = 1) -> dict[str, str]:
    """Shows a process these GPUs and no others. If keel cannot reach them it fails, and does not hold them idle."""
    shown = {"CUDA_VISIBLE_DEVICES": ",".join(devices), "KEEL_PLATFORMS": "cuda" if devices else "cpu"}
    return shown | ({"KEEL_GPU_MEMORY_LIMIT": str(share)} if share < 1 else {})


def thread_variables(threads: int) -> dict[str, str]:
    """Left alone, each library starts a thread for every core of the machine, however few the workload asked for."""
    return dict.fromkeys(_THREAD_COUNTS, str(threads))


def cache_variables(folder: Path) -> dict[str, str]:
    return {name: str(folder / part) for name, part in _CACHES.items()}


def mlflow_variables(url: str, token: str) -> dict[str, str]:
    return {"MLFLOW_TRACKING_URI": f"{url}/mlflow", "MLFLOW_TRACKING_TOKEN": token} if token else {}


def proxy_variables(port: int) -> dict[str, str]:
    """curl reads only the names in lower case, and some others only those in capitals."""
    url = f"http://127.0.0.1:{port}"
    lower = {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1,localhost,::1"}
    return lower | {name.upper(): value for name, value in lower.items()}
