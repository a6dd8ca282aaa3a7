"""The workers of a gang on one node: what they share, and what stays each one's own."""

import json
import os
import re
import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.cluster.agent import gpus
from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from tests.support.gangs import LEFTOVERS, named

pytestmark = pytest.mark.django_db(transaction=True)

PRELUDE = """
    rank, attempt = int(os.environ["RANK"]), int(os.environ["MODELYARD_ATTEMPT"])
    def tell(**facts):
        os.write(1, f"facts {json.dumps(facts | {'rank': rank})}\\n".encode())
    def wait_for(name):
        while not Path("/dev/shm", name).exists():
            time.sleep(0.02)
"""


@pytest.fixture
def gang(run):
    return lambda program, workers=2, **needs: run(PRELUDE + program, workers=workers, millicpus=100, **needs)


def facts(view):
    return sorted(map(json.loads, re.findall(r"facts (\{.*\})", view["log"])), key=lambda told: told["rank"])


def endings(workload, number=1):
    return list(workload.attempts.filter(number=number).order_by("rank").values_list("outcome", "exit_status"))


def test_workers_share_mpi_and_a_private_network_but_not_their_folders(agent, gang, until):
    program = """
    for folder in (".", "/tmp", "checkpoints"):
        Path(folder, f"of-{rank}").touch()
    # MPI is used by a child, as under a shell script or a notebook's kernel.
    code = "from mpi4py import MPI; world = MPI.COMM_WORLD; print(world.rank, world.allreduce(world.rank + 1))"
    names = ("WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT", "MODELYARD_WORK_DIR")
    tell(
        mpi=subprocess.check_output([sys.executable, "-c", code], text=True).split(),
        given=[os.environ[name] for name in names],
        files=[path.name for folder in (".", "/tmp", "checkpoints") for path in Path(folder).glob("of-*")],
        links=[name for _, name in socket.if_nameindex()],
        others=os.listdir("/run/members"),
        writable=[os.access(path, os.W_OK) for path in ("inputs", os.environ["MODELYARD_RESUME_DIR"], "..")],
        powers=[line.split()[1] for line in open("/proc/self/status") if line.startswith(("CapPrm", "CapAmb"))],
        user=os.getuid(),
    )
    """
    final = until(gang(program, workers=3))
    assert final["state"] == "succeeded", final
    assert facts(final) == [
        {
            "rank": rank,
            "mpi": [str(rank), "6"],
            "given": ["3", str(rank), "3", "127.0.0.1", "29500", "/run/modelyard/work"],
            "files": [f"of-{rank}"] * 3,
            "links": ["lo"],
            "others": [],
            "writable": [False] * 3,
            "powers": ["0" * 16] * 2,
            "user": os.getuid() or 65534,
        }
        for rank in range(3)
    ]
    assert not named(LEFTOVERS)


def test_each_worker_is_shown_only_its_own_gpu(new_agent, gang, until, monkeypatch):
    offered = [gpus.Offer(f"GPU-{name}", "H100", None) for name in "ab"]
    monkeypatch.setattr(gpus, "survey", lambda sandboxed: gpus.Survey(offered=offered))
    with new_agent:
        final = until(gang("    tell(card=os.environ['CUDA_VISIBLE_DEVICES'], local=os.environ['LOCAL_RANK'])", gpus=1))
    assert facts(final) == [{"rank": rank, "card": f"GPU-{name}", "local": "0"} for rank, name in enumerate("ab")]


def test_a_killed_rank_is_blamed_and_all_resume_with_a_copy_of_the_first_ones_checkpoint(agent, gang, until):
    program = """
    if attempt == 2:
        sys.exit(tell(own=os.listdir("checkpoints"), first=os.listdir(os.environ["MODELYARD_RESUME_DIR"])))
    from mpi4py import MPI
    Path("checkpoints", f"of-{rank}").touch()
    subprocess.Popen(["sleep", "120"], start_new_session=True)
    MPI.COMM_WORLD.barrier()
    os.kill(os.getpid(), signal.SIGKILL) if rank == 1 else time.sleep(120)
    """
    final = until(workload := gang(program))
    assert (final["state"], final["attempt"]) == ("succeeded", 2)
    assert endings(workload) == [(Outcome.CANCELLED, None), (Outcome.CRASHED, -9)]
    assert facts(final) == [{"rank": rank, "own": [f"of-{rank}"], "first": ["of-0"]} for rank in range(2)]
    assert not named(LEFTOVERS)


def test_a_rank_that_aborts_fails_the_gang_with_its_code(agent, gang, until):
    program = """
    from mpi4py import MPI
    MPI.COMM_WORLD.barrier()
    tell(returned=MPI.COMM_WORLD.Abort(7)) if rank == 1 else time.sleep(120)
    """
    final = until(workload := gang(program))
    assert (final["state"], final["attempt"], facts(final)) == ("failed", 1, [])
    assert endings(workload) == [(Outcome.CANCELLED, None), (Outcome.FAILED, 7)]
    assert "On the node" not in final["log"]


