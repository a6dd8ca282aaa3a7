"""What a gang has of its node's network: whether any, on which address, and which ports."""

import contextlib
import ipaddress
import random
import socket
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from django.conf import settings

from modelyard.sandbox import fence

LOOPBACK = "127.0.0.1"
# From PyTorch's own default. They lie below the ephemeral ports, so the kernel gives them to no one.
MASTER_PORTS = range(29500, 30000)

_LISTENING = "0A"
# Those of PostgreSQL and Redis, which an address may leave out. Some machines count them among the ephemeral ones.
_DEFAULT_PORTS = (5432, 6379)
# Each takes descriptors of the agent's, and a gang that is already running can listen on as many as it likes.
_MOST_WITHHELD = 512


class Closed(Exception):
    """The node has no network for this gang. The text follows the node's name."""


def is_confined(*, sandboxed: bool, untrusted: bool) -> bool:
    """Whether a gang across nodes is fenced in here. Raises Closed if it may not have the network at all."""
    if settings.GANG_NETWORK == "off":
        raise Closed("keeps gangs off its network, by MODELYARD_GANG_NETWORK=off.")
    if settings.GANG_NETWORK == "open" or not sandboxed:
        return False
    # Built-in work and site admins' code would also be run with no sandbox at all.
    if (problem := fence.problem()) and untrusted:
        raise Closed(f"cannot confine a gang on its network: {problem}. An admin can set MODELYARD_GANG_NETWORK=open.")
    return not problem


def own_address(own_relay: str, other_relays: Iterable[str]) -> str:
    """The one from which this node reaches the gang's others."""
    if name := settings.GANG_INTERFACE:
        if not (found := _addresses().get(name)):
            raise Closed(f'has no interface "{name}" with an IPv4 address, which MODELYARD_GANG_INTERFACE names.')
        return found[0]
    # The node of `up` gives its relay as on loopback. Then this node's own says more than the way there.
    sources = [_source_towards(relay.rpartition(":")[0]) for relay in (*other_relays, own_relay)]
    if not (known := [source for source in sources if source]):
        raise Closed("has no IPv4 address that leads to the other nodes. An admin can set MODELYARD_GANG_INTERFACE.")
    return min(known, key=lambda address: ipaddress.ip_address(address).is_loopback)


def interface_of(address: str) -> str:
    return next((name for name, addresses in _addresses().items() if address in addresses), "lo")


def ephemeral_ports() -> tuple[int, int]:
    """The first and the last of those that the kernel chooses from."""
    try:
        first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    except OSError:
        return 49152, 65535
    return first, last


def ports_in_use(web_url: str, relays: Iterable[str]) -> set[int]:
    """Those of the site's servers, wherever they are, and all on which something listens on this node."""
    ports = {settings.PORT, settings.INFERENCE_PORT, settings.GRPC_PORT, settings.NOTEBOOK_PORT, *_DEFAULT_PORTS}
    ports |= {port for url in (web_url, settings.CELERY_BROKER_URL) if (port := urlsplit(url).port)}
    named = str(settings.DATABASES["default"].get("PORT", "")).split(",")
    ports |= {int(port) for port in (*named, *(relay.rpartition(":")[2] for relay in relays)) if port.isdecimal()}
    for table in ("tcp", "tcp6"):
        with contextlib.suppress(OSError):
            rows = map(str.split, Path("/proc/self/net", table).read_text().splitlines()[1:])
            ports |= {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}
    return ports


class Withheld(contextlib.ExitStack):
    """Keeps the kernel from choosing these ports for a rank's listener, which the fence would let no other rank reach.

    A server that sets SO_REUSEADDR can still take one.
    """

    def __init__(self, ports: Iterable[int], address: str) -> None:
        super().__init__()
        self._wanted = {(host, port) for port in sorted(ports)[:_MOST_WITHHELD] for host in (address, LOOPBACK)}
        self.callback(self._wanted.clear)
        self.renew()

    def renew(self) -> None:
        """A port can be held only once its server has gone, as another gang's does sooner or later."""
        for place in list(self._wanted):
            with contextlib.suppress(OSError), contextlib.ExitStack() as trial:
                holder = trial.enter_context(socket.socket())
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                holder.bind(place)
                self.push(trial.pop_all())
                self._wanted.remove(place)


@contextlib.contextmanager
def master_port(*, is_private: bool) -> Iterator[int]:
    """A free port for rank 0 to listen on. On the node's network, the UDP port of that number is held as the claim."""
    if is_private:
        yield MASTER_PORTS[0]
        return
    for port in random.sample(MASTER_PORTS, len(MASTER_PORTS)):
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind((LOOPBACK, port))
                with socket.socket() as trial:
                    trial.bind(("", port))
            except OSError:
                continue
            yield port
            return
    raise Closed(f"has no free port from {MASTER_PORTS[0]} to {MASTER_PORTS[-1]}.")


def open_ports(ranges: Iterable[Sequence[int]], closed: Iterable[int], master: int) -> set[int]:
    return {port for first, last in ranges for port in range(first, last + 1)}.difference(closed) | {master}


def _addresses() -> dict[str, list[str]]:
    found = psutil.net_if_addrs().items()
    return {name: [each.address for each in entries if each.family == socket.AF_INET] for name, entries in found}


def _source_towards(host: str) -> str | None:
    # Connecting a datagram socket only looks up the route, and sends nothing.
    with contextlib.suppress(OSError, UnicodeError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, 1))
        return str(probe.getsockname()[0])
    return None
