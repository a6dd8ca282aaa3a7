import pytest

from modelyard.registry import services
from tests.support.batches import larger_of_two


@pytest.fixture(scope="session")
def bundle_file(tmp_path_factory):
    return larger_of_two(tmp_path_factory.mktemp("bundle") / "model.zip")


@pytest.fixture
def add_model(project):
    return lambda path, name="chooser": services.register(
        project, name, services.store_bundle(project, path), metrics={}
    )


@pytest.fixture
def model(add_model, bundle_file):
    return add_model(bundle_file)


@pytest.fixture
def upload(owner, project):
    def upload(content, name="rows.csv"):
        answer = owner.upload(project, content, name)
        assert answer.status_code == 201, answer.content
        return answer.json()

    return upload


@pytest.fixture
def begin(owner, project):
    return lambda model, dataset, **body: owner.post(
        f"/projects/{project.pk}/batches", model_id=model.model_id, dataset_id=dataset["id"], **body
    )


@pytest.fixture
def refusal(owner, project):
    return lambda model, dataset, **body: owner.refusal(
        "POST", f"/projects/{project.pk}/batches", {"model_id": model.model_id, "dataset_id": dataset["id"], **body}
    )


@pytest.fixture
def result_of(owner):
    """The version that a prediction made, and its rows."""

    def result_of(batch):
        assert batch["state"] == "succeeded", batch["reason"]
        id, number = batch["result"]["id"], batch["result"]["number"]
        rows = owner.get(f"/datasets/{id}/rows?version={number}&limit=1000")["items"]
        return owner.get(f"/datasets/{id}/versions/{number}"), rows

    return result_of
