from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from modelyard.cluster.models import Attempt, LedgerEntry
from modelyard.cluster.services import attempts
from modelyard.core.errors import Invalid
from modelyard.teams import services as teams
from tests.support.attempts import at_once


def titles(caller):
    return sorted(notice["title"] for notice in caller.get("/notices")["items"])


def test_guarantees_beyond_the_clusters_capacity_are_refused(vision, speech, site_admin):
    vision.set_quota(3)
    assert site_admin.refusal("PUT", speech.path, speech.body(2))[1] == (
        "Team Speech cannot be guaranteed 2 Simulated GPUs: the cluster has 4, and other teams are guaranteed 3 "
        "(Vision 3). That leaves 1."
    )
    unknown = {"gpus": [{"gpu_model": "H100"}]}
    assert site_admin.refusal("PUT", speech.path, unknown)[1].endswith("There are: Simulated.")
    guarantees = {team["team"]: team["gpus"][0]["guaranteed"] for team in site_admin.get("/quotas")["teams"]}
    assert guarantees == {"Default": 1, "Vision": 3, "Speech": 0}


@pytest.mark.parametrize(
    ("hardware", "refusal"),
    [
        ({"gpus": 2}, "team Vision is guaranteed 1. Only preemptible work may borrow"),
        ({"gpus": 3, "preemptible": True}, r"may hold 2 \(1 guaranteed, 1 borrowed\)"),
        ({"cpus": 3}, "each user in team Vision may hold 2 CPUs"),
        ({"memory_gb": 9}, "team Vision may hold 8 GB of memory"),
        ({"gpus": 1, "preemptible": True, "kind": "replica"}, "Endpoints and sessions cannot be preemptible"),
    ],
)
def test_what_can_never_fit_is_refused_on_submission(vision, hardware, refusal):
    vision.set_quota(1, 1, user_cpus=2, memory_gb=8)
    with pytest.raises(Invalid, match=refusal):
        vision.submit(**hardware)


def test_a_budget_of_nothing_is_not_waited_for(vision):
    vision.set_quota(1, monthly_hours=0)
    with pytest.raises(Invalid, match="a monthly budget of 0 GPU-hours"):
        vision.submit(gpus=1)


def test_a_budget_warns_once_at_80_percent_and_admits_nothing_new_at_100(vision, speech, site_admin, schedule, shown):
    def spend(hours):
        whose = {"team": vision.row, "user": vision.member.user, "kind": "run", "gpu_model": "Simulated"}
        LedgerEntry.objects.update_or_create(day=timezone.now().date(), **whose, defaults={"gpu_seconds": hours * 3600})
        schedule(), schedule()

    warning, spent = (f"Team Vision has used {percent}% of its Simulated budget" for percent in (80, 100))
    vision.set_quota(4, monthly_hours=100)
    spend(79)
    assert titles(vision.member) == []
    early = vision.submit(gpus=1)
    spend(80)
    assert titles(vision.member) == [warning]
    late, without_gpus = vision.submit(gpus=1), vision.submit()
    spend(100)
    assert (titles(vision.member), titles(site_admin), titles(speech.member)) == (
        [spent, warning],
        [spent, warning],
        [],
    )
    assert shown("state", early, late, without_gpus) == ["running", "queued", "running"]
    assert shown("reason", late)[0].startswith("Waiting for next month: team Vision has used all of its 100 GPU-hours")
    vision.set_quota(4, monthly_hours=500)
    schedule()
    assert shown("state", late) == ["running"]


def test_jobs_and_endpoints_draw_on_one_quota(vision, schedule, shown):
    vision.set_quota(2)
    work = [vision.submit(gpus=1, kind=kind) for kind in ("replica", "run", "job")]
    schedule()
    assert shown("state", *work) == ["running", "running", "queued"]


def test_one_users_cap_leaves_the_rest_to_their_teammates(vision, person, schedule, shown):
    teams.set_member(vision.row, (other := person("victor")).user)
    vision.set_quota(4, user_gpus=1.5)
    work = [vision.submit(gpus=1), vision.submit(gpus=1), vision.submit(gpus=1, by=other)]
    schedule()
    assert shown("reason", *work) == [
        "",
        "Waiting for 1 GPU: its owner uses 1 of the 1.5 that each user in team Vision may.",
        "",
    ]


def test_fractions_share_a_card_within_a_team_and_are_charged_as_fractions(vision, speech, schedule, shown):
    vision.set_quota(1), speech.set_quota(1)
    work = [vision.submit(gpus=0.5), vision.submit(gpus=0.25), speech.submit(gpus=0.25)]
    schedule()
    half, quarter, theirs = (history[0]["gpu_indices"] for history in shown("attempts", *work))
    assert half == quarter != theirs
    Attempt.objects.update(created_at=timezone.now() - timedelta(hours=4))
    schedule()
    assert vision.member.get(vision.path)["gpus"][0]["held"] == 1
    hours = sum(entry.gpu_seconds for entry in LedgerEntry.objects.filter(team=vision.row)) / 3600
    assert hours == pytest.approx(3, abs=0.05)


def test_a_preview_names_what_the_change_then_preempts_strands_and_starts(vision, speech, site_admin, schedule, shown):
    def preview(team, *share):
        effects = site_admin.post(f"{team.path}/preview", **team.body(*share))
        return [
            [effect["workload"]["name"] for effect in effects[name]] for name in ("preempted", "stranded", "started")
        ]

    for name in ("old", "middle", "new"):
        speech.submit(name, gpus=1, preemptible=True)
        schedule()
    speech.submit("wide", gpus=4, preemptible=True)
    vision.submit("owed", gpus=2, preemptible=True)
    schedule()
    assert preview(speech, 0, None) == [[], [], []]
    assert preview(speech, 0, 1) == [["new", "middle"], ["wide"], ["owed"]]
    assert preview(vision, 2) == [["new"], [], ["owed"]]
    assert not Attempt.objects.exclude(stop_by=None).exists()
    vision.set_quota(2)
    schedule()
    assert [attempt.workload.name for attempt in Attempt.objects.exclude(stop_by=None)] == ["new"]


def test_past_its_storage_limit_a_team_starts_no_run(owner, project, pipeline, site_admin):
    path, runs = f"/teams/{project.team_id}/quota", f"/pipelines/{pipeline['id']}/runs"
    assert site_admin.call("PUT", path, {"storage_gb": 1e-7}).json()["storage_gb_used"] > 1e-7
    status, detail = owner.refusal("POST", runs)
    assert (status, "of its 107 bytes of storage" in detail) == (409, True)
    site_admin.call("PUT", path, {})
    assert owner.post(runs)["state"] == "queued"


@pytest.mark.django_db(transaction=True)
def test_plans_that_each_fit_the_quota_cannot_pass_it_together(vision, node):
    vision.set_quota(1, 1)
    queue = [vision.submit(gpus=1, preemptible=True) for _ in range(4)]
    at_once(*(partial(attempts.place, work.pk, node.pk, [gpu], timezone.now()) for gpu, work in enumerate(queue)))
    assert Attempt.objects.count() == 2
