import pytest

from modelyard.audit.models import Entry


@pytest.fixture
def path(register):
    register()
    return f"/models/{register().model_id}"


def test_an_alias_moves_between_versions_and_each_move_is_audited(owner, path):
    assert owner.call("PUT", f"{path}/aliases/production", {"version": 1}).json()["aliases"] == {"production": 1}
    moved = owner.call("PUT", f"{path}/aliases/production", {}).json()
    assert [(one["number"], one["aliases"]) for one in moved["versions"]] == [(2, ["production"]), (1, [])]
    assert owner.call("DELETE", f"{path}/aliases/production").status_code == 204
    assert owner.get(path)["aliases"] == {}
    entries = Entry.objects.filter(action__startswith="model.").order_by("pk")
    assert sorted((one.action, one.details["version"], one.details.get("previous")) for one in entries) == [
        ("model.remove_alias", 2, None),
        ("model.set_alias", 1, None),
        ("model.set_alias", 2, 1),
    ]


@pytest.mark.parametrize("alias", ["latest", "v2", "Production", "2", "a" * 33, "a%20b"])
def test_a_name_that_could_be_misread_is_refused(owner, path, alias):
    status, detail = owner.refusal("PUT", f"{path}/aliases/{alias}", {})
    assert (status, "small letters" in detail) == (422, True)


def test_what_does_not_exist_is_named(owner, path):
    assert owner.refusal("PUT", f"{path}/aliases/a", {"version": 9}) == (
        422,
        '"prices" has no version 9; its latest is 2.',
    )
    assert owner.refusal("DELETE", f"{path}/aliases/a") == (404, '"prices" has no alias "a".')


def test_a_deployment_can_name_an_alias(owner, project, path):
    model = owner.call("PUT", f"{path}/aliases/production", {"version": 1}).json()
    endpoints = f"/projects/{project.pk}/endpoints"
    assert owner.post(endpoints, model_id=model["id"], alias="production")["endpoint"]["version"]["number"] == 1
    refusal = owner.refusal("POST", endpoints, {"model_id": model["id"], "alias": "prod"})
    assert refusal == (422, '"prices" has no alias "prod". It has: production.')
