"""The code and the machine that compute a result."""

import hashlib
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

import modelyard

# Every component stands on these, in part through look-ups by name that no import shows.
_FOUNDATION = ("modelyard.bundle", "modelyard.media", "modelyard.tables", "modelyard_training.graph")
# Whoever imports one of these can reach every component and layer.
_DIRECTORIES = ("modelyard_training.graph.registry", "modelyard_training.graph.builder")
_COMPONENTS = "modelyard_training.components"
_LIBRARIES = ("lightgbm", "llvmlite", "numpy", "optuna", "pillow", "polars", "scikit-learn", "scipy", "sqlglot")
# Parsing each file would take longer than the rest of a cached run. Matching too much only adds a file.
_IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)


def code_digest(modules: Iterable[str]) -> str:
    """Of these modules' source and all of ours that they import, inside functions too."""
    pending = list(modules)
    ours = {"modelyard", "modelyard_training", *(name.partition(".")[0] for name in pending)}
    digests = {name: _package_digest(name) for name in _FOUNDATION}
    while pending:
        name = pending.pop()
        if name in _DIRECTORIES:
            digests[name] = _package_digest(_COMPONENTS)
        elif name not in digests and name.partition(".")[0] in ours and not name.startswith(_FOUNDATION):
            digests[name], imported = _read(name)
            pending += imported
    return _joined(f"{name} {digest}".encode() for name, digest in sorted(digests.items()) if digest)


@cache
def library_versions() -> dict[str, str]:
    engine = f"{modelyard.__version__}+{_package_digest('keel')[:8]}"
    return {"Python": platform.python_version(), "keel": engine} | {name: metadata.version(name) for name in _LIBRARIES}


def device_kind() -> str:
    import keel

    device = keel.devices()[0]
    return f"{platform.machine()} CPU" if device.platform == "cpu" else device.device_kind


@cache
def _read(name: str) -> tuple[str, list[str]]:
    """Empty for a name that is no module, such as a function's."""
    path = _location(name)
    file = next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)
    if file is None:
        return "", []
    source = file.read_bytes()
    return _joined([source]), list(_imported(source.decode()))


def _imported(source: str) -> Iterator[str]:
    for package, names, module in _IMPORT.findall(source):
        yield module or package
        yield from (f"{package}.{name}" for name in re.findall(r"\w+", names))


@cache
def _package_digest(name: str) -> str:
    return _joined(file.read_bytes() for file in sorted(_location(name).rglob("*.py")))


def _location(name: str) -> Path:
    top, *rest = name.split(".")
    module = sys.modules.get(top) or import_module(top)
    root = next(iter(module.__path__)) if hasattr(module, "__path__") else str(module.__file__).removesuffix(".py")
    return Path(root, *rest)


def _joined(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
