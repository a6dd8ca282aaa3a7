"""What becomes of a gang when its workers end, in every order. The agents here run no processes."""

import io
import itertools
import tarfile
from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from modelyard.cluster.agent.checkpoints import Keeper
from modelyard.cluster.failures import Failure
from modelyard.cluster.models import FailureKind, LedgerEntry, Outcome, Workload
from modelyard.cluster.services import attempts, checkpoints, hangs, ledger, maintenance, nodes
from modelyard.core.errors import Invalid
from tests.platform.cluster.kinds import Script
from tests.support.waiting import eventually

KILLED = (Outcome.CRASHED, "The process was killed by SIGKILL.", Failure(FailureKind.SIGNAL, -9))
LOST = (Outcome.LOST, "The node stopped answering.", None)
STOPPED = (Outcome.PREEMPTED, "Stopped.", Failure(FailureKind.OTHER))
DONE = (Outcome.SUCCEEDED, "", None)


def exits(status, reason="The process exited."):
    return Outcome.FAILED, reason, Failure(FailureKind.EXIT, status)


def over(limit):
    return Outcome.FAILED, "It passed its limit, and was stopped.", Failure(limit)


SEGFAULT = (Outcome.CRASHED, "The process was killed by SIGSEGV.", Failure(FailureKind.SIGNAL, -11))
RESET = exits(1, "RuntimeError: [gloo/transport/tcp/pair.cc:547] Connection closed by peer [10.0.0.2]:41234.")
ABORTED = (
    Outcome.CRASHED,
    "The process was killed by SIGABRT.",
    Failure(FailureKind.SIGNAL, -6, "NCCL error: remote process exited or there was a network error\nframe #0"),
)


@pytest.fixture
def second(node):
    return nodes.join("second", cores=2, simulated_gpus=2, relay="127.0.0.1:2")


@pytest.fixture
def gang(submit, second, schedule):
    def gang(workers=2, **needs):
        workload = submit("train.py", workers=workers, gpus=1, **needs)
        schedule()
        return workload

    return gang


def live(workload):
    return {attempt.rank: attempt for attempt in workload.attempts.filter(ended_at=None)}


def end(workload, endings):
    for rank, (outcome, reason, failure) in endings:
        assert attempts.finish(live(workload)[rank].pk, outcome, reason, failure=failure)


def stall(workload, stalls, seconds=601):
    for rank, what in enumerate(stalls):
        attempts.mark_stalled(live(workload)[rank].pk, what, timezone.now() - timedelta(seconds=seconds))


@pytest.mark.parametrize(
    ("endings", "state", "blamed"),
    [
        ([RESET, KILLED], "queued", (1, "signal")),
        ([ABORTED, KILLED], "queued", (1, "signal")),
        ([exits(1), KILLED], "queued", (1, "signal")),
        ([SEGFAULT, over(FailureKind.OUT_OF_MEMORY)], "failed", (1, "out_of_memory")),
        ([SEGFAULT, over(FailureKind.TIME_LIMIT)], "failed", (1, "time_limit")),
        ([RESET, LOST], "queued", (1, "lost_node")),
        ([exits(75), LOST], "queued", (1, "lost_node")),
        ([exits(75), exits(1)], "queued", (0, "hang")),
        ([RESET, exits(1, "ValueError: label 7")], "failed", (1, "exit")),
        ([DONE, exits(1, "ConnectionResetError: [Errno 104] Connection reset by peer")], "failed", (1, "exit")),
        ([DONE, exits(1, "RuntimeError: [gloo/socket.cc] connect: Permission denied")], "queued", (1, "lost_peer")),
        ([DONE, exits(1, "RuntimeError: [gloo/unbound_buffer.cc] Timed out waiting 9ms")], "queued", (1, "hang")),
    ],
)
def test_the_same_worker_is_blamed_whichever_end_is_recorded_first(gang, view, owner, endings, state, blamed):
    for order in itertools.permutations(enumerate(endings)):
        end(workload := gang(), order)
        now = view(workload)
        assert (now["state"], (now["failure"]["rank"], now["failure"]["kind"])) == (state, blamed)
        owner.post(f"/workloads/{workload.pk}/cancel")


