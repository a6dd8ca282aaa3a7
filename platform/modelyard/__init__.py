"""Modelyard: a machine-learning platform that a team hosts itself."""

TYPE_CHECKING = False  # Every workload's process imports this package, and most never need `typing`.
if TYPE_CHECKING:
    from modelyard.client import Client, ModelyardError, Mount, Repository, Unreachable
    from modelyard.tracker import current_run, start_run

__all__ = ["Client", "ModelyardError", "Mount", "Repository", "Unreachable", "current_run", "start_run"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'modelyard' has no attribute {name!r}")
    if name in ("current_run", "start_run"):
        from modelyard import tracker

        return getattr(tracker, name)
    from modelyard import client

    return getattr(client, name)
