"""A node's scratch space. Nothing in it outlives the agent."""

import tempfile
from pathlib import Path

from modelyard.sandbox import untrusted
from modelyard.workspace import Workspace

_PREFIX = "modelyard-sockets-"
_LONGEST_SOCKET_PARENT = 50


class NodeFolders:
    def __init__(self, root: Path) -> None:
        self._root = root
        # Sockets need a short path, so they live among the temporary files. This link lets the next agent find
        # and remove those of one that was killed.
        self._sockets_link = root / "sockets"

    def reset(self) -> None:
        self.remove()
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        parent = tempfile.gettempdir()
        short_parent = parent if len(parent.encode()) <= _LONGEST_SOCKET_PARENT else "/tmp"
        self._sockets_link.symlink_to(tempfile.mkdtemp(prefix=_PREFIX, dir=short_parent))

    def remove(self) -> None:
        if self._sockets_link.is_symlink() and (sockets := self._sockets_link.readlink()).name.startswith(_PREFIX):
            untrusted.remove(sockets)
        untrusted.remove(self._root)

    def workspace(self, attempt_id: str, token: str) -> Workspace:
        return Workspace(self._root / attempt_id, self._sockets_link.readlink() / attempt_id, token)
