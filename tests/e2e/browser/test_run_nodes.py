"""A pipeline written in Python, on the canvas and on its runs' pages."""

from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from modelyard.client import Client
from modelyard_training import Pipeline
from tests.e2e.browser.canvas import Canvas

pytestmark = pytest.mark.slow

MARKUP = "<b>north</b>"
SALES = pl.DataFrame({"shop": [MARKUP] * 40, "amount": range(40)})


def splitting(client, fraction):
    p = Pipeline("sales", client=client)
    train, _ = p.split(p.dataset(SALES, name="sales"), test_fraction=fraction)
    p.scale(train)
    return p


def test_a_run_shows_why_each_node_ran_what_it_gave_and_its_script(tab, open_tab, site, session, project):
    with Client(site.url, project.api.headers["Authorization"].removeprefix("Bearer "), project.id) as client:
        first = splitting(client, 0.5)
        first.submit(wait=True).require_success()
        tab.page.goto(first.save().url)
        canvas = Canvas(tab)
        canvas.expect_ready()
        expect(canvas.wires).to_have_count(2)
        expect(canvas.card("dataset")).to_contain_text("sales")
        run = splitting(client, 0.25).submit(replace=True, wait=True)

    address = f"{project.path}/runs/{run.id}"
    tab.page.goto(address)
    rows = tab.section("Nodes").locator("tbody tr")
    expect(rows).to_contain_text(["Cached", "changed from 0.5 to 0.25.", "Its input from “Split” changed."])
    tab.photograph("25-run-nodes")

    tab.button("Split", tab.section("Nodes")).click()
    expect(tab.dialog).to_contain_text("30 rows · 2 columns")
    tab.dialog.get_by_role("tab").last.click()
    expect(tab.dialog.get_by_role("cell", name=MARKUP)).to_have_count(10)
    tab.photograph("26-run-preview", "dark")
    tab.button("Close", tab.dialog).click()

    tab.button("Export to Python").click()
    expect(tab.dialog).to_contain_text("p.split(sales, test_fraction=0.25)")
    tab.photograph("27-run-python")
    with tab.page.expect_download() as download:
        tab.link("Download the script").click()
    assert download.value.suggested_filename == "sales_pipeline.py"
    assert Path(download.value.path()).read_text() == tab.dialog.locator("pre").text_content()

    chinese = open_tab(site.url, storage_state=session, locale="zh-CN")
    chinese.page.goto(f"{address}?node=split")
    expect(chinese.dialog).to_contain_text("已更改（0.5 → 0.25）")
    expect(chinese.dialog).not_to_contain_text("Test fraction")
    expect(chinese.dialog).to_contain_text("30 行")
    chinese.photograph("28-run-preview-chinese")
