"""The real proxy, between real clients and Tornado, on which Jupyter is built. Tornado also plays the web app."""

import asyncio
import contextlib
import hashlib
import json
import socket
import threading
from dataclasses import asdict
from urllib.parse import urlsplit

import httpx
from tornado import httpserver, iostream, netutil, web, websocket
from websockets.sync.client import connect

from modelyard import tunnel
from modelyard.core.credentials import new_secret
from modelyard.site.ports import accepts
from modelyard_notebooks.proxy import contract
from modelyard_notebooks.proxy.addressing import Origins
from modelyard_notebooks.proxy.server import Proxy
from tests.support.waiting import eventually, free_ports

SUBPROTOCOL = "v1.kernel.websocket.jupyter.org"
MEGABYTE = 2**20


class Handler(web.RequestHandler):
    def initialize(self, stage):
        self.stage = stage


class Echo(Handler):
    def get(self):
        self.stage.reached += 1
        fields = {name.lower(): value for name, value in self.request.headers.items()}
        self.write({"target": self.request.uri, "fields": fields, "attempt": self.request.connection.stream.attempt})

    post = put = delete = head = get


@web.stream_request_body
class Upload(Handler):
    def prepare(self):
        self.hash = hashlib.sha256()
        if "refuse" in self.request.query:
            raise web.HTTPError(413)

    def data_received(self, chunk):
        self.hash.update(chunk)

    def put(self):
        self.write(self.hash.hexdigest())


class Endless(Handler):
    async def get(self):
        try:
            while self.stage.poured < 512 * MEGABYTE:
                self.write(bytes(MEGABYTE))
                await self.flush()
                self.stage.poured += MEGABYTE
        except iostream.StreamClosedError:
            pass


class Silent(Handler):
    async def get(self):
        self.stage.waiting = True
        self.left = asyncio.Event()
        await self.left.wait()
        self.stage.waiting = False

    def on_connection_close(self):
        self.left.set()


class Raw(Handler):
    """Answers with whatever bytes the test has left."""

    async def get(self):
        stream = self.detach()
        with contextlib.suppress(iostream.StreamClosedError):
            await stream.write(self.stage.raw)
        stream.close()


class Channel(websocket.WebSocketHandler):
    def check_origin(self, origin):
        return True

    def select_subprotocol(self, offered):
        return SUBPROTOCOL if SUBPROTOCOL in offered else None

    def open(self):
        self.write_message(self.request.headers["Authorization"])

    def on_message(self, message):
        if message == "leave":
            self.close(4001, "as asked")
        else:
            self.write_message(message, binary=isinstance(message, bytes))


class Relayed(httpserver.HTTPServer):
    def handle_stream(self, stream, address):
        async def greet():
            stream.attempt, ticket = (await stream.read_until(b"\n")).decode().split()
            assert ticket == f"relay-{stream.attempt}"
            await stream.write(tunnel.WELCOME)
            httpserver.HTTPServer.handle_stream(self, stream, address)

        return greet()


class WebApp(Handler):
    def post(self, question):
        stage, body = self.stage, json.loads(self.request.body)
        assert self.request.headers["Authorization"] == "Bearer the-secret"
        stage.asked += 1
        if stage.web_is_away:
            self.detach().close()
        elif question == "doors":
            self.write({"url": f"http://platform.test/open/{body['door']}"})
        elif question == "entries":
            self.write(json.dumps([asdict(stage.entries[one]) for one in body["digests"] if one in stage.entries]))
        elif stage.foreign_login in body["logins"]:
            self.write({"entry": None, "other_user": True})
        elif fields := stage.tickets.pop((body["ticket"], body["door"]), None):
            entry = stage.entries[body["cookie_digest"]] = contract.Entry(digest=body["cookie_digest"], **fields)
            self.write({"entry": asdict(entry), "path": "/lab"})
        else:
            self.write({"entry": None})


