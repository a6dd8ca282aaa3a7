import pytest


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not usable JSON"),
        (b"\xff\xfe", 400, "not usable JSON"),
        (b'{"name": "a\\u0000b"}', 400, "NUL"),
        (b'{"name": "\\ud800"}', 400, "not usable JSON"),
        (b'{"name": 1e999}', 400, "infinite"),
        (b"[" * 5000, 400, "recursion limit"),
        (b"[]", 422, "The body"),
        (b"", 422, "required"),
        (b'{"name": "  "}', 422, "name: String should have at least 1 character"),
        (b'{"name": "a\\nb"}', 422, "name: a name cannot hold line breaks"),
        (b'{"name": "a", "nmae": "b"}', 422, "nmae: Extra inputs"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_gets_its_cause(owner, body, status, cause):
    got, detail = owner.refusal("POST", "/projects", body)
    assert (got, cause in detail) == (status, True), detail


def test_a_huge_body_gets_the_limit(owner, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    assert owner.refusal("POST", "/projects", {"name": "a" * 2**21}) == (413, "The body is over the limit of 1 MB.")


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/projects?limit=0", 422),
        (f"/projects?offset={10**30}", 422),
        ("/projects?search=%00", 400),
        ("/projects/%00", 400),
        ("/projects/%ff", 404),
        ("/no/such/route", 404),
        ("/setup", 405),
        pytest.param("/projects?" + "a=1&" * 2000, 400, id="too many fields"),
    ],
)
def test_a_bad_address_gets_a_message(owner, path, status):
    got, detail = owner.refusal("GET", path)
    assert (got, type(detail)) == (status, str)


def test_a_search_is_text_and_not_a_pattern(owner):
    for name in ("100% cotton", "1000 cotton"):
        owner.post("/projects", name=name)
    assert [project["name"] for project in owner.get("/projects?search=0%25")["items"]] == ["100% cotton"]


def test_a_foreign_host_name_is_refused_with_the_remedy(stranger):
    response = stranger.http.get("/api/v1/session", headers={"Host": "rebound.example"})
    assert response.status_code == 400
    assert "MODELYARD_ALLOWED_HOSTS" in response.json()["detail"]


def test_pages_may_load_nothing_from_elsewhere(stranger):
    assert stranger.http.get("/login")["Content-Security-Policy"].startswith("default-src 'self';")
