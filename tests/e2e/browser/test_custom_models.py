"""Registering a job's files with a predict.py that is written on the page, and importing a folder that has one."""

import pytest
from playwright.sync_api import expect

from tests.support.code_models import model_folder
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

TRAIN = """
import json, os
json.dump({"<b>tea</b>": 3.5, "cake": 4.5}, open(os.environ["MODELYARD_OUTPUT_DIR"] + "/prices.json", "w"))
open(os.environ["MODELYARD_OUTPUT_DIR"] + "/other.onnx", "w").write("not tried")
"""
PREDICT = """\
import json

EXAMPLE = [{"item": "<b>tea</b>", "count": 2}, {"item": "cake", "count": 1}]


def load(folder):
    return json.loads((folder / "prices.json").read_text())


def predict(prices, rows):
    return [{"prediction": prices[row["item"]] * row["count"], "bulk": row["count"] > 5} for row in rows]
"""


def test_a_jobs_files_get_a_predict_py_and_answer_and_a_folder_becomes_the_next_version(tab, project, api, tmp_path):
    page, job = tab.page, api.post(f"{project.path}/jobs", json={"script": TRAIN, "name": "Menu prices"}).json()["id"]
    eventually(lambda: api.get(f"/jobs/{job}").json()["state"] == "succeeded", timeout=180)
    page.goto(f"{project.path}/models/register?job={job}")
    expect(page.get_by_role("radio", name="other.onnx")).to_be_checked()
    expect(tab.field("Name")).to_have_value("Menu-prices")
    page.get_by_role("radio", name="Write a predict.py").click()
    tab.choose("The model’s files", "prices.json")
    code = page.get_by_role("textbox", name="Code", exact=True)
    code.fill(PREDICT.replace('row["item"]', 'row["iten"]'))
    tab.button("Register").click()
    expect(page.get_by_role("alert").filter(has_text="predict.py, line 11: KeyError: 'iten'")).to_be_visible()
    expect(tab.section("Log")).to_contain_text("Traceback (most recent call last)")
    page.reload()
    expect(code).to_have_value(PREDICT.replace('row["item"]', 'row["iten"]'))
    expect(tab.section("Log")).to_contain_text("KeyError")
    tab.photograph("model-register")

    code.fill(PREDICT)
    tab.button("Register").click()
    expect(tab.heading).to_have_text("Menu-prices")
    expect(tab.section("predict.py")).to_contain_text('"<b>tea</b>"')
    expect(tab.section("Outputs").get_by_role("row", name="bulk")).to_contain_text("bool")
    expect(tab.link("Menu prices", tab.section("Lineage")).first).to_have_attribute(
        "href", f"{project.path}/jobs/{job}"
    )
    tab.photograph("model-of-code", "dark")
    (model,) = api.get(f"{project.path}/models").json()["items"]
    endpoint = api.post(f"{project.path}/endpoints", json={"model_id": model["id"]}).json()["endpoint"]["id"]

    folder = model_folder(
        tmp_path / "menu", PREDICT, **{"prices.json": '{"<b>tea</b>": 1.5, "cake": 2}', ".env": "KEY=1"}
    )
    tab.link("Import a version").click()
    with page.expect_file_chooser() as chooser:
        tab.button("Upload a folder").click()
    chooser.value.set_files(folder)
    expect(tab.button("Import")).to_be_enabled()
    tab.photograph("model-import-of-code")
    tab.button("Import").click()
    expect(tab.link("Compare")).to_be_visible()
    expect(tab.section("Files")).to_contain_text("2 files")

    page.goto(f"{project.path}/endpoints/{endpoint}")
    tab.expect_state("ready")
    tab.field("count").fill("6")
    tab.button("Predict").click()
    expect(page.get_by_role("group", name="Prediction", exact=True)).to_contain_text("21")
    expect(page.get_by_role("group", name="Outputs", exact=True)).to_contain_text("true")
    tab.photograph("endpoint-of-code")
    api.delete(f"/endpoints/{endpoint}")
