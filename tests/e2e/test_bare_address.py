"""A site on plain HTTP at a bare IP address, with its work on a second node and the browser on a third machine."""

import pytest

from tests.support import hosts
from tests.support.requirements import require_program

SUITES = ["tests/e2e/browser/test_journey.py", "tests/e2e/notebooks"]


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_first_journey_and_notebooks_work_across_machines(request):
    for program in ("chromium", "curl"):
        require_program(program)
    hosts.run_apart(request.config.rootpath, *SUITES)
