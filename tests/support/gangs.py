"""For the tests of gangs: their processes, and two nodes in the test's own process."""

import contextlib
import functools
import re
from types import SimpleNamespace

import psutil
import pytest

from modelyard.cluster.agent.agent import Agent

LEFTOVERS = "bwrap|mpiexec|hydra|sleep"


def named(pattern, *ancestors):
    """The live descendants of these processes, or else of this one, whose names start like the pattern."""
    found = []
    for ancestor in [psutil.Process(each.pid) for each in ancestors] or [psutil.Process()]:
        for process in ancestor.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if re.match(pattern, process.name()) and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
    return found


@pytest.fixture
def two_agents(new_agent, until, settings, tmp_path):
    """Entering what it gives starts them, with a simulated GPU each, and gives the agent tests' `until` for both."""

    @contextlib.contextmanager
    def started():
        settings.SIMULATED_GPUS = 1
        with new_agent, Agent("second", tmp_path / "second") as second:
            both = SimpleNamespace(launch=lambda attempt: [agent.launch(attempt) for agent in (new_agent, second)])
            yield functools.partial(until, agent=both)

    return started
