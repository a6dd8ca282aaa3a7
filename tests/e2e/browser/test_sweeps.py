import re

import pytest
from playwright.sync_api import expect

from tests.support.foreign_models import onnx_network
from tests.support.sweeps import DESCENT, residual_graph
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def set_values(page, name, *values):
    field = page.get_by_role("group", name=name, exact=True).get_by_placeholder("Type a value")
    for _ in range(4):
        field.press("Backspace")
    for value in values:
        field.fill(value)
        field.press("Enter")
    field.blur()


def test_a_job_is_swept_brushed_and_its_best_model_registered(tab, api, project, tmp_path):
    model = onnx_network(tmp_path / "model.onnx", (2, 2))
    script = f"open('untrained.onnx', 'wb').write({model.read_bytes()!r})\n{DESCENT}"
    body = {"script": script, "filename": "descent.py", "arguments": ["--rate", "0.3", "--mood", "calm"]}
    job = api.post(f"{project.path}/jobs", json=body | {"cpus": 0.25, "memory_gb": 0, "keep": ["outputs"]}).json()
    page = tab.page
    page.goto(project.path)
    tab.go("Sweeps")
    expect(page.get_by_text("No sweeps yet")).to_be_visible()
    eventually(lambda: api.get(f"/jobs/{job['id']}").json()["state"] == "succeeded")
    tab.link("New sweep").click()
    tab.field("Choose a job").click()
    page.get_by_role("option", name="descent.py").click()

    expect(tab.field("Metric")).to_have_value("loss")
    expect(tab.button("Start the sweep")).to_be_disabled()
    tab.button("rate").click()
    tab.button("mood").click()
    set_values(page, "mood", "<b>calm</b>", "broken")
    page.get_by_text("Grid", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("A grid needs a list of values, or a step, for rate.")
    for label, text in [("From", "0.2"), ("To", "0.35"), ("Step", "0.05"), ("At a time", "4"), ("Name", "Descent")]:
        tab.field(label).fill(text)
    tab.choose("Pruning", "None")
    expect(page.get_by_role("status")).to_have_text("8 trials of 8 combinations, 4 at a time.")
    tab.photograph("sweep-form")
    tab.button("Start the sweep").click()

    tab.expect_state("succeeded")
    expect(page.get_by_role("group", name="Progress")).to_contain_text(
        re.compile("8 of 8 trials.*4 succeeded.*4 failed")
    )
    expect(tab.section("Best trial")).to_contain_text(re.compile(r"4\.78e-6.*rate0\.35mood<b>calm</b>"))
    expect(tab.section("Importances")).to_contain_text("rate100%")
    rows = tab.section("Trials").locator("tbody tr")
    expect(rows).to_have_count(8)
    expect(rows.last).to_contain_text("This trial is broken.")
    tab.section("Curves").get_by_role("figure", name="loss").scroll_into_view_if_needed()
    expect(tab.section("Curves").get_by_role("img", name="loss").first).to_be_visible()
    tab.button("Register the model").click()
    expect(tab.link("Registered as descent, version 1")).to_be_visible()
    tab.photograph("sweep")

    rate = page.get_by_role("button", name="Pick trials by rate")
    rate.hover(position={"x": 13, "y": 2})
    box = rate.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 13, box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    expect(rows).to_have_count(4)
    page.get_by_role("button", name="Pick trials by mood").press("ArrowDown")
    page.wait_for_url(re.compile("brush=rate.*mood"))
    page.reload()
    expect(rows).to_have_text([re.compile(r"Best.*0\.35<b>"), re.compile(r"Succeeded.*0\.3<b>")])
    expect(page.locator("[data-trial]")).to_have_count(2)
    tab.photograph("sweep-brushed-dark", "dark")
    tab.button("Show all").click()
    expect(rows).to_have_count(8)

    tab.go("Sweeps")
    expect(page.get_by_role("row", name="Descent")).to_contain_text("8 of 8 trials")
    tab.photograph("sweeps")


def test_a_canvas_sweep_is_checked_started_stopped_and_given_more_trials(tab, api, project):
    dataset = api.post(f"{project.path}/datasets/sample", json={"sample": "iris"}).json()
    graph = residual_graph(dataset["id"])
    next(node for node in graph["nodes"] if node["id"] == "train")["params"].update(epochs=100_000, patience=100_000)
    pipeline = api.post(f"{project.path}/pipelines", json={"name": "Residual", "graph": graph}).json()
    page = tab.page
    page.goto(project.address_of(pipeline))
    tab.button("Sweep").click()
    expect(tab.field("Metric")).to_have_value("train/validation_loss")
    tab.button("Network › stem › Units").click()
    tab.button("Network › body › Repeat").click()
    tab.expect_refusal(422)
    tab.button("Start the sweep").click()
    expect(page.get_by_role("alert")).to_contain_text("With network.stem.units = 4")

    tab.button("Tie to another", page.get_by_role("group", name="network.stem.units")).click()
    tab.choose("Also set", "Network › unit › dense › Units")
    tab.field("At a time").fill("1")
    tab.photograph("sweep-form-canvas")
    tab.button("Start the sweep").click()
    expect(tab.section("Trials").locator("tbody tr")).to_have_count(1)
    tab.photograph("sweep-running")

    def stop():
        tab.button("Stop").click()
        tab.button("Stop", tab.dialog).click()
        tab.expect_state("stopped")

    stop()
    progress = page.get_by_role("group", name="Progress")
    expect(progress).to_contain_text("1 stopped")
    tab.button("Add trials").click()
    tab.field("More trials").fill("2")
    tab.button("Add", tab.dialog).click()
    expect(progress).to_contain_text("1 of 3 trials")
    stop()
    tab.button("Delete").click()
    tab.button("Delete", tab.dialog).click()
    expect(page.get_by_text("No sweeps yet")).to_be_visible()
