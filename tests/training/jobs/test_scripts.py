import json
import os
import subprocess
import sys

import pytest

from modelyard.cluster.models import Node, Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.teams.models import Team
from modelyard.workspace import Workspace
from modelyard_training.jobs.kind import ScriptJob
from modelyard_training.jobs.services import outputs as kept
from tests.support.attempts import start


@pytest.fixture
def submit(owner, project, node):
    return lambda script="pass", **fields: owner.post(f"/projects/{project.pk}/jobs", script=script, **fields)


@pytest.fixture
def execute(submit, tmp_path):
    """Stages a job and runs its process as an agent does, but with no sandbox."""

    def execute(script, **fields):
        workspace = Workspace(tmp_path, tmp_path, "token")
        workspace.inputs.mkdir()
        workspace.outputs.mkdir()
        ScriptJob().stage(Workload.objects.get(pk=submit(script, **fields)["id"]), workspace.inputs)
        command = [sys.executable, "-P", "-c", f"import {ScriptJob.module} as entry; entry.main()"]
        variables = os.environ | workspace.to_environment() | {"PYTHONUTF8": "1"}
        ended = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        return ended, workspace.failure_file.read_text() if workspace.failure_file.exists() else None

    return execute


def test_a_script_runs_as_python_would_run_it_and_with_nothing_heavy_imported(execute, tmp_path):
    script = """# coding: gbk
import json, multiprocessing, os, sys
def double(text):
    return text * 2
if __name__ == "__main__":
    heavy = sorted({"django", "httpx", "keel", "numpy", "pydantic"} & set(sys.modules))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        doubled = pool.apply(double, ["字"])
    print(json.dumps([os.path.basename(sys.argv[0]), sys.argv[1:], doubled, heavy, os.environ["MODELYARD_OUTPUT_DIR"]]))
    sys.exit(3)
"""
    arguments = ["--name", "two words", "$(id); `id`", ""]
    ended, reason = execute(script, filename="my train.py", arguments=arguments)
    assert json.loads(ended.stdout) == ["my train.py", arguments, "字字", [], str(tmp_path / "run/outputs")]
    assert (ended.returncode, ended.stderr, reason) == (3, "", None)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "import json\n\ndef read():\n    json.loads('{')\n\nread()",
            "script.py, line 4: json.decoder.JSON",
        ),
        ("x = 1\nif x\n", "script.py, line 2: SyntaxError: expected ':'"),
        ("import os\nos.environ['RANK']", "script.py, line 2: KeyError: 'RANK'. To be given that variable, submit it"),
    ],
)
def test_an_error_names_the_scripts_line_and_its_traceback_shows_nothing_of_ours(script, expected, execute):
    ended, reason = execute(script)
    assert (ended.returncode, reason[: len(expected)]) == (1, expected)
    assert "script.py" in ended.stderr
    assert "modelyard_training" not in ended.stderr


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"filename": "../escape.py"}, "without a folder"),
        ({"script": ""}, "script: String should have at least 1 character"),
        ({"script": "# coding: ascii\nprint('é')"}, "does not fit the encoding"),
        ({"script": "# coding: rot13\n"}, "does not fit the encoding"),
        ({"arguments": "--fast"}, "arguments: Input should be a valid list"),
        ({"variables": {"MODELYARD_GANG": "no"}}, 'with the value "off"'),
        ({"gpus": 3}, "no node has more than 2"),
        ({"gpu": 1}, "gpu: Extra inputs"),
    ],
)
def test_a_job_that_cannot_run_is_refused_with_the_cause(fields, cause, owner, project, node):
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/jobs", {"script": "pass"} | fields)
    assert (status, cause in detail, Workload.objects.count()) == (422, True, 0), detail


def test_the_default_memory_leaves_room_for_other_jobs(submit, node):
    def memory(node_gb, **fields):
        Node.objects.update(memory_mb=node_gb * 1024)
        return submit(**fields)["hardware"]["memory_gb"]

    assert [memory(512), memory(512, gpus=1), memory(8, gpus=1), memory(8, memory_gb=0)] == [4, 16, 2, 0]


