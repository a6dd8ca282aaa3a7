"""Against a real OpenID Connect provider, with Django's client as the browser."""

from urllib.parse import parse_qs, urlsplit

import pytest

from modelyard.accounts import services as accounts
from modelyard.accounts.models import User
from modelyard.core.errors import Invalid
from modelyard.sso.claims import Claims
from modelyard.teams import services as teams
from tests.platform.people.browser import Browser, token_in
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider
from tests.support.waiting import free_ports


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as running:
        yield running


@pytest.fixture(autouse=True)
def configured(provider, settings, lead, vision):
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.url, CLIENT_ID, CLIENT_SECRET
    for group, role in (("cv", "member"), ("cv-leads", "admin")):
        lead.post(f"/teams/{vision.pk}/groups", group=group, role=role)


@pytest.fixture
def visit(provider):
    """Gives the browser, and where it ends up."""

    def visit(subject, browser=None, start=None, **claims):
        browser = browser or Browser()
        provider.describe(subject, **{"preferred_username": subject} | claims)
        url = browser.post("/api/v1/sso/start", **start or {}).json()["url"]
        return browser, browser.http.get(provider.answer(url, sub=subject))["Location"]

    return visit


def roles(browser):
    return {team["name"]: team["role"] for team in browser.get("/teams")["items"] if team["role"]}


def test_teams_follow_the_groups_at_each_login(visit):
    browser, place = visit("sam", start={"next": "/teams?search=v"}, groups=["cv", "cv-leads", "choir"])
    assert (browser.username, place, roles(browser)) == ("sam", "/teams?search=v", {"Vision": "admin"})
    teams.set_member(teams.create_team("By hand"), User.objects.get(username="sam"))
    assert roles(visit("sam", groups=["cv"])[0]) == {"By hand": "member", "Vision": "member"}
    browser, _ = visit("sam", preferred_username="renamed")
    assert (browser.username, roles(browser)) == ("sam", {"By hand": "member"})


def test_a_role_set_by_hand_is_left_alone(visit, vision):
    visit("sam", groups=["cv"])
    teams.set_member(vision, User.objects.get(username="sam"), "viewer")
    assert roles(visit("sam", groups=["cv-leads"])[0]) == {"Vision": "viewer"}


def test_someone_in_no_mapped_group_gets_no_account_unless_all_are_admitted(visit, settings):
    browser, place = visit("eve", groups=["choir"])
    assert (browser.username, place) == (None, "/login?sso=no_team")
    assert not User.objects.filter(username="eve").exists()
    settings.OIDC_ADMIT_ALL = True
    assert roles(visit("eve")[0]) == {"Default": "member"}


def test_an_invitation_admits_someone_once(visit, lead, vision):
    start = {"invitation": token_in(lead.post(f"/teams/{vision.pk}/invitations", role="viewer")["url"])}
    assert roles(visit("guest", start=start)[0]) == roles(visit("guest")[0]) == {"Vision": "viewer"}
    assert visit("second", start=start)[1] == "/login?sso=invitation"
    assert not User.objects.filter(username="second").exists()


def test_neither_a_name_nor_an_address_leads_to_an_existing_account(visit, person):
    person("ada", is_admin=True, email="ada@example.com")
    browser, place = visit("x1", preferred_username="ADA", groups=["cv"])
    assert (browser.username, place) == (None, "/login?sso=name_taken")
    for subject, verified, kept in (("x2", False, ""), ("x3", True, "ada@example.com")):
        me = visit(subject, email="ada@example.com", email_verified=verified, groups=["cv"])[0].get("/me")
        assert (me["username"], me["email"], me["is_admin"]) == (subject, kept, False)
    assert visit("x4", preferred_username="x2", groups=["cv"])[0].username == "x2-2"


def test_the_same_subject_at_another_provider_is_another_person(visit):
    visit("sam", groups=["cv"])
    User.objects.get(username="sam").identities.update(issuer="https://earlier.example")
    assert visit("sam", groups=["cv"])[0].username is None


