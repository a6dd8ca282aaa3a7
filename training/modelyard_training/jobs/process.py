"""The entry point of a script job. Free of Django, and of all else that is slow to import."""

import json
import os
import sys
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from modelyard.workspace import Workspace

COMMAND_FILE = "command.json"
CODE_FOLDER = "code"


def main() -> None:
    workspace = Workspace.from_environment()
    filename, *arguments = json.loads((workspace.inputs / COMMAND_FILE).read_bytes())
    script = workspace.inputs / CODE_FOLDER / filename
    outputs = workspace.outputs
    if os.environ.get("MODELYARD_WORKERS", "1") != "1":
        (outputs := outputs / f"worker-{os.environ['MODELYARD_RANK']}").mkdir()
    os.environ["MODELYARD_OUTPUT_DIR"] = str(outputs)

    # As `python SCRIPT` leaves them, so that pickle and multiprocessing find what the script defines.
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__, module.__loader__ = str(script), SourceFileLoader("__main__", str(script))
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.parent))
    try:
        exec(compile(script.read_bytes(), script, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # Without this function's frame.
        sys.excepthook(type(error), error, error.__traceback__)
        workspace.fail(_describe(error, script))


def _describe(error: Exception, script: Path) -> str:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == str(script)]
    if isinstance(error, SyntaxError) and error.filename == str(script):
        lines, message = [error.lineno or 1], f"{type(error).__name__}: {error.msg}"
    else:
        message = "".join(traceback.format_exception_only(error)).strip()
    place = f"{script.name}, line {lines[-1]}" if lines else script.name
    return f"{place}: {message}".encode(errors="backslashreplace").decode()
