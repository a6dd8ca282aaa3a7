"""The credential of a notebook's Jupyter server."""

from django.conf import settings

from modelyard.core.credentials import derive


def jupyter_token(attempt_id: str) -> str:
    """The node and the proxy show it to Jupyter. No browser ever holds it."""
    return derive(settings.SECRET_KEY, f"jupyter {attempt_id}")
