from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.kinds import kind_named
from modelyard.cluster.models import Attempt, Outcome, Workload
from modelyard.cluster.scheduler import reading
from modelyard.cluster.scheduler.decide import decide
from modelyard.cluster.services import attempts, bulletin, doorbell, nodes, preempting


@pytest.fixture
def borrowers(vision, speech, schedule):
    """Speech holds every GPU, and Vision is guaranteed two."""
    vision.set_quota(2), speech.set_quota(2)
    work = []
    for number in range(4):
        work.append(speech.submit(f"work {number}", gpus=1, preemptible=True))
        schedule()
    return work


def test_a_team_reclaims_its_guarantee_and_the_victim_is_told_and_requeued(
    borrowers, vision, speech, schedule, obey, shown, settings
):
    assert shown("borrowing", *borrowers) == [False, False, True, True]
    owed, victim = vision.submit(gpus=1), borrowers[-1]
    schedule(), schedule()
    why = "Preempted: its team was borrowing, and team Vision needs its guaranteed GPUs."
    assert shown("reason", *borrowers) == ["", "", "", why]
    assert settings.GRACE / 2 < victim.attempts.get().stop_by - timezone.now() <= settings.GRACE
    assert shown("state", owed, victim) == ["queued", "running"]

    obey()
    assert shown("state", owed, victim) == ["running", "queued"]
    (notice,) = speech.member.get("/notices")["items"]
    assert (notice["title"], notice["text"]) == ("work 3 was preempted", f"{why} It will start again.")
    vision.member.post(f"/workloads/{owed.pk}/cancel")
    obey()
    assert shown("state", owed, victim) == ["cancelled", "running"]
    assert [attempt["outcome"] for attempt in shown("attempts", victim)[0]] == ["preempted", None]


def test_a_victim_that_is_cancelled_in_its_grace_period_stays_cancelled(
    borrowers, vision, speech, schedule, obey, shown
):
    owed, victim = vision.submit(gpus=1), borrowers[-1]
    schedule()
    speech.member.post(f"/workloads/{victim.pk}/cancel")
    obey()
    assert shown("state", owed, victim) == ["running", "cancelled"]
    assert (shown("reason", victim), speech.member.get("/notices")["items"]) == (["Cancelled by sam."], [])


def test_nobody_is_preempted_for_work_that_was_cancelled_since_the_plan(borrowers, vision):
    owed, now = vision.submit(gpus=1), timezone.now()
    plan = decide(reading.snapshot(now)[0], now)
    vision.member.post(f"/workloads/{owed.pk}/cancel")
    preempting.preempt(plan.stops, plan.reclaims, now)
    assert (len(plan.reclaims), Attempt.objects.exclude(stop_by=None).count()) == (1, 0)


def test_waiting_work_shows_its_reason_place_and_estimate_to_its_own_team(vision, speech, site_admin, schedule):
    vision.set_quota(4)
    vision.submit(gpus=4, time_limit_seconds=3600)
    schedule()
    speech.submit("borrower", gpus=1, preemptible=True)
    vision.submit("later", gpus=4), vision.submit("urgent", gpus=4, priority=5, time_limit_seconds=1800)
    schedule()
    queue = site_admin.get("/queue")["items"]
    assert [(entry["place"], entry["name"]) for entry in queue] == [(1, "urgent"), (2, "later"), (3, "borrower")]
    assert queue[0]["reason"] == "Waiting for 4 GPUs: team Vision uses 4 of its 4."
    began = Attempt.objects.get().running_at
    waits = [entry["estimated_start"] and datetime.fromisoformat(entry["estimated_start"]) - began for entry in queue]
    assert [wait and round(wait.total_seconds() / 60) for wait in waits] == [60, 90, None]
    assert [(entry["place"], entry["name"]) for entry in speech.member.get("/queue")["items"]] == [(3, "borrower")]


