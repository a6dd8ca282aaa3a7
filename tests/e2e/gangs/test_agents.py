"""Gangs that listen on this namespace's network, with their agents in this process."""

import re
import socket

import pytest

from modelyard.cluster.agent.gang import crew, hydra
from tests.platform.cluster.agent.conftest import new_agent, run, until
from tests.platform.cluster.conftest import submit, view
from tests.support import hosts
from tests.support.gangs import two_agents
from tests.support.waiting import eventually

__all__ = ["new_agent", "run", "submit", "two_agents", "until", "view"]

pytestmark = pytest.mark.django_db(transaction=True)

SUM = """
    from mpi4py import MPI
    world = MPI.COMM_WORLD
    if world.rank == 0:
        master = socket.create_server((os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])))
    print("sum", world.allreduce(world.rank + 1))
"""


@pytest.fixture(autouse=True)
def _loopback():
    hosts.own_address()


def test_two_gangs_run_at_once_on_a_node_that_has_no_sandbox(new_agent, run, until, settings, tmp_path):
    settings.SANDBOX = False
    program = f"{SUM}    while not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.05)"
    with new_agent:
        gangs = [run(program, workers=2, millicpus=100) for _ in range(2)]
        for gang in gangs:
            until(gang, lambda now: now["log"].count("sum 3") == 2)
        (tmp_path / "go").touch()
        assert [until(gang)["state"] for gang in gangs] == ["succeeded"] * 2


def test_a_gang_waits_for_a_slow_node_and_can_be_cancelled_just_as_it_is_joined(two_agents, run, monkeypatch, owner):
    together, joined = crew.Crew._run_together, []

    def once_disbanded(self):
        joined.append(self)
        eventually(self._disbanded.is_set)
        together(self)

    monkeypatch.setattr(crew, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(crew.Crew, "_run_together", once_disbanded)
    with two_agents() as until:
        until(workload := run("", "Latecomer", workers=2, gpus=1), lambda now: len(joined) == 2)
        owner.post(f"/workloads/{workload.pk}/cancel")
        final = until(workload)
    assert final["state"] == "cancelled"
    assert re.search(r'Waiting for the node "\w+" to be ready', final["log"])


def test_workers_run_apart_when_one_node_cannot_reach_the_first(two_agents, run, monkeypatch):
    arguments = hydra.proxy_arguments

    def misdirected(address, port, options):
        port = deaf.getsockname()[1] if options.endswith("--proxy-id 1") else port
        return arguments(address, port, re.sub(r"--retries \d+", "--retries 0", options))

    monkeypatch.setattr(hydra, "proxy_arguments", misdirected)
    with socket.socket() as deaf, two_agents() as until:
        deaf.bind(("127.0.0.1", 0))
        final = until(run("print('told:', os.environ['MODELYARD_GANG_PROBLEM'])", workers=2, gpus=1))
    assert final["state"] == "succeeded"
    assert len(re.findall(r'told: The node "\w+" did not reach mpiexec at 127.0.0.1:\d+.*firewall', final["log"])) == 2
