"""Which replica gets a request, and what becomes of it when that one fails."""

from collections import Counter

from modelyard_serving.gateway.table import Candidate
from modelyard_serving.replica.frames import CLOSING
from tests.serving.gateway.stage import DIE
from tests.support.waiting import eventually


def versions(endpoint, count):
    replies = [endpoint.call().raise_for_status() for _ in range(count)]
    return Counter(int(reply.headers["modelyard-version"]) for reply in replies)


def test_replies_that_come_back_out_of_order_reach_their_own_callers(replica, endpoint, pool):
    replica.answer = lambda body: None
    replies = [pool.submit(endpoint.call, b"%d" % number) for number in range(12)]
    eventually(lambda: len(replica.held) == 12)
    replica.held.reverse()
    replica.release()
    assert [int(reply.result().content) for reply in replies] == list(range(12))


def test_a_request_moves_on_from_a_replica_that_dies_or_is_stopping(stage, replica, endpoint):
    stopping, sound = stage.replica(), stage.replica()
    replica.answer, stopping.answer = lambda body: DIE, lambda body: (CLOSING, b"")
    endpoint.route(replica, stopping, sound)
    assert [endpoint.call(b"mine").content for _ in range(3)] == [b"mine"] * 3
    assert [len(one.requests) for one in (replica, stopping, sound)] == [1, 1, 3]


def test_a_replica_on_another_node_answers_and_its_death_is_noticed(stage, endpoint):
    far, near, body = stage.replica(), stage.replica(), bytes(range(256)) * 8000
    far.move_to_another_node()
    endpoint.route(far, near)
    assert endpoint.call(body).content == body
    far.answer = lambda body: DIE
    assert endpoint.call(b"again").content == b"again"
    assert (len(far.requests), len(near.requests)) == (2, 1)


def test_a_request_that_kills_three_replicas_spares_the_fourth(stage, endpoint):
    replicas = [stage.replica() for _ in range(4)]
    for replica in replicas:
        replica.answer = lambda body: DIE
    endpoint.route(*replicas)
    assert endpoint.call().status_code == 502
    assert sum(len(replica.requests) for replica in replicas) == 3


def test_a_replica_that_is_restarted_in_place_is_killed_only_three_times(replica, endpoint):
    replica.answer, replica.is_restarted = lambda body: DIE, True
    assert (endpoint.call().status_code, len(replica.requests)) == (502, 3)


def test_a_replica_that_leaves_the_table_answers_what_it_holds(stage, replica, endpoint, pool):
    replica.answer = lambda body: None
    held = pool.submit(endpoint.call, b"old")
    eventually(lambda: replica.held)
    endpoint.route(stage.replica(2), version=2)
    assert versions(endpoint, 2) == {2: 2}
    eventually(lambda: endpoint.demanded(2, "answered") == 2)
    assert replica.target.attempt in stage.demands[-1].attempts
    replica.release()
    assert (held.result().content, held.result().headers["modelyard-version"]) == (b"old", "1")
    eventually(lambda: replica.connections == 0 and replica.target.attempt not in stage.demands[-1].attempts)


def test_a_replica_stands_by_while_its_successor_cannot_be_reached(stage, replica, endpoint):
    successor, route = stage.replica(2), stage.table.routes[endpoint.name]
    socket = stage.folder / successor.target.attempt
    hidden = socket.rename(socket.with_suffix(".hidden"))
    stage.table.routes[endpoint.name] = route.model_copy(update={"version": 2, "targets": [successor.target]})
    eventually(lambda: stage.demands and successor.target.attempt in stage.demands[-1].attempts)
    assert replica.target.attempt in stage.demands[-1].attempts
    assert versions(endpoint, 2) == {1: 2}
    hidden.rename(socket)
    eventually(lambda: versions(endpoint, 1) == {2: 1})
    eventually(lambda: replica.connections == 0)


def test_a_request_wakes_an_endpoint_and_a_description_does_not(stage, replica, endpoint, pool):
    model = f"/v2/models/{endpoint.name}"
    replica.answer = lambda body: (200, b"described")
    assert endpoint.get(model).content == b"described"
    endpoint.route()
    assert endpoint.get(f"{model}/ready").status_code == 400
    endpoint.route(asleep=True)
    assert endpoint.get(f"{model}/ready").status_code == 200
    assert endpoint.get(model).content == b"described"
    waking = pool.submit(endpoint.call, b"awake")
    eventually(lambda: any(demand.waiting == 1 for demand in endpoint.demands()))
    endpoint.route(stage.replica())
    assert waking.result().content == b"awake"


def test_a_version_is_asked_for_by_number_or_label(stage, replica, endpoint):
    labels = {"production": 1, "next": 2, "old": 7}
    endpoint.route(replica, stage.replica(2), candidate=Candidate(version=2, percent=0), labels=labels)
    asked = ["1", "2", "production", "next"]
    assert [endpoint.call(version=name).headers["modelyard-version"] for name in asked] == ["1", "2", "1", "2"]
    assert versions(endpoint, 5) == {1: 5}
    assert endpoint.call(version="old").json()["error"].endswith('version 7 ("old"). It serves 1 and 2.')
    assert [endpoint.call(version=name).status_code for name in ("3", "²", "9" * 400)] == [404] * 3


def test_tensorflows_status_lists_each_version(stage, replica, endpoint):
    def states():
        listed = endpoint.get(f"/v1/models/{endpoint.name}").json()["model_version_status"]
        return [(one["version"], one["state"], one["status"]["error_code"]) for one in listed]

    endpoint.route(replica, candidate=Candidate(version=2, percent=5))
    assert states() == [("2", "LOADING", "OK"), ("1", "AVAILABLE", "OK")]
    endpoint.route(down="is stopped.")
    assert states() == [("1", "END", "UNAVAILABLE")]
    assert endpoint.call().json() == {"error": f'The endpoint "{endpoint.name}" is stopped.'}


def test_a_canary_gets_its_share(stage, replica, endpoint):
    endpoint.route(replica, stage.replica(2), candidate=Candidate(version=2, percent=20))
    assert 18 <= versions(endpoint, 100)[2] <= 22


def test_a_canarys_failures_are_reported_and_no_caller_sees_them(stage, replica, endpoint):
    canary = stage.replica(2)
    endpoint.route(replica, canary, candidate=Candidate(version=2, percent=100))
    replica.answer = lambda body: (422, b"bad for both") if body == b"422 both" else (200, body)
    canary.answer = lambda body: DIE if body == b"die" else (int(body[:3]), b"the canary says no")
    bodies = [b"200", b"422 both", b"429", b"422", b"500", b"die"]
    assert [endpoint.call(body).status_code for body in bodies] == [200, 422, 200, 200, 200, 200]
    eventually(lambda: endpoint.demanded(1, "answered") == 4)
    assert [endpoint.demanded(2, "answered"), endpoint.demanded(2, "failed"), endpoint.demanded(1, "failed")] == [
        4,
        3,
        0,
    ]


def test_a_shadow_gets_copies_and_holds_no_caller_up(stage, replica, endpoint):
    shadow = stage.replica(2)
    shadow.answer = lambda body: None
    endpoint.route(replica, shadow, candidate=Candidate(version=2, percent=100, shadow=True))
    assert versions(endpoint, 70) == {1: 70}
    eventually(lambda: len(shadow.held) == 64)
    shadow.release()
    counted = {(endpoint.name, "false", "200", "1"): 70, (endpoint.name, "true", "200", "2"): 64}
    eventually(lambda: endpoint.series("modelyard_gateway_requests_total") == counted)
