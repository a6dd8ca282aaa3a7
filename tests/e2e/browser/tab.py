"""One browser tab, watched for errors, with the gestures that every page shares."""

import re
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

SCREENSHOTS = Path(__file__).parents[3] / "test-results" / "screenshots"
PASSWORD = "correct horse battery staple"

# In milliseconds. Only a failing test waits this long.
PATIENCE = 60_000

# Browsers withhold these from a site on plain HTTP, though not from loopback.
AS_PLAIN_HTTP = """
delete Navigator.prototype.clipboard;
delete Crypto.prototype.randomUUID;
delete Crypto.prototype.subtle;
"""

# Takes the next paste away from the page.
CATCH_A_PASTE = """() => {
    window.pasted = new Promise((resolve) => addEventListener("paste", (event) => {
        event.preventDefault();
        event.stopImmediatePropagation();
        resolve(event.clipboardData.getData("text/plain"));
    }, { capture: true, once: true }));
}"""

TWO_FRAMES = "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"


class Tab:
    def __init__(self, browser, url, *, locale="en-GB", **options):
        viewport = {"width": 1280, "height": 800}
        context = browser.new_context(
            base_url=url, viewport=viewport, locale=locale, reduced_motion="reduce", **options
        )
        context.add_init_script(AS_PLAIN_HTTP)
        context.set_default_timeout(PATIENCE)
        self.url = url
        self._errors, self._requested, self._foreign = [], [], []
        # The site cannot tell whether a proxy in front of it adds TLS, so it sends this header on plain HTTP too.
        self._expected, self._origins = {"Cross-Origin-Opener-Policy header has been ignored"}, [url]
        self.page = context.new_page()
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self._errors.append((self.page.url, f"Uncaught: {error}")))
        context.on("request", self._on_request)

    @property
    def complaints(self):
        known = ("data:", *(f"{kind}{origin}/" for origin in self._origins for kind in ("", "blob:")))
        errors = [text for url, text in self._errors if not url.startswith(tuple(self._foreign))]
        return errors + [f"A request to another host: {url}" for url in self._requested if not url.startswith(known)]

    def expect_refusal(self, status):
        """Chromium logs every 4xx as an error. The test is about to cause this one."""
        self._expected.add(f"the server responded with a status of {status}")

    def allow(self, url):
        """Requests to this address's origin, a notebook's, are no complaint. That holds for earlier ones too."""
        self._origins.append("{0.scheme}://{0.netloc}".format(urlsplit(url)))

    def allow_jupyterlab(self, url):
        """As `allow`, and neither is what its pages log, such as each request that a navigation cuts off."""
        self.allow(url)
        self._foreign.append(f"{self._origins[-1]}/")

    @contextmanager
    def offline(self):
        self._expected.add("net::ERR_INTERNET_DISCONNECTED")
        self.page.context.set_offline(True)
        yield
        self.page.context.set_offline(False)

    def _on_console(self, message):
        if message.type == "error" and not any(text in message.text for text in self._expected):
            self._errors.append((self.page.url, f"{message.text} ({message.location['url']})"))

    def _on_request(self, request):
        self._requested.append(request.url)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def link(self, name, within=None):
        return (within or self.page).get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True).and_(self.page.locator("input"))

    def section(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def heading(self):
        return self.page.get_by_role("heading", level=1)

    def go(self, name, part=None):
        """Follows a link of the sidebar, and then one of the bar that it leads to."""
        self.link(name, self.page.get_by_role("navigation").first).click()
        if part:
            self.link(part, self.page.get_by_role("navigation", name=name)).click()

    def choose(self, label, option):
        # A column's field is a plain box until the columns are known, and a click on that opens nothing.
        self.field(label).and_(self.page.locator("[aria-haspopup=listbox]")).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def fill_in_account(self, username):
        for label, text in [("Username", username), ("Password", PASSWORD), ("Repeat the password", PASSWORD)]:
            self.field(label).fill(text)

    def log_in(self, username, password=PASSWORD):
        self.field("Username").fill(username)
        self.field("Password").fill(password)
        self.button("Log in").click()

    def upload(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Drop a file here").click()
        chooser.value.set_files(path)
        self.button("Create the dataset").click()

    def copy(self, label):
        self.button(label).click()
        expect(self.button(label)).to_have_text(re.compile("Copied|已复制"))
        self.page.evaluate(CATCH_A_PASTE)
        self.page.keyboard.press("ControlOrMeta+v")
        return self.page.evaluate("window.pasted")

    def expect_state(self, *states):
        """Waits for the badge beside the page's title."""
        expect(self.page.locator("h1 + [data-state]")).to_have_attribute("data-state", re.compile("|".join(states)))

    def photograph(self, name, scheme="light"):
        """Saves the page once it has loaded, and checks that it fits the window's width."""
        self.page.emulate_media(color_scheme=scheme)
        expect(self.page.locator(".mantine-Skeleton-root")).to_have_count(0)
        self.page.evaluate(TWO_FRAMES)
        self.save_picture(name)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} is too wide"

    def save_picture(self, name):
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png", full_page=True, animations="disabled")