@pytest.mark.parametrize(("ending", "kind"), [(RESET, "lost_peer"), (exits(75), "hang")])
def test_a_gang_that_breaks_for_no_known_cause_resumes_twice(gang, view, schedule, ending, kind):
    workload, states = gang(), []
    for _ in range(3):
        end(workload, [(0, ending), (1, STOPPED)])
        states.append(((now := view(workload))["state"], now["failure"]["kind"]))
        schedule()
    assert states == [("queued", kind), ("queued", kind), ("failed", kind)]


def test_the_peers_of_a_lost_node_use_up_none_of_the_crashes_that_are_allowed(gang, view, schedule):
    workload = gang()
    for ending in (LOST, LOST, KILLED, KILLED):
        end(workload, [(0, RESET), (1, ending)])
        schedule()
    assert ((now := view(workload))["state"], now["attempt"]) == ("running", 5)


def test_status_75_is_an_ordinary_failure_of_a_lone_worker(gang, view):
    end(workload := gang(workers=1), [(0, exits(75))])
    assert ((now := view(workload))["state"], now["failure"]["kind"]) == ("failed", "exit")


@pytest.mark.parametrize(
    ("stalls", "culprit"),
    [
        (["waiting", "frozen", "waiting"], 1),
        (["working", "working", "frozen"], 2),
        (["polling", "polling", "waiting"], 2),
        (["waiting", "asleep", "waiting"], 1),
        (["waiting", "waiting", "waiting"], 0),
        (["asleep", "asleep", "asleep"], None),
        (["polling", "polling", "polling"], None),
        (["working", "waiting", "asleep"], None),
        (["", "frozen", "waiting"], None),
    ],
)
def test_a_hang_stops_the_worker_that_the_others_wait_for(gang, view, stalls, culprit):
    stall(workload := gang(3), stalls, seconds=500)
    assert not any(attempt.stop_by for attempt in live(workload).values())
    stall(workload, stalls)
    stopped = [rank for rank, attempt in live(workload).items() if attempt.stop_by]
    assert stopped == ([] if culprit is None else [culprit])
    if culprit is not None:
        # The others notice its death before its own node has recorded it.
        others = [rank for rank in range(3) if rank != culprit]
        end(workload, [(others[0], RESET), (others[1], STOPPED), (culprit, STOPPED)])
        now = view(workload)
        assert (now["state"], now["failure"]["kind"], now["failure"]["rank"]) == ("queued", "hang", culprit)
        assert now["reason"].startswith(f"Worker {culprit}: It hung")


def test_keels_own_timeout_names_the_worker_that_it_waited_for(gang, view):
    stall(workload := gang(3), ["waiting", "waiting", "frozen"], seconds=590)
    assert [attempt["stall"] for attempt in view(workload)["attempts"]] == ["waiting", "waiting", "frozen"]
    end(workload, [(0, exits(75)), (1, exits(75)), (2, STOPPED)])
    assert view(workload)["reason"].startswith("Worker 2: It hung: it was frozen")


def test_a_timeout_of_zero_never_stops_a_gang(gang):
    stall(workload := gang(hang_timeout=timedelta()), ["frozen", "waiting"], seconds=10**6)
    assert not any(attempt.stop_by for attempt in live(workload).values())
    assert hangs.variables(live(workload)[0]) == {"KEEL_COLLECTIVE_TIMEOUT": "0"}


@pytest.mark.parametrize("order", [[(0, DONE), (1, KILLED)], [(1, KILLED), (0, DONE)], [(0, DONE), (1, LOST)]])
def test_the_success_of_a_leader_is_final(gang, view, monkeypatch, order):
    monkeypatch.setattr(Script, "led", True)
    end(workload := gang(), order)
    assert ((now := view(workload))["state"], now["attempt"], now["reason"]) == ("succeeded", 1, "")


