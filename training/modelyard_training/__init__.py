"""Components, pipelines and runs."""

TYPE_CHECKING = False  # Every run and job imports this package, and none of them needs the SDK.
if TYPE_CHECKING:
    from modelyard_training.sdk import Layers, LocalRun, Pipeline, PipelineError

__all__ = ["Layers", "LocalRun", "Pipeline", "PipelineError"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'modelyard_training' has no attribute {name!r}")
    from modelyard_training import sdk

    return getattr(sdk, name)
