import re
from typing import Annotated, Any, Self

from ninja import Schema
from pydantic import AfterValidator, Field, model_validator

from modelyard.cluster.models import Workload
from modelyard.cluster.schemas import HardwareIn, WorkloadOut
from modelyard.core.schemas import Input, Name
from modelyard.environments.schemas import LockOut, RequirementLines
from modelyard.secrets.schemas import LONGEST_VALUE, Variable, VariableName
from modelyard_training.jobs import paths
from modelyard_training.jobs.models import Mount
from modelyard_training.jobs.plan import GANG_VARIABLE, SEARCH_PATHS
from modelyard_training.jobs.snapshots.schemas import SnapshotOut

LONGEST_SCRIPT = 2**20
# Linux starts no program whose arguments and variables together pass 2 MB.
_LONGEST_COMMAND = 2**20


def _file_name(name: str) -> str:
    if "/" in name or name in (".", "..") or len(name.encode()) > 255:
        raise ValueError("it should be the name of a file, without a folder")
    return name


def _module_name(name: str) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError("it should be the name of a module, such as trainer.main")
    return name


def _quick_to_match(pattern: str) -> str:
    """The node matches it by backtracking, in a time that grows as the length of a name to the power of its stars."""
    stars = [len(re.findall(r"\*+", part)) for part in pattern.split("/")]
    if max(stars) > 3 or sum(stars) > 4:
        raise ValueError("a pattern can have * in 4 places, and in 3 within one name; write several simpler ones")
    return pattern


Id = Annotated[str, Field(min_length=1, max_length=100)]
InnerPath = Annotated[str, AfterValidator(paths.typed)]


class MountIn(Input):
    dataset: Id = Field(description="Its name or id.")
    version: int | None = Field(None, ge=1, lt=2**31, description="By default the latest.")
    path: InnerPath | None = Field(
        None,
        description="Where it appears in the working folder: by default the folder datasets/NAME. "
        "A path that ends in .csv, .parquet or as the uploaded file does is a file.",
    )


class JobIn(HardwareIn):
    """The code is either `script` or `snapshot_id`."""

    script: str | None = Field(None, min_length=1, max_length=LONGEST_SCRIPT, description="The text of one file.")
    filename: Annotated[Name, AfterValidator(_file_name)] = Field("script.py", description="The name of `script`.")
    snapshot_id: Id | None = None
    entry: InnerPath | None = Field(
        None,
        description="The snapshot's .py, .ipynb or .sh file to run. By default its only one, or main.py or train.py.",
    )
    module: Annotated[str, Field(max_length=200), AfterValidator(_module_name)] | None = Field(
        None, description="To run as `python -m` would, in place of `entry`."
    )
    arguments: list[Annotated[str, Field(max_length=10_000)]] = Field([], max_length=1000)
    variables: dict[Variable, Annotated[str, Field(max_length=LONGEST_VALUE)]] = Field({}, max_length=200)
    secrets: dict[Variable, VariableName] = Field(
        {}, max_length=30, description="For each of these variables, the name of the project's secret that it holds."
    )
    datasets: list[MountIn] = Field([], max_length=30)
    shared: bool = Field(False, description="Mount the project's shared folder, to read and write, at shared/.")
    keep: list[Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_quick_to_match)]] = Field(
        [],
        max_length=30,
        description="Which new files in the working folder become outputs, as .gitignore patterns. By default all.",
    )
    environment: Id | None = Field(None, description="The name or id of an environment or a preset.")
    requirements: RequirementLines | None = Field(
        None,
        description="The lines of a requirements.txt, in place of an environment. With neither, the snapshot's own "
        "requirements.txt is used. An empty list asks for the node's own Python.",
    )
    lock_id: Id | None = Field(None, description="Another job's exact versions, in place of an environment.")
    name: Name | None = Field(None, description="By default the file's.")
    memory_gb: float | None = Field(  # type: ignore[assignment]
        None,
        ge=0,
        le=65536,
        description="By default 4, or 16 with GPUs, but at most a quarter of the largest node's. 0 sets no limit.",
    )

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        if (self.script is None) == (self.snapshot_id is None):
            raise ValueError("give the code as either script or snapshot_id")
        if self.entry and self.module:
            raise ValueError("give either a file to run or a module, not both")
        if self.entry and self.script:
            raise ValueError("entry names a file in a snapshot; the name of a script is filename")
        if sum(each is not None for each in (self.environment, self.requirements, self.lock_id)) > 1:
            raise ValueError("give either an environment, or requirements, or a lock")
        if both := sorted(self.variables.keys() & self.secrets.keys()):
            raise ValueError(f"{both[0]} is both a variable and a secret")
        if paths := sorted(self.secrets.keys() & SEARCH_PATHS):
            raise ValueError(f"{paths[0]} cannot hold a secret")
        if GANG_VARIABLE in self.secrets or self.variables.get(GANG_VARIABLE, "off") != "off":
            raise ValueError(f'{GANG_VARIABLE} can only be a variable with the value "off"')
        # Python gets its arguments from a file, and release 0.1 took more of them for a script.
        arguments = () if self.script and not self.filename.lower().endswith(".sh") else self.arguments
        if sum(len(text.encode()) for text in (*arguments, *self.variables.values())) > _LONGEST_COMMAND:
            raise ValueError("the arguments and variables together are over 1 MB; put them in a file")
        return self


class RepeatIn(Input):
    name: Name | None = Field(None, description="By default the same.")


class MountOut(Schema):
    dataset_id: str | None = Field(description="Null once the version has been deleted.")
    name: str
    number: int
    path: str

    @staticmethod
    def resolve_dataset_id(mount: Mount) -> str | None:
        return mount.version.dataset_id if mount.version else None


class JobOut(WorkloadOut):
    filename: str = Field(description="The path of the file that it runs. Empty for a module that is installed.")
    module: str
    arguments: list[str]
    snapshot: SnapshotOut | None = Field(description="Null if the script was sent as text.")
    variables: dict[str, str]
    secrets: dict[str, str] = Field(description="For each of these variables, the name of its secret.")
    datasets: list[MountOut]
    shared: bool = Field(description="It mounts its project's shared folder.")
    keep: list[str]
    lock: LockOut | None = Field(description="Null if it runs in the node's own Python.")
    repeats_id: str | None = Field(description="The job that this one runs again.")

    @staticmethod
    def resolve_filename(workload: Workload) -> str:
        return workload.job.filename

    @staticmethod
    def resolve_module(workload: Workload) -> str:
        return workload.job.module

    @staticmethod
    def resolve_arguments(workload: Workload) -> Any:
        return workload.job.arguments

    @staticmethod
    def resolve_snapshot(workload: Workload) -> Any:
        return workload.job.snapshot

    @staticmethod
    def resolve_variables(workload: Workload) -> Any:
        return dict(sorted(workload.job.variables.items()))

    @staticmethod
    def resolve_secrets(workload: Workload) -> Any:
        return dict(sorted(workload.job.secrets.items()))

    @staticmethod
    def resolve_datasets(workload: Workload) -> Any:
        return workload.job.mounts.select_related("version")

    @staticmethod
    def resolve_shared(workload: Workload) -> bool:
        return workload.job.shared

    @staticmethod
    def resolve_keep(workload: Workload) -> Any:
        return workload.job.keep

    @staticmethod
    def resolve_lock(workload: Workload) -> Any:
        return workload.job.lock

    @staticmethod
    def resolve_repeats_id(workload: Workload) -> Any:
        return workload.job.repeats_id


class OutputOut(Schema):
    path: str
    size: int = Field(description="In bytes.")
