"""What the node and a build's process tell each other."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

# In the process's outputs. Either may have been written by a package's own build script.
VERSIONS_FILE = "versions.txt"
PROBLEM_FILE = "problem.txt"

# Where a process that installs by itself finds the admin's sources. It may have either, both or none.
INDEX_VARIABLE = "MODELYARD_PIP_INDEX"
WHEELS_VARIABLE = "MODELYARD_PIP_WHEELS"

_FILE = "order.json"


@dataclass(frozen=True)
class Order:
    """With a `target`, exactly `versions` are installed there. Without, `requirements` are resolved to versions, and
    those given are kept where they fit."""

    requirements: list[str]
    versions: list[str]
    target: str | None
    wheels: str | None
    indexes: list[str]
    seconds: float

    def write(self, inputs: Path) -> None:
        (inputs / _FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def read(cls, inputs: Path) -> Self:
        return cls(**json.loads((inputs / _FILE).read_bytes()))
