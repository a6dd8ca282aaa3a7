"""Datasets through the command line and the SDK, on a real site."""

import gzip
import io
import json
import tarfile

import numpy as np
import polars as pl
import pytest

from modelyard.client import Client, ModelyardError
from modelyard.client.image_uploads import payload_of
from tests.e2e.cli.steps import TOKEN
from tests.support.site import modelyard

SALES = "Sales report\nday;shop;price\n03/04/2024;7;1,5\n05/06/2024;8;n.a.\n".encode("utf-16")
OVERRIDES = ["--header-row", "2", "--type", "shop=category", "--missing", "n.a.", "--notation", "day=month_first"]
AS_OVERRIDDEN = [{"day": "2024-03-04", "shop": "7", "price": 1.5}, {"day": "2024-05-06", "shop": "8", "price": None}]


@pytest.fixture
def client(site):
    with Client(site.url, TOKEN) as connected:
        yield connected


def test_inspect_and_upload_take_the_same_overrides(site, client, tmp_path):
    file = tmp_path / "sales.csv.gz"
    file.write_bytes(gzip.compress(SALES))
    assert (
        json.loads(modelyard("dataset", "inspect", str(file), *OVERRIDES, "--json").stdout)["preview"] == AS_OVERRIDDEN
    )
    # A packed file is read by a workload.
    uploaded = site.json("dataset", "upload", str(file), *OVERRIDES)
    assert (uploaded["name"], uploaded["version"], uploaded["preview"]) == ("sales", 1, AS_OVERRIDDEN)

    site.json("dataset", "download", "sales", str(tmp_path / "back.gz"), "--version", uploaded["digest"][:12])
    assert (tmp_path / "back.gz").read_bytes() == file.read_bytes()
    with pytest.raises(ModelyardError, match=r"sales\.csv\.gz: .*klingon"):
        client.datasets.reread("sales", encoding="klingon")
    assert site.json("dataset", "show", "sales")["versions"] == [1]
    assert site.json("dataset", "delete", "sales", "--yes")["deleted"] == "every version"
    assert "sales" not in [each["name"] for each in site.json("dataset", "list")["datasets"]]


def test_the_sdk_gives_polars_numpy_and_keel(client, tmp_path):
    (tmp_path / "pets.csv").write_text("pet_id,legs,kilos,kind\n11,4,3.5,dog\n12,2,,bird\n13,4,2.5,cat\n14,4,9.5,dog\n")
    pets = client.datasets.upload(tmp_path / "pets.csv")
    assert pets.to_polars(["kind", "legs"]).rows()[:2] == [("dog", 4), ("bird", 2)]
    x, y = client.datasets.get("pets", 1).to_numpy(target="kind")
    np.testing.assert_array_equal(x, [[4, 3.5], [2, np.nan], [4, 2.5], [4, 9.5]])
    assert y.tolist() == [2, 0, 1, 2]
    batch, labels = next(iter(pets.to_keel(["legs"], "kind").batch(3)))
    assert (batch.dtype, batch.tolist(), labels.tolist()) == (np.float32, [[4], [2], [4]], [2, 0, 1])
    with pytest.raises(ModelyardError, match="not numbers: kind"):
        pets.to_numpy()
    with pytest.raises(ModelyardError, match="missing in 1 of its rows"):
        pets.to_numpy(["legs"], "kilos")


@pytest.mark.slow
def test_a_large_upload_resumes_and_outlives_the_web_process(site, client, tmp_path):
    frame = pl.DataFrame({"n": range(1_500_000)}).with_columns(half=pl.col("n") / 2, word=pl.lit("constant"))
    frame.write_csv(file := tmp_path / "large.csv")

    def interrupt(step, share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.datasets.upload(file, progress=interrupt)
    unfinished = f"/projects/{client.project.id}/uploads"
    (begun,) = client.api.get(unfinished, name="large.csv")["items"]
    assert 0 < begun["received"] < file.stat().st_size

    killed = []

    def kill_the_web_app_once(step, share):
        if not killed:
            killed.extend(site.processes("processes.web"))
            for process in killed:
                process.kill()

    version = client.datasets.upload(file, progress=kill_the_web_app_once)
    assert killed
    assert client.api.get(unfinished, name="large.csv")["count"] == 0
    assert version.to_polars(["half"])["half"].equals(frame["half"])
    assert version.download(tmp_path / "back.csv").read_bytes() == file.read_bytes()
    assert client.datasets.upload(frame.head(3), "large").head() == frame.head(3).to_dicts()


def test_a_folder_is_sent_as_a_tar_file(tmp_path):
    contents = {"猫/" + "long" * 40 + ".jpg": b"x" * 513, "dog/empty": b"", "labels.csv": b"a,b\n"}
    for name, content in contents.items():
        (tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pets" / name).write_bytes(content)
    (tmp_path / "pets" / "dog" / "loop").symlink_to(tmp_path / "pets")
    payload = payload_of(tmp_path / "pets", None, set, lambda step, share: None)
    packed = b"".join(payload.chunks(700))
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        unpacked = {entry.name: archive.extractfile(entry).read() for entry in archive}
    assert unpacked == {f"pets/{name}": content for name, content in contents.items()}
    assert (payload.filename, payload.size) == ("pets.tar", len(packed))
    (tmp_path / "pets" / "labels.csv").write_bytes(b"a,b\n1,2\n")
    with pytest.raises(ModelyardError, match="changed while"):
        list(payload.chunks(700))