def test_one_worker_is_a_gang_only_if_it_names_a_minimum(agent, run, until):
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "MASTER_ADDR", "MASTER_PORT", "MODELYARD_RESUME_DIR")
    plain, gang = (run(f"print(*map(os.environ.get, {names}))", min_workers=least) for least in (None, 1))
    assert until(plain)["log"].split() == ["None"] * 6
    assert until(gang)["log"].split() == ["0", "1", "0", "127.0.0.1", "29500", "/run/modelyard/work/checkpoints"]


def test_preempted_ranks_all_get_the_signal_and_outlive_one_that_leaves_mpi_abruptly(agent, gang, until):
    program = """
    if attempt == 2:
        sys.exit(tell(saved=os.listdir("checkpoints")))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    from mpi4py import MPI
    print("ready")
    signal.sigwait([signal.SIGTERM])
    first = MPI.COMM_WORLD.bcast(os.getpid())
    while rank and Path("/proc", str(first)).exists():
        time.sleep(0.02)
    time.sleep(rank / 2)  # In this time, Hydra kills the ranks that it has started itself.
    Path("checkpoints", "state").touch()
    os._exit(0)
    """
    workload = gang(program, preemptible=True)
    until(workload, lambda now: now["log"].count("ready") == 2)
    attempts.ask_back({(workload.pk, 1): "Team vision needs it."}, timezone.now() + timedelta(seconds=100))
    assert facts(until(workload)) == [{"rank": rank, "saved": ["state"]} for rank in range(2)]
    assert endings(workload) == [(Outcome.PREEMPTED, None)] * 2


def test_a_worker_that_needs_no_mpi_outlives_hydra_and_a_mate_that_takes_only_its_own_processes(agent, gang, until):
    program = """
    child = subprocess.Popen(["sleep", "120"], start_new_session=True)
    Path("/dev/shm/pid").write_text(str(child.pid)) if rank == 0 else wait_for("ready")
    if rank == 0:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        Path("/proc/self/comm").write_text("leaver")
        signal.sigwait([signal.SIGUSR1])
        sys.exit(Path("/dev/shm/ready").touch())
    while Path("/proc", Path("/dev/shm/pid").read_text()).exists():
        time.sleep(0.02)
    tell(own_child=child.poll())
    """
    until(workload := gang(program), lambda now: now["state"] == "running" and named("leaver"))
    named("mpiexec")[0].kill()
    until(workload, lambda now: 'On the node "first", MPI\'s mpiexec.hydra was killed by signal 9' in now["log"])
    named("leaver")[0].send_signal(signal.SIGUSR1)
    final = until(workload)
    assert (final["state"], final["attempt"], facts(final)) == ("succeeded", 1, [{"rank": 1, "own_child": None}])
    assert not named(LEFTOVERS)


def test_each_worker_has_its_own_memory_limit_and_shared_files_fill_what_is_spare(agent, gang, until):
    program = """
    if rank == 0:
        with open("/dev/shm/table", "wb") as file:
            os.posix_fallocate(file.fileno(), 0, 80 * 2**20)
        Path("/dev/shm/ready").touch()
        time.sleep(120)
    wait_for("ready")
    signal.signal(signal.SIGUSR1, lambda *_: (b"x" * 100 * 2**20, time.sleep(120)))
    Path("/proc/self/comm").write_text("holder")
    held = b"x" * 90 * 2**20
    print("holding")
    time.sleep(120)
    """
    workload = gang(program, memory_mb=130)
    until(workload, lambda now: "holding" in now["log"])
    # Its own 90 MB and half of the files pass its limit, and a reading follows a check of the limit.
    until(workload, lambda now: (workload.attempts.get(rank=1).memory_used_mb or 0) >= 130)
    assert workload.attempts.get(rank=0).memory_used_mb < 80
    named("holder")[0].send_signal(signal.SIGUSR1)
    assert until(workload)["reason"].startswith("Worker 1: Out of memory")


def test_a_failure_beside_large_shared_files_is_not_taken_for_a_lack_of_memory(agent, gang, until):
    program = """
    if rank == 0:
        with open("/dev/shm/table", "wb") as file:
            os.posix_fallocate(file.fileno(), 0, 70 * 2**20)
        sys.exit("The table is wrong.")
    time.sleep(120)
    """
    assert until(gang(program, memory_mb=64))["reason"].endswith("The table is wrong.")


def test_workers_that_wait_for_one_that_cannot_be_prepared_never_start(agent, gang, until):
    final = until(workload := gang("    tell()", kind="Straggler"))
    assert (final["state"], final["reason"], facts(final)) == ("failed", "Worker 1: Its data is missing.", [])
    assert endings(workload) == [(Outcome.CANCELLED, None), (Outcome.FAILED, None)]
    assert not named(LEFTOVERS)
