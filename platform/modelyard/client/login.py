"""Which site to talk to, and as whom: the environment first, then what `modelyard login` saved."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from modelyard.client.errors import ModelyardError
from modelyard.private_files import write_private

DEFAULT_URL = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class Login:
    url: str
    token: str


def login_file() -> Path:
    import platformdirs  # Not in a workload, whose environment may lack it.

    return platformdirs.user_config_path("modelyard") / "login.json"


def normalise_url(url: str) -> str:
    url = url.strip().rstrip("/")
    return url if "://" in url else f"http://{url}"


def save(login: Login) -> None:
    try:
        write_private(login_file(), json.dumps(asdict(login)))
    except OSError as error:
        raise ModelyardError(f"The login cannot be saved in {login_file()}: {error.strerror}.") from error


def current(url: str | None = None, token: str | None = None) -> Login:
    named = os.environ.get("MODELYARD_URL")
    # Like a saved token, one from the environment is for the site that is named beside it.
    if not (url and named) or normalise_url(url) == normalise_url(named):
        token = token or os.environ.get("MODELYARD_TOKEN")
    url = url or named
    saved = None if url and token else _saved()
    url = normalise_url(url or (saved.url if saved else DEFAULT_URL))
    # A saved token is never sent to any site but its own.
    token = token or (saved.token if saved and saved.url == url else None)
    if not token:
        raise ModelyardError(f"You are not logged in to {url}. Run `modelyard login`, or set MODELYARD_TOKEN.")
    return Login(url, token.strip())


def _saved() -> Login | None:
    try:
        saved = json.loads(login_file().read_bytes())
        return Login(str(saved["url"]), str(saved["token"]))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelyardError(f"{login_file()} cannot be read. Run `modelyard login` again.") from error
