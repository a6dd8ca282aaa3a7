"""Two nodes in the test's own process, with the fixtures of `tests/platform/cluster/agent`."""

import contextlib
import functools
from types import SimpleNamespace

import pytest

from modelyard.cluster.agent.agent import Agent


@pytest.fixture
def two_agents(new_agent, until, settings, tmp_path):
    """Entering what it gives starts them, with a simulated GPU each, and gives `until` for both."""

    @contextlib.contextmanager
    def started():
        settings.SIMULATED_GPUS = 1
        with new_agent, Agent("second", tmp_path / "second") as second:
            both = SimpleNamespace(launch=lambda attempt: [agent.launch(attempt) for agent in (new_agent, second)])
            yield functools.partial(until, agent=both)

    return started
