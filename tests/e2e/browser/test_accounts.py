"""Logging in, sharing a project, and tokens."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.e2e.browser.tab import PASSWORD

pytestmark = pytest.mark.slow


def test_a_new_user_sees_a_project_only_while_a_member(tab, open_tab, site):
    tab.page.goto("/admin/users")
    tab.button("New user").click()
    tab.fill_in_account("lin")
    tab.button("Create").click()
    expect(tab.page.get_by_role("cell", name="lin", exact=True)).to_be_visible()
    tab.photograph("30-users")

    tab.page.get_by_role("button", name="Switch project").click()
    tab.photograph("31-project-switcher")
    tab.page.get_by_role("option", name="New project").click()
    tab.field("Name").fill("Vision")
    tab.button("Create").click()
    expect(tab.heading).to_have_text("Vision")
    tab.go("Members")
    tab.button("Add a member").click()
    tab.field("Username").fill("lin")
    tab.button("Add").click()
    expect(tab.page.get_by_role("cell", name="lin", exact=True)).to_be_visible()
    tab.photograph("32-members")

    lin = open_tab(site.url)
    lin.page.goto(tab.page.url)
    lin.expect_refusal(400)
    lin.log_in("lin", "not the password")
    expect(lin.page.get_by_role("alert")).to_contain_text("not correct")
    lin.photograph("33-login")
    lin.log_in("lin")
    expect(lin.heading).to_have_text("Members")
    expect(lin.link("Administration")).to_have_count(0)

    tab.button("Remove").click()
    tab.button("Remove", tab.dialog).click()
    expect(tab.page.get_by_role("cell", name="lin", exact=True)).to_have_count(0)
    lin.expect_refusal(404)
    lin.page.reload()
    expect(lin.page.get_by_text("Nothing is at this address")).to_be_visible()
    lin.photograph("34-not-found")
    lin.link("Go to the home page").click()
    expect(lin.page.get_by_role("main")).to_contain_text("The personal project of lin")


def test_a_changed_password_is_the_one_that_logs_in(open_tab, site, api):
    api.post("/users", json={"username": "mei", "password": PASSWORD})
    tab = open_tab(site.url)
    tab.page.goto("/account/password")
    tab.log_in("mei")
    changed = "another long passphrase"
    for label, text in [("Current password", PASSWORD), ("New password", changed), ("Repeat the password", changed)]:
        tab.field(label).fill(text)
    tab.photograph("35-password")
    tab.button("Change the password").click()
    expect(tab.page.get_by_text("Your password has been changed.")).to_be_visible()

    tab.expect_refusal(401)
    tab.button("Account: mei").click()
    tab.page.get_by_role("menuitem", name="Log out").click()
    tab.log_in("mei", changed)
    expect(tab.button("Account: mei")).to_be_visible()


def test_a_chinese_browser_is_greeted_and_refused_in_chinese(open_tab, site, session):
    tab = open_tab(site.url, locale="zh-CN")
    tab.page.goto("/")
    tab.field("用户名").fill("nobody")
    tab.field("密码").fill(PASSWORD)
    tab.expect_refusal(400)
    tab.button("登录").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("密码")
    tab.photograph("37-zh-login")


def test_a_token_works_until_it_is_revoked(tab, site):
    tab.page.goto("/account/tokens")
    tab.button("New token").click()
    tab.field("Name").fill("Laptop")
    tab.button("Create").click()
    headers = {"Authorization": f"Bearer {tab.copy('Copy the secret')}"}
    tab.photograph("36-tokens")
    assert httpx.get(f"{site.url}/api/v1/me", headers=headers, trust_env=False, timeout=60).json()["username"] == "ada"

    row = tab.page.get_by_role("row").filter(has_text="Laptop")
    tab.button("Revoke", row).click()
    tab.button("Revoke", tab.dialog).click()
    expect(row).to_have_count(0)
    assert httpx.get(f"{site.url}/api/v1/me", headers=headers, trust_env=False, timeout=60).status_code == 401
