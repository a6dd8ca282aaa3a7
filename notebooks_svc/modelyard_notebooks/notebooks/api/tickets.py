"""The way into a notebook."""

from datetime import datetime
from typing import Literal

from ninja import Field, Router, Schema, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Input
from modelyard_notebooks.notebooks import access, origins, tickets

router = Router()


class TicketIn(Input):
    path: str = Field(
        "", max_length=2000, description='A file in the home or, if it starts with "/", an address in JupyterLab.'
    )


class TicketOut(Schema):
    url: str = Field(description="Logs a browser in to the notebook, once.")
    expires_at: datetime


class NotebookOriginsOut(Schema):
    mode: Literal["localhost", "domain", "ports", "none"] = Field(
        description='With "none", notebooks cannot be opened by someone who reaches the site at this address.'
    )
    warning: Literal["", "ports", "shared_domain"]
    message: str = Field(description='The warning in words, or what to do about "none".')


@router.get("/notebook-origins", response=NotebookOriginsOut)
def get_notebook_origins(request: UserRequest) -> origins.Arrangement:
    """How notebooks are kept apart from the platform, at the address by which the caller reaches it."""
    return origins.seen_from(origins.host_of(request))


@router.post("/notebooks/{notebook_id}/tickets", response={201: TicketOut})
def enter_notebook(request: UserRequest, notebook_id: str, body: TicketIn) -> Status[tickets.Link]:
    """A link into the caller's own running notebook. Entry ends with the stay, or the caller's login or token."""
    return Status(201, tickets.issue(request, access.find_own(request, notebook_id), body.path))
