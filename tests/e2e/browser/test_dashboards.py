"""The dashboards on a seeded month. Their totals are compared with sums of the attempts, made here from plain rows."""

import csv
import json
import re
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.browser.tab import Tab
from tests.support.site import Site, clean_environment
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

TOKEN = "a-token-for-the-dashboards"
DAY = timedelta(days=1)
MARKUP = "<img src=x onerror=alert(1)> {a|b}"

ATTEMPTS = """
select t.name as team, u.username as user, w.kind, a.gpu_model as model, a.created_at, a.ended_at,
       w.gpus * w.gpu_quarters / 4.0 as gpus, w.millicpus / 1000.0 as cpus, w.memory_mb / 1024.0 as memory,
       n.name as node
from cluster_attempt a join cluster_workload w on w.id = a.workload_id join cluster_node n on n.id = a.node_id
join teams_team t on t.id = w.team_id join accounts_user u on u.id = w.owner_id
"""
LEDGER = """
select t.name, sum(gpu_seconds) / 3600 from cluster_ledgerentry e join teams_team t on t.id = e.team_id
where day between ? and ? group by t.name
"""


class Month:
    def __init__(self, site):
        self.site = site
        seeded = subprocess.run(
            [sys.executable, "-m", "tests.support.month"],
            env=clean_environment(MODELYARD_DATA_DIR=str(site.data_dir)),
            cwd=Path(__file__).parents[3],
            stdout=subprocess.PIPE,
            check=True,
        )
        times = json.loads(seeded.stdout)
        self.seeded_at = datetime.fromisoformat(times["now"])
        self.gap = [datetime.fromisoformat(time) for time in times["gap"]]
        self.today = self.seeded_at.replace(hour=0, minute=0, second=0, microsecond=0)
        self.teams = {team["name"]: team["id"] for team in site.get("/usage/legend")["items"]}

    def rows(self, query, *values):
        with closing(sqlite3.connect(self.site.data_dir / "modelyard.sqlite3", timeout=60)) as database:
            database.row_factory = sqlite3.Row
            return database.execute(query, values).fetchall()

    def held_at_the_seeding(self, by):
        moment = self.hours(self.seeded_at - timedelta(seconds=3.6), self.seeded_at, by=by)
        return {name: round(1000 * hours, 2) for name, hours in moment.items()}

    def hours(self, since, until, of="gpus", by="team", **only):
        totals = Counter()
        for row in self.rows(ATTEMPTS):
            start, end = (datetime.fromisoformat(f"{row[end] or '2999-01-01 00:00'}Z") for end in (4, 5))
            if (overlap := min(end, until) - max(start, since)) > timedelta() and all(row[k] == only[k] for k in only):
                totals[row[by]] += row[of] * overlap.total_seconds() / 3600
        return +totals

    def check_so_far(self, shown, since, less=0, **only):
        """Running work is still being charged, so the page lies between the sum at the seeding and the sum now."""
        least, most = (self.hours(since, until, **only).total() - less for until in (self.seeded_at, datetime.now(UTC)))
        assert least - 0.051 <= shown <= most + 0.051, (shown, least, most)

    def check_this_month(self, shown, **only):
        self.check_so_far(shown, self.today.replace(day=1), **only)


@pytest.fixture(scope="module")
def month(browser, tmp_path_factory):
    variables = {"MODELYARD_IDLE_MINUTES": "0.02", "MODELYARD_SAMPLE_SECONDS": "5"}
    with Site(tmp_path_factory.mktemp("month"), TOKEN, variables=variables, arguments=["--simulate-gpus=4"]) as site:
        eventually(lambda: site.get("/nodes")["count"], what="the site's own node")
        tab = Tab(browser, site.url)
        tab.page.goto(site.setup_link)
        tab.fill_in_account("ada")
        tab.button("Create the admin").click()
        expect(tab.page.get_by_role("navigation")).to_be_visible()
        tab.page.context.close()
        yield Month(site)


@pytest.fixture
def log_in(open_tab, month):
    def log_in(username, path):
        tab = open_tab(month.site.url, timezone_id="UTC")
        tab.page.goto(path)
        tab.log_in(username)
        expect(tab.page.get_by_role("navigation", name="Main")).to_be_visible()
        return tab

    return log_in


