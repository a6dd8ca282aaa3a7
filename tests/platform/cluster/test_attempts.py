from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from modelyard.cluster.models import Attempt, Outcome
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import attempts, nodes, workloads
from modelyard.core.errors import Invalid
from tests.support.attempts import at_once, start


def pass_through(scheduler, seconds):
    """A pass every five seconds from now on, with nobody renewing anything."""
    for second in range(0, seconds + 1, 5):
        scheduler.run_pass(timezone.now() + timedelta(seconds=second))


def quiet_scheduler():
    return Scheduler(nudge=lambda attempt, node: None)


def test_a_lost_message_is_repeated_until_the_attempt_is_claimed(submit, node):
    sent = []
    scheduler, workload = Scheduler(nudge=lambda *message: sent.append(message)), submit()
    pass_through(scheduler, 5)
    attempt = workload.attempts.get()
    assert sent == [(attempt.pk, node.pk)] * 2
    attempts.claim(attempt.pk, node.pk)
    scheduler.run_pass(timezone.now() + timedelta(seconds=10))
    assert len(sent) == 2


def test_an_expired_lease_requeues_the_workload(submit, node, view):
    workload = submit()
    start(workload.pk, node)
    pass_through(quiet_scheduler(), 35)
    assert view(workload)["state"] == "queued"
    assert view(workload)["log"] == '[attempt 1] The node "first" stopped answering. It will start again.\n'


def test_after_its_own_outage_the_scheduler_waits_a_lease(submit, node, view):
    workload, scheduler = submit(), quiet_scheduler()
    start(workload.pk, node)
    scheduler.run_pass(timezone.now())
    scheduler.run_pass(timezone.now() + timedelta(hours=1))
    assert view(workload)["state"] == "running"


def test_a_lease_renewed_since_the_snapshot_is_not_expired(submit, node, view):
    workload = submit()
    attempt, _ = start(workload.pk, node)
    attempts.expire(attempt.pk, "It seemed silent.", timezone.now())
    assert view(workload)["state"] == "running"


def test_a_stale_attempt_can_neither_write_nor_finish(submit, node, view):
    workload, recorded = submit(), []
    stale, _ = start(workload.pk, node)
    attempts.finish(stale.pk, Outcome.LOST)
    start(workload.pk, node)
    with pytest.raises(attempts.StaleAttempt):
        attempts.append_log(stale.pk, "late")
    assert not attempts.finish(stale.pk, Outcome.SUCCEEDED, record=lambda: recorded.append(1))
    assert (view(workload)["state"], view(workload)["attempt"], recorded) == ("running", 2, [])
    assert nodes.still_wanted([stale.pk]) == {}


def test_a_node_that_joins_again_requeues_what_it_held(submit, node, view):
    workload = submit()
    start(workload.pk, node)
    nodes.join(node.name, cores=2, simulated_gpus=0, relay="127.0.0.1:2")
    assert view(workload)["reason"] == 'The node "first" was restarted. It will start again.'


def test_lost_nodes_never_use_up_a_workloads_tries(submit, node, view):
    workload = submit()
    for _ in range(2 * attempts.MAX_CRASHES):
        attempts.finish(start(workload.pk, node)[0].pk, Outcome.LOST)
    assert view(workload)["state"] == "queued"


def test_work_without_a_process_is_cancelled_at_once(submit, node, owner):
    waiting, placed = submit(), submit()
    attempt = attempts.place(placed.pk, node.pk, [], timezone.now())
    assert [owner.post(f"/workloads/{w.pk}/cancel")["state"] for w in (waiting, placed)] == ["cancelled"] * 2
    assert attempts.claim(attempt.pk, node.pk) is None
    assert attempts.place(waiting.pk, node.pk, [], timezone.now()) is None


def test_cancelled_work_on_a_lost_node_does_not_start_again(submit, node, owner, view):
    workload = submit()
    start(workload.pk, node)
    assert owner.post(f"/workloads/{workload.pk}/cancel")["state"] == "running"
    pass_through(quiet_scheduler(), 35)
    assert (view(workload)["state"], view(workload)["reason"]) == ("cancelled", "Cancelled by olive.")


