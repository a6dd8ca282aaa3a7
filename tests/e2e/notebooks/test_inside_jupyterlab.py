"""What the platform adds to JupyterLab's own page, in a notebook that has an environment."""

import json

import pytest
from playwright.sync_api import expect

from modelyard_notebooks.inside.contract import KERNEL_REQUIREMENTS
from tests.support import notebooks, wheels
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.repeat]

# A real warning lasts a quarter of the idle time, which would make this test either slow or a race.
LISTEN_IN = """
window.WebSocket = class extends WebSocket {
    constructor(url, ...rest) {
        super(url, ...rest);
        if (!url.endsWith("/modelyard/page")) return;
        this.addEventListener("message", ({ data }) => {
            window.tell = (more) => this.onmessage({ data: JSON.stringify({ ...JSON.parse(data), ...more }) });
        });
    }
};
"""
NOTE_DIALOGS = """() => new MutationObserver((changes) => {
    window.raised ||= changes.some(({ addedNodes }) => [...addedNodes].some((node) => node.matches?.(".jp-Dialog")));
}).observe(document.body, { childList: true })"""
CELL = {"id": "a", "cell_type": "code", "source": "", "metadata": {}, "outputs": [], "execution_count": None}
DOCUMENTS = "/lab/api/settings/@jupyterlab/docmanager-extension:plugin"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}


def test_jupyterlab_warns_explains_a_memory_kill_and_saves_what_was_typed_before_a_stop(
    site, project, tab, wheel_folder
):
    wheels.installed(wheel_folder, *KERNEL_REQUIREMENTS)
    wheels.wheel(wheel_folder, "of-the-team", "2.0")
    site.post(f"{project.path}/environments", name="team", requirements=["of-the-team"])
    hardware = {"cpus": 0.5, "memory_gb": 0.5}
    with notebooks.running(site.api, project.id, name="draft", environment="team", hardware=hardware) as lab:
        content = {"cells": [CELL], "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 5}
        notebooks.checked(lab.http.put("/api/contents/unsaved.ipynb", json={"type": "notebook", "content": content}))
        # So that only a warning and a stop save it, and never two things at once.
        notebooks.checked(lab.http.put(DOCUMENTS, json={"raw": json.dumps({"autosave": False})}))
        assert "no-cache" in lab.http.get("/lab/extensions/modelyard/scripts/plugin.js").headers["Cache-Control"]
        page, banners = tab.page, tab.page.locator("#modelyard-banners")
        page.add_init_script(LISTEN_IN)
        tab.allow(lab.origin)
        page.goto(lab.ticket(path="unsaved.ipynb"))
        expect(tab.link("Modelyard: draft")).to_have_attribute("href", f"{site.url}{project.path}{lab.path}")
        expect(page.get_by_text("Python 3 (team) | Idle")).to_be_visible()

        def type_in(code):
            page.locator(".jp-Notebook .jp-CodeCell .cm-content").last.fill(code)

        type_in("import of_the_team, modelyard, importlib.util as u; of_the_team.__version__, u.find_spec('django')")
        page.keyboard.press("Shift+Enter")
        expect(page.locator(".jp-OutputArea-output")).to_have_text("('2.0', None)")
        expect(page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(2)
        type_in("import matplotlib.pyplot")
        page.keyboard.press("Shift+Enter")
        expect(page.locator(".jp-Notebook")).to_contain_text("has no matplotlib. Run `%pip install matplotlib`")

        title = page.locator("#jp-main-dock-panel .lm-TabBar-tab", has_text="unsaved.ipynb")
        # The cell's number is the last thing that its run changes.
        expect(page.locator(".jp-InputPrompt").nth(1)).to_have_text("[2]:")
        expect(title).to_contain_class("jp-mod-dirty")
        before = lab.shown()["activity"]["active_at"]
        page.evaluate("tell({ stops_in: 290 })")
        expect(banners).to_contain_text("This notebook is idle, and stops in 5 minutes.")
        expect(title).not_to_contain_class("jp-mod-dirty")
        assert "of_the_team" in saved_cells(site, lab)[0]
        tab.save_picture("notebook-idle-warning")
        tab.button("Keep running").click()
        eventually(lambda: lab.shown()["activity"]["active_at"] > before)

        # Failed requests and other hosts count. JupyterLab's own widgets may throw when they are drawn late.
        assert [each for each in tab.complaints if not each.startswith("Uncaught")] == []
        # It logs errors once it has lost its kernel, and then its server.
        tab.allow_jupyterlab(lab.origin)
        type_in("held = b'x' * 700 * 2**20; __import__('time').sleep(600)")
        page.keyboard.press("Shift+Enter")
        expect(banners).to_contain_text("Out of memory: this notebook passed its limit of 512 MB")
        expect(banners).not_to_contain_text("idle")
        tab.save_picture("notebook-memory-kill")
        tab.button("Ok").click()
        shown = lab.shown()
        assert (shown["state"], shown["memory_kills"], shown["workload"]["attempt"]) == ("running", 1, 1)

        type_in("typed_last = 1")
        expect(page.locator(".jp-Notebook .jp-CodeCell .cm-content").last).to_have_text("typed_last = 1")
        lab.stop()
        expect(banners).to_contain_text("This notebook has stopped.")
        page.evaluate(NOTE_DIALOGS)

        def a_failed_save_has_raised_a_dialog():
            page.keyboard.press("ControlOrMeta+s")
            return page.evaluate("window.raised")

        eventually(a_failed_save_has_raised_a_dialog)
        expect(page.locator(".jp-Dialog")).to_have_count(0)
        tab.save_picture("notebook-stopped")
    assert saved_cells(site, lab)[-1] == "typed_last = 1"


def saved_cells(site, lab):
    saved = notebooks.checked(site.api.get(f"{lab.path}/file?path=unsaved.ipynb"))
    return ["".join(cell["source"]) for cell in saved["cells"]]
