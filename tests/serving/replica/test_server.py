"""A real server on a real socket, spoken to in frames."""

import asyncio
import base64
import contextlib
import io
import json
import tempfile
import threading
from pathlib import Path

import uvloop
from PIL import Image
from pytest import approx
from tritonclient.grpc import service_pb2

from modelyard.bundle import Bundle
from modelyard_serving.replica import server as server_module
from modelyard_serving.replica.frames import CLOSING, Call, Unpacker, pack
from modelyard_serving.replica.server import Server
from modelyard_serving.replica.stats import ReplicaStats
from tests.support import served_models as models
from tests.support.served_models import answerer, table_probabilities, tensor


class Caller:
    def __init__(self, server, serving, reader, writer):
        self.server, self.serving, self.reader, self.writer = server, serving, reader, writer
        self._unpacker, self.replies, self._sent = Unpacker(), {}, 0

    def send(self, *requests):
        """In one write, so that they arrive together. Gives their ids."""
        ids = range(self._sent, self._sent + len(requests))
        self._sent = ids.stop
        bodies = [(call, body if isinstance(body, bytes) else json.dumps(body).encode()) for call, body in requests]
        self.writer.write(b"".join(pack(id, call, 0, body) for id, (call, body) in zip(ids, bodies, strict=True)))
        return ids

    async def wait(self, ids):
        while not all(id in self.replies for id in ids):
            data = await self.reader.read(2**20)
            assert data, "The replica closed the connection."
            self.replies |= {id: (status, body) for id, status, _, body in self._unpacker.feed(data)}
        return [self.replies[id] for id in ids]

    async def ask(self, *requests):
        return await self.wait(self.send(*requests))

    async def stats(self):
        return ReplicaStats.model_validate_json((await self.ask((Call.STATS, b"")))[0][1])


def converse(bundle, conversation):
    async def run(path):
        server = Server(answerer(bundle))
        serving = asyncio.create_task(server.serve(path))
        async with asyncio.timeout(120):
            streams = None
            while not streams:
                await asyncio.sleep(0)
                with contextlib.suppress(OSError):
                    streams = await asyncio.open_unix_connection(path)
            try:
                await conversation(Caller(server, serving, *streams))
            finally:
                streams[1].close()
                server.stop()
                await serving

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "serve")
        path.write_text("left by a replica that was killed")
        uvloop.run(run(path))


def rows(*xs):
    return Call.ROWS, {"rows": [{"x": x, "kind": "a", "member": True} for x in xs]}


def chances(reply):
    assert reply[0] == 200, reply
    return [item["probabilities"]["Yes"] for item in json.loads(reply[1])["predictions"]]


def expected(*xs):
    return approx([table_probabilities(x, "a", True)[1] for x in xs], rel=1e-5)


def test_requests_of_every_protocol_share_a_batch_and_each_gets_its_own_rows_and_outputs():
    async def conversation(caller):
        typed = {"name": "x", "datatype": "FP32", "shape": [1, 3], "contents": {"fp32_contents": [0, 0, 4]}}
        message = service_pb2.ModelInferRequest(inputs=[typed], outputs=[{"name": "prediction"}])
        v2 = {"id": "v", "inputs": [tensor("x", "FP32", [2, 3], [1, 0, 0, 0, 2, 0])], "outputs": [{"name": "logits"}]}
        replies = await caller.ask(
            (Call.V2_INFER, v2),
            (Call.GRPC_INFER, message.SerializeToString()),
            (Call.TF_PREDICT, {"inputs": [[5, 0, 0]] * 3}),
            (Call.ROWS, {"rows": [[0, 6, 0]]}),
        )
        first, second, third, fourth = (body for _, body in replies)
        assert json.loads(first)["outputs"] == [tensor("logits", "FP32", [2, 3], [1, 0, 0, 0, 2, 0])]
        assert service_pb2.ModelInferResponse.FromString(second).raw_output_contents == [b"\3\0\0\0eel"]
        assert json.loads(third)["outputs"]["logits"] == [[5, 0, 0]] * 3
        assert [item["logits"] for item in json.loads(fourth)["predictions"]] == [[0, 6, 0]]
        stats = await caller.stats()
        assert (stats.rows, stats.batches) == (7, {3: 1})

    converse(models.pets(), conversation)


def test_a_bad_value_fails_alone_and_is_counted_from_its_own_first_row():
    async def conversation(caller):
        replies = await caller.ask(rows(1, 2), rows(), rows(0, "lots"), (Call.ROWS, b"{"), rows(-3), rows(None))
        assert [chances(replies[at]) for at in (0, 1, 4, 5)] == [expected(1, 2), [], expected(-3), expected(None)]
        assert replies[2] == (422, b'Row 2: column "x" needs a number but has "lots".')
        assert replies[3][0] == 422
        stats = await caller.stats()
        seen = {one.trait.name: one.values for one in stats.sample}
        assert (stats.rows, seen["x"], seen["kind"]) == (4, [1, 2, -3, None], ["a"] * 4)

    converse(models.table(), conversation)


