"""Lets an app have those above it take part in a change, without importing them. The HOOKS setting lists them."""

from django.conf import settings
from django.utils.module_loading import import_string


def run(event: str, *arguments: object) -> None:
    """Calls each function in order, in the caller's transaction. One that raises undoes the change."""
    for path in settings.HOOKS[event]:
        import_string(path)(*arguments)
