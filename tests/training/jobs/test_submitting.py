"""Snapshots, what a submission pins, and running it again."""

import hashlib
import io
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.cluster.models import Workload
from modelyard.projects.services import create_project
from modelyard.storage import holds
from modelyard.storage.models import StoredFile
from modelyard_training.jobs.models import Job, Snapshot
from modelyard_training.jobs.services import Spec, spec_of
from tests.support.attempts import start
from tests.support.fixtures import Caller
from tests.support.uploads import send

PINNED = ("name", "filename", "arguments", "snapshot", "variables", "secrets", "datasets", "keep", "lock", "hardware")


def test_a_job_runs_again_as_it_was_whatever_has_changed_since(owner, teammate, project, dataset, submit_files):
    home = f"/projects/{project.pk}"
    owner.post(f"{home}/secrets", name="HUB", value="hunter2")
    environment = owner.post(f"{home}/environments", name="vision", requirements=["torch"])
    job = submit_files(
        {"a.py": "pass"},
        **{"arguments": ["--n", "1"], "variables": {"B": "2"}, "secrets": {"HF_TOKEN": "HUB"}, "keep": ["*.pt"]},
        **{"datasets": [{"dataset": "flowers"}], "environment": "vision", "gpus": 0.5, "retries": 2, "priority": 3},
        time_limit_seconds=90,
    )
    owner.upload(project, b"x\n1\n", name="flowers")
    assert owner.call("DELETE", f"{home}/environments/{environment['id']}").status_code == 204

    again = teammate.post(f"/jobs/{job['id']}/again")
    assert {name: again[name] for name in PINNED} == {name: job[name] for name in PINNED}
    assert (again["repeats_id"], again["owner"], again["datasets"][0]["number"]) == (job["id"], "tom", 1)
    spec = spec_of(Job.objects.get(pk=job["id"]))
    assert Spec.model_validate(spec.model_dump(mode="json")) == spec


def test_what_a_waiting_job_needs_cannot_be_deleted_and_what_is_gone_is_named(owner, project, dataset, submit_files):
    secret = owner.post(f"/projects/{project.pk}/secrets", name="HUB", value="hunter2")
    job = submit_files({"a.py": "pass"}, datasets=[{"dataset": "flowers"}], secrets={"HUB": "HUB"})
    code, data = f"/snapshots/{job['snapshot']['id']}", f"/datasets/{dataset['id']}"
    for path in (code, data):
        status, detail = owner.refusal("DELETE", path)
        assert (status, 'job "a.py"' in detail) == (409, True), detail
    owner.post(f"/workloads/{job['id']}/cancel")

    causes = {
        data: '1 of "flowers" has been deleted',
        f"/secrets/{secret['id']}": 'no secret "HUB"',
        code: '"lab" has been deleted',
    }
    for path, cause in causes.items():
        assert owner.call("DELETE", path).status_code == 204
        assert cause in owner.refusal("POST", f"/jobs/{job['id']}/again", {})[1]
    assert StoredFile.objects.filter(state="stored").count() == 0
    now = owner.get(f"/jobs/{job['id']}")
    assert (now["snapshot"]["state"], now["datasets"][0]["dataset_id"], Workload.objects.count()) == (
        "deleted",
        None,
        1,
    )


def test_a_snapshot_sends_only_what_its_project_lacks_and_downloads_whole(owner, project, snapshot):
    snapshot({"model.py": "layers = 3"})
    digest = hashlib.sha256(b"layers = 3").hexdigest()
    files = [{"path": "模型/model.py", "size": 10, "sha256": digest}, {"path": "run.sh", "size": 2, "executable": True}]
    facts = {"commit": "a" * 40, "dirty": False, "repository": "https://me:token@git.example.com/lab?key=1"}

    def make(project):
        body = {"name": "lab", "files": files, "upload_id": send(owner, project, b"ls")["id"]} | facts
        return owner.call("POST", f"/projects/{project.pk}/snapshots", body).json()

    made = make(project)
    assert (made["file_count"], made["size"], made["repository"]) == (2, 12, "https://git.example.com/lab")
    assert owner.get(f"/projects/{project.pk}/uploads")["count"] == 0
    download = owner.http.get(f"/api/v1/snapshots/{made['id']}/download")
    archive = zipfile.ZipFile(io.BytesIO(download.getvalue()))
    found = {each.filename: (archive.read(each), each.external_attr >> 16 & 0o777) for each in archive.infolist()}
    assert found == {"run.sh": (b"ls", 0o755), "模型/model.py": (b"layers = 3", 0o644)}
    assert download["Content-Disposition"] == 'attachment; filename="lab-aaaaaaa.zip"'

    other = create_project(owner.user, "Other")
    assert owner.post(f"/projects/{other.pk}/snapshots/preview", digests=[digest])["stored"] == []
    assert "the project does not store it" in make(other)["detail"]
    assert "no snapshot" in owner.refusal("POST", f"/projects/{other.pk}/jobs", {"snapshot_id": made["id"]})[1]


