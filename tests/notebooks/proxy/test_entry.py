import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from modelyard.core.credentials import digest, new_secret
from modelyard_notebooks.proxy.contract import Entry
from tests.notebooks.proxy.stage import Stage
from tests.support.waiting import eventually


def test_a_ticket_becomes_a_cookie_that_no_script_and_no_other_host_gets(stage):
    name, *attributes = stage.owner().set_cookie.split("; ")
    assert name.startswith("modelyard_entry=") and attributes == ["Path=/", "HttpOnly", "SameSite=Lax"]


def test_behind_tls_the_cookie_is_one_that_a_sibling_cannot_plant():
    with Stage(domain="nb.example.net", scheme="https") as stage:
        owner = stage.owner()
        assert owner.set_cookie.startswith("__Host-modelyard_entry=") and owner.set_cookie.endswith("; Secure")
        assert owner.call("POST", origin=f"https://first.nb.example.net:{stage.port}").is_success
        assert owner.call("POST", origin=f"http://first.nb.example.net:{stage.port}").status_code == 403
        assert owner.call("GET", host=f"first.localhost:{stage.port}").status_code == 404


def test_a_ticket_is_not_spent_by_a_preview_and_works_once(stage):
    visitor, ticket = stage.visitor(), stage.ticket()
    assert visitor.call("HEAD", ticket).status_code == 405
    assert visitor.call("GET", ticket, sec_purpose="prefetch;prerender").status_code == 503
    assert visitor.call("GET", ticket).headers["location"] == "/lab"
    again = visitor.call("GET", ticket, accept="text/html")
    assert (again.status_code, "set-cookie" in again.headers) == (403, False)
    assert "no longer works" in again.text and 'href="http://platform.test/open/first"' in again.text
    assert stage.reached == 0


def test_a_browser_that_is_logged_in_as_someone_else_is_told_so(port_stage, settings):
    cookie = f"{settings.SESSION_COOKIE_NAME}={port_stage.foreign_login}"
    refused = port_stage.visitor().call("GET", port_stage.ticket(), cookie=cookie, accept="text/html")
    assert (refused.status_code, "set-cookie" in refused.headers, "as another user" in refused.text) == (
        403,
        False,
        True,
    )


def test_someone_with_no_cookie_is_led_to_the_platform_in_their_language(stage):
    visitor = stage.visitor()
    head = visitor.head_of('GET /lab/tree/"><b>.ipynb?reset HTTP/1.1', accept="text/html", accept_language="zh-CN")
    page = visitor.exchange(head).decode()
    assert page.startswith("HTTP/1.1 403") and "只有所有者" in page
    assert 'href="http://platform.test/open/first?path=%2Flab%2Ftree%2F%22%3E%3Cb%3E.ipynb"' in page
    assert (
        "Only its owner" in visitor.call("GET", "/api/kernels", authorization="token jupyter-first").json()["message"]
    )
    with pytest.raises(InvalidStatus, match="403"):
        visitor.websocket()
    assert stage.reached == 0


def test_a_cookie_opens_only_its_own_notebook(stage, port_stage):
    first = stage.owner("first")
    for host in ("second.localhost", "localhost", "127.0.0.1", "x.first.localhost", "first.localhost.example.net"):
        assert first.call("GET", host=f"{host}:{stage.port}").status_code == (403 if "second" in host else 404)

    one, other = port_stage.origins.ports
    visitor = port_stage.visitor(port=other)
    visitor.cookie = port_stage.owner(port=one).cookie.replace(str(one), str(other), 1)
    assert visitor.call("GET").status_code == visitor.call("GET", host=f"127.0.0.1:{one}").status_code == 403
    assert stage.reached == port_stage.reached == 0


def test_a_cookie_that_a_neighbour_plants_does_not_lock_the_owner_out(stage):
    owner, neighbour = stage.owner("first"), stage.owner("second")
    planted = f"{neighbour.cookie}; modelyard_entry={new_secret('mye')}; modelyard_entry=x"
    assert owner.call("GET", cookie=planted).json()["attempt"] == "first-stay"


def test_a_cookie_from_before_the_proxy_started_still_works(stage):
    visitor, secret = stage.visitor(), new_secret("mye")
    stage.ticket()
    stage.entries[digest(secret)] = Entry(digest=digest(secret), **stage.tickets.popitem()[1])
    assert visitor.call("GET", cookie=f"modelyard_entry={secret}").is_success


def test_the_end_of_an_entry_closes_its_websockets_and_no_others(stage):
    ended, kept = stage.owner(), stage.owner()
    with ended.websocket() as closing, kept.websocket() as staying:
        assert closing.recv() == staying.recv()
        del stage.entries[digest(ended.cookie.partition("=")[2])]
        with pytest.raises(ConnectionClosed):
            closing.recv(60)
        assert ended.call("GET").status_code == 403
        staying.send("still here")
        assert staying.recv() == "still here"


def test_whoever_is_in_stays_in_while_the_web_app_is_away(stage):
    owner, newcomer, ticket = stage.owner(), stage.visitor(), stage.ticket()
    stage.web_is_away, asked = True, stage.asked
    eventually(lambda: stage.asked > asked + 2)
    with owner.websocket() as channel:
        assert channel.recv() and owner.call("GET").is_success
    refused = newcomer.call("GET", ticket)
    assert (refused.status_code, "keeps running" in refused.json()["detail"]) == (503, True)
    stage.web_is_away = False
    assert newcomer.call("GET", ticket).status_code == 303
