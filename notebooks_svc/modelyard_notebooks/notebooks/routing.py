"""The web app's dealings with the notebooks' proxy: its settings, its secret, and what it is told."""

import os
from collections.abc import Collection

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest
from django.utils import timezone
from ninja.security import HttpBearer

from modelyard.cluster.auth import relay_ticket
from modelyard.core.credentials import derive, matches
from modelyard.projects import access
from modelyard_notebooks.notebooks.models import Notebook, Ticket
from modelyard_notebooks.notebooks.tickets import password_mark
from modelyard_notebooks.notebooks.tokens import jupyter_token
from modelyard_notebooks.proxy.contract import Config, Entry


def proxy_secret() -> str:
    return derive(settings.SECRET_KEY, "notebook proxy")


class ProxyAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> bool:
        return matches(token, proxy_secret())


def proxy_environment() -> dict[str, str]:
    """This process's variables, with the proxy's own in place of the site's."""
    config = Config(
        host=settings.HOST,
        port=settings.NOTEBOOK_PORT,
        origins=settings.NOTEBOOK_ORIGINS,
        web_host=settings.LOCAL_HOST.strip("[]"),
        web_port=settings.PORT,
        secret=proxy_secret(),
    )
    general = {name: value for name, value in os.environ.items() if not name.startswith("MODELYARD_")}
    return general | config.to_environment()


def notebook_at(door: str) -> Notebook | None:
    if not settings.NOTEBOOK_ORIGINS.ports:
        return Notebook.objects.filter(pk=door).first()
    return Notebook.objects.filter(port__number=door).first() if door.isdecimal() else None


def entries(cookie_digests: Collection[str]) -> list[Entry]:
    """Those whose stay goes on, whose owner still works in the project, and whose login or API token has not ended."""
    now = timezone.now()
    session = Exists(Session.objects.filter(session_key=OuterRef("session_key"), expire_date__gt=now))
    token = Q(api_token__isnull=False) & (Q(api_token__expires_at=None) | Q(api_token__expires_at__gt=now))
    live = (
        Ticket.objects.filter(cookie_digest__in=cookie_digests, attempt__isnull=False, attempt__ended_at=None)
        .filter(Q(session) | token)
        .select_related("attempt__node", "notebook__owner", "notebook__port")
    )
    tickets = access.with_working_user(live, user="notebook__owner", project="notebook__project")
    unchanged = (ticket for ticket in tickets if ticket.password_mark == password_mark(ticket.notebook.owner))
    return [entry for ticket in unchanged if (entry := _entry(ticket))]


def way_back(notebook: Notebook) -> str:
    """The page that opens it, on the platform as its owner last reached that."""
    latest = Ticket.objects.filter(notebook=notebook).order_by("-created_at").values_list("site_url", flat=True).first()
    return f"{latest or settings.PUBLIC_URL or f'http://{settings.LOCAL_HOST}:{settings.PORT}'}{notebook.page}/open"


def _entry(ticket: Ticket) -> Entry | None:
    port = getattr(ticket.notebook, "port", None)
    if ticket.attempt is None or (settings.NOTEBOOK_ORIGINS.ports and port is None):
        return None
    return Entry(
        digest=ticket.cookie_digest,
        door=str(port.number) if port and settings.NOTEBOOK_ORIGINS.ports else ticket.notebook_id,
        notebook=ticket.notebook_id,
        relay=ticket.attempt.node.relay,
        attempt=ticket.attempt.pk,
        relay_ticket=relay_ticket(ticket.attempt.pk),
        jupyter_token=jupyter_token(ticket.attempt.pk),
    )
