"""Runs uv, and tells why it failed in its own words."""

import json
import os
import re
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from uv import find_uv_bin

from modelyard.environments.installer.order import Order

# uv starts a report of a failure with one of these. What it quotes of a build script's output is indented.
_REPORT = re.compile(r"error: | {0,2}× ")
_FRAME = re.compile(r"^\s*(error: |cause: |[×│] ?|[╰├]─▶ )?")
_MOST_LINES = 400
_HEAD, _TAIL = 600, 900


class Failure(Exception):
    """Its text is for the user."""


class Uv:
    def __init__(self, order: Order, folder: Path, *, cache: Path) -> None:
        self._deadline = time.monotonic() + order.seconds
        settings = folder / "uv.toml"
        settings.write_text(_settings(order), encoding="utf-8")
        self._command = [find_uv_bin(), "--config-file", str(settings), "--cache-dir", str(cache)]
        self._command += ["--no-python-downloads", "--no-progress", "--color", "never"]
        # A package's build script must not find the node's own packages.
        self._variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self._variables |= {"UV_NO_WRAP": "1", "UV_HTTP_TIMEOUT": "300"}

    def run(self, *arguments: str | Path) -> None:
        process = subprocess.Popen(
            [*self._command, *arguments],
            env=self._variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        said: deque[str] = deque(maxlen=_MOST_LINES)
        # On a thread, since a child that a build script leaves behind can hold the pipe open for ever.
        reader = threading.Thread(target=_pass_on, args=(process.stderr, said), daemon=True)
        reader.start()
        try:
            status = process.wait(max(self._deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            raise Failure("It ran out of time. An admin can allow more with MODELYARD_BUILD_MINUTES.") from None
        reader.join(5)
        if status != 0:
            raise Failure(reason_in(said.copy()) or f"uv ended with the status {status}, and gave no reason.")


def _settings(order: Order) -> str:
    """The first source that has a package is its only one, so a stranger's cannot replace a private one."""
    sources = [(order.wheels, "flat")] if order.wheels else []
    sources += [(url, "simple") for url in order.indexes]
    tables = [f'[[index]]\nurl = {json.dumps(url, ensure_ascii=False)}\nformat = "{form}"\n' for url, form in sources]
    # The last takes the place of uv's own default.
    return "".join(tables) + "default = true\n"


def _pass_on(output: IO[str], said: deque[str]) -> None:
    for line in output:
        print(line, end="")
        if _REPORT.match(line):
            said.clear()
        # The start of a long report names the package, and its end the cause.
        if len(said) == _MOST_LINES:
            del said[_MOST_LINES // 2]
        said.append(line)


def reason_in(lines: Iterable[str]) -> str:
    """uv's report without its frame, and with the middle of a long one left to the log."""
    bare = (_FRAME.sub("", line).rstrip() for line in lines)
    text = "\n".join(line for line in bare if line)
    if len(text) <= _HEAD + _TAIL:
        return text
    head, tail = text[:_HEAD], text[-_TAIL:]
    return "\n".join([head.rpartition("\n")[0] or head, "…", tail.partition("\n")[2] or tail])
