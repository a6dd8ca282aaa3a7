"""`modelyard up`: the whole site on one machine."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from modelyard.cluster.agent.variables import gpu_variables
from modelyard.site import environment, ports
from modelyard.site.environment import StartupError
from modelyard.site.supervisor import WORKER_PATIENCE, Supervisor, stop_on_signals

_START_PATIENCE = 120.0
_TICK = 0.05


def run(
    data_dir: Path | None,
    host: str,
    port: int,
    inference_port: int | None,
    grpc_port: int | None,
    notebook_port: int | None,
    simulated_gpus: int,
) -> None:
    if data_dir is not None:
        os.environ["MODELYARD_DATA_DIR"] = str(data_dir)
    folder, host = environment.prepare_data_dir(), ports.resolve(host)
    with environment.locked(folder, f"Modelyard is already running on {folder}. Stop it, or change --data-dir."):
        wanted = {"--port": port, "--inference-port": inference_port, "--grpc-port": grpc_port}
        wanted["--notebook-port"] = notebook_port
        port, inference_port, grpc_port, notebook_port = ports.choose(host, wanted, ports.for_notebooks())
        os.environ.update(
            MODELYARD_DATA_DIR=str(folder),
            MODELYARD_HOST=host,
            MODELYARD_WEB_PORT=str(port),
            MODELYARD_INFERENCE_PORT=str(inference_port),
            MODELYARD_GRPC_PORT=str(grpc_port),
            MODELYARD_NOTEBOOK_PROXY_PORT=str(notebook_port),
            MODELYARD_SIMULATED_GPUS=str(simulated_gpus),
            # Only workloads use GPUs. The worker still needs CUDA_VISIBLE_DEVICES, to know which it may hand out.
            KEEL_PLATFORMS="cpu",
        )
        environment.setup_django()
        from modelyard.site import bootstrap

        setup_secret = bootstrap.prepare(os.environ.pop("MODELYARD_ADMIN_TOKEN", ""))
        _serve(setup_secret)


def _serve(setup_secret: str | None) -> None:
    from django.conf import settings

    from modelyard_notebooks.notebooks import origins, routing
    from modelyard_serving.endpoints.gateway import gateway_environment

    stopping = stop_on_signals()
    url = f"http://{settings.LOCAL_HOST}:{settings.PORT}"

    with Supervisor() as supervisor:

        def wait_for(what: str, ready: Callable[[], bool]) -> bool:
            deadline = time.monotonic() + _START_PATIENCE
            while not ready() and not stopping.wait(_TICK):
                supervisor.require_alive()
                if time.monotonic() > deadline:
                    raise StartupError(f"The {what} did not answer within {_START_PATIENCE:g} seconds.")
            return not stopping.is_set()

        no_gpu = gpu_variables([])
        # The web app comes last, so that whoever finds it healthy can call the gateway too.
        supervisor.start("gateway", "modelyard_serving.gateway.process", gateway_environment() | no_gpu)
        supervisor.start("notebooks' proxy", "modelyard_notebooks.proxy.process", routing.proxy_environment())
        supervisor.start("worker", "modelyard.site.processes.worker", os.environ, WORKER_PATIENCE)
        supervisor.start("scheduler", "modelyard.site.processes.scheduler", os.environ | no_gpu)
        local = settings.LOCAL_HOST.strip("[]")
        if not wait_for("gateway", lambda: ports.accepts(local, settings.INFERENCE_PORT)):
            return
        last_bound = max(settings.NOTEBOOK_ORIGINS.ports, default=settings.NOTEBOOK_PORT)
        if not wait_for("notebooks' proxy", lambda: ports.accepts(local, last_bound)):
            return
        supervisor.start("web app", "modelyard.site.processes.web", os.environ | no_gpu)
        with httpx.Client(base_url=url, trust_env=False, timeout=2) as web:
            if not wait_for("web app", lambda: _is_healthy(web)):
                return

        lines = [
            f"Modelyard is ready at {url}",
            f"  Inference gateway  http://{settings.LOCAL_HOST}:{settings.INFERENCE_PORT}",
            f"  Notebooks          {origins.summary()}",
            f"  Data folder        {settings.DATA_DIR}",
        ]
        if remark := origins.remark_at_start():
            lines += ["", remark]
        if setup_secret:
            lines += ["", "Create the admin with this one-time link:", f"  {url}/setup#token={setup_secret}"]
        print("", *lines, "", "Ctrl-C stops it.", sep="\n", flush=True)
        while not stopping.wait(0.5):
            supervisor.restart_the_dead()


def _is_healthy(web: httpx.Client) -> bool:
    try:
        return web.get("/healthz").is_success
    except httpx.TransportError:
        return False
