from modelyard_notebooks.notebooks.schemas.notebooks import NotebookIn
from modelyard_notebooks.notebooks.services import git, keeping

FOR_ANY_USER = {
    "GET /notebook-policy",
    "GET /me/git-author",
    "PATCH /me/git-author",
    "GET /git-credentials",
    "POST /git-credentials",
}
FOR_ITS_USER = {"DELETE /git-credentials/{credential_id}"}
FOR_ADMINS = {"GET /notebooks", "PATCH /notebook-policy", "PUT /notebooks/{notebook_id}/network"}
FOR_ITS_OWNER = {
    "PATCH /notebooks/{notebook_id}",
    "POST /notebooks/{notebook_id}/start",
    "POST /notebooks/{notebook_id}/extend",
}
FOR_PROJECT_ADMINS = {"POST /notebooks/{notebook_id}/stop", "DELETE /notebooks/{notebook_id}"}
OVERSEEN = FOR_PROJECT_ADMINS | {"GET /notebooks/{notebook_id}", "GET /notebooks/{notebook_id}/use"}


def prepare(world):
    """`notebook_id` is a notebook of the owner's that has never been started."""
    user = world.owner.user
    world.fixture("node")
    world.ids["notebook_id"] = keeping.create(world.project, user, NotebookIn()).pk
    credential = {"host": "git.example.com", "username": "olive", "token": "a-token"}
    world.ids["credential_id"] = git.put_credential(user, **credential).pk
    world.bodies |= {
        "POST /git-credentials": credential,
        "PATCH /notebook-policy": {"network": False},
        "PUT /notebooks/{notebook_id}/network": {"network": False},
        "POST /notebooks/{notebook_id}/extend": {"seconds": 60},
    }
