"""The journey through the installed command, against a real `up`."""

import json
import subprocess

import pytest

from tests.e2e.cli import steps
from tests.support.fixtures import PASSWORD
from tests.support.requirements import require_program
from tests.support.site import modelyard
from tests.support.tables import parse_csv
from tests.support.waiting import eventually, free_ports


def test_a_file_becomes_a_served_model(site, flowers, tmp_path):
    run, deployment = flowers.run, flowers.deployment
    assert (run["state"], run["model"], run["version"]) == ("succeeded", "flowers", 1)
    assert run["metrics"]["accuracy"] > 0.85
    assert (deployment["endpoint"], deployment["url"]) == ("flowers", site.gateway_url)

    predicted, actual = steps.predict(site, "flowers", flowers.file), parse_csv(flowers.file.read_text())
    assert list(predicted[0]) == ["prediction", *(f"probability_{s}" for s in ("setosa", "versicolor", "virginica"))]
    assert sum(p["prediction"] == a["species"] for p, a in zip(predicted, actual, strict=True)) > 135
    steps.assert_serves_as_evaluated(site, run["id"], "flowers", tmp_path)


@pytest.mark.parametrize("name", steps.REAL_TARGETS)
def test_real_data_meets_its_target(site, real_data, tmp_path, name):
    steps.assert_meets_its_target(site, name, real_data, tmp_path)


def test_a_file_without_a_header_predicts_alike_with_and_without_its_target(site, flowers, tmp_path):
    rows = [[row["species"], *list(row.values())[:4], "unused"] for row in parse_csv(flowers.file.read_text())]
    for name, first in (("bare", 0), ("unlabelled", 1)):
        (tmp_path / f"{name}.csv").write_text("".join(",".join(row[first:]) + "\n" for row in rows))
    site.json("dataset", "upload", tmp_path / "bare.csv")
    trained = site.cli("train", "bare", "--target", "column_1", "--name", "bare")
    assert "Dataset: warning: The first row looks like data" in trained.stderr
    deployment, unlabelled = site.json("deploy", "bare"), tmp_path / "unlabelled.csv"
    expected = steps.predict(site, "bare", tmp_path / "bare.csv")
    assert steps.predict(site, "bare", unlabelled) == expected
    answer = steps.call(deployment, content=unlabelled.read_bytes(), headers={"Content-Type": "text/csv"}).json()
    assert [item["prediction"] for item in answer["predictions"]] == [row["prediction"] for row in expected]


def test_inspect_needs_no_site_and_agrees_with_upload(site, flowers):
    inspected = json.loads(modelyard("dataset", "inspect", flowers.file, "--json").stdout)
    uploaded = site.json("dataset", "upload", flowers.file, "--name", "copy")
    assert {"rows", "columns", "warnings", "preview"} <= inspected.keys()
    assert inspected == {key: uploaded[key] for key in inspected}
    assert (inspected["rows"], len(inspected["preview"])) == (150, 20)
    assert inspected["columns"][-1] == {"name": "species", "type": "category", "missing": 0}


def test_the_printed_curl_line_works(site, flowers):
    require_program("curl")
    line = site.cli("deploy", "flowers").stdout.splitlines()[-1]
    answer = subprocess.run(f"{line} --noproxy '*'", shell=True, capture_output=True, check=True)
    assert json.loads(answer.stdout)["predictions"][0]["prediction"] in ("setosa", "versicolor", "virginica")


@pytest.mark.slow
def test_an_alias_is_set_deployed_and_removed(site, flowers):
    assert site.json("model", "alias", "flowers", "live", "--version", "1") == {
        "model": "flowers",
        "alias": "live",
        "version": 1,
    }
    assert "live v1" in site.cli("model", "list").stdout
    assert site.json("model", "versions", "flowers")["versions"][-1]["aliases"] == ["live"]
    assert site.json("deploy", "flowers", "--alias", "live")["version"] == 1
    site.json("model", "unalias", "flowers", "live")
    assert 'no alias "live"' in site.cli("deploy", "flowers", "--alias", "live").stderr


def test_detached_work_is_watched_through_job_commands(site, flowers):
    id = site.json("train", "flowers", "--target", "petal width", "--name", "widths", "--detach")["id"]
    assert site.json("job", "wait", id)["state"] == "succeeded"
    assert site.json("job", "show", id).items() >= {"id": id, "reason": "", "attempt": 1}.items()
    assert "epoch 1 of" in site.cli("job", "logs", id).stdout
    assert id in site.cli("job", "list").stdout


