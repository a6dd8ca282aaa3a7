"""Packages for a wheel folder, so that no test reaches a real index.

Give the folder to a `Site` as `variables={"MODELYARD_WHEEL_DIR": str(folder)}`, or to an agent in this process as
`settings.PACKAGE_SOURCES = Sources(folder)`. It must be readable by everyone, as `wheel_folder` makes it.
"""

import importlib.metadata
import io
import re
import tarfile
import textwrap
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_WHEEL = "Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_FINDER = """\
import sys
from importlib.machinery import PathFinder

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return PathFinder.find_spec(name, [{folder!r}]) if name in {modules!r} else None

sys.meta_path.append(Finder)
"""


def wheel_folder(folder):
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o755)
    return folder


def wheel(folder, name, version="1.0", *, code="", requires=(), files=None, scripts=None):
    """One module of the package's name, with `__version__` and `code`. `scripts` are like {"hi": "greeter:main"}."""
    module = {f"{_spelt(name)}.py": f"__version__ = {version!r}\n{textwrap.dedent(code)}"}
    points = "[console_scripts]\n" + "".join(f"{script} = {target}\n" for script, target in (scripts or {}).items())
    about = {"METADATA": _metadata(name, version, requires), "entry_points.txt": points}
    return _pack(folder, name, version, module | (files or {}), about)


def source_package(folder, name, version="1.0", *, script=""):
    """An sdist. Building it runs `script`, and gives the module whatever that leaves in `found`, as `FOUND`."""
    stem = f"{_spelt(name)}-{version}"
    backend = f"""
import zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    exec({textwrap.dedent(script)!r}, scope := {{"found": None}})
    with zipfile.ZipFile(f"{{wheel_directory}}/{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("{_spelt(name)}.py", f"FOUND = {{scope['found']!r}}")
        wheel.writestr("{stem}.dist-info/METADATA", {_metadata(name, version, ())!r})
        wheel.writestr("{stem}.dist-info/WHEEL", {_WHEEL!r})
        wheel.writestr("{stem}.dist-info/RECORD", "")
    return "{stem}-py3-none-any.whl"
"""
    files = {
        "PKG-INFO": _metadata(name, version, ()),
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": backend,
    }
    path = wheel_folder(Path(folder)) / f"{stem}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for filename, text in files.items():
            entry = tarfile.TarInfo(f"{stem}/{filename}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path


def installed(folder, *requirements):
    """Wheels for these of the tests' own packages, and all that they need: `installed(folder, "scikit-learn")`.

    Each has the real metadata, and imports the real package from where it lies, so that building takes a second and
    not a minute. What has no wheel here cannot be imported. "keel" and "modelyard" stand for what they need.
    """
    from modelyard.environments import own_packages

    waiting, done = [Requirement(line) for line in own_packages.expanded(requirements)], set()
    while waiting:
        asked = waiting.pop()
        if (key := (canonicalize_name(asked.name), frozenset(asked.extras))) in done:
            continue
        done.add(key)
        found = importlib.metadata.distribution(asked.name)
        for needed in map(Requirement, found.requires or ()):
            if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in ("", *asked.extras)):
                waiting.append(needed)
        tops = {row.split(",")[0].split("/")[0] for row in found.read_text("RECORD").splitlines()}
        modules = {top.partition(".")[0] for top in tops if not top.endswith((".dist-info", ".."))}
        finder = f"_finder_of_{_spelt(found.name)}"
        code = _FINDER.format(folder=str(found.locate_file("")), modules=modules)
        about = {name: text for name in ("METADATA", "entry_points.txt") if (text := found.read_text(name))}
        _pack(folder, found.name, found.version, {f"{finder}.py": code, f"{finder}.pth": f"import {finder}\n"}, about)
    return folder


def _pack(folder, name, version, files, about):
    stem = f"{_spelt(name)}-{version}"
    files = files | {f"{stem}.dist-info/{filename}": text for filename, text in (about | {"WHEEL": _WHEEL}).items()}
    record = f"{stem}.dist-info/RECORD"
    path = wheel_folder(Path(folder)) / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for filename, content in files.items():
            archive.writestr(filename, content)
        archive.writestr(record, "".join(f"{filename},,\n" for filename in (*files, record)))
    return path


def _metadata(name, version, requires):
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    return f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n{needs}"


def _spelt(name):
    return re.sub(r"[-_.]+", "_", name).lower()
