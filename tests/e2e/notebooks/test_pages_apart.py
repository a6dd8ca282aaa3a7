"""A real browser and real notebooks, on subdomains of localhost or, on two nodes, on ports of the platform's host."""

import httpx
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.e2e.browser.tab import PASSWORD
from tests.support import notebooks
from tests.support.hostile_page import assert_kept_apart, new_session
from tests.support.hosts import are_apart

pytestmark = pytest.mark.slow

SMALL = {"hardware": {"cpus": 0.25, "memory_gb": 1}}


@pytest.fixture(scope="module")
def labs(site, api):
    project = site.post("/projects", name="Pages apart")["id"]
    site.post("/users", username="mallory", password=PASSWORD)
    site.post(f"/projects/{project}/members", username="mallory")
    with notebooks.created(site.api, project, **SMALL) as one, notebooks.created(site.api, project, **SMALL) as other:
        yield one.enter(), other.enter()


def test_a_notebooks_page_cannot_act_on_the_platform_or_on_another_notebook(browser, site, session, labs):
    mallorys = new_session(site.url, "mallory", PASSWORD)
    with browser.new_context(storage_state=session) as context:
        ids = [lab.id for lab in labs]
        assert_kept_apart(context, site.url, *ids, foreign_session=mallorys, shares_cookies=are_apart())
        assert [cookie for cookie in context.cookies() if cookie["domain"].lstrip(".") == "localhost"] == []


def test_another_user_a_reused_ticket_and_a_foreign_origin_are_refused(site, tab, labs):
    lab, other = labs
    login = httpx.post(f"{site.url}/api/v1/login", json={"username": "mallory", "password": PASSWORD}, trust_env=False)
    mallory = {"Authorization": f"Bearer {login.json()['secret']}"}
    assert site.api.post(f"{lab.path}/tickets", json={}, headers=mallory).status_code == 403

    ticket = lab.ticket()
    with notebooks.visitor() as stranger:
        assert stranger.get(f"{lab.origin}/api/contents", headers=mallory).status_code == 403
        assert stranger.get(f"{lab.origin}/api/contents", headers={"Cookie": other.cookie}).status_code == 403
        assert stranger.get(ticket.replace(lab.origin, other.origin)).status_code == 403
        as_mallory = {"Cookie": f"modelyard_session={new_session(site.url, 'mallory', PASSWORD)}"}
        assert "as another user" in stranger.get(ticket, headers=as_mallory).json()["detail"]
        assert [stranger.get(ticket).status_code for _ in range(2)] == [303, 403]

    for origin in (other.origin, site.url):
        assert lab.http.post("/api/terminals", headers={"Origin": origin}).status_code == 403
        with pytest.raises(InvalidStatus, match="403"):
            lab.socket("/api/events/subscribe", origin=origin)
    assert lab.http.get("/api/terminals").json() == []

    tab.allow(ticket)
    tab.expect_refusal(403)
    tab.page.goto(ticket)
    expect(tab.heading).to_have_text("This link no longer works")
    way_back = f"{site.url}/projects/{lab.shown()['project_id']}/notebooks/{lab.id}/open"
    expect(tab.link("Continue in Modelyard")).to_have_attribute("href", way_back)
    tab.photograph("notebook-spent-link")
    tab.photograph("notebook-spent-link-dark", "dark")


def test_revoking_a_token_closes_the_websockets_that_it_opened(site, labs):
    token = site.post("/tokens", name="for one visit")
    headers = {"Authorization": f"Bearer {token['secret']}"}
    with httpx.Client(base_url=site.api.base_url, headers=headers, timeout=60, trust_env=False) as api:
        visit = notebooks.Lab(api, labs[0].id).enter()
    events = visit.socket("/api/events/subscribe")
    assert site.api.delete(f"/tokens/{token['token']['id']}").is_success
    with pytest.raises(ConnectionClosed):
        while True:
            events.recv(notebooks.PATIENCE)
    assert (visit.http.get("/api/status").status_code, labs[0].http.get("/api/status").status_code) == (403, 200)
    visit.leave()
