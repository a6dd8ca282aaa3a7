import pytest

from modelyard.cluster.agent.isolation import Isolation
from tests.support.requirements import require_program


@pytest.fixture(scope="session")
def isolation():
    require_program("bwrap")
    established = Isolation.establish([])
    assert not established.problem
    return established