@pytest.mark.parametrize(("hours", "preempted"), [(5, True), (7, False)])
def test_firm_work_displaces_a_teammates_unless_that_was_overdue(vision, schedule, hours, preempted):
    vision.set_quota(4)
    large = vision.submit(gpus=4, preemptible=True)
    Workload.objects.update(senior_since=timezone.now() - timedelta(hours=hours))
    schedule()
    vision.submit(gpus=1)
    schedule()
    assert (large.attempts.get().stop_by is not None) == preempted


def test_work_that_no_scheduler_looks_at_says_so(vision, shown):
    work = vision.submit()
    assert shown("reason", work) == [""]
    Workload.objects.update(created_at=timezone.now() - timedelta(minutes=1))
    assert shown("reason", work)[0].startswith("Waiting for the site's scheduler")


def test_a_submission_wakes_the_scheduler(vision, django_capture_on_commit_callbacks):
    before = doorbell.rings()
    with django_capture_on_commit_callbacks(execute=True):
        vision.submit()
    assert doorbell.rings() != before


def test_a_deactivated_users_sessions_end_and_their_waiting_jobs_are_held(vision, schedule, obey, shown, monkeypatch):
    monkeypatch.setattr(type(kind_named("run")), "personal", True)
    session, running = vision.submit(kind="run"), vision.submit()
    schedule()
    waiting, endpoint = vision.submit(), vision.submit(kind="replica")
    User.objects.filter(username="vera").update(is_active=False)
    schedule(), obey()
    assert shown("state", session, running, waiting, endpoint) == ["cancelled", "running", "queued", "running"]
    assert shown("reason", waiting)[0].startswith("Waiting for its owner, who has been deactivated.")
    User.objects.update(is_active=True)
    schedule()
    assert shown("state", waiting) == ["running"]


def test_a_flood_of_newcomers_gets_its_places_over_passes_that_follow_at_once(
    node, vision, schedule, shown, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(bulletin, "EXACT", 1)
    monkeypatch.setattr(bulletin, "NEWCOMERS_PER_PASS", 2)
    flood = [vision.submit() for _ in range(5)]
    nodes.leave(node)
    for places, rings in ([1, 2, 3, None, None], 1), ([1, 2, 3, 4, 5], 0):
        before = doorbell.rings()
        with django_capture_on_commit_callbacks(execute=True):
            schedule()
        assert (shown("place", *flood), doorbell.rings() - before) == (places, rings)


def test_a_removed_node_no_longer_counts_until_it_joins_again(node, vision, site_admin, schedule, shown):
    work = vision.submit()
    schedule()
    path = f"/nodes/{node.pk}"
    assert site_admin.refusal("DELETE", path) == (409, '"first" is online. Drain it and stop its worker first.')
    nodes.leave(node)
    assert "has not been requeued" in site_admin.refusal("DELETE", path)[1]
    attempts.finish(node.attempts.get().pk, Outcome.LOST)

    assert site_admin.call("DELETE", path).status_code == 204
    assert site_admin.get("/nodes")["count"] == 0 and site_admin.get("/hardware")["gpu_models"] == []
    assert [attempt["node"] for attempt in shown("attempts", work)[0]] == ["first"]
    assert not nodes.renew(node)

    nodes.join("first", cores=8, simulated_gpus=4, relay="127.0.0.1:1")
    schedule()
    assert shown("state", work) == ["running"]


def test_a_cordon_keeps_new_work_away_and_a_drain_moves_the_old(node, vision, site_admin, schedule, obey, shown):
    old = vision.submit(kind="replica")
    schedule()
    site_admin.post(f"/nodes/{node.pk}/cordon")
    new = vision.submit()
    schedule(), obey()
    assert shown("reason", old, new) == ["", "Waiting for a node: those that this needs are offline or cordoned."]

    nodes.join("second", cores=1, simulated_gpus=0, relay="127.0.0.1:2")
    site_admin.post(f"/nodes/{node.pk}/drain")
    schedule(), obey()
    stays = [[(attempt["node"], attempt["outcome"]) for attempt in each] for each in shown("attempts", old, new)]
    assert stays == [[("first", "preempted"), ("second", None)], [("second", None)]]
    assert nodes.join("first", cores=8, simulated_gpus=4, relay="127.0.0.1:1").cordoned
