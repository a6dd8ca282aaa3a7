"""A machine with two emulated GPUs, either of which may be broken, for processes that tests start."""

import os
import signal
import time
from pathlib import Path

ROOT = Path(__file__).parents[3]


def python_path(folder, first=None, second=None):
    """The PYTHONPATH of that machine. A fault is "wrong", "crash" or "hang"."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(f"import {__name__}\n{__name__}.install({first!r}, {second!r})\n")
    return os.pathsep.join(map(str, [folder, ROOT, ROOT / "engine", *filter(None, [os.environ.get("PYTHONPATH")])]))


def install(*faults):
    from tests.engine.gpu import emulate, fake_cuda, fake_cupy

    emulate.install()
    load, start = fake_cupy.Module.load, fake_cupy.runtime.setDevice

    def fault_of(device):
        return faults[int(os.environ.get("CUDA_VISIBLE_DEVICES", "0,1").split(",")[device])]

    def start_with_fault(device):
        """Choosing a device starts CUDA on it."""
        if fault_of(device) == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        start(device)

    def load_with_fault(self, cubin):
        fault = fault_of(fake_cuda.thread.device)
        if fault == "hang":
            time.sleep(600)
        load(self, cubin.replace(b"tanhf(", b"sinf(") if fault == "wrong" else cubin)

    fake_cupy.Module.load, fake_cupy.runtime.setDevice = load_with_fault, staticmethod(start_with_fault)
