"""Batch predictions through the API, with real bundles and stored files."""

import numpy as np
import pytest
from scipy.special import softmax

from modelyard.audit.models import Entry
from modelyard.cluster.models import Workload
from modelyard.projects.services import personal_project
from modelyard.registry import aliases
from modelyard_serving.batches import scoring
from tests.support.attempts import start
from tests.support.batches import larger_of_two, work
from tests.support.fixtures import Caller

TABLE = b"code,B,a,day,prediction\n0012,1,3,2024-03-31,old\n0034,2,,2024-04-01,older\n0056,-1,0.5,,oldest\n"


@pytest.fixture
def table(upload):
    return upload(TABLE)


def test_each_row_keeps_its_columns_and_gains_its_prediction(owner, node, model, table, begin, result_of):
    batch = work(owner, begin(model, table), node)
    version, rows = result_of(batch)
    names = ["code", "B", "a", "day", "source_prediction", "prediction", "probability_007", "probability_=b"]
    assert (batch["name"], [column["name"] for column in version["columns"]]) == ("rows-predictions", names)
    assert [column["type"] for column in version["columns"]] == [
        *(column["type"] for column in table["latest"]["columns"]),
        *("category", "number", "number"),
    ]
    assert [(row["code"], row["day"], row["source_prediction"], row["prediction"]) for row in rows] == [
        ("0012", "2024-03-31", "old", "007"),
        ("0034", "2024-04-01", "older", "=b"),
        ("0056", None, "oldest", "007"),
    ]
    given = [[row["probability_007"], row["probability_=b"]] for row in rows]
    np.testing.assert_allclose(given, softmax([[3, 1], [0, 2], [0.5, -1]], axis=1), rtol=1e-5)
    assert version["warnings"] == ['The dataset\'s own column "prediction" is now "source_prediction".']
    assert owner.get(f"/datasets/{batch['result']['id']}/versions/1/profile")["rows"] == 3


@pytest.mark.parametrize("keep", [[], ["day", "code"]])
def test_only_the_chosen_columns_are_kept(owner, node, model, table, begin, result_of, keep):
    _, rows = result_of(work(owner, begin(model, table, keep=keep), node))
    assert list(rows[0]) == [*keep, "prediction", "probability_007", "probability_=b"]


def test_rows_stay_in_order_across_parts_and_progress_rises(owner, node, model, upload, begin, result_of, monkeypatch):
    monkeypatch.setattr(scoring, "batch_rows", lambda width: 100)
    monkeypatch.setattr(scoring, "_ROWS_AT_ONCE", 64)
    monkeypatch.setattr("modelyard_serving.batches.result._MOST_HELD_ROWS", 64)
    shares = []
    monkeypatch.setattr(
        "modelyard.datasets.reading.process.Reporter.__call__", lambda _, done, step: shares.append(done)
    )
    dataset = upload("\n".join(["a,b", *(f"{n % 7},3.5" for n in range(250))]).encode())
    _, rows = result_of(work(owner, begin(model, dataset), node))
    assert [(row["a"], row["prediction"]) for row in rows] == [
        (n % 7, "007" if n % 7 > 3 else "=b") for n in range(250)
    ]
    assert shares == [done / 250 for done in (64, 100, 164, 200, 250)]


def test_a_bad_value_is_named_by_its_row_in_the_whole_table(owner, project, node, model, upload, begin, monkeypatch):
    monkeypatch.setattr(scoring, "_ROWS_AT_ONCE", 4)
    dataset = upload(b"a,b\n" + b"1,NA\n" * 10 + b"1,many\n1,few\n")
    batch = work(owner, begin(model, dataset), node)
    assert (batch["state"], batch["reason"]) == ("failed", 'Row 11: column "b" needs a number but has "many".')
    assert owner.get(f"/projects/{project.pk}/datasets")["count"] == 1


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"inputs": {"a": ["cod"]}}, 422, 'There is no column "cod". Did you mean "code"?'),
        ({"inputs": {"c": ["a"]}}, 422, 'The model has no input "c". It has "a", "b".'),
        ({"inputs": {"a": ["a", "B"]}}, 422, 'The input "a" takes one column, and not 2.'),
        ({"keep": ["days"]}, 422, 'rows v1 has no column "days" to keep. Did you mean "day"?'),
        ({"name": "rows"}, 422, 'the latest version of "rows" itself'),
        ({"alias": "production"}, 422, 'has no alias "production"'),
        ({"alias": "production", "version": 1}, 422, "a version or an alias"),
        ({"dataset_version": 2}, 404, '"rows" has no version 2'),
        ({"workers": 2}, 422, "one worker"),
        ({"gpus": 64}, 422, "no node has more than 2"),
    ],
)
def test_what_cannot_work_is_refused_at_once(node, model, table, refusal, body, status, message):
    code, detail = refusal(model, table, **body)
    assert (code, message in detail) == (status, True), detail
    assert not Workload.objects.exists()


