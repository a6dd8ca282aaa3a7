from modelyard_serving.endpoints.models import Endpoint


def lock(endpoint: Endpoint) -> None:
    """Until the transaction ends, nobody else adds to its records or deletes it. Raises DoesNotExist if it is gone."""
    Endpoint.objects.select_for_update(no_key=True).only("pk").get(pk=endpoint.pk)
