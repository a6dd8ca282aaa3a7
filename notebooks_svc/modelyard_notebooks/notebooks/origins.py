"""Which origins notebooks have for someone who reaches the platform by a given name, and what those cannot isolate."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
# Under a country's code these are suffixes in their own right, as in co.uk and com.cn.
_SECOND_LEVELS = ("ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org")

_REMEDY = (
    "A site admin can set MODELYARD_NOTEBOOK_DOMAIN to a domain with wildcard DNS or, where there is none, "
    "MODELYARD_NOTEBOOK_PORTS to a range such as 9000-9019."
)
_SHARED_JAR = "It cannot act as you on Modelyard, but it can log you out, or into someone else's account."
_PORTS = (
    "Notebooks here differ from Modelyard only by their ports, and cookies ignore ports. A notebook's page can read "
    f"and replace cookies of every application on this host. {_SHARED_JAR} Close a stopped notebook's tabs, since its "
    "port passes to another. MODELYARD_NOTEBOOK_DOMAIN isolates notebooks better."
)


@dataclass(frozen=True)
class Arrangement:
    mode: Literal["localhost", "domain", "ports", "none"]
    warning: Literal["", "ports", "shared_domain"] = ""
    message: str = ""


def host_of(request: HttpRequest) -> str:
    return split_domain_port(request.get_host())[0]


def site_url(request: HttpRequest) -> str:
    """By the name that the caller used, which is where their session is."""
    if urlsplit(settings.PUBLIC_URL).hostname == host_of(request):
        return str(settings.PUBLIC_URL)
    secure = settings.SITE_HAS_TLS and host_of(request) not in _LOOPBACK
    return f"{'https' if secure else 'http'}://{request.get_host()}"


def seen_from(host: str) -> Arrangement:
    origins = settings.NOTEBOOK_ORIGINS
    if origins.ports:
        return Arrangement("ports", "ports", _PORTS)
    if not origins.domain:
        if host in _LOOPBACK or host.endswith(".localhost"):
            return Arrangement("localhost")
        return Arrangement("none", message=f"A notebook needs an origin of its own, and has none at {host}. {_REMEDY}")
    if (shared := _registrable(host)) != _registrable(f"notebook.{origins.domain}"):
        return Arrangement("domain")
    message = (
        f"Notebooks and Modelyard are both under {shared}, so a notebook's page can set cookies for all of it. "
        f"{_SHARED_JAR} A site admin should give MODELYARD_NOTEBOOK_DOMAIN another registrable domain."
    )
    return Arrangement("domain", "shared_domain", message)


def summary() -> str:
    origins = settings.NOTEBOOK_ORIGINS
    if origins.ports:
        return f"{origins.scheme}://{settings.LOCAL_HOST}:{origins.ports[0]}-{origins.ports[-1]}"
    behind = f", served on port {settings.NOTEBOOK_PORT}" if origins.port != settings.NOTEBOOK_PORT else ""
    return f"{origins.of_subdomain('*')}{behind}"


def remark_at_start() -> str:
    """The first problem that someone would meet at any of the names that the site is known to have."""
    names = [urlsplit(settings.PUBLIC_URL).hostname, *(name.lstrip(".") for name in settings.ALLOWED_HOSTS)]
    for name in filter(None, [*names, settings.LOCAL_HOST]):
        arrangement = seen_from(name)
        if arrangement.mode == "none":
            return f"Notebooks open only in a browser that reaches this site as localhost. {_REMEDY}"
        if arrangement.warning:
            return f"Warning: {arrangement.message}"
    return ""


def _registrable(host: str) -> str:
    """Without the Public Suffix List, so a provider's suffix, such as github.io, is taken for one domain."""
    labels = host.rstrip(".").split(".")
    is_two_level = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if is_two_level else -2 :])
