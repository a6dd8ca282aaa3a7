"""The entry point of a job: it lays out the working folder, and becomes what the job runs.

Free of Django, and of all else that is slow to import.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from modelyard.workspace import Workspace
from modelyard_training.jobs import script
from modelyard_training.jobs.plan import (
    CHECKPOINTS,
    CODE_FOLDER,
    OUTPUTS,
    SEARCH_PATHS,
    WORKING_FOLDER,
    Plan,
    is_notebook,
)

_CHECKPOINTS_PATH = re.compile(rf"""(^|["'=])(\./)?{CHECKPOINTS}(["'/]|$)""".encode())


def main() -> None:
    workspace = Workspace.from_environment()
    plan = Plan.read(workspace.inputs)
    os.chdir(folder := _lay_out(workspace, plan))
    python = os.environ.setdefault("MODELYARD_PYTHON", sys.executable)
    given = {"PWD": str(folder)} | _with_search_paths(plan.variables)

    if is_notebook(plan.filename):
        from modelyard_training.jobs.notebooks import running

        running.run(workspace, plan, python, given)
        return
    os.environ.update(given)
    if plan.filename.lower().endswith(".sh"):
        shell = shutil.which("bash") or "/bin/sh"
        os.execv(shell, [shell, f"./{plan.filename}", *plan.arguments])
    elif python != sys.executable or plan.variables:
        # Python and the loader read some variables, such as PYTHONHASHSEED, only as they start.
        os.execv(python, [python, "-P", "-c", f"from {script.__name__} import main; main()"])
    else:
        script.main()


def _lay_out(workspace: Workspace, plan: Plan) -> Path:
    folder = workspace.folder / WORKING_FOLDER
    shutil.copytree(workspace.inputs / CODE_FOLDER, folder)
    for path, target in plan.links.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).symlink_to(workspace.inputs / target)
    if _names_checkpoints(workspace.inputs / CODE_FOLDER, plan) and not os.path.lexists(folder / CHECKPOINTS):
        (folder / CHECKPOINTS).symlink_to(workspace.checkpoints)
    # The code may have a file of that name.
    outputs = workspace.outputs if (folder / OUTPUTS).is_file() else folder / OUTPUTS
    if plan.workers > 1:  # Also when it resumes with only one of them.
        outputs /= f"worker-{os.environ['MODELYARD_RANK']}"
    outputs.mkdir(parents=True, exist_ok=True)
    os.environ["MODELYARD_OUTPUT_DIR"] = str(outputs)
    return folder


def _names_checkpoints(code: Path, plan: Plan) -> bool:
    """Release 0.1 ran one Python file, which found its checkpoint folder at this relative path.

    Other code does not get the link, since it may want to make a folder of that name.
    """
    script = code / plan.filename
    if list(code.iterdir()) != [script] or script.suffix.lower() in (".sh", ".ipynb"):
        return False
    return any(map(_CHECKPOINTS_PATH.search, [script.read_bytes(), *map(os.fsencode, plan.arguments)]))


def _with_search_paths(variables: dict[str, str]) -> dict[str, str]:
    return {
        name: os.pathsep.join(filter(None, [value, os.environ.get(name)])) if name in SEARCH_PATHS else value
        for name, value in variables.items()
    }
