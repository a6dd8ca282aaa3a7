"""A page that shares the platform's cookies. `tests/e2e/notebooks/test_pages_apart.py` has a real browser try."""

import pytest

from tests.platform.people.browser import Browser


@pytest.fixture
def browser(owner):
    browser = Browser()
    browser.log_in("olive")
    return browser


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"Origin": "http://testserver"}, 200),
        ({"Origin": "http://testserver:9000"}, 403),
        ({"Origin": "http://notebook.testserver"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Dest": "empty"}, 200),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_a_session_reads_only_for_the_platforms_own_pages_and_for_links(browser, owner, fields, status):
    response = browser.http.get("/api/v1/me", headers=fields)
    assert (response.status_code, response["Cross-Origin-Resource-Policy"]) == (status, "same-origin")
    assert owner.http.get("/api/v1/me", headers=fields).status_code == 200


def test_knowing_the_csrf_token_does_not_let_another_port_write(browser):
    for origin, status in (("http://testserver:9000", 403), ("http://testserver", 201)):
        fields = {"X-CSRFToken": browser.http.cookies["csrftoken"].value, "Origin": origin}
        response = browser.http.post("/api/v1/projects", {"name": "n"}, "application/json", headers=fields)
        assert response.status_code == status


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_session_cookie_logs_nobody_in_and_is_swept_away(browser, outsider, settings, order):
    settings.ALLOWED_HOSTS = ["*"]
    other = Browser()
    other.log_in("oscar")
    pairs = [f"modelyard_session={one.http.cookies['modelyard_session'].value}" for one in (browser, other)]
    response = browser.http.get("/api/v1/me", HTTP_COOKIE="; ".join(pairs[::order]), HTTP_HOST="ml.example.com")
    assert response.status_code == 401
    swept = {(cookie.key, cookie["domain"], cookie["path"], cookie["max-age"]) for cookie in response.cookies.values()}
    paths = ("/", "/api", "/api/", "/api/v1", "/api/v1/", "/api/v1/me")
    places = {(domain, path) for domain in ("", "ml.example.com", "example.com") for path in paths} - {("", "/")}
    assert swept == {("modelyard_session", domain, path, "0") for domain, path in places}


def test_the_sweep_fits_the_buffer_of_a_proxy_in_front(browser, settings):
    settings.ALLOWED_HOSTS = ["*"]
    cookies = "modelyard_session=a; modelyard_session=b"
    response = browser.http.get("/projects" + "/0123456789" * 20, HTTP_COOKIE=cookies, HTTP_HOST="ml.lab.example.com")
    assert response.cookies and len(response.serialize_headers()) + len(response.cookies.output()) < 4096


@pytest.mark.parametrize("order", [1, -1])
def test_another_applications_csrf_cookie_is_left_alone_and_blocks_nothing(browser, order):
    session, token = (browser.http.cookies[name].value for name in ("modelyard_session", "csrftoken"))
    cookies = "; ".join([f"csrftoken={token}", f"modelyard_session={session}", f"csrftoken={'x' * 32}"][::order])
    for shown, status in ((token, 201), ("y" * 32, 403)):
        fields = {"X-CSRFToken": shown, "Origin": "http://testserver", "Cookie": cookies}
        response = browser.http.post("/api/v1/projects", {"name": "n"}, "application/json", headers=fields)
        assert (response.status_code, len(response.cookies)) == (status, 0)
