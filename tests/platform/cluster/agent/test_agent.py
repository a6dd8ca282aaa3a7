"""A real agent and real processes, with programs that end in every way."""

import asyncio
import importlib.util
import json
import socket
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard import tunnel
from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.auth import relay_ticket
from modelyard.cluster.models import Node, Outcome, Workload
from modelyard.cluster.services import attempts, nodes
from modelyard.core.errors import Conflict
from modelyard.projects import services as projects
from tests.support.logs import whole_log
from tests.support.site import is_alive
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)

SLEEPER = "import os, time; os.system('setsid sleep 120 &'); time.sleep(120)"
ECHO = """import socket as s
l=s.socket(s.AF_UNIX);l.bind(str(workspace.serve_socket));l.listen()
while 1:
 c,_=l.accept();d=c.recv(9);d and c.send(d.upper());c.close()
"""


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


def test_a_log_past_its_limit_keeps_its_start_and_its_end(agent, run, until, settings):
    settings.LOG_BYTES = 2**18
    workload = run("""
        for burst in range(4):
            print("".join(f"{burst} {line:098}\\n" for line in range(10_000)), end="")
            time.sleep(0.15)
        exit("the cause")
    """)
    assert until(workload)["reason"].endswith("the cause")
    start, end = whole_log(workload).split("its limit of 0.25 MB")
    assert start.startswith("".join(f"0 {line:098}\n" for line in range(2500)))
    assert "".join(f"3 {line:098}\n" for line in range(7500, 10_000)) + "the cause\n" in end
    assert max(len(start), len(end)) < 340_000


def test_a_program_gets_none_of_the_sites_secrets(agent, submit, until, monkeypatch, settings):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "the-workers-own")
    given = json.loads(until(submit("import os, json; print(json.dumps(dict(os.environ)))"), ended)["log"])
    ours = {name for name in given if name.startswith(("MODELYARD", "DJANGO", "AWS"))}
    names = "WORK_DIR SOCKET_DIR TOKEN CHECKPOINT_DIR PROJECT WORKLOAD ATTEMPT RANK WORKERS MEMORY_MB URL"
    assert ours == {f"MODELYARD_{name}" for name in names.split()}
    assert settings.SECRET_KEY not in given.values()


