"""Collectives among processes under plain `mpiexec`, and how those processes end."""

import sys
from pathlib import Path

import pytest

import keel
from keel import distributed
from keel._parallel import neighbours
from tests.distributed import three_ranks
from tests.support.ranks import run_ranks


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    variables = {"OMP_NUM_THREADS": None, "KEEL_CPU_THREADS": None}
    return run_ranks(3, Path(three_ranks.__file__), tmp_path_factory.mktemp("ranks"), variables=variables, check=False)


@pytest.mark.parametrize("name", [check.__name__ for check in three_ranks.CHECKS])
def test_on_three_ranks(launch, name):
    assert all(name in output.split() for output in launch.outputs), str(launch)


def test_ranks_that_succeed_end_cleanly(launch):
    assert launch.status == 0, str(launch)
    assert "keel:" not in launch.log


def two_ranks(first, second, **variables):
    """The first rank runs one line, and the second another."""
    script = f"""
import os, signal, sys, threading
import keel
from keel._core import termination
from keel._parallel import waiting
keel.distributed.initialize()
if keel.process_index() == 0:
    {first}
else:
    {second}
"""
    return run_ranks(2, script, variables=variables, check=False)


FOR_EVER = "threading.Event().wait()"


@pytest.mark.slow
def test_one_rank_may_end_long_after_the_others():
    slept = "threading.Event().wait(0.3); print('late')"
    ended = two_ranks(slept, "keel.config.update('collective_timeout', 0.01); print('early')")
    assert (ended.status, ended.outputs) == (0, ["late\n", "early\n"]), str(ended)


def test_an_exception_on_one_rank_ends_all():
    ended = two_ranks(FOR_EVER, "raise KeyError('no such column')")
    assert ended.status != 0
    assert "KeyError: 'no such column'" in ended.log


@pytest.mark.slow
def test_a_rank_that_ends_while_another_needs_it_fails_the_launch():
    ended = two_ranks("keel.distributed.barrier()", "sys.exit(0)")
    assert ended.status != 0
    assert "process 0 is at a barrier, but process 1 is at the end of its program" in ended.log


LOST = """
import os, signal, sys, threading, time
from pathlib import Path

rank, gone = int(os.environ["PMI_RANK"]), Path(sys.argv[1], "gone")
if rank and os.fork():  # The parent hides the death from mpiexec, as the loss of a machine would.
    os.wait()
    gone.touch()
    threading.Event().wait()

import keel
from keel._parallel import link

keel.distributed.initialize()
keel.distributed.barrier()
if rank:
    while not Path(sys.argv[1], "passed").exists():
        link.current.comm.Iprobe()
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGKILL)
Path(sys.argv[1], "passed").touch()
while not gone.exists():
    link.current.comm.Iprobe()
    time.sleep(0.01)
for _ in range(100):  # Once MPI has seen the connection close, its next send tries for ever to make a new one.
    link.current.comm.Iprobe()
with keel.config.overriding("collective_timeout", 0.1):
    keel.distributed.barrier()
"""
OVER_TCP = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "MPIR_CVAR_NOLOCAL": "1"}


def test_a_collective_with_a_lost_process_ends_with_75_even_if_mpi_never_returns(tmp_path):
    ended = run_ranks(2, LOST, tmp_path, variables=OVER_TCP, check=False)
    assert ended.status == 75, str(ended)
    assert "process 0 has waited 0.1 s at a barrier for the other processes" in ended.log


@pytest.mark.slow
def test_a_rank_that_never_joins_is_a_timeout_too():
    script = (
        f"import os, threading, keel\n{FOR_EVER} if os.environ['PMI_RANK'] == '1' else keel.distributed.initialize()"
    )
    ended = run_ranks(2, script, variables={"KEEL_COLLECTIVE_TIMEOUT": "0.5"}, check=False)
    assert ended.status == 75, str(ended)
    assert "has waited 0.5 s at keel.distributed.initialize()" in ended.log


@pytest.mark.slow
def test_a_training_that_holds_sigterm_back_does_not_wait_for_a_lost_rank():
    training = "waiting.TERMINATION_SECONDS = 0; (held := termination.deferred()).__enter__()"
    ended = two_ranks(f"{training}; signal.raise_signal(signal.SIGTERM); keel.distributed.barrier()", FOR_EVER)
    assert ended.status == 143, str(ended)
    assert "process 0 was told to stop" in ended.log


@pytest.fixture
def started_plainly(monkeypatch):
    for name in ("WORLD_SIZE", "MODELYARD_GANG_PROBLEM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setitem(sys.modules, "mpi4py", None)  # It is not needed.
    distributed.shutdown()
    yield
    distributed.shutdown()


def test_a_program_started_plainly_is_a_world_of_one(started_plainly):
    distributed.initialize()
    distributed.barrier()
    assert (distributed.is_initialized(), distributed.process_index(), distributed.process_count()) == (True, 0, 1)


def test_a_world_of_another_size_than_was_promised_is_an_error(started_plainly, monkeypatch):
    with pytest.raises(RuntimeError, match=r"num_processes is 2, but this process is alone.*mpiexec -n 2"):
        distributed.initialize("localhost:1234", 2, 0)
    monkeypatch.setenv("WORLD_SIZE", "4")
    monkeypatch.setenv("MODELYARD_GANG_PROBLEM", "The site allows no gangs across nodes.")
    with pytest.raises(RuntimeError, match=r"WORLD_SIZE is 4, but this process is alone\. The site allows no gangs"):
        distributed.initialize()
    assert not distributed.is_initialized()
    assert keel.process_count() == 1


def test_a_launch_without_mpi4py_says_what_to_install(started_plainly, monkeypatch):
    monkeypatch.setenv("PMI_RANK", "0")
    with pytest.raises(RuntimeError, match="pip install mpi4py mpich"):
        distributed.initialize()


def test_a_ranks_subprocess_is_told_that_it_cannot_join(started_plainly, monkeypatch):
    monkeypatch.setenv("PMI_RANK", "0")
    monkeypatch.setenv("PMI_FD", "100000")
    with pytest.raises(RuntimeError, match=r"not its connection \(PMI_FD=100000\), as a rank's subprocess"):
        distributed.initialize()


def test_processes_share_what_they_have_in_common(monkeypatch):
    def process(machine, processors, gpus):
        return {"machine": machine, "processors": list(processors), "gpus": gpus}

    everyone = [
        *[process("a", range(8), None)] * 3,
        process("b", range(8), None),
        process("c", range(8), "0"),
        process("c", range(8, 16), "1"),
    ]
    monkeypatch.setattr(neighbours, "available", lambda: 8)
    assert [neighbours.threads(everyone, n) for n in range(6)] == [2, 2, 2, 8, 8, 8]
    assert [neighbours.gpu(everyone, n) for n in range(6)] == [0, 1, 2, None, None, None]
