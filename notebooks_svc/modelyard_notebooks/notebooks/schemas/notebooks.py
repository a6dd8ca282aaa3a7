from datetime import datetime
from typing import Annotated, Literal, Self

from ninja import Schema
from pydantic import AfterValidator, Field, model_validator

from modelyard.cluster.schemas import HardwareIn, WorkloadOut
from modelyard.core import remotes
from modelyard.core.schemas import Input, Listing, Name
from modelyard.secrets.schemas import Variable, VariableName

NotebookStateName = Literal["stopped", "queued", "starting", "running", "stopping", "failed"]
StopCause = Literal["idle", "lifetime"]

Seconds = Annotated[int, Field(ge=1, le=366 * 86400)]

_LEAST_MEMORY_GB = 0.25
_OWN_CREDENTIALS = "add them to your account's git credentials"


def _repository(text: str) -> str:
    return remotes.checked_address(text, remedy=_OWN_CREDENTIALS) if text else ""


def _ref(text: str) -> str:
    return remotes.checked_ref(text) if text else ""


def _not_for_starting(secrets: dict[str, str]) -> dict[str, str]:
    if taken := sorted(secrets.keys() & {"HOME", "PATH", "PYTHONPATH"}):
        raise ValueError(f"{taken[0]} cannot hold a secret")
    return secrets


Secrets = Annotated[dict[Variable, VariableName], Field(max_length=30), AfterValidator(_not_for_starting)]
Repository = Annotated[str, Field(max_length=1000), AfterValidator(_repository)]
Ref = Annotated[str, Field(max_length=255), AfterValidator(_ref)]
EnvironmentName = Annotated[str, Field(max_length=100)]


class NotebookSizeIn(HardwareIn):
    """A notebook is one worker, and is never preempted or retried."""

    memory_gb: float | None = Field(  # type: ignore[assignment]
        None,
        ge=0,
        le=65536,
        description="By default 4, or 16 with GPUs, but at most a quarter of the largest node's. 0 sets no limit.",
    )

    @model_validator(mode="after")
    def _suits_a_notebook(self) -> Self:
        if self.workers != 1:
            raise ValueError("a notebook has one worker; submit a job from it for more")
        if self.preemptible or self.retries:
            raise ValueError("a notebook cannot be preemptible, or have retries")
        if self.time_limit_seconds is not None:
            raise ValueError("a notebook has no time limit of its own; set its idle time")
        if self.memory_gb and self.memory_gb < _LEAST_MEMORY_GB:
            raise ValueError(f"JupyterLab and a kernel need at least {_LEAST_MEMORY_GB} GB of memory")
        return self


class NotebookIn(Input):
    name: Name | None = Field(None, description='By default "notebook", with a number if you have one of that name.')
    hardware: NotebookSizeIn = Field(default_factory=lambda: NotebookSizeIn.model_validate({}))
    environment: EnvironmentName | None = Field(
        None, description="The name or id of an environment or a preset. By default the node's own Python."
    )
    repository: Repository = Field("", description="Cloned into the home, with your own git credentials.")
    ref: Ref = Field("", description="Its branch, tag or commit. By default the repository's own default.")
    secrets: Secrets = Field(
        {}, description="For each of these variables, the name of the project's secret that it holds."
    )
    idle_seconds: Seconds | None = Field(None, description="It stops once idle for this long. By default the site's.")
    start: bool = Field(True, description="Starts it at once.")


class NotebookChangeIn(Input):
    """What is left out stays. The name and the idle time hold at once, and the rest from the next start."""

    name: Name | None = None
    hardware: NotebookSizeIn | None = Field(None, description="Replaces the whole size.")
    environment: EnvironmentName | None = Field(None, description="Null or empty for the node's own Python.")
    repository: Repository | None = None
    ref: Ref | None = None
    secrets: Secrets | None = Field(None, description="Replaces them all.")
    idle_seconds: Seconds | None = Field(None, description="Null for the site's default.")


class NotebookExtensionIn(Input):
    seconds: Seconds | None = Field(None, description="From now. By default its idle time.")


class NotebookNetworkIn(Input):
    network: bool | None = Field(description="Null follows the site's policy.")


class NotebookListing(Listing):
    mine: bool = Field(False, description="Only the caller's own.")
    active: bool | None = Field(None, description="Only those that hold or await hardware, or only the others.")


class NotebookSizeOut(Schema):
    """It can be sent again as it is."""

    cpus: float
    memory_gb: float
    gpus: int | float
    gpu_model: str
    priority: int


class NotebookReadingOut(Schema):
    at: datetime
    cpus: float = Field(description="Cores that were busy.")
    memory_mb: int
    gpu_utilisation: float | None = Field(description="The mean over its GPUs, from 0 to 1.")
    gpu_memory_mb: int | None = Field(description="Of the whole cards, whoever else has a share of them.")


class NotebookUseOut(Schema):
    readings: list[NotebookReadingOut] = Field(description="The last hour of its latest stay, oldest first.")


class NotebookActivityOut(Schema):
    busy: bool = Field(description="A kernel is executing, or a terminal is running a command.")
    answering: bool = Field(description="False if its Jupyter server has stopped answering.")
    kernels: int
    terminals: int
    active_at: datetime = Field(description="When it was last used.")
    stops_at: datetime | None = Field(description="Unless it is used or extended. Null if it need not stop.")
    stops_in_seconds: float | None = Field(description="The same from now, for a caller whose clock is off.")
    stops_for: StopCause | None
    warning: bool = Field(description="It is about to be stopped.")
    lifetime_ends_at: datetime | None = Field(description="It is stopped then, busy or not.")
    cpus: float | None = Field(description="Cores that are busy. Null until its node has measured it.")
    memory_mb: int | None
    gpu_utilisation: float | None


class NotebookHomeOut(Schema):
    node_name: str | None = Field(description="The one node on which the notebook can run, if its home is there.")
    on_site_volume: bool
    size: int | None = Field(description="In bytes, as last measured.")


class NotebookOut(Schema):
    id: str
    project_id: str
    project: str
    name: str
    owner: str
    owner_id: str
    mine: bool = Field(description="Only its owner may enter it, start it, change it or read its files.")
    can_manage: bool = Field(description="The caller may stop it and delete it.")
    state: NotebookStateName
    reason: str = Field(description="Why it waits, or why it stopped or failed.")
    stopped_for: StopCause | None = Field(description="Set if the site's policy ended its latest stay.")
    hardware: NotebookSizeOut = Field(description="For its next start. `workload` has what it holds now.")
    environment: str | None = Field(description="Null for the node's own Python.")
    repository: str
    ref: str
    secrets: dict[str, str] = Field(description="For each of these variables, the name of its secret.")
    restart_needed: bool = Field(description="Its size, environment or secrets have been changed since it started.")
    idle_seconds: int = Field(description="The idle time that applies.")
    own_idle_seconds: int | None = Field(description="What its owner chose. Null follows the site's default.")
    network: bool = Field(description="It can reach the network.")
    network_override: bool | None = Field(description="An admin's exception to the site's policy.")
    home: NotebookHomeOut
    node: str | None = Field(description="Where it is running.")
    workload: WorkloadOut | None = Field(description="Its latest stay, whose id leads to the log.")
    activity: NotebookActivityOut | None = Field(description="Null unless it is running.")
    memory_kills: int = Field(description="The processes that the memory limit ended in its latest stay.")
    memory_killed_at: datetime | None
    problems: list[str] = Field(description="What it lacks: its repository, the shared folder or a sandbox.")
    created_at: datetime
    used_at: datetime = Field(description="When it was made, or last started or stopped.")
