"""What another origin may ask of a notebook, and what passes between a notebook and the browser's other sites."""

import pytest
from websockets.exceptions import InvalidStatus


def fetch(site, dest="empty"):
    return {"sec_fetch_site": site, "sec_fetch_dest": dest}


def answer_with(stage, owner, *lines, **fields):
    stage.raw = "\r\n".join(["HTTP/1.1 200 OK", "Content-Length: 0", "Connection: close", *lines, "", ""]).encode()
    return owner.call("GET", "/raw", connection="close", **fields)


def test_only_a_notebooks_own_pages_may_use_it(stage):
    owner = stage.owner()
    own, sibling = owner.origin, stage.origins.of_subdomain("second")
    cases = [
        ("POST", {"origin": own}, True),
        ("POST", {"origin": sibling}, False),
        ("POST", {"origin": "http://first.localhost:1"}, False),
        ("POST", {"origin": "null"}, False),
        ("POST", {"origin": sibling, "cookie": "_xsrf=2|ab", "x_xsrftoken": "2|ab"}, False),
        ("DELETE", {}, False),
        ("PUT", {"cookie": "_xsrf=2|ab", "x_xsrftoken": "2|ab"}, True),
        ("PUT", {"cookie": "_xsrf=2|ab", "x_xsrftoken": "2|cd"}, False),
        ("PUT", {"cookie": "_xsrf="}, False),
        ("GET", {"origin": sibling}, False),
        ("GET", fetch("same-origin", "iframe"), True),
        ("GET", fetch("none", "document"), True),
        ("GET", fetch("cross-site", "document"), True),
        ("POST", fetch("cross-site", "document"), False),
        ("GET", fetch("same-site", "iframe"), False),
        ("GET", fetch("same-site", "script"), False),
        ("GET", fetch("cross-site") | {"accept": "text/html"}, False),
        # Over plain HTTP a browser sends no Fetch Metadata.
        ("GET", {"referer": f"{own}/lab"}, True),
        ("GET", {"referer": f"{sibling}/"}, False),
        ("GET", {"referer": "http://["}, False),
        ("GET", {"referer": f"{sibling}/", "accept": "text/html"}, True),
    ]
    for method, fields, allowed in cases:
        before = stage.reached
        status = owner.call(method, **fields).status_code
        assert (status, stage.reached - before) == ((200, 1) if allowed else (403, 0)), (method, fields)
    for origin in (sibling, "null"):
        with pytest.raises(InvalidStatus, match="403"):
            owner.websocket(origin)


def test_the_callers_credentials_never_reach_the_notebook(stage):
    cookie = "modelyard_session=s; csrftoken=c; __Host-modelyard_entry=e; sso=s; notebook_first_own=1; _xsrf=x"
    fields = {"authorization": "Bearer myt_x", "proxy_authorization": "Basic x", "x_forwarded_access_token": "t"}
    seen = (
        stage.owner()
        .call("GET", cookie=cookie, x_csrftoken="c", cf_access_jwt_assertion="j", **fields)
        .json()["fields"]
    )
    assert (seen["cookie"], seen["authorization"]) == ("own=1; _xsrf=x", "token jupyter-first")
    assert not {"proxy-authorization", "x-forwarded-access-token", "x-csrftoken", "cf-access-jwt-assertion"} & set(seen)


def test_a_notebook_sets_cookies_only_for_itself(stage):
    lines = [
        "own=1; Path=/; Expires=Thu, 01 Jan 2099 00:00:00 GMT",
        "wide=1; Domain=localhost",
        "wide=1;  dOmAiN = .example.net",
        "modelyard_session=theirs",
        "modelyard_session =theirs",
        "=modelyard_session=theirs",
        "nameless",
        "own=1, modelyard_session=theirs",
        "csrftoken=known",
        "modelyard_entry=x",
        "__Host-modelyard_entry=x; Secure",
    ]
    answer = answer_with(stage, stage.owner(), *(f"Set-Cookie: {line}" for line in lines))
    assert answer.headers.get_list("set-cookie") == [f"notebook_first_{lines[0]}"]


def test_on_a_shared_host_a_notebook_has_a_jar_of_its_own(port_stage):
    first, second = (
        port_stage.owner(name, port=port) for name, port in zip("ab", port_stage.origins.ports, strict=True)
    )
    stored = answer_with(port_stage, first, "Set-Cookie: grafana_session=mine").headers["set-cookie"]
    assert not stored.startswith("grafana_session=")
    jar = f"grafana_session=real; modelyard_session=s; {stored}; {first.cookie}; {second.cookie}"
    assert first.call("GET", cookie=jar).json()["fields"]["cookie"] == "grafana_session=mine"
    assert "cookie" not in second.call("GET", cookie=jar).json()["fields"]


def test_a_notebook_cannot_open_itself_to_others_or_speak_for_the_host(stage):
    dropped = {
        "access-control-allow-origin": "*",
        "strict-transport-security": "max-age=99999999",
        "clear-site-data": '"cookies"',
        "alt-svc": 'h2=":1"',
        "x-accel-redirect": "/internal",
    }
    loose = {"content-security-policy": "frame-ancestors *", "cross-origin-resource-policy": "cross-origin"}
    fields = answer_with(
        stage, stage.owner(), *(f"{name}: {value}" for name, value in (dropped | loose).items())
    ).headers
    assert not set(dropped) & set(fields)
    assert fields.get_list("content-security-policy") == ["frame-ancestors *", "frame-ancestors 'self'"]
    assert fields["cross-origin-resource-policy"] == fields["cross-origin-opener-policy"] == "same-origin"
    sandboxed = answer_with(stage, stage.owner(), "Content-Security-Policy: sandbox allow-scripts")
    assert "cross-origin-opener-policy" not in sandboxed.headers


def test_a_notebook_leaves_nothing_for_the_next_one_on_its_port(stage, port_stage):
    earlier, later = port_stage.owner("earlier"), port_stage.owner("later")
    assert earlier.call("GET", "/worker.js", service_worker="script").status_code == 403
    assert stage.owner().call("GET", "/worker.js", service_worker="script").is_success

    date = "Thu, 01 Jan 2026 00:00:00 GMT"
    kept = answer_with(port_stage, earlier, "Cache-Control: max-age=31536000, immutable", f"Last-Modified: {date}")
    assert (kept.headers["cache-control"], "last-modified" in kept.headers) == ("private, no-cache", False)
    mark = kept.headers["etag"]
    conditions = {"if_none_match": mark, "if_range": mark, "range": "bytes=1-"}
    own, others = (visitor.call("GET", **conditions).json()["fields"] for visitor in (earlier, later))
    assert (own["if-modified-since"], own["if-range"], own["range"]) == (date, date, "bytes=1-")
    assert not {"if-none-match", "if-modified-since", "if-range", "range"} & set(others)

    fetched = later.call("GET", "/file")
    assert fetched.headers["etag"].startswith('"later.')
    assert answer_with(port_stage, later, "Cache-Control: max-age=60").headers["cache-control"] == "no-store"
