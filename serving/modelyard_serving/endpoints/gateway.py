"""The web app's dealings with the gateway: its address, its secret, and calls on behalf of users."""

import os

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port
from ninja.security import HttpBearer

from modelyard.core.credentials import derive, matches
from modelyard_serving.gateway.config import GatewayConfig


def gateway_secret() -> str:
    """Shared by the web app and the gateway, each of which shows it to the other."""
    return derive(settings.SECRET_KEY, "gateway")


def gateway_environment() -> dict[str, str]:
    """This process's variables, with the gateway's own in place of the site's."""
    config = GatewayConfig(
        host=settings.HOST,
        port=settings.INFERENCE_PORT,
        grpc_port=settings.GRPC_PORT,
        web_url=f"http://{settings.LOCAL_HOST}:{settings.PORT}",
        secret=gateway_secret(),
        routes_file=settings.DATA_DIR / "gateway" / "routes.json",
    )
    general = {name: value for name, value in os.environ.items() if not name.startswith("MODELYARD_")}
    return general | config.to_environment()


class GatewayAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> bool:
        return matches(token, gateway_secret())


def public_url(request: HttpRequest) -> str:
    return settings.INFERENCE_URL or f"http://{_host(request)}:{settings.INFERENCE_PORT}"


def public_grpc_url(request: HttpRequest) -> str:
    return f"{_host(request)}:{settings.GRPC_PORT}"


def _host(request: HttpRequest) -> str:
    """The gateway listens beside the web app, so the name by which the caller reached one reaches the other."""
    return split_domain_port(request.get_host())[0]
