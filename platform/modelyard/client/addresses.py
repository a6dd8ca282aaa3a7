"""Addresses that hold in the user's browser. A notebook reaches the site at one that exists only in its sandbox."""

import os
from urllib.parse import urlsplit

_IN_A_SANDBOX = "127.0.0.1"


def public_url() -> str:
    """The site's address, as its notebook was told it. Empty outside a notebook."""
    return os.environ.get("MODELYARD_PUBLIC_URL", "").rstrip("/") if "MODELYARD_NOTEBOOK" in os.environ else ""


def site_url(api_url: str) -> str:
    """Where a browser finds the site that the SDK reaches at `api_url`."""
    return (public_url() if api_url == os.environ.get("MODELYARD_URL") else "") or api_url


def beside_the_site(address: str) -> str:
    """The site names its gateway by the host that it was asked at, so a notebook is told its own loopback."""
    if not (host := urlsplit(public_url()).hostname):
        return address
    scheme, slashes, rest = address.rpartition("//")
    if not rest.startswith(f"{_IN_A_SANDBOX}:"):
        return address
    return scheme + slashes + (f"[{host}]" if ":" in host else host) + rest.removeprefix(_IN_A_SANDBOX)
