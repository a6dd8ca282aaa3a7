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

PATIENT = """
    import mpi4py
    mpi4py.rc.initialize = False
    from mpi4py import MPI

    # One downloads, one naps as keel does while it waits, and one looks for its data now and then.
    size, pause = [(50_000, 0.1), (0, 0.01), (0, 0.5)][int(os.environ["RANK"])]
    while True:
        Path(os.devnull).write_bytes(bytes(size))
        time.sleep(pause)
"""


def test_a_stuck_worker_is_named_whether_the_others_poll_or_sleep_and_the_quiet_are_left_alone(
    agent, run, until, owner
):
    asked = {"kind": "UsersCode", "workers": 2, "millicpus": 100, "hang_timeout": TIMEOUT}
    loners = run("time.sleep(600)", **asked)
    patient = run(PATIENT, **asked | {"workers": 3, "hang_timeout": 2 * TIMEOUT})
    for workload, stalls in [(loners, ["asleep"] * 2), (patient, ["working", "waiting", "asleep"])]:
        until(workload, lambda now, stalls=stalls: [attempt["stall"] for attempt in now["attempts"]] == stalls)

    final = until(run(STUCK, **asked))
    assert (final["state"], final["attempt"]) == ("succeeded", 3)
    hung = [(attempt["number"], attempt["rank"]) for attempt in final["attempts"] if attempt["failure"] == "hang"]
    assert hung == [(1, 1), (2, 1)]
    assert "[attempt 2] Worker 1: It hung: it was silent and asleep" in final["log"]
    for workload in (loners, patient):
        now = owner.post(f"/workloads/{workload.pk}/cancel")
        assert (now["state"], now["attempt"]) == ("running", 1)
        until(workload)