def test_a_snapshot_that_no_job_took_lapses(owner, project, snapshot, submit_files, monkeypatch):
    used, refused = submit_files({"a.py": "used"}), snapshot({"a.py": "refused"})
    assert owner.refusal("POST", f"/projects/{project.pk}/jobs", {"snapshot_id": refused, "gpus": 99})[0] == 422
    later = timezone.now() + timedelta(days=2)
    monkeypatch.setattr(timezone, "now", lambda: later)
    holds.sweep()
    assert [file.size for file in StoredFile.objects.all()] == [len("used")]
    assert set(Snapshot.objects.values_list("pk", flat=True)) > {used["snapshot"]["id"]}
    newest = snapshot({"a.py": ""})
    assert set(Snapshot.objects.values_list("pk", flat=True)) == {used["snapshot"]["id"], newest}


def test_files_that_could_not_be_written_safely_are_refused(owner, project, settings):
    settings.SNAPSHOT_BYTES = 3
    causes = {
        **dict.fromkeys([("../a",), ("/etc/a",), ("a//b",), ("a/./b",), ("",)], "inside the folder"),
        **dict.fromkeys([("a/" * 40 + "b",), ("字" * 100,)], "too long"),
        **dict.fromkeys([("a", "a"), ("a/b/c", "a")], "listed twice, or as both a file and a folder"),
        ("a\nb",): "control character",
    }
    route = f"/projects/{project.pk}/snapshots"
    for paths, cause in causes.items():
        status, detail = owner.refusal("POST", route, {"name": "n", "files": [{"path": p, "size": 0} for p in paths]})
        assert (status, cause in detail) == (422, True), detail
    for size, cause in [(5, "have 5 bytes, and the upload has 4"), (4, "most for a job's code is 3 bytes")]:
        body = {"name": "n", "files": [{"path": "a", "size": size}], "upload_id": send(owner, project, b"1234")["id"]}
        assert cause in owner.refusal("POST", route, body)[1]
    assert Snapshot.objects.count() == 0


def test_a_submission_that_cannot_run_is_refused_with_the_cause(owner, project, node, dataset, snapshot):
    code = snapshot({"fit.py": "", "plot.py": "", "data/a": "", "requirements.txt": "-r absent.txt"})
    usual = {"snapshot_id": code, "entry": "fit.py", "requirements": []}
    for fields, cause in [
        ({"entry": None}, 'Say which file of "lab" to run. It has fit.py, plot.py.'),
        ({"entry": "train.py"}, 'has no file "train.py"'),
        ({"entry": None, "module": "-c"}, "name of a module"),
        ({"module": "fit"}, "not both"),
        ({"script": "pass"}, "either script or snapshot_id"),
        ({"requirements": None}, 'includes "absent.txt", which is not among the files'),
        ({"environment": "pytorch"}, "either an environment, or requirements"),
        ({"variables": {"A=B": "1"}}, "only letters, digits and _"),
        ({"variables": {"CUDA_VISIBLE_DEVICES": "0,1"}}, "is set by the node"),
        ({"secrets": {"MODELYARD_TOKEN": "A"}}, "is set by the node"),
        ({"secrets": {"A": "ABSENT"}}, 'no secret "ABSENT"'),
        ({"secrets": {"A": "A"}, "variables": {"A": ""}}, "both a variable and a secret"),
        ({"arguments": ["x" * 10_000] * 200}, "over 1 MB"),
        ({"keep": ["a\\"]}, "keep: "),
        ({"keep": ["**/*loss*.png", "*a*a*a*a*b"]}, "write several simpler ones"),
        ({"datasets": [{"dataset": "absent"}]}, 'no dataset "absent"'),
        ({"datasets": [{"dataset": "flowers", "version": 2}]}, "its latest is 1"),
        ({"datasets": [{"dataset": "flowers", "path": "../up"}]}, "inside the folder"),
        *(
            ({"datasets": [{"dataset": "flowers", "path": p}]}, "cannot appear at")
            for p in ("data", "outputs/a", "fit.py/a")
        ),
        ({"datasets": [{"dataset": "flowers"}] * 2}, "cannot appear at"),
    ]:
        status, detail = owner.refusal("POST", f"/projects/{project.pk}/jobs", usual | fields)
        assert (status, cause in detail) == (422, True), detail
    assert Workload.objects.count() == 0


