"""People, a project and its contents, for tests that run Django in this process."""

import json
import shutil

import pytest
from django.test import Client

from tests.support import databases
from tests.support.tables import flowers_csv

PASSWORD = "correct horse battery"


class Caller:
    """The REST API as one person, who holds a real token."""

    def __init__(self, user=None, token=None):
        self.user = user
        self.http = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"} if token else {})

    def call(self, method, path, body=None):
        data = "" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        return self.http.generic(method.upper(), f"/api/v1{path}", data, content_type="application/json")

    def get(self, path):
        return self._json(self.call("GET", path))

    def post(self, path, /, **body):
        return self._json(self.call("POST", path, body))

    def refusal(self, method, path, body=None):
        response = self.call(method, path, body)
        return response.status_code, response.json().get("detail")

    def upload(self, project, content, filename="flowers.csv", **fields):
        from django.core.files.uploadedfile import SimpleUploadedFile

        file = SimpleUploadedFile(filename, content)
        return self.http.post(f"/api/v1/projects/{project.pk}/datasets", {"file": file, **fields})

    @staticmethod
    def _json(response):
        assert response.status_code < 300, response.content
        return response.json()


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The database is new in any case. This has Django take the copy that it finds."""
    return True


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix):
    from django.conf import settings
    from django.contrib.contenttypes.management import create_contenttypes
    from django.db.models.signals import post_migrate

    if (database := settings.DATABASES["default"])["ENGINE"].endswith("sqlite3"):
        shutil.copy(databases.migrated(), database["TEST"]["NAME"])
    # Nothing reads these tables, which Django would fill again after each test that commits.
    post_migrate.disconnect(create_contenttypes)
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


@pytest.fixture
def person(db):
    from django.core.cache import cache

    from modelyard.accounts import services

    cache.clear()  # Failed logins are counted there.

    def person(name, **options):
        user = services.create_user(name, PASSWORD, **options)
        return Caller(user, services.create_token(user, "tests")[1])

    return person


@pytest.fixture
def owner(person):
    return person("olive")


@pytest.fixture
def outsider(person):
    return person("oscar")


@pytest.fixture
def site_admin(person):
    return person("ada", is_admin=True)


@pytest.fixture
def stranger(person):
    return Caller()


@pytest.fixture
def project(owner):
    from modelyard.projects import services

    return services.create_project(owner.user, "Botany")


@pytest.fixture
def teammate(person, project):
    from modelyard.projects import services

    caller = person("tom")
    services.add_member(project, "tom")
    return caller


@pytest.fixture
def dataset(owner, project):
    return owner.upload(project, flowers_csv()).json()


@pytest.fixture
def pipeline(owner, project, dataset):
    path = f"/projects/{project.pk}/pipelines/template"
    return owner.post(path, dataset_id=dataset["id"], target="species", model_name="flowers")


@pytest.fixture
def node(db):
    from modelyard.cluster.services import nodes

    return nodes.join("first", cores=2, simulated_gpus=2, relay="127.0.0.1:1")


@pytest.fixture
def register(project):
    """Adds a version to the registry. No process loads its bundle."""
    from modelyard.bundle import Manifest
    from modelyard.registry import services

    manifest = Manifest(task="regression", target="y", inputs=[{"name": "x", "type": "number"}])
    bundle = services.StoredBundle("never-read", manifest)
    return lambda name="prices", project=project: services.register(project, name, bundle, metrics={"r2": 0.5})
