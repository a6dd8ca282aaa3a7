"""Where an installation keeps its files, and how it reads its variables. Free of Django."""

import math
import os
import secrets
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


def url_host(host: str) -> str:
    """How this machine reaches, in a URL, a server that listens on `host`."""
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{local}]" if ":" in local else local


def setup_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    django.setup()