def test_the_codes_own_requirements_are_used_unless_others_are_named(submit_files):
    requirements = "# Training\r\n-r deps/base.txt\r\ntorch==2.9\r\n".encode("utf-16")
    files = {
        "train.py": "",
        "plot.py": "",
        "requirements.txt": requirements,
        "deps/base.txt": "numpy\n-r ../requirements.txt",
    }
    job = submit_files(files)
    assert (job["filename"], sorted(job["lock"]["requirements"])) == ("train.py", ["numpy", "torch==2.9"])
    assert submit_files(files, requirements=[])["lock"] is None
    assert submit_files(files, environment="jax")["lock"]["name"] == "jax"


def test_a_job_cannot_reach_a_secret_that_it_was_not_given_through_other_work(owner, project, node, submit_files):
    home = f"/projects/{project.pk}"
    for name in ("OWN", "OTHER"):
        owner.post(f"{home}/secrets", name=name, value="hunter2")
    privileged = submit_files({"a.py": ""}, secrets={"A": "OTHER"})
    job = Caller(token=start(submit_files({"a.py": ""}, secrets={"A": "OWN"})["id"], node)[1])
    assert job.post(f"{home}/jobs", script="pass", secrets={"B": "OWN"})["secrets"] == {"B": "OWN"}
    for path, body in {
        f"{home}/jobs": {"script": "pass", "secrets": {"B": "OTHER"}},
        f"/jobs/{privileged['id']}/again": {},
        f"{home}/snapshots/checkout": {"repository": "https://git.example.invalid/a", "secret": "OTHER"},
        f"{home}/secrets": {"name": "OTHER", "value": "mine"},
    }.items():
        assert job.refusal("POST", path, body)[0] == 403, path


@pytest.mark.parametrize(
    ("field", "texts", "cause"),
    [
        ("repository", ["--upload-pack=id", "/srv/lab", "../lab", "file:///srv/lab", "ext::sh -c id"], "such as https"),
        ("repository", ["ftp://a.invalid/b", "https://-a.invalid/b", "https://a.invalid/b%0ahost=c"], "such as https"),
        ("repository", ["https://a.invalid/b c", "https://a.invalid/b?c", "https://a.invalid\\b"], "such as https"),
        ("repository", ["git@a.invalid:t/b.git", "ssh://git@a.invalid:22/t/b.git"], "as https://a.invalid/t/b.git"),
        ("repository", ["https://me:token@a.invalid/b"], "put them in a secret"),
        ("repository", ["https://a.invalid:99999/b", "https://a.invalid:0/b"], "ort "),
        ("ref", ["--upload-pack=id", "+a", "a:b", "a b", "a..b", "*", "HEAD~1", "a@{1}", "a\nb"], "a branch or a tag"),
        ("secret", ["ABSENT"], 'no secret "ABSENT"'),
    ],
)
def test_nothing_that_git_would_take_for_an_option_or_a_path_is_queued(field, texts, cause, owner, project, node):
    for text in texts:
        body = {"repository": "https://git.example.invalid/lab.git", field: text}
        status, detail = owner.refusal("POST", f"/projects/{project.pk}/snapshots/checkout", body)
        assert (status, cause in detail, "token@" in detail) == (422, True, False), detail
    assert Workload.objects.count() == 0
