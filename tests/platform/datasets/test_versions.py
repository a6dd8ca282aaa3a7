from io import BytesIO

import openpyxl
import polars as pl
import pytest

from modelyard.audit.models import Entry
from modelyard.datasets.models import Dataset, DatasetVersion, VersionProfile
from tests.support.attempts import at_once


def test_an_upload_shows_its_columns_and_rows(owner, project):
    dataset = owner.upload(project, b"city,people\nOslo,700000\nBern,\nLima,9000000\n", "cities.csv").json()
    assert dataset["name"] == "cities"
    assert [(column["name"], column["missing"]) for column in dataset["latest"]["columns"]] == [
        ("city", 0),
        ("people", 1),
    ]
    page = owner.get(f"/datasets/{dataset['id']}/rows?offset=1&limit=1")
    assert page == {"items": [{"city": "Bern", "people": None}], "count": 3}


def test_the_same_name_adds_a_version_and_keeps_the_old(owner, project):
    owner.upload(project, b"a,b\n1,2\n", name="numbers")
    dataset = owner.upload(project, b"a,b\n3,4\n", name="numbers").json()
    rows = f"/datasets/{dataset['id']}/rows"
    assert owner.get(rows)["items"] == [{"a": 3, "b": 4}]
    assert owner.get(f"{rows}?version=1")["items"] == [{"a": 1, "b": 2}]
    assert owner.refusal("GET", f"{rows}?version=3") == (404, '"numbers" has no version 3; its latest is 2.')


@pytest.mark.django_db(transaction=True)
def test_simultaneous_uploads_get_a_version_each(owner, project):
    uploads = at_once(*[lambda: owner.upload(project, b"a,b\n1,2\n").status_code] * 4)
    assert uploads == [201] * 4
    assert owner.get(f"/projects/{project.pk}/datasets")["items"][0]["latest"]["number"] == 4


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (bytes(range(256)) * 8, "binary")], ids=["0", "1"])
def test_an_unreadable_file_is_refused_and_leaves_nothing(owner, project, stored_files, committing, content, cause):
    with committing():
        response = owner.upload(project, content, "broken.csv")
    assert response.status_code == 422
    assert response.json()["detail"].startswith("broken.csv: ")
    assert cause in response.json()["detail"]
    assert (owner.get(f"/projects/{project.pk}/datasets")["count"], stored_files()) == (0, [])


def test_picking_a_sample_twice_gives_the_same_dataset(owner, project):
    first, second = (owner.post(f"/projects/{project.pk}/datasets/sample", sample="iris") for _ in range(2))
    assert first == second
    assert first["latest"]["rows"] == 150


def test_deleting_a_dataset_removes_its_files(owner, dataset, stored_files, django_capture_on_commit_callbacks):
    assert len(stored_files()) == 2
    with django_capture_on_commit_callbacks(execute=True):
        assert owner.call("DELETE", f"/datasets/{dataset['id']}").status_code == 204
    assert stored_files() == []


def test_a_dataset_that_a_run_has_read_cannot_be_deleted(owner, dataset, pipeline):
    owner.post(f"/pipelines/{pipeline['id']}/runs")
    assert owner.refusal("DELETE", f"/datasets/{dataset['id']}")[0] == 409
    assert owner.get(f"/datasets/{dataset['id']}/rows")["count"] == 150


def test_a_refusal_names_the_runs_and_models_and_their_people(owner, project, dataset, pipeline, register):
    run = owner.post(f"/pipelines/{pipeline['id']}/runs")
    register("irises").datasets.set(DatasetVersion.objects.all())
    owner.upload(project, b"a\n1\n")
    version = f"/datasets/{dataset['id']}/versions/1"
    uses = owner.get(f"{version}/uses")["items"]
    assert [(use["kind"], use["name"], use["user"]) for use in uses] == [
        ("model", "irises", ""),
        ("run", run["name"], "olive"),
    ]
    status, detail = owner.refusal("DELETE", version)
    assert (status, detail.partition("lineage of ")[2]) == (409, f'model "irises" v1, run "{run["name"]}" (olive).')
    assert owner.call("DELETE", f"/datasets/{dataset['id']}/versions/2").status_code == 204


