import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from modelyard.workspace import Workspace
from modelyard_training.jobs.kind import ScriptJob
from tests.support.attempts import start
from tests.support.uploads import send


@pytest.fixture
def snapshot(owner, project):
    """Makes one of these files, and gives its id."""

    def snapshot(files, **facts):
        contents = [content.encode() if isinstance(content, str) else content for content in files.values()]
        listed = [{"path": path, "size": len(content)} for path, content in zip(files, contents, strict=True)]
        upload_id = send(owner, project, b"".join(contents))["id"] if any(contents) else None
        return owner.post(f"/projects/{project.pk}/snapshots", name="lab", files=listed, upload_id=upload_id, **facts)[
            "id"
        ]

    return snapshot


@pytest.fixture
def submit_files(owner, project, node, snapshot):
    return lambda files, **fields: owner.post(f"/projects/{project.pk}/jobs", snapshot_id=snapshot(files), **fields)


@pytest.fixture
def perform(owner, node, tmp_path):
    """Takes a job through one attempt as an agent does, but with no sandbox and no environment."""

    def perform(job, **variables):
        attempt, _ = start(job["id"], node)
        workspace = Workspace(Path(tempfile.mkdtemp(dir=tmp_path)), tmp_path, "token")
        workspace.inputs.mkdir()
        workspace.outputs.mkdir()
        workspace.checkpoints.mkdir()
        ScriptJob().stage(attempt.workload, workspace.inputs)
        command = [sys.executable, "-P", "-c", f"import {ScriptJob.module} as entry; entry.main()"]
        variables |= workspace.to_environment() | {"PYTHONUTF8": "1", "HOME": str(workspace.folder)}
        ended = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)
        record = ScriptJob().collect(attempt.workload, workspace.outputs)
        attempts.finish(attempt.pk, Outcome.FAILED if ended.returncode else Outcome.SUCCEEDED, "", record)
        paths = [item["path"] for item in owner.get(f"/jobs/{job['id']}/outputs")["items"]]
        return SimpleNamespace(
            status=ended.returncode,
            log=ended.stdout + ended.stderr,
            reason=workspace.failure_file.read_text() if workspace.failure_file.exists() else None,
            notes=owner.get(f"/workloads/{job['id']}/logs")["text"],
            outputs={
                path: owner.http.get(f"/api/v1/jobs/{job['id']}/output", {"path": path}).getvalue() for path in paths
            },
        )

    return perform