def number(text):
    return float(re.search(r"\d[\d,]*(\.\d+)?", text)[0].replace(",", ""))


def figure(tab, label):
    value = tab.page.get_by_role("group", name=label, exact=True).locator("[data-value]")
    expect(value).to_have_text(re.compile(r"\d"))
    return value


def breakdown(tab, title):
    rows = tab.section(title).get_by_role("row")
    expect(rows.first).to_be_visible()
    return {row.locator("th").inner_text(): number(row.locator("td").first.inner_text()) for row in rows.all()}


def standing(tab, team, model):
    return tab.section(team).get_by_role("row").filter(has_text=model).get_by_role("cell")


def test_the_cluster_page_agrees_with_the_attempts_and_stops_an_idle_holder(month, log_in):
    tab, site = log_in("ada", "/admin/cluster"), month.site
    page = tab.page
    expect(page.get_by_text("Includes simulated GPUs")).to_be_visible()
    expect(tab.section("Nodes and GPUs").get_by_role("img", name=re.compile(r"^GPU \d"))).to_have_count(16)
    held = month.held_at_the_seeding("team")
    assert number(figure(tab, "GPUs allocated").inner_text()) == sum(held.values()) == 10.75
    for team, gpus in held.items():
        expect(tab.button(f"{team} {gpus:g}")).to_be_visible()
    for tile in [
        "GPU 1: NVIDIA L4 · ¾ speech · 32%",
        "GPU 2: NVIDIA L4 · vision · Borrowed · 60%",
        "GPU 3: NVIDIA A100 · language · Idle · 0% · 9.6 GB · 36°C",
        "GPU 0: Simulated · Free",
    ]:
        expect(page.get_by_role("img", name=tile)).to_be_visible()
    month.check_this_month(number(figure(tab, "GPU-hours this month").inner_text()))

    chart = tab.section("Allocation and real use")
    week = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=167)
    shown = number(chart.get_by_text("GPU-hours allocated").inner_text())
    if datetime.now(UTC) - week < timedelta(hours=168):  # Or the hour has turned while the page was read.
        month.check_so_far(shown, week, less=month.hours(*month.gap).total())
    expect(chart).to_contain_text("No samples")
    idle = tab.section("GPUs held but idle")
    assert 6 <= number(idle.get_by_role("row").filter(has_text="tomas").get_by_role("cell").nth(4).inner_text()) < 6.2
    tab.photograph("70-cluster")
    tab.photograph("70-cluster-dark", "dark")

    # A real process, whose agent finds that it does nothing.
    jobs = f"/projects/{site.get('/me/project')['id']}/jobs"
    job = site.post(
        jobs, name=MARKUP, script="import time; time.sleep(280)", gpus=1, gpu_model="Simulated", preemptible=True
    )
    row = idle.get_by_role("row").filter(has_text=MARKUP)
    expect(row).to_contain_text("Simulated")
    expect(figure(tab, "GPUs held but idle")).to_have_text("2")
    tab.button("Stop", row).click()
    tab.field("Reason, for its owner").fill("It does nothing.")
    tab.button("Stop", tab.dialog).click()
    expect(row).to_have_count(0)
    expect(figure(tab, "GPUs allocated")).to_have_text("10.75")
    ended = site.get(f"/workloads/{job['id']}")
    assert (ended["state"], ended["reason"]) == ("cancelled", "Stopped by ada: It does nothing.")


