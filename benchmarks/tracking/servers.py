"""The two servers, behind what they have in common: MLflow's protocol."""

import contextlib
import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx
from mlflow import MlflowClient

from benchmarks import launch


@dataclass(frozen=True)
class Server:
    url: str
    """Its tracking address."""
    http: httpx.Client

    @property
    def client(self) -> MlflowClient:
        return MlflowClient(self.url)

    def new_run(self) -> str:
        return str(self.client.create_run("0").info.run_id)


@contextlib.contextmanager
def modelyard(folder: Path) -> Iterator[Server]:
    with launch.site(folder) as api:
        launch.wait_for("the node", lambda: api.get("/nodes").json()["items"])
        os.environ["MLFLOW_TRACKING_TOKEN"] = api.headers["Authorization"].removeprefix("Bearer ")
        yield Server(str(api.base_url.join("/mlflow")), api)


@contextlib.contextmanager
def mlflow(program: Path, folder: Path) -> Iterator[Server]:
    """Without what would only slow one caller down: its access log, its background jobs and its spare workers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    folder.mkdir()
    flags = [
        "--backend-store-uri=sqlite:///mlflow.db",
        f"--port={port}",
        "--workers=1",
        "--uvicorn-opts=--no-access-log",
    ]
    variables = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    url, quiet = f"http://127.0.0.1:{port}", subprocess.DEVNULL
    command = [str(program.absolute()), "server", "--host=127.0.0.1", *flags]
    with (
        subprocess.Popen(command, cwd=folder, env=variables, stdout=quiet, stderr=quiet, process_group=0) as process,
        httpx.Client(trust_env=False, timeout=600) as http,
    ):
        try:
            launch.wait_for("MLflow's server", lambda: http.get(f"{url}/health").is_success)
            yield Server(url, http)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
