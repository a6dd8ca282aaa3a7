"""A trained model as one file that runs without the code that trained it."""

from modelyard.bundle.archive import read_manifest
from modelyard.bundle.manifest import BundleError, Manifest, Task, Tolerance
from modelyard.bundle.model import Bundle
from modelyard.bundle.runtime import BATCH_SIZES

__all__ = ["BATCH_SIZES", "Bundle", "BundleError", "Manifest", "Task", "Tolerance", "read_manifest"]
