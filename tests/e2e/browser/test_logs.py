"""One long log of a real job, through the page, the command line and the SDK."""

import gzip
import json
import re

import pytest
from playwright.sync_api import expect

from modelyard import Client
from tests.support.site import modelyard

pytestmark = pytest.mark.slow

LINES = 300_000
SCRIPT = f"""
import sys
for n in range(1, {LINES} - 4):
    odd = "\\x1b[1;33mWARNING\\x1b[0m <b>loss</b> is nan " if n % 50_000 == 0 else ""
    sys.stdout.write(f"step {{n}} {{odd}}loss {{1 / n:.6f}} lr 0.001 grad_norm {{n % 97}}\\n")
print("".join(f"\\rsaving {{percent}}%" for percent in range(101)))
print("\\x1b[32msaved\\x1b[0m " + "weights " * 40)
print("labels: cat, dog")
print("Checking the labels")
sys.exit("ValueError: label 7 is out of range")
"""

LIVE = """
import itertools, time
for n in itertools.count(1):
    print(f"tick {n}", flush=True)
    time.sleep(0.01)
"""

TOP_LINE = "(pane) => [...pane.children].find((row) => row.offsetTop >= pane.scrollTop).dataset.line"


def submit(project, script):
    return project.api.post(f"{project.path}/jobs", json={"script": script, "filename": "train.py"}).json()["id"]


def test_a_long_log_is_scrolled_searched_and_downloaded(tab, project, site, tmp_path):
    job, page = submit(project, SCRIPT), tab.page
    page.goto(f"{project.path}/jobs/{job}")
    tab.expect_state("failed")
    log = page.get_by_role("log")

    def row(number):
        return log.locator(f'[data-line="{number}"]')

    def expect_in_view(number):
        expect(log).to_have_attribute("aria-busy", "false")
        page.wait_for_function(
            """(row) => {
                const [inner, outer] = [row, row.parentElement].map((each) => each.getBoundingClientRect());
                return inner.top >= outer.top && inner.bottom <= outer.bottom;
            }""",
            arg=row(number).element_handle(),
        )

    expect(page.locator("[data-failure=exit]")).to_contain_text("It exited with code 1")
    expect(page.get_by_role("group", name="Last lines")).to_contain_text("labels: cat, dog")
    expect_in_view(LINES + 1)
    expect(row(LINES - 4)).to_have_text("saving 100%")
    assert log.locator("[data-line]").count() <= 750
    tab.photograph("log-failed")

    # Scrolling up brings earlier lines, and the line that was at the top stays there.
    first = int(log.locator("[data-line]").first.get_attribute("data-line"))
    log.evaluate("(pane) => pane.scrollTo(0, 0)")
    expect(row(first - 1)).to_be_attached()
    expect_in_view(first)

    log.press("Home")
    expect_in_view(1)
    rail = page.get_by_role("slider", name="Position in the log")
    rail.click()
    expect(rail).to_have_attribute("aria-valuenow", re.compile(r"^1[45]\d{4}$"))

    tab.field("Search the log").fill("warning <b>")
    status = tab.section("Log").get_by_role("status")
    expect(status).to_have_text("1 of 5")
    expect_in_view(50_000)
    tab.field("Search the log").press("Enter")
    expect_in_view(100_000)
    assert "".join(row(100_000).locator("mark").all_text_contents()) == "WARNING <b>"
    expect(rail).to_have_attribute("aria-valuenow", re.compile(r"^999\d\d$"))
    tab.photograph("log-search", "dark")

    page.reload()
    expect(status).to_have_text("2 of 5")
    expect_in_view(100_000)
    tab.button("Latest first").click()
    expect_in_view(250_000)
    tab.expect_refusal(422)
    tab.button("Regular expression").click()
    tab.field("Search the log").fill("(step")
    expect(tab.section("Log")).to_contain_text("unclosed group")
    tab.field("Search the log").fill(r"^step 12\d+ ")
    expect(status).to_have_text("1 of 100+")
    expect_in_view(129_999)
    tab.photograph("log-regex")

    tab.button("More log actions").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Download", exact=True).click()
    whole = download.value.path().read_bytes()
    assert whole.count(b"\n") == LINES + 1

    token = project.api.headers["Authorization"].removeprefix("Bearer ")

    def job_command(*words):
        return modelyard("job", *words, variables={"MODELYARD_URL": site.url, "MODELYARD_TOKEN": token})

    assert job_command("logs", job, "--tail", 6).stdout.startswith("saving 100%\nsaved weights")
    job_command("logs", job, "--to", tmp_path / "train.log.gz")
    assert gzip.decompress((tmp_path / "train.log.gz").read_bytes()) == whole
    assert job_command("grep", job, "NAN", "--backwards", "-m", 1).stdout.startswith("250000:step 250000 WARNING <b>")
    missing = job_command("grep", job, "NAN", "--match-case", "--json")
    assert (missing.returncode, json.loads(missing.stdout)) == (1, {"matches": []})
    assert re.search(r"failure +exit code 1\n", job_command("show", job).stdout)
    with Client(site.url, token) as client:
        assert [line.number for line in client.logs.lines(job, 999, 1500)] == list(range(999, 2499))
        assert sum(1 for _ in client.logs.search(job, "grad_norm 96")) == whole.count(b"grad_norm 96")
        assert client.jobs.get(job).failure.last_lines[-1] == "ValueError: label 7 is out of range"

    tab.button("More log actions").click()
    page.get_by_role("menuitem", name="Delete the log").click()
    tab.button("Delete the log", tab.dialog).click()
    expect(log).to_have_text("This log was deleted by ada.")


