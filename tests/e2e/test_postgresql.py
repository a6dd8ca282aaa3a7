"""The tests that use the database, again on PostgreSQL."""

import os
import subprocess
import sys

import pytest

from tests.support import databases
from tests.support.servers import Postgres

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]

SUITES = ["tests/platform", "tests/serving", "tests/training", "tests/notebooks", "tests/formats"]


def run_on_postgresql(config, marks):
    options = ["-q", "-p", "no:cacheprovider", "-m", f"database and not once and {marks}"]
    if until := config.getoption("sweep_until"):
        options.append(f"--sweep-until={until}")
    with Postgres() as database:
        databases.migrate_postgres(database, "template1")
        result = subprocess.run(
            [sys.executable, "-m", "pytest", *options, *SUITES],
            cwd=config.rootpath,
            env=os.environ | {"MODELYARD_TEST_DATABASE_URL": database.url},
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0, result.stdout + result.stderr
    if "Out of time" in result.stdout:
        pytest.skip(f"Out of time on PostgreSQL: {result.stdout.splitlines()[-1]}")


def test_races_and_upgrades_hold_on_postgresql(pytestconfig):
    """SQLite runs one writer at a time, so only here do the row locks matter."""
    run_on_postgresql(pytestconfig, "commits")


@pytest.mark.repeat
def test_the_rest_of_the_api_holds_on_postgresql(pytestconfig):
    run_on_postgresql(pytestconfig, "not commits")
