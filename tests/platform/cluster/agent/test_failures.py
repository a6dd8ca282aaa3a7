"""Real processes that fail in each way, are retried, hang, and print secrets."""

from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.cluster.agent import diagnosis
from modelyard.cluster.models import Workload
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import endings
from modelyard.notices.models import Notice
from tests.platform.cluster.agent.kinds import SECRET
from tests.support.logs import whole_log

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr(endings, "FIRST_PAUSE", timedelta(milliseconds=1))


def test_each_kind_of_failure_is_named_with_the_last_lines(agent, run, until):
    started = "print('loading'); print('\\x1b[32m 1%\\r 9%\\x1b[0m', flush=True)\n"
    cases = [
        (run(started + "exit(3)"), ("exit", 3, None)),
        (run(started + "kept = b'x' * 2**28; time.sleep(120)", memory_mb=100), ("out_of_memory", None, None)),
        (run(started + "import ctypes; ctypes.string_at(0)"), ("signal", None, "SIGSEGV")),
        (run(started + "exit(2)\n# then", "Confidant"), ("environment", 2, None)),
        (run(started + "time.sleep(120)", time_limit=timedelta(seconds=3)), ("time_limit", None, None)),
    ]
    for workload, expected in cases:
        final = until(workload)
        failure = final["failure"]
        assert (final["state"], failure["kind"], failure["exit_code"], failure["signal"]) == ("failed", *expected)
        assert (failure["last_lines"], failure["node"]) == (["loading", " 9%"], "first")
        assert {attempt["failure"] for attempt in final["attempts"]} == {expected[0]}


def test_memory_that_was_refused_counts_unless_the_program_got_over_it(agent, run, until):
    refused, recovered = run("bytearray(2**60)"), run("print('CUDA out of memory'); print('bad label'); exit(1)")
    failure = until(refused)["failure"]
    assert (failure["kind"], failure["exit_code"], failure["last_lines"][-1]) == ("out_of_memory", 1, "MemoryError")
    assert until(recovered)["failure"]["kind"] == "exit"


def test_a_kill_is_laid_to_memory_only_if_the_kernel_has_counted_one():
    count = diagnosis.kernel_kills()
    kinds = [diagnosis.diagnose(None, -9, [], before).failure.kind for before in (count - 1, count + 1000)]
    assert kinds == ["out_of_memory", "signal"]


def test_a_lost_node_is_named_while_the_work_waits_and_costs_no_retry(new_agent, run, until, view):
    with new_agent:
        workload = run("print('up', flush=True); time.sleep(120)", retries=1)
        until(workload, lambda now: now["log"])
    now = view(workload)
    assert (now["state"], now["failure"]["kind"], now["retried"]) == ("queued", "lost_node", 0)


def test_whoever_only_oversees_a_workload_is_not_shown_its_last_lines(agent, run, until, site_admin, owner):
    workload = run("print('a customer'); print('Oops'); exit(1)")
    path = f"/workloads/{workload.pk}"
    assert until(workload)["failure"]["last_lines"] == ["a customer", "Oops"]
    for seen in (site_admin.get(path), site_admin.post(f"{path}/cancel")):
        assert (seen["failure"]["kind"], seen["failure"]["last_lines"]) == ("exit", [])
    owner.call("DELETE", f"{path}/logs")
    assert owner.get(path)["failure"]["last_lines"] == []


def test_a_retry_resumes_from_the_checkpoint_and_only_the_last_failure_is_told(agent, run, until, no_pause):
    program = """
        tries = len(os.listdir("checkpoints")) + 1
        Path(f"checkpoints/{tries}").touch()
        Path("outputs/half").write_text(f"try {tries}")
        exit(tries < 3)
    """
    enough, too_few = run(program, retries=5), run(program, "Salvager", retries=1)
    final = until(enough)
    assert (final["state"], final["retried"], final["failure"]) == ("succeeded", 2, None)
    assert [attempt["failure"] for attempt in final["attempts"]] == ["exit", "exit", None]
    assert "[attempt 2] The process exited with code 1. Retry 2 of 5 follows in" in final["log"]
    final = until(too_few)
    assert (final["state"], final["attempt"], final["failure"]["attempt"]) == ("failed", 2, 2)
    assert [line for line in final["log"].splitlines() if line.startswith("kept")] == ["kept try 2"]
    assert [notice.link.endswith(too_few.pk) for notice in Notice.objects.all()] == [True]


