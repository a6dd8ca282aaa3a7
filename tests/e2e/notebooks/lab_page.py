"""JupyterLab in a browser's page, with the gestures that its user makes."""

import re

from playwright.sync_api import expect

from tests.support.notebooks import PATIENCE

LONG = PATIENCE * 1000


class LabPage:
    def __init__(self, tab):
        """Waits for the page to arrive in JupyterLab, by whatever way it is on."""
        self.page = tab.page
        expect(self.page.locator("#modelyard-link")).to_be_visible(timeout=LONG)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        tab.allow_jupyterlab(self.page.url)
        # A tab in the background keeps its size, so only what is inside it counts as hidden.
        self.notebook = self.page.locator(".jp-Notebook:visible")

    def launch(self, category, title):
        """Presses a card of a new launcher."""
        self.page.locator(".jp-FileBrowser-toolbar [data-command='launcher:create']").click()
        self.page.locator(f".jp-LauncherCard[data-category='{category}']:visible", has_text=title).first.click()

    def run(self, place, code):
        """Types over a code cell of the open notebook, runs it, and gives its output once it has ended."""
        cell = self.notebook.locator(".jp-CodeCell").nth(place)
        cell.locator(".cm-content").click()
        # Until then JupyterLab drops a cell that is run, though the notebook's own indicator already says idle.
        expect(self.page.locator("#jp-main-statusbar")).to_contain_text("| Idle", timeout=LONG)
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code.strip())
        self.page.keyboard.press("Shift+Enter")
        expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[\d+\]"), timeout=LONG)
        return cell.locator(".jp-OutputArea").first

    def open(self, name):
        """A file or a folder of those that the file browser shows."""
        self.page.locator(".jp-DirListing-item").get_by_text(name, exact=True).dblclick()

    def go_home(self):
        """The file browser opens in the repository, if that was cloned soon enough."""
        self.page.locator("#filebrowser:not(.jp-mod-restoring) .jp-BreadCrumbs-home").click()
        expect(self.page.locator(".jp-DirListing-item", has_text="starters")).to_be_visible()

    def switch_autosave_off(self):
        """Of two saves at once, JupyterLab takes the first for someone else's, and asks what to do."""
        self.page.get_by_role("menuitem", name="Settings", exact=True).click()
        self.page.locator(".lm-Menu .lm-mod-toggled[data-command='docmanager:toggle-autosave']").click()

    def save(self):
        """The first save of a new notebook asks for its name, which is left as it is."""
        self.page.keyboard.press("ControlOrMeta+s")
        self.page.locator(".jp-Dialog .jp-mod-accept").click()
        expect(self.page.locator(".jp-Dialog, .lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)

    def type_in_a_terminal(self, command):
        self.launch("Other", "Terminal")
        self.page.locator(".jp-Terminal:visible .xterm-screen").click()
        self.page.keyboard.insert_text(command)
        self.page.keyboard.press("Enter")
