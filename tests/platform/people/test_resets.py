from datetime import datetime, timedelta

import pytest

from modelyard.accounts import services
from modelyard.accounts.services import resets
from tests.platform.people.browser import Browser, token_in

NEW = "a different long passphrase"


def reset(token, password=NEW):
    return Browser().post("/api/v1/password/reset", token=token, password=password)


@pytest.fixture
def token(site_admin, owner):
    return token_in(site_admin.post(f"/users/{owner.user.pk}/password-link")["url"])


@pytest.fixture
def ask(stranger, inbox, django_capture_on_commit_callbacks):
    """Gives the answer, and how many mails it started."""

    def ask(login, **headers):
        with django_capture_on_commit_callbacks(execute=True) as mails:
            answer = stranger.http.post(
                "/api/v1/password/forgotten", {"login": login}, "application/json", headers=headers
            )
        return answer.status_code, answer.content, len(mails)

    return ask


def test_an_admins_link_sets_the_password_once_and_ends_sessions(site_admin, owner, browser):
    browser.log_in("olive")
    token = token_in(site_admin.post(f"/users/{owner.user.pk}/password-link")["url"])
    assert "too short" in reset(token, "abc").json()["detail"]
    assert reset(token).json()["username"] == "olive"
    assert browser.username is None
    assert reset(token, "yet another passphrase").status_code == 403
    assert [Browser().log_in("olive", *password).status_code for password in ((), (NEW,))] == [400, 200]


def test_a_link_lasts_a_day(token, stranger, monkeypatch):
    for hours, status in ((23, 200), (25, 403)):
        monkeypatch.setattr(resets._Tokens, "_now", lambda self, hours=hours: datetime.now() + timedelta(hours=hours))
        assert stranger.call("POST", "/password/link", {"token": token}).status_code == status


def test_a_link_opens_only_its_own_account_and_not_after_a_deactivation(token, owner, site_admin):
    assert reset(token.replace(owner.user.pk, site_admin.user.pk)).status_code == 403
    assert [reset(broken).status_code for broken in ("", ".", f"{owner.user.pk}.-")] == [403] * 3
    for active in (False, True):
        services.update_user(owner.user, by=None, is_active=active)
        assert reset(token).status_code == 403


def test_a_reset_lifts_the_throttle(token):
    for _ in range(5):
        Browser().log_in("olive", "guess")
    reset(token)
    assert Browser().log_in("olive", NEW).status_code == 200


@pytest.mark.parametrize(
    ("public", "start"), [("https://ml.example", "https://ml.example"), ("", "http://127.0.0.1:8000")]
)
def test_a_mailed_link_works_and_ignores_the_host_header(ask, inbox, person, settings, public, start):
    settings.ALLOWED_HOSTS, settings.PUBLIC_URL = ["*"], public
    person("mei", email="mei@example.com")
    ask("MEI@example.com", Host="elsewhere.example")
    mail = inbox.get(timeout=60)
    assert mail["To"] == "mei@example.com"
    assert f"{start}/reset#token=" in mail.get_content()
    assert reset(token_in(mail.get_content())).json()["username"] == "mei"


def test_the_answer_does_not_say_who_has_an_account(ask, inbox, person):
    person("mei", email="mei@example.com")
    person("unreachable")
    services.create_user("sso-only", None, email="sso@example.com")
    services.update_user(person("gone", email="gone@example.com").user, by=None, is_active=False)
    answers = [ask(login) for login in ("mei", "nobody", "unreachable", "sso-only", "gone@example.com")]
    assert answers == [(202, b"", 1)] + [(202, b"", 0)] * 4
    assert [[ask(login)[0] for _ in range(3)] for login in ("mei", "nobody")] == [[202, 202, 429]] * 2
    assert {inbox.get(timeout=60)["To"] for _ in range(3)} == {"mei@example.com"}


def test_a_site_without_mail_says_whom_to_ask(stranger):
    status, detail = stranger.refusal("POST", "/password/forgotten", {"login": "olive"})
    assert (status, "site admin" in detail) == (409, True)
