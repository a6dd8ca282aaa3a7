import csv
import re

import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect

from modelyard_training.graph.builder import Builder
from tests.e2e.browser.project import Project
from tests.support.images import encoded, zipped
from tests.support.waiting import eventually
from tests.training.components.judging.cases import customers, trees

pytestmark = pytest.mark.slow


def shades():
    """Dark and light squares, and one white square among the dark ones."""
    names = {f"{'dark' if shade < 100 else 'light'}/{shade}.png": shade for shade in range(0, 200, 5)}
    names["dark/stray.png"] = 255
    return zipped({name: encoded(Image.new("RGB", (9, 9), (shade,) * 3)) for name, shade in names.items()})


def start_run(api, project):
    p = Builder()

    def dataset(*file):
        return p.dataset(dataset=api.post(f"{project.path}/datasets", files={"file": file}).json()["id"])

    train, test = p.split(dataset("customers.csv", pl.DataFrame(customers(1500)).write_csv().encode()))
    blind = trees(p, p.select(train, mode="drop", columns=["age"]), "left", label="Without age")
    whole = trees(p, train, "left", label="Everything")
    best, report = p.compare(p.evaluate(blind, test), p.evaluate(whole, test))
    p.register(best, report, name="churn", alias="production", condition="better")
    p.importance(best, test)
    p.cross_validate(whole, train, folds=3)
    p.evaluate(trees(p, train, "spend", label="Spending"), test)
    p.evaluate(p.kmeans(train, exclude=["left", "noise"], label="Segments"), test)
    p.evaluate(p.anomalies(train, exclude=["left"], label="Oddities"), test)
    images = dataset("shades.zip", shades())
    p.evaluate(p.linear(p.prepare(p.resize_images(images, height=2, width=2), target="label"), label="Shades"), images)
    body = {"name": "Churn", "graph": p.graph().model_dump(mode="json")}
    return api.post(f"/pipelines/{api.post(f'{project.path}/pipelines', json=body).json()['id']}/runs").json()["id"]


@pytest.fixture(scope="module")
def project(api):
    return Project(api)


@pytest.fixture(scope="module")
def run(api, project):
    """The address of its page, once it has succeeded."""
    id = start_run(api, project)
    eventually(lambda: api.get(f"/workloads/{id}").json()["state"] in ("succeeded", "failed"), timeout=240)
    assert api.get(f"/runs/{id}").json()["state"] == "succeeded"
    return f"{project.path}/runs/{id}"


def test_a_run_with_several_models_is_read_down_to_its_wrong_rows(tab, project, api, run):
    tab.page.goto(run)
    report = tab.section("Evaluation")

    def view(name):
        report.get_by_role("tab", name=name, exact=True).click()

    board = tab.page.get_by_role("table", name="Leaderboard").locator("tbody tr")
    expect(board).to_contain_text(["EverythingChosen", "Without age", "Baseline"])
    expect(tab.field("Model")).to_have_value("Everything")
    expect(tab.page.get_by_text("Version 1 of churn took the alias “production”")).to_be_visible()
    expect(tab.section("Permutation importance").get_by_role("rowheader").first).to_have_text("age")
    expect(tab.page.get_by_role("table", name="Folds").locator("tbody tr")).to_have_count(3)
    expect(tab.section("Cross-validation")).to_contain_text("Everything")
    bar = tab.section("Permutation importance").locator("[aria-hidden] > [class*=bar]").first
    expect(bar).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    tab.photograph("report")

    with tab.page.expect_download() as download:
        tab.link("Download predictions").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = [(float(row["probability_Yes"]), row["left"] == "true", row["id"]) for row in csv.DictReader(file)]
    missed = sorted((row for row in rows if row[1] and row[0] <= 0.5), key=lambda row: row[0])
    tab.button(f"{len(missed)} rows of “Yes” predicted as “No”").click()
    expect(tab.dialog.locator("tbody tr")).to_contain_text([id for _, _, id in missed[:20]])
    tab.photograph("report-wrong-rows")
    tab.page.keyboard.press("Escape")

    view("Threshold")
    for _ in range(20):
        report.get_by_role("slider", name="Threshold").press("ArrowLeft")
    flagged = [left for probability, left, _ in rows if probability >= 0.3]
    precision = f"{100 * sum(flagged) / len(flagged):.1f}".removesuffix(".0")
    figures = {"True positives": sum(flagged), "False positives": flagged.count(False), "Precision": f"{precision}%"}
    for name, value in figures.items():
        expect(report.get_by_role("group", name=name, exact=True).locator("[data-value]")).to_have_text(str(value))

    charts = [
        ("Everything", "Threshold", "ROC curve"),
        ("Everything", "KS and lift", "Lift curve"),
        ("Everything", "Calibration", "Calibration curve"),
        ("Spending", "Spread of errors", "Spread of errors"),
        ("Oddities", "Anomaly scores", "Anomaly scores"),
        ("Segments", "Clusters", "Rows in each cluster"),
    ]
    for number, (model, name, chart) in enumerate(charts):
        tab.choose("Model", model)
        view(name)
        expect(report.get_by_role("img", name=chart).locator("canvas")).to_be_visible()
        tab.photograph(f"report-{number}", "dark" if number % 2 else "light")
    tab.page.reload()
    tab.button("Typical rows").first.click()
    expect(tab.dialog.locator("tbody tr")).to_have_count(20)
    tab.page.keyboard.press("Escape")

    tab.go("Models")
    tab.link("churn").click()
    tab.button("Set alias").click()
    tab.field("Alias").fill("staging")
    tab.field("Alias").press("Enter")
    expect(tab.section("Aliases")).to_contain_text(re.compile("production.*staging"))
    tab.photograph("model-aliases")
    tab.button("Remove “production”").click()
    tab.button("Remove", tab.dialog).click()
    expect(tab.section("Aliases")).not_to_contain_text("production")
    assert api.get(f"{project.path}/models").json()["items"][0]["aliases"] == {"staging": 1}


def test_a_wrong_image_is_shown_in_chinese(open_tab, site, session, run):
    tab = open_tab(site.url, storage_state=session, locale="zh-CN")
    tab.page.goto(run)
    tab.choose("模型", "Shades")
    tab.photograph("report-zh")
    tab.section("评估结果").get_by_role("button", name="行“dark”被预测为“light”").click()
    worst = tab.dialog.get_by_role("listitem").first
    expect(worst).to_contain_text("实际值: dark")
    expect(worst.get_by_role("img", name="dark/stray.png")).not_to_have_js_property("naturalWidth", 0)
    tab.photograph("report-zh-images", "dark")


def test_a_nodes_drawer_shows_the_report_on_its_model(tab, run):
    tab.page.goto(run)
    tab.button("Spending", tab.page.get_by_role("table")).click()
    expect(tab.dialog.get_by_role("group", name="RMSE")).to_contain_text("Baseline")
    expect(tab.dialog.get_by_role("img").locator("canvas")).to_have_count(2)
    tab.photograph("report-drawer")
