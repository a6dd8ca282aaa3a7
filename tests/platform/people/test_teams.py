"""Who sees a team's projects, and who may spend its quota."""

import pytest

from modelyard.cluster.models import GpuQuota, Workload
from modelyard.projects import services as projects
from modelyard.teams import services as teams
from modelyard.teams.models import Team


def visible(caller):
    return {project["name"]: project["role"] for project in caller.get("/projects")["items"]}


def write(caller, project_id):
    return caller.call("POST", f"/projects/{project_id}/pipelines", {"name": "p"})


def edit(caller, project_id, **changes):
    return caller.call("PATCH", f"/projects/{project_id}", changes)


def set_role(by, team, caller, role):
    method, body = ("PATCH", {"role": role}) if role else ("DELETE", None)
    return by.call(method, f"/teams/{team.pk}/members/{caller.user.pk}", body)


def work(project, owner, kind="run"):
    return Workload.objects.create(project=project, team=project.team, owner=owner.user, kind=kind, millicpus=1)


def state(workload):
    workload.refresh_from_db()
    return workload.state


def test_an_open_project_gives_each_their_role_in_the_team(shared, lead, join, outsider, site_admin):
    callers = [lead, join("mia", "member"), join("vic", "viewer"), outsider, site_admin]
    assert [visible(caller).get("Detector") for caller in callers] == ["admin", "member", "viewer", None, None]


def test_a_project_is_private_unless_it_is_made_for_a_team(member, lead, vision):
    member.post("/projects", name="Old call")
    member.post("/projects", name="Closed", team_id=vision.pk, visibility="private")
    member.post("/projects", name="Open", team_id=vision.pk)
    assert set(visible(lead)) == {"Personal", "Open"}
    listed = lead.get(f"/teams/{vision.pk}/projects")["items"]
    assert {project["name"]: project["can_open"] for project in listed} == {"Closed": False, "Open": True}


def test_a_member_is_not_told_of_private_projects(member, join, vision):
    member.post("/projects", name="Closed", team_id=vision.pk, visibility="private")
    assert join("mia", "member").get(f"/teams/{vision.pk}/projects")["count"] == 0


def test_a_guest_from_another_team_only_reads(shared, member, outsider):
    assert member.post(f"/projects/{shared.pk}/members", username="oscar")["read_only"]
    assert visible(outsider)["Detector"] == "viewer"
    assert 'charges the team "Vision"' in write(outsider, shared.pk).json()["detail"]


def test_a_listed_viewer_stays_one_until_given_another_role(owner, project, outsider):
    for body, status in (({"role": "viewer"}, 403), ({}, 403), ({"role": "member"}, 201)):
        owner.post(f"/projects/{project.pk}/members", username="oscar", **body)
        assert write(outsider, project.pk).status_code == status


def test_a_personal_project_charges_only_a_team_in_which_its_owner_is_a_member(join, vision, member, outsider, lead):
    for caller, status in ((outsider, 404), (join("vic", "viewer"), 403), (member, 200)):
        assert edit(caller, caller.get("/me/project")["id"], team_id=vision.pk).status_code == status
    home = member.get("/me/project")["id"]
    assert edit(member, home, visibility="team").status_code == 422
    assert lead.refusal("GET", f"/projects/{home}")[0] == 404


@pytest.mark.parametrize("role", ["viewer", None])
def test_who_leaves_or_is_demoted_stops_spending(member, lead, vision, role):
    home = member.get("/me/project")["id"]
    edit(member, home, team_id=vision.pk)
    private = projects.create_project(member.user, "Private", team=vision)
    charged = [
        work(private, member),
        work(private, member, "replica"),
        work(projects.personal_project(member.user), member),
    ]
    elsewhere = work(projects.create_project(member.user, "Elsewhere"), member)

    set_role(lead, vision, member, role)
    assert [state(workload) for workload in [*charged, elsewhere]] == ["cancelled"] * 3 + ["queued"]
    assert member.get("/me/project")["team_name"] == "Default"
    assert write(member, private.pk).status_code == 403
    assert edit(member, private.pk, visibility="team").status_code in (403, 404)
    assert edit(member, private.pk, team_id=teams.default_team().pk).json()["role"] == "admin"
    assert write(member, private.pk).status_code == 201


def test_an_open_project_and_its_endpoint_stay_with_the_team_when_the_owner_goes(shared, member, lead, vision):
    replica = work(shared, member, "replica")
    set_role(lead, vision, member, "viewer")
    assert edit(member, shared.pk, team_id=teams.default_team().pk).status_code == 403
    set_role(lead, vision, member, None)
    assert "Detector" not in visible(member)
    assert state(replica) == "queued"
    assert edit(lead, shared.pk, visibility="private").json()["owner"] == "lena"


