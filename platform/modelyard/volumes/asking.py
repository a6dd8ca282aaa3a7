"""The web app's end of `wire`. It never opens a lasting folder itself, even one on its own machine."""

import contextlib
import json
import socket
from typing import Any

from django.utils import timezone

from modelyard import tunnel
from modelyard.cluster.models import Node
from modelyard.core import database_slots, errors
from modelyard.storage.responses import Blocks
from modelyard.volumes import wire
from modelyard.volumes.models import Volume

_CONNECTING = 5.0
_PATIENCE = 60.0
_MOST_TRIED = 3
_REFUSALS = {each.status: each for each in (errors.Invalid, errors.NotFound, errors.Conflict, errors.Unavailable)}


def ask(volume: Volume, **asked: Any) -> tuple[dict[str, Any], Blocks]:
    """The answer, and the content that follows it. Closing that, or dropping it, ends the connection."""
    question = wire.Question(volume_id=volume.pk, on_site_volume=volume.on_site_volume, **asked)
    *others, last = _holders(volume)
    with database_slots.given_up():
        for node in others:
            with contextlib.suppress(errors.Unavailable):
                return _ask(node, question)
        return _ask(last, question)


def _holders(volume: Volume) -> list[Node]:
    online = Node.objects.filter(lease_expires_at__gt=timezone.now())
    if volume.on_site_volume:
        if nodes := list(online.filter(has_volume=True).order_by("?")[:_MOST_TRIED]):
            return nodes
        raise errors.Unavailable("These files are on the site's volume, and no node that has it mounted is online.")
    if node := online.filter(pk=volume.node_id or "").first():
        return [node]
    standing = "has been removed" if volume.node and volume.node.removed else "is offline"
    raise errors.Unavailable(f'These files are on the node "{volume.node_name}", which {standing}.')


def _ask(node: Node, question: wire.Question) -> tuple[dict[str, Any], Blocks]:
    frames = _exchange(node, question.model_dump_json().encode())
    try:
        answer = json.loads(next(frames))
    except OSError as error:
        raise errors.Unavailable(
            f'The node "{node.name}", which holds these files, does not answer ({error.strerror or error}).'
        ) from error
    if "refusal" in answer:
        frames.close()
        raise _REFUSALS[answer["status"]](answer["refusal"])
    return answer, frames


def _exchange(node: Node, question: bytes) -> Blocks:
    host, _, port = node.relay.rpartition(":")
    with socket.create_connection((host.strip("[]"), int(port)), _CONNECTING) as peer:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer.sendall(f"{wire.SERVICE} {wire.ticket(node.pk)}\n".encode())
        if wire.exactly(peer, len(tunnel.WELCOME)) != tunnel.WELCOME:
            raise tunnel.NotServed("it is not a node's relay")
        challenge = wire.receive(peer)
        wire.send(peer, question)
        wire.send(peer, wire.signature(challenge, question).encode())
        peer.settimeout(_PATIENCE)
        while frame := wire.receive(peer):
            yield frame
