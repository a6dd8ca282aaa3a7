"""Importing a model in the browser, and comparing and downloading its versions."""

import numpy as np
import pytest
from playwright.sync_api import expect

from modelyard.bundle import Bundle
from tests.support.foreign_models import network_logits, onnx_network

pytestmark = pytest.mark.slow

SIZES = (12, 3)


def choose_file(tab, path):
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Drop a model here, or click to choose").click()
    chooser.value.set_files(path)


def write(tab, label, text):
    tab.page.get_by_role("textbox", name=label, exact=True).fill(text)


def test_a_file_is_imported_twice_and_its_versions_are_compared(tab, project, tmp_path):
    page, network = tab.page, onnx_network(tmp_path / "Pet net.onnx", SIZES)
    page.goto(f"{project.path}/models")
    tab.link("Import a model").click()
    choose_file(tab, network)
    expect(tab.field("Name")).to_have_value("Pet-net")
    write(tab, "Metrics", "accuracy = 0.5")
    write(tab, "Class names", "cat\ndog")
    tab.button("Import").click()
    expect(page.get_by_role("alert").filter(has_text="There are 2 class names")).to_be_visible()

    write(tab, "Class names", "cat\ndog\n<b>fox</b>")
    tab.button("Import").click()
    expect(tab.heading).to_have_text("Pet-net")
    expect(tab.section("Inputs")).to_contain_text("[-1, 12]")
    expect(tab.section("Output")).to_contain_text("<b>fox</b>")
    expect(tab.section("Lineage")).to_contain_text("Pet net.onnx")
    tab.photograph("model-imported")
    with page.expect_download() as download:
        tab.link("Download").click()
    assert download.value.suggested_filename == "Pet-net-1.bundle.zip"
    row = np.ones((1, 12), np.float32)
    outputs = Bundle.load(download.value.path()).infer({"input": row})
    np.testing.assert_allclose(outputs["output"], network_logits(row, SIZES), atol=1e-5)

    tab.link("Import a version").click()
    choose_file(tab, network)
    write(tab, "Metrics", "accuracy = 0.75")
    tab.section("Inputs and outputs").get_by_text("Images", exact=True).click()
    tab.field("Width").fill("2")
    tab.field("Height").fill("2")
    tab.photograph("model-import", "dark")
    tab.button("Import").click()
    tab.link("Compare").click()
    expect(tab.section("Metrics").get_by_role("row", name="Accuracy")).to_contain_text("Better+25%")
    expect(page.get_by_role("status").filter(has_text="It takes columns instead of tensors")).to_be_visible()
    tab.photograph("model-comparison")
    tab.choose("Compare from", "Version 2")
    expect(tab.section("Signature")).to_contain_text("Nothing differs")