def test_cancelling_what_has_succeeded_changes_nothing(submit, node, owner):
    workload = submit()
    attempts.finish(start(workload.pk, node)[0].pk, Outcome.SUCCEEDED)
    assert owner.post(f"/workloads/{workload.pk}/cancel")["state"] == "succeeded"


def test_more_gpus_than_any_node_has_are_refused(submit, node):
    with pytest.raises(Invalid, match="no node has more than 2"):
        submit(gpus=3)


def test_an_admin_sees_what_each_node_holds(submit, node, site_admin):
    submit(millicpus=500, gpus=1), submit(), submit(gpus=2)
    quiet_scheduler().run_pass(timezone.now())
    (shown,) = site_admin.get("/nodes")["items"]
    assert [shown[key] for key in ("online", "cpus", "cpus_used", "gpus_used", "workloads")] == [True, 4, 1.5, 1, 2]


def test_work_is_hung_only_while_all_workers_that_are_left_are_still(submit, node, view, owner):
    workload = submit(workers=2)
    quiet_scheduler().run_pass(timezone.now())
    waiting, working = workload.attempts.order_by("rank")
    attempts.mark_still(waiting.pk, timezone.now() - timedelta(minutes=12, seconds=5))
    assert (view(workload)["hung_since"], owner.get("/notices")["items"]) == (None, [])
    attempts.finish(working.pk, Outcome.SUCCEEDED)
    (notice,) = owner.get("/notices")["items"]
    assert (bool(view(workload)["hung_since"]), "for 12 min." in notice["text"]) == (True, True)
    attempts.finish(waiting.pk, Outcome.FAILED, "It gave up.")
    assert (view(workload)["hung_since"], view(workload)["failure"]["rank"]) == (None, 0)


def test_a_log_is_read_in_pieces_from_a_cursor(submit, node, owner):
    workload = submit()
    attempt, _ = start(workload.pk, node)
    for number in range(120):
        attempts.append_log(attempt.pk, f"{number:<10000}")
    attempts.finish(attempt.pk, Outcome.SUCCEEDED)
    first = owner.get(f"/workloads/{workload.pk}/logs")
    rest = owner.get(f"/workloads/{workload.pk}/logs?after={first['cursor']}")
    assert (first["more"], first["finished"], rest["finished"]) == (True, False, True)
    assert (first["text"] + rest["text"]).split() == [str(number) for number in range(120)]


@pytest.mark.django_db(transaction=True)
class TestRaces:
    def test_of_many_deliveries_of_one_message_one_launches(self, submit, node):
        attempt = attempts.place(submit().pk, node.pk, [], timezone.now())
        tokens = at_once(*[partial(attempts.claim, attempt.pk, node.pk)] * 8)
        assert sum(token is not None for token in tokens) == 1

    def test_several_schedulers_do_not_overfill_a_node(self, submit, node):
        queue = [submit() for _ in range(8)]
        at_once(*(partial(attempts.place, workload.pk, node.pk, [], timezone.now()) for workload in queue))
        assert Attempt.objects.count() == 4

    def test_one_gpu_is_not_given_twice(self, submit, node):
        queue = [submit(gpus=1) for _ in range(4)]
        at_once(*(partial(attempts.place, workload.pk, node.pk, [0], timezone.now()) for workload in queue))
        assert Attempt.objects.count() == 1

    def test_results_are_recorded_exactly_when_success_wins(self, submit, node, view):
        for _ in range(10):
            workload, recorded = submit(), []
            attempt, _ = start(workload.pk, node)
            succeed = partial(attempts.finish, attempt.pk, Outcome.SUCCEEDED, record=partial(recorded.append, 1))
            at_once(succeed, succeed, partial(workloads.cancel, workload.pk, "Cancelled."))
            assert (view(workload)["state"], recorded) in [("succeeded", [1]), ("cancelled", [])]
