"""Where an installation keeps its files, and how it reads its variables. Free of Django."""

import fcntl
import math
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from modelyard.private_files import write_private

SETTINGS_MODULE = "modelyard.site.settings"
_LARGEST = 100_000


class StartupError(Exception):
    """The site cannot start, for a reason that whoever runs it can mend."""


def data_dir() -> Path:
    return Path(os.environ.get("MODELYARD_DATA_DIR") or platformdirs.user_data_dir("modelyard")).expanduser().resolve()


def prepare_data_dir() -> Path:
    """Creates the folder, for its owner alone, and the secret key in it."""
    folder = data_dir()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not secret_key():
            write_private(folder / "secret_key", secrets.token_urlsafe(50))
    except OSError as error:
        raise StartupError(f"{folder} cannot be the data folder: {error.strerror}.") from error
    return folder


@contextmanager
def locked(folder: Path, complaint: str) -> Iterator[None]:
    """The kernel releases the lock when this process dies, so none is ever stale."""
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(complaint) from None
        yield


def node_identity(folder: Path) -> str:
    """The same at each start from this folder. Its lock lets one agent at a time have it."""
    if not (file := folder / "node_identity").is_file():
        write_private(file, secrets.token_hex(16))
    return file.read_text().strip()


def secret_key() -> str:
    stored = data_dir() / "secret_key"
    return os.environ.get("MODELYARD_SECRET_KEY") or (stored.read_text().strip() if stored.is_file() else "")


def positive_number(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value <= _LARGEST:
        raise StartupError(f'{variable} must be a number above 0 and up to {_LARGEST:,}, not "{text}".')
    return value


def folders(variable: str) -> list[Path]:
    paths = [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
    for path in paths:
        if not path.is_absolute() or not os.access(path, os.R_OK):
            raise StartupError(f'{variable}: "{path}" is not the full path of something that can be read.')
    return paths


def url_host(host: str) -> str:
    """How this machine reaches, in a URL, a server that listens on `host`."""
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{local}]" if ":" in local else local


def setup_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    django.setup()
