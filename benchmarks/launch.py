"""From submitting a job to its script's first line, on an idle node of a real site, against starting Python by hand.

Exits with status 1 unless the node has a sandbox and every launch is within the limit.
"""

import argparse
import contextlib
import os
import random
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import httpx

T = TypeVar("T")

LIMIT = 1.0
SCRIPT = "import time; print(time.time())"


@contextlib.contextmanager
def site(folder: Path, settings: Mapping[str, str] | None = None) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    token = secrets.token_urlsafe()
    variables = {name: value for name, value in os.environ.items() if not name.startswith("MODELYARD_")}
    variables |= settings or {}
    command = [Path(sys.executable).with_name("modelyard"), "up", f"--data-dir={folder}", f"--port={port}"]
    headers = {"Authorization": f"Bearer {token}"}
    with (
        subprocess.Popen(command, env=variables | {"MODELYARD_ADMIN_TOKEN": token}, stdout=subprocess.DEVNULL) as up,
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1", headers=headers, trust_env=False, timeout=60) as api,
    ):
        try:
            yield api
        finally:
            up.terminate()


def wait_for(what: str, look: Callable[[], T]) -> T:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            if found := look():
                return found
        time.sleep(0.2)
    sys.exit(f"Gave up waiting for {what}.")


def through_the_site(api: httpx.Client, project: str) -> float:
    # A random pause, so that submissions fall anywhere between two of the scheduler's passes.
    time.sleep(random.uniform(0.5, 1))
    submitted = time.time()
    job = api.post(f"/projects/{project}/jobs", json={"script": SCRIPT, "filename": "now.py"}).raise_for_status()
    time.sleep(LIMIT)  # Asking any sooner would take the processor from what is being timed.
    path = f"/workloads/{job.json()['id']}"
    wait_for("the job to end", lambda: api.get(path).json()["finished_at"])
    return float(api.get(f"{path}/logs").json()["text"]) - submitted


def by_hand() -> float:
    started = time.time()
    return float(subprocess.check_output([sys.executable, "-c", SCRIPT])) - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, site(Path(folder)) as api:
        (node,) = wait_for("the node", lambda: api.get("/nodes").json()["items"])
        if node["sandbox_problem"]:
            sys.exit(f"The node has no sandbox. {node['sandbox_problem']}")
        project = api.get("/projects").json()["items"][0]["id"]
        first = through_the_site(api, project)
        ours, bare = zip(*[(through_the_site(api, project), by_hand()) for _ in range(options.launches)], strict=True)

    print(f"{'Seconds to the first line':<32}{'median':>8}{'slowest':>9}")
    for name, times in {"The site's first job": [first], "Later jobs": ours, "python -c, by hand": bare}.items():
        print(f"{name:<32}{statistics.median(times):8.3f}{max(times):9.3f}")
    print(f"A job takes {statistics.median(ours) / statistics.median(bare):.1f}× as long. The limit is {LIMIT:g} s.")
    return 0 if max(first, *ours) < LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
