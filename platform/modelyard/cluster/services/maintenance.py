"""Taking a node out of service, and putting it back. The scheduler moves a draining node's work."""

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.models import Node
from modelyard.cluster.services import doorbell, locks


def cordon(node: Node, *, by: User) -> None:
    _set(node, by, "node.cordon", cordoned=True)


def drain(node: Node, *, by: User) -> None:
    _set(node, by, "node.drain", cordoned=True, draining=True)


def uncordon(node: Node, *, by: User) -> None:
    _set(node, by, "node.uncordon", cordoned=False, draining=False)


def _set(node: Node, by: User, action: str, **flags: bool) -> None:
    trail.needs_no_entry()
    with locks.allocating():
        if Node.objects.filter(pk=node.pk).exclude(**flags).update(**flags):
            audit.record(by, action, node)
            doorbell.ring()
