"""Links that carry a secret, and mailing them. The secret is in the fragment, which stays out of access logs."""

import logging
import threading

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction
from django.http import HttpRequest

logger = logging.getLogger(__name__)


def site_url(request: HttpRequest) -> str:
    """For an address that goes back to whoever sent the request."""
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def mailed_url() -> str:
    """Never from a request: whoever chose its Host header would be sent the secret."""
    return settings.PUBLIC_URL or f"http://{settings.LOCAL_HOST}:{settings.PORT}"


def mail(address: str, subject: str, text: str) -> None:
    """Sends after the commit and beside the request, whose duration then says nothing about who has an account."""
    message = EmailMessage(f"[Modelyard] {subject}", text, to=[address], headers={"Auto-Submitted": "auto-generated"})
    transaction.on_commit(threading.Thread(target=_send, args=(message,), daemon=True).start)


def _send(message: EmailMessage) -> None:
    try:
        message.send()
    except (OSError, ValueError) as error:
        logger.warning("The mail %r was not sent: %s", message.subject, error)
