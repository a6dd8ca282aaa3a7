"""Images and arrays from the command line and the SDK."""

import gzip
import json

import numpy as np
import pytest

from modelyard.client import Client, ModelyardError
from tests.support.images import encoded, idx, numbered, picture, tarred, write_folder
from tests.support.site import modelyard


@pytest.fixture
def client(site, tmp_path, monkeypatch):
    monkeypatch.setenv("MODELYARD_CACHE_DIR", str(tmp_path / "cache"))
    with Client(site.url, site.admin_token) as client:
        yield client


def test_inspect_needs_no_site_and_names_what_it_refuses(tmp_path):
    folder = write_folder(tmp_path / "pets", numbered("cat/1.png", "dog/1.png") | {"dog/2.jpg": b"", ".DS_Store": b""})
    found = json.loads(modelyard("dataset", "inspect", folder, "--json").stdout)
    assert (found["kind"], found["rows"]) == ("images", 2)
    assert [(row["path"], row["label"]) for row in found["preview"]] == [("cat/1.png", "cat"), ("dog/1.png", "dog")]
    assert found["profile"]["unreadable"] == [{"path": "dog/2.jpg", "reason": "The file is empty."}]
    (tmp_path / "bad.tgz").write_bytes(tarred(numbered("a.png", "../b.png"), "gz"))
    refused = modelyard("dataset", "inspect", tmp_path / "bad.tgz")
    assert (refused.returncode, "points outside its folder" in refused.stderr) == (1, True)


def test_a_folder_sends_and_fetches_only_what_changed(site, client, tmp_path, monkeypatch):
    noise = np.random.default_rng(0).bytes(100_000)
    files = {
        name: content + noise for name, content in numbered("train/猫/1.png", "train/b/1.png", "test/b/1.png").items()
    }
    folder, cache = write_folder(tmp_path / "zoo", files), tmp_path / "cache" / "images"
    first = site.json("dataset", "upload", folder)
    assert (first["name"], first["kind"], first["rows"]) == ("zoo", "images", 3)
    x, y = client.datasets.get("zoo").to_numpy(split="train", dtype="uint8")
    np.testing.assert_array_equal(x, [picture(1), picture(0)])
    assert y.tolist() == [0, 1]
    cached = {path: path.stat().st_ino for path in cache.iterdir()}
    assert len(cached) == 2

    files["train/loose.png"] = encoded(picture(9))
    second = client.datasets.upload(write_folder(folder, files))
    assert (second.number, second.rows, second.size < len(noise) / 4) == (2, 4, True)
    with pytest.warns(UserWarning, match="1 of these 4 images have no label"):
        x, y = next(iter(second.to_keel(8).batch(4)))
    assert (x.shape, x.dtype, y.tolist()) == ((4, 8, 8, 3), np.float32, [0, 0, -1, 1])
    assert cached.items() < {path: path.stat().st_ino for path in cache.iterdir()}.items()
    assert second.images(labelled=True).classes == ["b", "猫"]
    with pytest.raises(ModelyardError, match="It has: test, train"):
        second.images("val")

    monkeypatch.setenv("MODELYARD_CACHE_GB", "0")
    everything = second.images()
    (cache / second.to_polars()["sha256"][0]).unlink()
    second.images("test")
    assert len(list(cache.iterdir())) == 1
    assert len(everything.to_numpy()[0]) == 4

    saved = second.download(tmp_path / "saved")
    assert {name: (saved / name).read_bytes() for name in files} == files


def test_an_idx_file_takes_its_labels_along(client, tmp_path):
    x, y = np.random.default_rng(0).integers(0, 256, (5, 8, 8), np.uint8), np.array([1, 0, 1, 2, 2], np.uint8)
    write_folder(tmp_path, {"train-images-idx3-ubyte.gz": gzip.compress(idx(x)), "train-labels-idx1-ubyte": idx(y)})
    version = client.datasets.upload(tmp_path / "train-images-idx3-ubyte.gz", "digits-idx")
    pixels, labels = version.to_numpy(dtype="uint8")
    assert (version.kind, pixels.tobytes(), labels.tolist()) == ("arrays", x.tobytes(), y.tolist())
    assert list(version.images().arrays()) == ["train-images", "train-labels"]