class Stage:
    foreign_login = "f" * 32

    def __init__(self, *, domain="", ports=0, scheme="http"):
        self.tickets, self.entries, self._clients = {}, {}, []
        self.web_is_away, self.waiting, self.raw = False, False, b""
        self.reached = self.poured = self.asked = 0
        self._listeners = [netutil.bind_sockets(0, "127.0.0.1") for _ in range(2)]
        self._relay_port, web_port = (sockets[0].getsockname()[1] for sockets in self._listeners)
        self.port, *others = free_ports(max(1, ports))
        self.origins = Origins(scheme, self.port, domain, (self.port, *others) if ports else ())
        self._config = contract.Config("127.0.0.1", self.port, self.origins, "127.0.0.1", web_port, "the-secret")

    def __enter__(self):
        self._thread = threading.Thread(target=asyncio.run, args=(self._run(),), daemon=True)
        self._thread.start()
        eventually(lambda: all(accepts("127.0.0.1", port) for port in self.origins.ports or [self.port]))
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.close()
        self._loop.call_soon_threadsafe(self._serving.cancel)
        self._thread.join()

    async def _run(self):
        own = {"stage": self}
        handlers = {"/upload": Upload, "/endless": Endless, "/silent": Silent, "/raw": Raw, "/.*": Echo}
        routes = [("/channel", Channel), *((path, handler, own) for path, handler in handlers.items())]
        servers = [
            Relayed(web.Application(routes, websocket_max_message_size=64 * MEGABYTE)),
            httpserver.HTTPServer(web.Application([("/api/v1/notebook-proxy/(.*)", WebApp, own)])),
        ]
        for server, sockets in zip(servers, self._listeners, strict=True):
            server.add_sockets(sockets)
        self._loop, self._serving = asyncio.get_running_loop(), asyncio.create_task(Proxy(self._config).serve())
        await asyncio.wait([self._serving])
        for server in servers:
            server.stop()
            await server.close_all_connections()

    def visitor(self, notebook="first", *, port=None):
        origin = self.origins.of_port("127.0.0.1", port or self.port) if self.origins.ports else None
        self._clients.append(Visitor(origin or self.origins.of_subdomain(notebook), port or self.port))
        return self._clients[-1]

    def ticket(self, notebook="first", *, port=None, relay_port=None):
        secret, door = new_secret("myn"), str(port or self.port) if self.origins.ports else notebook
        self.tickets[secret, door] = {
            "door": door,
            "notebook": notebook,
            "relay": f"127.0.0.1:{relay_port or self._relay_port}",
            "attempt": f"{notebook}-stay",
            "relay_ticket": f"relay-{notebook}-stay",
            "jupyter_token": f"jupyter-{notebook}",
        }
        return f"{contract.ENTER_PATH}?ticket={secret}"

    def owner(self, notebook="first", *, port=None, relay_port=None):
        visitor = self.visitor(notebook, port=port)
        entered = visitor.call("GET", self.ticket(notebook, port=port, relay_port=relay_port))
        assert entered.status_code == 303, entered.text
        visitor.set_cookie = entered.headers["set-cookie"]
        visitor.cookie = visitor.set_cookie.partition(";")[0]
        return visitor


class Visitor:
    """Says exactly what a test tells it to, with no jar of cookies."""

    def __init__(self, origin, port):
        self.origin, self.host, self.port, self.cookie = origin, urlsplit(origin).netloc, port, ""
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False, verify=False)
        self.close = self.http.close

    def fields(self, cookie="", **more):
        cookies = "; ".join(filter(None, [cookie, self.cookie]))
        named = {name.replace("_", "-"): value for name, value in more.items()}
        return {"host": self.host} | ({"cookie": cookies} if cookies else {}) | named

    def call(self, method, path="/", content=None, **fields):
        self.http.cookies.clear()
        return self.http.request(method, path, content=content, headers=self.fields(**fields))

    def connection(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def head_of(self, line, **fields):
        lines = [line, *(f"{name}: {value}" for name, value in self.fields(**fields).items()), "", ""]
        return "\r\n".join(lines).encode()

    def exchange(self, data):
        """All that comes back before the proxy closes."""
        with self.connection() as connection, connection.makefile("rb") as answer:
            connection.sendall(data)
            return answer.read()

    def websocket(self, origin=None, **options):
        return connect(
            f"ws://{self.host}/channel",
            sock=self.connection(),
            origin=origin or self.origin,
            additional_headers={"Cookie": self.cookie},
            max_size=None,
            open_timeout=60,
            **options,
        )
