def names(caller):
    return [project["name"] for project in caller.get("/projects")["items"]]


def test_everyone_has_one_personal_project_and_sees_only_their_own(owner, outsider, project):
    assert names(owner) == ["Personal", "Botany"]
    assert names(outsider) == ["Personal"]
    assert owner.get("/me/project")["id"] != outsider.get("/me/project")["id"]


def test_a_removed_member_loses_the_projects_contents(owner, teammate, project, dataset):
    assert teammate.get(f"/datasets/{dataset['id']}")["name"] == "flowers"
    assert owner.call("DELETE", f"/projects/{project.pk}/members/{teammate.user.pk}").status_code == 204
    assert teammate.refusal("GET", f"/datasets/{dataset['id']}")[0] == 404


def test_only_the_owner_changes_who_is_a_member(owner, teammate, outsider, project):
    members = f"/projects/{project.pk}/members"
    assert teammate.refusal("POST", members, {"username": "oscar"})[0] == 403
    assert teammate.refusal("DELETE", f"{members}/{owner.user.pk}")[0] == 403
    assert owner.refusal("DELETE", f"{members}/{owner.user.pk}")[0] == 409
    assert 'no user called "nobody"' in owner.refusal("POST", members, {"username": "nobody"})[1]


def test_an_owner_cannot_have_two_projects_of_one_name(owner, project):
    assert owner.refusal("POST", "/projects", {"name": "Botany"})[0] == 409
