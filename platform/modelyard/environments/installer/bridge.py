"""Lets an environment import Modelyard's own packages from the node, and none of the node's others."""

import importlib.util
import sysconfig
from pathlib import Path

# The entries of PYTHONPATH that are for the node's own interpreter, which may start the environment's.
NODE_PATH_VARIABLE = "MODELYARD_NODE_PYTHONPATH"

_PACKAGES = ("keel", "modelyard", "modelyard_serving", "modelyard_training")
_FOLDER = "modelyard-bridge"
# Python runs a line of a .pth file that starts with `import`, and adds any other to the end of its path.
PATH_FILE = (
    f"import os, sys; [sys.path.remove(each) for each in os.environ.get({NODE_PATH_VARIABLE!r}, '').split(os.pathsep)"
    " if each in sys.path]\n"
    f"{_FOLDER}\n"
)


def packages() -> dict[str, str]:
    specs = {name: importlib.util.find_spec(name) for name in _PACKAGES}
    return {name: str(Path(spec.origin).parent) for name, spec in specs.items() if spec and spec.origin}


def add(environment: Path) -> None:
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    (site_packages / _FOLDER).mkdir()
    for name, folder in packages().items():
        (site_packages / _FOLDER / name).symlink_to(folder)
    (site_packages / "00-modelyard.pth").write_text(PATH_FILE, encoding="utf-8")
