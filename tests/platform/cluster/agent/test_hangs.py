"""Real gangs that print nothing: some wait for a worker that is stuck, and some for nobody."""

from datetime import timedelta

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]

TIMEOUT = timedelta(seconds=2)

STUCK = """
    import threading

    rank, attempt = int(os.environ["RANK"]), int(os.environ["MODELYARD_ATTEMPT"])
    joined = threading.Event()

    def keep_talking():  # However long a busy machine takes over joining.
        while not joined.wait(0.2):
            print("joining", flush=True)

    threading.Thread(target=keep_talking, daemon=True).start()
    if attempt == 1:
        from mpi4py import MPI
        barrier = MPI.COMM_WORLD.Barrier
    elif attempt == 2:
        import torch.distributed
        torch.distributed.init_process_group("gloo")
        barrier = torch.distributed.barrier
    else:
        sys.exit()
    barrier()
    joined.set()
    if rank == 1:
        time.sleep(600)
    barrier()
"""


def test_a_stuck_worker_is_named_whether_the_others_poll_or_sleep_and_loners_are_left_alone(agent, run, until, owner):
    asked = {"kind": "UsersCode", "workers": 2, "millicpus": 100, "hang_timeout": TIMEOUT}
    loners = run("time.sleep(600)", **asked)
    until(loners, lambda now: [attempt["stall"] for attempt in now["attempts"]] == ["asleep"] * 2)

    final = until(run(STUCK, **asked))
    assert (final["state"], final["attempt"]) == ("succeeded", 3)
    hung = [(attempt["number"], attempt["rank"]) for attempt in final["attempts"] if attempt["failure"] == "hang"]
    assert hung == [(1, 1), (2, 1)]
    assert "[attempt 2] Worker 1: It hung: it was silent and asleep" in final["log"]
    now = owner.post(f"/workloads/{loners.pk}/cancel")
    assert (now["state"], now["attempt"]) == ("running", 1)
    until(loners)
