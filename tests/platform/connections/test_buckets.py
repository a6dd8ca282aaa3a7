"""Against a real S3 server."""

import gzip
import io

import polars as pl
import pytest
from PIL import Image

from tests.support.servers import Seaweed

pytestmark = [pytest.mark.once, pytest.mark.slow]


@pytest.fixture(scope="module")
def server():
    with Seaweed() as running:
        yield running


@pytest.fixture
def link(server, link_to):
    target = {"kind": "s3", "endpoint": server.url, "bucket": "lake", "access_key": server.access_key}
    return link_to(server.port, target, server.password)


def put(server, key, content):
    server.client.put_object(Bucket="lake", Key=key, Body=content)


def test_only_the_given_keys_and_allowed_hosts_are_used(server, link, settings, monkeypatch):
    assert link.test() == (True, "Bucket lake, without TLS")
    assert "Signature" in link.test(secret="wrong")[1]
    assert "NoSuchBucket" in link.test(bucket="absent")[1]
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", server.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", server.password)
    assert "AccessDenied" in link.test(secret="", access_key="")[1]
    settings.CONNECTION_HOSTS = ["127.0.0.1:1"]
    assert "is not among the hosts" in link.test()[1]


def test_a_file_is_browsed_to_and_read_like_an_upload(server, link, owner):
    put(server, "sales/2024/前 月+.csv.gz", gzip.compress(b"zip;price\n02116;1,5\n10001;2,25\n"))
    put(server, "sales/notes.txt", b"hello")
    entries = owner.get(f"{link.path}/entries?path=sales/")["entries"]
    assert [(each["name"], each["type"], each["size"]) for each in entries] == [
        ("2024", "folder", None),
        ("notes.txt", "file", 5),
    ]
    (file,) = owner.get(f"{link.path}/entries?path={entries[0]['path']}")["entries"]
    assert link.read(path=file["path"]).rows() == [("02116", 1.5), ("10001", 2.25)]
    assert link.read(path=file["path"], options={"types": {"price": "text"}})["price"].to_list() == ["1,5", "2,25"]
    assert "no such" in link.import_(path="sales/absent.csv")["reason"]
    assert link.import_(path="absent/")["reason"] == 'There are no files under "absent/".'


def test_a_folder_of_images_becomes_a_dataset(server, link, settings):
    for number, label in enumerate(["cat", "cat", "dog"]):
        Image.new("RGB", (8, 8), (80 * number, 0, 0)).save(image := io.BytesIO(), "PNG")
        put(server, f"pets/{label}/{number}.png", image.getvalue())
    assert sorted(link.read(path="pets/")["label"]) == ["cat", "cat", "dog"]
    settings.DATASET_LIMITS = settings.DATASET_LIMITS | {"archive_entries": 2}
    assert "more than 2 files" in link.import_(path="pets/")["reason"]


def test_a_dataset_replaces_a_file(server, link, owner, dataset):
    rows = {"id": [1, 2], "note": ["=SUM(A1)", "fine"]}
    assert link.write(rows, "out/scores.parquet", "replace", columns=["note"]) == ("succeeded", "")
    assert link.write(rows, "out/scores.csv", "replace") == ("succeeded", "")
    parquet, csv = (
        server.client.get_object(Bucket="lake", Key=f"out/scores.{ending}")["Body"].read()
        for ending in ("parquet", "csv")
    )
    assert pl.read_parquet(parquet).to_dict(as_series=False) == {"note": rows["note"]}
    assert pl.read_csv(csv).rows() == [(1, "'=SUM(A1)"), (2, "fine")]
    body = {"dataset_id": dataset["id"], "destination": "out/scores.csv", "mode": "append"}
    assert "can only be replaced" in owner.refusal("POST", f"{link.path}/writes", body)[1]
