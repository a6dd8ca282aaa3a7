"""The controller with the real API, database and scheduler. Agents and gateways are played by the test."""

from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.cluster.models import Attempt, LedgerEntry, Node, Outcome, Workload
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.schemas.hardware import HardwareIn
from modelyard.cluster.services import attempts, nodes, workloads
from modelyard.core.credentials import digest
from modelyard.projects import services as projects
from modelyard.teams import services as teams
from modelyard_serving.endpoints.control.demand import receive
from modelyard_serving.endpoints.control.loop import tend_all
from modelyard_serving.endpoints.gateway import gateway_secret
from modelyard_serving.endpoints.routing import routing_table
from modelyard_serving.gateway.reports import Demand
from modelyard_serving.gateway.table import Candidate, Limits
from tests.support.attempts import at_once
from tests.support.fixtures import Caller


class Yard:
    """A team, whose project has three versions of "prices", on a node with four GPUs."""

    def __init__(self, owner, admin, register):
        nodes.join("first", cores=8, simulated_gpus=4, memory_mb=64 * 1024, relay="127.0.0.1:1")
        self.owner, self.admin, self.team = owner, admin, teams.create_team("Vision")
        teams.set_member(self.team, owner.user)
        self.project = projects.create_project(owner.user, "Shop", team=self.team)
        for _ in range(3):
            self.model = register(project=self.project).model
        self.time = timezone.now()

    def now(self):
        """Time passes only when the test says so, but no two moments are the same."""
        self.time += timedelta(microseconds=1)
        return self.time

    def deploy(self, **settings):
        home = f"/projects/{self.project.pk}/endpoints"
        self.id = self.owner.post(home, model_id=self.model.pk, version=1, settings=settings)["endpoint"]["id"]
        self.path = f"/endpoints/{self.id}"
        self.schedule()

    def quota(self, guaranteed=0, monthly_hours=None, **limits):
        share = {"gpu_model": "Simulated", "guaranteed": guaranteed, "borrow_limit": 0, "monthly_hours": monthly_hours}
        assert self.admin.call("PUT", f"/teams/{self.team.pk}/quota", {"gpus": [share], **limits}).status_code == 200

    def job(self, **hardware):
        needs = HardwareIn(**hardware).to_needs()
        return workloads.submit(self.project, self.owner.user, kind="run", name="work", needs=needs).pk

    def schedule(self):
        """What is cancelled ends, and what is placed runs."""

        def launch(attempt_id, node_id):
            attempts.claim(attempt_id, node_id)
            attempts.mark_running(attempt_id)

        for attempt in Attempt.objects.filter(ended_at=None, workload__cancel_requested=True):
            attempts.finish(attempt.pk, Outcome.CRASHED, "It was killed.")
        Node.objects.update(lease_expires_at=self.time + timedelta(hours=1))
        Scheduler(nudge=launch).run_pass(timezone.now())
        tend_all(timezone.now())

    def report(self, after=0, attempts=None, waiting=0, versions=()):
        attempts = [target.attempt for target in self.route.targets] if attempts is None else attempts
        endpoints = [{"endpoint_id": self.id, "waiting": waiting, "versions": versions}] if versions else []
        self.time += timedelta(seconds=after)
        receive(Demand(seconds=1, attempts=attempts, endpoints=endpoints), self.time)

    def drain(self):
        self.report(after=2)
        self.schedule()

    def do(self, action, **body):
        return self.owner.post(f"{self.path}/{action}", **body)

    def kill(self, replica):
        attempts.finish(Attempt.objects.get(workload=replica["id"], ended_at=None).pk, Outcome.LOST, "It was killed.")

    @property
    def shown(self):
        return self.owner.get(self.path)

    @property
    def fleet(self):
        return sorted(f"{replica['version']} {replica['state']}" for replica in self.shown["replicas"])

    @property
    def route(self):
        return routing_table().routes["prices"]