def test_a_cancelled_run_frees_its_gpu_for_the_one_that_waits(site, flowers):
    first = steps.start_training(site, "endless", epochs=100_000, patience=100_000, batch_size=1)
    site.json("job", "cancel", first)
    pipeline = site.get(f"/runs/{first}")["pipeline_id"]
    holder = site.post(f"/pipelines/{pipeline}/runs", gpus=1)["id"]
    steps.wait_until_training(site, holder)
    waiter = site.json("train", "flowers", "--target", "species", "--name", "patient", "--gpus", 1, "--detach")["id"]
    assert eventually(lambda: site.get(f"/runs/{waiter}")["reason"]).startswith("Waiting for 1 GPU")

    (process,) = site.processes("runner.start")
    assert site.json("job", "cancel", holder)["state"] == "cancelled"
    assert not process.is_running()
    assert "Cancelled by admin" in site.cli("job", "wait", holder).stderr
    assert site.json("job", "wait", waiter)["state"] == "succeeded"


def test_a_loss_that_becomes_nan_fails_the_run_with_the_remedy(site, flowers):
    id = steps.start_training(site, "diverging", learning_rate=1e30)
    result = site.cli("job", "wait", id, "--json")
    job = json.loads(result.stdout)
    assert (result.returncode, job["state"]) == (1, "failed")
    assert "NaN" in job["reason"]
    assert "learning rate" in job["reason"]
    assert site.get(f"/runs/{id}")["nodes"]["train"]["state"] == "failed"


def test_login_saves_a_token_for_its_own_site_only(site, tmp_path):
    site.post("/users", username="lin", password=PASSWORD)
    home = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    assert "modelyard login" in modelyard("job", "list", variables=home).stderr
    wrong = modelyard("login", site.url, "--username", "lin", variables=home, stdin="guess\n")
    assert (wrong.returncode, "password is wrong" in wrong.stderr) == (1, True)

    assert modelyard("login", site.url, "--username", "lin", variables=home, stdin=f"{PASSWORD}\n").returncode == 0
    assert json.loads(modelyard("job", "list", "--json", variables=home).stdout) == {"jobs": []}
    assert next(tmp_path.rglob("login.json")).stat().st_mode & 0o077 == 0
    elsewhere = modelyard("job", "list", variables=home | {"MODELYARD_URL": site.gateway_url})
    assert "not logged in" in elsewhere.stderr


FILES = {
    "empty.csv": b"",
    "binary.csv": bytes(range(256)) * 8,
    "constant.csv": b"x,y\n" + b"".join(b"%d.5,same\n" % number for number in range(40)),
    "short.csv": b"sepal length,sepal width,petal length,bed\n5,3,1,north\n",
}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dataset upload empty.csv", "empty"),
        ("dataset upload binary.csv", "binary"),
        ("dataset inspect absent.csv", "No such file"),
        ("train flowers --target specie --name m", '"species"'),
        ("train absent --target species --name m", 'no dataset "absent"'),
        ("train flowers --target species --name m --project absent", 'no project "absent"'),
        ("deploy absent", 'no model "absent"'),
        ("predict flowers short.csv", '"petal width"'),
        ("job show ..", 'no workload ".."'),
    ],
)
def test_bad_input_names_its_cause(site, flowers, line, cause):
    for name, content in FILES.items():
        (site.data_dir / name).write_bytes(content)
    result = site.cli(*line.split())
    assert (result.returncode, result.stdout, cause in result.stderr) == (1, "", True), result.stderr


def test_a_target_with_one_value_is_named(site, tmp_path):
    (tmp_path / "constant.csv").write_bytes(FILES["constant.csv"])
    site.json("dataset", "upload", tmp_path / "constant.csv")
    result = site.cli("train", "constant", "--target", "y", "--name", "m")
    assert (result.returncode, "one value" in result.stderr) == (1, True), result.stderr


def test_a_wrong_token_and_a_wrong_address_are_named(site):
    assert (
        "token is wrong"
        in modelyard("job", "list", variables={"MODELYARD_URL": site.url, "MODELYARD_TOKEN": "x"}).stderr
    )
    nowhere = {"MODELYARD_URL": f"http://127.0.0.1:{free_ports(1)[0]}", "MODELYARD_TOKEN": "x"}
    assert "does not answer" in modelyard("job", "list", variables=nowhere).stderr
