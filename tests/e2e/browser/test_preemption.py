"""Two teams share two simulated GPUs, and each is guaranteed one."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import modelyard
from tests.e2e.browser.tab import PASSWORD
from tests.support.mailbox import Mailbox
from tests.support.site import Site
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# It has no code for checkpoints or signals.
TRAINING = """
import os, sys, time
import numpy as np
import keel, modelyard
from keel import nn, optim, train

class Dawdle(train.Callback):
    def on_step(self, run):
        if "--dawdle" in sys.argv and os.environ["MODELYARD_ATTEMPT"] == "1" and run.epoch:
            time.sleep(0.5)

rows = np.random.default_rng(0).normal(size=(3200, 4)).astype("float32")
labels = (rows[:, 0] * rows[:, 1] > 0).astype("int32")
first, second = keel.random.split(keel.random.key(0))
layers = [nn.Dense(4, 16, key=first), nn.Activation("relu"), nn.Dropout(0.1), nn.Dense(16, 2, key=second)]
run = keel.fit(
    nn.Sequential(layers), (rows, labels),
    loss=nn.losses.cross_entropy, optimizer=optim.adam(0.01), epochs=6, callbacks=[Dawdle()],
)
train.save("outputs/weights.safetensors", run.model)

client = modelyard.Client()
while "--hold" in sys.argv and not client.api.get(f"/projects/{client.project.id}/pipelines")["count"]:
    time.sleep(0.3)
"""


@pytest.fixture
def mailbox():
    with Mailbox() as mailbox:
        yield mailbox


@pytest.fixture
def site(browser, mailbox, tmp_path):
    smtp = {"HOST": "127.0.0.1", "PORT": str(mailbox.port), "SECURITY": "none"}
    variables = {f"MODELYARD_SMTP_{name}": value for name, value in smtp.items()}
    with Site(tmp_path / "site", "the-admins-token", variables=variables, arguments=["--simulate-gpus=2"]) as running:
        yield running
        assert "Traceback" not in running.output


@pytest.fixture
def team(site, open_tab):
    """A team with a guarantee, and one of its members on the Jobs page of its project."""

    def team(name, username):
        id = site.post("/teams", name=name)["id"]
        quota = {"gpus": [{"gpu_model": "Simulated", "guaranteed": 1}]}
        site.api.put(f"/teams/{id}/quota", json=quota).raise_for_status()
        site.post("/users", username=username, password=PASSWORD, email=f"{username}@example.com")
        site.post(f"/teams/{id}/members", username=username)
        token = site.post("/login", username=username, password=PASSWORD)["secret"]
        client = modelyard.Client(site.url, token, project=name)
        home = f"/projects/{client.api.post('/projects', name=name, team_id=id)['id']}"
        tab = open_tab(site.url)
        tab.page.goto(f"{home}/jobs")
        tab.button("I already have an account").click()
        tab.log_in(username)
        return SimpleNamespace(tab=tab, client=client, home=home)

    return team


def fill_in(tab, script, arguments, gpus):
    tab.button("Submit a job").click()
    tab.page.locator("input[type=file]").first.set_input_files(script)
    tab.field("Arguments").fill(arguments)
    tab.choose("GPUs", gpus)


def weights(tab):
    with tab.page.expect_download() as download:
        tab.link("weights.safetensors").click()
    return download.value.path().read_bytes()


def test_a_borrower_is_preempted_by_the_owner_and_resumes_to_the_same_weights(team, mailbox, tmp_path):
    (script := tmp_path / "train.py").write_text(TRAINING)
    vision, speech = team("Vision", "vera"), team("Speech", "sam")
    borrower, owner = vision.tab, speech.tab

    borrower.photograph("jobs-empty")
    borrower.expect_refusal(422)
    fill_in(borrower, script, "--dawdle", gpus="2")
    borrower.button("Submit").click()
    expect(borrower.page.get_by_role("alert")).to_contain_text("preemptible")
    borrower.photograph("job-submit")
    borrower.field("Preemptible").check()
    expect(borrower.page.get_by_role("alert")).to_have_count(0)
    borrower.button("Submit").click()
    expect(borrower.page.get_by_role("log")).to_contain_text("Epoch 1/6")
    expect(borrower.section("Request")).to_contain_text(re.compile("2 × simulated GPU.*Borrowed"))
    borrower.photograph("job-borrowing")

    fill_in(owner, script, "--hold", gpus="1")
    owner.field("Time limit (min)").fill("30")
    owner.button("Submit").click()
    owner.expect_state("running")
    expect(owner.section("Request")).not_to_contain_text("Borrowed")

    waiting = borrower.page.get_by_role("status").filter(has_text="Preempted, and waiting to start again")
    expect(waiting).to_contain_text(re.compile("Waiting for 2 .*Place 1 in the queue.*Estimated start in"))
    expect(borrower.section("Attempts")).to_contain_text(re.compile("Preempted.*Speech"))
    borrower.photograph("job-preempted")
    borrower.go("Jobs")
    expect(borrower.page.get_by_role("row", name="train.py")).to_contain_text("Waiting for 2")
    borrower.photograph("jobs-waiting")
    borrower.page.get_by_role("button", name="Notices").click()
    expect(borrower.button("Notices: 1 unread")).to_be_visible()
    borrower.photograph("jobs-and-notices", "dark")
    eventually(lambda: mailbox.messages, what="the notice's mail")
    borrower.link("train.py was preempted").click()
    expect(borrower.button("Notices")).to_be_visible()

    speech.client.api.post(f"{speech.home}/pipelines", name="The sign to let go")
    owner.expect_state("succeeded")
    borrower.expect_state("succeeded")
    assert weights(borrower) == weights(owner)
    borrower.photograph("job-resumed", "dark")
    borrower.page.goto("/notices")
    expect(borrower.page.get_by_role("row", name="train.py was preempted")).to_contain_text("Speech")
    borrower.photograph("notices")

    (resumed,), (undisturbed,) = vision.client.jobs.list(), speech.client.jobs.list()
    outcomes = [[attempt.outcome for attempt in job.attempts] for job in (resumed, undisturbed)]
    assert outcomes == [["preempted", "succeeded"], ["succeeded"]]
    mailed = [message["Subject"] for message in mailbox.messages]
    assert (mailed, mailbox.recipients) == (["[Modelyard] train.py was preempted"], ["vera@example.com"])
    assert f"{vision.client.api.url}{vision.home}/jobs/{resumed.id}" in mailbox.messages[0].get_content()
    log = "".join(vision.client.jobs.logs(resumed.id))
    assert re.search(r"Saved step (\d+),.*Resuming from the checkpoint of step \1\.", log, re.S), log
    assert re.findall(r"Epoch (\d)/6", log) == list("123456")
