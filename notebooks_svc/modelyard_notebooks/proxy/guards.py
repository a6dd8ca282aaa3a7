"""Whether a request comes from the notebook's own pages.

The proxy shows Jupyter a token, for which Jupyter skips its own checks of XSRF and Origin. These stand in for them.
"""

import hmac
from urllib.parse import urlsplit

import h11

from modelyard_notebooks.proxy import cookies, refusals
from modelyard_notebooks.proxy.addressing import Door
from modelyard_notebooks.proxy.refusals import Refused
from modelyard_notebooks.proxy.wire import field

_READING = (b"GET", b"HEAD")
# TRACE would echo the token, and CONNECT is for forward proxies.
_METHODS = (*_READING, b"POST", b"PUT", b"PATCH", b"DELETE", b"OPTIONS")


def require_plain(request: h11.Request) -> None:
    if request.method not in _METHODS:
        raise Refused(refusals.METHOD)
    # Two servers could disagree on where a body with both ends.
    names = {name for name, _ in request.headers}
    if not request.target.startswith(b"/") or {b"content-length", b"transfer-encoding"} <= names:
        raise Refused(refusals.MALFORMED)


def require_own_page(request: h11.Request, door: Door) -> None:
    origin = field(request.headers, b"origin")
    if (origin and origin != door.origin) or (_is_from_elsewhere(request, door) and not is_navigation(request)):
        raise Refused(refusals.FOREIGN)
    # A browser names its origin on every write and WebSocket. Another client may prove itself as it would to Jupyter.
    if not origin and request.method not in _READING and not _has_xsrf_token(request):
        raise Refused(refusals.XSRF)
    # A service worker would outlast the notebook, and control the next one that has the port.
    if door.is_port and field(request.headers, b"service-worker"):
        raise Refused(refusals.SERVICE_WORKER)


def is_navigation(request: h11.Request) -> bool:
    """Whether a whole tab is being loaded. Over plain HTTP browsers do not say, and a frame looks the same."""
    if request.method != b"GET":
        return False
    if destination := field(request.headers, b"sec-fetch-dest"):
        return destination == "document"
    return "text/html" in field(request.headers, b"accept")


def _is_from_elsewhere(request: h11.Request, door: Door) -> bool:
    if site := field(request.headers, b"sec-fetch-site"):
        return site not in ("same-origin", "none")
    try:
        page = urlsplit(field(request.headers, b"referer"))
    except ValueError:
        return True
    return bool(page.netloc) and f"{page.scheme}://{page.netloc}" != door.origin


def _has_xsrf_token(request: h11.Request) -> bool:
    given = field(request.headers, b"x-xsrftoken").encode("latin-1")
    held = (value.encode("latin-1") for name, value in cookies.sent(list(request.headers)) if name == cookies.XSRF)
    return bool(given) and any(hmac.compare_digest(given, value) for value in held)
