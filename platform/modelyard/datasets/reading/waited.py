"""Reading while a request waits.

Small plain text is read in the caller's process. Anything else gets a process of its own, without the site's
variables, so that a file which exhausts memory or crashes a native library takes only that process with it.
"""

import os
import subprocess
import sys
import threading
from pathlib import Path

from modelyard.datasets.reading import readers
from modelyard.datasets.reading.contract import JOB_FILE, RESULT_FILE, SOURCE, Glance, Job, Reading, Unreadable
from modelyard.lifeline import Child, describe_exit

_SMALL = 8 * 2**20
_FAILURE_FILE = "failure.txt"
_INHERITED = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "TZ")
_PATIENCE = {"preview": 120, "read": 3600}

# Each may take a gigabyte, so a burst of requests takes turns.
_children = threading.BoundedSemaphore(3)


def preview(folder: Path, job: Job) -> Glance:
    """`folder` holds SOURCE."""
    if _is_harmless(folder / SOURCE):
        return readers.preview(folder / SOURCE, job)
    return Glance.model_validate_json(_in_a_child("preview", folder, job))


def read(folder: Path, job: Job) -> Reading:
    """`folder` holds SOURCE, and gets the outputs."""
    if _is_harmless(folder / SOURCE):
        return readers.read(folder / SOURCE, folder, job)
    return Reading.model_validate_json(_in_a_child("read", folder, job))


def _is_harmless(source: Path) -> bool:
    return source.stat().st_size <= _SMALL and readers.is_text_file(source)


def _in_a_child(action: str, folder: Path, job: Job) -> bytes:
    (folder / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    variables |= {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONUTF8": "1", "MODELYARD_ACTION": action}
    with _children:
        child = Child(__name__, variables, folder=folder)
        try:
            status = child.process.wait(_PATIENCE[action])
        except subprocess.TimeoutExpired:
            raise Unreadable(f"{job.filename}: it could not be read within {_PATIENCE[action]:,} s.") from None
        finally:
            child.kill()
    if (folder / _FAILURE_FILE).exists():
        raise Unreadable((folder / _FAILURE_FILE).read_text(encoding="utf-8"))
    if status:
        raise Unreadable(f"{job.filename}: the process that read it {describe_exit(status)}. It may be damaged.")
    return (folder / RESULT_FILE).read_bytes()


def main() -> None:
    """The child."""
    folder = Path.cwd()
    job = Job.model_validate_json((folder / JOB_FILE).read_bytes())
    try:
        if os.environ["MODELYARD_ACTION"] == "preview":
            result = readers.preview(folder / SOURCE, job).model_dump_json()
        else:
            result = readers.read(folder / SOURCE, folder, job).model_dump_json()
    except Unreadable as error:
        (folder / _FAILURE_FILE).write_text(str(error), encoding="utf-8")
        sys.exit(1)
    (folder / RESULT_FILE).write_text(result, encoding="utf-8")
