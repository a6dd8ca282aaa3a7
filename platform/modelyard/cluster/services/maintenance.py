"""Taking a node out of service, and putting it back. The scheduler moves a draining node's work."""

from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.models import Node
from modelyard.cluster.services import doorbell, locks
from modelyard.core import hooks
from modelyard.core.errors import Conflict


def cordon(node: Node, *, by: User) -> None:
    _set(node, by, "node.cordon", cordoned=True)


def drain(node: Node, *, by: User) -> None:
    _set(node, by, "node.drain", cordoned=True, draining=True)


def uncordon(node: Node, *, by: User) -> None:
    _set(node, by, "node.uncordon", cordoned=False, draining=False)


def remove(node: Node, *, by: User, abandon_files: bool = False) -> None:
    """Its hardware no longer counts. If it ever joins again, it does so as a new node would."""
    with locks.allocating():
        # One UPDATE, so that a lease that is renewed at this moment either stops it or finds the node gone.
        silent = Node.objects.filter(pk=node.pk, lease_expires_at__lte=timezone.now())
        if not silent.update(removed=True, cordoned=False, draining=False, has_volume=False):
            raise Conflict(f'"{node.name}" is online. Drain it and stop its worker first.')
        if node.attempts.filter(ended_at=None).exists():
            raise Conflict(f'The work of "{node.name}" has not been requeued yet. Try again in a moment.')
        hooks.run("node_removing", node, abandon_files)
        node.devices.all().delete()
        audit.record(by, "node.remove", node)
        doorbell.ring()


def _set(node: Node, by: User, action: str, **flags: bool) -> None:
    trail.needs_no_entry()
    with locks.allocating():
        if Node.objects.filter(pk=node.pk).exclude(**flags).update(**flags):
            audit.record(by, action, node)
            doorbell.ring()
