"""Running a pipeline without leaving its canvas."""

import pytest
from playwright.sync_api import expect

from tests.e2e.browser.canvas import open_editor
from tests.e2e.browser.project import node_of
from tests.e2e.browser.tab import PATIENCE

pytestmark = pytest.mark.slow

A_RUN = 3 * PATIENCE


def expect_outcomes(canvas, **nodes_by_outcome):
    for outcome, nodes in nodes_by_outcome.items():
        for node in nodes:
            expect(canvas.card(node).locator("[data-outcome]")).to_have_attribute("data-outcome", outcome)


def test_changing_one_parameter_reruns_only_the_nodes_downstream(tab, project):
    pipeline = project.pipeline(epochs=3)
    canvas = open_editor(tab, project, pipeline)
    latest, preview = tab.section("Latest run"), tab.section("Preview")

    canvas.card("split").dblclick()
    canvas.start(tab.button("Run up to here").click)
    expect(latest).to_contain_text("Up to Split · 2 computed, 0 cached", timeout=A_RUN)
    expect(preview).to_contain_text("120 rows")
    expect(preview.get_by_role("cell", name="setosa").first).to_be_visible()
    expect(canvas.card("train").locator("[data-outcome]")).to_have_count(0)
    tab.photograph("editor-preview")

    canvas.start(tab.button("Run").click)
    expect(latest).to_contain_text("Succeeded", timeout=A_RUN)
    expect_outcomes(canvas, cached=["dataset", "split"], succeeded=["prepare", "network", "train", "evaluate"])

    tab.page.keyboard.press("f")
    canvas.card("train").click()
    tab.field("Epochs").fill("4")
    expect_outcomes(canvas, stale=["train", "evaluate"], succeeded=["prepare", "network"])
    expect(preview).to_contain_text("Edited since this run")
    tab.photograph("editor-stale", "dark")

    link = canvas.start(lambda: tab.page.keyboard.press("Control+Enter"))
    expect(latest).to_contain_text("Succeeded", timeout=A_RUN)
    expect_outcomes(canvas, cached=["dataset", "split", "prepare", "network"], succeeded=["train", "evaluate"])
    expect(preview).to_contain_text("Epochs")
    expect(preview).to_contain_text("from 3 to 4")
    tab.photograph("editor-rerun")
    run = link.get_attribute("href").rpartition("/")[2]
    log = project.api.get(f"/workloads/{run}/logs").text
    assert "epoch 4 of 4" in log

    tab.page.reload()
    expect_outcomes(canvas, cached=["network"], succeeded=["train"])
    canvas.card("evaluate").dblclick()
    expect(preview.get_by_role("group", name="Accuracy", exact=True)).to_be_visible()
    tab.photograph("editor-report")


def test_the_toolbar_exports_and_schedules_the_edit_just_made(tab, project):
    pipeline = project.pipeline()
    canvas = open_editor(tab, project, pipeline)
    canvas.card("train").click()
    tab.field("Epochs").fill("17")
    tab.button("Export").click()
    tab.page.get_by_role("menuitem", name="Export to Python").click()
    expect(tab.dialog).to_contain_text("epochs=17")
    tab.page.keyboard.press("Escape")

    tab.field("Epochs").fill("18")
    tab.button("Schedule").click()
    expect(tab.dialog).to_contain_text("New schedule")
    assert node_of(project.stored(pipeline), "train")["params"]["epochs"] == 18
    tab.button("Create", tab.dialog).click()
    tab.page.wait_for_url("**/schedules/*")
    assert project.api.get(f"/schedules/{tab.page.url.rpartition('/')[2]}").json()["pipeline_id"] == pipeline["id"]
