"""Choosing and checking the ports that a site's processes listen on."""

import errno
import os
import re
import socket
from collections.abc import Collection, Mapping

from modelyard.site.environment import StartupError

LAST_PORT = 65535

_MOST_NOTEBOOK_PORTS = 1000
# The Fetch standard's "bad ports" above 1023, to which browsers will not connect.
_BARRED = {1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061, 6000, 6566, *range(6665, 6670), 6679, 6697, 10080}


def split(text: str, flag: str) -> tuple[str, int]:
    """Reads `host`, `host:port`, `[::1]:port` or `:port`. A missing host is empty, and a missing port is 0."""
    parts = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]*))(?::([0-9]{1,5}))?", text)
    if not parts or int(parts[3] or 0) > LAST_PORT:
        raise StartupError(f'{flag} takes HOST or HOST:PORT, with an IPv6 address in brackets, not "{text}".')
    return parts[1] or parts[2], int(parts[3] or 0)


def join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def resolve(host: str, flag: str = "--host") -> str:
    """The address for a name such as `localhost`, with IPv4 first."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise StartupError(f'{flag} "{host}" is neither an address nor a known name.') from error
    return str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0])


def for_notebooks() -> tuple[int, ...]:
    """Those that MODELYARD_NOTEBOOK_PORTS names, and browsers will use."""
    if not (text := os.environ.get("MODELYARD_NOTEBOOK_PORTS", "").strip()):
        return ()
    parts = re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", text)
    first, last = (int(parts[1]), int(parts[2] or parts[1])) if parts else (0, 0)
    if not 1024 <= first <= last <= LAST_PORT or last - first >= _MOST_NOTEBOOK_PORTS:
        raise StartupError(
            f"MODELYARD_NOTEBOOK_PORTS must be a range of up to {_MOST_NOTEBOOK_PORTS:,} ports between 1024 and "
            f'{LAST_PORT}, such as 9000-9019, not "{text}".'
        )
    if not (usable := tuple(port for port in range(first, last + 1) if port not in _BARRED)):
        raise StartupError(f"MODELYARD_NOTEBOOK_PORTS: browsers refuse to connect to {text}. Choose other ports.")
    return usable


def choose(host: str, wanted: Mapping[str, int | None], for_notebooks: Collection[int] = ()) -> list[int]:
    """A port for each flag. The first is given; one that is not takes the next free port after it."""
    given: dict[int, str] = {}
    for flag, port in [*wanted.items(), *(("MODELYARD_NOTEBOOK_PORTS", port) for port in for_notebooks)]:
        if port is None:
            continue
        if port in given:
            raise StartupError(f"{given[port]} and {flag} are both {port}. Each needs a port of its own.")
        if not _is_free(host, port):
            raise StartupError(f"Port {port} on {host} is already in use. Stop what is using it, or change {flag}.")
        given[port] = flag
    following = range(next(iter(given)) + 1, LAST_PORT + 1)
    free = (port for port in following if port not in given and _is_free(host, port))
    try:
        return [next(free) if port is None else port for port in wanted.values()]
    except StopIteration:
        raise StartupError(f"No port after {following.start - 1} is free. Set {' and '.join(wanted)}.") from None


def address_towards(host: str) -> str:
    """This machine's address on its route to `host`. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((host, 1))
        return str(probe.getsockname()[0])


def accepts(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _is_free(host: str, port: int) -> bool:
    """Granian and gRPC set SO_REUSEPORT, and would share a port with another site without a word. This does not."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return False
        raise StartupError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from error
    return True
