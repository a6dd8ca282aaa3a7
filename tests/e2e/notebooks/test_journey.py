"""From Start to a registered model and back again, in the pages and in JupyterLab itself."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.notebooks.lab_page import LabPage
from tests.support import notebooks, repositories, wheels
from tests.support.hosts import are_apart
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

TRAIN = """
import numpy as np, keel, modelyard
from keel import nn, optim

x = np.random.default_rng(0).normal(size=(64, 2)).astype("float32")
y = (x[:, 0] > x[:, 1]).astype("int32")
model = nn.Dense(2, 2, key=keel.random.key(0))
fitted = keel.fit(model, (x, y), loss=nn.losses.cross_entropy, optimizer=optim.adam(0.1), epochs=30, batch_size=64,
                  progress=False)
right = int((np.asarray(fitted.model(x)).argmax(axis=1) == y).sum())
version = modelyard.Client().models.register("larger", fitted.model, columns=["a", "b"], classes=["b", "a"])
open("score.txt", "w").write(f"{right} of 64 are right")
print(f"Version {version.number}: {right} of 64 are right")
"""

WIDGET = """
import ipywidgets

button = ipywidgets.Button(description="Press me")
button.on_click(lambda _: setattr(button, "description", f"Pressed {6 * 7}"))
button
"""


@pytest.fixture(autouse=True)
def _leave_the_site_as_it_was(api, project):
    yield
    api.patch("/me/git-author", json={"email": ""})
    for credential in api.get("/git-credentials").json()["items"]:
        api.delete(f"/git-credentials/{credential['id']}")
    for workload in api.get(f"{project.path}/workloads").json()["items"]:
        if workload["state"] in ("queued", "starting", "running"):
            api.post(f"/workloads/{workload['id']}/cancel")
    eventually(lambda: not api.get(f"{project.path}/notebooks?active=true").json()["count"], timeout=notebooks.PATIENCE)


def test_a_notebook_trains_registers_and_keeps_its_work_through_a_stop(
    tab, site, api, project, wheel_folder, git_server, tmp_path
):
    wheels.wheel(wheel_folder, "journey-greeter", code="GREETING = 'still here'")
    repositories.commit(git_server.root / "private" / "journey", {"notes.txt": "one\n"})
    add_git_credentials(tab, git_server)

    (script := tmp_path / "hold.py").write_text("import time; time.sleep(3600)")
    holder = site.json("job", "submit", "--project", project.id, "--gpus", "1", "--cpus", "0.1", "--detach", script)
    eventually(lambda: api.get(f"/workloads/{holder['id']}").json()["state"] != "queued", timeout=notebooks.PATIENCE)
    start_on_a_share_of_the_gpu(tab, project, f"{git_server.url}/private/journey")
    tab.expect_state("queued")
    expect(tab.page.get_by_role("status")).to_contain_text("GPU")
    tab.photograph("notebook-waiting")
    api.post(f"/workloads/{holder['id']}/cancel")

    lab = LabPage(tab)
    assert not tab.page.url.startswith(f"{site.url}/")
    score = work_in_a_notebook(lab)
    tab.save_picture("notebook-lab")
    commit_from_a_terminal_and_see_it_in_the_git_panel(lab)
    tab.save_picture("notebook-git")

    tab.page.goto(tab.page.locator("#modelyard-link").get_attribute("href"))
    see_its_use_and_extend_it(tab)
    page = tab.page.url.removeprefix(site.url)
    tab.go("Notebooks")
    row = tab.page.get_by_role("row").filter(has_text="¼ GPU")
    expect(tab.link("Open", row)).to_have_attribute("href", f"{page}/open")
    tab.photograph("notebooks")
    tab.button("Stop", row).click()
    tab.button("Stop", tab.dialog).click()
    expect(row).to_contain_text("Stopped by ada.")
    tab.link("Boundaries").click()
    tab.expect_state("stopped")
    tab.page.get_by_role("tab", name="Files").click()
    tab.link("Untitled.ipynb").click()
    expect(tab.page.get_by_role("tabpanel")).to_contain_text(f"Version 1: {score}")
    tab.photograph("notebook-stopped-file")
    tab.go("Models")
    expect(tab.link("larger")).to_be_visible()

    lab = start_it_again_from_a_dataset(tab, api, project)
    found = lab.run(0, "import journey_greeter\nprint(journey_greeter.GREETING, '/', open('score.txt').read())")
    expect(found).to_have_text(f"still here / {score}")


def add_git_credentials(tab, git_server):
    tab.page.goto("/")
    tab.button("Account: ada").click()
    tab.page.get_by_role("menuitem", name="Git credentials").click()
    tab.button("Add credentials").click()
    tab.field("Host").fill(git_server.url)
    tab.field("User name at the host").fill("ada")
    tab.field("Access token").fill(git_server.password)
    tab.button("Save", tab.dialog).click()
    expect(tab.dialog).to_have_count(0)
    expect(tab.page.get_by_role("cell", name=git_server.url)).to_be_visible()
    tab.field("Email address").fill("ada@example.com")
    tab.button("Save").click()
    expect(tab.page.get_by_text("Saved. Your notebooks have it")).to_be_visible()
    tab.photograph("notebook-git-credentials")


def start_on_a_share_of_the_gpu(tab, project, repository):
    tab.page.goto(project.path)
    tab.go("Notebooks")
    expect(tab.button("Start a notebook")).to_be_visible()
    expect(tab.page.get_by_role("note").filter(has_text="only by their ports")).to_have_count(int(are_apart()))
    tab.photograph("notebooks-empty")
    tab.button("Start a notebook").click()
    tab.page.get_by_role("radio", name="Shared GPU").click()
    expect(tab.section("Size")).to_contain_text("this size may wait in the queue")
    tab.field("Name").fill("Boundaries")
    tab.field("Repository").fill(repository)
    tab.photograph("notebook-form")
    tab.button("Start").click()


def work_in_a_notebook(lab):
    """Gives what the model scored."""
    lab.switch_autosave_off()
    lab.go_home()
    lab.launch("Notebook", "Python 3")
    trained = lab.run(0, TRAIN)
    expect(trained).to_contain_text(re.compile(r"Version 1: (5[89]|6\d) of 64 are right"))
    score = re.search(r"\d+ of 64 are right", trained.inner_text())[0]
    expect(lab.run(1, "%pip install journey-greeter")).to_contain_text("Successfully installed journey-greeter")
    widget = lab.run(2, WIDGET)
    widget.get_by_role("button", name="Press me").click()
    expect(widget.get_by_role("button")).to_have_text("Pressed 42")
    lab.save()
    return score


def commit_from_a_terminal_and_see_it_in_the_git_panel(lab):
    page = lab.page
    lab.open("journey")
    expect(page.locator(".jp-DirListing-item", has_text="notes.txt")).to_be_visible()
    lab.type_in_a_terminal("echo two >> notes.txt && git commit -qam Two && touch by-$(git log -1 --format=%ae)")
    page.locator(".lm-TabBar-tab[data-id='jp-git-sessions']").click()
    expect(page.locator("#jp-git-sessions")).to_contain_text("by-ada@example.com")


def see_its_use_and_extend_it(tab):
    expect(tab.heading).to_have_text("Boundaries")
    use = tab.section("Use")
    expect(use.get_by_role("group", name="Memory").locator("[data-value]")).to_have_text(re.compile(r"\d\.\d+ GB"))
    expect(use.get_by_role("group", name="GPU")).to_contain_text("simulated GPU")
    expect(tab.section("Activity")).to_contain_text(re.compile(r"Stops in (1 hour|\d+ minutes) unless it is used"))
    tab.button("Extend").click()
    tab.page.get_by_role("menuitem", name="8 hours", exact=True).click()
    expect(tab.section("Activity")).to_contain_text("Stops in 8 hours")
    tab.photograph("notebook-running", "dark")


def start_it_again_from_a_dataset(tab, api, project):
    api.post(f"{project.path}/datasets/sample", json={"sample": "iris"})
    tab.go("Datasets")
    tab.link("iris").click()
    tab.button("Open in notebook").click()
    expect(tab.dialog.get_by_role("radio", name="Boundaries")).to_be_checked()
    tab.photograph("notebook-opening")
    tab.button("Start and open", tab.dialog).click()
    lab = LabPage(tab)
    expect(lab.page.locator(".jp-mod-current.lm-TabBar-tab")).to_have_text("iris.ipynb")
    expect(lab.notebook).to_contain_text("modelyard")
    return lab
