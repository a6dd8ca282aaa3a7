"""The origin that each notebook has: a subdomain, or a port."""

import re
from dataclasses import dataclass

_LABEL = re.compile(r"[a-z0-9]{1,63}")
_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(?::([0-9]{1,5}))?")
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Door:
    """The origin at which a request arrived."""

    name: str
    """A notebook's id, or a port's number."""
    origin: str
    is_port: bool

    @property
    def is_secure(self) -> bool:
        return self.origin.startswith("https:")


@dataclass(frozen=True)
class Origins:
    """With neither a domain nor ports, notebooks are subdomains of `localhost`."""

    scheme: str
    port: int
    """Where browsers find a subdomain."""
    domain: str = ""
    ports: tuple[int, ...] = ()

    def of_subdomain(self, notebook_id: str) -> str:
        if self.domain:
            return _origin(self.scheme, f"{notebook_id}.{self.domain}", self.port)
        return _origin("http", f"{notebook_id}.localhost", self.port)

    def of_port(self, host: str, port: int) -> str:
        return _origin(self.scheme, host, port)

    def door(self, host_header: str, arrived_on: int) -> Door | None:
        if not (parts := _HOST.fullmatch(host_header.lower())):
            return None
        if self.ports:
            return Door(str(arrived_on), self.of_port(parts[1], arrived_on), is_port=True)
        label, _, domain = parts[1].partition(".")
        if domain != (self.domain or "localhost") or not _LABEL.fullmatch(label):
            return None
        # A tunnel may bring `localhost` to the browser on another port.
        origin = self.of_subdomain(label) if self.domain else _origin("http", parts[1], int(parts[2] or 80))
        return Door(label, origin, is_port=False)


def _origin(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{host}" if port == _USUAL_PORTS[scheme] else f"{scheme}://{host}:{port}"
