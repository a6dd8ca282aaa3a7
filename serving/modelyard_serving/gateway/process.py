"""The entry point of the gateway."""

from modelyard.asgi_server import serve
from modelyard_serving.gateway.config import GatewayConfig


def main() -> None:
    config = GatewayConfig.from_environment()
    serve("modelyard_serving.gateway.asgi:application", config.host, config.port, lifespan=True)
