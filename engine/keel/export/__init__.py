"""Saving a traced function with its weights, to run at any batch size in a process that lacks its source."""

from keel.export._exported import Exported, deserialize, export, load
from keel.export._schema import ExportError

__all__ = ["ExportError", "Exported", "deserialize", "export", "load"]