def test_equal_uploads_share_their_files_and_numbers_are_never_reused(owner, project, stored_files, committing):
    first, second = (owner.upload(project, b"a,b\n1,2\n").json() for _ in range(2))
    path, digest = f"/datasets/{first['id']}", first["latest"]["digest"]
    assert (second["latest"]["digest"], len(stored_files())) == (digest, 2)
    assert owner.get(f"{path}/digests/{digest[:8]}")["number"] == 1
    with committing():
        assert owner.call("DELETE", f"{path}/versions/2").status_code == 204
    assert (owner.get(path)["latest"]["number"], owner.get(f"{path}/rows")["items"]) == (1, [{"a": 1, "b": 2}])
    assert "only version" in owner.refusal("DELETE", f"{path}/versions/1")[1]
    assert owner.upload(project, b"a,b\n5,6\n").json()["latest"]["number"] == 3
    entries = Entry.objects.filter(action__startswith="dataset.").order_by("pk")
    assert [(entry.action, entry.details["version"]) for entry in entries][-2:] == [
        ("dataset.delete_version", 2),
        ("dataset.add_version", 3),
    ]


def test_an_original_is_read_again_with_other_options(owner, project, stored_files):
    dataset = owner.upload(project, b"code,n\n7,1\n8,none\n").json()
    version, options = f"/datasets/{dataset['id']}/versions/1", {"types": {"code": "text"}}
    assert owner.post(f"{version}/preview", options=options)["table"]["rows"][0]["code"] == "7"
    assert owner.post(f"{version}/reread", options=options)["version"] == 2
    latest = owner.get(f"/datasets/{dataset['id']}")["latest"]
    assert (latest["options"], latest["sha256"]) == (options, dataset["latest"]["sha256"])
    assert [owner.get(f"/datasets/{dataset['id']}/rows?version={n}")["items"][0]["code"] for n in (1, 2)] == [7, "7"]
    assert len(stored_files()) == 3


def test_downloads_hold_the_table_and_no_formula(owner, project):
    content = "名,n\n=SUM(A1),1\nplain,2\n".encode("gb18030")
    dataset = owner.upload(project, content, "销售.csv", name='a/"b"').json()

    def download(format):
        response = owner.call("GET", f"/datasets/{dataset['id']}/versions/1/download?format={format}")
        return response.getvalue(), response["Content-Disposition"]

    assert download("original") == (content, "attachment; filename*=utf-8''%E9%94%80%E5%94%AE.csv")
    text, disposition = download("csv")
    assert text.decode("utf-8-sig").splitlines()[1:] == ["'=SUM(A1),1", "plain,2"]
    assert disposition == 'attachment; filename="a__b_-v1.csv"'
    assert pl.read_parquet(download("parquet")[0]).rows() == [("=SUM(A1)", 1), ("plain", 2)]
    cell = openpyxl.load_workbook(BytesIO(download("xlsx")[0])).active["A2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")


def test_a_name_keeps_its_kind_and_a_pipeline_refuses_other_kinds(owner, project, dataset, pipeline, settings):
    settings.DATASET_KINDS = settings.DATASET_KINDS | {"arrays": settings.DATASET_KINDS["table"]}
    Dataset.objects.update(kind="arrays")
    assert owner.upload(project, b"a\n1\n").status_code == 409
    body = {"dataset_id": dataset["id"], "target": "species", "model_name": "m"}
    for path, sent in [(f"/projects/{project.pk}/pipelines/template", body), (f"/pipelines/{pipeline['id']}/runs", {})]:
        status, detail = owner.refusal("POST", path, sent)
        assert (status, "holds no images, and a pipeline reads only tables and images" in detail) == (422, True)


def test_a_version_without_a_profile_gets_one_when_it_is_viewed(owner, project):
    dataset = owner.upload(project, b"x,y,same\n1,2,a\n2,4,a\n2,4,a\n3,6,a\n").json()
    path = f"/datasets/{dataset['id']}/versions/1/profile"
    made_at_once = owner.get(path)
    VersionProfile.objects.all().delete()
    assert owner.get(path) == made_at_once
    assert (made_at_once["duplicate_rows"], made_at_once["columns"][0]["mean"]) == (1, 2)
    assert VersionProfile.objects.count() == 1
