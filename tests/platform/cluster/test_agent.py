"""A real agent and real processes, with programs that end in every way."""

import asyncio
import importlib.util
import json

import psutil
import pytest
from django.utils import timezone

from modelyard import tunnel
from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.auth import relay_ticket
from modelyard.cluster.models import Outcome
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import attempts
from tests.support.site import is_alive
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)

SLEEPER = "import subprocess as s, time; print(s.Popen(['sleep', '120']).pid); time.sleep(120)"
ECHO = """import socket as s
l=s.socket(s.AF_UNIX);l.bind(str(workspace.serve_socket));l.listen()
while 1:
 c,_=l.accept();d=c.recv(9);d and c.send(d.upper());c.close()
"""


@pytest.fixture
def new_agent(tmp_path, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    # A path this long would be too long for a socket.
    return Agent("first", tmp_path / ("deep" * 30))


@pytest.fixture
def agent(new_agent):
    with new_agent:
        yield new_agent


@pytest.fixture
def until(new_agent, view):
    """Schedules, delivering every message twice, until the workload's view passes the check."""
    scheduler = Scheduler(nudge=lambda attempt, node: [new_agent.launch(attempt) for _ in range(2)])

    def until(workload, check):
        def step():
            scheduler.run_pass(timezone.now())
            return check(now := view(workload)) and now

        return eventually(step)

    return until


def ended(workload):
    return workload["finished_at"]


def test_a_program_runs_once_and_its_output_is_kept(agent, submit, until, view):
    workload = submit(r"import os; print('héllo'); os.write(2, b'\xff\0 no line end')")
    assert until(workload, ended)["state"] == "succeeded"
    assert view(workload)["log"] == "héllo\n\ufffd\ufffd no line end\n"


def test_a_flood_of_output_arrives_whole(agent, submit, until, owner):
    workload = submit("print('é' * 1_000_000)")
    until(workload, ended)
    text, piece = "", {"cursor": 0, "finished": False}
    while not piece["finished"]:
        piece = owner.get(f"/workloads/{workload.pk}/logs?after={piece['cursor']}")
        text += piece["text"]
    assert text == "é" * 1_000_000 + "\n"


def test_a_program_gets_none_of_the_sites_secrets(agent, submit, until, monkeypatch, settings):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "the-workers-own")
    given = json.loads(until(submit("import os, json; print(json.dumps(dict(os.environ)))"), ended)["log"])
    ours = {name for name in given if name.startswith(("MODELYARD", "DJANGO", "AWS"))}
    names = "WORK_DIR SOCKET_DIR TOKEN CHECKPOINT_DIR PROJECT WORKLOAD ATTEMPT RANK WORKERS"
    assert ours == {f"MODELYARD_{name}" for name in names.split()}
    assert settings.SECRET_KEY not in given.values()


def test_a_program_keeps_compiled_code_in_its_own_folder(agent, submit, until, monkeypatch, tmp_path):
    for name in ("HOME", "XDG_CACHE_HOME", "KEEL_COMPILATION_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "the-workers-own"))
    program = "import keel; keel.jit(abs)(-1); print(any(workspace.folder.rglob('*.code')))"
    assert until(submit(program), ended)["log"].strip() == "True"
    assert not (tmp_path / "the-workers-own").exists()


@pytest.mark.skipif(importlib.util.find_spec("cupy") is None, reason="needs CuPy, which is made for Linux")
def test_cupy_keeps_its_kernels_in_the_folder_of_the_program_too(agent, submit, until, monkeypatch, tmp_path):
    for name in ("HOME", "CUPY_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "the-workers-own"))
    program = "import cupy; print(any(workspace.folder.rglob('kernel_cache')))"
    assert until(submit(program), ended)["log"].strip() == "True"
    assert not (tmp_path / "the-workers-own").exists()


@pytest.mark.parametrize(
    ("kind", "program", "reason"),
    [
        ("Script", "workspace.fail('The oven is cold.')", "The oven is cold."),
        ("Script", "1 / 0", "The process exited with code 1: ZeroDivisionError: division by zero"),
        ("Server", "pass", "The process exited with code 0."),
        ("Unstageable", "", "The node could not run this: the disk is full"),
    ],
)
def test_a_failure_says_why(agent, submit, until, kind, program, reason):
    final = until(submit(program, kind), ended)
    assert (final["state"], final["reason"], final["attempt"]) == ("failed", reason, 1)


def test_a_program_that_keeps_being_killed_fails_in_the_end(agent, submit, until):
    final = until(submit("import os; os.kill(os.getpid(), 9)"), ended)
    assert (final["state"], final["attempt"]) == ("failed", attempts.MAX_CRASHES)
    assert "killed by signal 9" in final["reason"]


def test_cancelling_kills_the_programs_children_too(agent, submit, until, owner):
    workload = submit(SLEEPER)
    grandchild = psutil.Process(int(until(workload, lambda now: now["log"])["log"]))
    owner.post(f"/workloads/{workload.pk}/cancel")
    assert until(workload, ended)["state"] == "cancelled"
    eventually(lambda: not is_alive(grandchild), timeout=10)


def test_the_process_of_an_attempt_given_up_for_lost_is_killed(agent, submit, until):
    workload = submit(SLEEPER)
    grandchild = psutil.Process(int(until(workload, lambda now: now["log"])["log"]))
    attempts.finish(workload.attempts.get().pk, Outcome.LOST)
    assert eventually(lambda: not is_alive(grandchild), timeout=30)


def test_an_agent_that_leaves_requeues_its_work_and_leaves_no_files(new_agent, submit, until, view, tmp_path):
    with new_agent:
        workload = submit("import time; print(workspace.sockets); time.sleep(120)")
        sockets = tmp_path / until(workload, lambda now: now["log"])["log"].strip()
        assert sockets.exists()
    assert view(workload)["reason"] == 'The node "first" was shut down. It will start again.'
    assert not sockets.parent.exists()
    assert list(tmp_path.iterdir()) == []


def test_the_relay_connects_only_the_holder_of_the_ticket(agent, submit, until):
    workload = submit(ECHO, "Server")
    until(workload, lambda now: now["state"] == "running")
    attempt_id = workload.attempts.get().pk

    async def shout(ticket):
        reader, writer = await tunnel.connect(agent.node.relay, attempt_id, ticket)
        writer.write(b"hello")
        answer = await reader.read()
        writer.close()
        return answer

    assert asyncio.run(shout(relay_ticket(attempt_id))) == b"HELLO"
    for wrong in ("", relay_ticket("another")):
        with pytest.raises(ConnectionRefusedError):
            asyncio.run(shout(wrong))
