"""The contract between a node's agent and a workload's process. Free of Django, since both sides use it.

The process starts in its work folder. It has no database, broker or secret key: only that folder, a socket that
leads to the API, a token that ends with the attempt, and a path on which it may serve. A sandbox shows it these at
other paths than the agent's, and its inputs read-only.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

# The workload's memory limit, or 0 if it has none.
MEMORY_VARIABLE = "MODELYARD_MEMORY_MB"


@dataclass(frozen=True)
class Workspace:
    folder: Path
    sockets: Path  # Apart from `folder`, because a socket's path must stay under about 100 bytes.
    token: str

    @property
    def inputs(self) -> Path:
        return self.folder / "inputs"

    @property
    def outputs(self) -> Path:
        return self.folder / "outputs"

    @property
    def checkpoints(self) -> Path:
        """What an attempt leaves here, the next one finds here, on whichever node."""
        return self.folder / "checkpoints"

    @property
    def failure_file(self) -> Path:
        return self.folder / "failure.txt"

    @property
    def api_socket(self) -> Path:
        return self.sockets / "api"

    @property
    def serve_socket(self) -> Path:
        return self.sockets / "serve"

    def to_environment(self) -> dict[str, str]:
        return {
            "MODELYARD_WORK_DIR": str(self.folder),
            "MODELYARD_SOCKET_DIR": str(self.sockets),
            "MODELYARD_TOKEN": self.token,
        }

    @classmethod
    def from_environment(cls) -> Self:
        variables = os.environ
        folder, sockets = Path(variables["MODELYARD_WORK_DIR"]), Path(variables["MODELYARD_SOCKET_DIR"])
        return cls(folder, sockets, variables["MODELYARD_TOKEN"])

    def fail(self, reason: str) -> NoReturn:
        """Ends the process, with `reason` as what the user is told."""
        self.failure_file.write_text(reason, encoding="utf-8")
        raise SystemExit(1)