@pytest.fixture
def yard(owner, site_admin, register, monkeypatch):
    yard = Yard(owner, site_admin, register)
    monkeypatch.setattr(timezone, "now", yard.now)
    return yard


def calls(version, answered=0, failed=0, error=""):
    return {"version": version, "concurrency": 0.5, "answered": answered, "failed": failed, "last_error": error}


def test_the_table_carries_limits_rates_and_labels(yard):
    yard.deploy(timeout_seconds=2.5, max_queue=7, max_body_bytes=4096, capture_percent=3)
    yard.owner.call("PUT", f"/models/{yard.model.pk}/aliases/production", {"version": 1})
    made = yard.do("keys", name="shop", rate_limit=20)
    route = yard.route
    assert (route.id, route.version, route.labels, route.capture_percent) == (yard.id, 1, {"production": 1}, 3)
    assert route.limits == Limits(timeout_seconds=2.5, queue=7, body_bytes=4096)
    assert route.key_rates == {digest(made["secret"]): 20}
    yard.owner.call("PATCH", f"{yard.path}/keys/{made['key']['id']}", {"rate_limit": None})
    assert yard.route.key_rates == {}


def test_a_file_that_was_imported_in_a_sandbox_is_served_in_one(yard):
    imported = yard.job()
    Workload.objects.filter(pk=imported).update(needs_sandbox=True)
    yard.model.versions.filter(number=2).update(imported={"filename": "a.onnx"}, workload=imported)
    yard.deploy()
    yard.do("rollout", version=2)
    replicas = Workload.objects.filter(kind="replica").values_list("name", "needs_sandbox")
    assert dict(replicas) == {"prices v1": False, "prices v2": True}


def test_an_old_replica_is_stopped_only_once_no_gateway_uses_it(yard):
    yard.deploy()
    (old,) = yard.route.targets
    yard.do("rollout", version=2)
    assert (yard.route.version, yard.route.targets, yard.route.candidate) == (1, [old], None)
    yard.schedule()
    assert (yard.route.version, [target.version for target in yard.route.targets]) == (2, [2])
    tend_all(timezone.now() + timedelta(days=1))
    yard.report(after=60, attempts=[old.attempt])
    yard.report(after=1)
    assert not Workload.objects.filter(cancel_requested=True).exists()
    yard.report(after=1)
    assert Workload.objects.get(cancel_requested=True).reason == "Replaced by version 2."
    yard.schedule()
    assert (yard.shown["state"], yard.fleet) == ("ready", ["2 running"])


@pytest.mark.parametrize(
    ("quota", "hardware"), [({"guaranteed": 2}, {"gpus": 1}), ({"cpus": 2}, {"cpus": 1})], ids=["GPUs", "CPUs"]
)
def test_a_rollout_passes_the_quota_by_one_replica_and_nothing_else_does(yard, quota, hardware):
    yard.quota(**quota)
    yard.deploy(min_replicas=2, **hardware)
    job = yard.job(**hardware)
    yard.do("rollout", version=2)
    yard.schedule()
    yard.schedule()
    assert yard.fleet == ["1 draining", "1 running", "2 queued", "2 running"]
    assert (yard.route.version, yard.route.candidate) == (1, Candidate(version=2, percent=50))
    yard.drain()
    assert yard.fleet == ["1 draining", "2 running", "2 running"]
    yard.drain()
    yard.owner.call("PATCH", yard.path, {"min_replicas": 3})
    yard.schedule()
    assert (yard.fleet, Workload.objects.get(pk=job).state) == (["2 queued", "2 running", "2 running"], "queued")
    assert "team Vision uses 2 of its 2" in yard.shown["reason"]


