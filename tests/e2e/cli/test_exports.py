"""Each template is run on a real site, exported to Python, and run again from that source."""

import json
import runpy
import subprocess
import sys

import pytest
from polars.testing import assert_frame_equal

from modelyard.client import Client
from modelyard_training.templates import TEMPLATES
from tests.support.site import clean_environment
from tests.training.templates.cases import TARGETS, case, customers

pytestmark = [pytest.mark.once, pytest.mark.slow]


@pytest.fixture(scope="module")
def client(site):
    with Client(site.url, site.admin_token, site.post("/projects", name="Exports")["id"]) as client:
        yield client


@pytest.fixture(autouse=True)
def login(site, tmp_path, monkeypatch):
    variables = {"MODELYARD_URL": site.url, "MODELYARD_TOKEN": site.admin_token}
    variables["MODELYARD_CACHE_DIR"] = str(tmp_path / "cache")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return variables


@pytest.fixture(scope="module")
def run_of(client, tmp_path_factory):
    runs = {}

    def run_of(name):
        if name not in runs:
            folder, model = tmp_path_factory.mktemp(name), name
            if name == "scoring":
                model, data = run_of("classification").models[0].name, customers("").frame
            else:
                table = case(name, folder)[1]
                data = folder / "upload" if name == "cnn" else table.frame
            pipeline = client.api.post(
                f"/projects/{client.project.id}/pipelines/template",
                template=name,
                dataset_id=client.datasets.upload(data, name).dataset_id,
                target=TARGETS.get(name, ""),
                model_name=model,
                budget_seconds=5 if name == "auto" else None,
            )
            runs[name] = client.runs.wait(client.pipelines.run(pipeline["id"]).id)
            runs[name].require_success()
        return runs[name]

    return run_of


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_exported_script_gives_what_the_run_gave(name, client, run_of, tmp_path):
    run, script = run_of(name), tmp_path / "exported.py"
    script.write_text(client.runs.export(run.id), encoding="utf-8")
    print(source := script.read_text(encoding="utf-8"))
    assert len(source.splitlines()) < (120 if name == "auto" else 60)
    again = runpy.run_path(str(script), run_name="__main__")["run"]
    if name == "scoring":
        written = client.datasets.get("classification-scores").to_polars()
        assert_frame_equal(again.tables["write_dataset"], written, check_dtypes=False, check_exact=True)
        return
    assert run.metrics
    assert again.metrics == run.metrics
    assert {node: report.metrics for node, report in again.reports.items()} == {
        report["node"]: report["metrics"] for report in run.reports
    }


def test_a_notebook_repeats_the_run_in_a_new_process_after_the_data_has_moved_on(client, run_of, login, tmp_path):
    run = run_of("clustering")
    client.datasets.upload(customers("", rows=100).frame, "clustering")
    cells = json.loads(client.runs.export(run.id, "notebook"))["cells"]
    *steps, shown = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code").splitlines()
    source = "\n".join([*steps, f"import json; print(json.dumps({shown}))"])
    printed = subprocess.check_output([sys.executable, "-c", source], env=clean_environment(**login), cwd=tmp_path)
    assert json.loads(printed) == run.metrics
