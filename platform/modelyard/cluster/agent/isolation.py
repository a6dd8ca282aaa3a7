"""Starts a workspace's process: in a sandbox, or without one where this machine cannot make any. Free of Django."""

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from modelyard.cluster.agent import variables
from modelyard.sandbox import untrusted, view
from modelyard.sandbox.bubblewrap import INSIDE, Bubblewrap, Mount, Sandbox, Unavailable
from modelyard.sandbox.process import Process
from modelyard.workspace import Workspace

Opener = Callable[[Path, Sandbox | None], tuple[Process, Mapping[str, str]]]
"""Makes a process that has the files of this sandbox, and gives variables for it."""

_REFUSED = (
    "bubblewrap could not make a sandbox: {}. It needs user namespaces: allow them with "
    "`sysctl user.max_user_namespaces`, on Ubuntu with an AppArmor profile for bwrap, and in a container with "
    "`--security-opt` for seccomp, apparmor and systempaths."
)
_UNUSABLE = (
    "Python does not work in the sandbox: {}. Its files and Modelyard's must be readable by everyone, and any "
    "other folder that it needs must be named in MODELYARD_SANDBOX_PATHS."
)


@dataclass(frozen=True)
class Isolation:
    """Either `bubblewrap` is set, or `problem` says why not."""

    problem: str
    bubblewrap: Bubblewrap | None = None
    files: view.View = view.NOTHING

    @classmethod
    def establish(cls, secret: Iterable[Path], extra: Iterable[Path] = ()) -> Self:
        """Makes one sandbox, to learn whether the machine can."""
        try:
            isolation = cls("", Bubblewrap.find(), view.of_this_python(secret, extra))
        except Unavailable as error:
            return cls(str(error))
        try:
            with scratch_workspace() as workspace, isolation.start(workspace, "modelyard.workspace", None) as process:
                said = process.output.read().decode(errors="replace")
                return isolation if process.end().status == 0 else cls(_UNUSABLE.format(_last_line(said)))
        except Unavailable as error:
            return cls(_REFUSED.format(_last_line(str(error))))

    def seen(self, workspace: Workspace) -> Workspace:
        """The workspace as its process sees it."""
        return Workspace(INSIDE / "work", INSIDE / "sockets", workspace.token) if self.bubblewrap else workspace

    def seen_folder(self, name: str, folder: Path) -> Path:
        return INSIDE / name if self.bubblewrap else folder

    @contextlib.contextmanager
    def start(
        self,
        workspace: Workspace,
        module: str,
        given: Mapping[str, str] | None,
        *,
        memory_mb: int = 0,
        devices: Sequence[Path] = (),
        cache: Path | None = None,
        results: Path | None = None,
        shown: Mapping[str, Path] | None = None,
        writable: Mapping[str, Path] | None = None,
        opener: Opener | None = None,
    ) -> Iterator[Process]:
        """Runs `module.main()` with these variables added, or with None only imports it. Leaving kills it all."""
        seen, tmp, sandbox = self.seen(workspace), workspace.folder / "tmp", None
        if self.bubblewrap:
            mounts = [Mount(workspace.folder, seen.folder, writable=True), Mount(workspace.inputs, seen.inputs)]
            mounts += [Mount(workspace.sockets, seen.sockets, writable=True)]
            named = {"cache": cache, "results": results, **(writable or {})}
            lent = {name: folder for name, folder in named.items() if folder}
            mounts += [Mount(folder, INSIDE / name, writable=True) for name, folder in lent.items()]
            mounts += [Mount(folder, INSIDE / name) for name, folder in (shown or {}).items()]
            shm_bytes = memory_mb * 2**20 or psutil.virtual_memory().total // 2
            sandbox = Sandbox(self.bubblewrap, self.files, tmp, shm_bytes, tuple(mounts), tuple(devices))
            if (user := self.bubblewrap.user) is not None:
                untrusted.hand_over(workspace.folder, user)
                untrusted.hand_over(workspace.sockets, user)
                for folder in lent.values():
                    untrusted.hand_over(folder, user, contents=False)

        process, added = opener(seen.folder, sandbox) if opener else (Process(seen.folder, sandbox), {})
        with process:
            environment = variables.process_variables(seen.folder, Path("/tmp") if sandbox else tmp)
            environment |= seen.to_environment() | {"MODELYARD_URL": f"http://127.0.0.1:{process.api.getsockname()[1]}"}
            environment |= variables.mlflow_variables(environment["MODELYARD_URL"], workspace.token)
            environment |= variables.proxy_variables(process.proxy.getsockname()[1])
            environment |= variables.cache_variables(INSIDE / "cache") if sandbox and cache else {}
            if results:
                environment["MODELYARD_RESULT_CACHE_DIR"] = str(INSIDE / "results" if sandbox else results)
            code = f"import {module}" if given is None else f"from {module} import main; main()"
            # -P keeps the working folder off the import path.
            process.run([sys.executable, "-P", "-c", code], {**environment, **added, **(given or {})})
            yield process


def create_folders(workspace: Workspace) -> None:
    own = (workspace.inputs, workspace.outputs, workspace.checkpoints, workspace.folder / "tmp")
    for folder in (*own, workspace.sockets):
        folder.mkdir(parents=True, exist_ok=True)


@contextlib.contextmanager
def scratch_workspace() -> Iterator[Workspace]:
    """For a process that is no workload's."""
    with tempfile.TemporaryDirectory(prefix="modelyard-", ignore_cleanup_errors=True) as name:
        workspace = Workspace(Path(name, "work"), Path(name, "sockets"), token="")
        create_folders(workspace)
        yield workspace


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].removeprefix("bwrap: ").removesuffix(".")
