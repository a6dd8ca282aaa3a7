"""The starter notebooks, and those that "Open in notebook" writes, run as they are in a real notebook."""

import io
import json
from urllib.parse import quote

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import modelyard
from tests.e2e.browser.project import Project
from tests.support import images, notebooks
from tests.support.notebooks import checked

pytestmark = [pytest.mark.slow, pytest.mark.repeat]

AWKWARD = "Prices $x^$ <b>'25"


@pytest.fixture(scope="module")
def project(api):
    return Project(api)


@pytest.fixture(scope="module")
def client(site, project, _signed_in):
    with modelyard.Client(site.url, site.admin_token, project.id) as client:
        yield client


@pytest.fixture(scope="module")
def lab(site, project, _signed_in):
    with notebooks.running(site.api, project.id, hardware={"cpus": 0.25}) as lab:
        yield lab


@pytest.fixture(scope="module")
def kernel(lab):
    return lab.kernel()


def opening(lab, kind, id):
    return checked(lab.api.post(f"{lab.path}/openings", json={"kind": kind, "id": id}))["path"]


class Executed:
    """A notebook's cells, run in order with no variable left from another notebook."""

    def __init__(self, lab, kernel, path):
        self.cells = checked(lab.http.get(f"/api/contents/{quote(path)}"))["content"]["cells"]
        self.text, self.html, self.figures = "", "", 0
        kernel.run("%reset -f")
        for cell in self.cells:
            if cell["cell_type"] == "code":
                assert (cell["outputs"], cell["execution_count"]) == ([], None)
                for kind, content in kernel.outputs(kernel.submit(cell["source"])):
                    assert kind != "error", "\n".join([cell["source"], *content["traceback"]])
                    data = content.get("data", {})
                    self.text += content.get("text", "") + data.get("text/plain", "")
                    self.html += data.get("text/html", "")
                    self.figures += "image/png" in data


@pytest.mark.parametrize(
    ("name", "figures", "words"),
    [
        ("1-grad", 2, "grad: 0.25695"),
        ("2-jit", 2, "the sum is 4.0"),
        ("3-vmap", 3, "the rows [10, 55, 120]"),
    ],
)
def test_a_lesson_runs_and_its_own_checks_hold(lab, kernel, name, figures, words):
    executed = Executed(lab, kernel, f"starters/{name}.ipynb")
    assert executed.figures == figures and words in executed.text


def test_the_last_starter_leads_from_data_to_an_endpoint(site, lab, kernel, client, project):
    executed = Executed(lab, kernel, "starters/4-data-to-endpoint.ipynb")
    version = client.models.version("wine-network")
    runs = {run.id: run for run in client.experiments.runs("wine")}
    training = runs.pop(version.origin["tracked_run_id"])
    assert version.metrics["accuracy"] == training.metrics["validation_accuracy"].last > 0.9
    assert (training.status, training.metrics["loss"].count) == ("succeeded", 20)
    assert [dataset["name"] for dataset in version.datasets] == ["wine"]
    assert [(run.name, run.workload.kind) for run in runs.values()] == [("linear baseline", "job")]
    assert f'href="{site.url}{project.path}/models/{version.model_id}?version=1"' in executed.html
    (endpoint,) = client.endpoints.list()
    assert endpoint.state == "stopped" and endpoint.predict_url in executed.html
    assert kernel.run("print(deployment.key)") not in executed.text + executed.html

    # The version runs here, where its class does not exist, and gives what the endpoint did.
    rows, answers = kernel.run("print(test.write_csv()); print(answers.write_csv())").split("\n\n")
    here = client.models.load("wine-network").predict(pl.read_csv(io.StringIO(rows)))
    assert_frame_equal(here, pl.read_csv(io.StringIO(answers)), abs_tol=1e-4)

    opened = Executed(lab, kernel, opening(lab, "tracked_run", training.id))
    assert opened.figures == 1 and "models/wine-network/model.keel" in opened.html


def test_a_wait_says_why_under_its_cell_and_then_takes_that_away(kernel, client):
    kernel.run("%%writefile forever.py\nimport threading\nthreading.Event().wait()")
    job = kernel.run("import modelyard; jobs = modelyard.Client().jobs; print(jobs.submit('forever.py', cpus=0.25).id)")
    outputs = kernel.outputs(kernel.submit(f"jobs.wait({job!r});"))
    kind, content = next(outputs)
    client.jobs.cancel(job, wait=False)
    assert kind == "display_data" and content["data"]["text/plain"].startswith("forever.py is ")
    kind, last = [*outputs][-1]
    assert (kind, last["data"], last["transient"]) == ("update_display_data", {"text/plain": ""}, content["transient"])


def test_a_dataset_opens_at_its_version_and_over_no_file(site, project, lab, kernel, client, tmp_path):
    for rows in (30, 50):
        frame = pl.DataFrame({"$a^$": np.arange(rows) / 7, "shop": ["$x^$", "b"] * (rows // 2)})
        frame.write_csv(tmp_path / "prices.csv")
        client.datasets.upload(tmp_path / "prices.csv", AWKWARD)
    kernel.run("import pathlib; mine = pathlib.Path.home() / 'Prices-x-b-25.ipynb'; mine.write_text('mine')")
    path = site.json("notebook", "open", lab.id, "--dataset", f"{AWKWARD}@1", "--project", project.id)["path"]
    assert (path, kernel.run("print(mine.read_text())")) == ("Prices-x-b-25-2.ipynb", "mine")
    executed = Executed(lab, kernel, path)
    assert (executed.figures, kernel.run("frame.shape")) == (1, "(30, 2)")
    assert "&lt;b&gt;" in executed.html and "<b>" not in executed.html


def test_a_dataset_of_images_opens_with_some_of_them(lab, kernel, client, tmp_path):
    files = {f"{label}/{n}.png": images.encoded(images.picture(n)) for n, label in enumerate(["cat", "dog"] * 2)}
    dataset = client.datasets.upload(images.write_folder(tmp_path / "pets", files))
    assert Executed(lab, kernel, opening(lab, "dataset", dataset.dataset_id)).figures == 1
    assert kernel.run("[axes.get_title() for axes in figure.axes]") == "['cat', 'cat', 'dog', 'dog']"


def test_a_pipeline_and_its_run_open_as_code_that_reaches_the_same_scores(lab, kernel, client, project):
    pipeline = project.pipeline(epochs=3)
    started = client.runs.start(pipeline["id"], cpus=0.25)
    Executed(lab, kernel, opening(lab, "pipeline", pipeline["id"]))
    scores = [json.loads(kernel.run("import json; print(json.dumps(run.metrics))"))]
    (run := client.runs.wait(started.id)).require_success()
    assert Executed(lab, kernel, opening(lab, "run", run.id)).figures == 1
    scores.append(json.loads(kernel.run("import json; print(json.dumps(run.metrics))")))
    assert scores == [pytest.approx(run.metrics, abs=1e-3)] * 2
