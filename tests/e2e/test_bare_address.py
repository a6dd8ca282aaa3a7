"""A site on plain HTTP at a bare IP address, with its work on a second node and the browser on a third machine."""

import os
import subprocess
import sys

import pytest

from tests.support import hosts
from tests.support.requirements import require_program, require_root

SUITES = ["tests/e2e/browser/test_journey.py", "tests/e2e/notebooks"]


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_first_journey_and_notebooks_work_across_machines(request):
    require_root("to make network namespaces")
    for program in ("chromium", "curl", "initdb", "ip", "nsenter", "redis-server"):
        require_program(program)
    result = subprocess.run(
        [require_program("unshare"), "--net", sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *SUITES],
        cwd=request.config.rootpath,
        env=os.environ | {hosts.APART: "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "skipped" not in result.stdout
