"""Gangs across nodes. Hydra listens on every interface, so these tests run only in a network namespace."""

import pytest

from tests.support import hosts


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_gangs_work_across_machines(request):
    hosts.run_apart(request.config.rootpath, "tests/e2e/gangs")
