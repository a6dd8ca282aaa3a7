"""What the node records and the scheduler does, with a clock that the test moves."""

from datetime import datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from modelyard.cluster.failures import Failure
from modelyard.cluster.kinds import kind_named
from modelyard.cluster.models import Attempt, FailureKind, Node, Outcome
from modelyard.cluster.services import attempts
from modelyard.projects import services as projects
from modelyard_notebooks.inside.contract import Status
from modelyard_notebooks.notebooks.services import observing
from tests.support.attempts import start


class Following:
    def __init__(self, owner, notebook):
        self.owner, self.path, self.attempt = owner, f"/notebooks/{notebook['id']}", notebook["attempt"]
        self.now = self.began = timezone.now()

    def look(self, minute, *, idle_for=None, busy=False, answers=True):
        """The node looks, the scheduler tends, and the owner asks. By default nothing has happened since the start."""
        self.now = self.began + timedelta(minutes=minute)
        status = Status(idle_seconds=60 * (minute if idle_for is None else idle_for), busy=busy, kernels=1)
        observing.note_status(self.attempt.pk, status if answers else None, self.now)
        kind_named("notebook").tend(self.now)
        return self.owner.get(self.path)

    def notices(self):
        return sorted(notice["title"] for notice in self.owner.get("/notices")["items"])


@pytest.fixture
def following(owner, running_notebook, monkeypatch):
    following = Following(owner, running_notebook)
    monkeypatch.setattr(timezone, "now", lambda: following.now)
    return following


def test_an_idle_notebook_is_warned_once_and_then_stopped(following, site_admin):
    activity = following.look(30)["activity"]
    assert (activity["warning"], activity["stops_for"], activity["kernels"]) == (False, "idle", 1)
    assert activity["stops_in_seconds"] == pytest.approx(1800)
    assert following.look(50)["activity"]["warning"]
    assert following.look(59)["state"] == "running"
    stopped = following.look(60)
    assert (stopped["state"], stopped["stopped_for"]) == ("stopping", "idle")
    assert stopped["reason"] == "Stopped after it had been idle for 1 h."
    assert following.notices() == ['The notebook "notebook" stops in 10 min']
    assert "notebook.stop" in [entry["action"] for entry in site_admin.get("/audit")["items"]]


def test_an_extension_lifts_the_warning_and_the_next_is_given_in_full(following, owner):
    following.look(55)
    assert not owner.post(f"{following.path}/extend")["activity"]["warning"]
    assert following.look(100)["state"] == "running"
    assert owner.post(f"{following.path}/extend", seconds=7200)["activity"]["stops_in_seconds"] == 7200
    assert owner.post(f"{following.path}/extend")["activity"]["stops_in_seconds"] == 7200
    assert "at most 24 h" in owner.refusal("POST", f"{following.path}/extend", {"seconds": 90_000})[1]
    assert following.look(221)["activity"]["stops_in_seconds"] == 600
    assert following.look(231)["state"] == "stopping"
    assert len(following.notices()) == 2


def test_only_the_lifetime_stops_a_busy_notebook(following, site_admin):
    assert following.look(5000, busy=True)["activity"]["stops_at"] is None
    site_admin.call("PATCH", "/notebook-policy", {"lifetime_seconds": 8 * 3600})
    activity = following.look(5001, busy=True)["activity"]
    assert (activity["warning"], activity["stops_for"], activity["stops_in_seconds"]) == (True, "lifetime", 600)
    assert "Stopped after 8 h" in following.look(5011, busy=True)["reason"]
    assert following.notices()[-1] == 'The notebook "notebook" was stopped'


def test_a_jupyter_that_hangs_is_spared_only_while_it_computes(following):
    following.look(1, busy=True)
    Attempt.objects.update(cores_busy=1.0)
    assert not following.look(200, answers=False)["activity"]["answering"]
    Attempt.objects.update(cores_busy=0.01)
    assert following.look(250, answers=False)["activity"]["warning"]
    assert following.look(260, answers=False)["reason"] == "Stopped, because JupyterLab no longer answered."


def test_a_lower_limit_holds_for_running_notebooks_and_their_extensions(following, owner, site_admin):
    owner.call("PATCH", following.path, {"idle_seconds": 36_000})
    owner.post(f"{following.path}/extend", seconds=72_000)
    policy = site_admin.call("PATCH", "/notebook-policy", {"longest_idle_seconds": 600}).json()
    assert policy["default_idle_seconds"] == 600
    shown = following.look(1)
    assert (shown["idle_seconds"], shown["own_idle_seconds"]) == (600, 36_000)
    assert shown["activity"]["stops_in_seconds"] == 540
    status, detail = site_admin.refusal("PATCH", "/notebook-policy", {"default_idle_seconds": 601})
    assert (status, detail) == (422, "The default idle time, 10 min 1 s, cannot be over the longest, 10 min.")


