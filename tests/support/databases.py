"""Databases at today's schema, and at earlier ones. Migrating is slow, so most tests begin with a copy."""

import fcntl
import functools
import hashlib
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

FILE = "modelyard.sqlite3"

_ROOT = Path(__file__).parents[2]


@functools.cache
def migrated():
    """An empty SQLite database."""

    def make(folder):
        (folder / FILE).touch()
        _migrate(folder)
        assert not (folder / f"{FILE}-wal").exists()
        return folder / FILE

    return _kept(".sqlite3", make)


def migrate_postgres(server, database="postgres"):
    def make(folder):
        with type(server)() as scratch:
            _migrate(folder, MODELYARD_DATABASE_URL=scratch.url)
            subprocess.run([server.programs / "pg_dump", "--file", folder / "dump", scratch.url], check=True)
        return folder / "dump"

    url = f"{server.url.rpartition('/')[0]}/{database}"
    flags = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--single-transaction"]
    command = [server.programs / "psql", *flags, "--file", _kept(".sql", make), url]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def rewound(*migrations):
    """Takes the tests' database back to these, gives the models of that time, and migrates forwards again."""
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    try:
        executor.migrate(list(migrations))
        yield executor.loader.project_state(list(migrations)).apps
    finally:
        MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())


def _migrate(folder, **variables):
    others = {name: value for name, value in os.environ.items() if not name.startswith(("MODELYARD_", "DJANGO_"))}
    command = [Path(sys.executable).parent / "modelyard", "manage", "migrate", "--verbosity=0"]
    subprocess.run(command, env=others | variables | {"MODELYARD_DATA_DIR": str(folder)}, check=True)


def _kept(suffix, make):
    """The file stays for later test runs, under the digest of what made it."""
    roots = ("platform", "training", "serving", "notebooks_svc")
    sources = [file for root in roots for file in _ROOT.glob(f"{root}/**/migrations/*.py")]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in [*sorted(sources), _ROOT / "requirements/dev.txt"]))
    kept = Path(tempfile.gettempdir(), f"modelyard-tests-{os.getuid()}-{digest.hexdigest()[:16]}{suffix}")
    with Path(f"{kept}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            with tempfile.TemporaryDirectory() as folder:
                make(Path(folder)).replace(kept)
    return kept
