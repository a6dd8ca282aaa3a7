"""The entry point of the gateway."""

import resource

from granian import Granian
from granian.constants import Interfaces, Loops
from granian.log import LogLevels

from modelyard.asgi_server import hush_granian
from modelyard_serving.gateway.config import GatewayConfig

_MOST_CONNECTIONS = 8192


def main() -> None:
    config = GatewayConfig.from_environment()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * _MOST_CONNECTIONS if hard == resource.RLIM_INFINITY else min(hard, 2 * _MOST_CONNECTIONS)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    hush_granian()
    Granian(
        "modelyard_serving.gateway.app:application",
        address=config.host,
        port=config.port,
        interface=Interfaces.RSGI,
        loop=Loops.uvloop,
        websockets=False,
        backpressure=_MOST_CONNECTIONS,
        log_level=LogLevels.warning,
        workers_kill_timeout=config.stop_seconds + 1,
    ).serve()
