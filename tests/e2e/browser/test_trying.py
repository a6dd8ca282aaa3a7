"""Imported models in the endpoint's form, in each snippet as it is shown, and on a whole dataset."""

import json
import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from scipy.special import softmax

from modelyard.client import Client
from tests.e2e.browser.snippets import CLIENTS, run_snippet
from tests.support import foreign_models
from tests.support.requirements import require_program

pytestmark = pytest.mark.slow

SIZES = (3, 4, 2)
COLUMNS = ["it's $(id) {key}", '猫 "\\n" <b>', "weight"]
ROWS = np.array([[1.5, -2, 0.25], [-9, 4, 30]])
CHANCES = softmax(foreign_models.network_logits(ROWS, SIZES), axis=1)
CLASSES = ["keep", "leave"]


@pytest.fixture
def client(site, api, project):
    require_program("curl")
    with Client(site.url, api.headers["Authorization"].removeprefix("Bearer "), project.id) as client:
        yield client
        for endpoint in client.endpoints.list():
            client.endpoints.delete(endpoint.id)


def open_endpoint(tab, client, project, model):
    """Gives the variables that its snippets need."""
    deployment = client.endpoints.deploy(model)
    tab.page.goto(f"{project.path}/endpoints/{deployment.endpoint.id}")
    tab.expect_state("ready")
    return {"MODELYARD_KEY": deployment.key}


def holds(output, wanted):
    numbers = [float(number) for number in re.findall(r"-?\d+\.\d*(?:e[-+]?\d+)?", output)]
    return all(np.isclose(numbers, number, rtol=1e-4, atol=1e-6).any() for number in np.ravel(wanted))


def test_a_table_model_answers_a_row_a_file_every_snippet_and_a_dataset(tab, client, project, tmp_path):
    network = foreign_models.onnx_network(tmp_path / "model.onnx", SIZES)
    client.models.import_file(network, name="members", classes=CLASSES, columns=COLUMNS)
    key = open_endpoint(tab, client, project, "members")
    for name, value in zip(COLUMNS, ROWS[0], strict=True):
        tab.field(name).fill(str(value))
    tab.button("Predict").click()
    expect(tab.page.get_by_role("group", name="Prediction", exact=True)).to_be_visible()
    for name in CLIENTS:
        assert holds(output := run_snippet(tab, name, tmp_path, **key), CHANCES[0]), (name, output)
    tab.photograph("endpoint-try-row")

    pl.DataFrame(ROWS, COLUMNS).write_csv(file := tmp_path / "-it's rows.csv")
    tab.section("Try it").get_by_text("A file", exact=True).click()
    with tab.page.expect_file_chooser() as chooser:
        tab.button("File").click()
    chooser.value.set_files(file)
    tab.button("Predict").click()
    cells = tab.page.get_by_role("group", name="Predictions").locator("tbody td:nth-child(2)")
    expect(cells).to_have_text(labels := [CLASSES[best] for best in CHANCES.argmax(1)])
    for name in ("curl", "Python"):
        assert holds(output := run_snippet(tab, name, tmp_path, **key), CHANCES), (name, output)
    tab.photograph("endpoint-try-file", "dark")
    address = tab.page.get_by_role("link", name="OpenAPI description").get_attribute("href")
    assert any(path.endswith("/predict") for path in tab.page.request.get(address).json()["paths"])

    pl.DataFrame(ROWS, [*COLUMNS[:2], "kg"]).with_columns(who=pl.Series(["ann", "bo"])).write_csv(file)
    client.datasets.upload(file, name="people")
    tab.link("members, version 1").click()
    tab.button("Predict a dataset").click()
    tab.choose("Dataset", "people")
    tab.expect_refusal(422)
    tab.button("Start", tab.dialog).click()
    expect(tab.dialog).to_contain_text('It lacks the column "weight"')
    tab.choose("weight", "kg")
    tab.dialog.get_by_text("Choose columns to keep").click()
    tab.choose("Kept columns", "who")
    tab.field("Name of the result").click()
    tab.photograph("batch-start")
    tab.button("Start", tab.dialog).click()
    expect(tab.heading).to_have_text("people-predictions")
    tab.expect_state("succeeded")
    expect(tab.section("First rows").locator("tbody td:first-child")).to_have_text(labels)
    expect(tab.section("First rows").locator("tbody td:last-child")).to_have_text(["ann", "bo"])
    expect(tab.section("Lineage")).to_contain_text("weight ← kg")
    tab.photograph("batch", "dark")
    tab.link("Open the result").click()
    tab.link("Predicted by members v1 from people v1").click()
    tab.section("Lineage").wait_for()
    tab.go("Batch predictions")
    expect(tab.page.get_by_role("row", name="people-predictions")).to_contain_text("Succeeded")
    tab.photograph("batches")


def test_a_tensor_model_answers_its_form_and_every_snippet(tab, client, project, tmp_path):
    (file := tmp_path / "model.onnx").write_bytes(foreign_models.strongest_colour().SerializeToString())
    client.models.import_file(file, name="colours")
    key = open_endpoint(tab, client, project, "colours")
    field = tab.section("Try it").get_by_label("pixels", exact=True)

    # The field starts empty, which stands for zeros.
    with tab.page.expect_download() as download:
        tab.button("request.json").click()
    download.value.save_as(tmp_path / "request.json")
    for name in ("curl", "TF Serving"):
        assert "[[0.0,0.0,0.0]]" in run_snippet(tab, name, tmp_path, **key)

    field.fill("[[1, 2], [3]]")
    expect(tab.section("Try it")).to_contain_text("The lists are not all of one length.")
    field.fill("[[1, 2]]")
    tab.expect_refusal(422)
    tab.button("Predict").click()
    expect(tab.section("Try it").get_by_role("alert")).to_contain_text("pixels")
    means = [0.25, 7.5, -3.125]
    field.fill(json.dumps([[[[mean] * 12] * 12 for mean in means]]))
    tab.button("Predict").click()
    expect(tab.page.get_by_role("group", name="Outputs")).to_contain_text("[[0.25,7.5,-3.125]]")
    for name in CLIENTS:
        assert holds(output := run_snippet(tab, name, tmp_path, **key), means), (name, output)
    tab.photograph("endpoint-try-tensors")
