import contextlib
import hashlib
import random

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from modelyard_notebooks.proxy import forwarding, server
from tests.notebooks.proxy.stage import MEGABYTE, SUBPROTOCOL
from tests.support.waiting import eventually, free_ports


def test_a_request_arrives_as_it_was_sent_with_jupyters_token(stage):
    owner = stage.owner()
    seen = owner.call("GET", "/api/contents/a%20b%2Fc.txt?content=0", x_custom="kept").json()
    assert seen["target"] == "/api/contents/a%20b%2Fc.txt?content=0"
    assert (seen["fields"]["host"], seen["fields"]["x-custom"]) == (owner.host, "kept")
    assert seen["fields"]["authorization"] == "token jupyter-first"
    head = owner.call("HEAD")
    assert (head.status_code, head.content) == (200, b"") and int(head.headers["content-length"]) > 0


def test_one_connection_can_carry_requests_for_two_notebooks(stage):
    first, second = stage.owner("first"), stage.owner("second")
    heads = [first.head_of("GET / HTTP/1.1"), second.head_of("GET / HTTP/1.1"), first.head_of("GET / HTTP/1.0")]
    answers = first.exchange(b"".join(heads)).split(b"HTTP/1.1 200")[1:]
    assert [answer.rpartition(b'"attempt": ')[2] for answer in answers] == [
        b'"first-stay"}',
        b'"second-stay"}',
        b'"first-stay"}',
    ]


@pytest.mark.parametrize("sized", [True, False])
def test_a_large_upload_arrives_whole(stage, sized):
    owner, block = stage.owner(), random.Random(0).randbytes(MEGABYTE + 1)
    length = {"content_length": str(48 * len(block))} if sized else {}
    answer = owner.call("PUT", "/upload", (block for _ in range(48)), origin=owner.origin, **length)
    assert answer.text == hashlib.sha256(block * 48).hexdigest()


def test_a_client_that_waits_to_continue_is_told_to(stage):
    owner = stage.owner()
    head = owner.head_of("PUT /upload HTTP/1.1", origin=owner.origin, expect="100-continue", content_length=2)
    with owner.connection() as connection, connection.makefile("rb") as answer:
        connection.sendall(head)
        assert answer.readline() + answer.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"hi")
        assert answer.readline().startswith(b"HTTP/1.1 200")


def test_a_refusal_comes_back_before_the_upload_has_ended(stage):
    owner = stage.owner()
    answer = owner.exchange(owner.head_of("PUT /upload?refuse HTTP/1.1", origin=owner.origin, content_length=10**7))
    assert answer.startswith(b"HTTP/1.1 413")


def test_a_server_can_send_only_as_fast_as_the_browser_reads(stage):
    reader, other = stage.owner(), stage.owner()
    with reader.connection() as connection:
        connection.sendall(reader.head_of("GET /endless HTTP/1.1"))

        def has_stalled():
            before = stage.poured
            return all(other.call("GET").is_success for _ in range(10)) and stage.poured == before > 0

        eventually(has_stalled)
        # That is the kernel's buffers. The server has 512 MB to send.
        stalled_at = stage.poured
        assert stalled_at < 128 * MEGABYTE
        while stage.poured < stalled_at + 4 * MEGABYTE:
            assert connection.recv(MEGABYTE)


def test_the_notebook_learns_that_a_browser_has_given_up(stage):
    owner = stage.owner()
    with owner.connection() as connection:
        connection.sendall(owner.head_of("GET /silent HTTP/1.1"))
        eventually(lambda: stage.waiting)
    eventually(lambda: not stage.waiting)


def test_a_websocket_keeps_its_subprotocol_big_messages_and_close_code(stage):
    big = random.Random(0).randbytes(20 * MEGABYTE)
    with stage.owner().websocket(subprotocols=["other", SUBPROTOCOL], compression=None) as channel:
        assert (channel.subprotocol, channel.recv()) == (SUBPROTOCOL, "token jupyter-first")
        for message in ("héllo", big):
            channel.send(message)
            assert channel.recv() == message
        channel.send("leave")
        with pytest.raises(ConnectionClosed) as closed:
            channel.recv()
    assert (closed.value.rcvd.code, closed.value.rcvd.reason) == (4001, "as asked")


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"not HTTP\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nX: " + b"x" * MEGABYTE,
        b"HTTP/1.1 103 Early Hints\r\n\r\n" * 100 + b"HTTP/1.1 200 OK\r\n\r\n",
        b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
    ],
    ids=["nothing", "no HTTP", "an endless head", "endless hints", "an unasked upgrade", "two lengths"],
)
def test_a_broken_answer_becomes_a_502(stage, raw):
    owner, stage.raw = stage.owner(), raw
    answer = owner.call("GET", "/raw")
    assert (answer.status_code, "may be stopping" in answer.json()["message"]) == (502, True)
    assert owner.call("GET").is_success


