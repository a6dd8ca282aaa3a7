import pytest

from modelyard.accounts import services
from modelyard.accounts.models import ApiToken, User
from tests.platform.people.browser import Browser
from tests.support.fixtures import PASSWORD, Caller


def test_the_setup_link_creates_the_admin_once(browser):
    secret = services.issue_setup_link()
    assert browser.session()["setup_required"]
    assert browser.set_up(secret).status_code == 200
    assert browser.session()["user"]["is_admin"]
    assert Browser().set_up(secret, "mallory").status_code == 403
    assert services.issue_setup_link() is None
    assert User.objects.count() == 1


def test_a_new_setup_link_ends_the_last_one(browser):
    first, second = services.issue_setup_link(), services.issue_setup_link()
    assert [browser.set_up(secret).status_code for secret in (first, second)] == [403, 200]


def test_a_weak_password_does_not_spend_the_link(browser):
    secret = services.issue_setup_link()
    assert "too short" in browser.set_up(secret, password="abc").json()["detail"]
    assert browser.set_up(secret).status_code == 200


def test_the_admin_of_the_start_token_gets_a_password_through_the_link(browser):
    assert services.create_first_admin("from-the-environment")
    assert not services.create_first_admin("a-later-token")
    browser.set_up(services.issue_setup_link())
    assert Caller(token="from-the-environment").get("/me")["username"] == "ada"
    assert Caller(token="a-later-token").refusal("GET", "/me")[0] == 401


def test_a_session_cannot_write_without_the_csrf_token(browser, owner):
    assert browser.post("/_allauth/browser/v1/auth/login", username="olive", password=PASSWORD).status_code == 200
    forged = browser.http.post("/api/v1/projects", {"name": "forged"}, content_type="application/json")
    assert forged.status_code == 403
    assert browser.post("/api/v1/projects", name="meant").status_code == 201


def test_nobody_can_sign_themselves_up(browser):
    assert browser.post("/_allauth/browser/v1/auth/signup", username="eve", password=PASSWORD).status_code == 404
    assert not User.objects.exists()


def test_a_password_buys_a_token_that_is_stored_only_as_a_digest(stranger, owner):
    made = stranger.post("/login", username="Olive", password=PASSWORD)
    assert Caller(token=made["secret"]).get("/me")["username"] == "olive"
    assert made["secret"] not in str(list(ApiToken.objects.values()))


def test_guessing_passwords_is_throttled(stranger, owner):
    answers = [stranger.refusal("POST", "/login", {"username": "olive", "password": "guess"}) for _ in range(7)]
    assert answers[0] == (401, "The username or password is wrong.")
    assert answers[-1][0] == 429


def test_behind_a_proxy_one_callers_failures_do_not_lock_out_another(stranger, owner, settings):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1

    def log_in(address, username):
        body, headers = {"username": username, "password": PASSWORD}, {"X-Forwarded-For": address}
        return stranger.http.post("/api/v1/login", body, content_type="application/json", headers=headers).status_code

    assert [log_in("192.0.2.1", f"nobody{number}") for number in range(11)][-1] == 429
    assert log_in("192.0.2.2", "olive") == 201


def test_a_revoked_token_stops_working(owner):
    made = owner.post("/tokens", name="laptop")
    assert owner.call("DELETE", f"/tokens/{made['token']['id']}").status_code == 204
    assert Caller(token=made["secret"]).refusal("GET", "/me")[0] == 401


def test_a_deactivated_users_token_stops_working(owner):
    User.objects.update(is_active=False)
    assert owner.refusal("GET", "/me")[0] == 401


@pytest.mark.parametrize(("username", "status", "cause"), [("ADA", 409, "taken"), ("a b", 422, "valid username")])
def test_a_bad_username_is_refused(site_admin, username, status, cause):
    got, detail = site_admin.refusal("POST", "/users", {"username": username, "password": PASSWORD})
    assert (got, cause in detail) == (status, True)
