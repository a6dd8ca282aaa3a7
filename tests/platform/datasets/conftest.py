import pytest


@pytest.fixture
def stored_files(settings, project):
    return lambda: list((settings.MEDIA_ROOT / "projects" / project.pk).glob("*"))


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    """Bytes are deleted after a commit, which a test's own transaction never makes."""
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.fixture
def small_chunks(settings):
    settings.UPLOAD_CHUNK_BYTES = 64


@pytest.fixture
def queued(settings):
    """Sends even a small file to a node."""
    settings.INSTANT_IMPORT_BYTES = 0
