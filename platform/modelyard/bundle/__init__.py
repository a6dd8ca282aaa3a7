"""A trained model as one file that runs without the code that trained it."""

from modelyard.bundle.manifest import BundleError, Manifest, Task, Tolerance

__all__ = ["BundleError", "Manifest", "Task", "Tolerance"]
