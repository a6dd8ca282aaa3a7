import csv
import io
from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from modelyard.cluster.models import GpuQuota, Node
from modelyard.teams.models import Team
from modelyard.usage.forecasts import forecasts

MARCH = "since=2026-03-01&until=2026-03-03"


@pytest.fixture
def march(lab, outsider):
    lab.charge(lab.vision, date(2026, 2, 28), 1000)
    lab.charge(lab.vision, date(2026, 3, 1), 10, 40)
    lab.charge(lab.vision, date(2026, 3, 3), 2.5, 4, kind="replica", model="L4", user=outsider.user)
    lab.charge(lab.speech, date(2026, 3, 3), 20, 1)
    lab.charge(lab.speech, date(2026, 3, 3), 0, 5)
    lab.charge(lab.speech, date(2026, 3, 4), 1000)


def exported(caller, query):
    response = caller.call("GET", f"/usage.csv?{query}")
    assert response.status_code == 200
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_a_report_sums_its_days_by_team_user_kind_and_model(march, site_admin):
    report = site_admin.get(f"/usage?{MARCH}")
    assert report["total"] == {"gpu_hours": 32.5, "cpu_hours": 50, "memory_gb_hours": 100}
    assert {by: [(row["name"], row["gpu_hours"]) for row in report[by]] for by in report if by.startswith("by_")} == {
        "by_team": [("speech", 20), ("vision", 12.5)],
        "by_user": [("oscar", 22.5), ("olive", 10)],
        "by_kind": [("run", 30), ("replica", 2.5)],
        "by_gpu_model": [("A100", 30), ("L4", 2.5)],
    }
    assert report["days"] == ["2026-03-01", "2026-03-02", "2026-03-03"]
    assert [series["gpu_hours"] for series in report["daily"]] == [[0, 0, 20], [10, 0, 2.5]]


def test_the_period_is_this_month_unless_given_and_must_make_sense(owner):
    today = timezone.now().date()
    report = owner.get("/usage")
    assert (report["since"], report["until"]) == (str(today.replace(day=1)), str(today))
    assert len(owner.get("/usage?until=9999-12-31")["days"]) == 31
    for query, cause in [
        ("since=2026-03-02&until=2026-03-01", "after its last day"),
        ("since=0001-01-01", "five years at most"),
        ("until=yesterday", "until: Input should be a valid date"),
    ]:
        status, detail = owner.refusal("GET", f"/usage?{query}")
        assert status == 422 and cause in detail


def test_an_export_has_the_ledgers_rows_or_their_sums_and_no_formulas(march, lab, site_admin):
    Team.objects.filter(pk=lab.vision.pk).update(name='=SUM(1,"视觉")')
    assert exported(site_admin, MARCH)[:2] == [
        ["day", "team", "user", "kind", "gpu_model", "gpu_hours", "cpu_hours", "memory_gb_hours"],
        ["2026-03-01", '\'=SUM(1,"视觉")', "olive", "run", "A100", "10.0", "40.0", "80.0"],
    ]
    assert len(exported(site_admin, MARCH)) == 5
    assert exported(site_admin, f"{MARCH}&by=kind")[1:] == [
        ["replica", "2.5", "4.0", "8.0"],
        ["run", "30.0", "46.0", "92.0"],
    ]
    assert exported(site_admin, "until=2020-01-01&by=user") == [["user", "gpu_hours", "cpu_hours", "memory_gb_hours"]]


def forecast(team, *now):
    (item,) = forecasts(Team.objects.filter(pk=team.pk), datetime(*now, tzinfo=UTC)).items
    return item


def test_a_forecast_carries_the_last_week_forward_and_says_when_the_budget_ends(lab):
    GpuQuota.objects.create(team=lab.vision, gpu_model="A100", monthly_hours=1000)
    lab.charge(lab.vision, date(2026, 4, 2), 400)
    for day in range(13, 20):
        lab.charge(lab.vision, date(2026, 4, day), 48)
    lab.charge(lab.vision, date(2026, 4, 20), 24)
    item = forecast(lab.vision, 2026, 4, 20, 12)
    # 760 so far; 360 in seven days and a half is 48 a day; ten days and a half are left; 240 more take five.
    assert (item.used_hours, item.daily_hours, item.forecast_hours) == (760, 48, 1264)
    assert item.runs_out_on == date(2026, 4, 25)
    assert item.by_day == [0, 400, *[0] * 10, *[48] * 7, 24]


def test_early_in_a_month_the_forecast_looks_into_the_last(lab):
    for day in range(24, 31):
        lab.charge(lab.vision, date(2026, 11, day), 10)
    item = forecast(lab.vision, 2026, 12, 1)
    assert (item.used_hours, item.forecast_hours, item.budget_hours, item.runs_out_on) == (0, 310, None, None)


def test_a_first_hour_is_not_taken_for_every_hour_and_an_unused_budget_is_listed(lab):
    lab.charge(lab.vision, date(2026, 4, 30), 4)
    assert forecast(lab.vision, 2026, 4, 30, 6).forecast_hours == 4 + 4 * 0.75
    GpuQuota.objects.create(team=lab.speech, gpu_model="L4", monthly_hours=0)
    item = forecast(lab.speech, 2026, 4, 30, 6)
    assert (item.gpu_model, item.budget_hours, item.forecast_hours, item.runs_out_on) == ("L4", 0, 0, None)


def test_idle_holders_are_listed_by_what_they_have_wasted(lab, site_admin):
    def ago(hours):
        return timezone.now() - timedelta(hours=hours)

    a, b, gone = lab.node("a"), lab.node("b"), lab.node("gone")
    half = lab.hold(lab.vision, a, [0], quarters=2, gpu_idle_since=ago(6))
    gang = lab.workload(lab.speech, gpus=2, workers=3)
    lab.hold(lab.speech, a, [2, 3], workload=gang, rank=0, gpu_idle_since=ago(2))
    lab.hold(lab.speech, b, [0, 1], workload=gang, rank=1, gpu_idle_since=ago(1))
    lab.hold(lab.speech, b, [2, 3], workload=gang, rank=2)
    lab.hold(lab.vision, a, [1], gpu_idle_since=ago(0.1))
    lab.hold(lab.vision, a, [1], gpu_idle_since=ago(50), ended_at=ago(40))
    lab.hold(lab.vision, gone, [0], gpu_idle_since=ago(50))
    Node.objects.filter(pk=gone.pk).update(lease_expires_at=ago(1))

    idle = site_admin.get("/usage/idle")
    assert [(item["id"], item["gpus"], round(item["wasted_hours"]), item["nodes"]) for item in idle["items"]] == [
        (gang.pk, 4, 6, ["a", "b"]),
        (half.workload_id, 0.5, 3, ["a"]),
    ]
    assert (idle["gpus"], round(idle["wasted_hours"])) == (4.5, 9)
