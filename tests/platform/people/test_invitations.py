import pytest
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit.models import Entry
from modelyard.core.errors import Forbidden
from modelyard.teams import invitations
from modelyard.teams.models import Invitation
from tests.platform.people.browser import Browser, token_in
from tests.support.attempts import at_once
from tests.support.fixtures import PASSWORD


@pytest.fixture
def invite(lead, vision):
    return lambda **body: token_in(lead.post(f"/teams/{vision.pk}/invitations", **body)["url"])


def sign_up(token, username="nia", password=PASSWORD, browser=None):
    return (browser or Browser()).post("/api/v1/invitations/sign-up", token=token, username=username, password=password)


def roles(caller):
    return {team["name"]: team["role"] for team in caller.get("/teams")["items"]}


def test_a_new_user_joins_only_the_inviting_team_and_the_link_works_once(invite, browser, stranger):
    token = invite(role="member")
    assert stranger.post("/invitations/inspect", token=token)["team_name"] == "Vision"
    assert token not in str([*Invitation.objects.values(), *Entry.objects.values()])
    assert [sign_up(token, password="abc").status_code, sign_up(token, "lena").status_code] == [422, 409]
    assert sign_up(token, browser=browser).status_code == 201
    assert roles(browser) == {"Vision": "member"}
    assert browser.get("/me/project")["team_name"] == "Vision"
    # Even with a name that is taken, the answer is about the link.
    assert [sign_up(token, name).status_code for name in ("other", "lena")] == [403, 403]


def test_an_existing_user_is_raised_but_never_lowered(invite, owner):
    owner.post("/invitations/accept", token=invite(role="viewer"))
    assert owner.post("/invitations/accept", token=invite(role="admin"))["role"] == "admin"
    token = invite(role="viewer")
    assert owner.refusal("POST", "/invitations/accept", {"token": token})[0] == 409
    assert roles(owner) == {"Default": "member", "Vision": "admin"}
    assert sign_up(token).status_code == 201


def test_a_link_ends_when_it_expires_or_is_revoked(invite, lead, vision):
    token = invite()
    Invitation.objects.update(expires_at=timezone.now())
    assert "expired on" in sign_up(token).json()["detail"]
    token, path = invite(), f"/teams/{vision.pk}/invitations"
    lead.call("DELETE", f"{path}/{lead.get(path)['items'][0]['id']}")
    assert "revoked" in sign_up(token).json()["detail"]
    assert not User.objects.filter(username="nia").exists()


def test_a_removed_admin_cannot_come_back_with_a_link_of_their_own(invite, lead, vision, site_admin):
    token = invite(role="admin")
    site_admin.call("DELETE", f"/teams/{vision.pk}/members/{lead.user.pk}")
    assert lead.refusal("POST", "/invitations/accept", {"token": token})[0] == 403
    assert site_admin.get(f"/teams/{vision.pk}/invitations")["count"] == 0


def test_an_invitation_with_an_address_is_mailed(invite, inbox, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        token = invite(email="nia@example.com")
    mail = inbox.get(timeout=60)
    assert (mail["To"], token_in(mail.get_content())) == ("nia@example.com", token)


def test_of_two_who_use_a_link_at_once_only_one_gets_an_account(transactional_db, invite):
    token = invite()

    def use(name):
        try:
            return invitations.sign_up(token, name, PASSWORD, "")
        except Forbidden:
            return None

    at_once(lambda: use("new1"), lambda: use("new2"))
    assert User.objects.filter(username__startswith="new").count() == 1
