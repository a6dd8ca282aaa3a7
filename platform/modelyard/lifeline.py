"""Child processes that cannot outlive their parent, even one that is killed with SIGKILL.

The parent holds the only write end of the child's standard input. The kernel closes it when the parent dies, however
it dies, and the child then kills its own process group, which takes its descendants too.
"""

import contextlib
import importlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from modelyard import garbage


class Child:
    """A fresh interpreter that runs `module.main()`, in a process group of its own."""

    def __init__(self, module: str, environment: Mapping[str, str], *, folder: Path | None = None) -> None:
        self.process = subprocess.Popen(
            # -P keeps the working folder off the import path.
            [sys.executable, "-P", "-u", "-m", "modelyard.lifeline", module],
            stdin=subprocess.PIPE,
            env=environment,
            cwd=folder,
            start_new_session=True,
        )

    def kill(self) -> int:
        """Kills what is left of the group, and gives the child's exit status. Call it once."""
        # macOS answers "not permitted" for a group in which only zombies are left.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        if self.process.stdin:
            self.process.stdin.close()
        return self.process.wait()


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with code {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


def _die_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, name="lifeline", daemon=True).start()
    garbage.collect_rarely()
    importlib.import_module(sys.argv[1]).main()
