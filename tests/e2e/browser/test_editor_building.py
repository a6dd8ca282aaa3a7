"""The canvas: adding, wiring, copying and undoing, by mouse and by keyboard."""

import json

import pytest
from playwright.sync_api import expect

from tests.e2e.browser.canvas import Canvas, centre, open_editor
from tests.e2e.browser.project import node_of

pytestmark = pytest.mark.slow


def blank(project, name="Blank"):
    return project.api.post(f"{project.path}/pipelines", json={"name": name}).json()


def wires_of(pipeline):
    return {"{source}.{source_port}:{target}.{target_port}".format(**edge) for edge in pipeline["graph"]["edges"]}


def test_a_pipeline_is_built_wired_moved_and_pruned_without_a_mouse(tab, project):
    project.api.post(f"{project.path}/datasets/sample", json={"sample": "iris"})
    pipeline = blank(project)
    tab.page.goto(project.address_of(pipeline))
    canvas, keyboard = Canvas(tab), tab.page.keyboard
    expect(canvas.problems).to_contain_text("empty")

    def choose(field, option):
        keyboard.press("e")
        expect(tab.field(field)).to_be_focused()
        keyboard.type(option)
        expect(tab.page.get_by_role("option", name=option)).to_be_visible()
        for key in ("ArrowDown", "Enter", "Escape"):
            keyboard.press(key)
        expect(canvas.selected).to_be_focused()

    def add(title, id):
        keyboard.press("a")
        canvas.pick(title)
        expect(canvas.card(id)).to_be_focused()

    keyboard.press("/")
    keyboard.type("dataset")
    keyboard.press("Enter")
    expect(canvas.card("dataset")).to_be_focused()
    choose("Dataset", "iris")
    add("Split", "split")
    add("Prepare features", "prepare")
    expect(canvas.card("dataset")).to_contain_text("150 rows")
    expect(tab.field("Target")).to_have_attribute("placeholder", "Choose a column")
    choose("Target", "species")
    add("Random forest", "random_forest")
    add("Evaluate", "evaluate")
    add("Sample", "sample")
    keyboard.press("Delete")

    keyboard.press("g")
    canvas.pick("Split")
    expect(canvas.card("split")).to_be_focused()
    keyboard.press("w")
    canvas.pick("test → Evaluate")
    canvas.expect_ready()
    keyboard.press("Alt+ArrowUp")
    expect(canvas.card("dataset")).to_be_focused()
    for key in ("ArrowRight", "Shift+ArrowRight", "F2"):
        keyboard.press(key)
    keyboard.type("Flowers")
    expect(canvas.card("dataset")).to_contain_text("Flowers")
    keyboard.press("Escape")
    expect(canvas.card("dataset")).to_be_focused()
    keyboard.press("?")
    expect(tab.dialog).to_contain_text("Run up to this node")
    tab.photograph("editor-shortcuts")

    canvas.expect_saved()
    stored = project.stored(pipeline)
    assert (node_of(stored, "dataset")["label"], node_of(stored, "dataset")["position"]) == (
        "Flowers",
        {"x": 40, "y": 0},
    )
    assert wires_of(stored) == {
        "dataset.table:split.table",
        "split.train:prepare.table",
        "prepare.features:random_forest.features",
        "random_forest.model:evaluate.model",
        "split.test:evaluate.table",
    }


