"""Teams, invitations and single sign-on, on a site of their own that has a real identity provider."""

import json
import re

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from modelyard.client.cli import app
from tests.e2e.browser.tab import PASSWORD
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider
from tests.support.site import Site

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as running:
        yield running


@pytest.fixture(scope="module")
def company(provider, tmp_path_factory):
    variables = {"ISSUER": provider.url, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET, "NAME": "Acme ID"}
    variables = {f"MODELYARD_OIDC_{name}": value for name, value in variables.items()}
    with Site(tmp_path_factory.mktemp("people"), "the-admins-token", variables=variables) as site:
        yield site


def sign_on(tab, provider, subject):
    tab.button("Continue with Acme ID").click()
    tab.page.get_by_label("Who").fill(subject)
    tab.button("Allow").click()
    tab.page.wait_for_url(f"{tab.url}/**")
    tab.allow(provider.url)


def open_section(tab, name):
    tab.page.get_by_role("tab", name=name).click()


def row(tab, text):
    return tab.page.get_by_role("row").filter(has_text=text)


def test_a_team_is_filled_by_single_sign_on_and_by_invitation(open_tab, company, provider):
    ada = open_tab(company.url)
    ada.page.goto(company.setup_link)
    ada.fill_in_account("ada")
    ada.button("Create the admin").click()
    ada.go("Teams")
    ada.button("New team").click()
    ada.field("Name").fill("Vision")
    ada.button("Create").click()
    open_section(ada, "Sign-on groups")
    ada.button("Map a group").click()
    ada.field("Group").fill("cv-leads")
    ada.page.get_by_role("radio", name="Admin").check()
    ada.button("Add").click()
    expect(row(ada, "cv-leads")).to_contain_text("Admin")
    ada.photograph("people-groups")
    team = ada.page.url.removesuffix("/groups")

    # Sam is turned away until the provider puts them in the group, and then lands on the page that they asked for.
    sam = open_tab(company.url)
    provider.describe("s-1", preferred_username="sam", email="sam@example.com", email_verified=True, groups=[])
    sam.page.goto(team)
    sign_on(sam, provider, "s-1")
    expect(sam.page.get_by_role("alert")).to_contain_text("None of your groups")
    sam.photograph("people-login")
    provider.describe(
        "s-1", preferred_username="sam", email="sam@example.com", email_verified=True, groups=["cv-leads"]
    )
    sam.page.goto(team)
    sign_on(sam, provider, "s-1")
    expect(sam.heading).to_have_text("Vision")
    expect(row(sam, "sam")).to_contain_text("From a group")

    sam.button("Invite").click()
    sam.page.get_by_role("radio", name="Viewer").check()
    sam.photograph("people-invite")
    sam.button("Make the link").click()
    link = sam.copy("Copy the secret")
    sam.photograph("people-invitation-link", "dark")
    sam.button("Done").click()
    sam.page.get_by_role("button", name="Switch project").click()
    sam.page.get_by_role("option", name="New project").click()
    sam.field("Name").fill("Detector")
    expect(sam.field("Team")).to_have_value("Vision")
    sam.page.get_by_role("radio", name="Open to the team").check()
    sam.photograph("people-new-project")
    sam.button("Create").click()
    expect(sam.heading).to_have_text("Detector")
    project = sam.page.url
    sam.go("Members")
    sam.photograph("people-project-members")
    sam.go("Pipelines")
    sam.button("Blank pipeline").click()
    sam.field("Name").fill("Baseline")
    sam.button("Create").click()
    sam.page.get_by_role("button", name=re.compile("^Split")).click()
    expect(sam.page.get_by_role("status").filter(has_text="Saved")).to_be_visible()

    nia = open_tab(company.url)
    nia.page.goto(link)
    nia.fill_in_account("nia")
    nia.photograph("people-join")
    nia.button("Create the account and join").click()
    expect(nia.page.get_by_text("You are a viewer")).to_be_visible()
    expect(nia.button("Invite")).to_have_count(0)
    nia.page.goto(f"{project}/pipelines")
    expect(nia.link("Baseline")).to_be_visible()
    expect(nia.page.get_by_role("main").get_by_role("button")).to_have_count(0)
    nia.link("Baseline").click()
    nia.page.locator(".react-flow__node").click()
    expect(nia.page.get_by_role("complementary").locator("input").first).to_be_disabled()
    expect(nia.button("Run")).to_have_count(0)
    nia.photograph("people-viewers-canvas")

    sam.page.goto(team)
    sam.choose("Role of nia", "Member")
    expect(sam.field("Role of nia")).to_have_value("Member")
    sam.photograph("people-team")
    nia.page.reload()
    expect(nia.button("Run")).to_be_visible()
    open_section(sam, "Projects")
    expect(sam.link("Detector")).to_be_visible()
    sam.photograph("people-team-projects", "dark")
    open_section(sam, "Audit log")
    sam.choose("Action", "member.set_role")
    expect(sam.page.get_by_role("row")).to_have_count(2)
    expect(row(sam, "nia")).to_contain_text("was: viewer")
    sam.page.goto("/account/profile")
    expect(sam.field("Email address")).to_have_value("sam@example.com")
    sam.photograph("people-profile")

    ada.go("Administration", "Users")
    ada.button("Actions for nia").click()
    ada.page.get_by_role("menuitem", name="Make a password link").click()
    nia.page.goto(ada.copy("Copy the secret"))
    for label in ("New password", "Repeat the password"):
        nia.field(label).fill(f"{PASSWORD} again")
    nia.photograph("people-reset")
    nia.button("Set the password and log in").click()
    expect(nia.button("Account: nia")).to_be_visible()
    ada.button("Actions for nia").click()
    ada.page.get_by_role("menuitem", name="Deactivate").click()
    nia.expect_refusal(401)
    ada.button("Deactivate", ada.dialog).click()
    expect(row(ada, "nia")).to_contain_text("Deactivated")
    ada.photograph("people-users")
    nia.page.reload()
    expect(nia.heading).to_have_text("Log in")
    nia.expect_refusal(403)
    nia.page.goto(link)
    expect(nia.heading).to_have_text("This link does not work")
    ada.go("Teams")
    expect(row(ada, "Vision")).to_be_visible()
    ada.photograph("people-teams")
    ada.go("Administration", "Audit log")
    expect(row(ada, "login.fail")).to_contain_text("Not logged in")
    expect(row(ada, "user.deactivate")).to_contain_text("ada")
    ada.photograph("people-audit")
    ada.photograph("people-audit-dark", "dark")


