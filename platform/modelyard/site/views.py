"""What the site serves outside the API. None of it holds any user's data."""

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"detail": "The database does not answer."}, status=503)
    return JsonResponse({"status": "ok"})


@never_cache
@require_safe
def application(request: HttpRequest) -> HttpResponse:
    """The React application, which reads the address itself."""
    try:
        return HttpResponse((settings.STATIC_ROOT / "index.html").read_bytes())
    except FileNotFoundError:
        return HttpResponse("The front end has not been built. Run `make run`.", content_type="text/plain", status=503)


@csrf_exempt
def not_found(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"detail": "There is no such route. /api/v1/openapi.json lists them."}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return JsonResponse({"detail": f"The request is malformed: {exception}"}, status=400)


def server_error(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"detail": "The server failed. Its log has the cause."}, status=500)
