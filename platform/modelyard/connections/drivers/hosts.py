"""Which servers a connection may reach: only those that an admin has listed."""

import socket
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from modelyard import egress
from modelyard.egress import Address, Hosts

CONNECT_SECONDS = 10


class Failure(Exception):
    """The message is for the user, and holds no secret."""


@dataclass(frozen=True)
class Allowlist:
    entries: Iterable[Hosts]
    resolve: Callable[[str], list[Address]] = egress.resolve

    def addresses(self, host: str, port: int) -> list[Address]:
        """Connect to these and never to the name, which could resolve to something else the next time."""
        unlisted = Failure(
            f"{host}:{port} is not among the hosts that this site may connect to. "
            "A site admin can allow it on the Connections page."
        )
        if not self.entries:
            raise unlisted
        try:
            found = self.resolve(host)
        except OSError as error:
            raise Failure(str(error)) from error
        listed = [each for each in found if any(entry.match(host, each, port) for entry in self.entries)]
        if not listed:
            raise unlisted
        # A name or a wide network does not open the machine itself, or a cloud's metadata service, by accident.
        deliberate = egress.Rules(allowed=tuple(filter(_names_a_guarded_address, self.entries)))
        refusals = {each: egress.refusal(host, each, port, deliberate) for each in listed}
        if usable := [each for each, why in refusals.items() if why is None]:
            return usable
        raise Failure(f'"{host}" is {refusals[listed[0]]}, which a site admin must allow by its number.')

    def dial(self, host: str, port: int) -> socket.socket:
        for address in self.addresses(host, port):
            try:
                return socket.create_connection((str(address), port), CONNECT_SECONDS)
            except OSError as error:
                cause = error.strerror or "it does not answer"
        raise Failure(f"{host}:{port} cannot be reached: {cause}.")


def _names_a_guarded_address(entry: Hosts) -> bool:
    if isinstance(entry.which, str):
        return entry.which == "localhost"
    first = entry.which.network_address
    return entry.which.prefixlen >= 8 and egress.refusal("", first, 0, egress.Rules()) is not None