def test_a_dead_replica_is_replaced_past_the_budget_and_before_its_teams_other_work(yard):
    yard.quota(guaranteed=1, monthly_hours=1000)
    yard.deploy(gpus=1)
    job = yard.job(gpus=1, priority=100)
    yard.kill(yard.shown["replicas"][0])
    yard.schedule()
    assert (yard.fleet, Workload.objects.get(pk=job).state) == (["1 running"], "queued")
    yard.quota(guaranteed=2, monthly_hours=1)
    for day in (timezone.now().date(), timezone.now().date() + timedelta(days=1)):  # The month may end meanwhile.
        spent = {"kind": "job", "gpu_model": "Simulated", "gpu_seconds": 7200}
        LedgerEntry.objects.create(day=day, team=yard.team, user=yard.owner.user, **spent)
    yard.kill(yard.shown["replicas"][0])
    yard.owner.call("PATCH", yard.path, {"min_replicas": 2})
    yard.schedule()
    assert (yard.fleet, "Waiting for next month" in yard.shown["reason"]) == (["1 queued", "1 running"], True)


def test_a_dead_replica_is_replaced_while_a_canary_passes_the_quota(yard):
    yard.quota(guaranteed=1)
    yard.deploy(gpus=1)
    yard.do("rollout", version=2, canary=10)
    yard.schedule()
    yard.kill(yard.shown["replicas"][0])
    yard.schedule()
    assert yard.fleet == ["1 running", "2 running"]


def test_a_gateways_report_wakes_an_endpoint_before_it_is_answered(yard):
    yard.deploy(min_replicas=0, idle_seconds=600)
    yard.report(after=601)
    yard.report(after=2)
    yard.schedule()
    assert (yard.shown["state"], yard.shown["serving_version"], yard.fleet) == ("asleep", 1, [])
    assert (yard.route.asleep, yard.route.down) == (True, "")
    waiting = {"seconds": 0.1, "attempts": [], "endpoints": [{"endpoint_id": yard.id, "waiting": 1, "versions": []}]}
    waiting["endpoints"].append({"endpoint_id": "deleted", "waiting": 1, "versions": []})
    assert Caller(token=gateway_secret()).call("POST", "/gateway/demand", waiting).status_code == 204
    assert (yard.shown["state"], yard.fleet) == ("starting", ["1 queued"])


def test_an_endpoint_does_not_wake_on_the_quota_of_a_team_that_its_owner_has_left(yard):
    yard.deploy(min_replicas=0, idle_seconds=600)
    yard.report(after=601)
    yard.report(after=2)
    yard.schedule()
    yard.team.members.all().delete()
    yard.report(waiting=1, versions=[calls(1)])
    assert (yard.route.down, Workload.objects.count()) == ("is stopped.", 1)


def test_a_canary_that_fails_is_rolled_back_and_its_owner_is_told(yard):
    yard.deploy()
    assert yard.do("rollout", version=2, canary=25)["state"] == "updating"
    assert yard.route.candidate is None
    yard.schedule()
    assert (yard.shown["state"], yard.route.candidate) == ("ready", Candidate(version=2, percent=25))
    yard.report(versions=[calls(1, 30), calls(2, 10, 8, "Out of\0 range.")])
    assert (yard.route.candidate, [target.version for target in yard.route.targets]) == (None, [1])
    latest = yard.owner.get(f"{yard.path}/events")["items"][0]
    assert (latest["kind"], latest["user"], latest["text"].endswith("Out of range.")) == ("rolled_back", None, True)
    assert [notice["text"] for notice in yard.owner.get("/notices")["items"]] == [latest["text"]]


def test_the_history_tells_of_a_shadow_its_promotion_and_a_rollback(yard):
    yard.deploy()
    yard.do("rollout", version=3, shadow=100)
    yard.schedule()
    assert yard.route.candidate == Candidate(version=3, percent=100, shadow=True)
    assert yard.do("promote")["serving_version"] == 3
    yard.drain()
    assert yard.shown["rollback_version"] == 1
    yard.do("rollback")
    yard.schedule()
    history = [(event["user"], event["text"]) for event in yard.owner.get(f"{yard.path}/events")["items"]]
    name = yard.owner.user.username
    assert history[::-1] == [
        (name, "Version 1 was deployed."),
        (None, "Version 1 reproduced its reference outputs, and answers."),
        (name, "Version 3 was made a shadow, for a copy of 100% of the requests."),
        (name, "Version 3 was promoted from shadow."),
        (None, "Version 3 reproduced its reference outputs, and answers."),
        (name, "Version 3 was rolled back to version 1."),
        (None, "Version 1 reproduced its reference outputs, and answers."),
    ]


