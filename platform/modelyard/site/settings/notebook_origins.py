"""The origins at which browsers find notebooks."""

import os
import re

from modelyard.site import environment, ports
from modelyard.site.settings.accounts import ALLAUTH_TRUSTED_PROXY_COUNT
from modelyard.site.settings.mail import PUBLIC_URL
from modelyard_notebooks.proxy.addressing import Origins

# `modelyard up` sets this from its flag.
NOTEBOOK_PORT = int(os.environ.get("MODELYARD_NOTEBOOK_PROXY_PORT", "8003"))
SITE_HAS_TLS = PUBLIC_URL.startswith("https://") if PUBLIC_URL else bool(ALLAUTH_TRUSTED_PROXY_COUNT)

_NAME = re.compile(r"(?:\*\.)?((?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)*[a-z](?:[a-z0-9-]*[a-z0-9])?)(?::([0-9]{1,5}))?")


def _origins() -> Origins:
    scheme = os.environ.get("MODELYARD_NOTEBOOK_SCHEME") or ("https" if SITE_HAS_TLS else "http")
    if scheme not in ("http", "https"):
        raise environment.StartupError(f'MODELYARD_NOTEBOOK_SCHEME must be http or https, not "{scheme}".')
    domain, numbers = os.environ.get("MODELYARD_NOTEBOOK_DOMAIN", "").strip(), ports.for_notebooks()
    if not domain:
        return Origins(scheme, NOTEBOOK_PORT, ports=numbers)
    if numbers:
        raise environment.StartupError(
            "Set MODELYARD_NOTEBOOK_DOMAIN or MODELYARD_NOTEBOOK_PORTS, not both. The domain isolates notebooks better."
        )
    parts = _NAME.fullmatch(domain.lower())
    if not parts or not 0 < int(parts[2] or 1) <= ports.LAST_PORT:
        raise environment.StartupError(
            "MODELYARD_NOTEBOOK_DOMAIN must be a domain, with or without a port, such as notebooks.example.net, "
            f'not "{domain}".'
        )
    return Origins(scheme, int(parts[2] or (443 if scheme == "https" else NOTEBOOK_PORT)), domain=parts[1])


NOTEBOOK_ORIGINS = _origins()
