"""Tickets: how a notebook's owner gets from the platform to the notebook's origin, with no second login."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import quote, urlencode

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db.models import Q
from django.utils import timezone

from modelyard.accounts.auth import UserRequest
from modelyard.accounts.models import User
from modelyard.cluster.models import Attempt
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Conflict, Invalid
from modelyard_notebooks.notebooks import origins, port_leases
from modelyard_notebooks.notebooks.models import Notebook, Ticket
from modelyard_notebooks.proxy.contract import ENTER_PATH

LIFETIME = timedelta(minutes=2)
# For one notebook. The oldest makes way.
MOST_KEPT = 100


@dataclass(frozen=True)
class Link:
    url: str
    expires_at: datetime


def issue(request: UserRequest, notebook: Notebook, path: str) -> Link:
    destination, host = _destination(path), origins.host_of(request)
    if (arrangement := origins.seen_from(host)).mode == "none":
        raise Conflict(arrangement.message)
    attempt = Attempt.objects.filter(workload=notebook.workload_id, ended_at=None, running_at__isnull=False).first()
    if attempt is None or notebook.state != "running":
        remedy = "Wait until it is running." if notebook.state in ("queued", "starting") else "Start it first."
        raise Conflict(f'"{notebook.name}" is not running ({notebook.state}). {remedy}')
    if arrangement.mode == "ports":
        origin = settings.NOTEBOOK_ORIGINS.of_port(host, port_leases.lease(notebook))
    else:
        origin = settings.NOTEBOOK_ORIGINS.of_subdomain(notebook.pk)

    secret, token = new_secret("myn"), getattr(request, "api_token", None)
    ticket = Ticket.objects.create(
        notebook=notebook,
        attempt=attempt,
        digest=digest(secret),
        path=destination,
        site_url=origins.site_url(request),
        expires_at=timezone.now() + LIFETIME,
        api_token=token,
        session_key="" if token else request.session.session_key or "",
        password_mark=password_mark(request.auth),
    )
    _forget_old(notebook, attempt)
    return Link(f"{origin}{ENTER_PATH}?{urlencode({'ticket': secret})}", ticket.expires_at)


def redeem(secret: str, notebook_id: str, cookie_digest: str) -> Ticket | None:
    """Of two requests with the same ticket, only one's UPDATE matches."""
    ticket = Ticket.objects.filter(digest=digest(secret), notebook=notebook_id)
    unused = ticket.filter(cookie_digest="", expires_at__gt=timezone.now())
    return ticket.first() if unused.update(cookie_digest=cookie_digest) else None


def are_others(logins: Collection[str], notebook: Notebook) -> bool:
    """Whether a browser with these sessions is logged in, and not as the owner.

    A ticket would otherwise put its owner's pages next to the cookies of anyone who follows the link.
    """
    sessions = Session.objects.filter(session_key__in=logins, expire_date__gt=timezone.now())
    users = {session.get_decoded().get(SESSION_KEY) for session in sessions} - {None}
    return bool(users) and str(notebook.owner_id) not in users


def password_mark(user: User) -> str:
    """It changes with whatever ends all of the user's sessions."""
    return digest(user.get_session_auth_hash())


def _destination(path: str) -> str:
    """An address on the notebook's origin, which a browser cannot read as another host's."""
    if re.search(r"[\x00-\x1f\x7f]", path):
        raise Invalid("path: it cannot hold line breaks or other control characters.")
    if not path.startswith("/"):
        if ".." in path.split("/"):
            raise Invalid('path: a file is named from the home folder, without "..".')
        return f"/lab/tree/{quote(path)}" if path else "/lab"
    if re.match(r"/[/\\]", path):
        raise Invalid('path: give a file in the home, or an address in the notebook such as "/lab", not another host.')
    return quote(path, safe="/?#&=%+:@,;~")


def _forget_old(notebook: Notebook, attempt: Attempt) -> None:
    tickets = Ticket.objects.filter(notebook=notebook)
    tickets.filter(~Q(attempt=attempt) | Q(cookie_digest="", expires_at__lte=timezone.now())).delete()
    if oldest := list(tickets.order_by("-created_at").values_list("pk", flat=True)[MOST_KEPT:]):
        tickets.filter(pk__in=oldest).delete()
