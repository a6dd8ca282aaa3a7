"""Tokens, throttling, deactivation and site admins."""

from datetime import timedelta

import pytest
from django.core.cache import caches
from django.db import connection
from django.utils import timezone

from modelyard.accounts import services
from modelyard.accounts.models import ApiToken, User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict
from tests.platform.people.browser import Browser
from tests.support.attempts import at_once
from tests.support.fixtures import PASSWORD, Caller


def edit(admin, caller, **changes):
    return admin.call("PATCH", f"/users/{caller.user.pk}", changes)


def test_a_token_stops_at_its_expiry_and_says_so(owner):
    made = owner.post("/tokens", name="ci", expires_in_days=30)
    ci, token = Caller(token=made["secret"]), ApiToken.objects.filter(name="ci")
    assert ci.get("/me")["username"] == "olive"
    assert round((token.get().expires_at - timezone.now()) / timedelta(days=1)) == 30
    token.update(expires_at=timezone.now())
    status, detail = ci.refusal("GET", "/me")
    assert (status, "expired on" in detail) == (401, True)


def test_a_token_cannot_make_one_that_outlives_it(owner):
    made = owner.post("/tokens", name="short", expires_in_days=2)
    short = Caller(token=made["secret"])
    for days in (None, 90):
        assert (
            short.post("/tokens", name="long", expires_in_days=days)["token"]["expires_at"]
            == made["token"]["expires_at"]
        )
    assert short.post("/tokens", name="less", expires_in_days=1)["token"]["expires_at"] < made["token"]["expires_at"]


def test_throttling_holds_whatever_the_process_the_host_name_or_the_spelling(owner, settings):
    settings.ALLOWED_HOSTS = ["*"]

    def log_in(number, username, password):
        # A new process has a new cache object, and shares only the database.
        caches["default"] = caches.create_connection("default")
        body, origin = {"username": username, "password": password}, {"REMOTE_ADDR": f"192.0.2.{number}"}
        headers = {"Host": f"name{number}.example"}
        return Caller().http.post("/api/v1/login", body, "application/json", headers=headers, **origin).status_code

    spellings = ["olive", "OLIVE", "Olive", "oLive", "olivE"]
    assert [log_in(number, name, "guess") for number, name in enumerate(spellings)] == [401] * 5
    assert log_in(9, "olive", PASSWORD) == 429
    assert Browser().log_in("olive").json()["errors"][0]["code"] == "too_many_login_attempts"
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM modelyard_cache")
    assert log_in(9, "olive", PASSWORD) == 201


def test_deactivation_ends_tokens_and_sessions_for_good(site_admin, owner, stranger, browser):
    sleeping = Browser()
    for each in (browser, sleeping):
        each.log_in("olive")
    assert edit(site_admin, owner, is_active=False).json()["is_active"] is False
    assert browser.username is None
    assert stranger.refusal("POST", "/login", {"username": "olive", "password": PASSWORD})[0] == 401
    assert Browser().log_in("olive").status_code == 400

    edit(site_admin, owner, is_active=True)
    assert sleeping.username is None
    assert owner.refusal("GET", "/me")[0] == 401
    assert browser.log_in("olive").status_code == 200
    assert browser.username == "olive"


def test_deactivation_ends_a_personal_session_and_leaves_the_users_jobs(settings, owner, project, site_admin, node):
    settings.WORKLOAD_KINDS = {name: f"tests.platform.cluster.kinds.{name}" for name in ("Script", "Session")}
    session, job = (
        workloads.submit(project, owner.user, kind=kind, name=kind, needs=Needs(1000)) for kind in ("Session", "Script")
    )
    site_admin.call("PATCH", f"/users/{owner.user.pk}", {"is_active": False})
    ended, kept = (site_admin.get(f"/workloads/{each.pk}") for each in (session, job))
    assert (ended["state"], ended["reason"], kept["state"]) == ("cancelled", "Its owner was deactivated.", "queued")


def test_the_last_site_admin_stays(site_admin, owner):
    assert [edit(site_admin, site_admin, **{field: False}).status_code for field in ("is_admin", "is_active")] == [
        409
    ] * 2
    edit(site_admin, owner, is_admin=True)
    assert edit(owner, site_admin, is_admin=False).status_code == 200
    assert site_admin.refusal("GET", "/users")[0] == 403


def test_two_admins_cannot_remove_each_other_at_once(transactional_db, person):
    first, second = (person(name, is_admin=True).user for name in ("ada", "bob"))

    def remove(user, by):
        try:
            return services.update_user(user, by=by, is_admin=False)
        except Conflict:
            return None

    at_once(lambda: remove(first, second), lambda: remove(second, first))
    assert User.objects.filter(is_superuser=True).count() == 1


@pytest.mark.parametrize(
    ("changes", "status"), [({"username": "ADA"}, 409), ({"username": "a b"}, 422), ({"email": "a@b\nBcc: c"}, 422)]
)
def test_a_bad_edit_changes_nothing(site_admin, owner, changes, status):
    assert edit(site_admin, owner, is_admin=True, **changes).status_code == status
    assert owner.get("/me").items() >= {"username": "olive", "email": "", "is_admin": False}.items()


def test_changing_ones_address_needs_the_password(owner, site_admin):
    for password in (None, "guess"):
        assert owner.refusal("PATCH", "/me", {"email": "o@example.com", "password": password})[0] == 403
    assert owner.call("PATCH", "/me", {"email": "o@example.com", "password": PASSWORD}).status_code == 200
    assert [user["username"] for user in site_admin.get("/users?search=example.com")["items"]] == ["olive"]
