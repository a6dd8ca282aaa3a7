"""From Start to the first cell's result, on an idle node of a real site, against JupyterLab started by hand.

Both are driven alike: wait for the server, fetch JupyterLab's page, start a kernel, and run one cell over its
WebSocket. No browser draws the page. Exits with status 1 unless the node has a sandbox and the site's median, for new
notebooks and for restarted ones, is within the limit of the peer's.
"""

import argparse
import contextlib
import json
import os
import random
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx
from websockets.sync.client import connect

from benchmarks.launch import site, wait_for

LIMIT = 2.0
_POLL = 0.05
# The peer is spared the grammar that the site's JupyterLab does not load, which alone would be most of the limit.
_PEER = (
    "from modelyard.slow_imports import import_jsonschema; import_jsonschema(); "
    "from jupyterlab.labapp import main; main()"
)


def first_result(port: int, host: str, headers: dict[str, str]) -> None:
    sent = headers | {"Host": host, "Origin": f"http://{host}"}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=sent, trust_env=False, timeout=60) as jupyter:
        jupyter.get("/lab").raise_for_status()
        kernel = jupyter.post("/api/kernels", json={"name": "python3"}).raise_for_status().json()["id"]
    address = f"ws://{host}/api/kernels/{kernel}/channels?session_id={uuid.uuid4()}"
    header = {"msg_id": "1", "msg_type": "execute_request", "session": "1", "username": "", "version": "5.3"}
    request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
    with (
        socket.create_connection(("127.0.0.1", port)) as connection,
        connect(address, sock=connection, additional_headers=headers | {"Origin": sent["Origin"]}) as channels,
    ):
        channels.send(json.dumps(request | {"content": {"code": "6 * 7", "silent": False}}))
        while (message := json.loads(channels.recv(60)))["msg_type"] != "execute_result":
            pass
    assert message["content"]["data"]["text/plain"] == "42"


def through_the_site(api: httpx.Client, start: str) -> tuple[float, str]:
    """`start` is the route that makes a notebook, or the one that starts it again. Also gives the notebook's."""
    # A random pause, so that starts fall anywhere between two of the scheduler's passes.
    time.sleep(random.uniform(0.5, 1))
    began = time.perf_counter()
    path = f"/notebooks/{api.post(start, json={}).raise_for_status().json()['id']}"
    while (shown := api.get(path).json())["state"] != "running":
        if shown["state"] == "failed" or time.perf_counter() - began > 120:
            sys.exit(f"The notebook did not start. {shown['reason']}")
        time.sleep(_POLL)
    ticket = httpx.URL(api.post(f"{path}/tickets", json={}).raise_for_status().json()["url"])
    host = ticket.netloc.decode()
    entered = api.get(ticket.copy_with(host="127.0.0.1"), headers={"Host": host})
    first_result(ticket.port or 80, host, {"Cookie": entered.headers["Set-Cookie"].partition(";")[0]})
    seconds = time.perf_counter() - began
    api.post(f"{path}/stop").raise_for_status()
    wait_for("the notebook to stop", lambda: api.get(path).json()["state"] == "stopped")
    return seconds, path


def by_hand(home: Path, program: list[str]) -> float:
    """With Jupyter's own defaults, in a home that it has used before."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    token = secrets.token_hex()
    command = [sys.executable, *program, "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    variables = os.environ | {"HOME": str(home), "JUPYTER_TOKEN": token}
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=home, env=variables, stderr=subprocess.DEVNULL) as jupyter:
        try:
            while jupyter.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(_POLL)
            first_result(port, f"127.0.0.1:{port}", {"Authorization": f"token {token}"})
            return time.perf_counter() - began
        finally:
            jupyter.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=7)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder, site(Path(folder, "site")) as api:
        (node,) = wait_for("the node", lambda: api.get("/nodes").json()["items"])
        if node["sandbox_problem"]:
            sys.exit(f"The node has no sandbox. {node['sandbox_problem']}")
        create = f"/projects/{api.get('/projects').json()['items'][0]['id']}/notebooks"
        (home := Path(folder, "home")).mkdir()
        by_hand(home, ["-m", "jupyterlab"])
        first, _ = through_the_site(api, create)
        for _ in range(options.starts):
            new, path = through_the_site(api, create)
            again, _ = through_the_site(api, f"{path}/start")
            rows.append((new, again, by_hand(home, ["-m", "jupyterlab"]), by_hand(home, ["-c", _PEER])))

    names = ("A new notebook", "A restarted notebook", "JupyterLab, by hand", "The same, without the grammar")
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    print(f"{'Seconds to the first result':<32}{'median':>8}{'slowest':>9}")
    for name, times in ({"The site's first notebook": (first,)} | columns).items():
        print(f"{name:<32}{statistics.median(times):8.2f}{max(times):9.2f}")
    medians = [statistics.median(times) for times in columns.values()]
    ours, peer = max(medians[:2]), min(medians[2:])
    print(f"Against the faster peer: {ours - peer:+.2f} s, or {ours / peer:.2f}× as long. The limit is +{LIMIT:g} s.")
    return 0 if ours - peer <= LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
