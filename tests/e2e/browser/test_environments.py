"""Environments on the page and on the command line, against a site that has a wheel folder."""

import json

import pytest
from playwright.sync_api import expect

from modelyard import Client, ModelyardError
from tests.e2e.browser.tab import PASSWORD, Tab
from tests.support.site import Site
from tests.support.wheels import installed, source_package, wheel

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = installed(tmp_path_factory.mktemp("wheels"), "mlflow-skinny")
    wheel(folder, "alpha", "1.0", requires=["beta"])
    wheel(folder, "beta", "1.0")
    return folder


@pytest.fixture(scope="module")
def own_site(browser, wheels, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), variables={"MODELYARD_WHEEL_DIR": str(wheels)}) as site:
        tab = Tab(browser, site.url)
        tab.page.goto(site.setup_link)
        tab.fill_in_account("ada")
        tab.button("Create the admin").click()
        expect(tab.page.get_by_role("navigation")).to_be_visible()
        tab.page.context.close()
        site.admin_token = site.post("/login", username="ada", password=PASSWORD)["secret"]
        yield site
        assert "Traceback" not in site.output


def test_an_environment_is_made_mended_and_built_on_the_page(own_site, wheels, open_tab):
    tab = open_tab(own_site.url)
    page = tab.page
    page.goto("/")
    tab.log_in("ada")
    tab.go("Environments")
    tab.link("pytorch").click()
    expect(tab.section("Locked versions")).to_contain_text("No versions are locked yet")
    tab.photograph("environment-preset")

    tab.button("Start from this").click()
    expect(tab.field("Name")).to_have_value("my-pytorch")
    tab.field("Name").fill("<b>vision</b>")
    lines = tab.dialog.get_by_label("Requirements")
    lines.fill("alpha\n-r more.txt")
    tab.expect_refusal(422)
    tab.button("Create").click()
    expect(tab.dialog).to_contain_text("Line 2 of the requirements has the option -r")
    tab.photograph("environment-new")
    lines.fill("alpha\nbeta>=2\nmlflow-skinny")
    tab.button("Create").click()
    expect(tab.heading).to_have_text("<b>vision</b>")

    tab.button("Build").click()
    tab.expect_state("failed")
    expect(page.get_by_role("alert").filter(has_text="The build failed")).to_contain_text("only beta==1.0 is available")
    tab.photograph("environment-failed", "dark")

    tab.button("Edit").click()
    lines.fill("alpha\nmlflow-skinny")
    tab.button("Save").click()
    tab.expect_state("new")
    tab.button("Build").click()
    tab.expect_state("locked")
    versions = tab.section("Locked versions").get_by_role("listitem")
    expect(versions.first).to_have_text("alpha 1.0")
    expect(tab.section("Latest build")).to_contain_text("starts in it")
    tab.photograph("environment")
    tab.field("Find a package").fill("Alph")
    expect(versions).to_have_count(1)

    endless = source_package(wheels, "alpha", "1.5", script="import time; time.sleep(600)")
    tab.button("Upgrade").click()
    expect(tab.section("Latest build")).to_contain_text("Building alpha==1.5")
    tab.button("Cancel the build").click()
    tab.expect_state("locked")
    expect(versions).to_have_text(["alpha 1.0"])
    endless.unlink()

    tab.go("Environments")
    expect(page.get_by_role("row").nth(1)).to_contain_text("Locked")
    tab.photograph("environments")
    tab.link("<b>vision</b>").click()
    tab.button("Delete").click()
    tab.button("Delete", tab.dialog).click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("keel")


def test_the_command_line_and_the_sdk_keep_an_environment_that_jobs_run_in(own_site, wheels, tmp_path):
    site = own_site
    (file := tmp_path / "requirements.txt").write_text("Alpha  # ours\nbeta>=2\n", encoding="utf-16")
    assert site.json("env", "create", "tools", "-r", file)["requirements"] == ["Alpha", "beta>=2"]
    failed = site.cli("env", "build", "tools")
    assert failed.returncode == 1
    assert 'Error: The environment "tools" could not be built. No solution found' in failed.stderr

    assert site.json("env", "update", "tools", "--remove", "beta", "--add", "alpha<9")["requirements"] == ["alpha<9"]
    (script := tmp_path / "show.py").write_text("import beta; print('beta is', beta.__version__)")
    with Client(site.url, site.admin_token) as client:
        first = client.jobs.wait(client.jobs.submit(script, environment="tools").id)
        assert site.cli("env", "versions", "tools").stdout == "alpha==1.0\nbeta==1.0\n"

        wheel(wheels, "beta", "1.1")
        assert client.environments.build("tools", upgrade=True).versions == ["alpha==1.0", "beta==1.1"]
        derived = site.json("env", "create", "more", "absent", "--from", "tools")
        assert derived["requirements"] == ["absent", "alpha<9"]
        with pytest.raises(ModelyardError, match="absent was not found"):
            client.environments.build("more")

        later = client.jobs.submit(script, environment="tools")
        client.environments.delete("tools")
        logs = ["".join(client.jobs.logs(job.id, follow=True)) for job in (later, client.jobs.again(first.id))]
        assert "beta is 1.1" in logs[0] and "beta is 1.0" in logs[1]

    listed = json.loads(site.cli("env", "list", "--json").stdout)["environments"]
    assert [(each["name"], each["state"]) for each in listed[:2]] == [("more", "failed"), ("keel", "new")]
    assert "absent was not found" in site.cli("env", "show", "more").stdout
