"""From the setup link to a `curl` line that answers, by mouse, against real processes."""

import csv
import json
import os
import subprocess
from collections import Counter

import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_wine

from tests.e2e.browser.canvas import Canvas
from tests.support.hosts import are_apart, site_for_users
from tests.support.requirements import require_program

# Names that a careless page would run as markup, and a careless command line as code.
GROWERS = ["Barolo", "<b>Grignolino</b>", "Barbera d'Asti"]
CELLARS = ["north", "O'Neil's $(cellar)"]
MEASURES = ["alcohol", "malic_acid", "flavanoids", "color_intensity", "proline"]


@pytest.fixture
def wines(tmp_path):
    """Five measurements, one with gaps, a category and the target."""
    source = load_wine()
    columns = [source.feature_names.index(name) for name in MEASURES]
    path = tmp_path / "wines.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*MEASURES, "cellar", "grower"])
        for number, (row, grower) in enumerate(zip(source.data[:, columns].tolist(), source.target, strict=True)):
            if number % 15 == 3:
                row[1] = ""
            writer.writerow([*row, CELLARS[number % 2], GROWERS[grower]])
    return path


@pytest.mark.timeout(600)
def test_a_new_user_gets_from_the_setup_link_to_a_served_model(open_tab, wines, tmp_path_factory):
    require_program("curl")
    with site_for_users(tmp_path_factory.mktemp("journey"), fresh=True) as site:
        tab = open_tab(site.url)
        create_the_admin(tab, site.setup_link)
        assert tab.page.evaluate("isSecureContext") is not are_apart()
        upload_and_inspect(tab, wines)
        draw_the_pipeline(Canvas(tab))
        build_the_network(Canvas(tab))
        run_and_read_the_results(tab)
        deploy(tab)
        call_the_endpoint(tab)
        # A page that went on polling would log errors once the site is gone.
        tab.page.goto("about:blank")


def create_the_admin(tab, link):
    tab.page.goto("/")
    expect(tab.page.get_by_text("printed in the terminal")).to_be_visible()
    tab.photograph("01-setup-needed")

    tab.page.goto(link)
    tab.fill_in_account("grace")
    tab.photograph("02-setup")
    tab.button("Create the admin").click()
    expect(tab.page.locator("[aria-current=step]")).to_contain_text("Add data")
    tab.photograph("03-home-new")


def upload_and_inspect(tab, wines):
    page = tab.page
    tab.link("Add a dataset").click()
    expect(page.get_by_text("Iris flowers")).to_be_visible()
    tab.photograph("04-add-dataset")
    tab.upload(wines)
    expect(tab.heading).to_have_text("wines")
    expect(page.get_by_text("178 rows")).to_be_visible()
    expect(page.get_by_role("row").nth(1)).to_contain_text("14.23")
    tab.photograph("05-dataset-rows")

    tab.button("4").click()
    expect(page.get_by_role("cell", name=GROWERS[1], exact=True)).to_have_count(20)
    page.get_by_role("tab", name="Profile").click()
    expect(page.get_by_role("row").filter(has_text="malic_acid")).to_contain_text("12 (6.7%)")
    tab.photograph("06-dataset-columns")


def draw_the_pipeline(canvas):
    tab = canvas.tab
    tab.go("Pipelines")
    tab.button("Blank pipeline").click()
    tab.field("Name").fill("Wine growers")
    tab.button("Create").click()
    expect(canvas.area).to_contain_text("Drag a component here")
    tab.photograph("07-canvas-empty")

    cards = [("Dataset", 420), ("Split", 420), ("Prepare features", 290), ("Network", 290), ("Train", 290)]
    for row, (title, x) in enumerate([*cards, ("Evaluate", 420)]):
        canvas.drop(title, x, 80 + 112 * row)
        expect(canvas.area.get_by_role("group", name=title, exact=True)).to_be_visible()

    canvas.wire("dataset.table", "train.network")
    expect(tab.page.get_by_role("alert").filter(has_text="That input takes “network”")).to_be_visible()
    expect(canvas.wires).to_have_count(0)
    tab.photograph("08-canvas-unwired")

    wires = {
        "split.table": "dataset.table",
        "prepare.table": "split.train",
        "network.features": "prepare.features",
        "train.network": "network.network",
        "evaluate.model": "train.model",
        "evaluate.table": "split.test",
    }
    for number, (target, source) in enumerate(wires.items(), 1):
        canvas.wire(source, target)
        expect(canvas.wires).to_have_count(number)

    canvas.card("dataset").click()
    tab.choose("Dataset", "wines")
    canvas.card("prepare").click()
    tab.choose("Target", "grower")
    canvas.card("train").click()
    tab.field("Model name").fill("growers")
    tab.field("Learning rate").fill("1e-2")
    canvas.expect_ready()
    expect(canvas.card("train")).to_contain_text("growers")
    tab.photograph("09-canvas")


