"""A trained model as one file that runs without the code that trained it."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from modelyard.bundle.archive import read_manifest
    from modelyard.bundle.manifest import BundleError, Manifest, Task, Tolerance
    from modelyard.bundle.model import Bundle
    from modelyard.bundle.runtime import BATCH_SIZES

__all__ = ["BATCH_SIZES", "Bundle", "BundleError", "Manifest", "Task", "Tolerance", "read_manifest"]

_MODULES = {"BATCH_SIZES": "runtime", "Bundle": "model", "read_manifest": "archive"}


def __getattr__(name: str) -> object:
    """The SDK uses `names` in environments that lack Polars, which the rest needs."""
    if name not in __all__:
        raise AttributeError(f"module 'modelyard.bundle' has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES.get(name, 'manifest')}"), name)
