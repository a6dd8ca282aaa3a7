"""The real gateway process, between a web app and replicas that a test scripts."""

import asyncio
import contextlib
import http.server
import itertools
import json
import socket
import threading

import grpc
import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from modelyard import tunnel
from modelyard.cluster.agent.streams import join_on_threads
from modelyard.core.credentials import digest
from modelyard.lifeline import Child
from modelyard.site.ports import accepts
from modelyard_serving.gateway.config import GatewayConfig
from modelyard_serving.gateway.reports import DEMAND_PATH, MEASUREMENTS_PATH, Demand, Measurements
from modelyard_serving.gateway.table import SOCKET_PREFIX, Route, RoutingTable, Target
from modelyard_serving.replica.frames import Call, Unpacker, pack
from tests.support.site import clean_environment, is_alive
from tests.support.waiting import eventually, free_ports

DIE = object()


class Replica:
    """Echoes each body, unless `answer` is replaced. It may give a status and a body, DIE, or None to hold it."""

    def __init__(self, loop, path, version):
        self.target = Target(relay=f"{SOCKET_PREFIX}{path}", attempt=path.name, ticket="", version=version)
        self.answer = lambda body: (200, body)
        self.requests, self.held, self.withdrawn, self.connections = [], [], [], 0
        self.tells_stats = True  # Otherwise that call is answered as any other.
        self.is_restarted = False  # On the same socket, as by `modelyard serve`.
        self._loop = loop
        self.server = asyncio.run_coroutine_threadsafe(asyncio.start_unix_server(self._converse, path), loop).result()

    def move_to_another_node(self):
        """Behind the real relay's way of copying, on a port that has no shortcut."""
        listener, path = socket.create_server(("127.0.0.1", 0)), self.target.relay.removeprefix(SOCKET_PREFIX)
        self.target = self.target.model_copy(update={"relay": f"127.0.0.1:{listener.getsockname()[1]}"})

        def relay():
            with listener:
                near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
            near.recv(100)
            far.connect(path)
            near.sendall(tunnel.WELCOME)
            join_on_threads(near, far)

        threading.Thread(target=relay, daemon=True).start()

    def release(self):
        self.answer = lambda body: (200, body)
        held, self.held = self.held, []
        for writer, id, body in held:
            self._loop.call_soon_threadsafe(writer.write, pack(id, 200, 0, body))

    async def _converse(self, reader, writer):
        unpacker = Unpacker()
        self.connections += 1
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(2**18):
                for id, call, json_length, body in unpacker.feed(data):
                    if call == Call.STATS and self.tells_stats:
                        writer.write(pack(id, 200, 0, json.dumps({"from": self.target.attempt}).encode()))
                        continue
                    if call == Call.WITHDRAW:
                        self.withdrawn += [body for _, held, body in self.held if held == id]
                        continue
                    self.requests.append((Call(call), body))
                    if (answer := self.answer(body)) is DIE:
                        if not self.is_restarted:
                            self.server.close()
                        return
                    if answer is None:
                        self.held.append((writer, id, body))
                    else:
                        writer.write(pack(id, answer[0], json_length, answer[1]))
        self.connections -= 1


class Endpoint:
    def __init__(self, stage, name):
        self.stage, self.name, self.key = stage, name, f"myk_{name}"
        self.headers = {"authorization": f"Bearer {self.key}"}

    def route(self, *replicas, **fields):
        """Returns once the gateway follows it, and has connected to the replicas."""
        # A key that the gateway has never seen makes it fetch the table before it answers.
        probe = f"probe{next(self.stage.numbers)}"
        route = {"id": self.name, "version": 1, "key_digests": {digest(self.key), digest(probe)}} | fields
        self.stage.table.routes[self.name] = Route(targets=[replica.target for replica in replicas], **route)
        asked = {"authorization": f"Bearer {probe}"}
        eventually(lambda: self.get(f"/v1/models/{self.name}", asked).status_code == 200)
        eventually(lambda: sum(self.series("modelyard_gateway_replicas").values()) == len(replicas))

    def get(self, path, headers=None):
        return self.stage.http.get(path, headers=self.headers | (headers or {}))

    def call(self, body=b"{}", headers=None, version=None):
        path = f"/endpoints/{self.name}{f'/versions/{version}' if version else ''}/predict"
        return self.stage.http.post(path, content=body, headers=self.headers | (headers or {}))

    def series(self, name):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return {tuple(value for _, value in sorted(sample.labels.items())): sample.value for sample in samples}

    def demands(self):
        return [one for report in self.stage.demands[:] for one in report.endpoints if one.endpoint_id == self.name]

    def demanded(self, version, field):
        return sum(getattr(one, field) for asked in self.demands() for one in asked.versions if one.version == version)


class Stage:
    def __init__(self, folder):
        self.folder, self.numbers = folder, itertools.count()
        self.table, self.demands, self.measurements, self.refused = RoutingTable(), [], [], []
        self.web_is_down = False

    def __enter__(self):
        self._replicas, self._loop, self._stopped = [], asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run_replicas, daemon=True)
        self._thread.start()
        self._web = http.server.ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._web.handle_error = lambda *_: None
        threading.Thread(target=self._web.serve_forever, daemon=True).start()
        port, self.grpc_port = free_ports(2)
        self._config = GatewayConfig(
            host="127.0.0.1",
            port=port,
            grpc_port=self.grpc_port,
            web_url=f"http://127.0.0.1:{self._web.server_port}",
            secret="the site's",
            routes_file=self.folder / "routes.json",
            stop_seconds=60,
        )
        # No connection is kept, so none can have been closed by a restart or a refusal.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False, limits=limits)
        self.start_gateway()
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.gateway.kill()
        self._web.shutdown()
        self._web.server_close()
        self._loop.call_soon_threadsafe(self._stopped.set)
        self._thread.join()

    def start_gateway(self):
        self.gateway = Child("modelyard_serving.gateway.process", clean_environment(**self._config.to_environment()))
        eventually(lambda: accepts("127.0.0.1", self.grpc_port) and accepts("127.0.0.1", self._config.port))

    def kill_gateway(self):
        processes = psutil.Process(self.gateway.process.pid).children(recursive=True)
        self.gateway.kill()
        eventually(lambda: not any(map(is_alive, processes)))
        eventually(lambda: not accepts("127.0.0.1", self.grpc_port) and not accepts("127.0.0.1", self._config.port))

    def channel(self):
        return grpc.insecure_channel(f"127.0.0.1:{self.grpc_port}", options=[("grpc.enable_http_proxy", 0)])

    def endpoint(self):
        return Endpoint(self, f"e{next(self.numbers)}")

    def replica(self, version=1):
        self._replicas.append(Replica(self._loop, self.folder / f"r{next(self.numbers)}", version))
        return self._replicas[-1]

    def _run_replicas(self):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stopped.wait())
            for replica in self._replicas:
                replica.server.close()

    def _handler(stage):
        class Web(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.reply(RoutingTable(routes=dict(stage.table.routes)).model_dump_json().encode(), stage.web_is_down)

            def do_POST(self):
                body, down = self.rfile.read(int(self.headers["content-length"])), stage.web_is_down
                if self.path == MEASUREMENTS_PATH:
                    (stage.refused if down else stage.measurements).append(Measurements.model_validate_json(body))
                elif self.path == DEMAND_PATH and not down:
                    stage.demands.append(Demand.model_validate_json(body))
                self.reply(b"", down)

            def reply(self, body, down):
                self.send_response(503 if down else 200)
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        return Web
