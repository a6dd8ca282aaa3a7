"""pip, run by a workload itself, with the admin's sources."""

from modelyard.environments import services
from modelyard.environments.index.sources import Sources, parse_indexes
from tests.platform.environments.index import PrivateIndex
from tests.support.wheels import wheel

PROGRAM = """
import os, subprocess, sys
sources = ["-i", os.environ["MODELYARD_PIP_INDEX"], "-f", os.environ["MODELYARD_PIP_WHEELS"]]
options = ["--trusted-host", "packages.invalid", "--disable-pip-version-check", "--no-cache-dir", "--target", "own"]
subprocess.run([sys.executable, "-m", "pip", "install", *sources, *options, "near", "ours", "theirs"], check=True)
print(os.environ)
"""
ASK = """
import contextlib, os, urllib.request
with contextlib.suppress(OSError):
    urllib.request.urlopen(os.environ["MODELYARD_PIP_INDEX"] + "/ours/")
"""


def test_pip_gets_each_package_from_the_first_source_that_has_it_and_never_sees_a_password(
    agent, run, wheels, project, settings, tmp_path
):
    settings.WORKLOAD_KINDS |= {"InLock": "tests.platform.environments.kinds.Installing"}
    with PrivateIndex(tmp_path / "first") as first, PrivateIndex(tmp_path / "second") as second:
        wheel(wheels, "near", "1.0")
        wheel(first.folder, "ours", "1.0")
        for name in ("near", "ours", "theirs"):
            wheel(second.folder, name, "2.0")
        settings.PACKAGE_SOURCES = Sources(wheels, parse_indexes(f"{first.url()} {second.url()}"))
        log = run(services.pin_requirements(project, []), PROGRAM)
        settings.PACKAGE_SOURCES = Sources(wheels, parse_indexes(first.url("wrong")))
        refused = run(services.pin_requirements(project, []), ASK)
    assert f"The node was refused by the index at {first.host} (HTTP 401)." in refused
    assert "Successfully installed near-1.0 ours-1.0 theirs-2.0" in log
    assert not any(secret in log for secret in ("s3cret", "t0ken", first.host))
