"""One request, repeated by wrk."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx

_SCRIPT = Path(__file__).with_name("post.lua")


@dataclass(frozen=True)
class Call:
    url: str
    body: object
    key: str = "none"

    def once(self) -> Any:
        headers = {"Authorization": f"Bearer {self.key}"}
        return httpx.post(self.url, json=self.body, headers=headers, trust_env=False).raise_for_status().json()


class Figures(NamedTuple):
    """The rate and the 99th percentile at 32 connections, and the median at one."""

    rate: float
    p99_ms: float
    median_ms: float


def measure(call: Call, seconds: int) -> Figures:
    _run(call, 32, 1)
    loaded, alone = _run(call, 32, seconds), _run(call, 1, seconds)
    return Figures(loaded["rate"], loaded["p99_ms"], alone["median_ms"])


def middle(rounds: list[Figures]) -> Figures:
    return Figures(*map(median, zip(*rounds, strict=True)))


def _run(call: Call, connections: int, seconds: int) -> dict[str, float]:
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", f"--script={_SCRIPT}", call.url]
    variables = os.environ | {"BODY": json.dumps(call.body), "KEY": call.key}
    figures: dict[str, float] = json.loads(subprocess.check_output(command, env=variables).splitlines()[-1])
    if figures["failed"]:
        sys.exit(f"{figures['failed']:,} requests to {call.url} failed.")
    return figures
