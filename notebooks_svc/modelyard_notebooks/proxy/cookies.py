"""The cookie that admits a browser, and which others may pass between it and a notebook.

Cookies do not follow origins: they ignore ports, and `Domain` carries them to sibling subdomains. So a notebook's own
cookies are stored under a prefix. Its server gets only those, and can replace no other.
"""

import re

from modelyard_notebooks.proxy.addressing import Door
from modelyard_notebooks.proxy.contract import SESSION_COOKIE, Entry
from modelyard_notebooks.proxy.wire import Fields

# JupyterLab's script looks for this name. The value is no secret from any page that shares the jar.
XSRF = "_xsrf"

_TOKEN = r"[\w!#$%&'*+.^`|~-]+"
_NAME = re.compile(_TOKEN, re.ASCII)
_PLATFORMS = re.compile(r"(__host-|__secure-)?(modelyard_.*|csrftoken)", re.IGNORECASE)
_SESSION = re.compile(r"[a-z0-9]{32}")
_MOST_LOGINS = 20
# Some clients and proxies take a comma for the start of another cookie.
_FOLDED = re.compile(rf",\s*{_TOKEN}\s*=")


def sent(fields: Fields) -> list[tuple[str, str]]:
    """With repeats, since a neighbour can plant a cookie of any name."""
    pairs = (pair for name, line in fields if name == b"cookie" for pair in line.decode("latin-1").split(";"))
    return [(name.strip(), value.strip()) for name, _, value in (pair.partition("=") for pair in pairs)]


def logins(fields: Fields) -> list[str]:
    """The browser's sessions on the platform, which come along where notebooks are ports of its host."""
    return [value for name, value in sent(fields) if name == SESSION_COOKIE and _SESSION.fullmatch(value)][
        :_MOST_LOGINS
    ]


def entry_name(door: Door) -> str:
    """A browser takes a `__Host-` name only from the host itself, over TLS."""
    return f"{'__Host-' if door.is_secure else ''}modelyard_entry{f'_{door.name}' if door.is_port else ''}"


def entry_cookie(door: Door, secret: str) -> bytes:
    """Lax, because the way in is a link on the platform, which is another site."""
    return f"{entry_name(door)}={secret}; Path=/; HttpOnly; SameSite=Lax{'; Secure' if door.is_secure else ''}".encode()


def for_notebook(fields: Fields, entry: Entry) -> bytes:
    prefix = _prefix(entry)
    own = (
        (name.removeprefix(prefix), value) for name, value in sent(fields) if name == XSRF or name.startswith(prefix)
    )
    return "; ".join(f"{name}={value}" for name, value in own if _is_free(name)).encode("latin-1")


def for_browser(line: bytes, entry: Entry) -> bytes | None:
    """A notebook's Set-Cookie, unless it must be dropped."""
    text = line.decode("latin-1").strip()
    pair, *attributes = text.split(";")
    name, equals, _ = pair.partition("=")
    if not equals or not _is_free(name) or _FOLDED.search(text):
        return None
    if any(attribute.partition("=")[0].strip().lower() == "domain" for attribute in attributes):
        return None
    return f"{'' if name == XSRF else _prefix(entry)}{text}".encode("latin-1")


def _is_free(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _PLATFORMS.fullmatch(name)


def _prefix(entry: Entry) -> str:
    return f"notebook_{entry.notebook}_"
