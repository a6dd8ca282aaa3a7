"""The web app's half of the way into a notebook. The tests ask what the proxy would."""

from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from modelyard.accounts import services as accounts
from modelyard.accounts.models import ApiToken, User
from modelyard.audit.models import Entry
from modelyard.cluster.models import Attempt
from modelyard.core.credentials import digest, new_secret
from modelyard.projects.models import Membership
from modelyard.teams.models import Role
from modelyard_notebooks.notebooks import routing, tickets
from modelyard_notebooks.notebooks.models import Ticket
from modelyard_notebooks.proxy.addressing import Origins
from tests.platform.people.browser import Browser
from tests.support import attempts
from tests.support.fixtures import Caller


@pytest.fixture(autouse=True)
def _any_host(settings):
    settings.ALLOWED_HOSTS = ["*"]


@pytest.fixture
def start(owner, project, node):
    def start(caller=owner):
        shown = caller.post(f"/projects/{project.pk}/notebooks", hardware={"cpus": 0.1, "memory_gb": 1})
        return shown | {"attempt": attempts.start(shown["workload"]["id"], node)[0]}

    return start


def ask(caller, notebook, host="localhost:8000", **body):
    return caller.http.post(f"/api/v1/notebooks/{notebook['id']}/tickets", body, "application/json", HTTP_HOST=host)


def link(caller, notebook, host="localhost:8000", **body):
    response = ask(caller, notebook, host, **body)
    assert response.status_code == 201, response.content
    return urlsplit(response.json()["url"])


def as_proxy(question, **body):
    return Caller(token=routing.proxy_secret()).post(f"/notebook-proxy/{question}", **body)


def redeem(url, door=None, logins=()):
    door = door or (url.hostname.partition(".")[0] if url.hostname != "10.0.0.5" else str(url.port))
    ticket = parse_qs(url.query)["ticket"][0]
    return as_proxy("redemptions", ticket=ticket, door=door, cookie_digest=digest(new_secret("mye")), logins=logins)


def holds(entry):
    return as_proxy("entries", digests=[entry["digest"]]) == [entry]


def end(notebook):
    Attempt.objects.filter(pk=notebook["attempt"].pk).update(ended_at=timezone.now())


def test_a_ticket_leads_to_the_notebooks_own_origin_once(owner, running_notebook, node):
    url = link(owner, running_notebook, path="a b/ü#1.ipynb")
    assert (url.scheme, url.netloc) == ("http", f"{running_notebook['id']}.localhost:8003")
    assert parse_qs(url.query)["ticket"][0] not in str(Ticket.objects.values())
    assert Entry.objects.filter(action="notebook.enter", actor=owner.user).exists()

    found = redeem(url)
    assert found["path"] == "/lab/tree/a%20b/%C3%BC%231.ipynb"
    assert (found["entry"]["attempt"], found["entry"]["relay"]) == (running_notebook["attempt"].pk, node.relay)
    assert redeem(url) == {"entry": None} and holds(found["entry"])
    assert as_proxy("doors", door=running_notebook["id"])["url"] == (
        f"http://localhost:8000/projects/{running_notebook['project_id']}/notebooks/{running_notebook['id']}/open"
    )


@pytest.mark.django_db(transaction=True)
def test_of_browsers_that_race_with_one_ticket_one_gets_in(owner, running_notebook):
    url = link(owner, running_notebook)
    assert sum(bool(found["entry"]) for found in attempts.at_once(*[lambda: redeem(url)] * 6)) == 1


def test_a_ticket_is_no_good_late_elsewhere_or_after_the_stay(owner, start):
    notebook, other = start(), start()
    late, misplaced, outlived = (link(owner, notebook) for _ in range(3))
    Ticket.objects.filter(digest=digest(parse_qs(late.query)["ticket"][0])).update(expires_at=timezone.now())
    assert redeem(late) == redeem(misplaced, other["id"]) == redeem(misplaced, "nowhere") == {"entry": None}
    assert redeem(misplaced)["path"] == "/lab"
    end(notebook)
    assert redeem(outlived) == {"entry": None}


def test_only_the_owner_gets_a_ticket_and_only_while_it_runs(owner, teammate, site_admin, running_notebook):
    assert [ask(caller, running_notebook).status_code for caller in (teammate, site_admin)] == [403, 404]
    assert ask(Caller(token=running_notebook["token"]), running_notebook).status_code == 403
    owner.post(f"/notebooks/{running_notebook['id']}/stop")
    refused = ask(owner, running_notebook)
    assert refused.status_code == 409 and "is not running" in refused.json()["detail"]
    assert not Ticket.objects.exists()


def test_a_ticket_is_no_good_in_a_browser_that_is_logged_in_as_someone_else(owner, teammate, running_notebook):
    def login(caller):
        (browser := Browser()).log_in(caller.user.username)
        return browser.http.cookies["modelyard_session"].value

    own, other, ended = login(owner), login(teammate), "e" * 32
    url = link(owner, running_notebook)
    assert redeem(url, logins=[other, ended]) == {"entry": None, "other_user": True}
    assert redeem(url, logins=[other, own])["entry"], "a planted session does not lock the owner out"
    assert redeem(link(owner, running_notebook), logins=[ended])["entry"]


def test_a_ticket_cannot_lead_out_of_the_notebook(owner, running_notebook):
    for path in ("//example.com", "/\\example.com", "/\t/example.com", "a\r\nSet-Cookie: x=1", "../../x"):
        assert ask(owner, running_notebook, path=path).status_code == 422, path
    assert redeem(link(owner, running_notebook, path="https://example.com"))["path"].startswith("/lab/tree/")
    assert redeem(link(owner, running_notebook, path="/lab/tree/a%20ü?x=1"))["path"] == "/lab/tree/a%20%C3%BC?x=1"


