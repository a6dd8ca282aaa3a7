"""Talking to each kind of server. Free of Django."""

import pkgutil

from modelyard.connections.drivers.base import Driver
from modelyard.connections.drivers.hosts import Allowlist
from modelyard.connections.drivers.targets import Target

# Imported on first use, since their libraries are slow to load.
_DRIVERS = {"postgresql": "postgresql:Postgres", "mysql": "mysql:MySql", "s3": "s3:Bucket"}


def driver_for(target: Target, secret: str, allowlist: Allowlist) -> Driver:
    driver: Driver = pkgutil.resolve_name(f"{__name__}.{_DRIVERS[target.kind]}")(target, secret, allowlist)
    return driver
