"""The entry point of a build's step."""

import shutil
import sys
from pathlib import Path

from modelyard.environments.installer import bridge
from modelyard.environments.installer.order import PROBLEM_FILE, VERSIONS_FILE, Order
from modelyard.environments.installer.uv import Failure, Uv
from modelyard.workspace import Workspace


def main() -> None:
    workspace = Workspace.from_environment()
    order = Order.read(workspace.inputs)
    try:
        if order.target is None:
            _resolve(order, workspace)
        else:
            _install(order, workspace, Path(order.target))
    except Failure as failure:
        # The node has more to add to this, since it alone knows what the index answered.
        (workspace.outputs / PROBLEM_FILE).write_text(str(failure), encoding="utf-8")


def _resolve(order: Order, workspace: Workspace) -> None:
    uv = Uv(order, workspace.folder, cache=workspace.folder / "cache")
    requirements = _listing(workspace.folder / "requirements.txt", order.requirements)
    # uv prefers the versions that it finds in the file which it is to write.
    versions = _listing(workspace.outputs / VERSIONS_FILE, order.versions)
    options = ("--no-header", "--no-annotate", "--python", sys.executable)
    uv.run("pip", "compile", requirements, "--output-file", versions, *options)


def _install(order: Order, workspace: Workspace, target: Path) -> None:
    # On the same mount as the environment, so that uv links the files that it has unpacked and copies none.
    cache = target / ".cache"
    uv = Uv(order, workspace.folder, cache=cache)
    uv.run("venv", "--quiet", "--allow-existing", "--no-project", "--python", sys.executable, target)
    if order.versions:
        versions = _listing(workspace.folder / "versions.txt", order.versions)
        # Workloads cannot write here, so each would compile every module again.
        uv.run("pip", "sync", versions, "--compile-bytecode", "--python", target / "bin" / "python")
    shutil.rmtree(cache, ignore_errors=True)
    bridge.add(target)


def _listing(file: Path, lines: list[str]) -> Path:
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return file
