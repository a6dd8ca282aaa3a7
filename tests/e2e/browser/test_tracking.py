"""The tracking pages, over runs that the API is given."""

import base64
import csv
import io
import re
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

STEPS = 30_000
SPIKE = 12_345
MARKUP = "<img src=x onerror=alert(1)>"


def series(steps, values, pace=20):
    now = int(time.time() * 1000)
    values = [value if np.isfinite(value) else "NaN" for value in map(float, values)]
    return {"steps": [*map(int, steps)], "values": values, "times": [now + pace * int(step) for step in steps]}


def picture(name, step, noise):
    rows, columns = np.mgrid[-1:1:28j, -1:1:28j]
    ring = np.exp(-(((np.hypot(rows, columns) - 0.6) / 0.15) ** 2)) + noise
    Image.fromarray((255 * ring.clip(0, 1)).astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return {"name": name, "step": step, "content": base64.b64encode(file.getvalue()).decode()}


def histogram(name, step, values):
    counts, edges = np.histogram(values, 40)
    return {"name": name, "step": step, "edges": edges.tolist(), "counts": counts.tolist()}


def train(project, name, lr, optimiser="adam", status="succeeded"):
    api, random = project.api, np.random.default_rng(len(name))
    run = api.post(f"{project.path}/tracked-runs", json={"name": name, "experiment": "digits"}).json()["id"]
    steps, epochs, seconds = np.arange(STEPS), np.arange(1, 21) * STEPS // 20, np.arange(0, 600, 5)
    floor = 0.05 + abs(np.log10(lr) + 2) / 8

    def falling(at):
        return floor + 2 * np.exp(-at * lr**0.3 / 1000)

    loss = falling(steps) * random.lognormal(0, 0.08, STEPS)
    if name == "baseline":
        loss[SPIKE], loss[24_000] = 4.25, np.nan
    metrics = {
        "loss": series(steps, loss),
        "val_loss": series(epochs, 1.1 * falling(epochs)),
        "val_accuracy": series(epochs, 1 - falling(epochs) / 3),
        "test_f1": series([0], [1 - floor]),
        **{f"system/memory_mb/worker-{n}": series(seconds, 900 + 30 * np.sqrt(seconds) / (n + 1)) for n in range(2)},
        **{f"system/cpu_cores/worker-{n}": series(seconds, random.normal(1.8 - n, 0.1, 120)) for n in range(2)},
        "system/gpu_utilisation": series(seconds, np.linspace(0.5, 0.85, 120)),
    }
    batch = {
        "params": {"lr": str(lr), "optimiser": optimiser, "batch size": "128"},
        "metrics": metrics,
        "images": [picture("samples", step, random.normal(0, 0.5 / step, (28, 28))) for step in (1, 2, 8)],
        "histograms": [
            histogram(f"{kind}/hidden/kernel", epoch, random.normal(0, epoch**power / 10, 3000))
            for kind, power in (("weights", 0.4), ("gradients", -0.6))
            for epoch in range(1, 21)
        ],
    }
    api.post(f"/tracked-runs/{run}/log", json=batch)
    if status:
        api.post(f"/tracked-runs/{run}/end", json={"status": status})
    return run


def figure(tab, name):
    return tab.page.get_by_role("figure", name=name, exact=True)


def point(tab, chart, share):
    """Moves the pointer this far along the x axis."""
    box = chart.get_by_role("application").bounding_box()
    tab.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)


def view(tab, name):
    tab.page.get_by_role("tab", name=name).click()