def test_a_user_connects_and_disconnects_their_own_account(visit, owner, outsider, browser):
    assert browser.post("/api/v1/sso/start", connect=True).status_code == 401
    browser.log_in("olive")
    visit("o-1", browser, {"connect": True}, groups=["cv"])
    assert visit("o-1", groups=["cv"])[0].username == "olive"
    assert visit("o-2", browser, {"connect": True})[1] == "/account/profile?sso=connected"
    other = Browser()
    other.log_in("oscar")
    assert (visit("o-1", other, {"connect": True})[1], other.username) == ("/account/profile?sso=connected", "oscar")

    assert owner.call("DELETE", "/me/sso").status_code == 204
    assert roles(browser) == {"Default": "member"}
    assert visit("o-1")[0].username is None


def test_the_admin_group_gives_and_takes_only_what_it_gave(visit, settings, site_admin):
    settings.OIDC_ADMIN_GROUP = "ops"
    assert [visit("sam", groups=groups)[0].get("/me")["is_admin"] for groups in (["ops"], [])] == [True, False]
    accounts.update_user(User.objects.get(username="sam"), by=site_admin.user, is_admin=True)
    assert [visit("sam", groups=groups)[0].get("/me")["is_admin"] for groups in (["ops"], [])] == [True, True]


def test_a_deactivated_user_is_turned_away(visit):
    visit("sam", groups=["cv"])
    accounts.update_user(User.objects.get(username="sam"), by=None, is_active=False)
    browser, place = visit("sam", groups=["cv"])
    assert (browser.username, place) == (None, "/login?sso=deactivated")


def test_an_answer_counts_only_once_and_in_the_browser_that_asked(provider, browser):
    provider.describe("sam", preferred_username="sam", groups=["cv"])
    url = browser.post("/api/v1/sso/start").json()["url"]
    assert parse_qs(urlsplit(url).query)["code_challenge_method"] == ["S256"]
    answer, other = provider.answer(url, sub="sam"), Browser()
    assert (other.http.get(answer)["Location"], other.username) == ("/login?sso=failed", None)
    assert (browser.http.get(answer)["Location"], browser.username) == ("/", "sam")
    assert browser.http.get(answer)["Location"].endswith("?sso=failed")


def test_the_callback_is_at_the_public_address(browser, settings):
    settings.PUBLIC_URL = "https://ml.example"
    url = browser.post("/api/v1/sso/start").json()["url"]
    assert parse_qs(urlsplit(url).query)["redirect_uri"] == ["https://ml.example/sso/callback"]


def test_the_next_page_is_on_this_site(browser):
    places = ["https://elsewhere.example", "//elsewhere.example", "/\\elsewhere.example", "/\t/elsewhere.example"]
    assert {browser.post("/api/v1/sso/start", next=place).status_code for place in places} == {422}


def test_a_wrong_client_secret_or_a_refusal_logs_nobody_in(visit, browser, settings, provider):
    answer = provider.answer(browser.post("/api/v1/sso/start").json()["url"], deny="1")
    assert browser.http.get(answer)["Location"] == "/login?sso=cancelled"
    settings.OIDC_CLIENT_SECRET = "another"
    assert (visit("sam", browser, groups=["cv"])[1], browser.username) == ("/login?sso=failed", None)


def test_a_provider_that_is_away_gives_a_message(browser, settings, provider):
    provider.describe("sam")
    answer = provider.answer(browser.post("/api/v1/sso/start").json()["url"], sub="sam")
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_ports(1)[0]}"
    assert "does not answer" in browser.post("/api/v1/sso/start").json()["detail"]
    assert browser.http.get(answer)["Location"] == "/login?sso=failed"


@pytest.mark.parametrize(
    ("claim", "sent"),
    [
        ("groups", {"groups": "cv"}),
        ("realm_access.roles", {"realm_access": {"roles": ["cv", 7]}}),
        ("https://ml.example/groups", {"https://ml.example/groups": ["cv"]}),
    ],
)
def test_groups_are_read_in_the_shapes_that_providers_send(settings, claim, sent):
    settings.OIDC_GROUPS_CLAIM = claim
    assert Claims.read({"id_token": {"sub": "s"} | sent}).groups == {"cv"}


@pytest.mark.parametrize("answers", [{"userinfo": {"sub": "a"}}, {"id_token": {"sub": "a"}, "userinfo": {"sub": "b"}}])
def test_user_information_needs_an_id_token_about_the_same_person(answers):
    with pytest.raises(Invalid):
        Claims.read(answers)
