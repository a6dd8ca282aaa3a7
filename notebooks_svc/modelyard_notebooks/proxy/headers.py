"""What becomes of a request's header fields on the way to a notebook, and of an answer's on the way back."""

import re

import h11

from modelyard_notebooks.proxy import caching, cookies
from modelyard_notebooks.proxy.addressing import Door
from modelyard_notebooks.proxy.contract import Entry
from modelyard_notebooks.proxy.wire import Fields, field, wants_websocket

UPGRADE = [(b"connection", b"Upgrade"), (b"upgrade", b"websocket")]
# Browsers read no body after these, whatever the head says, and would take one for the answer to their next request.
EMPTY_STATUSES = (204, 205)

_OF_ONE_HOP = rb"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|content-length|upgrade|http2-settings"
# The caller's credentials, and what a proxy in front says about the caller.
_KEPT_FROM_NOTEBOOK = re.compile(
    _OF_ONE_HOP
    + rb"|expect|cookie|authorization|x-csrftoken|forwarded|x-forwarded-.*|x-real-ip"
    + rb"|(x-auth-request|cf-access|x-amzn-oidc|x-goog-iap|x-ms-token|x-pomerium)-.*"
)
_KEPT_FROM_BROWSER = re.compile(
    _OF_ONE_HOP
    # These reach beyond the notebook's origin, or outlast the notebook.
    + rb"|set-cookie2?|strict-transport-security|alt-svc|clear-site-data|nel|report-to|use-as-dictionary"
    # These would open it to other origins.
    + rb"|access-control-.*|timing-allow-origin|cross-origin-(resource|opener)-policy"
    # A proxy in front would take these for orders.
    + rb"|x-accel-.*|x-sendfile|x-lighttpd-.*"
)
# A browser enforces every policy that it is given, so the notebook's own cannot loosen this one.
_CONFINING = [
    (b"content-security-policy", b"frame-ancestors 'self'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
]


def for_notebook(request: h11.Request, door: Door, entry: Entry) -> Fields:
    given = list(request.headers)
    fields = [(name, value) for name, value in given if not _KEPT_FROM_NOTEBOOK.fullmatch(name)]
    if door.is_port:
        fields = caching.unmarked(fields, entry.notebook)
    if own := cookies.for_notebook(given, entry):
        fields.append((b"cookie", own))
    return [
        *fields,
        *_framing(given),
        *(UPGRADE if wants_websocket(request) else ()),
        (b"authorization", f"token {entry.jupyter_token}".encode()),
        (b"x-forwarded-proto", b"https" if door.is_secure else b"http"),
    ]


def for_browser(answer: h11.Response | h11.InformationalResponse, door: Door, entry: Entry) -> Fields:
    given = list(answer.headers)
    fields = [(name, value) for name, value in given if not _KEPT_FROM_BROWSER.fullmatch(name)]
    lines = (cookies.for_browser(value, entry) for name, value in given if name == b"set-cookie")
    fields += [(b"set-cookie", line) for line in lines if line]
    if isinstance(answer, h11.InformationalResponse):
        return fields + UPGRADE
    if door.is_port:
        fields = caching.marked(fields, entry.notebook)
    # Browsers complain of this policy over plain HTTP, and refuse to load a sandboxed document that has it.
    trusted = door.is_secure or door.origin.split(":")[1].endswith(".localhost")
    if trusted and "sandbox" not in field(given, b"content-security-policy"):
        fields.append((b"cross-origin-opener-policy", b"same-origin"))
    if answer.status_code in EMPTY_STATUSES:
        return fields + _CONFINING + [(b"content-length", b"0")] * (answer.status_code != 204)
    return fields + _CONFINING + _framing(given)


def _framing(fields: Fields) -> Fields:
    """The one field by which h11 found the body's end."""
    if field(fields, b"transfer-encoding"):
        return [(b"transfer-encoding", b"chunked")]
    return [(name, value) for name, value in fields if name == b"content-length"]
