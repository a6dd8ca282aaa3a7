"""`modelyard serve`: one bundle behind the gateway, with no database and no site."""

import os
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from modelyard.bundle import BundleError, read_manifest
from modelyard.bundle.code.child import PYTHON_VARIABLE
from modelyard.cluster.agent.variables import thread_variables
from modelyard.core.credentials import new_secret
from modelyard.site import ports
from modelyard.site.environment import StartupError
from modelyard.site.supervisor import Supervisor, stop_on_signals
from modelyard.workspace import Workspace
from modelyard_serving import standalone
from modelyard_serving.gateway.config import GatewayConfig
from modelyard_serving.gateway.table import Limits, predict_path

_TICK = 0.02
# Longer than the replicas', so the gateway is stopped first and they can answer what it holds.
_GATEWAY_PATIENCE = 10.0


@dataclass(frozen=True)
class Options:
    bundle: Path
    name: str | None
    host: str
    port: int
    grpc_port: int | None
    key: str | None
    keys_required: bool
    replicas: int
    limits: Limits
    runs_code: bool = False


def run(options: Options) -> None:
    name, version = standalone.name_and_version(options.bundle)
    name = options.name or name
    if not standalone.NAME.fullmatch(name):
        raise StartupError(f'--name takes up to 100 letters, digits, dots, hyphens and underscores, not "{name}".')
    if options.key and not (options.key.isascii() and options.key.isprintable() and " " not in options.key):
        raise StartupError("The key goes in a header, so it must be printable ASCII with no spaces.")
    try:
        code = read_manifest(options.bundle).code
    except BundleError as error:
        raise StartupError(str(error)) from error
    if code and not options.runs_code:
        raise StartupError(
            f"This bundle runs its own {code.entry}, and here no sandbox confines it. If you trust it, add --run-code."
        )
    host, key = ports.resolve(options.host), options.key or new_secret("myk")
    port, grpc_port = ports.choose(host, {"--port": options.port, "--grpc-port": options.grpc_port})
    stopping = stop_on_signals()
    with tempfile.TemporaryDirectory(prefix="modelyard-") as temporary, Supervisor() as supervisor:
        folder = Path(temporary)
        workspaces = standalone.stage(folder, options.bundle, name, version, options.replicas)
        config = GatewayConfig(
            host=host,
            port=port,
            grpc_port=grpc_port,
            web_url="",
            secret=new_secret("site"),
            routes_file=folder / "routes.json",
            keys_required=options.keys_required,
        )
        table = standalone.routing_table(name, version, key, workspaces, options.limits)
        config.routes_file.write_text(table.model_dump_json(), encoding="utf-8")
        general = {name: value for name, value in os.environ.items() if not name.startswith("MODELYARD_")}
        general[PYTHON_VARIABLE] = os.environ.get(PYTHON_VARIABLE, "")
        threads = thread_variables(max(1, (os.cpu_count() or 1) // (options.replicas + 1)))
        for workspace in workspaces:
            variables = threads | general | workspace.to_environment()
            supervisor.start("replica", "modelyard_serving.replica.process", variables)
        variables = general | config.to_environment()
        supervisor.start("gateway", "modelyard_serving.gateway.process", variables, _GATEWAY_PATIENCE)
        local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        if _wait_until_ready(supervisor, stopping, workspaces, local, grpc_port):
            shown = "none needed" if not options.keys_required else "the one you gave" if options.key else key
            _announce(name, f"http://{ports.join(local, port)}", ports.join(local, grpc_port), shown)
        while not stopping.wait(0.2):
            supervisor.restart_the_dead()


def _wait_until_ready(
    supervisor: Supervisor, stopping: threading.Event, workspaces: list[Workspace], host: str, grpc_port: int
) -> bool:
    while not stopping.wait(_TICK):
        try:
            supervisor.require_alive()
        except StartupError as error:
            if (failure := workspaces[0].failure_file).exists():
                raise StartupError(failure.read_text(encoding="utf-8")) from error
            raise
        if all(workspace.serve_socket.exists() for workspace in workspaces) and ports.accepts(host, grpc_port):
            return True
    return False


def _announce(name: str, url: str, grpc_address: str, key: str) -> None:
    lines = [
        f'Serving "{name}"',
        f"  Plain               {url}{predict_path(name)}",
        f"  Open Inference      {url}/v2/models/{name}/infer",
        f"  gRPC                {grpc_address}",
        f"  TensorFlow Serving  {url}/v1/models/{name}:predict",
        f"  API key             {key}",
    ]
    print("", *lines, "", "Ctrl-C stops it.", sep="\n", flush=True)
