import shutil
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from modelyard.bundle import Bundle, Manifest
from modelyard.tables import Column
from modelyard.tables.wording import quote
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.graph.cache.signature import digest_of
from modelyard_training.graph.context import Context
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.findings import ModelInfo
from modelyard_training.graph.params import Fault, Params, Picker


class LoadModelParams(Params):
    model: Annotated[str, Picker("model")] = Field(
        min_length=1, max_length=200, title="Model", description="The model of this project to load."
    )
    alias: str | None = Field(
        None,
        max_length=32,
        title="Alias",
        description="Follow an alias such as production. With no alias and no version, the latest is loaded.",
    )
    version: int | None = Field(
        None, ge=1, le=2**31 - 1, title="Version", description="Stay on one version, whichever holds the alias."
    )


@dataclass(frozen=True, kw_only=True)
class RegisteredSketch(LearningSketch):
    manifest: Manifest


def _preview(draft: Draft, params: LoadModelParams) -> RegisteredSketch | None:
    if draft.models is None:
        return None
    info = draft.models(params.model, params.version, params.alias)
    if info is None:
        latest = draft.models(params.model, None, None)
        if latest is None:
            raise Fault(f"There is no model {quote(params.model)} in this project. Pick another.", param="model")
        if params.version:
            message = f"{quote(latest.name)} has no version {params.version}; its latest is {latest.version}."
            raise Fault(message, param="version")
        message = f"No version of {quote(latest.name)} has the alias {quote(params.alias or '')}."
        raise Fault(f"{message} Give it to one on the model's page.", param="alias")
    draft.summary = f"{info.name} v{info.version}" + (
        f" @{params.alias}" if params.alias and not params.version else ""
    )
    manifest = info.manifest
    _require_columns(info)
    inputs = [Column(name=field.name, type=field.type, missing=0, distinct=2) for field in manifest.inputs]
    return RegisteredSketch(
        task=manifest.task,
        target=_target(manifest),
        inputs=inputs,
        width=len(inputs),
        outputs=len(manifest.classes or [None]),
        raw_inputs=frozenset(field.name for field in manifest.inputs),
        manifest=manifest,
    )


def _fingerprint(context: Context, params: LoadModelParams) -> str:
    """With its name and version, since reports call it by them."""
    info, _ = context.load_model(params.model, params.version)
    return digest_of(info.model_dump(mode="json", include={"name", "version", "manifest"}))


@component(
    "Load model",
    "Models",
    preview=_preview,
    fingerprint=_fingerprint,
    methods="The registry's bundle, checked against its checksums and its reference rows.",
)
def load_model(step: Step, params: LoadModelParams) -> Model:
    """Reads a registered model: one version, the one that holds an alias, or the latest. Which one is settled when the
    run starts, so a scheduled run follows the alias.
    """
    info, staged = step.context.load_model(params.model, params.version)
    _require_columns(info)
    path = step.output_file("bundle.zip")
    shutil.copyfile(staged, path)
    Bundle.load(path).verify()
    step.log(f"loaded version {info.version} of {quote(info.name)}.")
    return Model(path, step.node, f"{info.name} v{info.version}", _target(info.manifest), np.empty(0))


def _require_columns(info: ModelInfo) -> None:
    if info.manifest.code:
        message = f"{quote(info.name)} runs its own code in its own environment, which a pipeline cannot load."
        raise Fault(f"{message} Score a dataset with a batch prediction, and read the result here.", param="model")
    if info.manifest.tensors:
        message = f"{quote(info.name)} takes tensors, and a pipeline needs a model that takes columns or images."
        raise Fault(f"{message} Import it again with its columns' names, or with image preprocessing.", param="model")


def _target(manifest: Manifest) -> Column | None:
    if not manifest.target:
        return None
    classes = manifest.classes
    return Column(
        name=manifest.target,
        type="category" if classes else "number",
        missing=0,
        distinct=len(classes) if classes else 2,
    )
