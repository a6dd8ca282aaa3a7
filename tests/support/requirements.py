"""Programs that some tests need."""

import os
import shutil
from pathlib import Path

import pytest

_PACKAGES = {"initdb": "postgresql", "mariadbd": "mariadb-server", "bwrap": "bubblewrap", "ip": "iproute2"}
# The headless shell is the same engine without a browser's windows, which cost more to draw than the pages do.
_NAMES = {"chromium": ["chromium-headless-shell", "chromium", "chromium-browser"]}


def require_program(name):
    """The program's path. Without it the test is skipped, or with CI=true fails."""
    # Debian keeps servers' programs off PATH.
    folders = [
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
        os.environ["PATH"],
        "/usr/sbin",
    ]
    for candidate in _NAMES.get(name, [name]):
        if found := shutil.which(candidate, path=os.pathsep.join(folders)):
            return found
    return _missing(name, _PACKAGES.get(name, name))


def require_file(path, package):
    """The same for a file or a folder that a package installs."""
    return path if Path(path).exists() else _missing(path, package)


def require_root(purpose):
    if os.geteuid() != 0:
        _give_up(f"This test must run as root, {purpose}.")


def _missing(name, package):
    remedy = "conda-forge has it, as seaweedfs." if name == "weed" else f"On Debian: apt-get install {package}"
    _give_up(f"This test needs `{name}`. {remedy}")


def _give_up(message):
    if os.environ.get("CI") == "true":
        pytest.fail(message, pytrace=False)
    pytest.skip(message)
