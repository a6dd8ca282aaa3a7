import pytest

from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from modelyard.datasets import upkeep
from tests.support import uploads
from tests.support.attempts import start
from tests.support.fixtures import Caller

pytestmark = pytest.mark.usefixtures("queued")

TABLE = b"code;price\n7;1,5\n8;2,5\n"


def begin_import(owner, project, **fields):
    return owner.post(f"/uploads/{uploads.send(owner, project, TABLE)['id']}/import", **fields)


def test_a_queued_import_reports_progress_survives_its_node_and_adds_one_version(owner, project, node):
    task = begin_import(owner, project, name="prices")
    assert (task["state"], task["dataset_id"]) == ("queued", None)
    attempt, token = start(task["id"], node)
    assert (
        Caller(token=token).call("POST", "/attempt/import-progress", {"share": 0.25, "step": "Reading"}).status_code
        == 204
    )
    listed = owner.get(f"/projects/{project.pk}/imports?unfinished=true")["items"]
    assert [(each["state"], each["share"], each["step"]) for each in listed] == [("running", 0.25, "Reading")]

    attempts.finish(attempt.pk, Outcome.LOST, "The node went away.")
    done = uploads.work(owner, owner.get(f"/imports/{task['id']}"), node)
    assert (done["state"], done["version"], done["upload_id"]) == ("succeeded", 1, None)
    assert owner.get(f"/datasets/{done['dataset_id']}/rows")["items"][1] == {"code": 8, "price": 2.5}
    assert owner.get(f"/projects/{project.pk}/imports?unfinished=true")["count"] == 0


def test_asking_twice_starts_one_import(owner, project):
    task = begin_import(owner, project)
    path = f"/uploads/{task['upload_id']}/import"
    assert owner.post(path)["id"] == task["id"]
    assert owner.refusal("POST", path, {"name": "other"})[0] == 409


def test_a_failed_import_keeps_only_its_upload_and_can_be_tried_again(owner, project, node, stored_files, committing):
    failed = uploads.work(owner, begin_import(owner, project, options={"encoding": "klingon"}), node)
    assert (failed["state"], "klingon" in failed["reason"]) == ("failed", True)
    with committing():
        upkeep.tidy()
    assert [path.read_bytes() for path in stored_files()] == [TABLE]
    assert owner.get(f"/projects/{project.pk}/datasets")["count"] == 0
    assert owner.get(f"/projects/{project.pk}/imports?unfinished=true")["count"] == 1

    assert uploads.work(owner, owner.post(f"/uploads/{failed['upload_id']}/import"), node)["version"] == 1
    assert owner.get(f"/projects/{project.pk}/imports?unfinished=true")["count"] == 0


@pytest.mark.parametrize("moment", ["stage", "collect"])
def test_a_cancelled_import_leaves_nothing(owner, project, node, stored_files, committing, moment):
    task = begin_import(owner, project)
    with committing():
        done = uploads.work(
            owner, task, node, lambda step: step == moment and owner.post(f"/imports/{task['id']}/cancel")
        )
        owner.call("DELETE", f"/uploads/{task['upload_id']}")
        upkeep.tidy()
    assert (done["state"], done["reason"]) == ("cancelled", "Cancelled by olive.")
    assert (owner.get(f"/projects/{project.pk}/datasets")["count"], stored_files()) == (0, [])


def test_an_import_goes_on_when_its_upload_is_discarded(owner, project, node, committing):
    task = begin_import(owner, project)
    with committing():
        owner.call("DELETE", f"/uploads/{task['upload_id']}")
    assert uploads.work(owner, task, node)["state"] == "succeeded"


def test_an_import_with_no_room_for_its_table_says_so(owner, project, node):
    task = begin_import(owner, project)
    project.team.storage_limit = len(TABLE)
    project.team.save()
    assert uploads.work(owner, task, node)["reason"].startswith("This needs")


def test_if_changed_adds_no_version_for_equal_contents(owner, project, node):
    contents = [TABLE, b"code,price\n7,1.5\n8,2.5\n", b"code,price\n7,1.5\n"]
    assert [uploads.import_file(owner, project, node, each, if_changed=True)["version"] for each in contents] == [
        1,
        1,
        2,
    ]
