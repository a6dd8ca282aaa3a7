"""Compiles Modelyard's own source, which a sandbox cannot: it would do so again at every launch, and keep nothing.

pip does this as it installs, but a checkout and uv do not. Free of Django.
"""

import compileall
import importlib.util
import os
import sys

_PACKAGES = ("keel", "modelyard", "modelyard_training", "modelyard_serving", "modelyard_notebooks")


def prepare() -> None:
    for package in () if sys.dont_write_bytecode else _PACKAGES:
        spec = importlib.util.find_spec(package)
        for folder in (spec.submodule_search_locations if spec else None) or ():
            if os.access(folder, os.W_OK):
                compileall.compile_dir(folder, quiet=2)
