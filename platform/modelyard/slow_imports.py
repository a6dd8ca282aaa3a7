"""Keeps libraries from loading what they would never use here."""

import contextlib
import importlib
import sys


def import_jsonschema() -> None:
    """Call it before importing nbformat or Jupyter's server.

    Wherever JupyterLab is installed, jsonschema finds a grammar for international addresses, and takes more than a
    second to compile it. Notebooks' schemas have no such field.
    """
    if "jsonschema" in sys.modules or "rfc3987_syntax" in sys.modules:
        return
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    try:
        with contextlib.suppress(ImportError):
            importlib.import_module("jsonschema")
    finally:
        del sys.modules["rfc3987_syntax"]
