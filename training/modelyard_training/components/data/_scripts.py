"""Running a user's script apart from the run, which holds a token, its results and the project's cache."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

import polars as pl

from modelyard.sandbox import landlock, untrusted
from modelyard_training.components.data import _script_process
from modelyard_training.components.data._script_process import CODE, FAILURE, RESULT
from modelyard_training.graph.params import Fault

# Set in a run unless only a site admin can have written its scripts.
UNTRUSTED_VARIABLE = "MODELYARD_UNTRUSTED_SCRIPTS"

_INHERITED = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "TZ", "PYTHONPYCACHEPREFIX")
_MOST_LINES, _LONGEST_LINE = 1000, 2000


def run_script(code: str, inputs: Mapping[str, pl.DataFrame], log: Callable[[str], None]) -> pl.DataFrame:
    confined = landlock.version() > 0
    if not confined and os.environ.get(UNTRUSTED_VARIABLE):
        raise Fault(
            "This node cannot keep a script apart from the run, because its kernel offers no Landlock. It needs "
            "Linux 5.13 or later with Landlock on. Ask a site admin, or use Formula or SQL."
        )
    folder = Path(tempfile.mkdtemp(prefix="script-"))
    try:
        (folder / CODE).write_text(code, encoding="utf-8")
        for name, frame in inputs.items():
            frame.write_parquet(folder / f"{name}.parquet", compression="lz4")
        status = _wait_for([str(folder), "confined" if confined else "free", *inputs], folder, log)
        return _result(folder, status)
    finally:
        untrusted.remove(folder)


def _wait_for(arguments: list[str], folder: Path, log: Callable[[str], None]) -> int:
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    variables |= {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONHASHSEED": "0", "KEEL_PLATFORMS": "cpu"}
    process = subprocess.Popen(
        [sys.executable, "-P", "-u", "-B", "-X", "utf8", _script_process.__file__, *arguments],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    )
    ended = threading.Event()
    # In a thread, since a process that the script leaves behind may hold the pipe open.
    copier = threading.Thread(target=_copy, args=(process.stdout, log, ended), daemon=True)
    copier.start()
    try:
        return process.wait()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        copier.join(5)
        ended.set()


def _copy(output: IO[bytes], log: Callable[[str], None], ended: threading.Event) -> None:
    with output:
        for number, line in enumerate(iter(lambda: output.readline(_LONGEST_LINE), b"")):
            if ended.is_set():
                return
            if number < _MOST_LINES:
                log(line.decode(errors="replace").replace("\0", "").rstrip())
            elif number == _MOST_LINES:
                log(f"only the first {_MOST_LINES:,} lines that a script prints are kept.")


def _result(folder: Path, status: int) -> pl.DataFrame:
    if status < 0:
        hint = " It may have run out of memory." if -status == signal.SIGKILL else ""
        raise Fault(f"The script was ended by a signal ({signal.strsignal(-status)}).{hint}", param="code")
    if status:
        said = untrusted.read_text(folder / FAILURE, _LONGEST_LINE).replace("\0", "")
        raise Fault(said or f"The script exited with the status {status}. See the log.", param="code")
    try:
        with untrusted.open_file(folder / RESULT) as file:
            return pl.read_parquet(file.read())
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise Fault("The script ended without returning a table from main.", param="code") from None
