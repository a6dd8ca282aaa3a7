"""The notebooks' pages, with none running. `tests/e2e/notebooks/test_journey.py` goes on into JupyterLab."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.e2e.browser.tab import PASSWORD

pytestmark = pytest.mark.slow


@pytest.fixture
def notebook(api, project):
    made = api.post(f"{project.path}/notebooks", json={"name": f"<b>Sums</b> {project.id}", "start": False}).json()
    return made | {"page": f"{project.path}/notebooks/{made['id']}", "route": f"/notebooks/{made['id']}"}


def show_as(tab, notebook, **changes):
    """For states that take minutes or gigabytes to reach. The notebook tests reach them through the API."""
    tab.page.route(f"**/api/v1{notebook['route']}", lambda route: route.fulfill(json=notebook | changes))


def test_its_owner_changes_a_notebook_and_deletes_it(tab, api, project, notebook):
    api.post(f"{project.path}/secrets", json={"name": "HUB_TOKEN", "value": "not-for-the-page"})
    tab.page.goto(notebook["page"])
    expect(tab.heading).to_have_text(notebook["name"])
    tab.photograph("notebook-never-started")
    tab.link("Edit").click()
    tab.page.get_by_role("radio", name="Custom").click()
    tab.field("CPUs").fill("0.5")
    tab.field("Memory (GB)").fill("0.1")
    tab.choose("Stop when idle for", "2 hours")
    tab.choose("Secrets", "HUB_TOKEN")
    tab.page.keyboard.press("Escape")
    tab.expect_refusal(422)
    tab.button("Save").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("at least 0.25 GB")
    tab.photograph("notebook-edit", "dark")
    tab.field("Memory (GB)").fill("1.5")
    tab.button("Save").click()
    expect(tab.section("Settings")).to_contain_text("0.5 CPUs · 1.5 GB")
    stored = api.get(notebook["route"]).json()
    assert (stored["own_idle_seconds"], stored["secrets"]) == (7200, {"HUB_TOKEN": "HUB_TOKEN"})

    tab.go("Notebooks")
    expect(tab.heading).to_have_text("Notebooks")
    tab.button(f"Actions for {notebook['name']}").click()
    tab.page.get_by_role("menuitem", name="Delete").click()
    expect(tab.button("Delete", tab.dialog)).to_be_disabled()
    tab.field("Type its name to confirm").fill(notebook["name"])
    tab.button("Delete", tab.dialog).click()
    expect(tab.page.get_by_text("No notebooks yet")).to_be_visible()


def test_an_address_alone_neither_starts_a_notebook_nor_writes_into_it(tab, notebook):
    writes = []
    tab.page.on("request", lambda request: request.method != "GET" and writes.append(request.url))
    address = f"{notebook['page']}/open?from=dataset:abc"
    tab.page.goto(address)
    expect(tab.button("Start")).to_be_enabled()
    tab.photograph("notebook-open-stopped")
    show_as(tab, notebook, state="running")
    expect(tab.button("Add the file and open it")).to_be_visible()
    tab.photograph("notebook-open-asks")
    assert writes == []


def test_the_page_warns_of_a_stop_and_tells_of_a_memory_kill(open_tab, site, session, notebook):
    now = datetime.now(UTC).isoformat()
    activity = {"busy": False, "answering": True, "kernels": 1, "terminals": 0, "active_at": now, "warning": True}
    activity |= {"stops_in_seconds": 300, "stops_for": "idle", "lifetime_ends_at": None}
    tab = open_tab(site.url, storage_state=session, locale="zh-CN")
    show_as(tab, notebook, state="running", activity=activity, memory_kills=2, memory_killed_at=now)
    tab.page.goto(notebook["page"])
    expect(tab.page.get_by_role("alert")).to_contain_text(["5分钟后将归还硬件", "内存上限已终止 2 个内核"])
    tab.photograph("notebook-warnings-zh")
    tab.expect_refusal(409)
    tab.button("保持运行").click()
    expect(tab.page.get_by_role("alert").filter(has_text="is not running")).to_be_visible()


def test_another_member_sees_a_notebook_but_is_offered_no_way_in(open_tab, site, api, project, notebook):
    name = f"kit-{project.id}"
    api.post("/users", json={"username": name, "password": PASSWORD})
    api.post(f"{project.path}/members", json={"username": name, "role": "member"})
    kit = open_tab(site.url)
    kit.page.goto(f"{notebook['page']}/open")
    kit.log_in(name)
    expect(kit.page.get_by_text("Only ada can use this notebook")).to_be_visible()
    kit.link("The notebook's page").click()
    expect(kit.page.get_by_role("tab")).to_have_text(["Overview"])
    expect(kit.page.get_by_role("main").get_by_role("button")).to_have_count(0)


def test_an_admin_sets_the_policy_and_an_exception_to_it(tab, api, notebook, request):
    before = api.get("/notebook-policy").json()
    request.addfinalizer(lambda: api.patch("/notebook-policy", json=before))
    tab.page.goto("/")
    tab.go("Administration", "Notebooks")
    tab.field("Maximum lifetime").fill("36")
    tab.choose("Maximum lifetime: unit", "hours")
    tab.page.get_by_role("switch").click()
    tab.button("Save").click()
    expect(tab.page.get_by_text("The policy is saved.")).to_be_visible()
    assert api.get("/notebook-policy").json() == before | {"lifetime_seconds": 36 * 3600, "network": False}

    tab.button(f"Actions for {notebook['name']}").click()
    tab.page.get_by_role("menuitem", name="Always on").click()
    expect(tab.page.get_by_role("row").filter(has_text=notebook["name"])).to_contain_text("Network on")
    assert api.get(notebook["route"]).json()["network"] is True
    tab.photograph("notebook-policy")


def test_a_pipeline_offers_a_new_notebook_when_the_user_has_none(tab, project):
    tab.page.goto(project.address_of(project.pipeline()))
    tab.button("Open in notebook").click()
    expect(tab.dialog.get_by_role("radio", name="Small")).to_be_checked()
    expect(tab.button("Start and open")).to_be_enabled()
    tab.photograph("notebook-opening-new")
    tab.link("Choose an environment or a repository too").click()
    expect(tab.page.get_by_role("main")).to_contain_text("has the pipeline as Python")
