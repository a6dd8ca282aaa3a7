from typing import Any

from celery import Celery
from django.conf import settings

from modelyard.site.environment import setup_django


def create_app() -> "Celery[Any]":
    setup_django()
    if settings.CELERY_BROKER_URL.startswith("filesystem:"):
        for folder in ("messages", "control"):
            (settings.BROKER_DIR / folder).mkdir(parents=True, exist_ok=True)
    app = Celery("modelyard")
    app.config_from_object("django.conf:settings", namespace="CELERY")
    app.set_default()
    return app
