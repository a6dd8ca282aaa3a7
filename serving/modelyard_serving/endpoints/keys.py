"""The keys that open an endpoint. Only their digests are stored."""

from django.db import transaction

from modelyard.core.credentials import digest, new_secret
from modelyard_serving.endpoints.control import loop
from modelyard_serving.endpoints.models import Endpoint, EndpointKey


@transaction.atomic
def create(endpoint: Endpoint, name: str, rate_limit: float | None = None) -> tuple[EndpointKey, str]:
    secret = new_secret("myk")
    key = loop.lock(endpoint.pk).keys.create(name=name, hint=secret[:8], digest=digest(secret), rate_limit=rate_limit)
    return key, secret


def limit(key: EndpointKey, rate_limit: float | None) -> None:
    key.rate_limit = rate_limit
    EndpointKey.objects.filter(pk=key.pk).update(rate_limit=rate_limit)


def revoke(key: EndpointKey) -> None:
    key.delete()