def finish(job, node, outputs):
    attempt, _ = start(job["id"], node)
    attempts.finish(attempt.pk, Outcome.SUCCEEDED, "", ScriptJob().collect(attempt.workload, outputs))


def test_outputs_are_kept_as_downloads_and_no_link_is_followed(owner, submit, node, tmp_path):
    outputs, secrets = tmp_path / "outputs", tmp_path / "secrets"
    for folder in (outputs / "图", secrets):
        folder.mkdir(parents=True)
    (secrets / "key").write_text("secret")
    (outputs / "图" / 'a "b".html').write_text("<script>")
    (outputs / "empty").touch()
    (outputs / "file-link").symlink_to(secrets / "key")
    (outputs / "folder-link").symlink_to(secrets)
    (outputs / "line\nbreak").touch()
    os.mkfifo(outputs / "pipe")
    finish(job := submit(), node, outputs)

    listed = owner.get(f"/jobs/{job['id']}/outputs")["items"]
    assert sorted((item["path"], item["size"]) for item in listed) == [("empty", 0), ('图/a "b".html', 8)]
    download = owner.http.get(f"/api/v1/jobs/{job['id']}/output", {"path": '图/a "b".html'})
    assert (download.getvalue(), download["Content-Type"]) == (b"<script>", "application/octet-stream")
    assert download["Content-Disposition"] == r'attachment; filename="a _b_.html"'
    assert owner.refusal("GET", f"/jobs/{job['id']}/output?path=folder-link/key")[0] == 404
    log = owner.get(f"/workloads/{job['id']}/logs")["text"]
    assert [line.split('"')[1] for line in log.splitlines()] == ["file-link", "folder-link", r"line\nbreak", "pipe"]


def test_outputs_are_kept_past_the_storage_limit_which_then_refuses_jobs_until_they_are_deleted(
    owner, project, submit, node, tmp_path
):
    Team.objects.update(storage_limit=10)
    (tmp_path / "weights").write_bytes(bytes(20))
    finish(job := submit(), node, tmp_path)
    assert owner.get(f"/jobs/{job['id']}/outputs")["count"] == 1
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/jobs", {"script": "pass"})
    assert (status, "uses 20 bytes of its 10 bytes" in detail) == (409, True)
    assert owner.call("DELETE", f"/jobs/{job['id']}/outputs").status_code == 204
    assert (owner.get(f"/jobs/{job['id']}/outputs")["count"], submit()["state"]) == (0, "queued")


def test_an_outputs_folder_that_became_a_link_gives_nothing(owner, submit, node, tmp_path):
    (tmp_path / "key").write_text("secret")
    (tmp_path / "outputs").symlink_to(tmp_path)
    finish(job := submit(), node, tmp_path / "outputs")
    assert owner.get(f"/jobs/{job['id']}/outputs")["count"] == 0


def test_workers_that_write_to_one_path_keep_a_file_each(owner, submit, tmp_path):
    job = submit(workers=2)
    for text in ("first", "second"):
        (tmp_path / "log").write_text(text)
        ScriptJob().collect(Workload.objects.get(pk=job["id"]), tmp_path)()
    listed = owner.get(f"/jobs/{job['id']}/outputs")["items"]
    assert [(item["path"], item["size"]) for item in listed] == [("log", 5), ("log.2", 6)]


def test_the_log_says_when_there_were_too_many_outputs(owner, submit, node, tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "MOST_OUTPUTS", 2)
    for name in "abc":
        (tmp_path / name).touch()
    finish(job := submit(), node, tmp_path)
    assert owner.get(f"/jobs/{job['id']}/outputs")["count"] == 2
    assert "Only the first 2 outputs" in owner.get(f"/workloads/{job['id']}/logs")["text"]


def test_exit_handlers_can_tell_that_the_script_failed(execute):
    ended, _ = execute("import atexit, sys\natexit.register(lambda: print(repr(sys.last_value)))\nraise KeyError(1)")
    assert ended.stdout == "KeyError(1)\n"
