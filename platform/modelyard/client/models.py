"""The registry's models."""

import math
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import model_validator

from modelyard.client import model_files, model_objects, uploads, waiting
from modelyard.client.api import Json, segment
from modelyard.client.datasets import DatasetVersion, Progress
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Listing, Resource, Result
from modelyard.client.status_line import StatusLine

if TYPE_CHECKING:
    from modelyard.bundle import Bundle

_ENDED = ("succeeded", "failed", "cancelled")


class LoggingRun(Protocol):
    """What `modelyard.start_run` gives."""

    @property
    def id(self) -> str: ...

    def flush(self) -> None: ...


class ModelVersion(Result):
    number: int
    metrics: dict[str, float]
    manifest: dict[str, Any]
    workload_id: str | None
    created_at: datetime
    aliases: list[str] = []


class VersionDetails(ModelVersion):
    """With its signature and its lineage. `workload_id` is its run's; `imported` describes its file.

    `origin` is the job or the tracked run whose files it was made of, and `lock` what its own code runs in.
    """

    model_id: str
    name: str
    signature: Json
    datasets: list[Json]
    pipeline_id: str | None
    pipeline_name: str | None
    imported: Json | None
    origin: Json | None = None
    lock: Json | None = None


class Change(Result):
    name: str
    base: Any
    other: Any
    change: float | None = None


class Comparison(Result):
    """`breaks` says why a caller of `base` may fail with `other`."""

    base: VersionDetails
    other: VersionDetails
    metrics: list[Change]
    same_data: bool | None
    model: list[Change]
    inputs: list[Change]
    outputs: list[Change]
    settings: list[Change]
    packages: list[Change] = []
    breaks: list[str]


class Model(Result):
    id: str
    name: str
    latest: ModelVersion
    created_at: datetime
    aliases: dict[str, int] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_aliases_of_the_latest(cls, model: dict[str, Any]) -> dict[str, Any]:
        latest = dict(model["latest"])
        held = [name for name, number in model.get("aliases", {}).items() if number == latest["number"]]
        return model | {"latest": latest | {"aliases": held}}


class ModelRef(Result):
    """One version of a model, as a run or an endpoint names it."""

    model_id: str
    name: str
    number: int
    metrics: dict[str, float]


class FoundModel(Result):
    """`kind` is `python`, `bundle`, `keel`, `lightgbm` or `onnx`. `size` is that of all its files."""

    path: str
    kind: str
    size: int
    files: int


