"""The hosts that a site admin allows."""

from django.conf import settings
from django.db import transaction

from modelyard import egress
from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.connections.drivers.hosts import Allowlist
from modelyard.connections.models import AllowedHost
from modelyard.core.errors import Invalid


def patterns() -> list[str]:
    return [*settings.CONNECTION_HOSTS, *AllowedHost.objects.values_list("pattern", flat=True)]


def allowlist() -> Allowlist:
    return Allowlist(egress.parse_hosts(" ".join(patterns())))


@transaction.atomic
def allow(pattern: str, by: User) -> AllowedHost:
    try:
        entries = egress.parse_hosts(pattern)
    except ValueError as error:
        raise Invalid(str(error)) from error
    if len(entries) != 1:
        raise Invalid("Give one host at a time, such as db.example.com:5432, *.example.com or 10.1.0.0/16.")
    host, added = AllowedHost.objects.get_or_create(pattern=pattern.strip(" ,").lower())
    if added:
        audit.record(by, "host.allow", host)
    return host


@transaction.atomic
def disallow(host: AllowedHost, by: User) -> None:
    audit.record(by, "host.disallow", host)
    host.delete()