def test_an_admins_exception_goes_before_the_sites_network_switch(owner, site_admin, notebook):
    def has_network(override):
        return site_admin.call("PUT", f"/notebooks/{notebook['id']}/network", {"network": override}).json()["network"]

    assert [has_network(each) for each in (False, None)] == [False, True]
    site_admin.call("PATCH", "/notebook-policy", {"network": False})
    assert [has_network(each) for each in (True, None)] == [True, False]


def test_the_notebook_of_someone_who_leaves_the_project_is_stopped(owner, teammate, project, node, running_notebook):
    theirs = teammate.post(f"/projects/{project.pk}/notebooks")
    projects.remove_member(project, teammate.user.pk)
    kind_named("notebook").tend(timezone.now())
    assert owner.get(f"/notebooks/{theirs['id']}")["reason"].endswith("tom can no longer work in this project.")
    assert owner.get(f"/notebooks/{running_notebook['id']}")["state"] == "running"


def test_a_jupyter_that_keeps_dying_gives_its_hardware_back(owner, node, running_notebook):
    attempt, states = running_notebook["attempt"], []
    # The first is its node's fault, and does not count.
    for failure in (None, *[Failure(FailureKind.EXIT, 1)] * 3):
        attempt = attempt or start(running_notebook["workload"]["id"], node)[0]
        attempts.finish(attempt.pk, Outcome.LOST, "It went away.", failure=failure)
        kind_named("notebook").tend(timezone.now())
        attempt, shown = None, owner.get(f"/notebooks/{running_notebook['id']}")
        states.append(shown["state"])
    assert states == ["queued", "queued", "queued", "stopped"]
    assert "JupyterLab ended 3 times" in shown["reason"]


def test_a_notebook_that_never_gets_going_gives_its_hardware_back(owner, node, notebook, running_notebook, project):
    stuck = owner.post(f"/projects/{project.pk}/notebooks", hardware={"cpus": 0.25, "memory_gb": 0.25})
    attempts.claim(attempts.place(stuck["workload"]["id"], node.pk, [], timezone.now()).pk, node.pk)
    states = []
    for minutes in (115, 125):
        kind_named("notebook").tend(timezone.now() + timedelta(minutes=minutes))
        states.append([owner.get(f"/notebooks/{each['id']}")["state"] for each in (stuck, notebook)])
    assert states == [["starting", "running"], ["stopping", "running"]]
    assert "had not started after 2 h" in owner.get(f"/notebooks/{stuck['id']}")["reason"]


def test_tending_takes_no_more_queries_for_more_notebooks_and_none_right_after(owner, project, node, running_notebook):
    def queries(kind):
        with CaptureQueriesContext(connection) as made:
            kind.tend(now)
        return len(made)

    now = timezone.now()
    for_one = queries(kind_named("notebook"))
    another = owner.post(f"/projects/{project.pk}/notebooks", hardware={"cpus": 0.25, "memory_gb": 0.25})
    start(another["workload"]["id"], node)
    kind = kind_named("notebook")
    assert [queries(kind), queries(kind)] == [for_one, 0]


def test_the_page_says_that_a_node_with_no_sandbox_cannot_keep_the_network_off(owner, site_admin, running_notebook):
    site_admin.call("PATCH", "/notebook-policy", {"network": False})
    assert owner.get(f"/notebooks/{running_notebook['id']}")["problems"] == []
    Node.objects.update(sandbox_problem="There is no bwrap.")
    assert "has no sandbox" in owner.get(f"/notebooks/{running_notebook['id']}")["problems"][0]


def test_memory_kills_are_counted_and_told_once(following, owner):
    for _ in range(2):
        observing.note_memory_kill(following.attempt.pk, "Out of memory.", following.now)
    assert owner.get(following.path)["memory_kills"] == 2
    assert following.notices() == ['The notebook "notebook" ran out of memory']
    assert "Out of memory." in owner.get(f"/workloads/{following.attempt.workload_id}/logs")["text"]


def test_an_hour_of_use_is_kept(following, owner, running_notebook):
    assert not observing.note_use(following.attempt.pk, running_notebook["id"], following.now)
    for minute in (0, 30, 61):
        Attempt.objects.update(cores_busy=minute / 100, memory_used_mb=200 + minute)
        observing.note_use(following.attempt.pk, running_notebook["id"], following.began + timedelta(minutes=minute))
    readings = owner.get(f"{following.path}/use")["readings"]
    assert [(each["cpus"], each["memory_mb"]) for each in readings] == [(0.3, 230), (0.61, 261)]
    assert datetime.fromisoformat(readings[0]["at"]) < datetime.fromisoformat(readings[1]["at"])
