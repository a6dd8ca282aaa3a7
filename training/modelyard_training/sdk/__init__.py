"""Pipelines written in Python, to run here or on a site. Free of Django."""

from modelyard_training.sdk.layers import Layers
from modelyard_training.sdk.local import LocalRun, PipelineError
from modelyard_training.sdk.pipeline import Pipeline

__all__ = ["Layers", "LocalRun", "Pipeline", "PipelineError"]
