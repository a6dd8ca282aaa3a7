"""What the agent tells a job's process, and where things lie. Free of Django, and quick to import."""

import json
from pathlib import Path
from typing import NamedTuple, Self

# In the inputs, which are read-only.
CODE_FOLDER = "code"
DATASETS_FOLDER = "datasets"
_PLAN_FILE = "plan.json"
# In the work folder: the job's own copy of its code, in which it runs. And in that, the folder that is always kept.
WORKING_FOLDER = "run"
OUTPUTS = "outputs"
# A link to the project's shared folder, for a job that mounts it.
SHARED = "shared"
# The name of the checkpoint folder in the work folder, and of a link to it that the working folder may have.
CHECKPOINTS = "checkpoints"
# Set to "off", it leaves a job's workers apart.
GANG_VARIABLE = "MODELYARD_GANG"

# A user's entries go in front of the node's, without which nothing would start.
SEARCH_PATHS = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")


class Plan(NamedTuple):
    filename: str
    module: str
    arguments: list[str]
    variables: dict[str, str]
    secret_variables: list[str]
    """Their values are never written down: the process has them from the start."""
    links: dict[str, str]
    """For each path in the working folder, the path that it leads to: one in the inputs, or a full one."""
    workers: int = 1
    """How many it asked for."""

    def write(self, inputs: Path) -> None:
        (inputs / _PLAN_FILE).write_text(json.dumps(self._asdict()), encoding="utf-8")

    @classmethod
    def read(cls, inputs: Path) -> Self:
        return cls(**json.loads((inputs / _PLAN_FILE).read_bytes()))


def is_notebook(filename: str) -> bool:
    return filename.lower().endswith(".ipynb")