def test_runs_are_filtered_sorted_exported_and_compared(tab, project):
    page = tab.page
    page.goto(f"{project.path}/experiments")
    expect(page.get_by_text("Nothing has been tracked yet")).to_be_visible()
    tab.photograph("experiments-empty")
    for name, lr, optimiser in (("baseline", 0.01, "adam"), ("timid", 2e-05, "adam"), (MARKUP, 0.3, "sgd")):
        train(project, name, lr, optimiser)
    tab.link("digits").click()

    names = page.locator("tbody td:first-child")
    expect(names).to_have_text([MARKUP, "timid", "baseline"])
    tab.button("parameter lr").click()
    expect(names).to_have_text(["timid", "baseline", MARKUP])
    tab.button("Columns").click()
    tab.field("loss (highest)").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("row", name="baseline")).to_contain_text("4.25")
    tab.photograph("experiment-table")

    tab.expect_refusal(422)
    tab.field("Filter").fill("params.lr >")
    tab.field("Filter").press("Enter")
    expect(page.get_by_text("The filter needs a number")).to_be_visible()
    tab.button("Clear the filter").click()
    tab.button("Condition").click()
    tab.choose("Column", "lr (parameter)")
    tab.choose("Comparison", ">")
    tab.field("Value").fill("1e-3")
    tab.button("Add").click()
    expect(tab.field("Filter")).to_have_value("params.lr > 1e-3")
    page.reload()
    expect(names).to_have_text(["baseline", MARKUP])
    with page.expect_download() as download:
        tab.link("Export CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert ([row["name"] for row in rows], rows[0]["max.loss"]) == (["baseline", MARKUP], "4.25")

    tab.button("Clear the filter").click()
    expect(names).to_have_count(3)
    view(tab, "Curves")
    expect(figure(tab, "loss")).to_contain_text("89,999 points")
    expect(figure(tab, "test_f1")).to_contain_text(re.compile(r"baseline\s*0\.95"))
    tab.photograph("experiment-curves")
    view(tab, "Runs")
    tab.field("Choose all on this page").click()
    tab.link("Compare").click()
    expect(tab.heading).to_have_text("Comparing 3 runs")
    loss = figure(tab, "loss")
    expect(loss).to_contain_text("NaN")
    tab.field("Log scale").click()
    page.get_by_role("slider", name="Smoothing").press("End")
    expect(page).to_have_url(re.compile("log=1.*smoothing=1"))

    def shows_the_spike():
        # The plot moves aside once the log scale's wider labels are drawn.
        point(tab, loss, SPIKE / STEPS)
        return "4.25" in "".join(loss.get_by_role("status").all_text_contents())

    eventually(shows_the_spike, timeout=20)
    expect(loss.get_by_role("status")).to_contain_text(re.compile(r"baseline 4\.25 smoothed 0\."))
    expect(loss.get_by_role("status")).to_contain_text(MARKUP)
    tab.photograph("compare-runs-curves", "dark")

    view(tab, "Differences")
    expect(page.get_by_role("row", name="optimiser").locator("td[data-differs]")).to_have_text(["sgd"])
    expect(page.get_by_role("row", name="batch size")).to_have_count(0)
    tab.photograph("compare-runs-differences")
    view(tab, "Images")
    expect(figure(tab, "samples").get_by_role("img")).to_have_count(3)
    tab.photograph("compare-runs-images")


def test_a_run_is_followed_zoomed_and_tidied(tab, project):
    page, api = tab.page, project.api
    run = train(project, "baseline", 0.01, status=None)
    api.put(f"/tracked-runs/{run}/artifact", params={"path": "report.html"}, content=MARKUP)
    plot = base64.b64decode(picture("", 0, 0)["content"])
    api.put(f"/tracked-runs/{run}/artifact", params={"path": "plots/ring.png"}, content=plot)
    page.goto(f"{project.path}/tracked-runs/{run}")
    tab.expect_state("running")

    loss = figure(tab, "loss")
    expect(loss).to_contain_text("29,999 points, thinned")
    point(tab, loss, SPIKE / STEPS)
    expect(loss.get_by_role("status")).to_have_text(re.compile(r"Step 12,345\s*baseline 4\.25"))
    expect(page.get_by_role("group", name="test_f1")).to_contain_text("0.95")
    tab.photograph("tracked-run")
    point(tab, loss, 0.40)
    page.mouse.down()
    point(tab, loss, 0.43)
    page.mouse.up()
    expect(loss).to_contain_text(re.compile(r"\b[89]\d\d points$"))
    tab.button("Reset zoom").click()
    expect(loss).to_contain_text("29,999 points")

    api.post(f"/tracked-runs/{run}/log", json={"metrics": {"val_loss": series([31_500], [0.125])}})
    api.post(f"/tracked-runs/{run}/end", json={})
    tab.expect_state("succeeded")
    expect(figure(tab, "val_loss")).to_contain_text("21 points")
    figure(tab, "val_loss").get_by_role("application").press("End")
    expect(figure(tab, "val_loss").get_by_role("status")).to_contain_text(re.compile(r"Step 31,500\s*baseline 0\.125"))
    page.get_by_text("Time", exact=True).click()
    loss.get_by_role("application").press("End")
    expect(loss.get_by_role("status")).to_contain_text(re.compile(r"After \d+:\d\d"))

    view(tab, "Hardware")
    figure(tab, "CPU (cores)").get_by_role("application").press("End")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"After 9:55\s*Worker 0 .*Worker 1"))
    expect(figure(tab, "GPU utilisation")).to_contain_text("peak 85%")
    tab.photograph("tracked-run-hardware")
    view(tab, "Histograms")
    figure(tab, "weights/hidden/kernel").get_by_role("application").press("End")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"Step 20.*95th percentile 0\.5"))
    tab.photograph("tracked-run-histograms")
    view(tab, "Images")
    page.get_by_role("slider", name="Step of samples").press("ArrowLeft")
    expect(page.get_by_role("img", name="samples, Step 2")).to_have_js_property("naturalWidth", 28)

    view(tab, "Artifacts")
    tab.button("plots/ring.png").click()
    expect(tab.dialog.get_by_role("img", name="ring.png")).to_have_js_property("naturalWidth", 28)
    tab.button("Close").click()
    tab.button("report.html").click()
    expect(tab.dialog.locator("pre")).to_have_text(MARKUP)
    tab.photograph("tracked-run-artifact")
    tab.button("Close").click()

    view(tab, "Overview")
    tab.field("Tag").fill("verdict")
    tab.field("Value").fill("ship it")
    tab.button("Add").click()
    expect(tab.section("Tags").get_by_role("row")).to_have_text(re.compile("verdict.*ship it"))
    tab.button("Actions").click()
    page.get_by_role("menuitem", name="Rename").click()
    tab.field("Name").fill("champion")
    tab.button("Rename", tab.dialog).click()
    expect(tab.heading).to_have_text("champion")
    tab.photograph("tracked-run-overview", "dark")

    tab.button("Actions").click()
    page.get_by_role("menuitem", name="Delete").click()
    tab.button("Delete", tab.dialog).click()
    expect(page.get_by_text("Nothing has been tracked yet")).to_be_visible()
    tab.choose("State", "In the trash")
    tab.field("Choose champion").click()
    tab.button("Restore").click()
    tab.button("Show all runs").click()
    expect(tab.link("champion")).to_be_visible()


SCRIPT = """
from modelyard import tracker

with tracker.start_run("from a job", params={"depth": 3}) as run:
    for step in range(5):
        run.log({"error": 1 / (step + 1)}, step)
"""


def test_a_job_and_its_tracked_run_lead_to_each_other(tab, project):
    job = project.api.post(f"{project.path}/jobs", json={"script": SCRIPT, "name": "tiny"}).json()["id"]
    tab.page.goto(f"{project.path}/jobs/{job}")
    tab.expect_state("succeeded")
    expect(figure(tab, "error")).to_contain_text("5 points")
    tab.photograph("job-tracking")
    tab.link("Open the tracked run").click()
    expect(tab.heading).to_have_text("from a job")
    expect(tab.link("Experiments", tab.page.get_by_role("navigation"))).to_have_attribute("aria-current", "true")
    tab.link("Open the job").click()
    expect(tab.heading).to_have_text("tiny")
