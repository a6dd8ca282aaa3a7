"""Who sees which teams' use, and that seeing more teams takes no more queries."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from modelyard.cluster.models import GpuQuota
from modelyard.teams import services as teams
from modelyard.usage import samples
from modelyard.usage.observation import observe

ROUTES = ["/usage", "/usage.csv", "/usage/history", "/usage/forecasts", "/usage/idle", "/usage/running"]


def keep_busy(lab, team):
    now = timezone.now()
    lab.hold(team, lab.node(f"node {team.pk}"), [0], gpu_idle_since=now - timedelta(hours=1), gpu_utilisation=0.5)
    lab.charge(team, now.date(), 1, 1)
    GpuQuota.objects.create(team=team, gpu_model="A100", monthly_hours=10)
    samples.add([samples.Stretch(now - timedelta(seconds=1), now, observe(now))], now)


@pytest.fixture(autouse=True)
def busy(lab):
    keep_busy(lab, lab.vision)
    keep_busy(lab, lab.speech)


def test_a_user_sees_only_their_own_teams_and_a_site_admin_sees_all(lab, owner, site_admin):
    def teams_named(caller, path):
        text = caller.call("GET", path).content.decode()
        return [name for name in ("vision", "speech") if name in text]

    for route in ROUTES:
        assert teams_named(owner, route) == teams_named(owner, f"{route}?team={lab.vision.pk}") == ["vision"]
        assert teams_named(site_admin, route) == ["vision", "speech"]
        assert teams_named(site_admin, f"{route}?team={lab.speech.pk}") == ["speech"]
        assert owner.refusal("GET", f"{route}?team={lab.speech.pk}")[0] == 404
    mine = owner.get("/usage/history")
    assert (mine["capacity"], mine["capacity_hours"], mine["used"][-1]) == (None, None, 0.5)


def test_a_team_has_the_same_colour_for_everyone(outsider, site_admin):
    def colours(caller):
        return {team["name"]: team["colour"] for team in caller.get("/usage/legend")["items"]}

    assert colours(site_admin) == {"Default": 0, "vision": 1, "speech": 2}
    assert colours(outsider) == {"Default": 0, "speech": 2}


def test_an_idle_holder_is_named_only_to_those_who_can_open_or_stop_it(lab, owner, person, site_admin):
    colleague = person("carl")
    teams.set_member(lab.vision, colleague.user)
    for caller, shown in [
        (owner, ("secret plan", lab.projects[lab.vision].pk, False)),
        (colleague, (None, None, False)),
        (site_admin, ("secret plan", None, True)),
    ]:
        (item,) = caller.get(f"/usage/idle?team={lab.vision.pk}")["items"]
        assert (item["name"], item["project_id"], item["can_stop"], item["owner"]) == (*shown, "olive")


def test_a_larger_cluster_takes_no_more_queries(lab, site_admin, person):
    def count_queries():
        counts = []
        for path in [*(f"/api/v1{route}" for route in ROUTES), "/api/v1/usage/legend", "/metrics"]:
            with CaptureQueriesContext(connection) as queries:
                assert site_admin.http.get(path).status_code == 200
            counts.append(len(queries))
        with CaptureQueriesContext(connection) as queries:
            observe(timezone.now())
        return [*counts, len(queries)]

    site_admin.get("/usage")
    before = count_queries()
    for name in ("third", "fourth"):
        lab.add(team := teams.create_team(name), person(name))
        keep_busy(lab, team)
    assert count_queries() == before
