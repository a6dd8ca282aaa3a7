"""A migrated, empty SQLite database. Migrating takes most of a new site's start, so tests' sites begin with a copy."""

import fcntl
import functools
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FILE = "modelyard.sqlite3"

_ROOT = Path(__file__).parents[2]


@functools.cache
def migrated():
    """It is kept for later test runs, under the digest of what made it."""
    roots = ("platform", "training", "serving", "notebooks_svc")
    sources = [file for root in roots for file in _ROOT.glob(f"{root}/**/migrations/*.py")]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in [*sorted(sources), _ROOT / "requirements/dev.txt"]))
    kept = Path(tempfile.gettempdir(), f"modelyard-tests-{os.getuid()}-{digest.hexdigest()[:16]}.sqlite3")
    with kept.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, FILE).touch()
                others = {k: v for k, v in os.environ.items() if not k.startswith(("MODELYARD_", "DJANGO_"))}
                command = [Path(sys.executable).parent / "modelyard", "manage", "migrate", "--verbosity=0"]
                subprocess.run(command, env=others | {"MODELYARD_DATA_DIR": folder}, check=True)
                assert not Path(folder, f"{FILE}-wal").exists()
                Path(folder, FILE).replace(kept)
    return kept