def build_the_network(canvas):
    tab = canvas.tab
    canvas.card("network").dblclick()
    expect(canvas.card("output")).to_be_visible()
    ids = [card.get_attribute("data-id") for card in canvas.area.locator(".react-flow__node").all()]
    layers = [id for id in ids if id not in ("input", "output")]
    while layers:
        canvas.delete(layers.pop(len(layers) // 2))
        canvas.expect_chain(*layers)

    canvas.drag_between(canvas.palette("Dense"), "input", "output")
    tab.field("Units").fill("24")
    canvas.drag_between(canvas.palette("Dropout"), "dense", "output")
    canvas.expect_chain("dense", "dropout")
    canvas.drag_between(canvas.palette("Activation"), "input", "dense")
    canvas.expect_chain("activation", "dense", "dropout")
    canvas.drag_between(canvas.card("activation"), "dense", "dropout")
    canvas.expect_chain("dense", "activation", "dropout")

    # Five numbers, a flag for the one with gaps, and two cellars.
    expect(canvas.wires).to_have_text(["8", "24", "24", "24"])
    expect(canvas.card("dense")).to_contain_text(f"{8 * 24 + 24} params")
    expect(canvas.card("output")).to_contain_text(f"3 units{24 * 3 + 3} params")
    canvas.expect_saved()
    tab.photograph("10-layers")

    tab.page.reload()
    canvas.expect_chain("dense", "activation", "dropout")
    tab.link("Back to the pipeline").click()
    canvas.expect_ready()


def run_and_read_the_results(tab):
    Canvas(tab).run()
    tab.expect_state("succeeded", "failed")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    expect(tab.section("Graph").get_by_role("img", name="Succeeded")).to_have_count(6)
    expect(tab.page.get_by_role("log")).to_contain_text("epoch 100 of 100")
    expect(tab.section("Loss curve").locator("canvas")).to_be_visible()
    tab.photograph("11-run")
    tab.photograph("11-run-dark", "dark")

    with tab.page.expect_download() as download:
        tab.link("Download predictions").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        outcomes = Counter((row["grower"], row["prediction"]) for row in csv.DictReader(file))
    matrix = tab.page.get_by_role("table", name="Confusion matrix")
    classes = matrix.get_by_role("rowheader").all_inner_texts()
    assert sorted(classes) == sorted(GROWERS)
    expect(matrix.locator("tbody td")).to_have_text([str(outcomes[a, b]) for a in classes for b in classes])

    accuracy = sum(outcomes[name, name] for name in GROWERS) / outcomes.total()
    assert accuracy > 0.85
    shown = f"{100 * accuracy:.1f}".removesuffix(".0")
    expect(tab.page.get_by_role("group", name="Accuracy", exact=True)).to_contain_text(f"Accuracy{shown}%Baseline")


def deploy(tab):
    tab.go("Models")
    tab.link("growers").click()
    expect(tab.section("Lineage").get_by_role("link")).to_contain_text(["wines, version 1", "Wine growers"])
    expect(tab.section("Inputs").get_by_role("row")).to_contain_text([*MEASURES, "cellar"])
    tab.photograph("12-model")
    tab.button("Deploy").click()
    tab.button("Deploy", tab.dialog).click()
    tab.expect_state("ready")


def call_the_endpoint(tab):
    # The set's last wine, with one measurement missing.
    for name, text in zip([*MEASURES, "cellar"], ["14.13", "", "0.76", "9.2", "560", CELLARS[1]], strict=True):
        tab.field(name).fill(text)
    tab.page.keyboard.press("Escape")
    tab.button("Predict").click()
    prediction = tab.page.get_by_role("group", name="Prediction")
    expect(prediction).to_contain_text(f"Predicted grower{GROWERS[2]}")
    tab.photograph("13-endpoint")

    command = tab.copy("Copy the curl command")
    answer = run_in_a_shell(command)["predictions"][0]
    assert answer["prediction"] == GROWERS[2]
    expect(prediction).to_contain_text(f"{100 * answer['probabilities'][GROWERS[2]]:.1f}".removesuffix(".0") + "%")

    key = tab.copy("Copy the secret")
    assert key in command
    tab.page.reload()
    expect(tab.section("Call it")).to_contain_text("$MODELYARD_KEY")
    assert key not in tab.page.content()
    assert run_in_a_shell(tab.copy("Copy the curl command"), MODELYARD_KEY=key)["predictions"]


def run_in_a_shell(command, **variables):
    environment = {"PATH": os.environ["PATH"], **variables}
    done = subprocess.run(["sh", "-c", command], env=environment, capture_output=True, check=True, timeout=60)
    return json.loads(done.stdout)