def test_half_a_request_for_a_websocket_opens_no_tunnel(stage):
    owner, stage.raw = stage.owner(), b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n"
    for connection, status in (("keep-alive", b"502"), ("keep-alive, Upgrade", b"101")):
        head = owner.head_of("GET /raw HTTP/1.1", upgrade="websocket", connection=connection)
        assert owner.exchange(head).split()[1] == status


def test_an_answer_that_is_cut_short_does_not_look_whole(stage):
    stage.raw = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n"
    with pytest.raises(httpx.TransportError):
        stage.owner().call("GET", "/raw")


def test_a_server_cannot_slip_a_second_answer_to_the_browser(stage):
    stage.raw = (
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nokHTTP/1.1 200 OK\r\nSet-Cookie: modelyard_session=x\r\n\r\n"
    )
    owner = stage.owner()
    assert owner.exchange(owner.head_of("GET /raw HTTP/1.1", connection="close")).endswith(b"\r\n\r\nok")


@pytest.mark.parametrize(("status", "lengths"), [(204, []), (205, ["0"])])
@pytest.mark.parametrize("framing", [b"Content-Length: 19\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n13\r\n"])
def test_no_body_follows_a_status_for_which_browsers_read_none(stage, status, lengths, framing):
    owner, stage.raw = stage.owner(), b"HTTP/1.1 %d Empty\r\n%bHTTP/1.1 200 OK\r\n\r\n" % (status, framing)
    answer = owner.call("GET", "/raw", connection="close")
    assert (answer.status_code, answer.headers.get_list("content-length")) == (status, lengths)
    assert "transfer-encoding" not in answer.headers
    assert owner.exchange(owner.head_of("GET /raw HTTP/1.1", connection="close")).partition(b"\r\n\r\n")[2] == b""


def test_a_node_that_is_away_is_explained(stage):
    answer = stage.owner(relay_port=free_ports(1)[0]).call("GET", "/lab", accept="text/html")
    assert answer.status_code == 502
    assert "does not answer" in answer.text and "http://platform.test/open/first" in answer.text


def test_one_notebook_cannot_take_every_connection(stage, monkeypatch):
    monkeypatch.setattr(forwarding, "MOST_CONNECTIONS", 2)
    owner = stage.owner()
    with owner.websocket(), owner.websocket():
        assert owner.call("GET").status_code == 503
        assert stage.owner("second").call("GET").is_success
    eventually(lambda: owner.call("GET").is_success)


def test_connections_that_say_nothing_make_way(stage, monkeypatch):
    owner = stage.owner()

    def is_served():
        with contextlib.suppress(httpx.TransportError):
            return owner.call("GET").is_success

    with owner.websocket() as channel, contextlib.ExitStack() as silent:
        monkeypatch.setattr(server, "MOST_CONNECTIONS", 8)
        for _ in range(16):
            silent.enter_context(owner.connection())
        eventually(is_served)
        channel.send("still here")
        assert [channel.recv(), channel.recv()] == ["token jupyter-first", "still here"]


@pytest.mark.parametrize(
    ("line", "fields", "status"),
    [
        ("TRACE / HTTP/1.1", {}, 405),
        ("CONNECT 127.0.0.1:1 HTTP/1.1", {}, 405),
        ("GET http://127.0.0.1:1/ HTTP/1.1", {}, 400),
        ("GET / HTTP/1.1", {"content_length": 0, "transfer_encoding": "chunked"}, 400),
        ("nonsense", {}, 400),
        ("GET / HTTP/1.1", {"x_long": "x" * MEGABYTE}, 431),
    ],
)
def test_an_odd_request_never_reaches_the_notebook(stage, line, fields, status):
    owner = stage.owner()
    assert owner.exchange(owner.head_of(line, **fields)).startswith(b"HTTP/1.1 %d" % status)
    assert stage.reached == 0