def test_a_missing_column_is_named_and_another_can_stand_for_it(owner, node, model, upload, begin, refusal, result_of):
    dataset = upload(b"a,^.*$\n1,2\n5,2\n")
    assert refusal(model, dataset) == (422, 'chooser v1 cannot read rows v1. It lacks the column "b".')
    _, rows = result_of(work(owner, begin(model, dataset, inputs={"b": ["^.*$"]}), node))
    assert [row["prediction"] for row in rows] == ["=b", "007"]


def test_an_alias_is_fixed_when_the_prediction_starts(owner, node, model, add_model, table, begin, result_of, tmp_path):
    aliases.point(model, "production", owner.user)
    queued = begin(model, table, alias="production")
    aliases.point(add_model(larger_of_two(tmp_path / "next.zip", ["x", "y"])), "production", owner.user)
    first, second = work(owner, queued, node), work(owner, begin(model, table, alias="production"), node)
    assert [(one["model"]["number"], one["result"]["number"]) for one in (first, second)] == [(1, 1), (2, 2)]
    assert [result_of(one)[1][0]["prediction"] for one in (first, second)] == ["007", "x"]


def test_the_source_stays_for_as_long_as_the_result_does(owner, node, model, table, begin, result_of):
    batch = work(owner, begin(model, table), node)
    version, _ = result_of(batch)
    assert version["source"] == "Predicted by chooser v1 from rows v1"
    assert version["origin"] == {"source": "batch", "params": {"id": batch["id"]}}
    assert Entry.objects.filter(action="batch.start").count() == 1
    (use,) = owner.get(f"/datasets/{table['id']}/versions/1/uses")["items"]
    assert (use["kind"], use["id"]) == ("batch", batch["id"])
    assert owner.refusal("DELETE", f"/datasets/{table['id']}")[0] == 409
    for id in (batch["result"]["id"], table["id"]):
        assert owner.call("DELETE", f"/datasets/{id}").status_code == 204
    now = owner.get(f"/batches/{batch['id']}")
    assert (now["result"], now["dataset"]) == (None, {"id": None, "name": "rows", "number": 1})


def test_a_cancelled_prediction_leaves_no_dataset(owner, project, node, model, table, begin):
    def cancel():
        owner.post(f"/workloads/{late['id']}/cancel")

    early, late = begin(model, table), begin(model, table)
    owner.post(f"/workloads/{early['id']}/cancel")
    work(owner, late, node, cancel)
    listed = owner.get(f"/projects/{project.pk}/batches")["items"]
    assert [(batch["state"], batch["result"]) for batch in listed] == [("cancelled", None)] * 2
    assert owner.get(f"/projects/{project.pk}/datasets")["count"] == 1


def test_its_process_reports_progress_and_may_do_nothing_else(owner, project, node, model, table, begin):
    batch = begin(model, table, cpus=2)
    process = Caller(token=start(batch["id"], node)[1])
    assert process.call("POST", "/attempt/batch-progress", {"share": 0.25, "step": ""}).status_code == 204
    assert owner.get(f"/batches/{batch['id']}")["share"] == 0.25
    assert process.refusal("GET", f"/batches/{batch['id']}")[0] == 401
    workload = owner.get(f"/workloads/{batch['id']}")
    assert (workload["kind"], workload["team_id"], workload["hardware"]["cpus"]) == ("batch", project.team_id, 2)


def test_a_dataset_of_another_project_is_not_found(owner, model, refusal):
    elsewhere = owner.upload(personal_project(owner.user), TABLE).json()
    assert refusal(model, elsewhere)[0] == 404