def test_an_admin_can_close_the_default_team(site_admin, person, vision):
    default = teams.default_team()
    early = person("early")
    site_admin.call("PATCH", f"/teams/{default.pk}", {"takes_new_users": False})
    set_role(site_admin, default, early, None)
    late = person("late")
    for caller in (early, late):
        assert write(caller, caller.get("/me/project")["id"]).status_code == 403
        assert "not a member of one" in caller.refusal("POST", "/projects", {"name": "n"})[1]
    site_admin.post(f"/teams/{vision.pk}/members", username="late")
    assert write(late, late.get("/me/project")["id"]).status_code == 201
    assert late.post("/projects", name="n")["team_name"] == "Vision"


def test_a_team_keeps_an_admin_unless_a_site_admin_decides(lead, member, vision, site_admin):
    assert [set_role(lead, vision, lead, role).status_code for role in ("member", None)] == [409, 409]
    set_role(lead, vision, member, "admin")
    assert set_role(lead, vision, lead, None).status_code == 204
    assert set_role(site_admin, vision, member, "viewer").status_code == 200
    assert set_role(member, vision, member, None).status_code == 204


def test_two_teams_cannot_share_a_name(site_admin, lead, vision):
    assert site_admin.refusal("POST", "/teams", {"name": "vision"})[0] == 409
    assert lead.refusal("PATCH", f"/teams/{vision.pk}", {"name": "DEFAULT"})[0] == 409
    assert lead.call("PATCH", f"/teams/{vision.pk}", {"name": "VISION"}).json()["name"] == "VISION"


def test_a_project_moves_only_where_its_files_fit(owner, project, dataset, vision):
    teams.set_member(vision, owner.user)
    for limit, status in ((10, 409), (10**9, 200)):
        Team.objects.filter(pk=vision.pk).update(storage_limit=limit)
        assert edit(owner, project.pk, team_id=vision.pk).status_code == status


def test_a_team_admin_who_closes_a_project_keeps_it_and_the_team_does_not(shared, lead, member, join):
    mia = join("mia", "member")
    assert edit(lead, shared.pk, visibility="private").json()["can_manage"]
    assert ["Detector" in visible(caller) for caller in (lead, member, mia)] == [True, True, False]


def test_a_project_is_handed_over_by_its_owner_or_a_site_admin(owner, project, teammate, outsider, site_admin):
    assert edit(owner, project.pk, owner="oscar").status_code == 422
    assert not edit(owner, project.pk, owner="tom").json()["can_manage"]
    site_admin.call("PUT", f"/teams/{project.team_id}/projects/{project.pk}/owner", {"username": "oscar"})
    assert visible(outsider)["Botany"] == "admin"


def test_deleting_a_team_keeps_its_projects_for_the_same_people(shared, member, join, vision, site_admin, outsider):
    viewer, default, run = join("vic", "viewer"), teams.default_team(), work(shared, member)
    GpuQuota.objects.create(team=vision, gpu_model="A100", guaranteed_quarters=4)
    path = f"/teams/{vision.pk}"
    assert "waiting or running" in site_admin.refusal("DELETE", f"{path}?move_to={default.pk}")[1]
    member.post(f"/workloads/{run.pk}/cancel")
    assert "has 1 project." in site_admin.refusal("DELETE", path)[1]
    assert site_admin.call("DELETE", f"{path}?move_to={default.pk}").status_code == 204

    assert [visible(caller).get("Detector") for caller in (member, viewer, outsider)] == ["admin", "viewer", None]
    assert member.get(f"/workloads/{run.pk}")["state"] == "cancelled"
    assert [team["name"] for team in site_admin.get("/teams")["items"]] == ["Default"]
    assert not GpuQuota.objects.exists()
    assert site_admin.post("/teams", name="Vision")["id"] != vision.pk
    assert site_admin.refusal("DELETE", f"/teams/{default.pk}")[0] == 409


def test_a_team_admin_cancels_work_in_a_private_project_but_cannot_read_its_log(member, lead, vision, join):
    run = work(projects.create_project(member.user, "Private", team=vision), member)
    assert join("mia", "member").refusal("POST", f"/workloads/{run.pk}/cancel")[0] == 404
    assert lead.refusal("GET", f"/workloads/{run.pk}/logs")[0] == 404
    assert lead.post(f"/workloads/{run.pk}/cancel")["state"] == "cancelled"
