from modelyard_training.tracking.models.files import Artifact, Image
from modelyard_training.tracking.models.logged import LoggedModel, ModelScore, ModelStatus, ModelUse
from modelyard_training.tracking.models.named import NO_STAGE, NamedModel, NamedVersion
from modelyard_training.tracking.models.runs import OPEN, Experiment, Input, Param, Receipt, RunStatus, Tag, TrackedRun
from modelyard_training.tracking.models.series import SYSTEM, Block, Histogram, Series

__all__ = [
    "NO_STAGE",
    "OPEN",
    "SYSTEM",
    "Artifact",
    "Block",
    "Experiment",
    "Histogram",
    "Image",
    "Input",
    "LoggedModel",
    "ModelScore",
    "ModelStatus",
    "ModelUse",
    "NamedModel",
    "NamedVersion",
    "Param",
    "Receipt",
    "RunStatus",
    "Series",
    "Tag",
    "TrackedRun",
]
