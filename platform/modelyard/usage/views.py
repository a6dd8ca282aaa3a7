"""`/metrics`, which lies outside the API because that is where Prometheus looks."""

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from modelyard.accounts.auth import TokenAuth, require_admin
from modelyard.core import credentials
from modelyard.core.errors import Refusal, Unauthenticated
from modelyard.usage.metrics import ClusterCollector

_REGISTRY = CollectorRegistry()
_REGISTRY.register(ClusterCollector())


@csrf_exempt
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    try:
        _require_scraper(request)
        return HttpResponse(encode(_REGISTRY), content_type=content_type)
    except Refusal as refusal:
        challenge = {"WWW-Authenticate": "Bearer"} if isinstance(refusal, Unauthenticated) else {}
        return JsonResponse({"detail": str(refusal)}, status=refusal.status, headers=challenge)
    except OperationalError:
        return JsonResponse({"detail": "The database does not answer."}, status=503)


def _require_scraper(request: HttpRequest) -> None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise Unauthenticated(
            "Send MODELYARD_METRICS_TOKEN, or a site admin's API token, as `Authorization: Bearer <token>`."
        )
    if not (settings.METRICS_TOKEN and credentials.matches(token, settings.METRICS_TOKEN)):
        require_admin(TokenAuth().authenticate(request, token))
