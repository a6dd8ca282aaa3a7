"""Answers one question in this process: `FILE TIMEOUT list`, or `FILE TIMEOUT PLATFORM` for its first device.

The answer so far is written to FILE before each program, so that a crash can be laid at that program's door.
"""

import json
import logging
import logging.handlers
import math
import signal
import sys
from pathlib import Path
from typing import Any

import keel
from keel.selfcheck._comparison import fault_of
from keel.selfcheck._programs import PROGRAMS

_SLACK = 5
_LONGEST_MESSAGE = 400


def _write(file: Path, **state: Any) -> None:
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(state))
    draft.replace(file)


def _list(file: Path) -> None:
    # keel says why it passes a GPU by, in a warning.
    warnings = logging.handlers.BufferingHandler(capacity=100)
    warnings.setLevel(logging.WARNING)
    logging.getLogger("keel").addHandler(warnings)
    kinds = [device.device_kind for device in keel.devices() if device.platform != "cpu"]
    problem = "" if kinds else " ".join(record.getMessage() for record in warnings.buffer)
    _write(file, kinds=kinds, problem=problem, finished=True)


def _check(file: Path, platform: str) -> None:
    if platform == "cpu":
        keel.config.update("platforms", "cpu")
    keel.config.update("default_matmul_precision", "highest")
    device = keel.devices(platform)[0]
    failures: list[str] = []
    for program in PROGRAMS:
        _write(file, running=program.name, failures=failures)
        try:
            if fault := fault_of(program, device):
                failures.append(f"{program.name}: {fault}.")
        except Exception as error:
            message = " ".join(str(error).split())[:_LONGEST_MESSAGE].rstrip(".")
            failures.append(f"{program.name}: {type(error).__name__}: {message}.")
            break  # After most of CUDA's errors, every later call fails in the same way.
    _write(file, programs=len(PROGRAMS), failures=failures, finished=True)


def main(file: str, timeout: str, platform: str) -> None:
    # Should the parent be killed, a hung worker still ends.
    signal.alarm(math.ceil(float(timeout)) + _SLACK)
    if platform == "list":
        _list(Path(file))
    else:
        _check(Path(file), platform)


if __name__ == "__main__":
    main(*sys.argv[1:])
