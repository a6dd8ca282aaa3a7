import pytest
from django.core import serializers

from modelyard.audit.models import Entry
from modelyard.core.errors import Conflict, Invalid
from modelyard.projects.services import create_project
from modelyard.secrets import services
from modelyard.secrets.models import Secret

KEY = "-----BEGIN-----\nhunter2 密\n-----END-----\n"


def test_a_value_can_be_replaced_but_is_in_no_answer_row_or_audit_entry(owner, teammate, project):
    route = f"/projects/{project.pk}/secrets"
    answers = [owner.post(route, name="KEY", value="hunter1", description="For the hub")]
    answers += [teammate.post(route, name="KEY", value=KEY), owner.get(route)]
    answers += [
        owner.refusal("POST", route, body)
        for body in ({"name": "A B", "value": KEY}, {"name": "A", "value": KEY * 999})
    ]

    (listed,) = answers[2]["items"]
    assert (listed["id"], listed["description"], listed["updated_by"]) == (answers[0]["id"], "For the hub", "tom")
    assert [status for status, _ in answers[3:]] == [422, 422]
    assert "hunter" not in str(answers) + serializers.serialize("json", [*Secret.objects.all(), *Entry.objects.all()])
    assert services.reveal(project.pk, ["KEY"]) == {"KEY": KEY}
    assert sorted(Entry.objects.filter(action__startswith="secret").values_list("action", flat=True)) == [
        "secret.create",
        "secret.replace",
    ]


def test_a_value_opens_only_in_its_own_row_and_under_the_sites_key(owner, project, settings):
    other = create_project(owner.user, "Other")
    secret = services.put(project, owner.user, name="KEY", value=KEY)
    with pytest.raises(Invalid, match='no secret "KEY"'):
        services.reveal(other.pk, ["KEY"])
    Secret.objects.filter(pk=services.put(other, owner.user, name="KEY", value="x").pk).update(sealed=secret.sealed)
    with pytest.raises(Conflict, match='"KEY" cannot be opened'):
        services.reveal(other.pk, ["KEY"])
    settings.SECRET_KEY = "another" * 10
    with pytest.raises(Conflict, match="Enter it again"):
        services.reveal(project.pk, ["KEY"])
