"""Records each change through the API that did not record itself, so that a new route cannot be forgotten."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser
from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase
from ninja import Status

from modelyard.audit import services, trail


def record_changes(view: Callable[..., Any]) -> Callable[..., Any]:
    """The view `delete_dataset` is recorded as `dataset.delete`. Nothing is taken from the request's body."""
    if re.fullmatch(settings.UNAUDITED_VIEWS, view.__name__):
        return view
    verb, _, noun = view.__name__.partition("_")
    action = f"{noun}.{verb}" if noun else verb

    @wraps(view)
    def recorded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        result = view(request, *args, **kwargs)
        context, user = trail.current(), getattr(request, "auth", None)
        if request.method in ("GET", "HEAD") or context.settled or not isinstance(user, AbstractBaseUser):
            return result
        if context.reads and context.target is None:
            return result
        if isinstance(result, HttpResponseBase | Status) and result.status_code >= 400:
            return result
        if isinstance(result, Status) and result.status_code == 201 and isinstance(result.value, Model):
            services.record(user, action, result.value)
        else:
            services.record_repeatable(user, action, context.target or trail.Target("", request.path[:300]))
        return result

    return recorded