def test_the_command_line_manages_people(company):
    def run(line, token=company.admin_token, stdin=None):
        variables = {"MODELYARD_URL": company.url, "MODELYARD_TOKEN": token, "MODELYARD_PROJECT": None}
        return CliRunner().invoke(app, line.split(), input=stdin, env=variables)

    def result(line, *arguments, **options):
        done = run(f"{line} --json", *arguments, **options)
        assert done.exit_code == 0, (done.exception, done.output)
        return json.loads(done.stdout)

    result("team create Speech")
    assert result("user create kim --email kim@example.com", stdin=f"{PASSWORD}\n")["email"] == "kim@example.com"
    kim = company.post("/login", username="kim", password=PASSWORD)["secret"]
    assert result(f"team join {result('team invite Speech --role admin')['url']}", kim)["role"] == "admin"
    result(f"team revoke Speech {result('team invite Speech', kim)['id']}", kim)
    assert result("team invitations Speech") == {"invitations": []}
    result("team map Speech asr --role viewer", kim)
    assert re.search(r"asr +viewer", run("team groups Speech").stdout)
    result("team unmap Speech asr", kim)
    assert result("project create Words --team Speech", kim)["visibility"] == "team"
    assert result("project edit --team Speech", kim).items() >= {"personal": True, "team_name": "Speech"}.items()
    admin = company.get("/me")["username"]
    result(f"project add {admin} --role viewer --project Words", kim)
    assert re.search(r"Words +kim +Speech +team +viewer", run("project list").stdout)
    result(f"project remove {admin} --project Words", kim)
    assert [member["username"] for member in result("project members --project Words", kim)["members"]] == ["kim"]

    short = result("token create ci --days 1", kim)
    assert result("token list", short["secret"])["tokens"][0]["expires_at"] == short["expires_at"]
    result("token revoke ci", kim)
    assert "revoked" in str(run("token list", short["secret"]).exception)
    assert "only admin" in str(run("team remove Speech KIM", kim).exception)
    assert 'no user "ki"' in str(run("user deactivate ki").exception)
    assert "/reset#token=" in result("user password-link kim")["url"]
    assert [result(f"user {verb} kim")["is_active"] for verb in ("deactivate", "reactivate")] == [False, True]
    assert result("user edit kim --admin")["is_admin"]
    result("team edit Speech --name Audio")
    result("team delete Audio --move-to Default")
    assert "Audio" not in run("team list").stdout
    actions = [entry["action"] for entry in result("audit kim --action user --since 2020-01-01")["entries"]]
    assert actions == ["user.make_admin", "user.reactivate", "user.deactivate", "user.create"]