def test_compiled_code_is_kept_for_one_project_and_no_other(agent, run, until, owner, monkeypatch, tmp_path):
    for name in ("HOME", "XDG_CACHE_HOME", "KEEL_COMPILATION_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "the-workers-own"))
    until(run("import keel; keel.jit(abs)(-1)"))
    look = "print(any(Path('/run').rglob('*.code')))"
    elsewhere = run(look)
    Workload.objects.filter(pk=elsewhere.pk).update(project=projects.create_project(owner.user, "Zoology"))
    found = [until(workload)["log"] for workload in (run(look), run(look, "UsersCode"), elsewhere)]
    assert found == ["True\n", "False\n", "False\n"]
    assert not (tmp_path / "the-workers-own").exists()


@pytest.mark.skipif(importlib.util.find_spec("cupy") is None, reason="needs CuPy, which is made for Linux")
def test_cupy_keeps_its_kernels_with_the_projects_too(agent, run, until, monkeypatch, tmp_path):
    for name in ("HOME", "CUPY_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "the-workers-own"))
    assert until(run("import cupy; print(os.listdir('/run/modelyard/cache'))"))["log"] == "['cupy']\n"
    assert not (tmp_path / "the-workers-own").exists()


def test_a_program_is_told_who_it_is_and_how_many_threads_to_use(agent, run, until, project):
    show = "print(json.dumps(dict(os.environ)))"
    workload = run(show, "UsersCode", millicpus=500)
    given = json.loads(until(workload)["log"])
    identity = [given[f"MODELYARD_{name}"] for name in ("PROJECT", "WORKLOAD", "ATTEMPT", "RANK", "WORKERS")]
    assert identity == [project.pk, workload.pk, "1", "0", "1"]
    assert given["KEEL_CHECKPOINT_DIR"] == given["MODELYARD_CHECKPOINT_DIR"] == "/run/modelyard/work/checkpoints"
    assert given["KEEL_CPU_THREADS"] == given["OMP_NUM_THREADS"] == given["POLARS_MAX_THREADS"] == "1"
    assert not [name for name in json.loads(until(run(show))["log"]) if "THREADS" in name]


@pytest.mark.parametrize(
    ("kind", "program", "reason"),
    [
        ("Script", "workspace.fail('The oven is cold.')", "The oven is cold."),
        ("Script", "raise SystemExit(137)", "The process exited with code 137."),
        ("Script", "import os; os.mkfifo('failure.txt'); exit(2)", "The process exited with code 2."),
        ("Script", "import os; os.symlink('/etc/hosts', 'failure.txt'); exit(3)", "The process exited with code 3."),
        ("Script", "1 / 0", "The process exited with code 1: ZeroDivisionError: division by zero"),
        ("Server", "pass", "The process exited with code 0."),
        ("Unstageable", "", "The node could not run this: the disk is full"),
    ],
)
def test_a_failure_says_why(agent, submit, until, kind, program, reason):
    final = until(submit(program, kind), ended)
    assert (final["state"], final["reason"], final["attempt"]) == ("failed", reason, 1)


def test_what_a_failed_program_left_is_kept_if_its_kind_asks(agent, run, until):
    kept = until(run("Path('outputs/half').write_text('a model'); exit(4)", "Salvager"))
    assert (kept["reason"], kept["log"].startswith("kept a model")) == ("The process exited with code 4.", True)
    lost = until(run("exit(5)", "Salvager"))
    assert (lost["reason"], "The outputs were not kept" in lost["log"]) == ("The process exited with code 5.", True)


def test_an_errand_runs_in_the_agent_and_may_refuse(agent, run, until):
    assert until(run("", "Chore"))["state"] == "succeeded"
    assert until(run("refuse", "Chore"))["reason"] == "Its empty folder holds 0 files."


def test_a_program_that_keeps_being_killed_fails_in_the_end(agent, submit, until):
    final = until(submit("import os; os.kill(os.getpid(), 9)"), ended)
    assert (final["state"], final["attempt"]) == ("failed", attempts.MAX_CRASHES)
    assert "killed by signal 9" in final["reason"]


def test_cancelling_kills_the_programs_children_too(agent, submit, until, owner, sleepers):
    workload = submit(SLEEPER)
    until(workload, lambda now: sleepers())
    (grandchild,) = sleepers()
    owner.post(f"/workloads/{workload.pk}/cancel")
    assert until(workload, ended)["state"] == "cancelled"
    assert not is_alive(grandchild)


def test_the_process_of_an_attempt_given_up_for_lost_is_killed(agent, submit, until, sleepers):
    workload = submit(SLEEPER)
    until(workload, lambda now: sleepers())
    (grandchild,) = sleepers()
    attempts.finish(workload.attempts.get().pk, Outcome.LOST)
    assert eventually(lambda: not is_alive(grandchild), timeout=30)


def test_an_agent_that_leaves_requeues_its_work_and_leaves_no_files(new_agent, submit, until, view, tmp_path):
    with new_agent:
        workload = submit("import time; print('up'); time.sleep(120)")
        until(workload, lambda now: now["log"])
        sockets = next(tmp_path.glob("*/sockets")).resolve() / workload.attempts.get().pk
        assert sockets.exists()
    assert view(workload)["reason"] == 'The node "first" was shut down. It will start again.'
    assert not sockets.parent.exists()
    assert list(tmp_path.iterdir()) == []


def test_the_relay_connects_only_the_holder_of_the_ticket(agent, submit, until):
    workload = submit(ECHO, "Server")
    until(workload, lambda now: now["state"] == "running")
    attempt_id = workload.attempts.get().pk

    async def shout(ticket, connect=tunnel.connect):
        reader, writer = await connect(agent.node.relay, attempt_id, ticket)
        writer.write(b"hello")
        answer = await reader.read()
        writer.close()
        return answer

    assert asyncio.run(shout(relay_ticket(attempt_id))) == b"HELLO"
    assert asyncio.run(shout(relay_ticket(attempt_id), tunnel.connect_nearby)) == b"HELLO"
    for wrong in ("", relay_ticket("another")):
        assert asyncio.run(tunnel.connect_nearby(agent.node.relay, attempt_id, wrong)) is None
        with pytest.raises(ConnectionRefusedError):
            asyncio.run(shout(wrong))


def test_a_link_in_place_of_its_socket_leads_the_agent_nowhere(agent, run, until, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.create_server(path, family=socket.AF_UNIX) as ours:
        workload = run(f"os.symlink({path!r}, workspace.serve_socket); print('linked'); time.sleep(120)", "Service")
        assert until(workload, lambda now: now["log"])["state"] == "starting"
        attempt_id = workload.attempts.get().pk
        with pytest.raises(ConnectionRefusedError):
            asyncio.run(tunnel.connect(agent.node.relay, attempt_id, relay_ticket(attempt_id)))
        ours.setblocking(False)
        with pytest.raises(BlockingIOError):
            ours.accept()


def test_a_kind_is_offered_no_output_that_leads_out_or_never_ends(agent, run, until, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").write_text("secret")
    mixed = f"""
        os.chdir("outputs"); Path("real").write_text("1"); os.symlink("real", "alias")
        os.symlink("{tmp_path}/private/key", "stolen"); os.symlink("../inputs", "up"); os.mkfifo("pipe")
    """
    final = until(run(mixed, "Collector"))
    assert final["reason"] == "alias=1 real=1"
    assert 'The output "stolen" was not kept' in final["log"]
    swapped = f"os.rmdir('outputs'); os.symlink('{tmp_path}/private', 'outputs')"
    assert until(run(swapped, "Collector"))["reason"] == "nothing"
    assert (tmp_path / "private/key").read_text() == "secret"


def test_without_bubblewrap_a_node_says_so_and_runs_only_trusted_code(
    new_agent, run, until, view, monkeypatch, tmp_path, node
):
    untrusted = run("print('ran')", "UsersCode")
    placed = attempts.place(untrusted.pk, node.pk, [], timezone.now())
    monkeypatch.setenv("PATH", str(tmp_path))
    with new_agent:
        assert "install the package `bubblewrap`" in new_agent.node.sandbox_problem
        new_agent.launch(placed.pk)
        final = until(untrusted)
        assert final["state"] == "failed"
        assert final["reason"].startswith('The node "first" has no sandbox, so it runs only site admins\' code. bubbl')
        assert until(run("print('ran')"))["log"] == "ran\n"


def test_a_name_belongs_to_one_live_agent(tmp_path, settings):
    settings.LEASE, replaced = timedelta(seconds=3), threading.Event()
    with Agent("first", tmp_path / "one", identity="one", on_replaced=replaced.set):
        Node.objects.update(lease_expires_at=timezone.now() + timedelta(hours=1))
        with pytest.raises(Conflict, match='A node named "first" is running already'):
            nodes.join("first", identity="two", cores=1, simulated_gpus=0, relay="127.0.0.1:1")
        # As when the other joins while this one is out of touch.
        until = timezone.now() + timedelta(hours=1)
        Node.objects.update(identity="two", lease_expires_at=until)
        assert replaced.wait(60)
    assert Node.objects.get().lease_expires_at == until
