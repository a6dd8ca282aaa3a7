"""Which addresses users may make the platform connect to. Free of Django.

A name is resolved once, the rules judge the addresses that came back, and the caller connects to one of those. So
neither an odd spelling (`0x7f.1`) nor a name that changes its answer gets past them.
"""

import ipaddress
import re
import socket
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

import psutil

Address = IPv4Address | IPv6Address

# Clouds hand out their machines' credentials at these, and at link-local addresses.
_METADATA = frozenset(
    map(ipaddress.ip_address, ["100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"])
)
_NOT_HOSTS = [ip_network(each) for each in ("0.0.0.0/8", "224.0.0.0/3", "ff00::/8", "fec0::/10", "64:ff9b:1::/48")]
# The mapped, compatible, translated and NAT64 forms, which all end in an IPv4 address.
_ENDING_IN_IPV4 = [IPv6Network(each) for each in ("::ffff:0:0/96", "::/96", "::ffff:0:0:0/96", "64:ff9b::/96")]
_ISATAP = (0x0000_5EFE, 0x0200_5EFE)
_PATTERN = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<plain>[^:]+))(?::(?P<port>[0-9]{1,5}))?")
_NAME = re.compile(r"(\*\.)?([a-z0-9_-]+\.)*[a-z_][a-z0-9_-]*")


class Refused(ConnectionRefusedError):
    """Its text is a sentence for the user."""


@dataclass(frozen=True)
class Hosts:
    """A name, `*.` and a domain, or a network; on one port or on all."""

    which: str | IPv4Network | IPv6Network
    port: int | None = None

    def match(self, host: str, address: Address, port: int) -> bool:
        if self.port not in (None, port):
            return False
        if not isinstance(self.which, str):
            return address in self.which
        name = host.lower().removesuffix(".")
        return name.endswith(self.which[1:]) if self.which.startswith("*.") else name == self.which


@dataclass(frozen=True)
class Rules:
    """`allowed` overrides all the rest. `own` are this machine's addresses, and `platform` the site's servers'."""

    allowed: tuple[Hosts, ...] = ()
    denied: tuple[Hosts, ...] = ()
    own: frozenset[Address] = frozenset()
    platform: frozenset[Address] = frozenset()


def parse_hosts(text: str) -> tuple[Hosts, ...]:
    """Reads a list such as `pypi.corp, *.git.corp:443, 10.1.0.0/16, [fd00::1]:8080`."""
    return tuple(map(_parse, text.replace(",", " ").split()))


def _parse(entry: str) -> Hosts:
    parts = _PATTERN.fullmatch(entry)
    host = (parts["bracketed"] or parts["plain"] if parts else entry).lower().removesuffix(".")
    port = int(parts["port"]) if parts and parts["port"] else None
    if port is not None and not 0 < port < 2**16:
        raise ValueError(f'"{entry}" has a port that is not between 1 and 65535.')
    try:
        return Hosts(host if _NAME.fullmatch(host) else ip_network(host, strict=False), port)
    except ValueError:
        raise ValueError(f'"{entry}" is not a host name, an address or a network, with or without a port.') from None


def refusal(host: str, address: Address, port: int, rules: Rules) -> str | None:
    """What is wrong with `address`, which `host` resolved to, as in "a loopback address". None if it may be used."""
    forms = _forms(address)
    if any(hosts.match(host, forms[0], port) for hosts in rules.allowed):
        return None
    for form in forms:
        if form.is_loopback or form.is_unspecified:
            return "a loopback address"
        if form.is_link_local:
            return "a link-local address"
        if form in _METADATA:
            return "a cloud's metadata service"
        if any(form in network for network in _NOT_HOSTS):
            return "a reserved address"
        if form in rules.own:
            return "one of this machine's own addresses"
        if form in rules.platform:
            return "one of the platform's own servers"
        if any(hosts.match(host, form, port) for hosts in rules.denied):
            return "a host that the site's admin has closed"
    return None


def _forms(address: Address) -> list[Address]:
    """The address without its zone, and each IPv4 address that it can stand for."""
    if isinstance(address, IPv4Address):
        return [address]
    number = int(address)
    forms: list[Address] = [IPv6Address(number), *(address.teredo or ())]
    if address.sixtofour:
        forms.append(address.sixtofour)
    if any(address in network for network in _ENDING_IN_IPV4) or (number >> 32) % 2**32 in _ISATAP:
        forms.append(IPv4Address(number % 2**32))
    return forms


def resolve(host: str) -> list[Address]:
    """Raises OSError, whatever is wrong with the name."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError) as error:
        raise OSError(f'The name "{host}" could not be resolved.') from error
    return list(dict.fromkeys(_addresses(str(entry[4][0]) for entry in found)))


def own_addresses() -> frozenset[Address]:
    entries = [entry for interface in psutil.net_if_addrs().values() for entry in interface]
    return frozenset(_addresses(each.address for each in entries if each.family in (socket.AF_INET, socket.AF_INET6)))


def _addresses(texts: Iterable[str]) -> list[Address]:
    return [ipaddress.ip_address(text.partition("%")[0]) for text in texts]


def checked_addresses(
    host: str, port: int, rules: Rules, resolve: Callable[[str], list[Address]] = resolve
) -> list[Address]:
    """The addresses of `host` that may be used. Connect to these, never to the name."""
    verdicts = {address: refusal(host, address, port, rules) for address in resolve(host)}
    if usable := [address for address, why in verdicts.items() if why is None]:
        return usable
    raise Refused(f'"{host}" is {next(iter(verdicts.values()))}, which cannot be reached unless an admin allows it.')
