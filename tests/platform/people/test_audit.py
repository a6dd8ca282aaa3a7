from datetime import timedelta
from urllib.parse import urlencode

from django.utils import timezone

from modelyard.audit import services as audit
from modelyard.audit.models import Entry
from tests.platform.people.browser import Browser, token_in
from tests.support.fixtures import PASSWORD


def log(caller, **query):
    """The oldest first."""
    return caller.get(f"/audit?{urlencode(query)}")["items"][::-1]


def lines(caller, **query):
    return [(entry["actor_name"], entry["action"], entry["target_name"]) for entry in log(caller, **query)]


def test_a_route_that_records_nothing_is_recorded_and_autosave_is_one_entry(member, lead, shared):
    made = member.post(f"/projects/{shared.pk}/pipelines", name="draft")
    path = f"/pipelines/{made['id']}"
    for revision in range(1, 21):
        member.call("PUT", path, {"name": "draft", "graph": {}, "revision": revision})
    member.post(f"/projects/{shared.pk}/analysis", graph={})
    assert member.refusal("PUT", path, {"name": "stale", "graph": {}, "revision": 1})[0] == 409
    lead.call("DELETE", path)
    entries = log(lead, search=made["id"])
    assert [(entry["actor_name"], entry["action"], entry["times"]) for entry in entries] == [
        ("max", "pipeline.create", 1),
        ("max", "pipeline.save", 20),
        ("lena", "pipeline.delete", 1),
    ]
    assert {(e["target_name"], e["project_name"], e["team_name"]) for e in entries} == {("draft", "Detector", "Vision")}
    assert log(lead, actor="max")[-1]["action"] == "pipeline.save"


def test_repeats_are_not_merged_across_another_change(owner, project, register, site_admin):
    endpoint = owner.post(f"/projects/{project.pk}/endpoints", model_id=register().model_id)["endpoint"]["id"]
    for verb in ("stop", "start", "stop"):
        owner.post(f"/endpoints/{endpoint}/{verb}")
    actions = [entry["action"] for entry in log(site_admin, action="endpoint")]
    assert actions == ["endpoint.deploy", "endpoint.stop", "endpoint.start", "endpoint.stop"]


def test_a_request_that_changes_nothing_blames_nobody(owner, project, node, site_admin):
    job = owner.post(f"/projects/{project.pk}/jobs", script="pass")["id"]
    owner.post(f"/workloads/{job}/cancel")
    for path in (f"/workloads/{job}/cancel", f"/workloads/{job}/stop", f"/nodes/{node.pk}/uncordon"):
        site_admin.post(path)
    (entry,) = log(site_admin, action="workload")
    assert (entry["actor_name"], entry["action"], entry["project_name"]) == ("olive", "workload.cancel", "Botany")
    assert log(site_admin, action="node") == []


def test_logins_are_recorded_with_their_address(owner, site_admin, browser):
    for username, password in (("olive", "guess"), ("olive", "guess"), (PASSWORD, "x"), ("olive", PASSWORD)):
        browser.log_in(username, password)
    browser.send("delete", "/_allauth/browser/v1/auth/session")
    assert lines(site_admin, action="login") == [
        ("", "login.fail", "olive"),
        ("", "login.fail", "(unknown user)"),
        ("olive", "login.password", "olive"),
        ("olive", "login.end", "olive"),
    ]
    assert log(site_admin, action="login")[0].items() >= {"address": "127.0.0.1", "times": 2}.items()


def test_no_secret_reaches_the_log(owner, project, register, site_admin, vision, browser):
    deployed = owner.post(f"/projects/{project.pk}/endpoints", model_id=register().model_id)
    reset = token_in(site_admin.post(f"/users/{owner.user.pk}/password-link")["url"])
    secrets = [
        deployed["key"],
        owner.post(f"/endpoints/{deployed['endpoint']['id']}/keys", name="k")["secret"],
        owner.post("/tokens", name="t")["secret"],
        token_in(site_admin.post(f"/teams/{vision.pk}/invitations")["url"]),
        reset,
        PASSWORD,
        "hunter",
    ]
    site_admin.post("/users", username="new", password=PASSWORD)
    browser.post("/api/v1/password/reset", token=reset, password="hunter the second")
    body = {"current_password": "hunter the second", "new_password": "hunter the third"}
    browser.post("/_allauth/browser/v1/account/password/change", **body)
    audit.record(None, "form.save", vision, form={"host": "db", "db_password": "hunter", "keys": [{"token": "hunter"}]})
    assert [line[1] for line in lines(site_admin, action="password")] == [
        "password.make_link",
        "password.reset",
        "password.change",
    ]
    assert [secret for secret in secrets if secret in str(list(Entry.objects.values()))] == []


def test_a_team_admin_reads_only_their_teams_entries_without_addresses(lead, vision, owner, project, site_admin):
    site_admin.post(f"/teams/{vision.pk}/members", username="olive", role="viewer")
    Browser().log_in("olive")
    assert lines(lead) == [("", "team.create", "Vision"), ("", "member.add", "lena"), ("ada", "member.add", "olive")]
    assert {entry["address"] for entry in log(lead)} == {""}
    assert log(lead, team_id=project.team_id) == []
    assert lead.get("/audit/actions") == ["member.add", "team.create"]


def test_the_log_is_searched_filtered_and_paged(site_admin):
    Entry.objects.all().delete()
    ids = [site_admin.post("/teams", name=name)["id"] for name in ("100% speech", "1000 robots", "视觉")]
    site_admin.call("PATCH", f"/teams/{ids[1]}", {"name": "机器人"})
    yesterday = timezone.now() - timedelta(days=1)
    Entry.objects.filter(target_id=ids[0]).update(created_at=yesterday - timedelta(hours=1))

    def names(**query):
        return [line[2] for line in lines(site_admin, **query)]

    assert names(search="0%") == names(until=yesterday.isoformat()) == ["100% speech"]
    assert names(search="ADA 机器") == names(action="team.rename") == ["1000 robots"]
    assert names(search="视觉") == names(team_id=ids[2]) == names(limit=1, offset=1) == ["视觉"]
    assert len(names(since=yesterday.isoformat(), actor="Ada", action="team")) == 3
    assert names(action="tea") == []
