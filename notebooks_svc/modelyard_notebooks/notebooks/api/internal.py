"""What the notebooks' proxy asks."""

from dataclasses import asdict
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Router
from pydantic import StringConstraints

from modelyard.core.schemas import Input
from modelyard_notebooks.notebooks import routing, tickets
from modelyard_notebooks.proxy import contract

router = Router(auth=routing.ProxyAuth(), tags=["internal"])

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class DoorIn(Input):
    door: str


class RedemptionIn(DoorIn):
    ticket: str
    cookie_digest: Digest
    logins: list[str]


class EntriesIn(Input):
    digests: list[Digest]


@router.post(contract.REDEMPTIONS_PATH)
def redeem_ticket(request: HttpRequest, body: RedemptionIn) -> dict[str, Any]:
    """For the notebooks' proxy."""
    notebook = routing.notebook_at(body.door)
    if notebook and tickets.are_others(body.logins, notebook):
        return {"entry": None, "other_user": True}
    ticket = tickets.redeem(body.ticket, notebook.pk, body.cookie_digest) if notebook else None
    if ticket and (found := routing.entries([body.cookie_digest])):
        return {"entry": asdict(found[0]), "path": ticket.path}
    return {"entry": None}


@router.post(contract.ENTRIES_PATH)
def check_entries(request: HttpRequest, body: EntriesIn) -> list[dict[str, Any]]:
    """For the notebooks' proxy."""
    return [asdict(entry) for entry in routing.entries(body.digests)]


@router.post(contract.DOORS_PATH)
def find_way_back(request: HttpRequest, body: DoorIn) -> dict[str, str]:
    """For the notebooks' proxy."""
    notebook = routing.notebook_at(body.door)
    return {"url": routing.way_back(notebook) if notebook else ""}