def test_those_that_help_a_leader_may_wait_for_it_unless_it_is_frozen(gang, monkeypatch):
    monkeypatch.setattr(Script, "led", True)
    workload = gang()
    for leader in ("waiting", "frozen"):
        stall(workload, [leader, "waiting"])
        assert bool(live(workload)[0].stop_by) == (leader == "frozen")


def leave_a_checkpoint(attempt, name, path):
    with tarfile.open(path, "w") as archive:
        archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    checkpoints.save(attempt, path)


@pytest.mark.parametrize(
    ("needs", "saved", "workers"),
    [
        ({}, (0, "state"), 0),
        ({}, (1, "any-size"), 0),
        ({}, (0, "any-size"), 2),
        ({"min_workers": 2}, (0, "state"), 2),
        ({"min_workers": 3}, (0, "any-size"), 0),
    ],
)
def test_only_a_gang_that_can_cope_resumes_with_fewer(gang, second, schedule, tmp_path, needs, saved, workers):
    workload = gang(4, **needs)
    leave_a_checkpoint(live(workload)[saved[0]], saved[1], tmp_path / "saved.tar")
    nodes.leave(second)
    end(workload, [(3, LOST), (2, LOST), (1, STOPPED), (0, STOPPED)])
    schedule()
    assert not live(workload)
    Workload.objects.exclude(shrink_at=None).update(shrink_at=timezone.now())
    schedule()
    assert len(live(workload)) == workers


def test_a_smaller_attempt_is_shown_and_charged_as_it_is_and_the_next_grows_again(
    gang, second, schedule, submit, view, owner, settings, monkeypatch
):
    monkeypatch.setattr(Script, "any_size", True)
    settings.SHRINK_AFTER = timedelta()
    workload = gang(4)
    maintenance.drain(second, by=owner.user)
    schedule()
    end(workload, [(rank, STOPPED) for rank in range(4)])
    schedule()
    now, why = view(workload), "Resumed with 2 of its 4 workers: the nodes that are in service have room for no more."
    assert (now["state"], now["reason"], now["hardware"]["workers"]) == ("running", why, 4)
    assert [(each["number"], each["workers"]) for each in now["attempts"]] == [(1, 4)] * 4 + [(2, 2)] * 2
    assert now["log"].endswith(f"[attempt 2] {why}\n")

    LedgerEntry.objects.all().delete()
    before = timezone.now()
    workload.attempts.filter(ended_at=None).update(charged_until=before)
    ledger.charge_live(before + timedelta(seconds=100))
    assert sum(entry.gpu_seconds for entry in LedgerEntry.objects.all()) == pytest.approx(200)

    maintenance.uncordon(second, by=owner.user)
    end(workload, [(1, KILLED), (0, STOPPED)])
    schedule()
    assert (len(live(workload)), view(workload)["reason"]) == (4, "")


def test_a_worker_that_finishes_again_is_recorded_again_only_if_its_share_has_changed(gang, second, schedule, settings):
    settings.SHRINK_AFTER = timedelta()
    workload, recorded = gang(4, min_workers=2), []
    for number in (1, 2, 3):
        attempts.finish(live(workload)[0].pk, Outcome.SUCCEEDED, record=partial(recorded.append, number))
        end(workload, [(rank, LOST) for rank in live(workload)])
        if number == 2:
            nodes.leave(second)
        schedule()
    assert recorded == [1, 3]


@pytest.mark.django_db(transaction=True)
def test_a_folder_is_stored_as_soon_as_it_says_that_any_size_will_do(gang, tmp_path):
    workload = gang()
    (folder := tmp_path / "checkpoints").mkdir()
    with Keeper(live(workload)[0], folder, tmp_path).saving_periodically():
        (folder / "any-size").touch()
        assert eventually(workload.checkpoints.first).any_size


def test_a_minimum_above_the_size_is_refused(submit, node):
    with pytest.raises(Invalid, match="at least 3 workers, but asks for only 2"):
        submit(workers=2, min_workers=3)
