import time
from typing import Annotated

import typer

from modelyard.client.api import Api, Json
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, Detach, connect

app = typer.Typer(no_args_is_help=True, help="The cluster's nodes. For site admins.")

Node = Annotated[str, typer.Argument(help="A node's name or id.")]

_LOOK_EVERY = 0.5


@app.command("list")
def list_nodes(as_json: AsJson = False) -> None:
    """List the nodes, and what is held of each."""
    nodes = list(connect().items("/nodes"))
    if as_json:
        output.show({"nodes": nodes}, as_json=True)
    else:
        _show_table(nodes)


@app.command()
def cordon(node: Node, as_json: AsJson = False) -> None:
    """Give a node no new work. What it has goes on."""
    _show(_change(connect(), node, "cordon"), as_json=as_json)


@app.command()
def drain(node: Node, detach: Detach = False, as_json: AsJson = False) -> None:
    """Cordon a node, requeue all of its work after the grace period, and wait until it is empty."""
    api = connect()
    now, said = _change(api, node, "drain"), 0
    while now["workloads"] and now["draining"] and not detach:
        if now["workloads"] != said:
            said = now["workloads"]
            output.progress(f"Waiting for {said:,} workload{'s' * (said != 1)} to stop.")
        time.sleep(_LOOK_EVERY)
        now = api.find("/nodes", "node", now["id"])
    if not now["draining"]:
        output.fail(f'Someone uncordoned "{now["name"]}" before it was empty.')
    _show(now, as_json=as_json)


@app.command()
def uncordon(node: Node, as_json: AsJson = False) -> None:
    """Put a cordoned or drained node back in service."""
    _show(_change(connect(), node, "uncordon"), as_json=as_json)


@app.command()
def remove(
    node: Node,
    abandon_files: Annotated[
        bool, typer.Option("--abandon-files", help="Even if it holds home or shared folders.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Forget a node that is offline, so that its hardware no longer counts."""
    api = connect()
    found = api.find("/nodes", "node", node)
    api.request("DELETE", f"/nodes/{found['id']}", params={"abandon_files": abandon_files})
    output.show({"id": found["id"], "name": found["name"], "removed": True}, as_json=as_json)


def _change(api: Api, node: str, action: str) -> Json:
    return api.post(f"/nodes/{api.find('/nodes', 'node', node)['id']}/{action}")


def _show(node: Json, *, as_json: bool) -> None:
    if as_json:
        output.show(node, as_json=True)
    else:
        _show_table([node])


def _show_table(nodes: list[Json]) -> None:
    output.show_table(["name", "state", "workloads", "CPUs", "memory, GB", "GPUs"], map(_row, nodes))


def _row(node: Json) -> list[object]:
    states = [] if node["online"] else ["offline"]
    if node["draining"]:
        states.append("draining" if node["workloads"] else "drained")
    elif node["cordoned"]:
        states.append("cordoned")
    if node.get("volume_problem") and node["online"]:
        states = [*(states or ["online"]), "volume missing"]
    models = ", ".join(dict.fromkeys(device["model"] for device in node["devices"]))
    return [
        node["name"],
        ", ".join(states) or "online",
        node["workloads"],
        f"{node['cpus_used']:g}/{node['cpus']:g}",
        f"{node['memory_allocated_mb'] / 1024:.1f}/{node['memory_mb'] / 1024:.1f}",
        f"{node['gpus_used']}/{node['gpus']} {models}" if node["gpus"] else "",
    ]
