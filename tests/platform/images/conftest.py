import pytest

from tests.support.images import numbered, zipped
from tests.support.uploads import import_file


@pytest.fixture
def add(owner, project, node, committing):
    """Imports a file, or a zip of the files in a dict, and gives the version's address."""

    def add(content, filename="pets.zip", **fields):
        content = zipped(content) if isinstance(content, dict) else content
        with committing():
            task = import_file(owner, project, node, content, filename, **{"name": "pets"} | fields)
        assert task["state"] == "succeeded", task["reason"]
        return f"/datasets/{task['dataset_id']}/versions/{task['version']}"

    return add


@pytest.fixture
def pets():
    """In this order, they are at positions 0 to 5."""
    return numbered("cat/1.png", "cat/2.png", "dog/1.png", "new 1.png", "new 2.png", "new 3.png")


@pytest.fixture
def stored_digests(settings, project):
    return lambda: {path.name[:64] for path in (settings.MEDIA_ROOT / "projects" / project.pk).glob("*")}


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)