def test_usage_agrees_with_the_attempts_on_the_page_in_its_export_and_on_the_command_line(month, log_in):
    since, until = month.today - 20 * DAY, month.today - DAY
    days = {"since": str(since.date()), "until": str((until - DAY).date())}
    tab = log_in("ada", "/usage")
    month.check_this_month(number(figure(tab, "GPU-hours").inner_text()))
    tab.photograph("71-usage")
    tab.field("First day").fill(days["since"])
    tab.field("Last day").fill(days["until"])
    for label, of in [("GPU-hours", "gpus"), ("CPU-hours", "cpus"), ("Memory GB-hours", "memory")]:
        expect(figure(tab, label)).to_have_text(f"{month.hours(since, until, of).total():,.1f}")
    tab.button("Show all 8").click()
    kinds = {"job": "Script", "run": "Pipeline run", "replica": "Endpoint replica"}
    for title, by in [("By team", "team"), ("By user", "user"), ("By kind", "kind"), ("By GPU model", "model")]:
        expected = {kinds.get(name, name): hours for name, hours in month.hours(since, until, by=by).items()}
        assert breakdown(tab, title) == pytest.approx(expected, abs=0.051)
    assert breakdown(tab, "By team") == pytest.approx(dict(month.rows(LEDGER, *days.values())), abs=0.051)

    by_user = pytest.approx(dict(month.hours(since, until, by="user")), abs=1e-4)
    tab.button("Export CSV").click()
    with tab.page.expect_download() as download:
        tab.page.get_by_role("menuitem", name="By user").click()
    command = ["usage", "--by=user", *(f"--{name}={day}" for name, day in days.items())]
    for text in (download.value.path().read_text("utf-8-sig"), month.site.cli(*command, "--csv").stdout):
        assert {row["user"]: float(row["gpu_hours"]) for row in csv.DictReader(text.splitlines())} == by_user
    printed = month.site.cli(*command, "--team=vision").stdout
    assert re.search(rf"total +{month.hours(since, until)['vision']:,.1f} ", printed) and "forecast" in printed


def test_a_member_sees_only_their_teams_share_and_queue(month, log_in):
    tab = log_in("yuki", "/usage")
    month.check_this_month(number(figure(tab, "GPU-hours").inner_text()), team="language")
    assert set(breakdown(tab, "By user")) <= {"priya", "tomas", "yuki"}
    now, spent, forecast = standing(tab, "language", "NVIDIA A100").all()
    expect(now).to_contain_text("3 held, 4 guaranteed")
    month.check_this_month(number(spent.inner_text()), team="language", model="NVIDIA A100")
    at, first = datetime.now(UTC), month.today.replace(day=1)
    used, lately = (
        month.hours(since, at, team="language", model="NVIDIA A100").total() for since in (first, month.today - 7 * DAY)
    )
    rest = ((first + 31 * DAY).replace(day=1) - at) / (at - (month.today - 7 * DAY))
    assert number(forecast.inner_text()) == pytest.approx(used + lately * rest, abs=2)
    idle = tab.section("GPUs held but idle")
    expect(idle).to_contain_text("In a private project")
    expect(tab.button("Stop", idle)).to_have_count(0)
    expect(tab.page.get_by_role("main")).not_to_contain_text(re.compile("vision|speech|tokenizer|Capacity"))
    tab.photograph("72-usage-of-a-member")

    tab.go("Queue")
    (waiting,) = month.site.get("/queue", team_id=month.teams["language"])["items"]
    row = tab.page.get_by_role("row").filter(has=tab.link("summarise-finetune"))
    expect(row.get_by_role("cell").first).to_have_text(str(waiting["place"]))
    expect(row).to_contain_text("team language")
    expect(row.locator("time").first).to_have_attribute("datetime", waiting["estimated_start"])
    expect(tab.page.get_by_role("main")).not_to_contain_text("detector")
    tab.page.get_by_role("tab", name="Running 2").click()
    rows = tab.page.get_by_role("row").filter(has_text="In a private project")
    expect(rows).to_contain_text([re.compile(r"priya.*2 × NVIDIA A100.*97%.*Ends within"), re.compile("tomas.*1 × ")])
    expect(tab.button("Stop")).to_have_count(0)
    tab.page.goto("/admin/cluster")
    expect(tab.page.get_by_text("This page is for site admins", exact=True)).to_be_visible()
    expect(tab.page.get_by_role("main")).not_to_contain_text("atlas")


def test_the_running_work_and_the_nodes_add_up_to_what_is_held(month, log_in):
    tab = log_in("ada", "/queue?show=running")
    rows, held = tab.page.get_by_role("row").filter(has_text="×"), Counter()
    expect(rows).to_have_count(8)
    for row in rows.all():
        _, team, holds, *_ = row.get_by_role("cell").all_inner_texts()
        held[team.strip()] += number(holds)
    assert held == month.held_at_the_seeding("team")
    expect(rows.filter(has_text="Borrowed")).to_have_count(2)
    tab.photograph("75-running")
    tab.go("Administration", "Nodes")
    for node, gpus in month.held_at_the_seeding("node").items():
        expect(tab.page.get_by_role("row").filter(has_text=node)).to_contain_text(f"{gpus:g} of 4")


