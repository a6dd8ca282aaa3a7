"""What a workload can and cannot reach. Every target is a file or a listener that the test itself makes."""

import http.server
import json
import os
import subprocess
import threading
from ipaddress import ip_address

import pytest

from modelyard import egress
from modelyard.cluster.agent.caches import Caches
from modelyard.cluster.agent.proxy import Request, parse
from modelyard.cluster.services import nodes
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)

TRY = """
import urllib.request
def attempt(action, *arguments):
    try:
        return str(action(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {error}"
def through_the_proxy(host, port, tunnel):
    import http.client
    connection = http.client.HTTPConnection(os.environ["https_proxy"].removeprefix("http://"))
    tunnel and connection.set_tunnel(host, port)
    connection.request("POST", "/a?b" if tunnel else f"http://{host}:{port}/a?b", body=b"x" * 300_000)
    answer = connection.getresponse()
    return f"{answer.status} {answer.read().decode()}"
"""


@pytest.fixture
def listen():
    """Starts a web server on this machine's loopback, which answers with what it was asked."""
    servers = []

    class Echo(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.requests.append(self.headers)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"{self.path} {len(body)}".encode())

        do_GET = do_POST

    def listen():
        servers.append(server := http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo))
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        return server

    yield listen
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_job_cannot_reach_the_data_folder_other_processes_or_the_nodes_loopback(
    agent, run, until, settings, listen, request
):
    (secret := settings.DATA_DIR / "planted").write_text("the site's own")
    server = listen()
    port = server.server_port
    neighbour = run("print('up'); time.sleep(120)", "UsersCode")
    until(neighbour, lambda now: now["log"])
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        program = f"""
print(json.dumps(dict(
    secret=attempt(Path("{secret}").read_text),
    data=attempt(os.listdir, "{settings.DATA_DIR}"),
    checkout=attempt(Path("{request.config.rootpath}/pyproject.toml").read_text),
    inputs=[attempt(Path("inputs/program.py").write_text, ""), attempt(os.rename, "inputs", "mine")],
    processes=sorted(name for name in os.listdir("/proc") if name.isdigit()),
    signal=attempt(os.kill, {other.pid}, 0),
    direct=attempt(socket.create_connection, ("127.0.0.1", {port})),
    proxied=[attempt(through_the_proxy, host, {port}, True) for host in ("127.0.0.1", "localhost", "0x7f.1")],
    plain=attempt(lambda: urllib.request.urlopen("http://2130706433:{port}/")),
    interfaces=[name for _, name in socket.if_nameindex()],
)))"""
        found = json.loads(until(run(TRY + program, "UsersCode"))["log"])
    assert all(found[name].startswith("FileNotFoundError") for name in ("secret", "data", "checkout"))
    assert ("Read-only file system" in found["inputs"][0], "busy" in found["inputs"][1]) == (True, True)
    assert found["processes"] == ["1", "2"]
    assert found["signal"].startswith("ProcessLookupError")
    assert found["direct"].startswith("ConnectionRefusedError")
    for answer in (*found["proxied"], found["plain"]):
        assert "403" in answer
        assert "is a loopback address, which cannot be reached unless an admin allows it" in answer
    assert (found["interfaces"], server.requests) == (["lo"], [])


def test_ordinary_clients_reach_an_allowed_host_and_the_api(new_agent, run, until, settings, listen):
    allowed, web = listen(), listen()
    settings.EGRESS_ALLOW = egress.parse_hosts(f"127.0.0.1:{allowed.server_port}")
    settings.WEB_URL = f"http://127.0.0.1:{web.server_port}"
    program = f"""
print(through_the_proxy("localhost", {allowed.server_port}, False))
print(through_the_proxy("localhost", {allowed.server_port}, True))
print(attempt(through_the_proxy, "localhost", {web.server_port}, True)[:38])
print(urllib.request.urlopen(os.environ["MODELYARD_URL"] + "/api").read().decode())
del os.environ["no_proxy"], os.environ["NO_PROXY"]
import httpx
print(httpx.get("http://localhost:{allowed.server_port}/httpx").text)
subprocess.run(["curl", "-sS", "http://localhost:{allowed.server_port}/curl"])
"""
    with new_agent:
        lines = until(run(TRY + program, "UsersCode"))["log"].splitlines()
    refused = "OSError: Tunnel connection failed: 403"
    assert lines == ["200 /a?b 300000", "200 /a?b 300000", refused, "/api 0", "/httpx 0", "/curl 0"]
    assert not any("Proxy-Connection" in headers for headers in allowed.requests)


def test_the_rules_cover_a_node_that_joins_later(agent):
    nodes.join("second", cores=1, simulated_gpus=0, relay="192.0.2.7:4000")
    address = ip_address("192.0.2.7")
    assert (
        eventually(lambda: egress.refusal("", address, 22, agent.proxy.rules())) == "one of the platform's own servers"
    )


def test_the_proxy_takes_its_destination_from_the_request_line_alone():
    head = b"GET http://user@Example.org:81?q HTTP/1.1\r\nHost: other\r\nproxy-authorization: x\r\n\r\n"
    assert parse(head) == Request("example.org", 81, b"GET /?q HTTP/1.1\r\nHost: other\r\nConnection: close\r\n\r\n")
    assert parse(b"CONNECT [2001:db8::1]:443 HTTP/1.0\r\n\r\n") == Request("2001:db8::1", 443, b"")
    for line in (
        b"GET / HTTP/1.1",
        b"CONNECT a HTTP/1.1",
        b"CONNECT a:70000 HTTP/1.1",
        b"GET ftp://a HTTP/1.1",
        b"\x16",
    ):
        with pytest.raises(ValueError, match=r"proxy|Port"):
            parse(line + b"\r\n\r\n")


def test_caches_are_dropped_oldest_first_but_never_while_in_use(tmp_path):
    caches = Caches(tmp_path, most_bytes=250_000)
    with caches.lent("in use") as oldest:
        (oldest / "code").write_bytes(os.urandom(100_000))
        os.utime(oldest, (0, 0))
        for age, (owner, size) in enumerate({"old": 100_000, "new": 100_000, "huge": 300_000}.items(), 1):
            with caches.lent(owner) as folder:
                (folder / "code").write_bytes(os.urandom(size))
                os.utime(folder, (age, age))
        caches.trim()
    assert sorted(folder.name for folder in tmp_path.iterdir()) == ["in use", "new"]
