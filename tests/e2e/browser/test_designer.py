"""The network designer, by mouse and by keyboard."""

import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from modelyard_training.graph.builder import Builder
from tests.e2e.browser.canvas import Canvas, centre
from tests.e2e.browser.project import node_of
from tests.support.images import encoded, write_folder

pytestmark = pytest.mark.slow


class Designer(Canvas):
    def wire_between(self, source, target):
        return self.page.locator(f'.react-flow__edge[data-id="{source}:{target}"]')

    def label(self, source, target):
        return self.wire_between(source, target).locator("text")

    def insert(self, title, source, target):
        self.palette(title).scroll_into_view_if_needed()
        self.drag(self.palette(title), *centre(self.label(source, target)))

    def draw_wire(self, source, target):
        self.drag(self.card(source).locator(".source"), *centre(self.card(target)))

    def figure(self, name):
        return self.page.get_by_role("complementary", name="Settings").get_by_role("group", name=name)


def stripes(number, upright):
    """Noisy stripes whose phase varies, so that no single pixel tells the class."""
    random = np.random.default_rng([number, upright])
    pixels = 128 + 80 * np.sin(np.arange(12) * 1.6 + random.uniform(0, 7)) + random.normal(0, 12, (12, 12))
    return encoded(Image.fromarray((pixels if upright else pixels.T).clip(0, 255).astype(np.uint8)))


def image_pipeline(tab, project, folder):
    kinds = {"upright": True, "level": False}
    files = {
        f"{kind}/{number}.png": stripes(number, upright) for kind, upright in kinds.items() for number in range(40)
    }
    tab.page.goto(f"{project.path}/datasets/new")
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Upload a folder").click()
    chooser.value.set_files(write_folder(folder, files))
    tab.button("Create the dataset").click()
    expect(tab.page.get_by_role("listbox", name="Images")).to_be_visible()
    (dataset,) = project.api.get(f"{project.path}/datasets").json()["items"]

    p = Builder()
    train, test = p.split(p.resize_images(p.dataset(dataset=dataset["id"]), height=12, width=12, channels=1))
    network = p.network(p.prepare(train, target="label"), architecture={"layers": []})
    p.evaluate(p.train(network, epochs=30, batch_size=16, learning_rate=0.02), test)
    body = {"name": "Stripes", "graph": p.graph().model_dump(mode="json")}
    return project.api.post(f"{project.path}/pipelines", json=body).json()


def test_a_cnn_with_a_skip_connection_is_dragged_together_mended_and_trained(tab, project, tmp_path):
    pipeline = image_pipeline(tab, project, tmp_path / "stripes")
    designer = Designer(tab)
    tab.page.goto(project.address_of(pipeline))
    designer.card("network").dblclick()
    expect(designer.label("input", "output")).to_have_text("144")

    designer.insert("Image", "input", "output")
    expect(designer.label("image_input", "output")).to_have_text("12×12×1")
    designer.insert("Conv 2D", "image_input", "output")
    tab.field("Filters").fill("8")
    designer.insert("Activation", "conv_2d", "output")
    designer.insert("Conv 2D", "activation", "output")
    designer.insert("Max pool 2D", "conv_2d_2", "output")
    expect(designer.label("max_pool_2d", "output")).to_have_text("6×6×32")
    # A 3×3 window over one channel, for 8 filters and their biases, at 144 pixels.
    expect(designer.card("conv_2d")).to_contain_text("80 params21.9 kFLOPs")

    designer.draw_wire("activation", "max_pool_2d")
    tab.page.get_by_role("option", name="Add", exact=True).click()
    note = tab.page.get_by_role("note")
    expect(note).to_have_text(
        'Add "add" needs inputs of one shape but gets 12×12×32 from "conv_2d_2" and 12×12×8 from "activation". '
        "Give both branches the same number of filters, or put a convolution with a window of 1 on one."
    )
    expect(designer.card("add").get_by_role("img", name=re.compile("needs inputs of one shape"))).to_be_visible()
    expect(note).to_be_in_viewport(ratio=1)
    tab.photograph("50-designer-mismatch")
    designer.card("conv_2d_2").click()
    tab.field("Filters").fill("8")

    expect(note).to_contain_text('needs a flat input but gets 6×6×8 from "max_pool_2d". Put a Flatten between them.')
    tab.photograph("51-designer-remedy", "dark")
    tab.button("Insert Flatten", note).click()
    expect(designer.label("flatten", "output")).to_have_text("288")
    expect(designer.label("activation", "add")).to_have_text("2: 12×12×8")
    designer.expect_ready()
    designer.card("flatten").click()
    tab.page.keyboard.press("Escape")
    expect(designer.figure("Parameters")).to_contain_text(f"{80 + (9 * 8 * 8 + 8) + (288 * 2 + 2):,}")
    expect(tab.page.get_by_text("for each of 16 rows in a batch")).to_be_visible()
    designer.expect_saved()
    tab.photograph("52-designer")

    designer.run()
    tab.expect_state("succeeded", "failed")
    expect(tab.page.get_by_role("log")).to_contain_text("with 1,242 weights")
    expect(tab.page.get_by_role("group", name="Accuracy").first).to_contain_text("100%")


def test_layers_become_a_block_that_is_repeated_opened_and_undone(tab, project):
    pipeline = project.pipeline()
    designer, keys = Designer(tab), tab.page.keyboard
    tab.page.goto(project.address_of(pipeline))
    designer.card("network").dblclick()
    designer.card("dense_2").click()
    designer.card("activation_2").click(modifiers=["Shift"])
    tab.button("Make a block").click()
    designer.expect_chain("dense_1", "activation_1", "dropout_1", "block")
    tab.field("Block name").fill("stage")
    tab.field("Repeat").fill("3")
    expect(designer.card("block")).to_contain_text(f"stage2 layers · Repeat 3{129 * 64 + 2 * 65 * 64:,} params")
    tab.page.get_by_role("switch", name="Skip connection").check()
    expect(tab.page.get_by_role("note")).to_contain_text('gets 128 values from "dropout_1"')
    tab.photograph("53-designer-block")

    designer.card("block").dblclick()
    tab.page.wait_for_url("**block=block")
    designer.expect_saved()
    tab.page.reload()
    designer.expect_chain("dense_2", "activation_2")
    designer.card("dense_2").click()
    tab.field("Units").fill("128")
    designer.expect_ready()
    designer.card("dense_2").click()
    keys.press("Control+d")
    designer.expect_chain("dense_2", "dense_2_2", "activation_2")
    expect(designer.card("dense_2_2")).to_be_focused()
    keys.press("ArrowDown")
    designer.expect_chain("dense_2", "activation_2", "dense_2_2")
    tab.photograph("54-designer-inside-block", "dark")
    keys.press("u")
    expect(designer.card("block")).to_contain_text(f"{3 * 2 * 129 * 128:,} params")

    tab.button("Start from").click()
    expect(tab.page.get_by_role("menuitem", name="Image CNN")).to_be_disabled()
    tab.photograph("55-designer-presets")
    tab.page.get_by_role("menuitem", name="Two hidden layers").click()
    designer.expect_chain("dense_1", "activation_1", "dropout_1", "dense_2", "activation_2")
    tab.button("Undo").click()
    designer.expect_chain("dense_1", "activation_1", "dropout_1", "block")
    designer.expect_saved()
    stored = node_of(project.stored(pipeline), "network")["params"]["architecture"]
    assert stored["layers"][-1]["params"] == {"block": "stage", "repeat": 3, "skip": True}
    assert [(block["name"], block["output"]) for block in stored["blocks"]] == [("stage", "dense_2_2")]
