import pytest

from modelyard.core.errors import NotFound
from modelyard.environments import locks, services
from modelyard.environments.presets import PRESETS
from modelyard.projects.services import create_project
from tests.support.attempts import start


@pytest.fixture
def home(project):
    return f"/projects/{project.pk}/environments"


def test_an_environment_is_kept_changed_and_deleted(owner, home):
    made = owner.post(home, name="vision", requirements=["pillow >= 11", "# later", ""])
    assert (made["requirements"], made["state"], made["created_by"]) == (["pillow>=11"], "new", "olive")
    path = f"{home}/{made['id']}"

    assert owner.refusal("POST", home, {"name": "vision", "requirements": []})[0] == 409
    assert owner.refusal("PUT", path, {"name": "jax", "requirements": []}) == (
        409,
        '"jax" is a preset. Choose another name, such as "my-jax".',
    )
    status, said = owner.refusal("PUT", path, {"name": "other", "requirements": ["numpy", "-e ."]})
    assert (status, said[:6]) == (422, "Line 2")
    assert owner.get(path) == made

    assert owner.call("PUT", path, {"name": "sight", "requirements": []}).json()["name"] == "sight"
    assert owner.call("DELETE", path).status_code == 204
    assert owner.refusal("GET", path)[0] == 404


def test_a_preset_can_be_read_and_no_more(owner, home):
    assert "torch" in owner.get(f"{home}/pytorch")["requirements"]
    assert "is a preset" in owner.refusal("PUT", f"{home}/pytorch", {"name": "mine", "requirements": []})[1]
    assert "is a preset" in owner.refusal("DELETE", f"{home}/pytorch")[1]


def test_the_list_pages_on_from_the_projects_own_to_the_presets(owner, home, node, django_assert_max_num_queries):
    for name in ("c", "a", "my-torch"):
        owner.post(f"{home}/{owner.post(home, name=name, requirements=['six'])['id']}/builds")
    owner.post(f"{home}/jax/builds")

    def names(query):
        return [each["name"] for each in owner.get(f"{home}?{query}")["items"]]

    assert [name for at in range(0, 12, 2) for name in names(f"limit=2&offset={at}")] == [
        "a",
        "c",
        "my-torch",
        *PRESETS,
    ]
    assert names("search=TORCH") == ["my-torch", "pytorch"]
    assert names("name=jax") == names("id=jax") == ["jax"]
    with django_assert_max_num_queries(7):
        page = owner.get(home)
    assert page["count"] == 3 + len(PRESETS)
    assert [each["name"] for each in page["items"] if each["state"] == "building"] == ["a", "c", "my-torch", "jax"]


def test_asking_twice_starts_one_build(owner, home, node):
    first = owner.post(f"{home}/keel/builds")
    assert owner.post(f"{home}/keel/builds")["id"] == first["id"]
    assert owner.refusal("POST", f"{home}/keel/builds", {"upgrade": True})[0] == 409
    owner.post(f"/workloads/{first['id']}/cancel")
    assert owner.get(f"{home}/keel")["state"] == "new"
    assert owner.post(f"{home}/keel/builds")["id"] != first["id"]


def test_work_shares_a_lock_until_the_requirements_change(owner, project, home):
    made = owner.post(home, name="tools", requirements=["six", "idna"])
    first = locks.settle(services.pin(project, "tools").pk, ["idna==3.0", "six==1.0"], "Python")
    assert services.pin(project, made["id"]) == services.pin(project, "tools", also=["six"]) == first

    notebook = services.pin(project, "tools", also=["ipykernel"])
    assert (notebook.requirements, notebook.preferred) == (["six", "idna", "ipykernel"], first.versions)
    assert services.pin(project, "tools", also=["ipykernel"]) == notebook
    assert services.pin(project, "tools") == first

    owner.call("PUT", f"{home}/{made['id']}", {"name": "renamed", "requirements": ["idna", "six"]})
    renamed = services.pin(project, "renamed")
    assert (renamed.name, renamed.versions) == ("renamed", first.versions)

    owner.call("PUT", f"{home}/{made['id']}", {"name": "renamed", "requirements": ["six"]})
    assert owner.get(f"{home}/{made['id']}")["lock"] is None
    edited = services.pin(project, "renamed")
    assert (edited.versions, edited.preferred) == (None, first.versions)
    first.refresh_from_db()
    assert (first.name, first.requirements) == ("tools", ["six", "idna"])


def test_projects_share_neither_environments_nor_locks(owner, project, home):
    made, other = owner.post(home, name="tools", requirements=[]), create_project(owner.user, "Zoology")
    with pytest.raises(NotFound, match="It has keel, scikit-learn"):
        services.pin(other, made["id"])
    assert services.pin(project, "jax") != services.pin(other, "jax")
    mine = services.pin_requirements(project, ["six", "idna"])
    assert mine == services.pin_requirements(project, ["idna", "six  # still"])
    assert mine != services.pin_requirements(other, ["six", "idna"])


def test_a_build_needs_a_sandbox_and_its_token_opens_nothing(owner, home, node, client):
    attempt, token = start(owner.post(f"{home}/keel/builds")["id"], node)
    assert attempt.workload.needs_sandbox
    assert client.get(f"/api/v1{home}", headers={"Authorization": f"Bearer {token}"}).status_code == 401
