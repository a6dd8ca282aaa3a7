from typing import Any

from ninja import Router

from modelyard.accounts.auth import UserRequest, require_admin
from modelyard_notebooks.notebooks import access, showing
from modelyard_notebooks.notebooks.models import Policy
from modelyard_notebooks.notebooks.schemas.notebooks import NotebookNetworkIn, NotebookOut
from modelyard_notebooks.notebooks.schemas.policy import NotebookPolicyIn, NotebookPolicyOut
from modelyard_notebooks.notebooks.services import policies

router = Router()


@router.get("/notebook-policy", response=NotebookPolicyOut)
def get_notebook_policy(request: UserRequest) -> Policy:
    return Policy.current()


@router.patch("/notebook-policy", response=NotebookPolicyOut)
def change_notebook_policy(request: UserRequest, body: NotebookPolicyIn) -> Policy:
    require_admin(request.auth)
    return policies.change(body, by=request.auth)


@router.put("/notebooks/{notebook_id}/network", response=NotebookOut)
def set_notebook_network(request: UserRequest, notebook_id: str, body: NotebookNetworkIn) -> dict[str, Any]:
    """For site admins: an exception to the policy. It reaches a running notebook within seconds."""
    require_admin(request.auth)
    policies.set_network(notebook := access.find_managed(request, notebook_id), body.network, by=request.auth)
    return showing.one(request, notebook)
