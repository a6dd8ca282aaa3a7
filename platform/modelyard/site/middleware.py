from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse

from modelyard.core import database_slots

Handler = Callable[[HttpRequest], HttpResponse]

# Mantine and React Flow set styles inline; scripts may come only from this site's own files.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = _POLICY
        # Or a page on another port, to which cookies are no barrier, could load a user's file as a script or an image.
        response["Cross-Origin-Resource-Policy"] = "same-origin"
        return response

    return middleware


def refuse_malformed_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            detail = "This site does not answer to that host name. Its admin can add it to MODELYARD_ALLOWED_HOSTS."
            return JsonResponse({"detail": detail}, status=400)
        # PostgreSQL cannot even compare text that holds a NUL.
        if "\0" in request.path or any("\0" in "".join(values) for _, values in request.GET.lists()):
            return JsonResponse({"detail": "An address cannot hold a NUL character."}, status=400)
        response = get_response(request)
        if response.status_code == 405:
            allowed = response["Allow"]
            detail = f"This route takes {allowed}, not {request.method}."
            return JsonResponse({"detail": detail}, status=405, headers={"Allow": allowed})
        return response

    return middleware


def bound_database_use(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        with database_slots.held():
            return get_response(request)

    return middleware
