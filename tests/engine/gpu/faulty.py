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
    load = fake_cupy.Module.load

    def load_with_fault(self, cubin):
        fault = faults[fake_cuda.thread.device]
        if fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "hang":
            time.sleep(600)
        load(self, cubin.replace(b"tanhf(", b"sinf(") if fault == "wrong" else cubin)

    fake_cupy.Module.load = load_with_fault
