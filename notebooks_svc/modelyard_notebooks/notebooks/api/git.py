from typing import Any

from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard_notebooks.notebooks.models import GitAuthor, GitCredential
from modelyard_notebooks.notebooks.schemas import git as schemas
from modelyard_notebooks.notebooks.services import git

router = Router()


@router.get("/me/git-author", response=schemas.GitAuthorOut)
def get_git_author(request: UserRequest) -> GitAuthor:
    return git.author_of(request.auth)


@router.patch("/me/git-author", response=schemas.GitAuthorOut)
def set_git_author(request: UserRequest, body: schemas.GitAuthorIn) -> GitAuthor:
    """The caller's notebooks have it from their next start."""
    git.set_author(request.auth, name=body.name, email=body.email)
    return git.author_of(request.auth)


@router.get("/git-credentials", response=Page[schemas.GitCredentialOut])
def list_git_credentials(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    """The caller's own. No route gives a token back."""
    return listing.page(GitCredential.objects.filter(user=request.auth).defer("sealed"), "host")


@router.post("/git-credentials", response=schemas.GitCredentialOut)
def set_git_credential(request: UserRequest, body: schemas.GitCredentialIn) -> GitCredential:
    """Adds the caller's for a host, or replaces it. Their notebooks have it from their next start."""
    return git.put_credential(request.auth, **dict(body))


@router.delete("/git-credentials/{credential_id}", response={204: None})
def delete_git_credential(request: UserRequest, credential_id: str) -> Status[None]:
    """A notebook that is running keeps it until it stops."""
    credential = GitCredential.objects.filter(user=request.auth, pk=credential_id).first()
    if credential is None:
        raise NotFound(f'You have no git credentials "{credential_id}".')
    git.delete_credential(credential)
    return Status(204, None)
