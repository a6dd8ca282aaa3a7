"""Guards against pages that share the platform's cookies and not its origin.

A notebook on another port of this host, or on a sibling subdomain, is such a page. SameSite does not hold it back: the
browser sends the session with its requests, and lets it read the CSRF cookie and plant others.
"""

import ipaddress
from collections.abc import Iterator
from http.cookies import Morsel

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port

from modelyard.site.middleware import Handler

# In bytes. By default nginx answers 502 for a head of over 4 KB.
_LONGEST_SWEEP = 2500


def keep_out(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        session = settings.SESSION_COOKIE_NAME
        if session in request.COOKIES and _is_from_another_origin(request):
            detail = "The request's origin is wrong: a page of another origin cannot use this browser's session."
            return JsonResponse({"detail": detail}, status=403)
        # Of two CSRF cookies, Django takes the last and a page the first. The other may be another application's.
        if (token := request.headers.get("X-CSRFToken", "")) in _values(settings.CSRF_COOKIE_NAME, request):
            request.COOKIES[settings.CSRF_COOKIE_NAME] = token
        if len(_values(session, request)) < 2:
            return get_response(request)
        # Nothing tells the real one from someone else's, in whose account the user would then work unawares.
        request.COOKIES.pop(session, None)
        response = get_response(request)
        _expire_copies(session, request, response)
        return response

    return middleware


def _values(name: str, request: HttpRequest) -> list[str]:
    """With the repeats that `request.COOKIES` lacks."""
    pairs = (pair.partition("=") for pair in request.headers.get("Cookie", "").split(";"))
    return [value.strip() for key, _, value in pairs if key.strip() == name]


def _is_from_another_origin(request: HttpRequest) -> bool:
    """A link from elsewhere is not: it only shows the user a page. Over plain HTTP a browser sends `Origin` alone."""
    if origin := request.headers.get("Origin"):
        return origin.partition("://")[2] != request.get_host() and origin not in settings.CSRF_TRUSTED_ORIGINS
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
    return is_foreign and request.headers.get("Sec-Fetch-Dest") != "document"


def _expire_copies(name: str, request: HttpRequest, response: HttpResponse) -> None:
    """The platform's own cookie has no domain and the path `/`. A copy that came with this request has another."""
    host = split_domain_port(request.get_host())[0]
    places = [(domain, path) for path in _paths(request.path) for domain in ("", *_domains(host))]
    room = _LONGEST_SWEEP
    for domain, path in places[1:]:
        cookie: Morsel[str] = Morsel()
        cookie.set(name, "", "")
        cookie.update({"max-age": "0", "domain": domain, "path": path})
        if (room := room - len(cookie.output())) < 0:
            return
        # A response holds one cookie for each key, but writes the name that each was given.
        response.cookies[f"{name}.{len(response.cookies)}"] = cookie


def _paths(path: str) -> Iterator[str]:
    """Each that a cookie could have and still be sent to `path`."""
    for end in range(1, len(path) + 1):
        if not (path[end - 1].isascii() and (path[end - 1].isalnum() or path[end - 1] in "/_-.~")):
            return
        if end == len(path) or "/" in path[end - 1 : end + 1]:
            yield path[:end]


def _domains(host: str) -> list[str]:
    """Each that a cookie could name and still be sent to `host`."""
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        labels = host.split(".")
        return [".".join(labels[start:]) for start in range(len(labels) - 1)]
    return []