ENDINGS = {
    "the stay ends": lambda user, notebook: end(notebook),
    "removed from the project": lambda user, notebook: Membership.objects.filter(user=user).delete(),
    "made a viewer": lambda user, notebook: Membership.objects.filter(user=user).update(role=Role.VIEWER),
    "deactivated": lambda user, notebook: User.objects.filter(pk=user.pk).update(is_active=False),
    "a new password": lambda user, notebook: User.objects.filter(pk=user.pk).update(password="another"),
    "the token is revoked": lambda user, notebook: accounts.revoke_token(user.tokens.get()),
    "the token expires": lambda user, notebook: ApiToken.objects.filter(user=user).update(expires_at=timezone.now()),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_entry_ends_with_what_it_rests_on(owner, teammate, start, ending):
    notebook = start(teammate)
    entry, bystanders = redeem(link(teammate, notebook))["entry"], redeem(link(owner, start()))["entry"]
    assert holds(entry)
    ENDINGS[ending](teammate.user, notebook)
    assert not holds(entry) and holds(bystanders)


def test_logging_out_ends_that_browsers_entry_alone(running_notebook):
    browsers, entries = [Browser(), Browser()], []
    for browser in browsers:
        browser.log_in("olive")
        browser.http.defaults["HTTP_HOST"] = "localhost"
        url = browser.post(f"/api/v1/notebooks/{running_notebook['id']}/tickets").json()["url"]
        entries.append(redeem(urlsplit(url))["entry"])
    browsers[0].send("delete", "/_allauth/browser/v1/auth/session")
    assert [holds(entry) for entry in entries] == [False, True]


def test_entries_are_checked_in_one_query_and_old_tickets_are_forgotten(
    owner, start, monkeypatch, django_assert_num_queries
):
    notebooks = [start() for _ in range(3)]
    digests = [redeem(link(owner, notebook))["entry"]["digest"] for notebook in notebooks]
    with django_assert_num_queries(1):
        assert len(routing.entries(digests)) == 3
    monkeypatch.setattr(tickets, "MOST_KEPT", 2)
    Ticket.objects.update(created_at=timezone.now() - timedelta(hours=1))
    for _ in range(3):
        link(owner, notebooks[0])
    assert (Ticket.objects.filter(notebook=notebooks[0]["id"]).count(), len(routing.entries(digests))) == (2, 2)


@pytest.mark.parametrize(
    ("domain", "host", "mode", "warning"),
    [
        ("", "127.0.0.1:8000", "localhost", ""),
        ("", "10.0.0.5:8000", "none", ""),
        ("", "ml.example.com", "none", ""),
        ("nb.example.net", "ml.example.com", "domain", ""),
        ("nb.example.net", "10.0.0.5", "domain", ""),
        ("nb.example.com", "ml.example.com", "domain", "shared_domain"),
        ("example.com", "example.com", "domain", "shared_domain"),
        ("notebooks.co.uk", "example.co.uk", "domain", ""),
        ("nb.example.com.cn", "ml.example.com.cn", "domain", "shared_domain"),
    ],
)
def test_the_origins_depend_on_how_the_site_is_reached(owner, running_notebook, settings, domain, host, mode, warning):
    settings.NOTEBOOK_ORIGINS = Origins("https", 443, domain)
    shown = owner.http.get("/api/v1/notebook-origins", HTTP_HOST=host).json()
    assert (shown["mode"], shown["warning"]) == (mode, warning)
    if mode == "none":
        refused = ask(owner, running_notebook, host)
        assert (refused.status_code, refused.json()["detail"]) == (409, shown["message"])
        assert "MODELYARD_NOTEBOOK_DOMAIN" in shown["message"] and "MODELYARD_NOTEBOOK_PORTS" in shown["message"]
    elif mode == "domain":
        url = link(owner, running_notebook, host)
        assert (url.scheme, url.netloc) == ("https", f"{running_notebook['id']}.{domain}")
        assert redeem(url)["entry"]["door"] == running_notebook["id"]


def test_a_port_passes_on_only_from_a_notebook_that_has_stopped(owner, start, settings):
    settings.NOTEBOOK_ORIGINS = Origins("http", 8003, ports=(9000, 9001))
    first, second, third = start(), start(), start()
    assert owner.get("/notebook-origins")["warning"] == "ports"
    urls = [link(owner, notebook, "10.0.0.5:8000") for notebook in (first, second, first)]
    assert [url.netloc for url in urls] == ["10.0.0.5:9000", "10.0.0.5:9001", "10.0.0.5:9000"]
    assert redeem(urls[0], "9001") == {"entry": None}
    entry = redeem(urls[0])["entry"]
    assert entry["door"] == "9000"

    refused = ask(owner, third)
    assert refused.status_code == 409 and "MODELYARD_NOTEBOOK_PORTS" in refused.json()["detail"]
    end(first)
    end(second)
    assert link(owner, third).port == 9001, "the one that was used longest ago"
    assert redeem(urls[1]) == {"entry": None}


@pytest.mark.django_db(transaction=True)
def test_notebooks_that_race_for_ports_get_one_each(owner, start, settings):
    settings.NOTEBOOK_ORIGINS = Origins("http", 8003, ports=(9000, 9001, 9002))
    notebooks = [start() for _ in range(3)] * 2
    token = accounts.create_token(owner.user, "racing")[1]
    ports = attempts.at_once(*(lambda one=one: link(Caller(token=token), one).port for one in notebooks))
    assert sorted(ports[:3]) == [9000, 9001, 9002] and ports[:3] == ports[3:]
