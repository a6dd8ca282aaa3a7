"""`modelyard worker`: one more node for a site that is running."""

import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from modelyard.site import environment, ports
from modelyard.site.environment import StartupError
from modelyard.site.supervisor import WORKER_PATIENCE, Supervisor, stop_on_signals

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


@dataclass(frozen=True)
class Options:
    web_url: str | None
    name: str
    data_dir: Path | None
    simulated_gpus: int
    cpus: int | None
    oversubscription: float | None
    memory_gb: float | None
    relay: str
    advertise: str


def run(options: Options) -> None:
    if not _NAME.fullmatch(options.name):
        raise StartupError(f'--name takes up to 100 letters, digits, dots, dashes or underscores: "{options.name}".')
    if options.data_dir is not None:
        os.environ["MODELYARD_DATA_DIR"] = str(options.data_dir)
    data_dir = environment.data_dir()
    _require_settings(options, data_dir)
    web_url = _checked_web_url(options.web_url or "")
    # A folder for each name, so that nodes can share a data folder, with each other and with `up`.
    folder = data_dir / "nodes" / options.name
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(f"{data_dir} cannot be the data folder: {error.strerror}.") from error

    with environment.locked(folder, f'A node named "{options.name}" is running already. Give this one another name.'):
        variables = {
            "MODELYARD_DATA_DIR": data_dir,
            "MODELYARD_NODE_DIR": folder,
            "MODELYARD_NODE_NAME": options.name,
            "MODELYARD_NODE_WEB_URL": web_url,
            "MODELYARD_NODE_RELAY": _relay_address(options, web_url),
            "MODELYARD_NODE_ADVERTISED": options.advertise,
            "MODELYARD_NODE_CPUS": options.cpus,
            "MODELYARD_NODE_MEMORY_GB": options.memory_gb,
            "MODELYARD_CPU_OVERSUBSCRIPTION": options.oversubscription,
            "MODELYARD_SIMULATED_GPUS": options.simulated_gpus,
            "KEEL_PLATFORMS": "cpu",  # Only workloads use GPUs.
        }
        os.environ.update({name: str(value) for name, value in variables.items() if value is not None})
        environment.setup_django()
        from modelyard.site import bootstrap

        bootstrap.check_for_worker()
        _serve(options.name, web_url)


def _require_settings(options: Options, data_dir: Path) -> None:
    """On the site's own machine, its data folder stands in for the variables."""
    own_site = (data_dir / "modelyard.sqlite3").is_file()
    given = {
        "--web-url, the web app's address": options.web_url,
        "MODELYARD_DATABASE_URL, the site's PostgreSQL": os.environ.get("MODELYARD_DATABASE_URL") or own_site,
        "MODELYARD_BROKER_URL, the site's Redis": os.environ.get("MODELYARD_BROKER_URL") or own_site,
        "MODELYARD_SECRET_KEY, the site's secret key": environment.secret_key(),
    }
    if missing := [f"  {what}" for what, value in given.items() if not value]:
        raise StartupError("\n".join(["To join a site, a worker still needs:", *missing]))


def _checked_web_url(text: str) -> str:
    try:
        url = httpx.URL(text.rstrip("/"))
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.raw_path != b"/":
        raise StartupError(f'--web-url takes an address such as http://10.0.0.5:8000, not "{text}".')
    try:
        # Workloads call it by this name, and their bytes are passed on unchanged.
        answer = httpx.get(url.join("/healthz"), headers={"Host": "127.0.0.1"}, trust_env=False, timeout=10)
    except httpx.TransportError as error:
        raise StartupError(
            f"The web app does not answer at {url} ({error}). Start the site with a --host that this machine reaches."
        ) from error
    if not answer.is_success:
        raise StartupError(
            f"{url}/healthz answers with status {answer.status_code}. --web-url must lead to the web app whatever "
            "host name a request carries, which a proxy for several sites does not."
        )
    return str(url)


def _relay_address(options: Options, web_url: str) -> str:
    host, port = ports.split(options.relay, "--relay")
    advertised, _ = ports.split(options.advertise, "--advertise")
    web_host = urlsplit(web_url).hostname or ""
    host = ports.resolve(host, "--relay") if host else ports.address_towards(ports.resolve(web_host, "--web-url"))
    if ipaddress.ip_address(host).is_unspecified and not advertised:
        raise StartupError(f"With --relay on {host}, give --advertise too: the gateway needs an address to connect to.")
    ports.choose(host, {"--relay": port})
    return ports.join(host, port)


def _serve(name: str, web_url: str) -> None:
    from django.db import connection
    from django.utils import timezone

    from modelyard.cluster.models import Node

    stopping = stop_on_signals()
    # A lease that the last agent of this name left behind ends sooner than any that this one will take.
    before = Node.objects.filter(name=name).values_list("lease_expires_at", flat=True).first() or timezone.now()
    joined = Node.objects.filter(name=name, lease_expires_at__gt=max(before, timezone.now()))
    with Supervisor() as supervisor:
        supervisor.start("worker", "modelyard.site.processes.worker", os.environ, WORKER_PATIENCE)
        while (node := joined.first()) is None:
            supervisor.require_alive()
            if stopping.wait(0.1):
                return
        connection.close()
        simulated = " (simulated)" if node.gpus_simulated else ""
        lines = [
            f'The node "{name}" has joined {web_url}',
            f"  CPUs     {node.millicpus / 1000:g}",
            f"  Memory   {node.memory_mb / 1024:.1f} GB",
            f"  GPUs     {node.gpus}{simulated}",
            f"  Sandbox  {f'No. {node.sandbox_problem}' if node.sandbox_problem else 'Yes'}",
            f"  Relay    {node.relay}",
        ]
        print("", *lines, "", "Ctrl-C stops it.", sep="\n", flush=True)
        while not stopping.wait(0.5):
            supervisor.restart_the_dead()
