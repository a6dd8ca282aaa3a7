"""All that the proxy knows of the site: no database, no broker, and not the secret key.

These are plain dataclasses, since the proxy starts with every site and should import little.
"""

import json
import os
from dataclasses import asdict, dataclass
from typing import Self

from modelyard_notebooks.proxy.addressing import Origins

# On a notebook's origin. Nothing under this prefix reaches the notebook.
OWN_PATHS = "/_modelyard/"
ENTER_PATH = f"{OWN_PATHS}enter"

# On the web app.
REDEMPTIONS_PATH = "/notebook-proxy/redemptions"
ENTRIES_PATH = "/notebook-proxy/entries"
DOORS_PATH = "/notebook-proxy/doors"
SESSION_COOKIE = "modelyard_session"

_VARIABLE = "MODELYARD_NOTEBOOK_PROXY_CONFIG"


@dataclass(frozen=True)
class Config:
    host: str
    port: int
    """Unused if the origins are ports."""
    origins: Origins
    web_host: str
    web_port: int
    secret: str

    def to_environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def from_environment(cls) -> Self:
        fields = json.loads(os.environ[_VARIABLE])
        origins = fields["origins"] | {"ports": tuple(fields["origins"]["ports"])}
        return cls(**fields | {"origins": Origins(**origins)})


@dataclass(frozen=True)
class Entry:
    """One browser's leave to use one stay of one notebook."""

    digest: str
    """Of the browser's cookie."""
    door: str
    notebook: str
    relay: str
    attempt: str
    relay_ticket: str
    jupyter_token: str