class Models(Resource):
    def get(self, name_or_id: str) -> Model:
        return Model.model_validate(self._api.find(f"{self._home}/models", "model", name_or_id))

    def versions(self, name_or_id: str) -> Listing[ModelVersion]:
        versions = self._api.get(f"/models/{self.get(name_or_id).id}")["versions"]
        return Listing(ModelVersion.model_validate(version) for version in versions)

    def version(self, name_or_id: str, version: int | str | None = None) -> VersionDetails:
        """`version` is a number or an alias. By default it is the latest."""
        model = self.get(name_or_id)
        return self._version(model.id, model.name, version)

    def compare(self, name_or_id: str, base: int | str | None = None, other: int | str | None = None) -> Comparison:
        """By default `other` is the latest, and `base` the version before `other`."""
        model = self.get(name_or_id)
        found = self._api.get(f"/models/{model.id}/comparison", base=base, other=other)
        named = {side: found[side] | {"model_id": model.id, "name": model.name} for side in ("base", "other")}
        return Comparison.model_validate(found | named)

    def download(self, name_or_id: str, path: str | os.PathLike[str], *, version: int | str | None = None) -> Path:
        """A version's bundle, by default the latest's, which `modelyard.bundle.Bundle.load` opens."""
        model = self.get(name_or_id)
        number = self._version(model.id, model.name, version).number if isinstance(version, str) else version
        return self._api.download(f"/models/{model.id}/bundle", Path(path), version=number)

    def load(self, name_or_id: str, version: int | str | None = None) -> "Bundle":
        """A version in this process. Its `predict` takes a Polars frame, and its `infer` arrays by name."""
        from modelyard.bundle import Bundle, BundleError

        with tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
            try:
                return Bundle.load(self.download(name_or_id, Path(folder, "model.bundle.zip"), version=version))
            except BundleError as error:
                raise ModelyardError(str(error)) from error

    def import_file(
        self, path: str | os.PathLike[str], name: str | None = None, *, progress: Progress | None = None, **options: Any
    ) -> VersionDetails:
        """Adds a bundle, a keel export, a LightGBM text model, an ONNX file, or a folder with a `predict.py`.

        It takes what `begin_import` does.
        """
        return self.wait(self.begin_import(path, name, progress=progress, **options), progress=progress)

    def begin_import(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        predict: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> str:
        """Returns once the file has arrived, with the id to `wait` for. A name that exists gets a new version.

        `predict` is a Python file that defines `load` and `predict`, for a model's file or folder that has none.
        `settings` are `alias`, `metrics`, `datasets`, `environment`, `memory_gb`, `gpus`, and the options of
        `modelyard.bundle.importing.ImportOptions`. `classes` and `columns` may also be the path of a file of names,
        and `image` may be True.
        """
        packed = model_files.code_payload(Path(path), Path(predict) if predict else None, settings.get("entry"))
        if packed:
            settings["entry"] = packed.entry
        body = _body(name or _name_from(Path(path)), **settings)
        payload = packed.payload if packed else model_files.model_payload(Path(path))
        with StatusLine() as line:
            report = progress or line.progress
            upload = uploads.send(self._api, self._home, payload, lambda sent: report("Uploading", sent / payload.size))
        try:
            return str(uploads.patiently(lambda: self._api.post(f"/uploads/{upload['id']}/model-import", **body))["id"])
        except ModelyardError as error:
            if error.status == 422:
                self._discard_if_small(upload["id"])
            raise

    def register(
        self, name: str, model: Any = None, *, progress: Progress | None = None, **source_and_settings: Any
    ) -> VersionDetails:
        """Adds a model from memory, a job's outputs or a tracked run's artifacts. See `begin_register`."""
        return self.wait(self.begin_register(name, model, **source_and_settings), progress=progress)

    def begin_register(
        self,
        name: str,
        model: Any = None,
        *,
        example: Any = None,
        job: str | None = None,
        run: str | LoggingRun | None = None,
        path: str | None = None,
        predict: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> str:
        """Gives the id to `wait` for. `path` is a file or a folder of the job's or the run's; by default its one model.

        `predict` is a file on this machine, for files that have no `predict.py`. `settings` are as for `begin_import`.
        The environment, the metrics and the datasets are by default the job's.

        `model` is a keel model or a function of a batch, a keel export, a bundle, or a model of LightGBM or ONNX. The
        first two need `example`, some rows of their inputs, or `columns`. With a `run`, the model is stored among
        that run's artifacts, and has the run in its lineage.
        """
        if run is not None and not isinstance(run, str):
            run.flush()  # Or its last metrics and artifacts may still be on their way.
            run = run.id
        if model is not None:
            if job or path or predict:
                raise ModelyardError("A model from memory takes no `job`, `path` or `predict`.")
            return self._begin_from_memory(name, model, example, run, settings)
        if example is not None:
            raise ModelyardError("`example` goes with a model from memory, as in register(name, model, example=x).")
        source = model_files.read_source(Path(predict)) if predict else None
        route, body = _files_route(job, run), _body(name, **settings)
        return str(self._api.post(route, path=path, predict=source, **body)["id"])

    def found(self, *, job: str | None = None, run: str | None = None) -> Listing[FoundModel]:
        """The models among a job's outputs or a tracked run's artifacts."""
        return Listing(FoundModel.model_validate(one) for one in self._api.get(_files_route(job, run))["models"])

    def code(self, name_or_id: str, version: int | str | None = None) -> str:
        """The text of a version's `predict.py`."""
        return str(self._api.get(f"/models/{self.get(name_or_id).id}/code", version=version)["source"])

    def wait(self, import_id: str, *, progress: Progress | None = None) -> VersionDetails:
        """The version that an import makes, once it has."""
        path = f"/model-imports/{segment(import_id)}"
        with StatusLine() as line:
            for task in waiting.poll(self._api, path, lambda task: task["state"] in _ENDED):
                if task["state"] not in _ENDED:
                    (progress or line.progress)(task["reason"] or "Trying the model", None)
        if task["state"] != "succeeded":
            if task["upload_id"]:
                self._discard_if_small(task["upload_id"])
            raise ModelyardError(task["reason"] or f"The import {task['state']}.")
        return self._version(task["model_id"], task["name"], task["version"])

    def set_alias(self, name_or_id: str, alias: str, *, version: int | None = None) -> Model:
        """Gives the alias to a version, by default the latest, taking it from any other."""
        return Model.model_validate(self._api.put(self._alias_path(name_or_id, alias), version=version))

    def remove_alias(self, name_or_id: str, alias: str) -> None:
        self._api.delete(self._alias_path(name_or_id, alias))

    def _begin_from_memory(self, name: str, model: Any, example: Any, run: str | None, settings: Json) -> str:
        if settings.get("columns") is None and not hasattr(model, "manifest"):  # A bundle knows its own.
            settings["columns"] = model_objects.columns_of(example)
        columns = _body(name, **settings).get("options", {}).get("columns")
        with tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
            file = model_objects.save(model, Path(folder), example, columns)
            if file.suffix in (".keel", ".onnx"):
                settings.setdefault("example_row", model_objects.example_row(example, columns))
            if run is None:
                return self.begin_import(file, name, **settings)
            path = f"models/{_name_from(Path(name))}/{file.name}"
            with file.open("rb") as content:
                self._api.request(
                    "PUT", f"/tracked-runs/{segment(run)}/artifact", params={"path": path}, content=content
                )
        return str(self._api.post(_files_route(None, run), path=path, **_body(name, **settings))["id"])

    def _version(self, model_id: str, name: str, version: int | str | None) -> VersionDetails:
        found = self._api.get(f"/models/{model_id}/version", version=version)
        return VersionDetails.model_validate(found | {"model_id": model_id, "name": name})

    def _discard_if_small(self, upload_id: str) -> None:
        """A large one stays, so that another try with other options need not send it again."""
        with suppress(ModelyardError):
            upload = self._api.get(f"/uploads/{upload_id}")
            if upload["size"] <= upload["chunk_size"]:
                self._api.delete(f"/uploads/{upload_id}")

    def _alias_path(self, name_or_id: str, alias: str) -> str:
        return f"/models/{self.get(name_or_id).id}/aliases/{segment(alias)}"

    def list(self) -> Listing[Model]:
        return Listing(Model.model_validate(item) for item in self._api.items(f"{self._home}/models"))


def _body(
    name: str,
    *,
    alias: str | None = None,
    metrics: Mapping[str, float] | None = None,
    datasets: Iterable[DatasetVersion] = (),
    environment: str | None = None,
    memory_gb: float | None = None,
    gpus: int = 0,
    **options: Any,
) -> Json:
    """What is not asked for is left out, so that an earlier site understands it."""
    body = {
        "alias": alias,
        "metrics": _finite(metrics or {}),
        "datasets": [{"dataset_id": one.dataset_id, "number": one.number} for one in datasets],
        "environment": environment,
        "gpus": gpus,
        "options": model_files.checked_options(options),
    }
    return {"name": name, "memory_gb": memory_gb} | {key: value for key, value in body.items() if value}


def _files_route(job: str | None, run: str | None) -> str:
    if bool(job) == bool(run):
        raise ModelyardError("Name either a job or a tracked run, or give the model itself.")
    return f"/jobs/{segment(job)}/models" if job else f"/tracked-runs/{segment(run or '')}/models"


def _name_from(path: Path) -> str:
    path = path.resolve() if path.is_dir() else path
    return re.sub(r"[^A-Za-z0-9_-]+", "-", path.name.partition(".")[0]).strip("_-")[:64] or "model"


def _finite(metrics: Mapping[str, float]) -> dict[str, float]:
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise ModelyardError(f'The metric "{name}" is {value}, and must be a finite number.')
    return {name: float(value) for name, value in metrics.items()}
