"""Limits, preemption, and the checkpoint folder that follows a workload."""

import io
import tarfile
from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.models import Checkpoint, Outcome
from modelyard.cluster.services import attempts, checkpoints, nodes
from modelyard.storage import files
from modelyard.storage.models import StoredFile
from tests.support.attempts import start
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)

RESUMING = """
    saved = workspace.checkpoints / "steps" / os.environ["MODELYARD_RANK"]
    if saved.exists():
        print("resumed", *(file.read_text() for file in saved.parent.iterdir()))
        sys.exit()
    def save(*_):
        saved.parent.mkdir()
        saved.write_text(f"rank {saved.name} of attempt {os.environ['MODELYARD_ATTEMPT']}")
        sys.exit(0)
    signal.signal(signal.SIGTERM, save)
    print("ready")
    time.sleep(120)
"""


def ready(workload):
    return "ready" in workload["log"]


def ask_back(workload, seconds):
    attempts.ask_back({(workload.pk, 1): "Team vision needs it."}, timezone.now() + timedelta(seconds=seconds))


def outcomes(workload):
    return list(workload.attempts.order_by("number", "rank").values_list("outcome", flat=True))


def test_the_memory_limit_counts_the_whole_tree_with_its_shared_files(agent, run, until):
    # Each of the three parts is well within the limit, and so are any two.
    program = """
        Path("/dev/shm/batch").write_bytes(b"x" * 45 * 2**20)
        if not os.fork():
            os.setsid()
            os.fork() and os._exit(0)
        held = b"x" * 45 * 2**20
        time.sleep(120)
    """
    final = until(run(program, memory_mb=130))
    assert (final["state"], final["attempt"]) == ("failed", 1)
    assert final["reason"].startswith("Out of memory: it used 1")
    assert "its limit is 130 MB" in final["reason"]


def test_pages_that_processes_share_count_once(agent, run, until):
    program = """
        import mmap
        inherited = b"x" * 40 * 2**20
        Path("/dev/shm/batch").write_bytes(inherited)
        os.fork(), os.fork()
        with open("/dev/shm/batch", "r+b") as file:
            mapped = mmap.mmap(file.fileno(), 0)
        os.write(1, b"ready %d" % mapped.find(b"y"))
        time.sleep(120)
    """
    workload = run(program, memory_mb=130)
    until(workload, lambda now: now["log"].count("ready") == 4)
    workload.attempts.update(memory_used_mb=None)
    until(workload, lambda now: (workload.attempts.get().memory_used_mb or 0) >= 80)
    assert workload.attempts.get().memory_used_mb < 120


def test_filling_shared_memory_is_named_as_the_cause(agent, run, until):
    final = until(run("os.posix_fallocate(os.open('/dev/shm/a', 66), 0, 64 * 2**20); exit(1)", memory_mb=64))
    assert final["reason"].startswith("Out of memory")


def test_a_program_past_its_time_limit_is_signalled_and_then_killed(agent, run, until, settings):
    settings.GRACE = timedelta(seconds=1)
    program = "signal.signal(signal.SIGTERM, lambda *_: print('not yet')); time.sleep(120)"
    final = until(run(program, time_limit=timedelta(seconds=3)))
    assert (final["state"], final["reason"]) == ("failed", "It reached its time limit of 3 s, and was stopped.")
    assert final["log"].startswith("not yet\n")


def test_a_step_that_hangs_ends_its_attempt(agent, run, until):
    final = until(run("time.sleep(120)", "Dawdler"))
    assert (final["state"], final["reason"]) == ("failed", "One of its steps did not end within 1 s, and was stopped.")


@pytest.mark.parametrize("workers", [1, 2])
def test_each_preempted_worker_resumes_from_what_it_saved_on_the_signal(agent, run, until, workers):
    workload = run(RESUMING, preemptible=True, workers=workers, millicpus=100)
    until(workload, lambda now: now["log"].count("ready") == workers)
    ask_back(workload, 100)
    final = until(workload)
    assert outcomes(workload) == [Outcome.PREEMPTED] * workers + [Outcome.SUCCEEDED] * workers
    assert "Team vision needs it. It will start again." in final["log"]
    assert all(f"rank {rank} of attempt 1" in final["log"] for rank in range(workers))
    assert final["log"].count("of attempt 1") == workers
    eventually(lambda: not Checkpoint.objects.exists() and not StoredFile.objects.exists())


def test_a_program_that_ignores_the_signal_is_killed_at_the_deadline(agent, run, until):
    program = """
        if os.environ["MODELYARD_ATTEMPT"] == "1":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            print("ready")
            time.sleep(200)
    """
    workload = run(program, preemptible=True)
    until(workload, ready)
    ask_back(workload, 1)
    until(workload)
    first = workload.attempts.get(number=1)
    assert (first.outcome, first.ended_at >= first.stop_by) == (Outcome.PREEMPTED, True)


def test_a_node_that_shuts_down_lets_work_checkpoint_for_another_node(new_agent, run, until, tmp_path):
    with new_agent:
        workload = run(RESUMING, preemptible=True)
        until(workload, ready)
    with Agent("second", tmp_path / "second") as second:
        assert until(workload, agent=second)["log"].endswith("resumed rank 0 of attempt 1\n")
    assert [attempt.node.name for attempt in workload.attempts.order_by("number")] == ["first", "second"]


def test_a_lost_attempt_resumes_from_the_last_periodic_copy(agent, run, until, settings):
    settings.CHECKPOINT_INTERVAL = 0.2
    program = """
        if os.listdir("checkpoints"):
            sys.exit(print(os.listdir("checkpoints")))
        os.mkdir("checkpoints/step-7")
        time.sleep(120)
    """
    workload = run(program)
    until(workload, lambda now: Checkpoint.objects.exists())
    attempts.finish(workload.attempts.get().pk, Outcome.LOST, "The node went silent.")
    assert until(workload)["log"].endswith("['step-7']\n")


def test_a_checkpoint_that_is_too_large_is_refused_aloud(agent, run, until, settings):
    settings.CHECKPOINT_BYTES = 2**30
    program = """
        if os.environ["MODELYARD_ATTEMPT"] == "1":
            open("checkpoints/sparse", "w").truncate(2**40)
            os.kill(os.getpid(), 9)
    """
    assert "not saved: it holds more than the site's limit of 1 GB." in until(run(program))["log"]


def test_a_stale_attempt_cannot_replace_a_later_ones_checkpoint(submit, node, tmp_path):
    def save(attempt, name):
        with tarfile.open(tmp_path / "copy", "w") as archive:
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
        checkpoints.save(attempt, tmp_path / "copy")

    workload = submit()
    stale, _ = start(workload.pk, node)
    save(stale, "early")
    nodes.join(node.name, cores=2, simulated_gpus=0, relay="127.0.0.1:1")
    save(start(workload.pk, node)[0], "later")
    with pytest.raises(attempts.StaleAttempt):
        save(stale, "stale")
    checkpoints.discard_unneeded()
    with files.reading(StoredFile.objects.get().key) as stored, tarfile.open(fileobj=stored) as archive:
        assert archive.getnames() == ["later"]
