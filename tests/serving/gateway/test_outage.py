"""The gateway without its web app, and its own end."""

import asyncio
from collections import Counter
from types import SimpleNamespace

import pytest

from modelyard_serving.gateway.dispatch import ask_for_stats
from modelyard_serving.gateway.table import RoutingTable
from modelyard_serving.protocols import grpc_messages as messages
from tests.support.waiting import eventually


@pytest.mark.slow
def test_it_answers_through_an_outage_and_then_reports_what_it_counted(stage, replica, endpoint):
    def reports(kept):
        return [report for report in kept[:] if report.versions[0].endpoint_id == endpoint.name]

    def statuses():
        return sum((Counter(report.versions[0].statuses) for report in reports(stage.measurements)), Counter())

    endpoint.route(replica, capture_percent=100)
    replica.answer = lambda body: (422, b"no") if body == b"bad" else (200, body)
    saved = stage.folder / "routes.json"
    eventually(lambda: RoutingTable.model_validate_json(saved.read_bytes()) == stage.table)
    stage.web_is_down = True
    try:
        stage.kill_gateway()
        stage.start_gateway()
        assert [endpoint.call(body).status_code for body in (b"a", b"bad", b"c")] == [200, 422, 200]
        eventually(lambda: stage.refused)
    finally:
        stage.web_is_down = False
    eventually(lambda: statuses() == {200: 2, 422: 1})
    delivered = reports(stage.measurements)
    assert stage.refused[0].id == delivered[0].id
    assert [call.request for report in delivered for call in report.captures] == [b"a", b"bad", b"c"]
    assert sum(sum(report.versions[0].latencies.values()) for report in delivered) == 3
    eventually(lambda: [report for report in reports(stage.measurements) if report.versions[0].replica_stats])
    told = [stats for report in reports(stage.measurements) for stats in report.versions[0].replica_stats]
    assert replica.target.attempt in told[0]


@pytest.mark.slow
def test_the_counts_of_a_busy_replica_come_in_a_later_report(stage, replica, endpoint):
    def measured():
        return [one for report in stage.measurements[:] for one in report.versions if one.endpoint_id == endpoint.name]

    replica.tells_stats, replica.answer = False, lambda body: (200, body) if body else None
    endpoint.route(replica)
    assert endpoint.call().status_code == 200
    eventually(lambda: replica.held and measured())
    replica.held = [(writer, id, b"counts") for writer, id, _ in replica.held]
    replica.release()
    eventually(lambda: len(measured()) == 2)
    assert [(one.statuses, one.replica_stats) for one in measured()] == [({200: 1}, []), ({}, ["counts"])]


@pytest.mark.parametrize(("size", "kept"), [(10, True), (16 * 2**20 + 1, False)])
def test_counts_so_large_that_they_would_crowd_out_other_reports_are_dropped(size, kept):
    async def call(*_):
        return 0, 200, 0, b"x" * size

    assert bool(asyncio.run(ask_for_stats(SimpleNamespace(ready=True, call=call)))) == kept


@pytest.mark.slow
def test_told_to_stop_it_finishes_what_a_replica_holds_and_refuses_what_waits_for_one(stage, replica, endpoint, pool):
    asleep = stage.endpoint()
    asleep.route(asleep=True)
    replica.answer = lambda body: None
    request = messages.ModelInferRequest(model_name=endpoint.name).SerializeToString()
    with stage.channel() as channel:
        infer = channel.unary_unary(f"/{messages.SERVICE}/ModelInfer")
        over_grpc = infer.future(request, metadata=list(endpoint.headers.items()))
        over_http, waiting = pool.submit(endpoint.call, b"mine"), pool.submit(asleep.call)
        eventually(lambda: len(replica.held) == 2 and any(demand.waiting for demand in asleep.demands()))
        stage.gateway.process.terminate()
        try:
            assert waiting.result().json() == {"error": "The gateway is stopping."}
            replica.release()
            assert (over_http.result().content, over_grpc.result()) == (b"mine", request)
            stage.gateway.process.wait(60)
        finally:
            stage.gateway.kill()
            del stage.table.routes[asleep.name]
            stage.start_gateway()
