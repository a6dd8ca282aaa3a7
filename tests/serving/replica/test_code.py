"""A replica of a `predict.py` that goes wrong in every way."""

import json

from modelyard.bundle.opening import opened
from modelyard_serving.replica.frames import Call
from tests.serving.replica.test_server import converse
from tests.support.code_models import MOODY, code_bundle


def asking(*xs):
    return [(Call.ROWS, {"rows": [{"x": x}]}) for x in xs]


def answers(replies):
    return [json.loads(body)["predictions"][0]["prediction"] if status == 200 else status for status, body in replies]


def test_a_request_that_breaks_the_code_fails_alone_and_the_log_has_the_users_traceback(tmp_path, capfd):
    path, _ = code_bundle(tmp_path, MOODY % 2)
    failures = {
        -1: (500, "predict.py, line 20: ZeroDivisionError: division by zero"),
        -2: (500, "was killed by signal 11"),
        -4: (500, 'was given 1 row, and returned "prediction" with the shape [2]'),
        -5: (422, "x cannot be -5"),
        -6: (500, "line 30: SystemExit: 3"),
    }

    async def conversation(caller):
        assert answers(await caller.ask(*asking(1, 2, 3))) == [2, 4, 6]
        assert (await caller.stats()).batches == {2: 1}
        for x, (status, message) in failures.items():
            replies = await caller.ask(*asking(1, x, 3, 4))
            assert (answers(replies), message in replies[1][1].decode()) == ([2, status, 6, 8], True), replies

        hanging = caller.send(*asking(5, -3, 6))
        await caller.stats()
        assert caller.replies.keys().isdisjoint(hanging), "It should answer the gateway while the code hangs."
        replies = await caller.wait(hanging)
        assert (answers(replies), b"did not finish within 2 s" in replies[1][1]) == ([10, 500, 12], True)

    with opened(path) as model:
        converse(model, conversation)
    printed, log = capfd.readouterr()
    assert "predicting [1.0, 2.0, 3.0]" in printed
    assert 'Traceback (most recent call last):\n  File "predict.py", line 20, in predict\n    return [1 / 0]' in log
    assert log.count("ZeroDivisionError: division by zero\n") - log.count("Again: predict.py, line 20") == 1
    assert "Segmentation fault" in log
    assert 'predict.py", line 14 in stall' in log


def test_rows_that_affect_each_other_stay_with_their_own_request(tmp_path):
    code = """
        EXAMPLE = {"x": [1.5, 2.5]}
        def load(folder): pass
        def predict(model, columns): return {"share": [x / sum(columns["x"]) for x in columns["x"]]}
    """

    async def conversation(caller):
        requests = (
            (Call.ROWS, {"rows": [{"x": 1}, {"x": 3}]}),
            (Call.ROWS, {"rows": [{"x": 9}]}),
            (Call.FILE, b"x\n2\n8\n"),
        )
        shares = [[row["share"] for row in json.loads(body)["predictions"]] for _, body in await caller.ask(*requests)]
        assert shares == [[0.25, 0.75], [1], [0.2, 0.8]]
        described = await caller.ask(*((call, b"") for call in (Call.OPENAPI, Call.V2_METADATA, Call.TF_METADATA)))
        assert [(status, b"share" in body) for status, body in described] == [(200, True)] * 3

    with opened(code_bundle(tmp_path, code)[0]) as model:
        converse(model, conversation)
