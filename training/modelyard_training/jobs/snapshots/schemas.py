import re
from datetime import datetime
from typing import Annotated, Literal

from ninja import Schema
from pydantic import AfterValidator, Field

from modelyard.cluster.models import ACTIVE
from modelyard.core import remotes
from modelyard.core.schemas import Input, Name
from modelyard.secrets.schemas import VariableName
from modelyard_training.jobs import paths
from modelyard_training.jobs.models import Snapshot

MOST_FILES = 20_000

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


def _without_credentials(address: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", address)


class SnapshotFileIn(Input):
    path: Annotated[str, AfterValidator(paths.checked)]
    size: int = Field(ge=0, le=2**62)
    executable: bool = False
    sha256: Digest | None = Field(None, description="Only for a file that is not sent, since the project stores it.")


class SnapshotIn(Input):
    name: Name = Field(description="The file's or the folder's.")
    files: list[SnapshotFileIn] = Field(min_length=1, max_length=MOST_FILES)
    upload_id: str | None = Field(
        None, max_length=100, description="An upload of the files that have no `sha256`, end to end and in this order."
    )
    repository: Annotated[str, Field(max_length=1000), AfterValidator(_without_credentials)] = ""
    ref: str = Field("", max_length=255, description="The branch that was checked out.")
    commit: str = Field("", pattern="^([0-9a-f]{40}|[0-9a-f]{64})?$")
    dirty: bool | None = Field(None, description="The files differ from the commit's.")


class CheckoutIn(Input):
    repository: Annotated[str, Field(max_length=1000), AfterValidator(remotes.checked_address)]
    ref: Annotated[str, Field(max_length=255), AfterValidator(remotes.checked_ref)] = Field(
        "", description="A branch, a tag or a commit. By default the repository's main branch."
    )
    secret: VariableName | None = Field(None, description="The project's secret that holds TOKEN or USER:PASSWORD.")


class SnapshotPlanIn(Input):
    digests: list[Digest] = Field([], max_length=MOST_FILES)


class SnapshotPlanOut(Schema):
    stored: list[str] = Field(description="Those of the digests whose files need not be sent.")
    most_files: int
    most_bytes: int


class SnapshotOut(Schema):
    id: str
    name: str
    state: Literal["fetching", "ready", "failed", "deleted"]
    reason: str = Field(description="Why its checkout waits, or why that did not succeed.")
    file_count: int
    size: int = Field(description="In bytes.")
    repository: str
    ref: str
    commit: str
    dirty: bool | None = Field(description="The files differ from the commit's. Null if that is not known.")
    secret: str = Field(description="The name of the one that it was fetched with.")
    checkout_id: str | None = Field(description="The workload that fetches it, if the site does.")
    created_at: datetime

    @staticmethod
    def resolve_state(snapshot: Snapshot) -> str:
        if snapshot.state == Snapshot.State.FETCHING and snapshot.checkout and snapshot.checkout.state not in ACTIVE:
            return "failed"
        return snapshot.state

    @staticmethod
    def resolve_reason(snapshot: Snapshot) -> str:
        return snapshot.checkout.reason if snapshot.state == Snapshot.State.FETCHING and snapshot.checkout else ""


class SnapshotFileOut(Schema):
    path: str
    size: int = Field(description="In bytes.")
    executable: bool


class RunnableOut(Schema):
    entries: list[str] = Field(description="The files that could be run, the likeliest first. At most 200.")
    default: str | None = Field(description="The one that runs unless another is named.")
    has_requirements: bool
