from typing import Any

from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access, schemas, services
from modelyard.projects.models import Membership, Project

router = Router(tags=["projects"])


@router.get("/me/project", response=schemas.ProjectOut)
def get_personal_project(request: UserRequest) -> Project:
    return access.find_project(request, services.personal_project(request.auth).pk)


@router.get("/projects", response=Page[schemas.ProjectOut])
def list_projects(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    services.personal_project(request.auth)
    return listing.page(access.projects_of(request))


@router.post("/projects", response={201: schemas.ProjectOut})
def create_project(request: UserRequest, body: schemas.ProjectIn) -> Status[Project]:
    project = services.create_project(request.auth, body.name)
    return Status(201, access.find_project(request, project.pk))


@router.get("/projects/{project_id}", response=schemas.ProjectOut)
def get_project(request: UserRequest, project_id: str) -> Project:
    return access.find_project(request, project_id)


@router.get("/projects/{project_id}/members", response=Page[schemas.MemberOut])
def list_members(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    project = access.find_project(request, project_id)
    return listing.page(project.memberships.select_related("user"), "user__username")


@router.post("/projects/{project_id}/members", response={201: schemas.MemberOut})
def add_member(request: UserRequest, project_id: str, body: schemas.MemberIn) -> Status[Membership]:
    return Status(201, services.add_member(access.find_owned_project(request, project_id), body.username))


@router.delete("/projects/{project_id}/members/{user_id}", response={204: None})
def remove_member(request: UserRequest, project_id: str, user_id: str) -> Status[None]:
    services.remove_member(access.find_owned_project(request, project_id), user_id)
    return Status(204, None)
