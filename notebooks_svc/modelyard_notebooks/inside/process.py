"""The entry point of a notebook's sandbox: it makes the home ready, and becomes JupyterLab."""

import contextlib
import os
import shutil
import stat
import sys
import threading
from pathlib import Path

from modelyard import slow_imports
from modelyard.workspace import Workspace
from modelyard_notebooks import starters
from modelyard_notebooks.inside import contract, git, packages
from modelyard_notebooks.inside.board import Board
from modelyard_notebooks.inside.layout import Layout

# A longer clone goes on while JupyterLab is open.
_CLONE_PATIENCE = 30.0
_BASHRC = """\
PS1='\\[\\e[1;34m\\]\\w\\[\\e[0m\\]\\$ '
alias ls='ls --color=auto'
if [ -r ~/.bashrc ]; then . ~/.bashrc; fi
"""


def main() -> None:
    workspace = Workspace.from_environment()
    plan, token = contract.Plan.read(workspace.inputs), os.environ.pop(contract.TOKEN_VARIABLE)
    python = Path(os.environ.get("MODELYARD_PYTHON", sys.executable))
    layout = Layout(Path(os.environ[contract.HOME_VARIABLE]), workspace.folder / "session", python)
    layout.session.mkdir()
    board = Board(plan)
    # With these, a cell that is run again would resume the training of the last.
    for name in ("KEEL_CHECKPOINT_DIR", "MODELYARD_CHECKPOINT_DIR"):
        os.environ.pop(name, None)
    # After a careless `chmod -R`, it could never be entered again.
    with contextlib.suppress(OSError):
        layout.home.chmod(layout.home.stat().st_mode | stat.S_IRWXU)
    os.chdir(layout.home)
    os.environ.update({"HOME": str(layout.home), "PWD": str(layout.home)} | git.configure(plan, layout))
    os.environ.update(_furnish(plan, layout, board) | layout.jupyter_variables())

    clone = git.Clone(plan, layout, board)
    cloning = threading.Thread(target=clone.run, name="clone", daemon=True)
    cloning.start()
    # Jupyter reads the variables as it is imported, which also takes long enough to overlap with the clone.
    slow_imports.import_jsonschema()
    from modelyard_notebooks.inside import server

    cloning.join(_CLONE_PATIENCE)
    server.serve(workspace, layout, board, token, shell=_shell(layout), opens_in=clone.folder)


def _furnish(plan: contract.Plan, layout: Layout, board: Board) -> dict[str, str]:
    """Whatever state the home is in, JupyterLab must open, since that is where its user can mend it."""
    try:
        if not layout.private.exists():
            starters.install(layout.home)
            layout.private.mkdir()
        _link_shared(plan, layout, board)
        return packages.layer(plan.environment, layout, board)
    except (OSError, ValueError) as error:
        board.post(
            "home", f"The home could not be made ready, so what pip installed is missing until a restart: {error}"
        )
        packages.register_kernel(layout.python, plan.environment, layout)
        return {}


def _link_shared(plan: contract.Plan, layout: Layout, board: Board) -> None:
    link, shared = layout.home / contract.SHARED_LINK, os.environ.get(contract.SHARED_VARIABLE)
    if link.is_symlink() and not link.exists():
        link.unlink()
    if not shared:
        if plan.shared_absent:
            board.post("shared", plan.shared_absent)
    elif not link.exists():
        link.symlink_to(shared)
    elif not link.samefile(shared):
        board.post("shared", f'"{link.name}" in the home is your own. The project\'s shared folder is {shared}.')


def _shell(layout: Layout) -> list[str]:
    """No login shell, since a profile would put the system's Python first."""
    os.environ["SHELL"] = shell = shutil.which("bash") or "/bin/sh"
    if shell == "/bin/sh":
        return [shell]
    (startup := layout.session / "bashrc").write_text(_BASHRC, encoding="utf-8")
    return [shell, "--rcfile", str(startup)]