def test_a_rollback_that_the_endpoint_has_forestalled_does_not_go_back_further(yard):
    yard.deploy()
    yard.do("rollout", version=2)
    yard.schedule()
    yard.do("rollout", version=3, canary=50)
    yard.schedule()
    assert yard.owner.refusal("POST", f"{yard.path}/promote?version=1")[0] == 409
    yard.report(versions=[calls(3, 10, 10)])
    code, detail = yard.owner.refusal("POST", f"{yard.path}/rollback?version=2")
    assert (code, "is on version 2" in detail, yard.shown["version"]["number"]) == (409, True, 2)


def test_cancelling_the_last_replica_stops_the_endpoint_and_any_other_is_replaced(yard):
    yard.deploy(min_replicas=2)
    yard.owner.post(f"/workloads/{yard.shown['replicas'][0]['id']}/cancel")
    yard.schedule()
    assert yard.fleet == ["1 running"] * 2
    for replica in yard.shown["replicas"]:
        yard.owner.post(f"/workloads/{replica['id']}/cancel")
    yard.schedule()
    assert (yard.shown["state"], yard.fleet) == ("stopped", [])


@pytest.mark.django_db(transaction=True)
def test_simultaneous_reports_and_passes_wake_one_replica(yard):
    yard.deploy(min_replicas=0, idle_seconds=600)
    yard.report(after=601)
    yard.drain()
    at_once(*[lambda: yard.report(waiting=1, versions=[calls(1)]), lambda: tend_all(timezone.now())] * 3)
    assert yard.fleet == ["1 queued"]


def test_what_cannot_be_done_is_refused_with_its_cause_and_changes_nothing(yard):
    yard.quota(guaranteed=0)
    yard.deploy()
    before = yard.shown
    for method, action, body, status, cause in [
        ("POST", "/promote", {}, 409, "no canary or shadow"),
        ("POST", "/rollback", {}, 409, "no earlier version"),
        ("POST", "/rollout", {"version": 1, "canary": 5}, 409, "is the one that answers"),
        ("POST", "/rollout", {"canary": 5, "shadow": 5}, 422, "not both"),
        ("POST", "/rollout", {"canary": 101}, 422, "canary"),
        ("POST", "/rollout", {"version": 9}, 422, "no version 9"),
        ("POST", "/rollout", {"version": 10**30}, 422, "has no version"),
        ("POST", "/keys", {"name": "k", "rate_limit": 0}, 422, "rate_limit"),
        ("PATCH", "", {"min_replicas": 3, "max_replicas": 2}, 422, "minimum of 3 replicas is above"),
        ("PATCH", "", {"gpus": 2}, 422, "0, 0.25, 0.5 or 1 GPU"),
        ("PATCH", "", {"gpu_model": "H100"}, 422, "no GPU is asked for"),
        ("PATCH", "", {"gpus": 1, "max_queue": 5}, 422, "Vision"),
        ("PATCH", "", {"cpus": 4000}, 422, "CPU"),
        ("PATCH", "", {"replicas": 2}, 422, "replicas"),
        ("GET", "/events?id=x", None, 422, "whole number"),
    ]:
        code, detail = yard.owner.refusal(method, yard.path + action, body)
        assert (code, cause in detail) == (status, True), (body, detail)
    assert yard.shown == before
    yard.do("stop")
    assert yard.owner.refusal("POST", f"{yard.path}/rollout", {"canary": 5})[0] == 409