def test_a_retry_waits_for_its_time_and_can_be_cancelled_meanwhile(agent, run, until, view, owner, monkeypatch):
    monkeypatch.setattr(endings, "FIRST_PAUSE", timedelta(minutes=1))
    patient, cancelled = run("exit(1)", retries=1), run("exit(1)", retries=1)
    for workload in (patient, cancelled):
        now = until(workload, lambda now: now["retried"])
        assert (now["state"], now["failure"]["kind"]) == ("queued", "exit")
        assert now["reason"] == "The process exited with code 1. Retry 1 of 1 follows in 1 min."
    assert owner.post(f"/workloads/{cancelled.pk}/cancel")["state"] == "cancelled"
    scheduler = Scheduler(nudge=lambda attempt, node: None)
    scheduler.run_pass(timezone.now())
    assert view(patient)["attempt"] == 1
    Workload.objects.update(retry_at=timezone.now())
    scheduler.run_pass(timezone.now())
    assert (view(patient)["attempt"], view(cancelled)["attempt"]) == (2, 1)


def test_a_still_job_is_flagged_and_its_owner_told_until_it_wakes(agent, run, until, view, owner, settings, sleepers):
    settings.HUNG_SECONDS = 2
    server = run(
        "s = socket.socket(socket.AF_UNIX); s.bind(str(workspace.serve_socket)); s.listen(); time.sleep(120)", "Service"
    )
    busy = run("while True: sum(range(10**6)); time.sleep(0.1)")
    talking = run("while True: print('.', flush=True); time.sleep(0.1)")
    until(busy, lambda now: now["started_at"])
    still = run("subprocess.run(['sleep', '120'])\nwhile True: print('awake', flush=True); time.sleep(0.1)")

    assert until(still, lambda now: now["hung_since"] and sleepers())
    assert [view(workload)["hung_since"] for workload in (server, busy, talking)] == [None] * 3
    (notice,) = [each for each in owner.get("/notices")["items"] if each["link"].endswith(still.pk)]
    assert (notice["kind"], "printed nothing, and used no CPU or GPU" in notice["text"]) == ("hang", True)

    sleepers()[0].kill()
    assert until(still, lambda now: not now["hung_since"])["state"] == "running"


def test_no_secret_reaches_the_log_the_reason_or_a_notice(agent, run, until):
    careless = """
        key = os.environ["KEY"]
        for piece in ("key=" + key[:9], key[9:] + "\\n"):
            print(piece, end="", flush=True); time.sleep(0.25)
        # then
        print("token", workspace.token)
        workspace.fail("x" * 1990 + key)
    """
    final = until(run(careless, "Confidant"))
    assert final["log"].startswith("key=***\n[attempt 1] Prepared with ***.\nkey=***\ntoken ***\n")
    assert (final["reason"], final["failure"]["last_lines"]) == ("x" * 1990 + "***", ["key=***", "token ***"])
    assert SECRET[:9] not in str(final) + Notice.objects.get().text


def test_a_flood_goes_to_storage_whole_and_masked(agent, run, until):
    program = "for n in range(12): print((f'{n} é ' * 200_000) + os.environ['KEY'])"
    workload = run(program, "Confidant")
    until(workload)
    assert whole_log(workload) == "".join(f"{n} é " * 200_000 + "***\n" for n in range(12))
    assert sum(chunk.end - chunk.start for chunk in workload.log.all()) < 2**16
