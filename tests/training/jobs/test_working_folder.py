"""What an unmodified script finds around it, and what is kept of what it writes."""

import io
import json
import zipfile

import polars as pl
import pytest

from modelyard.storage.models import StoredFile
from modelyard_training.jobs.services import outputs
from modelyard_training.tracking.models import Artifact
from tests.support.images import numbered, zipped
from tests.support.tables import flowers_csv
from tests.support.uploads import import_file

TRAIN = """
import os, shutil
from pathlib import Path
from helper import RATE

assert Path("config.yaml").read_text() == "depth: 3"
shutil.rmtree("outputs")
for folder in ("outputs", "checkpoints", ".cache"):
    os.mkdir(folder)
Path("outputs/report.txt").write_text(f"{__name__} {RATE}")
Path("report.txt").write_text("another")
Path("checkpoints/best.pt").write_text("weights")
Path(__file__).with_name("beside.txt").write_text("beside")
Path("config.yaml").write_text("depth: 4")
Path("notes.md").write_text("the same")
Path(".cache/download").write_text("litter")
"""


def test_a_folders_script_runs_in_it_and_all_that_it_wrote_or_changed_is_kept(owner, submit_files, perform):
    files = {"src/train.py": TRAIN, "src/helper.py": "RATE = 0.5", "config.yaml": "depth: 3", "notes.md": "the same"}
    ended = perform(job := submit_files(files | {"outputs/old.txt": "old"}, entry="./src/train.py"))
    assert (ended.status, ended.log, ended.notes, job["name"]) == (0, "", "", "train.py")
    assert ended.outputs == {
        "report.txt": b"__main__ 0.5",
        "report.txt.2": b"another",
        "checkpoints/best.pt": b"weights",
        "src/beside.txt": b"beside",
        "config.yaml": b"depth: 4",
    }
    archive = zipfile.ZipFile(io.BytesIO(owner.http.get(f"/api/v1/jobs/{job['id']}/outputs/download").getvalue()))
    assert {name: archive.read(name) for name in archive.namelist()} == ended.outputs

    assert set(Artifact.objects.filter(run__workload=job["id"]).values_list("path", flat=True)) == set(ended.outputs)
    owner.call("DELETE", f"/jobs/{job['id']}/outputs")
    assert (Artifact.objects.count(), StoredFile.objects.filter(state="stored").count()) == (0, 5)


@pytest.mark.parametrize(
    ("keep", "kept", "noted"),
    [
        ([], ["a.pt", "always"], ["data/large"]),
        (["!data/"], ["a.pt", "always"], []),
        (["data/", ".hydra/"], [".hydra/run", "always", "data/large"], []),
    ],
)
def test_a_download_beside_the_script_is_kept_only_on_request(keep, kept, noted, submit_files, perform, monkeypatch):
    monkeypatch.setattr(outputs, "MOST_UNASKED_BYTES", 10)
    script = "mkdir data .hydra; echo > a.pt; seq 20 > data/large; seq 30 > outputs/always; echo > .hydra/run"
    ended = perform(submit_files({"run.sh": script}, keep=keep))
    assert (sorted(ended.outputs), [line.split('"')[1] for line in ended.notes.splitlines()]) == (kept, noted)


def test_one_file_finds_its_checkpoint_folder_where_the_first_release_had_it(owner, project, submit_files, perform):
    script = "import os; open(%s, 'w').write('3'); print(os.listdir(os.environ['HOME'] + '/checkpoints'))"
    as_text = owner.post(f"/projects/{project.pk}/jobs", script=script % "'checkpoints/step'")
    by_argument = submit_files({"a.py": script % "os.sys.argv[1]"}, arguments=["./checkpoints/step"])
    for ended in map(perform, (as_text, by_argument)):
        assert (ended.log, ended.notes, ended.outputs) == ("['step']\n", "", {"checkpoints/step": b"3"})
    assert perform(submit_files({"a.py": script % "os.environ['HOME'] + '/checkpoints/step'"})).outputs == {}


def test_a_module_has_relative_imports_and_variables_that_python_reads_as_it_starts(submit_files, perform):
    main = "import sys, extra\nfrom . import model\nprint(sys.argv[1:], sys.flags.hash_randomization)\nmodel.fit()"
    files = {"lab/__init__.py": "", "lab/__main__.py": main, "lab/model.py": "def fit():\n 1 / 0", "lib/extra.py": ""}
    variables = {"PYTHONHASHSEED": "0", "PYTHONPATH": "lib"}
    ended = perform(job := submit_files(files, module="lab", arguments=["a b"], variables=variables))
    assert (job["name"], job["filename"], ended.log.splitlines()[0]) == ("lab", "lab/__main__.py", "['a b'] 0")
    assert (ended.reason, ended.outputs) == ("lab/model.py, line 2: ZeroDivisionError: division by zero", {})


def test_datasets_appear_where_the_script_expects_them(owner, project, node, dataset, submit_files, perform):
    pictures = numbered("cat/a.png", "dog/b.png")
    import_file(owner, project, node, zipped(pictures), "pets.zip")
    owner.upload(project, b"x;y\n1,5;a\n2,5;b\n", name="flowers")
    pl.DataFrame({"n": [1, 2]}).write_parquet(parquet := io.BytesIO())
    import_file(owner, project, node, parquet.getvalue(), "counts.parquet")
    script = """
import glob, json, shutil
for name in ("data/train.csv", "newest.parquet", "counts.csv", "photos/cat/a.png"):
    shutil.copyfile(name, f"outputs/{name.rpartition('/')[2]}")
print(json.dumps(sorted(glob.glob("datasets/*/*") + glob.glob("photos/*"))))
"""
    mounts = [
        {"dataset": "flowers", "version": 1, "path": "data/train.csv"},
        {"dataset": dataset["id"], "path": "newest.parquet"},
        {"dataset": "flowers"},
        {"dataset": "counts", "path": "counts.csv"},
        {"dataset": "pets", "path": "photos/"},
    ]
    ended = perform(submit_files({"a.py": script, "data/readme": ""}, datasets=mounts))
    listed = ["datasets/flowers/flowers.csv", "datasets/flowers/table.parquet"]
    assert (json.loads(ended.log), ended.notes) == ([*listed, "photos/cat", "photos/dog", "photos/labels.csv"], "")
    assert pl.read_parquet(ended.outputs.pop("newest.parquet"))["x"].to_list() == [1.5, 2.5]
    assert ended.outputs == {"train.csv": flowers_csv(), "counts.csv": b"n\n1\n2\n", "a.png": pictures["cat/a.png"]}
