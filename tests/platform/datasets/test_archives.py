"""Tables in folders and tar files, and the limits on what is read."""

import io
import tarfile

import pytest

from modelyard.datasets import upkeep
from modelyard.datasets.reading import limits
from tests.support import uploads


def tar(files, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_folders_table_is_found_and_of_several_one_can_be_chosen(owner, project, node, mode):
    def read(files, **options):
        task = uploads.import_file(owner, project, node, tar(files, mode), "shop.tar", options=options)
        path = f"/datasets/{task['dataset_id']}"
        return owner.get(f"{path}/rows")["items"], owner.get(path)["latest"]["warnings"]

    files = {"shop/._a.csv": b"\0\5", "shop/README.md": b"Hello", "shop/a.csv": b"x,y\n1,2\n"}
    assert read(files) == ([{"x": 1, "y": 2}], [])
    files["shop/b.csv"] = b"x,y\n3,4\n"
    assert read(files)[1][0].startswith('Only "shop/a.csv" was read, of 2 files.')
    assert read(files, sheet="shop/b.csv") == ([{"x": 3, "y": 4}], [])


@pytest.mark.parametrize(
    ("content", "limit", "cause"),
    [
        (tar({"../a.csv": b"a\n1\n"}), {}, "outside"),
        (tar({"/etc/a.csv": b"a\n1\n"}), {}, "outside"),
        (tar({"a.csv": b"a\n" + b"1\n" * 5000})[:3000], {}, "damaged"),
        (tar({f"{n}.csv": b"a\n1\n" for n in range(4)}), {"archive_entries": 3}, "MODELYARD_MAX_ARCHIVE_ENTRIES"),
        (tar({"a.csv": b"a\n" + b"1\n" * 5000}, "w:gz"), {"unpacked_bytes": 9000}, "MODELYARD_MAX_UNPACKED_MB"),
        (tar({"a.csv": b"a,b,c,d\n1,2,3,4\n"}), {"columns": 3}, "columns"),
        (tar({"a.csv": b"a,b\n1," + b"x" * 60 + b"\n"}), {"cell_length": 50}, "50"),
    ],
    ids=["climbs", "absolute", "cut", "entries", "unpacked", "columns", "cell"],
)
def test_past_a_limit_an_import_fails_and_leaves_nothing(
    owner, project, node, settings, stored_files, committing, content, limit, cause
):
    settings.DATASET_LIMITS = settings.DATASET_LIMITS | limit
    with committing():
        task = uploads.import_file(owner, project, node, content, "tables.tar")
        owner.call("DELETE", f"/uploads/{task['upload_id']}")
        upkeep.tidy()
    assert task["state"] == "failed"
    assert cause in task["reason"]
    assert (owner.get(f"/projects/{project.pk}/datasets")["count"], stored_files()) == (0, [])


def test_limits_come_from_variables(monkeypatch):
    monkeypatch.setenv("MODELYARD_MAX_UNPACKED_MB", "1.5")
    assert limits.from_variables()["unpacked_bytes"] == 1_572_864
    monkeypatch.setenv("MODELYARD_MAX_COLUMNS", "many")
    with pytest.raises(ValueError, match='MODELYARD_MAX_COLUMNS must be a number above 0, not "many"'):
        limits.from_variables()
