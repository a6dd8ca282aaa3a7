"""Runs a job's Python as `python FILE` or `python -m MODULE` would. It needs only the standard library."""

import os
import re
import runpy
import sys
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from modelyard.workspace import Workspace
from modelyard_training.jobs.plan import Plan

# As `os.environ` and `torch.distributed` put it.
_MISSES_ITS_GANG = r"(KeyError: '|environment variable )(RANK|LOCAL_RANK|WORLD_SIZE|MASTER_ADDR)\b"


def main() -> None:
    workspace = Workspace.from_environment()
    plan, folder = Plan.read(workspace.inputs), Path.cwd()
    file = folder / plan.filename
    # Pickle and multiprocessing look here for what the script defines.
    module = sys.modules["__main__"] = ModuleType("__main__")
    sys.argv = [str(file), *plan.arguments]
    sys.path.insert(0, str(folder if plan.module else file.parent))
    try:
        if plan.module:
            # What `python -m` itself calls. The public `run_module` takes `__main__` away again before `atexit` runs.
            runpy._run_module_as_main(plan.module)  # type: ignore[attr-defined]
        else:
            module.__file__, module.__loader__ = str(file), SourceFileLoader("__main__", str(file))
            exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # Without this function's frame.
        # Exit handlers tell by these that the program failed. keel's then does not wait for the other workers.
        sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
        sys.excepthook(type(error), error, error.__traceback__)
        workspace.fail(_describe(error, folder, plan.module or plan.filename))


def _describe(error: Exception, folder: Path, entry: str) -> str:
    """Names the last line of the job's own code that the error passed."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and Path(error.filename or "").is_relative_to(folder):
        places, message = [(error.filename or "", error.lineno or 1)], f"{type(error).__name__}: {error.msg}"
    else:
        message = "".join(traceback.format_exception_only(error)).strip()
    if re.search(_MISSES_ITS_GANG, message) and "RANK" not in os.environ:
        message = f"{message.rstrip('.')}. To be given that variable, submit it with `--workers`; 1 will do."
    own = [
        f"{Path(name).relative_to(folder)}, line {line}" for name, line in places if Path(name).is_relative_to(folder)
    ]
    return f"{own[-1] if own else entry}: {message}".encode(errors="backslashreplace").decode()
