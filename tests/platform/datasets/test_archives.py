"""Tables in folders and tar files, and the limits on what is read."""

import gzip
import io
import tarfile

import pytest
import xlsxwriter

from modelyard.datasets import upkeep
from modelyard.datasets.reading import limits, readers
from modelyard.datasets.reading.contract import Job
from tests.support import uploads
from tests.support.images import write_folder


def tar(files, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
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


def test_a_folder_gives_the_table_that_its_zip_would_and_a_sheet_can_be_chosen(tmp_path):
    def read(**options):
        job = Job(filename="shop", options=options, limits=limits.from_variables())
        preview = readers.preview(folder, job).preview
        return preview["rows"][0], preview["sheets"]

    files = {"README.txt": b"Long enough to be the largest. " * 9, "meta.json": b'{"a":1}', "z.data": b"x,y\n1,2\n"}
    folder = write_folder(tmp_path / "shop", {f"d/{name}": content for name, content in files.items()})
    assert read() == ({"x": 1, "y": 2}, ["d/z.data", "d/meta.json"])
    assert read(sheet="meta.json")[0] == {"a": 1}
    with xlsxwriter.Workbook(folder / "b.xlsx") as book:
        for number, name in enumerate(["Jan", "Feb"]):
            book.add_worksheet(name).write_column("A1", ["n", number])
    assert read(sheet="b.xlsx/Feb") == ({"n": 1}, ["b.xlsx/Jan", "b.xlsx/Feb", "d/z.data", "d/meta.json"])


def test_a_tar_bomb_is_refused_from_its_header(tmp_path):
    entry = tarfile.TarInfo("a.csv")
    entry.size = 2**30
    (tmp_path / "in").write_bytes(gzip.compress(entry.tobuf() + bytes(2048)))
    with pytest.raises(ValueError, match="MODELYARD_MAX_EXPANSION"):
        readers.read(tmp_path / "in", tmp_path, Job(filename="a.tgz", kind="table", limits=limits.from_variables()))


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
