"""The models on a real site, each deployed as a user would deploy it."""

import json
import os
import random
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from benchmarks.launch import wait_for
from benchmarks.serving import network
from benchmarks.serving.wrk import Call
from modelyard.tables import read_table

_TABLE, _TARGET = "adult-train.csv", "column_15"


@dataclass(frozen=True)
class Deployed:
    id: str
    call: Call


def deploy_network(api: httpx.Client, folder: Path) -> Deployed:
    network.export(folder / "network.keel")
    _command(api, "model", "import", folder / "network.keel", "--name", "network")
    return _deploy(api, "network", lambda _: network.ROW[0].tolist())


def deploy_table(api: httpx.Client, template: str) -> Deployed:
    """Census rows: six numbers and eight categories, each an input of its own."""
    file, name = Path(os.environ["MODELYARD_TEST_DATA"], _TABLE), f"census-{template}"
    _command(api, "dataset", "upload", file, "--name", name)
    _command(api, "train", name, "--target", _TARGET, "--name", name, "--template", template)
    row = read_table(file).frame.row(0, named=True)
    return _deploy(api, name, lambda column: [row[column]])


def seconds_to_wake(api: httpx.Client, deployed: Deployed) -> float:
    """From a request to an endpoint with no replica, to its answer."""
    path = f"/endpoints/{deployed.id}"
    api.patch(path, json={"min_replicas": 0, "idle_seconds": 1}).raise_for_status()
    wait_for(
        "the endpoint to sleep", lambda: (found := api.get(path).json())["state"] == "asleep" and not found["replicas"]
    )
    time.sleep(random.uniform(1, 2))  # So that the request falls anywhere between two of the scheduler's passes.
    began = time.perf_counter()
    deployed.call.once()
    return time.perf_counter() - began


def _deploy(api: httpx.Client, name: str, values_of: Any) -> Deployed:
    deployment = _command(api, "deploy", name)
    url, headers = f"{deployment['url']}/v2/models/{name}", {"Authorization": f"Bearer {deployment['key']}"}
    inputs = [
        tensor | {"shape": [1, *tensor["shape"][1:]], "data": values_of(tensor["name"])}
        for tensor in httpx.get(url, headers=headers, trust_env=False).raise_for_status().json()["inputs"]
    ]
    return Deployed(deployment["id"], Call(f"{url}/infer", {"inputs": inputs}, deployment["key"]))


def _command(api: httpx.Client, *arguments: str | Path) -> Any:
    site = {
        "MODELYARD_URL": str(api.base_url).removesuffix("/api/v1/"),
        "MODELYARD_TOKEN": api.headers["authorization"].removeprefix("Bearer "),
    }
    command = [Path(sys.executable).with_name("modelyard"), *arguments, "--json"]
    return json.loads(subprocess.check_output(command, env=os.environ | site))