def test_a_live_log_is_followed_until_the_reader_scrolls_away(tab, project):
    job, page = submit(project, LIVE), tab.page
    page.goto(f"{project.path}/jobs/{job}")
    log = page.get_by_role("log")
    at_end = "(pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 2"
    try:
        expect(log).to_contain_text("tick 100")
        assert log.evaluate(at_end)
        log.evaluate("(pane) => pane.scrollBy(0, -500)")
        expect(tab.button("Follow the end")).to_be_visible()
        extent, top = tab.section("Log").get_by_text(re.compile(r"\d lines · ")), log.evaluate(TOP_LINE)
        for _ in range(2):
            expect(extent).not_to_have_text(extent.inner_text())
        assert log.evaluate(TOP_LINE) == top
        tab.button("Follow the end").click()
        page.wait_for_function(at_end, arg=log.element_handle())
    finally:
        project.api.post(f"/workloads/{job}/cancel")


GANG = """
import os, signal, time
print("hello from", os.environ["MODELYARD_RANK"], "in", os.environ["MODELYARD_ATTEMPT"], flush=True)
if os.environ["MODELYARD_RANK"] == os.environ["MODELYARD_ATTEMPT"] == "1":
    os.kill(os.getpid(), signal.SIGSTOP)
time.sleep(600)
"""


def test_a_gang_that_hung_shows_its_workers_and_the_log_of_each(tab, project):
    asked = {"script": GANG, "filename": "train.py", "workers": 2, "cpus": 0.1, "hang_timeout_seconds": 2}
    asked |= {"min_workers": 2}
    job, page = project.api.post(f"{project.path}/jobs", json=asked).json()["id"], tab.page
    page.goto(f"{project.path}/jobs/{job}")
    log, workers = page.get_by_role("log"), tab.section("Workers")
    try:
        expect(log).to_contain_text("hello from 0 in 2")
        expect(log).to_contain_text("hello from 1 in 2")
        tab.button("Worker 0", workers).click()
        expect(log).not_to_contain_text("hello from 1")
        expect(log).to_contain_text("hello from 0 in 1")
        tab.photograph("job-gang")

        tab.choose("Whose output", "Worker 1")
        page.reload()
        expect(log).to_contain_text("hello from 1 in 2")
        expect(log).not_to_contain_text("hello from 0")
        tab.choose("Attempt", "Attempt 1 · 2 workers")
        expect(workers.get_by_role("row").last).to_contain_text("It hung: it was frozen")
        tab.photograph("job-gang-hung", "dark")
        tab.link("Edit and run").click()
        expect(tab.field("Fewest workers")).to_have_value("2")
        tab.photograph("job-gang-form")
    finally:
        project.api.post(f"/workloads/{job}/cancel")
