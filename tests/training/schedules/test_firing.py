from datetime import UTC, datetime, timedelta

import pytest

from modelyard.accounts.models import User
from modelyard.audit.models import Entry
from modelyard.cluster.models import Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.notices.models import Notice
from modelyard.projects import services as projects
from modelyard.projects.models import Membership
from modelyard_training.graph.builder import Builder
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.runs.models import Run
from modelyard_training.schedules import clock, firing
from modelyard_training.schedules.models import Schedule
from tests.support.attempts import at_once, start
from tests.support.tables import flowers_csv

# Midnight in Shanghai.
FIRST = datetime(2025, 2, 28, 16, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
def copier(owner, project, dataset, node):
    p = Builder()
    p.write_dataset(p.dataset(dataset=dataset["id"]), name=p.parameter("city", "Oslo"))
    return owner.post(f"/projects/{project.pk}/pipelines", name="copy", graph=p.graph().model_dump(mode="json"))


@pytest.fixture
def daily(owner, project, copier):
    def daily(by=owner, **settings):
        body = {"name": "nightly", "pipeline_id": copier["id"], "cron": "0 0 * * *", "time_zone": "Asia/Shanghai"}
        id = by.post(f"/projects/{project.pk}/schedules", **body | settings)["id"]
        Schedule.objects.filter(pk=id).update(next_due_at=FIRST)
        return f"/schedules/{id}"

    return daily


def history(owner, schedule):
    return owner.get(f"{schedule}/firings")["items"][::-1]


def states(owner, schedule):
    return [each["state"] for each in history(owner, schedule)]


def end_the_run(node, outcome=Outcome.SUCCEEDED, reason=""):
    attempts.finish(start(Workload.objects.get(state="queued").pk, node)[0].pk, outcome, reason)


def run_dates():
    return [run.graph["arguments"]["run_date"] for run in Run.objects.order_by("workload__created_at")]


def notices():
    return sorted(Notice.objects.values_list("user__username", "title"))


def test_a_due_time_starts_one_run_with_that_time_and_the_latest_data(owner, project, daily, node):
    schedule = daily(parameters={"city": "Lima"}, hardware={"cpus": 0.5})
    owner.upload(project, flowers_csv())
    clock.tick(FIRST - timedelta(seconds=1))
    assert not Run.objects.exists()
    for seconds in (1, 2):
        clock.tick(FIRST + timedelta(seconds=seconds))
    run = owner.get(f"/runs/{history(owner, schedule)[0]['run_id']}")
    assert run["graph"]["arguments"] == {
        "city": "Lima",
        "run_date": "2025-03-01",
        "run_time": "2025-03-01T00:00:00+08:00",
    }
    assert (run["name"], run["hardware"]["cpus"]) == ("nightly · 2025-03-01 00:00", 0.5)
    assert (Run.objects.count(), run["graph"]["nodes"][0]["params"]["version"]) == (1, 2)
    assert Entry.objects.filter(action="schedule.run", actor_id=None).count() == 1


@pytest.mark.django_db(transaction=True)
def test_schedulers_that_tick_at_once_fire_a_time_once(owner, daily):
    schedule = daily(overlap="allow")
    at_once(*[lambda: clock.tick(FIRST)] * 4)
    assert (states(owner, schedule), Run.objects.count()) == (["queued"], 1)


def test_a_scheduler_that_dies_after_noting_a_time_loses_nothing(owner, daily):
    schedule = daily()
    firing.note_due(Schedule.objects.get().pk, FIRST)
    clock.tick(FIRST)
    assert states(owner, schedule) == ["queued"]


@pytest.mark.parametrize(
    ("overlap", "meanwhile", "afterwards"),
    [
        ("skip", ["running", "skipped", "skipped"], ["succeeded", "skipped", "skipped"]),
        ("queue", ["running", "waiting", "waiting"], ["succeeded", "queued", "waiting"]),
        ("replace", ["running", "skipped", "waiting"], ["cancelled", "skipped", "queued"]),
        ("allow", ["running", "queued", "queued"], ["succeeded", "queued", "queued"]),
    ],
)
def test_the_rule_for_overlaps(owner, daily, node, overlap, meanwhile, afterwards):
    schedule = daily(overlap=overlap)
    clock.tick(FIRST)
    attempt, _ = start(Run.objects.get().pk, node)
    clock.tick(FIRST + DAY)
    clock.tick(FIRST + 2 * DAY)
    assert states(owner, schedule) == meanwhile
    cancelled = Workload.objects.get(pk=attempt.workload_id).cancel_requested
    attempts.finish(attempt.pk, Outcome.CANCELLED if cancelled else Outcome.SUCCEEDED)
    clock.tick(FIRST + 2 * DAY)
    assert states(owner, schedule) == afterwards
    assert all(each["reason"] for each in history(owner, schedule) if each["state"] in ("skipped", "cancelled"))


@pytest.mark.parametrize(
    ("catch_up", "dates", "missed"),
    [
        ("latest", ["2025-03-03"], ["2 times, from 2025-03-01 00:00 to 2025-03-02 00:00"]),
        ("all", ["2025-03-01", "2025-03-02", "2025-03-03"], []),
        ("none", [], ["3 times, from 2025-03-01 00:00 to 2025-03-03 00:00"]),
    ],
)
def test_the_rule_for_an_outage(owner, daily, node, catch_up, dates, missed):
    schedule, back = daily(catch_up=catch_up), FIRST + 2 * DAY + timedelta(hours=1)
    clock.tick(back)
    for _ in dates:
        end_the_run(node)
        clock.tick(back)
    assert run_dates() == dates
    reasons = [each["reason"] for each in history(owner, schedule) if each["state"] == "missed"]
    assert reasons == [f"The site's scheduler was not running at {times}." for times in missed]
    assert notices() == [("olive", "The schedule nightly missed a run")] * len(missed)
    assert Schedule.objects.get().next_due_at == FIRST + 3 * DAY


def test_a_time_that_cannot_start_says_why_and_tells_once(owner, daily, copier):
    schedule = daily()
    Pipeline.objects.update(graph={})
    clock.tick(FIRST)
    clock.tick(FIRST + DAY)
    assert states(owner, schedule) == ["could_not_start"] * 2
    assert history(owner, schedule)[0]["reason"] == owner.get(schedule)["problems"][0] != ""
    assert notices() == [("olive", "The schedule nightly could not start")]


def test_a_kept_revision_outlasts_edits(owner, project, daily, copier):
    schedule = daily(revision=copier["revision"])
    Pipeline.objects.update(graph={}, revision=7)
    clock.tick(FIRST)
    assert states(owner, schedule) == ["queued"]
    assert owner.refusal("PATCH", schedule, {"revision": 5})[0] == 409
    assert 'schedule "nightly"' in owner.refusal("DELETE", f"/pipelines/{copier['id']}")[1]


def test_each_member_hears_of_a_failed_run_once(daily, teammate, outsider, node):
    daily(notify="members")
    clock.tick(FIRST)
    end_the_run(node, Outcome.FAILED, "Out of luck.")
    clock.tick(FIRST)
    clock.tick(FIRST)
    assert notices() == [("olive", "nightly · 2025-03-01 00:00 failed"), ("tom", "The schedule nightly failed")]


@pytest.mark.parametrize("noticed_by", [lambda: clock.tick(FIRST), clock.check_owners])
@pytest.mark.parametrize("loss", ["removed", "demoted", "deactivated"])
def test_it_stops_when_its_owner_may_no_longer_run_it(owner, teammate, project, daily, loss, noticed_by):
    schedule = daily(by=teammate)
    if loss == "removed":
        projects.remove_member(project, teammate.user.pk)
    elif loss == "demoted":
        Membership.objects.filter(project=project, user=teammate.user).update(role="viewer")
    else:
        User.objects.filter(pk=teammate.user.pk).update(is_active=False)
    noticed_by()
    shown = owner.get(schedule)
    assert shown["paused"] and shown["pause_reason"].startswith("tom, as whom it runs")
    assert (Run.objects.count(), notices()) == (0, [("olive", "The schedule nightly was stopped")])
    assert owner.post(f"{schedule}/resume")["owner"] == "olive"


def test_a_pause_drops_what_waits_and_makes_nothing_up(owner, daily, node):
    schedule = daily(overlap="queue")
    clock.tick(FIRST)
    clock.tick(FIRST + DAY)
    assert owner.post(f"{schedule}/pause")["next_times"] == []
    end_the_run(node)
    clock.tick(FIRST + 2 * DAY)
    before = datetime.now(UTC)
    assert datetime.fromisoformat(owner.post(f"{schedule}/resume")["next_due_at"]) > before
    assert states(owner, schedule) == ["succeeded", "skipped"]


def test_run_now_is_the_callers_and_keeps_the_timetable(owner, teammate, daily):
    schedule = daily()
    asked = teammate.post(f"{schedule}/firings", at="2024-12-31T23:30")
    assert (asked["asked_by"], Workload.objects.get().owner, run_dates()) == ("tom", teammate.user, ["2024-12-31"])
    assert owner.refusal("POST", f"{schedule}/firings", {})[0] == 409
    assert (Schedule.objects.get().next_due_at, owner.get(schedule)["last"]["id"]) == (FIRST, asked["id"])


def test_an_edit_changes_what_it_names_and_takes_the_schedule_over(owner, teammate, daily):
    schedule = daily(overlap="queue", parameters={"city": "Lima"})
    edited = teammate.call("PATCH", schedule, {"name": "early", "hardware": {"gpus": 64}}).json()
    assert (edited["owner"], edited["overlap"], edited["parameters"]) == ("tom", "queue", {"city": "Lima"})
    assert "GPU" in edited["problems"][0] and Schedule.objects.get().next_due_at == FIRST
    daily()
    for change, complaint in [
        ({"name": "nightly"}, "already has a schedule"),
        ({"parameters": {"town": "x"}}, 'no parameter "town"'),
        ({"parameters": {"run_date": "2025-01-01"}}, 'sets "run_date" itself'),
        ({"cron": "daily"}, "not a cron expression"),
    ]:
        assert complaint in owner.refusal("PATCH", schedule, change)[1]
    assert owner.get(schedule)["owner"] == "tom"
