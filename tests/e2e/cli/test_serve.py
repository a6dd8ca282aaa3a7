"""`modelyard serve`, with a bundle that the first release wrote."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from modelyard_serving.standalone import name_and_version
from tests.e2e.cli.steps import SETOSA
from tests.support.serve import Serve
from tests.support.site import is_alive, modelyard
from tests.support.waiting import eventually, free_ports

BUNDLE = Path(__file__).parents[2] / "formats" / "release-0.1" / "flowers.bundle.zip"


@pytest.mark.parametrize(
    ("file", "expected"),
    [("churn-3.bundle.zip", ("churn", 3)), ("my model.zip", ("my-model", 1)), ("模型.bundle", ("model", 1))],
)
def test_the_name_and_version_come_from_the_files_name(file, expected):
    assert name_and_version(Path(file)) == expected


@pytest.mark.slow
def test_it_survives_a_killed_replica_and_leaves_nothing_behind():
    def replicas():
        return [child for child in parent.children() if is_alive(child) and "replica" in child.cmdline()[-1]]

    def species(_):
        return served.http.post("/endpoints/flowers/predict", json={"rows": [SETOSA]}).json()["predictions"][0]

    with Serve(BUNDLE, "flowers") as served, ThreadPoolExecutor(4) as pool:
        parent = psutil.Process(served.process.pid)
        assert served.key not in served.output
        assert httpx.get(f"http://{served.address}/v2/models/flowers", trust_env=False).status_code == 401
        (first,) = replicas()
        first.kill()
        assert {answer["prediction"] for answer in pool.map(species, range(20))} == {"setosa"}
        assert len(set(replicas()) - {first}) == 1
        processes = parent.children(recursive=True)
    assert served.process.returncode == 0
    eventually(lambda: not any(map(is_alive, processes)))


@pytest.mark.slow
def test_a_file_that_cannot_be_served_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("not a bundle")
    with zipfile.ZipFile(BUNDLE) as whole, zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name) if name == "manifest.json" else b"{}")
    for file, cause in {"notes.txt": "bundle", "damaged.zip": "checksum"}.items():
        result = modelyard("serve", tmp_path / file, "--port", free_ports(1)[0])
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
