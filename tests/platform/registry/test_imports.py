"""This process stands in for the node. tests/e2e/cli/test_models.py has the real one."""

import hashlib
import tempfile
from pathlib import Path

import pytest

from modelyard.audit.models import Entry
from modelyard.bundle import Bundle
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Outcome, TeamLimits, Workload
from modelyard.cluster.services import attempts
from modelyard.projects.models import Project
from modelyard.registry import import_process
from modelyard.registry.models import ModelVersion
from modelyard.storage.models import Hold
from modelyard.workspace import Workspace
from tests.support import uploads
from tests.support.attempts import start
from tests.support.foreign_models import onnx_network


@pytest.fixture
def network(tmp_path):
    return onnx_network(tmp_path / "network.onnx", (4, 3)).read_bytes()


@pytest.fixture
def route(owner, project, node, network):
    return f"/uploads/{uploads.send(owner, project, network, 'network.onnx')['id']}/model-import"


@pytest.fixture
def work(owner, node, monkeypatch):
    def work(task):
        attempt, token = start(task["id"], node)
        workload = Workload.objects.get(pk=task["id"])
        with tempfile.TemporaryDirectory() as folder:
            space = Workspace(Path(folder), Path(folder), token)
            space.outputs.mkdir()
            kind_of(workload).stage(workload, space.inputs)
            monkeypatch.setattr(Workspace, "from_environment", lambda: space)
            try:
                import_process.main()
            except SystemExit:
                attempts.finish(attempt.pk, Outcome.FAILED, space.failure_file.read_text())
            else:
                attempts.finish(attempt.pk, Outcome.SUCCEEDED, "", kind_of(workload).collect(workload, space.outputs))
        return owner.get(f"/model-imports/{task['id']}")

    return work


def holders():
    return sorted(holder.partition(":")[0] for holder in Hold.objects.values_list("holder", flat=True))


def test_an_import_adds_a_version_that_remembers_its_file(owner, route, work, network, dataset, tmp_path):
    body = {"name": "net", "options": {"classes": ["a", "b", "c"]}, "alias": "staging", "metrics": {"accuracy": 0.9}}
    task = work(owner.post(route, datasets=[{"dataset_id": dataset["id"]}], **body))
    assert (task["state"], task["version"]) == ("succeeded", 1)

    version = owner.get(f"/models/{task['model_id']}/version?version=staging")
    assert version["imported"] == {
        "id": task["id"],
        "filename": "network.onnx",
        "source": "onnx",
        "sha256": hashlib.sha256(network).hexdigest(),
        "user": owner.user.username,
        "warnings": [],
    }
    assert (version["metrics"], version["workload_id"], version["pipeline_id"]) == ({"accuracy": 0.9}, None, None)
    assert [one["dataset_id"] for one in version["datasets"]] == [dataset["id"]]
    assert [one["name"] for one in version["signature"]["outputs"]] == ["output", "prediction", "probabilities"]
    assert Entry.objects.get(action="model.import").details == {"filename": "network.onnx"}

    (tmp_path / "b.zip").write_bytes(b"".join(owner.call("GET", f"/models/{task['model_id']}/bundle")))
    assert Bundle.load(tmp_path / "b.zip").manifest.classes == ["a", "b", "c"]


def test_a_failed_import_can_be_tried_again_and_only_the_bundle_stays(owner, project, route, work):
    failed = work(owner.post(route, name="net", options={"classes": ["a", "b"]}))
    assert (failed["state"], failed["model_id"]) == ("failed", None)
    assert "There are 2 class names" in failed["reason"]
    assert (owner.get(f"/projects/{project.pk}/models")["count"], holders()) == (0, ["upload"])

    assert work(owner.post(route, name="net"))["version"] == 1
    assert holders() == ["model-version"]


def test_asking_again_gives_the_same_import(owner, route, work):
    task = owner.post(route, name="net")
    assert owner.post(route, name="net")["id"] == task["id"]
    assert owner.refusal("POST", route, {"name": "other"})[0] == 409
    work(task)
    assert owner.post(route, name="net")["version"] == 1


def test_a_cancelled_import_holds_nothing(owner, route):
    owner.post(f"/workloads/{owner.post(route, name='net')['id']}/cancel")
    assert holders() == ["upload"]


@pytest.mark.parametrize(
    ("node_mb", "team_mb", "asked_gb", "limit_gb"),
    [(8192, None, None, 2), (1024, None, None, 1), (8192, 512, None, 0.5), (8192, None, 6, 6)],
)
def test_an_import_has_a_memory_limit_that_its_team_and_a_node_can_give(
    owner, project, route, node, node_mb, team_mb, asked_gb, limit_gb
):
    type(node).objects.update(memory_mb=node_mb)
    TeamLimits.objects.update_or_create(team=project.team, defaults={"memory_mb": team_mb})
    task = owner.post(route, name="net", memory_gb=asked_gb)
    assert owner.get(f"/workloads/{task['id']}")["hardware"]["memory_gb"] == limit_gb


def test_only_a_site_admin_may_import_where_there_is_no_sandbox(owner, route, node):
    node.sandbox_problem = "bubblewrap is missing."
    node.save()
    status, detail = owner.refusal("POST", route, {"name": "net"})
    assert (status, "No node has a sandbox" in detail) == (422, True)


def test_what_a_member_imported_is_served_only_in_a_sandbox(owner, route, work):
    work(owner.post(route, name="net"))
    version = ModelVersion.objects.get()
    assert version.needs_sandbox
    del version.imported["sandboxed"]
    assert not version.needs_sandbox, "What release 0.1 served on any node should go on being served there."


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"name": "a/b"}, "should be up to 64 letters"),
        ({"alias": "v2"}, "small letters"),
        ({"options": {"classes": ["a", "a"]}}, "both name 1 and name 2"),
        ({"options": {"classes": ["a", "b\nc"]}}, "control character"),
        ({"options": {"image": {"height": 8}}}, "both the height and the width"),
        ({"metrics": {"auc": "NaN"}}, "finite"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_queued(owner, route, body, message):
    status, detail = owner.refusal("POST", route, {"name": "net"} | body)
    assert (status, message in str(detail), Workload.objects.count()) == (422, True, 0)


def test_lineage_cannot_name_another_projects_dataset(owner, route):
    other = Project.objects.get(pk=owner.post("/projects", name="Other")["id"])
    dataset = owner.upload(other, b"a\n1\n").json()
    status, detail = owner.refusal("POST", route, {"name": "net", "datasets": [{"dataset_id": dataset["id"]}]})
    assert (status, "its own project" in detail) == (422, True)
