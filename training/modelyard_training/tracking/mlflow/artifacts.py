"""Files. Their addresses start with `runs/ID` or `models/ID`, as `answers` gives them out."""

import contextlib
import posixpath
import re
from typing import IO

from django.http import HttpResponseBase

from modelyard.core.errors import Invalid, NotFound
from modelyard.storage import responses
from modelyard_training.tracking import callers
from modelyard_training.tracking.mlflow import answers
from modelyard_training.tracking.mlflow.caller import Caller
from modelyard_training.tracking.mlflow.calls import Answer, Calls
from modelyard_training.tracking.mlflow.messages import AboutRun, Message
from modelyard_training.tracking.models import Artifact, TrackedRun
from modelyard_training.tracking.services import artifacts, checks, images

calls = Calls()

_ADDRESS = re.compile(r"(runs|models)/([^/]+)/?(.*)", re.DOTALL)
# How `log_image(image, key=, step=)` names its file. Older clients have % for +.
_STEPPED_IMAGE = re.compile(r"images/(?P<name>[^/]+)[+%]step[+%](?P<step>-?[0-9]{1,18})[+%]timestamp[+%][^/]+\.png")


class At(Message):
    path: str = ""


class InRun(AboutRun, At):
    pass


class InModel(Message):
    model_id: str
    artifact_directory_path: str = ""


@calls.on("PUT", "mlflow-artifacts/artifacts/{path*}")
def upload(caller: Caller, message: At) -> None:
    run, path = _locate(caller, message.path)
    with callers.body_of(caller.request) as content:
        _show_if_image(artifacts.store(callers.require_live(run), path, content), content)


@calls.on("GET", "mlflow-artifacts/artifacts/{path*}")
def download(caller: Caller, message: At) -> HttpResponseBase:
    run, path = _locate(caller, message.path)
    if (file := run.artifacts.filter(path=path).first()) is None:
        raise NotFound(f"The run {checks.quoted(run.name)} has no file {checks.quoted(path)}.")
    blocks = responses.stored_blocks([file.key])
    return responses.download(caller.request, blocks, posixpath.basename(path), size=file.size)


@calls.on("DELETE", "mlflow-artifacts/artifacts/{path*}")
def delete(caller: Caller, message: At) -> None:
    run, path = _locate(caller, message.path)
    artifacts.delete(callers.require_live(run), path)
    caller.record("tracked_run.delete_artifacts", run)


@calls.on("GET", "mlflow-artifacts/artifacts")
def list_folder(caller: Caller, message: At) -> Answer:
    run, folder = _locate(caller, message.path)
    return {"files": _listing(run, folder, within=folder)}


@calls.on("GET", "mlflow/artifacts/list")
def list_in_run(caller: Caller, message: InRun) -> Answer:
    run = caller.run(message.run_id)
    return {"root_uri": answers.artifact_root(run.pk), "files": _listing(run, _tidy(message.path), within="")}


@calls.on("GET", "mlflow/logged-models/{model_id}/artifacts/directories")
def list_in_model(caller: Caller, message: InModel) -> Answer:
    model = caller.model(message.model_id)
    folder = _tidy(f"{model.folder}/{message.artifact_directory_path}")
    return {"root_uri": answers.model_root(model.pk), "files": _listing(model.run, folder, within=model.folder)}


def _locate(caller: Caller, address: str) -> tuple[TrackedRun, str]:
    if not (parts := _ADDRESS.fullmatch(_tidy(address))):
        raise NotFound(f"{checks.quoted(address)} is in no run. Start from a run's `artifact_uri`.")
    kind, row_id, path = parts.groups()
    if kind == "runs":
        return caller.run(row_id), path
    model = caller.model(row_id)
    return model.run, _tidy(f"{model.folder}/{path}")


def _tidy(path: str) -> str:
    """Clients join paths as a file system would let them."""
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def _listing(run: TrackedRun, folder: str, within: str) -> list[Answer]:
    return [
        {"path": path.removeprefix(f"{within}/"), "is_dir": size is None}
        | ({} if size is None else {"file_size": size})
        for path, size in artifacts.entries(run, folder)
    ]


def _show_if_image(file: Artifact, content: IO[bytes]) -> None:
    """One that only has the name of an image stays a file like any other."""
    if named := _STEPPED_IMAGE.fullmatch(file.path):
        with contextlib.suppress(Invalid):
            image = images.describe(file.run, named["name"].replace("~", "/"), int(named["step"]), content)
            image.key = file.key
            images.record(file.run, [image])
