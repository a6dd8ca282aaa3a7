"""The Python of kernels and terminals: a virtual environment in the home, which lies over the notebook's own."""

import importlib.util
import json
import os
import shlex
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.parse import urlsplit

from modelyard.environments.installer.order import INDEX_VARIABLE, WHEELS_VARIABLE
from modelyard_notebooks.inside.board import Board
from modelyard_notebooks.inside.layout import Layout
from modelyard_notebooks.starters import advice

_MOST_NAMED = 12
_ADVICE = "modelyard_advice"
_CLI = "from modelyard.site.command import main; main()"


def layer(environment: str, layout: Layout, board: Board) -> dict[str, str]:
    """Gives the variables that activate it. What `pip install` added stays; all else is written afresh, since the node
    and the environment may be others than at the last start."""
    own, below = layout.venv / "bin" / "python", _site_packages(layout.python)
    if not layout.venv.exists():
        _tell_of_other_pythons(layout, board)
    for link in own.parent.glob("python*"):
        if link.is_symlink():
            link.unlink()
    venv.EnvBuilder(symlinks=True).create(layout.venv)

    tools = layout.session / "tools"
    tools.mkdir()
    (tools / f"{_ADVICE}.py").symlink_to(advice.__file__)
    if (pip := importlib.util.find_spec("pip")) and pip.origin:
        (tools / "pip").symlink_to(Path(pip.origin).parent)
    # Last by name, so that the user's editable installs come first. A folder stands on a line by itself too, because
    # pip hides only those from a package's build.
    lines = [*map(str, below), *(f"import site; site.addsitedir({str(each)!a})" for each in below), str(tools)]
    (_purelib(layout.venv) / "zz-modelyard.pth").write_text("\n".join(lines) + "\n", encoding="utf-8")

    _tell_of_hidden_versions(environment, below, layout, board)
    register_kernel(own, environment, layout)
    path = [str(own.parent), str(_commands(own, layout)), os.environ["PATH"]]
    activation = {"VIRTUAL_ENV": str(layout.venv), "MODELYARD_PYTHON": str(own), "PATH": os.pathsep.join(path)}
    return activation | _sources(layout)


def register_kernel(python: Path, environment: str, layout: Layout) -> None:
    spec = {
        "argv": [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}", f"--ext={_ADVICE}"],
        "display_name": f"Python 3 ({environment})" if environment else "Python 3",
        "language": "python",
        "env": {"PYDEVD_DISABLE_FILE_VALIDATION": "1"},
        "metadata": {"debugger": True},
    }
    (folder := layout.jupyter_data / "kernels" / "python3").mkdir(parents=True, exist_ok=True)
    (folder / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    if (ipykernel := importlib.util.find_spec("ipykernel")) and ipykernel.origin:
        for logo in (Path(ipykernel.origin).parent / "resources").glob("logo-*"):
            (folder / logo.name).write_bytes(logo.read_bytes())


def _site_packages(python: Path) -> list[Path]:
    if python != Path(sys.executable):
        return [_purelib(python.parent.parent)]
    return [Path(entry) for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]


def _purelib(prefix: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))


def _commands(own: Path, layout: Layout) -> Path:
    """The environment's scripts name its own interpreter, which would not see what the user has installed."""
    commands = {}
    for script in layout.python.parent.iterdir():
        if not script.is_symlink() and script.is_file() and os.access(script, os.R_OK):
            with script.open("rb") as file:
                if file.read(2) == b"#!" and b"/python" in file.readline(300):
                    commands[script.name] = [str(script)]
    commands |= {name: ["-m", "pip"] for name in ("pip", "pip3", f"pip3.{sys.version_info.minor}")}
    commands.setdefault("modelyard", ["-P", "-c", _CLI])
    (folder := layout.session / "bin").mkdir()
    for name, words in commands.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join([str(own), *words])} "$@"\n', encoding="utf-8")
        (folder / name).chmod(0o755)
    return folder


def _sources(layout: Layout) -> dict[str, str]:
    """As the system's settings of pip and uv, which the user's own override."""
    index, wheels = os.environ.pop(INDEX_VARIABLE, ""), os.environ.pop(WHEELS_VARIABLE, "")
    pip = ["[global]", "disable-pip-version-check = true", "no-cache-dir = true"]
    uv = ["no-cache = true", 'link-mode = "copy"']
    if index:
        pip += [f"index-url = {index}", f"trusted-host = {urlsplit(index).netloc}"]
        uv += [f"index-url = {json.dumps(index)}"]
    else:
        pip += ["no-index = true"]
        uv += ["no-index = true"]
    if wheels:
        pip += [f"find-links = {Path(wheels).as_uri()}"]
        uv += [f"find-links = [{json.dumps(Path(wheels).as_uri())}]"]
    folder = layout.session / "config"
    for name, lines in (("pip/pip.conf", pip), ("uv/uv.toml", uv)):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return {"XDG_CONFIG_DIRS": str(folder)}


def _versions(folder: Path) -> dict[str, str]:
    pairs = (each.stem.partition("-") for each in sorted(folder.glob("*.dist-info")))
    return {name.lower().replace("_", "-"): version for name, _, version in pairs}


def _tell_of_other_pythons(layout: Layout, board: Board) -> None:
    for other in sorted(layout.private.glob("python*/lib/python*/site-packages")):
        if names := list(_versions(other)):
            board.post(
                "packages",
                f"Your packages were installed for {other.parent.name}, and this node has {layout.venv.name}. "
                f"Install them again: {_some(names)}.",
            )


def _tell_of_hidden_versions(environment: str, below: list[Path], layout: Layout, board: Board) -> None:
    """Only after a change of environment: until then, they are what the user asked for."""
    record = layout.venv / "environment"
    before = record.read_text(encoding="utf-8", errors="replace") if record.exists() else environment
    record.write_text(environment, encoding="utf-8")
    if before == environment or not (own := _versions(_purelib(layout.venv))):
        return
    theirs = {name: version for folder in below for name, version in _versions(folder).items()}
    hiding = [f"{name} {own[name]} hides {theirs[name]}" for name in own if theirs.get(name, own[name]) != own[name]]
    board.post(
        "packages",
        "The environment has changed. What you installed with pip is still there, and comes first"
        f"{f': {_some(hiding)}' if hiding else ''}. `pip check` lists what no longer fits.",
    )


def _some(items: list[str]) -> str:
    rest = len(items) - _MOST_NAMED
    return ", ".join(items[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