def test_a_quota_is_edited_with_its_victims_in_view_and_a_node_is_drained(month, log_in):
    tab, site = log_in("ada", "/admin/quotas"), month.site
    for team, model in [("vision", "NVIDIA A100"), ("vision", "NVIDIA L4"), ("speech", "NVIDIA L4")]:
        month.check_this_month(number(standing(tab, team, model).nth(1).inner_text()), team=team, model=model)
    now = standing(tab, "vision", "NVIDIA A100").first
    expect(now).to_have_text("5 held, 4 guaranteedborrows 1 of 4")
    expect(tab.page.get_by_role("group", name="NVIDIA A100")).to_contain_text("8 of 8 guaranteed8 held now")
    tab.photograph("73-quotas")

    def stopping():
        return [held["name"] for node in site.get("/nodes")["items"] for held in node["holders"] if held["stopping"]]

    tab.button("Edit quota", tab.section("vision")).click()
    effects = tab.section("If you save now")
    tab.expect_refusal(422)
    tab.field("NVIDIA A100: Guaranteed").fill("5")
    expect(effects).to_contain_text("the cluster has 8")
    expect(tab.button("Save")).to_be_disabled()
    tab.field("NVIDIA A100: Guaranteed").fill("4")
    tab.field("NVIDIA A100: May borrow").fill("0")
    tab.field("Storage (GB)").fill("250")
    expect(effects).to_contain_text("1 workload would be preempted")
    expect(effects).to_contain_text("segmenter-ablation")
    tab.photograph("74-quota-editor")
    assert stopping() == []
    path = f"/teams/{month.teams['vision']}/quota"
    site.api.put(path, json=site.get(path)["quota"] | {"cpus": 60}).raise_for_status()
    expect(tab.dialog).to_contain_text("Someone else has changed this quota")
    tab.button("Save and preempt 1 workload").click()
    expect(now).to_contain_text("borrows 1 of 0")
    quota = site.get(path)["quota"]
    assert (quota["storage_gb"], quota["cpus"], quota["user_gpus"], quota["user_cpus"]) == (250, 64, 6, None)
    assert [list(row.values()) for row in quota["gpus"]] == [["NVIDIA A100", 4, 0, 4000], ["NVIDIA L4", 0, 2, None]]
    assert eventually(stopping, what="the preemption") == ["segmenter-ablation"]

    tab.go("Queue")
    expect(tab.page.get_by_role("row").filter(has_text="detector-v8")).to_contain_text("4 × NVIDIA A100")
    tab.photograph("75-queue")

    tab.go("Administration", "Nodes")
    row = tab.page.get_by_role("row").filter(has_text="borealis")
    tab.button("Cordon", row).click()
    expect(row).to_contain_text("Cordoned")
    tab.photograph("76-nodes")
    tab.button("1 GPU failed", row).click()
    expect(tab.section("GPU self-check")).to_contain_text("A product came out wrong.")
    tab.photograph("77-node")
    tab.button("Drain", tab.dialog).click()
    tab.button("Drain", tab.page.get_by_role("dialog", name="Drain “borealis”?")).click()
    expect(tab.button("Stopping…", tab.section("Workloads"))).to_have_count(4)
    tab.button("Uncordon", tab.dialog).click()
    expect(tab.dialog).not_to_contain_text("Draining")


def test_a_teams_name_is_text_in_the_charts_tooltips(month, log_in):
    path = f"/teams/{month.teams['vision']}"
    month.site.api.patch(path, json={"name": MARKUP}).raise_for_status()
    try:
        tab = log_in("ada", "/usage?period=week")
        chart = tab.page.get_by_role("img", name="GPU-hours on each day")
        expect(chart.locator("canvas")).to_be_visible()
        chart.hover(position={"x": chart.bounding_box()["width"] - 60, "y": 100})
        expect(chart).to_contain_text(MARKUP)
        expect(chart.locator("img")).to_have_count(0)
    finally:
        month.site.api.patch(path, json={"name": "vision"})
