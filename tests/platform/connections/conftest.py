import io
import tempfile
from pathlib import Path

import polars as pl
import pytest

from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from modelyard.core.errors import Refusal
from modelyard.datasets.models import DatasetVersion
from modelyard.storage import files
from tests.support import uploads
from tests.support.attempts import start


class Link:
    """A saved connection, used through the API, with this process standing in for the node."""

    def __init__(self, owner, project, node, target, secret):
        self.owner, self.project, self.node, self.target, self.secret = owner, project, node, target, secret
        body = {"name": "shop", "target": target, "secret": secret, "writable": True}
        self.id = owner.post(f"/projects/{project.pk}/connections", **body)["id"]
        self.path = f"/connections/{self.id}"

    def test(self, secret=None, **changes):
        body = {"target": self.target | changes, "secret": self.secret if secret is None else secret}
        trial = self.owner.post(f"/projects/{self.project.pk}/connections/test", **body)
        return trial["ok"], trial["message"]

    def import_(self, **selection):
        return uploads.work(self.owner, self.owner.post(f"{self.path}/imports", **selection), self.node)

    def read(self, **selection):
        task = self.import_(**{"name": "read"} | selection)
        assert task["state"] == "succeeded", task["reason"]
        version = DatasetVersion.objects.get(dataset=task["dataset_id"], number=task["version"])
        with files.on_disk(version.parquet_key) as path:
            return pl.read_parquet(path)

    def queue_write(self, rows, destination, mode, **how):
        pl.DataFrame(rows).write_parquet(content := io.BytesIO())
        task = uploads.import_file(self.owner, self.project, self.node, content.getvalue(), "results.parquet")
        body = {"dataset_id": task["dataset_id"], "destination": destination, "mode": mode}
        return start(self.owner.post(f"{self.path}/writes", **body, **how)["id"], self.node)[0]

    def perform(self, attempt):
        with tempfile.TemporaryDirectory() as folder:
            try:
                kind_of(attempt.workload).perform(attempt, Path(folder))
                attempts.finish(attempt.pk, Outcome.SUCCEEDED)
            except Refusal as refusal:
                attempts.finish(attempt.pk, Outcome.FAILED, str(refusal))
        write = self.owner.get(f"/writes/{attempt.workload_id}")
        return write["state"], write["reason"]

    def write(self, rows, destination, mode, **how):
        return self.perform(self.queue_write(rows, destination, mode, **how))


@pytest.fixture
def link_to(transactional_db, owner, project, node, settings):
    """A driver works in a thread of its own, which must see what the test has written."""

    def link_to(port, target, secret):
        settings.CONNECTION_HOSTS = [f"127.0.0.1:{port}"]
        return Link(owner, project, node, target, secret)

    return link_to
