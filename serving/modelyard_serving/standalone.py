"""What a gateway and its replicas need in order to serve one bundle with no site."""

import re
import shutil
from pathlib import Path

from modelyard.core.credentials import digest
from modelyard.workspace import Workspace
from modelyard_serving.gateway.table import SOCKET_PREFIX, Limits, Route, RoutingTable, Target
from modelyard_serving.replica.protocol import BUNDLE_FILE, IDENTITY_FILE, Identity

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def name_and_version(file: Path) -> tuple[str, int]:
    """A downloaded bundle is called after its model and version, as in `churn-3.bundle.zip`."""
    stem = file.name.removesuffix(".zip").removesuffix(".bundle")
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", stem).strip("._-")[:100] or "model"
    numbered = re.fullmatch(r"(.+)-([1-9][0-9]{0,8})", stem)
    return (numbered[1], int(numbered[2])) if numbered else (stem, 1)


def stage(folder: Path, bundle: Path, name: str, version: int, replicas: int) -> list[Workspace]:
    """The bundle is copied, so that a replica that is restarted loads the same model as the others."""
    workspaces = [Workspace(folder, folder / str(index), "") for index in range(replicas)]
    inputs = workspaces[0].inputs
    inputs.mkdir()
    shutil.copyfile(bundle, inputs / BUNDLE_FILE)
    identity = Identity.model_validate({"model": name, "version": version, "endpoint": name})
    (inputs / IDENTITY_FILE).write_text(identity.model_dump_json(), encoding="utf-8")
    for workspace in workspaces:
        workspace.sockets.mkdir()
    return workspaces


def routing_table(name: str, version: int, key: str, workspaces: list[Workspace], limits: Limits) -> RoutingTable:
    targets = [
        Target(relay=f"{SOCKET_PREFIX}{workspace.serve_socket}", attempt=str(index), ticket="", version=version)
        for index, workspace in enumerate(workspaces)
    ]
    return RoutingTable(
        routes={name: Route(key_digests={digest(key)}, version=version, targets=targets, limits=limits)}
    )
