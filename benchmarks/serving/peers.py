"""MLServer in several configurations, and a bare Granian handler, which no Python server can beat by much."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import httpx

from benchmarks.launch import wait_for

# Metrics, logging of requests and compression are off in all of them.
MLSERVER: dict[str, tuple[int, dict[str, float]]] = {
    "in process": (0, {}),
    "in process, batching": (0, {"max_batch_size": 16, "max_batch_time": 0.001}),
    "one worker, batching": (1, {"max_batch_size": 16, "max_batch_time": 0.001}),
    "two workers": (2, {}),
}
_ROOT = Path(__file__).parents[2]


async def bare(scope: Any, protocol: Any) -> None:
    await protocol()
    protocol.response_bytes(200, [("content-type", "application/json")], b"{}")


@contextlib.contextmanager
def granian() -> Iterator[str]:
    (port,) = _free_ports(1)
    flags = ["--interface=rsgi", "--host=127.0.0.1", f"--port={port}", "--no-ws", "--no-log"]
    with _running([sys.executable, "-m", "granian", *flags, f"{__name__}:bare"], _ROOT, port, "/") as url:
        yield url


@contextlib.contextmanager
def mlserver(program: Path, folder: Path, configuration: str) -> Iterator[str]:
    workers, batching = MLSERVER[configuration]
    port, grpc_port = _free_ports(2)
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": grpc_port, "parallel_workers": workers}
    settings |= {"debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": "network", "implementation": "benchmarks.serving.mlserver_runtime.Network", **batching}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    with _running([program.absolute(), "start", "."], folder, port, "/v2/models/network/ready") as url:
        yield f"{url}/v2/models/network/infer"


@contextlib.contextmanager
def _running(command: Sequence[str | Path], folder: Path, port: int, ready: str) -> Iterator[str]:
    variables = os.environ | {"PYTHONPATH": str(_ROOT), "OPENBLAS_NUM_THREADS": "1"}
    url, quiet = f"http://127.0.0.1:{port}", subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=quiet, stderr=quiet, process_group=0) as server:
        try:
            wait_for(str(command[0]), lambda: httpx.get(url + ready, trust_env=False).is_success)
            yield url
        finally:
            # With workers, MLServer may wait for ever after a SIGTERM.
            os.killpg(server.pid, signal.SIGKILL)


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
