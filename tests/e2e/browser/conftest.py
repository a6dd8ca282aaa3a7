"""A real Chromium, and a real site for it to visit."""

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.e2e.browser.project import Project
from tests.e2e.browser.tab import PASSWORD, PATIENCE, Tab
from tests.support.requirements import require_program
from tests.support.site import Site

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
]


# Playwright runs an event loop in this thread, and Django refuses to query beside one. So it ends with this package.
@pytest.fixture(scope="package")
def browser():
    chromium = require_program("chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def open_tab(browser, request):
    """Opens tabs, and fails the test if one of them logged an error or asked another host for anything."""
    tabs = []

    def open_tab(url, **options):
        tabs.append(Tab(browser, url, **options))
        return tabs[-1]

    failures = request.session.testsfailed
    yield open_tab
    for number, tab in enumerate(tabs):
        if request.session.testsfailed > failures:
            tab.save_picture(f"failed-{request.node.name}-{number}")
        tab.page.context.close()
    assert [complaint for tab in tabs for complaint in tab.complaints] == []


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as running:
        yield running


@pytest.fixture(scope="package")
def session(browser, site):
    """The cookies of Ada, the site's admin."""
    tab = Tab(browser, site.url)
    tab.page.goto(site.setup_link)
    tab.fill_in_account("ada")
    tab.button("Create the admin").click()
    expect(tab.page.get_by_role("navigation")).to_be_visible()
    state = tab.page.context.storage_state()
    tab.page.context.close()
    return state


@pytest.fixture(scope="package")
def api(site, session):
    """The REST API as Ada, for arranging what a test is not about."""
    hooks = {"response": [httpx.Response.raise_for_status]}
    with httpx.Client(base_url=f"{site.url}/api/v1", event_hooks=hooks, timeout=60, trust_env=False) as client:
        token = client.post("/login", json={"username": "ada", "password": PASSWORD}).json()["secret"]
        client.headers["Authorization"] = f"Bearer {token}"
        yield client


@pytest.fixture
def tab(open_tab, site, session):
    return open_tab(site.url, storage_state=session)


@pytest.fixture
def project(api):
    return Project(api)