def test_a_request_on_which_the_model_fails_fails_alone():
    async def conversation(caller):
        replies = await caller.ask(*[(Call.TF_PREDICT, {"instances": [index]}) for index in (0, 1, 9, 2, 0)])
        assert replies.pop(2)[0] == 400
        assert [json.loads(body)["predictions"] for _, body in replies] == [[10], [20], [30], [10]]

    converse(models.lookup(), conversation)


def test_a_fault_in_the_model_is_a_500_for_that_request_alone(monkeypatch):
    infer = Bundle.infer
    monkeypatch.setattr(Bundle, "infer", lambda self, inputs: 1 / 0 if 13 in inputs["x"] else infer(self, inputs))

    async def conversation(caller):
        good, bad = await caller.ask(rows(1), rows(13))
        assert (chances(good), bad) == (expected(1), (500, b"The model failed on this request: division by zero"))

    converse(models.table(), conversation)


def test_a_model_whose_rows_affect_each_other_never_shares_a_batch():
    async def conversation(caller):
        replies = await caller.ask(*[(Call.TF_PREDICT, {"inputs": [[x, x]]}) for x in (1, 2, 3)])
        assert [json.loads(body) for _, body in replies] == [{"outputs": 2}, {"outputs": 4}, {"outputs": 6}]

    converse(models.total(), conversation)


def test_requests_of_all_sizes_get_their_own_answers():
    async def conversation(caller):
        sizes = [1, 7, 500, 30, 513, 1] * 2 + [200_000]
        asked = [[float(number + row) for row in range(size)] for number, size in enumerate(sizes)]
        replies = await caller.ask(*[(Call.TF_PREDICT, {"inputs": xs}) for xs in asked])
        assert [json.loads(body)["outputs"] for _, body in replies] == [[x / 2 + 3 for x in xs] for xs in asked]

    converse(models.half_plus_three(), conversation)


def stall_files(monkeypatch):
    """A file's rows do not reach the model until the event is set."""
    release, infer = threading.Event(), Bundle.infer

    def stalled(self, inputs):
        assert isinstance(inputs, dict) or release.wait(120)
        return infer(self, inputs)

    monkeypatch.setattr(Bundle, "infer", stalled)
    return release, (Call.FILE, b"x,kind,member\n2,a,yes\n")


def test_a_file_holds_nobody_up_and_is_still_answered_after_the_order_to_stop(monkeypatch):
    release, file = stall_files(monkeypatch)

    async def conversation(caller):
        held = caller.send(file)
        assert chances(*await caller.ask(rows(1))) == expected(1)
        caller.server.stop()
        assert (await caller.ask(rows(1)))[0][0] == CLOSING
        assert (await caller.stats()).rows == 1
        assert not caller.serving.done()
        release.set()
        assert chances(*await caller.wait(held)) == expected(2)
        assert await caller.reader.read() == b""

    converse(models.table(), conversation)


def test_a_full_queue_refuses_until_it_has_room(monkeypatch):
    release, file = stall_files(monkeypatch)
    monkeypatch.setattr(server_module, "MAX_HELD_REQUESTS", 2)

    async def conversation(caller):
        held = caller.send(file, file)
        assert (await caller.ask(rows(1)))[0][0] == 429
        release.set()
        assert [chances(reply) for reply in await caller.wait(held)] == [expected(2)] * 2
        assert chances(*await caller.ask(rows(1))) == expected(1)

    converse(models.table(), conversation)


def test_a_request_that_is_withdrawn_is_not_run(monkeypatch):
    release, file = stall_files(monkeypatch)

    async def conversation(caller):
        body = json.dumps(rows(5)[1]).encode()
        caller.writer.write(pack(100, Call.ROWS, 0, body) + pack(100, Call.WITHDRAW, 0, b""))
        assert (await caller.wait([100]))[0][0] == 499
        running, waiting = caller.send(file, file)
        caller.writer.write(pack(waiting, Call.WITHDRAW, 0, b""))
        assert chances(*await caller.ask(rows(1))) == expected(1)
        assert (await caller.stats()).rows == 1
        release.set()
        assert [status for status, _ in await caller.wait([running, waiting])] == [200, 499]
        assert (await caller.stats()).rows == 1

    converse(models.table(), conversation)


def test_a_small_file_of_a_large_image_holds_nobody_up(monkeypatch):
    release, infer = threading.Event(), Bundle.infer

    def png(side, colour):
        Image.new("1", (side, side), colour).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    def stalled(self, inputs):
        assert len(inputs["image"][0]) < 200 or release.wait(120)
        return infer(self, inputs)

    async def conversation(caller):
        text = base64.b64encode(large := png(2100, 1)).decode()
        held = caller.send(
            (Call.IMAGE, large),
            (Call.ROWS, {"rows": [{"image": text}]}),
            (Call.TF_PREDICT, {"instances": [{"b64": text}]}),
        )
        small, bad = await caller.ask((Call.IMAGE, png(2, 0)), (Call.TF_PREDICT, {"instances": [{"b64": 3}, 4]}))
        assert (json.loads(small[1])["predictions"], bad[0]) == ([{"prediction": 0}], 400)
        assert caller.replies.keys().isdisjoint(held)
        release.set()
        assert [status for status, _ in await caller.wait(held)] == [200] * 3

    bundle = models.brightness()
    monkeypatch.setattr(Bundle, "infer", stalled)
    converse(bundle, conversation)
