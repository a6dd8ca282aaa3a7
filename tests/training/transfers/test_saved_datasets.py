import polars as pl
import pytest

from modelyard.datasets.models import Dataset, DatasetVersion
from modelyard.storage import files
from modelyard.storage.models import Hold
from modelyard_training.graph.builder import Builder


@pytest.fixture
def copying(dataset):
    p = Builder()
    p.write_dataset(p.dataset(dataset=dataset["id"]), name=f"copy for {p.parameter('city', 'Oslo')}")
    return p


def rows_of(version):
    with files.on_disk(version.parquet_key) as path:
        return pl.read_parquet(path)


def test_each_run_adds_one_version_however_many_attempts_it_takes(yard, copying, dataset):
    run_id = yard.queue(copying)
    assert yard.attempt(run_id, before_ending=yard.die)["state"] == "queued"
    assert not Dataset.objects.filter(name="copy for Oslo").exists()
    assert yard.attempt(run_id)["state"] == "succeeded"
    second = yard.run(copying)

    versions = DatasetVersion.objects.filter(dataset__name="copy for Oslo").order_by("number")
    assert [version.origin["params"]["run_id"] for version in versions] == [run_id, second["id"]]
    assert rows_of(versions[0]).equals(rows_of(DatasetVersion.objects.get(dataset=dataset["id"])))
    assert [each["version"] for each in yard.owner.get(f"/runs/{second['id']}/transfers")] == [2]
    assert not Hold.objects.filter(holder__startswith="run ").exists()


def test_a_run_keeps_the_values_that_it_was_given(yard, copying):
    run = yard.run(copying, parameters={"city": "上海", "run_date": "2024-02-29"})
    assert run["graph"]["arguments"].items() >= {"city": "上海", "run_date": "2024-02-29"}.items()
    assert Dataset.objects.filter(name="copy for 上海").exists()
    refusal = yard.owner.refusal("POST", f"/pipelines/{run['pipeline_id']}/runs", {"parameters": {"cty": "x"}})
    assert refusal == (422, 'The pipeline has no parameter "cty". Did you mean "city"?')


def test_a_run_that_is_cancelled_between_attempts_leaves_no_version_and_no_file(yard, copying):
    run_id = yard.queue(copying)
    yard.attempt(run_id, before_ending=yard.die)
    yard.owner.post(f"/workloads/{run_id}/cancel")
    assert Dataset.objects.count() == 1
    assert not Hold.objects.filter(holder__startswith="run ").exists()
