"""The canvas: mistakes, the keyboard, and saving."""

import pytest
from playwright.sync_api import expect

from tests.e2e.browser.canvas import centre, open_editor
from tests.e2e.browser.project import node_of

pytestmark = pytest.mark.slow


def set_epochs(canvas, epochs):
    canvas.card("train").click()
    canvas.tab.field("Epochs").fill(epochs)


def test_an_unwired_port_is_marked_and_stops_the_run_until_it_is_wired_by_keyboard(tab, project):
    canvas = open_editor(tab, project, project.pipeline())
    keyboard = tab.page.keyboard
    canvas.wires.and_(tab.page.get_by_label("Wire from Split to Evaluate")).focus()
    keyboard.press("Enter")
    expect(tab.page.locator(".react-flow__edge.selected")).to_have_count(1)
    keyboard.press("Delete")
    expect(canvas.problems).to_contain_text("1 problem to fix")
    expect(canvas.port("target", "evaluate.table")).to_have_attribute("data-fault", "true")
    message = canvas.card("evaluate").get_by_role("img").get_attribute("aria-label")
    assert "table" in message

    tab.expect_refusal(422)
    tab.button("Run").click()
    expect(tab.page.get_by_role("alert").filter(has_text=message)).to_be_visible()
    assert project.api.get(f"{project.path}/runs").json()["count"] == 0

    canvas.problems.get_by_role("button").first.press("Enter")
    tab.photograph("20-canvas-problem")
    tab.field("Input: table").focus()
    keyboard.press("ArrowDown")
    expect(tab.page.get_by_role("option", name="Split · test")).to_be_visible()
    for key in ["ArrowUp", "Enter"]:
        keyboard.press(key)
    expect(tab.field("Input: table")).to_have_value("Split · test")
    canvas.expect_ready()


def test_a_cycle_and_a_bad_number_are_named_where_they_are(tab, project):
    canvas = open_editor(tab, project, project.pipeline())
    set_epochs(canvas, "many")
    expect(tab.field("Epochs")).to_have_attribute("aria-invalid", "true")
    expect(canvas.problems).to_contain_text("Epochs")

    canvas.palette("Split").press("Enter")
    tab.choose("Input: table", "Split 1 · test")
    canvas.card("split").click()
    tab.choose("Input: table", "Split 2 · train")
    expect(canvas.problems).to_contain_text("cycle")


def test_a_deleted_node_comes_back_with_its_settings_and_wires(tab, project):
    canvas = open_editor(tab, project, project.pipeline())
    set_epochs(canvas, "7")
    canvas.card("train").click()
    tab.page.keyboard.press("Backspace")
    expect(canvas.problems).to_contain_text("1 problem to fix")
    tab.photograph("27-canvas-undo")
    tab.button("Undo").click()
    canvas.expect_ready()
    expect(canvas.card("train")).to_contain_text("7 epochs")
    expect(canvas.wires).to_have_count(6)


def test_leaving_at_once_keeps_the_last_edits(tab, project):
    pipeline = project.pipeline()
    canvas = open_editor(tab, project, pipeline)
    x, y = centre(canvas.card("dataset"))
    canvas.drag(canvas.card("dataset"), x + 150, y)
    canvas.delete("evaluate")
    set_epochs(canvas, "7")
    tab.go("Datasets")
    expect(tab.heading).to_have_text("Datasets")

    stored = project.stored(pipeline)
    assert node_of(stored, "train")["params"]["epochs"] == 7
    assert node_of(stored, "dataset")["position"]["x"] > node_of(pipeline, "dataset")["position"]["x"] + 100
    assert (len(stored["graph"]["nodes"]), len(stored["graph"]["edges"])) == (5, 4)


def test_an_edit_made_while_the_server_is_away_is_kept_until_it_can_be_saved(tab, project):
    pipeline = project.pipeline()
    canvas = open_editor(tab, project, pipeline)
    with tab.offline():
        set_epochs(canvas, "9")
        expect(tab.page.get_by_role("alert").filter(has_text="Your edits are not saved")).to_be_visible()
    tab.button("Try again").click()
    canvas.expect_saved()
    assert node_of(project.stored(pipeline), "train")["params"]["epochs"] == 9


def test_a_second_tab_overwrites_nothing_and_loses_nothing(tab, open_tab, site, session, project):
    pipeline = project.pipeline()
    late = open_tab(site.url, storage_state=session)
    first, second = open_editor(tab, project, pipeline), open_editor(late, project, pipeline)
    set_epochs(first, "11")
    first.expect_saved()

    late.expect_refusal(409)
    set_epochs(second, "22")
    expect(late.page.get_by_role("alert")).to_contain_text("ada changed this pipeline in another tab")
    late.photograph("21-canvas-conflict")
    late.go("Runs")
    late.button("Stay").click()
    late.button("Save mine as a copy").click()
    late.button("Create").click()
    expect(late.heading).to_have_text("iris (copy)")
    copy = {"id": late.page.url.rpartition("/")[2]}
    assert [node_of(project.stored(one), "train")["params"]["epochs"] for one in (pipeline, copy)] == [11, 22]

    # Now the first tab is the stale one, and takes the other ways out.
    stored = project.stored(pipeline)
    edit = {"name": "Renamed", "graph": stored["graph"], "revision": stored["revision"]}
    project.api.put(f"/pipelines/{pipeline['id']}", json=edit)
    tab.expect_refusal(409)
    set_epochs(first, "33")
    tab.button("Take theirs").click()
    expect(tab.heading).to_have_text("Renamed")
    first.card("train").click()
    expect(tab.field("Epochs")).to_have_value("11")

    set_epochs(first, "44")
    first.expect_saved()
    late.page.goto(project.address_of(pipeline))
    second.expect_ready()
    set_epochs(first, "55")
    first.expect_saved()
    set_epochs(second, "66")
    late.button("Compare", late.page.get_by_role("alert")).click()
    expect(late.section("Differences").get_by_role("row").last).to_have_text("Train · Epochs5566")
    late.page.keyboard.press("Escape")
    late.button("Keep mine").click()
    second.expect_saved()
    revisions = f"/pipelines/{pipeline['id']}/revisions"
    kept = [
        project.api.get(f"{revisions}/{one['number']}").json() for one in project.api.get(revisions).json()["items"]
    ]
    assert [node_of(one, "train")["params"]["epochs"] for one in kept[:2]] == [66, 55]

    # A tab with nothing unsaved follows the other when the user comes back to it.
    tab.field("Epochs").blur()  # Leaving a tab does this, but a headless one never loses the focus.
    tab.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.field("Epochs")).to_have_value("66")
    expect(tab.button("Undo")).to_be_disabled()