def test_nodes_come_from_loose_wires_and_the_clipboard_and_every_step_is_undone(tab, project):
    pipeline = project.pipeline()
    canvas, keyboard = open_editor(tab, project, pipeline), tab.page.keyboard
    count = len(pipeline["graph"]["nodes"])

    x, y = centre(canvas.card("split"))
    canvas.drag(canvas.port("source", "split.test"), x + 230, y + 130)
    expect(tab.dialog.get_by_role("option", name="Filter").first).to_be_visible()
    expect(tab.dialog.get_by_role("option", name="Train", exact=True)).to_have_count(0)
    tab.photograph("editor-loose-wire")
    canvas.pick("Sample")
    expect(canvas.wired("split.test", "sample.table")).to_have_count(1)
    canvas.drag(canvas.port("source", "sample.table"), *centre(canvas.card("evaluate")))
    expect(canvas.wired("sample.table", "evaluate.table")).to_have_count(1)

    tab.button("Arrange automatically").click()
    canvas.card("split").hover()
    (x, top), (_, bottom) = centre(canvas.port("source", "dataset.table")), centre(canvas.port("target", "split.table"))
    canvas.drag(canvas.palette("Formula"), x, (top + bottom) / 2)
    expect(canvas.wired("formula.table", "split.table")).to_have_count(1)

    tab.button("Add a note").click()
    expect(canvas.area.get_by_role("textbox", name="Note")).to_be_focused()
    keyboard.type("<b>Why</b> this")
    keyboard.press("Escape")
    expect(canvas.card("note:note")).to_have_text("<b>Why</b> this")
    keyboard.press("f")
    tab.photograph("editor-canvas")
    tab.photograph("editor-canvas-dark", "dark")

    canvas.card("prepare").click()
    canvas.card("network").click(modifiers=["Control"])
    expect(canvas.selected).to_have_count(2)
    keyboard.press("Control+c")
    keyboard.press("Control+d")
    expect(canvas.wired("split.train", "prepare_2.table")).to_have_count(1)
    expect(canvas.cards).to_have_count(count + 5)

    while tab.button("Undo").is_enabled():
        keyboard.press("Control+z")
    canvas.expect_saved()
    assert project.stored(pipeline)["graph"] == pipeline["graph"]
    keyboard.press("Control+Shift+z")
    expect(canvas.cards).to_have_count(count + 1)
    canvas.expect_saved()

    other = blank(project)
    tab.page.goto(project.address_of(other))
    expect(canvas.problems).to_contain_text("empty")
    keyboard.press("Control+v")
    expect(canvas.selected).to_have_count(2)
    canvas.expect_saved()
    pasted = project.stored(other)
    assert wires_of(pasted) == {"prepare.features:network.features"}
    assert node_of(pasted, "network")["params"] == node_of(pipeline, "network")["params"]

    # Nothing feeds it here, so its columns are unknown and a name can be typed.
    canvas.card("prepare").click()
    tab.field("Target").fill("price")
    canvas.expect_saved()
    assert node_of(project.stored(other), "prepare")["params"]["target"] == "price"


def test_a_revision_is_restored_and_a_file_goes_to_a_project_without_its_dataset(tab, project, api, tmp_path):
    pipeline = project.pipeline()
    canvas = open_editor(tab, project, pipeline)
    canvas.delete("evaluate")
    tab.button("More").click()
    tab.page.get_by_role("menuitem", name="History").click()
    revisions = tab.dialog.get_by_role("group", name="Revisions").get_by_role("button")
    expect(revisions.first).to_contain_text("ada · newestRemoved Evaluate")
    revisions.nth(1).click()
    expect(tab.section("Differences")).to_contain_text("EvaluatePresentAbsent")
    tab.photograph("editor-history")
    tab.button("Restore this revision").click()
    expect(tab.dialog).to_have_count(0)
    expect(canvas.card("evaluate")).to_be_visible()
    assert project.stored(pipeline)["graph"] == pipeline["graph"]

    tab.button("Export").click()
    with tab.page.expect_download() as download:
        tab.page.get_by_role("menuitem", name="Export as JSON").click()
    exported, cut = tmp_path / download.value.suggested_filename, tmp_path / "cut.json"
    download.value.save_as(exported)
    assert json.loads(exported.read_text())["nodes"] == pipeline["graph"]["nodes"]
    cut.write_text(exported.read_text()[:200])

    def bring(path):
        tab.dialog.locator("input[type=file]").set_input_files(path)
        tab.button("Import", tab.dialog).click()

    tab.page.goto(f"{type(project)(api).path}/pipelines")
    tab.button("Import").click()
    tab.expect_refusal(400)
    bring(cut)
    expect(tab.dialog.get_by_role("alert")).to_contain_text("not usable JSON")
    tab.photograph("editor-import")
    tab.expect_refusal(404)  # The dataset's picker looks for the one that is absent.
    bring(exported)
    expect(canvas.card("dataset").get_by_role("img", name='There is no dataset "iris"')).to_be_visible()
    canvas.card("dataset").click()
    expect(tab.field("Dataset")).to_have_attribute("aria-invalid", "true")
    tab.photograph("editor-imported")

    tab.go("Pipelines")
    expect(tab.heading).to_have_text("Pipelines")
    tab.button("Duplicate").click()
    expect(tab.link("iris (copy)")).to_be_visible()
    tab.photograph("editor-pipelines")
