"""Runs that are watched, cancelled or fail."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.browser.canvas import Canvas

pytestmark = pytest.mark.slow

PIXELS = "(canvas) => canvas.toDataURL()"


def test_a_running_pipeline_shows_its_progress_and_can_be_cancelled(tab, project):
    endless = project.pipeline("digits", "digit", epochs=100_000, patience=100_000)
    tab.page.goto(project.address_of(endless))
    graph = Canvas(tab)
    graph.run()
    expect(graph.card("train").get_by_role("img", name="Running")).to_be_visible()
    expect(graph.card("network").get_by_role("img", name="Succeeded")).to_be_visible()
    expect(graph.card("evaluate").get_by_role("img", name="Waiting")).to_be_visible()
    expect(tab.page.get_by_role("log")).to_contain_text("epoch 1 of 100,000")

    curve = tab.section("Loss curve").locator("canvas")
    drawn = curve.evaluate(PIXELS)
    while curve.evaluate(PIXELS) == drawn:
        tab.page.wait_for_event("response")
    tab.photograph("22-run-live")

    # A panel whose own request fails says the same, so this looks for the notice alone.
    unreachable = tab.page.locator("#unreachable").get_by_text("The server cannot be reached")
    with tab.offline():
        expect(unreachable).to_be_visible()
    expect(unreachable).to_have_count(0)

    tab.button("Cancel the run").click()
    tab.expect_state("cancelled")
    expect(tab.page.get_by_role("alert")).to_contain_text("Cancelled by ada")
    expect(graph.card("evaluate").get_by_role("img", name="Skipped")).to_be_visible()
    tab.photograph("23-run-cancelled")
    assert project.api.get(f"{project.path}/models").json()["count"] == 0


def test_run_saves_first_and_a_loss_that_becomes_nan_is_explained(tab, project):
    tab.page.goto(project.address_of(project.pipeline()))
    Canvas(tab).card("train").click()
    tab.field("Learning rate").fill("1e30")
    Canvas(tab).run()
    tab.expect_state("failed", "succeeded")
    expect(tab.page.get_by_role("alert")).to_contain_text(re.compile("Train failed.*NaN.*learning rate"))
    expect(Canvas(tab).card("train").get_by_role("img", name="Failed")).to_be_visible()
    expect(tab.page.get_by_role("main")).not_to_contain_text("Traceback")
    tab.photograph("24-run-failed")
