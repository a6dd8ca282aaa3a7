import pytest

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
