"""Today's `modelyard up`, on the data folder of a release 0.1 site that was stopped with work under way."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from modelyard.cluster.models import Gpu
from tests.formats.test_released_site import RELEASED, SITE, drop_tables, load_rows, rows
from tests.support.site import Site
from tests.support.waiting import eventually


@pytest.fixture
def data_dir(transactional_db, tmp_path):
    """The run that waits asks for both of the node's GPUs."""
    shutil.copytree(SITE / "files", tmp_path / "files")
    drop_tables()
    try:
        apps = MigrationExecutor(connection).migrate(RELEASED).apps
        load_rows(apps)
        apps.get_model("cluster.workload").objects.filter(kind="run", state="queued").update(gpus=2)
        with closing(sqlite3.connect(tmp_path / "modelyard.sqlite3")) as copy:
            connection.connection.backup(copy)
    finally:
        call_command("migrate", verbosity=0)
    return tmp_path


@pytest.mark.slow
@pytest.mark.once
def test_runs_that_were_waiting_or_running_finish_after_the_upgrade(data_dir):
    assert list(Gpu.objects.values_list("model", flat=True)) == ["Simulated"] * 2
    runs = {row["state"]: id for id, row in rows("cluster.workload").items() if row["kind"] == "run"}
    with Site(data_dir, arguments=["--simulate-gpus=2"]) as site:
        site.api.headers["Authorization"] = "Bearer token-of-olive"

        def stays(id):
            eventually(lambda: site.get(f"/workloads/{id}")["finished_at"], timeout=200)
            return [(stay["outcome"], stay["gpu_indices"]) for stay in site.get(f"/workloads/{id}")["attempts"]]

        assert stays(runs["queued"]) == [("succeeded", [0, 1])]
        assert stays(runs["running"]) == [("lost", []), ("succeeded", [])]
