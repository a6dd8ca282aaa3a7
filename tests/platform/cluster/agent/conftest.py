import textwrap
import uuid

import psutil
import pytest
from django.utils import timezone

from modelyard.cluster.agent import monitor
from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.scheduler.loop import Scheduler
from tests.support.requirements import require_program
from tests.support.site import is_alive
from tests.support.waiting import eventually

_PRELUDE = "import json, os, signal, socket, subprocess, sys, time\nfrom pathlib import Path\n"


@pytest.fixture
def new_agent(tmp_path, monkeypatch, request):
    require_program("bwrap")
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    monkeypatch.setattr(monitor, "READING_INTERVAL", 0.5)
    # A path this long would be too long for a socket.
    return Agent("first", tmp_path / ("deep" * 30))


@pytest.fixture
def agent(new_agent):
    with new_agent:
        yield new_agent


@pytest.fixture
def run(submit, settings, tmp_path_factory):
    """Submits a program that may use the usual modules, and `workspace`."""
    kinds = ("BuiltIn", "UsersCode", "Service", "Collector", "Salvager", "Chore", "Confidant", "Dawdler", "Session")
    settings.WORKLOAD_KINDS |= {
        name: f"tests.platform.cluster.agent.kinds.{name}" for name in (*kinds, "Straggler", "Latecomer")
    }
    folder = tmp_path_factory.mktemp("programs")

    def run(program, kind="BuiltIn", **needs):
        (file := folder / uuid.uuid4().hex).write_text(_PRELUDE + textwrap.dedent(program))
        return submit(str(file), kind, **needs)

    return run


@pytest.fixture
def until(new_agent, view):
    """Schedules, delivering every message twice, until the workload's view passes the check, or else has ended."""

    def until(workload, check=lambda now: now["finished_at"], *, agent=new_agent):
        scheduler = Scheduler(nudge=lambda attempt, node: [agent.launch(attempt) for _ in range(2)])

        def step():
            scheduler.run_pass(timezone.now())
            passed = check(now := view(workload))
            assert passed or not now["finished_at"], now
            return passed and now

        return eventually(step)

    return until


@pytest.fixture
def sleepers():
    """The live `sleep` programs that this process is an ancestor of. A sandbox's own numbers mean nothing outside."""

    def sleepers():
        family = psutil.Process().children(recursive=True)
        return [each for each in family if is_alive(each) and each.as_dict(["name"])["name"] == "sleep"]

    return sleepers
