"""Guards against pages that share the platform's cookies and not its origin.

A notebook on another port of this host, or on a sibling subdomain, is such a page. SameSite does not hold it back: the
browser sends the session with its requests, and lets it read the CSRF cookie and plant others.
"""

import ipaddress
from collections import Counter
from collections.abc import Iterator

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port

from modelyard.site.middleware import Handler

_EXPIRED = "Thu, 01 Jan 1970 00:00:00 GMT"
_MOST_PLACES = 64


def keep_out(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        session = settings.SESSION_COOKIE_NAME
        if session in request.COOKIES and _is_from_another_origin(request):
            detail = "The request's origin is wrong: a page of another origin cannot use this browser's session."
            return JsonResponse({"detail": detail}, status=403)
        names = Counter(pair.partition("=")[0].strip() for pair in request.headers.get("Cookie", "").split(";"))
        planted = [name for name in (session, settings.CSRF_COOKIE_NAME) if names[name] > 1]
        if session in planted:
            # Nothing tells the real one from someone else's, in whose account the user would then work unawares.
            del request.COOKIES[session]
        response = get_response(request)
        for name in planted:
            _expire_copies(name, request, response)
        return response

    return middleware


def _is_from_another_origin(request: HttpRequest) -> bool:
    """A link from elsewhere is not: it only shows the user a page. Over plain HTTP a browser sends `Origin` alone."""
    if origin := request.headers.get("Origin"):
        return origin.partition("://")[2] != request.get_host() and origin not in settings.CSRF_TRUSTED_ORIGINS
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
    return is_foreign and request.headers.get("Sec-Fetch-Dest") != "document"


def _expire_copies(name: str, request: HttpRequest, response: HttpResponse) -> None:
    """The platform's own cookie has no domain and the path `/`. A copy that came with this request has another."""
    host = split_domain_port(request.get_host())[0]
    places = [(domain, path) for path in _paths(request.path) for domain in (None, *_domains(host))]
    for domain, path in places[1:_MOST_PLACES]:
        # A response holds one cookie for each key, but writes the name that each was given.
        key = f"{name}.{len(response.cookies)}"
        response.set_cookie(key, max_age=0, expires=_EXPIRED, path=path, domain=domain)
        response.cookies[key].set(name, "", "")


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
