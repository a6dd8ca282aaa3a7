"""Open in notebook."""

from typing import Literal

from django.conf import settings
from django.utils.module_loading import import_string
from ninja import Field, Router, Schema, Status

from modelyard.accounts.auth import UserRequest
from modelyard.audit import trail
from modelyard.core.errors import Invalid
from modelyard.core.schemas import Input
from modelyard_notebooks.notebooks import access, openings

router = Router()


class OpeningIn(Input):
    kind: Literal["dataset", "run", "tracked_run", "pipeline"] = Field(description="A `run` is a pipeline's.")
    id: str = Field(max_length=100)
    version: int | None = Field(None, ge=1, lt=2**31, description="Of a dataset. By default its latest.")


class OpeningOut(Schema):
    path: str = Field(description="In the home. A ticket for this path opens it.")


@router.post("/notebooks/{notebook_id}/openings", response={201: OpeningOut})
def open_in_notebook(request: UserRequest, notebook_id: str, body: OpeningIn) -> Status[dict[str, str]]:
    """Adds a file to a running notebook's home, with code that loads something of its project. Nothing is run."""
    notebook = access.find_own(request, notebook_id)
    if body.version is not None and body.kind != "dataset":
        raise Invalid("Only a dataset has versions. Leave `version` out.")
    versioned = () if body.version is None else (body.version,)
    draft = import_string(settings.NOTEBOOK_DRAFTS[body.kind])(request, body.id, *versioned)
    trail.needs_no_entry()
    return Status(201, {"path": openings.write(notebook, draft)})
