"""Running a script on several ranks under plain `mpiexec`. Hydra listens on every interface, so it gets a network
namespace whose only link is loopback, and a process namespace, in which nothing outlives it.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.requirements import require_program

_ROOT = Path(__file__).parents[2]
_TIMEOUT = 240


@dataclass
class Launch:
    status: int
    """That of `mpiexec`."""
    outputs: list[str]
    """What each rank printed."""
    log: str
    """Every rank's standard error, and what `mpiexec` says itself."""

    def __str__(self):
        return "\n".join([f"mpiexec ended with {self.status}.", *self.outputs, self.log])


def isolated(command):
    """The command, in namespaces of its own. Without root, a user namespace grants the right to make them."""
    user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    unshare = [require_program("unshare"), *user, "--net", "--pid", "--kill-child", "--mount-proc"]
    # MPICH names its shared memory after the launcher's process id and the second, which two launches here can share.
    prepare = 'mount -t tmpfs none /dev/shm && "$0" link set lo up && "$@"'
    return [*unshare, "sh", "-c", prepare, require_program("ip"), *command]


def run_ranks(count, script, *arguments, variables=None, options=(), check=True, timeout=_TIMEOUT):
    """Run a file, or source text, with one thread for each rank. It can import from `tests`.

    `options` go to `mpiexec`, and a variable that is None is unset. With `check`, every rank must succeed.
    """
    program = [str(script)] if isinstance(script, Path) else ["-c", script]
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(_ROOT)]))
    environment = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"} | (variables or {})
    with tempfile.TemporaryDirectory() as folder:
        mpiexec = [str(Path(sys.executable).with_name("mpiexec")), "-outfile-pattern", f"{folder}/%r", *options]
        ended = subprocess.run(
            isolated([*mpiexec, "-n", str(count), sys.executable, *program, *map(str, arguments)]),
            env={name: value for name, value in environment.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        files = [Path(folder, str(rank)) for rank in range(count)]
        launch = Launch(ended.returncode, [file.read_text() if file.exists() else "" for file in files], ended.stdout)
    assert not check or launch.status == 0, str(launch)
    return launch
